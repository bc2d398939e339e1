/* cuBLASLt, which always knows one way to multiply, and needs no workspace for it. */
#include "library.h"

/* cublasLtMatmulHeuristicResult_t */
struct heuristic {
    unsigned long long algorithm[8];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
};

size_t cublasLtGetVersion(void)
{
    return (size_t)CUDART_VERSION * 10;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int wanted, struct heuristic *results,
                                   int *count)
{
    *results = (struct heuristic){.waves = 1};
    *count = 1;
    return 0;
}
