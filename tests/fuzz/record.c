#include <sys/mman.h>
#include <unistd.h>

#include "analysis/process.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("record", 0);
    struct record_copy record;
    if (write(file, data, size) == (ssize_t)size && !record_read(file, &record)) {
        struct findings findings = {.wants_profile = true};
        process_analyse(&findings, &record, 0);
        record_release(&record);
        fuzz_write_reports(&findings);
    }
    close(file);
    return 0;
}
