/* JUnit XML: a test case for each finding, and one for the verdict if there is no failing one. */
#include <inttypes.h>

#include "report/finding_text.h"
#include "report/formats.h"
#include "report/plain.h"

/* The texts are inert already, so only markup is left to escape. */
static void write_escaped(const char *text, FILE *out)
{
    for (size_t plain; *text; text += plain + (text[plain] != '\0')) {
        fwrite(text, 1, plain = strcspn(text, "<>&\""), out);
        if (text[plain])
            fprintf(out, "&#%d;", text[plain]);
    }
}

static void write_case(const struct findings *findings, const struct finding *finding, FILE *out)
{
    const char *element = finding->fails           ? "failure"
                          : finding->suppressed_by ? "skipped"
                                                   : "system-out";
    fprintf(out, "<testcase classname=\"gpuleak.%s\" name=\"", kind_name(finding->kind));
    /* Without amounts, so that CI systems know it for the same test in the next run. */
    write_escaped(stack_text_place(&finding->stack), out);
    fprintf(out, "%s[%016" PRIx64 "]\" time=\"0\">\n<%s", finding->stack.depth ? " " : "",
            finding->id, element);
    if (finding->fails || finding->suppressed_by) {
        fputs(" message=\"", out);
        write_escaped(finding_text_line(finding), out);
        fprintf(out, "\" type=\"%s\"", kind_name(finding->kind));
    }
    fputc('>', out);
    write_escaped(finding_text_full(findings, finding), out);
    fprintf(out, "</%s>\n</testcase>\n", element);
}

void junit_write(const struct findings *findings, FILE *out)
{
    size_t failures = 0;
    for (size_t i = 0; i < findings->count; i++)
        failures += findings->all[i]->fails;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "<testsuite name=\"gpuleak\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
            "skipped=\"%zu\" time=\"0\">\n",
            findings->count + findings->suppressed_count + !failures, failures,
            findings->suppressed_count);
    if (!failures)
        fputs("<testcase classname=\"gpuleak\" name=\"verdict\" time=\"0\"/>\n", out);
    for (size_t i = 0; i < findings->count; i++)
        write_case(findings, findings->all[i], out);
    for (size_t i = 0; i < findings->suppressed_count; i++)
        write_case(findings, findings->suppressed[i], out);
    fputs("<system-out>", out);
    write_escaped(plain_headline(findings), out);
    fputs("</system-out>\n</testsuite>\n</testsuites>\n", out);
}
