/* gpuleak report */
#include <unistd.h>

#include "base/progress.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/sources.h"
#include "report/output.h"

int command_report(const struct options *options, int count, char **words)
{
    struct control unshared = {0};
    struct destination destination = {options, getpid(), 0, unshared.claims};
    struct findings findings = output_empty_findings(options);
    if (!output_check(&destination))
        return STATUS_NO_VERDICT;
    progress_start();
    if (options->json)
        sources_pass_over(options_expand(options->json, getpid()));
    for (int i = 0; i < count; i++) {
        const char *problem = sources_add(&findings, words[i]);
        if (problem) {
            text_complain("%s", problem);
            return STATUS_NO_VERDICT;
        }
    }
    return output_deliver(&destination, &findings);
}
