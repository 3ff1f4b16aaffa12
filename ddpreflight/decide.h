/* Whether a window or an audit may be scanned. It is pure: main.c gathers the facts. */
#ifndef DDPREFLIGHT_DECIDE_H
#define DDPREFLIGHT_DECIDE_H

#include "libcommon/catalog/table.h"

struct preflight_facts {
    const struct dd_definition *definition;
    bool for_windows, for_audits; /* a job is for one of them, and a definition may be for both */
    const struct dd_table *table;
    const struct dd_column *timestamp; /* NULL when the definition has none */
    bool can_chunk;
    /* The engine's own statements; NULL where it has no use for one. */
    char *create_index, *analyze;
    char *local_zone; /* see clock.h */
    bool has_future_rows;
};

void preflight_facts_free(struct preflight_facts *facts);
/* A view has no size, so it is too large until its owner vouches for it by raising the limit. */
bool preflight_is_too_large(const struct preflight_facts *facts);
/* The finding that the timestamp seems to be local time, which the caller frees; or NULL. */
char *preflight_zone_warning(const struct preflight_facts *facts);

/* A `preflight` object that passes, and has found nothing. */
json_t *preflight_new(const struct dd_definition *definition);
/* The `preflight` object. Unless its status is PASS, its last finding is the reason. */
json_t *preflight_decide(const struct preflight_facts *facts);
json_t *preflight_failed(const struct dd_definition *definition, const char *why);
/*
 * Advice for a table that passes only because it is still small; or NULL. A scheduled run stays
 * silent until the table is half way to its row_limit. The caller frees it.
 */
char *preflight_index_warning(const struct preflight_facts *facts, bool scheduled);

#endif
