#include <string.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"

static const struct command {
    const char *name, *operands, *purpose;
    bool flags_first;
    int (*run)(const struct options *, int count, char **words);
} commands[] = {
    {"run", "-- COMMAND...", "run a command and report on its whole process tree", true,
     command_run},
    {"report", "SOURCE...", "report on pids, records, JSON reports or folders of them", false,
     command_report},
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static int help(void)
{
    puts("gpuleak finds GPU memory leaks in unmodified CUDA and OpenCL programs.\n\nUsage:");
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        printf("  gpuleak %s [FLAGS] %s\n      %s\n", command->name, command->operands,
               command->purpose);
    puts("  LD_PRELOAD=libgpuleak.so COMMAND...\n"
         "      each process that uses a GPU reports for itself; set flags by their variables\n"
         "  gpuleak --help | --version\n\nFlags:");
    options_describe(stdout);
    puts(
        "\nIn FILE, %p is the pid, %h the host and %q{NAME} a variable.\n"
        "Exit status: the program's own if that is not 0; else 0 for pass, 23 for fail, and 2 for\n"
        "a bad option or no verdict. See gpuleak(1).");
    return 0;
}

static int dispatch(const struct command *command, int argc, char **argv)
{
    struct options options;
    int first = options_parse(&options, argc, argv, command->flags_first);
    if (first < 0)
        return STATUS_NO_VERDICT;
    if (options.help)
        return help();
    if (first == argc) {
        text_complain("usage: gpuleak %s [FLAGS] %s", command->name, command->operands);
        return STATUS_NO_VERDICT;
    }
    return command->run(&options, argc - first, argv + first);
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        if (strcmp(word, command->name) == 0)
            return dispatch(command, argc - 1, argv + 1);
    if (strcmp(word, "watch") == 0)
        return command_watch(argc - 2, argv + 2);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return help();
    if (strcmp(word, "--version") == 0)
        return puts(PACKAGE_STRING) < 0;

    if (!word[0])
        text_complain("a command is needed; gpuleak --help lists them");
    else if (word[0] == '-')
        text_complain(
            "unknown option %s; flags come after the command, and gpuleak --help lists both", word);
    else
        text_complain("unknown command \"%s\"; gpuleak --help lists them", word);
    return STATUS_NO_VERDICT;
}
