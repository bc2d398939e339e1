/* gpuleak report */
#include <unistd.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/sources.h"
#include "report/output.h"

int command_report(const struct options *options, int count, char **words)
{
    struct control unshared = {0};
    struct destination destination = {options, getpid(), 0, unshared.claims};
    struct findings findings = {0};
    if (!output_check(&destination))
        return STATUS_NO_VERDICT;
    for (int i = 0; i < count; i++) {
        const char *problem = sources_add(&findings, words[i]);
        if (problem) {
            text_complain("%s", problem);
            return STATUS_NO_VERDICT;
        }
    }
    return output_deliver(&destination, &findings);
}
