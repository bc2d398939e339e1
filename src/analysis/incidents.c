#include "analysis/incidents.h"

#include "base/text.h"

static struct finding describe(struct symbols *symbols, const struct record_incident *incident,
                               enum kind kind)
{
    const struct record_site *site = record_entry(symbols->record, incident->site);
    struct finding finding =
        site ? sites_describe(symbols, site) : (struct finding){.device = RECORD_NO_DEVICE};
    finding.kind = kind;
    finding.api = symbols_text(symbols->record, incident->api);
    finding.call = symbols_text(symbols->record, incident->call);
    finding.stack = symbols_stack(symbols, incident->stack);
    finding.count = incident->count;
    finding.bytes = site && site->is_memory ? incident->bytes : 0;
    return finding;
}

static const char *misuse_message(const struct record_copy *record,
                                  const struct record_incident *incident, const char *what)
{
    const struct record_site *site = record_entry(record, incident->site);
    const char *maker = site ? symbols_text(record, site->call) : NULL;
    if (!what || !maker)
        return "a pointer or handle that the driver does not know";
    if (incident->problem == RECORD_DOUBLE_FREE)
        return heap_printf("double %s of %s",
                           site->is_memory && !strstr(maker, "clCreate") ? "free" : "release",
                           what);
    if (incident->problem == RECORD_INTERIOR_FREE)
        return heap_printf("an interior pointer, %s B into %s B of %s",
                           text_number(incident->offset), text_number(incident->bytes), what);
    return heap_printf("the wrong call for %s from %s", what, maker);
}

static void add_misuse(struct findings *findings, struct symbols *symbols,
                       const struct record_incident *incident)
{
    struct finding finding = describe(symbols, incident, KIND_MISUSE);
    finding.message = misuse_message(symbols->record, incident, finding.description);
    struct finding *merged = findings_add(findings, &finding);
    if (incident->first_free)
        findings_relate(findings, merged,
                        &(struct related){.role = ROLE_FIRST_FREE,
                                          .stack = symbols_stack(symbols, incident->first_free),
                                          .count = finding.count});
    if (incident->site) {
        struct related allocation =
            sites_describe_related(symbols, ROLE_ALLOCATION, incident->site);
        allocation.count = finding.count;
        findings_relate(findings, merged, &allocation);
    }
}

static void add_out_of_memory(struct findings *findings, struct symbols *symbols,
                              const struct record_incident *incident, uint64_t count,
                              const char *message)
{
    struct finding finding = describe(symbols, incident, KIND_OOM);
    finding.count = count;
    finding.message = message;
    finding.held_bytes = incident->held_bytes > INT64_MAX ? INT64_MAX : incident->held_bytes;
    struct finding *merged = findings_add(findings, &finding);
    if (merged->held_bytes != finding.held_bytes || merged->related_count)
        return;
    for (const struct record_holder *holder = incident->holders;
         holder < incident->holders + record_holder_count(incident) && holder->site; holder++) {
        struct related related = sites_describe_related(symbols, ROLE_HOLDER, holder->site);
        related.count = holder->count;
        related.bytes = holder->bytes;
        findings_relate(findings, merged, &related);
    }
}

void incidents_analyse(struct findings *findings, struct symbols *symbols)
{
    /* Failures that a retry made good are one finding, at the site that had the most. */
    const struct record_incident *incident = NULL, *most_retried = NULL;
    uint64_t retried = 0;
    while ((incident = record_next(symbols->record, RECORD_INCIDENT, incident))) {
        if (!incident->count)
            continue;
        if (incident->problem != RECORD_OUT_OF_MEMORY) {
            add_misuse(findings, symbols, incident);
            continue;
        }
        if (incident->count > incident->retried)
            add_out_of_memory(findings, symbols, incident, incident->count - incident->retried,
                              NULL);
        if (incident->retried && (!most_retried || incident->retried > most_retried->retried))
            most_retried = incident;
        retried += incident->retried;
    }
    if (most_retried && retried)
        add_out_of_memory(findings, symbols, most_retried, retried,
                          "each was tried again and succeeded; this site had the most");
}
