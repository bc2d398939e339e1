#include "c10.h"

extern "C" {
int c10_reports;
}

void c10::reportMemoryUsageToProfiler(void *, int64_t, TOTAL, TOTAL, Device)
{
    c10_reports++;
}

void c10::reportOutOfMemoryToProfiler(int64_t, TOTAL, TOTAL, Device)
{
    c10_reports++;
}
