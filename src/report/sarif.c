/* SARIF 2.1.0: a result for each finding, at the user's line. */
#include <inttypes.h>

#include "base/text.h"
#include "report/finding_text.h"
#include "report/formats.h"
#include "report/json_stream.h"
#include "report/repository.h"

#define ROOT_ID "SRCROOT"

/* In a message, braces mark arguments and square brackets mark links. */
static json_t *message(const char *text)
{
    char *escaped = heap_alloc(2 * strlen(text) + 1), *end = escaped;
    for (; *text; *end++ = *text++)
        if (strchr("{}[]", *text))
            *end++ = (char)(strchr("{}", *text) ? *text : '\\');
    return json_pack("{s:s}", "text", escaped);
}

static json_t *location(const struct frame *frame)
{
    const char *relative = frame->file ? repository_relative_uri(frame->file) : NULL;
    json_t *physical =
        !frame->file
            ? NULL
            : json_pack("{s:{s:s, s:s*}, s:o*}", "artifactLocation", "uri",
                        relative ? relative : repository_plain_uri(frame->file), "uriBaseId",
                        relative ? ROOT_ID : NULL, "region",
                        frame->line > 0 ? json_pack("{s:i}", "startLine", frame->line) : NULL);
    return json_pack("{s:o*, s:o*}", "physicalLocation", physical, "logicalLocations",
                     frame->function
                         ? json_pack("[{s:s}]", "fullyQualifiedName", text_inert(frame->function))
                         : NULL);
}

static bool is_in_repository(const struct frame *frame)
{
    return frame && frame->file && frame->role == FRAME_USER &&
           repository_relative_uri(frame->file);
}

static json_t *locations(const struct stack *stack)
{
    const struct frame *chosen = stack_user_frame(stack);
    for (size_t i = 0; i < stack->depth && !is_in_repository(chosen); i++)
        if (is_in_repository(stack->frames[i]) || (!chosen && stack->frames[i]->file))
            chosen = stack->frames[i];
    return chosen ? json_pack("[o]", location(chosen)) : json_array();
}

static json_t *stacks(const struct stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        if (frame->role <= FRAME_LIBRARY && (frame->function || frame->file))
            json_array_append_new(frames, json_pack("{s:o}", "location", location(frame)));
    }
    return json_pack("[{s:o}]", "frames", frames);
}

static json_t *result(const struct finding *finding)
{
    static const char *const states[NOVELTY_COUNT] = {[NOVELTY_NEW] = "new",
                                                      [NOVELTY_GROWN] = "updated",
                                                      [NOVELTY_SHRUNK] = "updated",
                                                      [NOVELTY_SAME] = "unchanged"};
    return json_pack(
        "{s:s, s:i, s:s, s:o, s:o, s:o, s:{s:s}, s:s*, s:o, s:{s:I, s:I}}", "ruleId",
        kind_name(finding->kind), "ruleIndex", finding->kind, "level",
        finding->fails ? "error" : "note", "message", message(finding_text_line(finding)),
        "locations", locations(&finding->stack), "stacks", stacks(&finding->stack),
        "partialFingerprints", "gpuleak/v1", heap_printf("%016" PRIx64, finding->id),
        "baselineState", states[finding->novelty], "suppressions",
        finding->suppressed_by ? json_pack("[{s:s, s:s}]", "kind", "external", "justification",
                                           text_inert(finding->suppressed_by))
                               : json_array(),
        "properties", "bytes", (json_int_t)finding->bytes, "count", (json_int_t)finding->count);
}

static json_t *rules(void)
{
    json_t *array = json_array();
#define KIND(constant, name, summary) \
    json_array_append_new(            \
        array, json_pack("{s:s, s:{s:s}}", "id", name, "shortDescription", "text", summary));
#include "base/kinds.def"
#undef KIND
    return array;
}

void sarif_write(const struct findings *findings, FILE *out)
{
    json_stream_open(json_pack("{s:s, s:s}", "$schema",
                               "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                               "sarif-schema-2.1.0.json",
                               "version", "2.1.0"),
                     out);
    fputs(", \"runs\": [", out);
    json_stream_open(json_pack("{s:{s:{s:s, s:s, s:o}}, s:{s:{s:s}}}", "tool", "driver", "name",
                               "gpuleak", "version", PACKAGE_VERSION, "rules", rules(),
                               "originalUriBaseIds", ROOT_ID, "uri", repository_root_uri()),
                     out);
    fputs(", \"results\": [", out);
    for (size_t i = 0; i < findings->count + findings->suppressed_count; i++) {
        fputs(i ? ",\n" : "\n", out);
        json_stream_value(result(i < findings->count ? findings->all[i]
                                                     : findings->suppressed[i - findings->count]),
                          out);
    }
    fputs("]}]}\n", out);
}
