#include "analysis/rules.h"

#include <fnmatch.h>
#include <jansson.h>

#include "base/embed.h"
#include "base/path.h"
#include "base/values.h"

EMBED_TEXT(rules_source, SOURCE_ROOT "/src/analysis/rules.json");

static struct rule rules[RULES_MAX];
static size_t rule_count;

static struct rule read_rule(json_t *object)
{
    static const char *const effects[] = {"one-time", "first-requester", "cache", "opaque"};
    struct rule rule = {rule_count};
    const char *effect = "", *bytes = "0";
    json_int_t count = 0;
    if (json_unpack(object, "{s:s, s:s, s:s, s?s, s?s, s?s, s?s, s?I, s?s!}", "name", &rule.name,
                    "reason", &rule.reason, "effect", &effect, "module", &rule.module, "function",
                    &rule.function, "call", &rule.call, "resource", &rule.resource, "count", &count,
                    "bytes", &bytes) != 0 ||
        value_size(bytes, &rule.bytes))
        abort();
    rule.count = (uint64_t)count;
    while (strcmp(effects[rule.effect], effect) != 0)
        if (++rule.effect == EFFECT_COUNT)
            abort();
    return rule;
}

static void read_rules(void)
{
    static json_t *list; /* owns the rules' texts */
    if (!list && !(list = json_loads(rules_source, 0, NULL)))
        heap_exhausted();
    for (; rule_count < json_array_size(list) && rule_count < RULES_MAX; rule_count++)
        rules[rule_count] = read_rule(json_array_get(list, rule_count));
}

static bool fits(const char *pattern, const char *text)
{
    return !pattern || (text && fnmatch(pattern, text, FNM_EXTMATCH) == 0);
}

/* A set of bits. Stacks share most of their frames, so each is matched once. */
static uint64_t rules_for(const struct frame *frame)
{
    static struct matched {
        const struct frame *frame;
        uint64_t rules;
        UT_hash_handle hh;
    } * all;
    struct matched *matched;
    HASH_FIND_PTR(all, &frame, matched);
    if (matched)
        return matched->rules;
    matched = HEAP_NEW(struct matched, 1);
    matched->frame = frame;
    for (size_t i = 0; i < rule_count; i++)
        if (fits(rules[i].module, frame->module ? path_base(frame->module) : NULL) &&
            fits(rules[i].function, frame->function))
            matched->rules |= UINT64_C(1) << i;
    HASH_ADD_PTR(all, frame, matched);
    return matched->rules;
}

const struct rule *rules_match(const struct finding *what)
{
    read_rules();
    uint64_t candidates = 0;
    for (size_t i = 0; i < what->stack.depth && !what->stack.frames[i]->python; i++)
        candidates |= rules_for(what->stack.frames[i]);
    for (size_t i = 0; i < rule_count; i++)
        if (candidates >> i & 1 && fits(rules[i].call, what->call) &&
            fits(rules[i].resource, what->resource))
            return &rules[i];
    return NULL;
}

bool rules_suspect_opaque(const struct record_copy *record)
{
    read_rules();
    for (const struct record_module *module = NULL;
         (module = record_next(record, RECORD_MODULE, module));)
        for (size_t i = 0; i < rule_count && module->path; i++)
            if (rules[i].effect == EFFECT_OPAQUE &&
                fits(rules[i].module, path_base(record_text(record, module->path))) &&
                !record_has_pool(record, rules[i].name))
                return true;
    return false;
}
