#include "report/plain.h"

#include "base/path.h"
#include "base/text.h"
#include "report/stack_text.h"

enum { MAX_IN_FULL = 20, STACK_LINES = 12, MAX_COMMAND = 60 };

static const char *or_empty(const char *text)
{
    return text ? text_inert(text) : "";
}

static const char *subject(const struct findings *findings)
{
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

static const char *headline(const struct findings *findings)
{
    const struct total *totals = findings->totals;
    if (totals[KIND_LEAK].count)
        return heap_printf("leaked %s", amount(&totals[KIND_LEAK]));
    if (totals[KIND_UNCHECKED].count)
        return "could not be checked";
    if (totals[KIND_LIVE].count && any_ended(findings, ENDED_RUNNING))
        return heap_printf("%s %s", findings->process_count == 1 ? "holds" : "hold",
                           amount(&totals[KIND_LIVE]));
    if (totals[KIND_LIVE].count)
        return heap_printf("ended without clean-up, holding %s", amount(&totals[KIND_LIVE]));
    if (any_ended(findings, ENDED_RUNNING))
        return "leaked no memory so far";
    return any_ended(findings, ENDED_EXIT) ? "leaked no memory"
                                           : "ended without clean-up, holding no memory";
}

static const char *what(const struct finding *finding)
{
    if (!finding->call)
        return or_empty(finding->message);
    const char *description =
        or_empty(finding->description ? finding->description : finding->resource);
    const char *origin = finding->device < 0 ? or_empty(finding->call)
                                             : heap_printf("%s, device %d", or_empty(finding->call),
                                                           finding->device);
    if (!finding->bytes)
        return heap_printf("%s × %s (%s)", text_number(finding->count), description, origin);
    const char *parts = "";
    if (finding->count > 1 && finding->size)
        parts =
            heap_printf(" = %s × %s B", text_number(finding->count), text_number(finding->size));
    else if (finding->count > 1)
        parts = heap_printf(" in %s", text_count(finding->count, "allocation"));
    return heap_printf("%s B%s of %s (%s)", text_number(finding->bytes), parts, description,
                       origin);
}

static void write_history(const struct finding *finding, FILE *out)
{
    const char *noun = finding->kind == KIND_HANDLE ? "handle" : "allocation";
    const char *verb = finding->kind == KIND_HANDLE ? "released" : "freed";
    if (finding->created > finding->count)
        fprintf(out, "  %s of this site's %s %s %s\n",
                text_number(finding->created - finding->count), text_count(finding->created, noun),
                finding->created - finding->count == 1 ? "was" : "were", verb);
    else if (finding->created > 1)
        fprintf(out, "  none of this site's %s was %s\n", text_count(finding->created, noun), verb);
    if (finding->torn_down)
        fprintf(out, "  %s went away only when the context was torn down\n",
                text_count(finding->torn_down, noun));
}

static void write_finding(const struct finding *finding, bool in_full, const struct style *style,
                          FILE *out)
{
    fprintf(out, "%s%s%s:%s %s", in_full ? "\n" : "", finding->fails ? style->red : style->bold,
            kind_name(finding->kind), style->plain, what(finding));
    if (!in_full) {
        fprintf(out, "%s%s\n", finding->stack.depth ? " at " : "",
                stack_text_place(&finding->stack));
        return;
    }
    fputc('\n', out);
    write_history(finding, out);
    stack_text_write(&finding->stack, STACK_LINES, style, out);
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
        reasons = heap_printf("%s leaked (limit %s)",
                              text_count(findings->totals[KIND_LEAK].bytes, "byte"),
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

void plain_report_write(const struct findings *findings, bool colour, FILE *out)
{
    const struct style style =
        colour ? (struct style){"\033[1m", "\033[2m", "\033[1;31m", "\033[1;32m", "\033[0m"}
               : (struct style){"", "", "", "", ""};
    const char *verdict = heap_printf("%s%s%s", findings->failed ? style.red : style.green,
                                      findings->failed ? "FAIL" : "PASS", style.plain);
    const char *usage = heap_printf("peak %s, %s", text_size(findings->peak_bytes),
                                    text_count(findings->allocations, "allocation"));
    if (findings->count)
        fprintf(out, "gpuleak: %s %s\n", subject(findings), headline(findings));
    for (size_t i = 0; i < findings->count; i++) {
        if (i == MAX_IN_FULL)
            fputc('\n', out);
        write_finding(findings->all[i], i < MAX_IN_FULL, &style, out);
    }
    if (findings->count)
        fputc('\n', out);
    for (size_t i = 0; i < findings->remark_count; i++)
        fprintf(out, "gpuleak: note: %s\n", text_inert(findings->remarks[i]));

    if (findings->count)
        fprintf(out, "%s\ngpuleak: %s: %s\n", usage, verdict, verdict_details(findings));
    else
        fprintf(out, "gpuleak: %s: %s %s (%s)\n", verdict, subject(findings), headline(findings),
                usage);
}
