#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct findings findings = {0};
    FILE *in = size ? fmemopen((void *)data, size, "r") : NULL;
    if (in && !json_report_read(&findings, in))
        fuzz_write_reports(&findings);
    if (in)
        fclose(in);
    return 0;
}
