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

static const char *amount(const struct total *total)
{
    return heap_printf("%s in %s from %s", text_size(total->bytes),
                       text_count(total->count, "allocation"), text_count(total->sites, "site"));
}

/* What the findings of one kind come to; NULL for a kind that makes no headline. */
static const char *outcome_of(const struct findings *findings, enum kind kind)
{
    const struct total *total = &findings->totals[kind];
    switch (kind) {
    case KIND_LEAK:
        return heap_printf("leaked %s", amount(total));
    case KIND_MISUSE:
        return heap_printf("made %s at %s", text_count(total->count, "invalid free"),
                           text_count(total->sites, "site"));
    case KIND_UNCHECKED:
        return "could not be checked";
    case KIND_OOM:
        return heap_printf("had %s for lack of memory",
                           text_count(total->count, "failed allocation"));
    case KIND_GROWTH:
        return heap_printf("piled up %s at %s",
                           total->bytes ? text_size(total->bytes)
                                        : text_count(total->count, "handle"),
                           text_count(total->sites, "site"));
    case KIND_POOL:
        return heap_printf("left %s idle in a pool that kept growing", text_size(total->bytes));
    case KIND_GC:
        return heap_printf("left %s to the cycle collector", amount(total));
    case KIND_LIVE:
        if (!any_ended(findings, ENDED_RUNNING))
            return heap_printf("ended without clean-up, holding %s", amount(total));
        return heap_printf("%s %s", findings->process_count == 1 ? "holds" : "hold", amount(total));
    case KIND_KEPT:
        return findings->failed ? heap_printf("kept %s", amount(total)) : NULL;
    default:
        return NULL;
    }
}

/* Findings are in the order of their weight, the failing ones first. */
static const char *headline(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->all[i];
        const char *outcome = finding->bound ? NULL : outcome_of(findings, finding->kind);
        if (outcome)
            return outcome;
    }
    if (any_ended(findings, ENDED_RUNNING))
        return "leaked no memory so far";
    return any_ended(findings, ENDED_EXIT) ? "leaked no memory"
                                           : "ended without clean-up, holding no memory";
}

static const char *listed(const char *list, const char *item)
{
    return heap_printf("%s%s%s", list, list[0] ? ", " : "", item);
}

/* What is accounted for is only counted. So are handles that were left at the end, unless they may
 * explain a leak. */
static bool is_shown(const struct findings *findings, const struct finding *finding)
{
    if (finding->fails || (finding->kind != KIND_KEPT && finding->kind != KIND_HANDLE))
        return true;
    return finding->kind == KIND_HANDLE &&
           (findings->totals[KIND_LEAK].count || any_ended(findings, ENDED_RUNNING));
}

static const char *against_limit(const struct findings *findings, enum kind kind)
{
    static const char *const what[KIND_COUNT] = {[KIND_GROWTH] = "of growth",
                                                 [KIND_POOL] = "idle in pools",
                                                 [KIND_GC] = "of garbage at once"};
    const struct limits *limits = &findings->limits;
    const char *beyond = findings->has_baseline ? " beyond the baseline" : "";
    if (kind == KIND_LEAK)
        return heap_printf("%s leaked%s (limit %s)", text_count(limits->bytes[kind], "byte"),
                           beyond, text_number(limits->max_leak));
    const char *over = "";
    if (what[kind] && limits->bytes[kind] > limits->max_growth)
        over = heap_printf("%s %s%s (limit %s)", text_size(limits->bytes[kind]), what[kind], beyond,
                           text_size(limits->max_growth));
    for (size_t i = 0; kind == KIND_GROWTH && i < LIMITS_HANDLE_CLASSES; i++) {
        struct handle_limit limit = limits_for_handles(i);
        if (limits->handles[i] > limit.most)
            over = listed(over, heap_printf("%s %s piled up%s (limit %s)",
                                            text_number(limits->handles[i]), limit.name, beyond,
                                            text_number(limit.most)));
    }
    return over[0] ? over : NULL;
}

static const char *verdict_details(const struct findings *findings)
{
    uint64_t failing[KIND_COUNT] = {0}, passing[KIND_COUNT] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = findings->all[i];
        bool is_allowed_leak = finding->kind == KIND_LEAK &&
                               findings->limits.bytes[KIND_LEAK] <= findings->limits.max_leak;
        if (finding->fails)
            failing[is_allowed_leak ? KIND_GROWTH : finding->kind]++;
        else if (is_shown(findings, finding))
            passing[finding->kind]++;
    }

    const char *reasons = findings->failed ? "" : against_limit(findings, KIND_LEAK), *others = "";
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const char *noun = heap_printf("%s finding", kind_name(kind));
        const char *limited = against_limit(findings, kind);
        if (failing[kind])
            reasons = listed(reasons, limited ? limited : text_count(failing[kind], noun));
        if (passing[kind])
            others = listed(others, text_count(passing[kind], noun));
    }
    return others[0] ? heap_printf("%s; not failing: %s", reasons, others) : reasons;
}

static const char *usage_of(const struct findings *findings)
{
    const char *usage = heap_printf("peak %s, %s", text_size(findings->peak_bytes),
                                    text_count(findings->allocations, "allocation"));
    if (findings->totals[KIND_KEPT].count)
        usage = heap_printf("%s, %s kept", usage, text_size(findings->totals[KIND_KEPT].bytes));
    if (findings->cached_bytes)
        usage = heap_printf("%s, %s cached", usage, text_size(findings->cached_bytes));
    if (findings->totals[KIND_HANDLE].count)
        usage = heap_printf("%s, %s open", usage,
                            text_count(findings->totals[KIND_HANDLE].count, "handle"));
    if (findings->suppressed_count)
        usage = heap_printf("%s, %s suppressed in %s", usage, text_size(findings->suppressed_bytes),
                            text_count(findings->suppressed_count, "finding"));
    return usage;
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
    size_t shown = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (!is_shown(findings, findings->all[i]))
            continue;
        if (!shown)
            fprintf(out, "gpuleak: %s\n", plain_headline(findings));
        if (shown <= MAX_IN_FULL)
            fputc('\n', out);
        finding_text_write(findings, findings->all[i], shown++ < MAX_IN_FULL, &style, out);
    }
    if (shown) {
        fputc('\n', out);
        write_suppressed(findings, out);
    }
    for (size_t i = 0; i < findings->remark_count; i++)
        fprintf(out, "gpuleak: note: %s\n", text_inert(findings->remarks[i]));
    for (size_t i = 0; i < findings->unused_count; i++)
        fprintf(out, "gpuleak: unused suppression: %s\n",
                text_inert(findings->unused_suppressions[i]));

    if (shown)
        fprintf(out, "%s\ngpuleak: %s: %s\n", usage, verdict, verdict_details(findings));
    else
        fprintf(out, "gpuleak: %s: %s (%s)\n", verdict, plain_headline(findings), usage);
}
