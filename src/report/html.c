/* One page that needs no network: page.html, Chart.js, the findings as data, and page.js. */
#include "analysis/profile.h"
#include "base/embed.h"
#include "base/text.h"
#include "report/finding_text.h"
#include "report/formats.h"
#include "report/json.h"
#include "report/json_stream.h"
#include "report/plain.h"

EMBED_TEXT(page_start, SOURCE_ROOT "/src/report/page.html");
EMBED_TEXT(page_script, SOURCE_ROOT "/src/report/page.js");
EMBED_TEXT(chart_library, CHART_JS);

/* Within a script element, only a < can begin markup. In JSON it occurs only in strings. */
static void write_data(json_t *value, FILE *out)
{
    for (const char *text = json_stream_text(value); *text; text++)
        if (*text == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(*text, out);
}

static json_t *describe(const struct findings *findings, const struct finding *finding)
{
    bool is_held = !finding->suppressed_by && kind_is_held(finding->kind);
    struct labels path = is_held ? profile_labels(&finding->stack) : (struct labels){0};
    return json_pack("{s:s, s:b, s:b, s:I, s:s, s:s, s:o}", "kind", kind_name(finding->kind),
                     "fails", finding->fails, "suppressed", finding->suppressed_by != NULL, "bytes",
                     (json_int_t)finding->bytes, "line", finding_text_line(finding), "text",
                     finding_text_full(findings, finding), "path",
                     json_strings(path.texts, path.count));
}

void html_write(const struct findings *findings, FILE *out)
{
    fprintf(out, "%s<script>%s</script>\n<script id=\"summary\" type=\"application/json\">",
            page_start, chart_library);
    write_data(json_pack("{s:b, s:s, s:s, s:o, s:o?}", "failed", findings->failed, "headline",
                         plain_headline(findings), "details", plain_details(findings), "notes",
                         json_strings(findings->remarks, findings->remark_count), "profile",
                         json_profile(findings->profile)),
               out);
    fputs("</script>\n<script id=\"findings\" type=\"application/json\">[", out);
    for (size_t i = 0; i < findings->count + findings->suppressed_count; i++) {
        fputs(i ? ",\n" : "", out);
        write_data(describe(findings, i < findings->count
                                          ? findings->all[i]
                                          : findings->suppressed[i - findings->count]),
                   out);
    }
    fprintf(out, "]</script>\n<script>%s</script>\n</body>\n</html>\n", page_script);
}
