#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/status.h"
#include "base/text.h"
#include "report/era.h"
#include "report/json.h"
#include "report/plain.h"

enum { MAX_CLAIM = 255 };

static void write_plain(const struct findings *findings, FILE *out)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool wanted = !(no_colour && no_colour[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
    plain_report_write(findings, wanted && isatty(fileno(out)), out);
}

static const struct format {
    const char *flag;
    size_t pattern; /* its place in struct options */
    void (*write)(const struct findings *, FILE *);
    bool appends;
} formats[] = {
    {"json", offsetof(struct options, json), json_report_write, false},
    {"log", offsetof(struct options, log), write_plain, true},
};

enum { FORMAT_COUNT = sizeof formats / sizeof formats[0] };

static const char *name_for(const struct destination *destination, const struct format *format)
{
    const char *pattern =
        *(const char *const *)((const char *)destination->options + format->pattern);
    return pattern ? options_expand(pattern, destination->pid) : NULL;
}

static bool cannot_write(const struct format *format, const char *name)
{
    text_complain("cannot write %s for --%s: %s", name, format->flag, strerror(errno));
    return false;
}

static bool is_writable(const char *name)
{
    struct stat file;
    if (stat(name, &file) != 0)
        return errno == ENOENT && access(dirname(heap_strdup(name)), W_OK | X_OK) == 0;
    errno = EISDIR;
    return !S_ISDIR(file.st_mode) && access(name, W_OK) == 0;
}

bool output_check(const struct destination *destination)
{
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++) {
        const char *name = name_for(destination, format);
        if (name && strcmp(name, "-") != 0 && !is_writable(name))
            return cannot_write(format, name);
    }
    return true;
}

/* Claim 1 is the name itself, 2 is report.PID.json, and later ones are report.PID-N.json. */
static const char *claimed_name(const char *name, int pid, unsigned claim)
{
    if (claim == 1)
        return name;
    const char *base = path_base(name), *dot = strrchr(base, '.');
    int stem = (int)(dot && dot != base ? (size_t)(dot - name) : strlen(name));
    return heap_printf("%.*s.%d%s%s", stem, name, pid,
                       claim > 2 ? heap_printf("-%u", claim - 1) : "", name + stem);
}

/* Returns a descriptor that is locked against other reporters, or -1. */
static int open_claimed(const struct destination *destination, const struct format *format,
                        const char **name)
{
    uint8_t *kept = &destination->claims[format - formats];
    const char *asked = *name;
    era_await(destination->began);
    for (unsigned claim = *kept ? *kept : 1; claim <= MAX_CLAIM; claim++) {
        *name = claimed_name(asked, destination->pid, claim);
        int descriptor =
            open(*name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
        struct stat file;
        if (descriptor < 0 || fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode) ||
            strncmp(*name, "/dev/std", strlen("/dev/std")) == 0)
            return descriptor;
        flock(descriptor, LOCK_EX);
        fstat(descriptor, &file);
        if (!*kept && file.st_size && era_includes(destination->began, file.st_mtim)) {
            close(descriptor);
            continue;
        }
        if (!(*kept && format->appends) && ftruncate(descriptor, 0) != 0) {
            close(descriptor);
            return -1;
        }
        *kept = (uint8_t)claim;
        return descriptor;
    }
    errno = EEXIST;
    return -1;
}

static bool write_format(const struct destination *destination, const struct format *format,
                         const struct findings *findings)
{
    const char *name = name_for(destination, format);
    if (!name && format->write != write_plain)
        return true;
    int descriptor = !name                    ? dup(STDERR_FILENO)
                     : strcmp(name, "-") == 0 ? dup(STDOUT_FILENO)
                                              : open_claimed(destination, format, &name);
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out)
        return !name || cannot_write(format, name);

    /* One write for a report of the usual size, so that no reader sees half of it. */
    static char buffer[1 << 20];
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    format->write(findings, out);
    bool written = !ferror(out);
    /* A closed standard error must not change the verdict. */
    return (fclose(out) == 0 && written) || !name || cannot_write(format, name);
}

int output_deliver(const struct destination *destination, struct findings *findings)
{
    findings_conclude(findings, destination->options);
    bool written = true;
    for (const struct format *format = formats; format < formats + FORMAT_COUNT; format++)
        written &= write_format(destination, format, findings);

    if (!written)
        return STATUS_NO_VERDICT;
    return findings->failed ? destination->options->exit_code : 0;
}
