/* Globals that are older than the runtime, and print what their frees answer. */
#include <cstdio>
#include <cstring>
#include <vector>

extern "C" int cudaMalloc(void **block, size_t size);
extern "C" int cudaFree(void *block);

struct device_vector {
    void *block = nullptr;

    ~device_vector()
    {
        printf("%d\n", cudaFree(block));
        block = nullptr;
    }
};

static device_vector direct;
static std::vector<device_vector> indirect(1);

int main(int argc, char **argv)
{
    void *forgotten;
    cudaMalloc(&direct.block, 100);
    cudaMalloc(&indirect[0].block, 200);
    if (argc > 1 && strcmp(argv[1], "forgets") == 0)
        cudaMalloc(&forgotten, 7);
}
