#include "report/plain.h"

#include "base/path.h"
#include "base/text.h"
#include "report/finding_text.h"

enum { MAX_IN_FULL = 20, MAX_COMMAND = 60 };

static const char *subject(const struct findings *findings)
{
    if (findings->is_of_scope)
        return "this block";
    if (findings->process_count != 1)
        return text_count(findings->process_count, "process");
    const struct process *process = findings->processes;
    const char *command = process->word_count ? path_base(process->command[0]) : "process";
    for (size_t i = 1; i < process->word_count; i++) {
        if (strlen(command) + strlen(process->command[i]) > MAX_COMMAND) {
            command = heap_printf("%s ...", command);
            break;
        }
        command = heap_printf("%s %s", command, process->command[i]);
    }
    return heap_printf("%s (pid %d)", text_inert(command), process->pid);
}

static bool any_ended(const struct findings *findings, enum ending ending)
{
    for (size_t i = 0; i < findings->process_count; i++)
        if (findings->processes[i].ended == ending)
            return true;
    return false;
}

static bool all_live_memory_is_explained(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->all[i]->kind == KIND_LIVE && !findings->all[i]->message)
            return false;
    return true;
}

static const char *amount(const struct total *total)
{
    return heap_printf("%s in %s from %s", text_size(total->bytes),
                       text_count(total->count, "allocation"), text_count(total->sites, "site"));
}

static const char *headline(const struct findings *findings)
{
    const struct total *totals = findings->totals;
    if (totals[KIND_LEAK].count)
        return heap_printf("leaked %s", amount(&totals[KIND_LEAK]));
    if (totals[KIND_MISUSE].count)
        return heap_printf("made %s at %s", text_count(totals[KIND_MISUSE].count, "invalid free"),
                           text_count(totals[KIND_MISUSE].sites, "site"));
    if (totals[KIND_UNCHECKED].count)
        return "could not be checked";
    if (totals[KIND_OOM].count)
        return heap_printf("had %s for lack of memory",
                           text_count(totals[KIND_OOM].count, "failed allocation"));
    if (totals[KIND_GROWTH].count)
        return heap_printf("kept taking more at %s", text_count(totals[KIND_GROWTH].sites, "site"));
    if (totals[KIND_POOL].count)
        return heap_printf("left %s idle in a pool that kept growing",
                           text_size(totals[KIND_POOL].bytes));
    if (totals[KIND_GC].count)
        return heap_printf("left %s to the cycle collector", amount(&totals[KIND_GC]));
    if (totals[KIND_LIVE].count && any_ended(findings, ENDED_RUNNING))
        return heap_printf("%s %s", findings->process_count == 1 ? "holds" : "hold",
                           amount(&totals[KIND_LIVE]));
    if (totals[KIND_LIVE].count && all_live_memory_is_explained(findings))
        return heap_printf("left %s with a daemon thread", amount(&totals[KIND_LIVE]));
    if (totals[KIND_LIVE].count)
        return heap_printf("ended without clean-up, holding %s", amount(&totals[KIND_LIVE]));
    if (any_ended(findings, ENDED_RUNNING))
        return "leaked no memory so far";
    return any_ended(findings, ENDED_EXIT) ? "leaked no memory"
                                           : "ended without clean-up, holding no memory";
}

static const char *listed(const char *list, const char *item)
{
    return heap_printf("%s%s%s", list, list[0] ? ", " : "", item);
}

static const char *verdict_details(const struct findings *findings)
{
    uint64_t failing[KIND_COUNT] = {0};
    for (size_t i = 0; i < findings->count; i++)
        failing[findings->all[i]->kind] += findings->all[i]->fails;

    const char *reasons = "", *others = "";
    if (failing[KIND_LEAK] || !findings->failed)
        reasons = heap_printf("%s leaked%s (limit %s)", text_count(findings->counted_leak, "byte"),
                              findings->has_baseline ? " beyond the baseline" : "",
                              text_number(findings->max_leak));
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const char *noun = heap_printf("%s finding", kind_name(kind));
        if (failing[kind] && kind != KIND_LEAK)
            reasons = listed(reasons, text_count(failing[kind], noun));
        if (findings->totals[kind].sites > failing[kind])
            others = listed(others, text_count(findings->totals[kind].sites - failing[kind], noun));
    }
    return others[0] ? heap_printf("%s; not failing: %s", reasons, others) : reasons;
}

static const char *usage_of(const struct findings *findings)
{
    const char *usage = heap_printf("peak %s, %s", text_size(findings->peak_bytes),
                                    text_count(findings->allocations, "allocation"));
    if (findings->count || findings->cached_bytes)
        usage = heap_printf("%s, %s cached", usage, text_size(findings->cached_bytes));
    if (findings->count || findings->suppressed_count)
        usage = heap_printf("%s, %s suppressed", usage, text_size(findings->suppressed_bytes));
    return findings->suppressed_count
               ? heap_printf("%s in %s", usage, text_count(findings->suppressed_count, "finding"))
               : usage;
}

static void write_suppressed(const struct findings *findings, FILE *out)
{
    struct by_rule {
        const char *rule;
        struct total total;
        UT_hash_handle hh;
    } *all = NULL, *each;
    for (size_t i = 0; i < findings->suppressed_count; i++) {
        const struct finding *finding = findings->suppressed[i];
        HASH_FIND_STR(all, finding->suppressed_by, each);
        if (!each) {
            each = HEAP_NEW(struct by_rule, 1);
            each->rule = finding->suppressed_by;
            HASH_ADD_STR(all, rule, each);
        }
        total_add(&each->total, (struct total){finding->bytes, finding->count});
    }
    for (each = all; each; each = each->hh.next)
        fprintf(out, "suppressed by %s: %s in %s\n", text_inert(each->rule),
                text_size(each->total.bytes), text_count(each->total.sites, "finding"));
}

const char *plain_headline(const struct findings *findings)
{
    return heap_printf("%s %s", subject(findings), headline(findings));
}

const char *plain_details(const struct findings *findings)
{
    return heap_printf("%s; %s", verdict_details(findings), usage_of(findings));
}

void plain_report_write(const struct findings *findings, bool colour, FILE *out)
{
    const struct style style =
        colour ? (struct style){"\033[1m", "\033[2m", "\033[1;31m", "\033[1;32m", "\033[0m"}
               : (struct style){"", "", "", "", ""};
    const char *verdict = heap_printf("%s%s%s", findings->failed ? style.red : style.green,
                                      findings->failed ? "FAIL" : "PASS", style.plain);
    const char *usage = usage_of(findings);
    if (findings->count)
        fprintf(out, "gpuleak: %s\n", plain_headline(findings));
    for (size_t i = 0; i < findings->count; i++) {
        if (i <= MAX_IN_FULL)
            fputc('\n', out);
        finding_text_write(findings, findings->all[i], i < MAX_IN_FULL, &style, out);
    }
    if (findings->count) {
        fputc('\n', out);
        write_suppressed(findings, out);
    }
    for (size_t i = 0; i < findings->remark_count; i++)
        fprintf(out, "gpuleak: note: %s\n", text_inert(findings->remarks[i]));
    for (size_t i = 0; i < findings->unused_count; i++)
        fprintf(out, "gpuleak: unused suppression: %s\n",
                text_inert(findings->unused_suppressions[i]));

    if (findings->count)
        fprintf(out, "%s\ngpuleak: %s: %s\n", usage, verdict, verdict_details(findings));
    else
        fprintf(out, "gpuleak: %s: %s (%s)\n", verdict, plain_headline(findings), usage);
}
