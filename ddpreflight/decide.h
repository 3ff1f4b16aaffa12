/* Whether a window may be scanned, judged from the source's catalog alone. */
#ifndef DDPREFLIGHT_DECIDE_H
#define DDPREFLIGHT_DECIDE_H

#include "libcommon/connector/table.h"

struct preflight_facts {
    const struct dd_definition *definition;
    const struct dd_table *table;
    const struct dd_column *timestamp; /* NULL when the definition has none */
    /* The engine's own statements; NULL where it has no use for one. */
    const char *create_index, *analyze;
};

/* The `preflight` object. Unless its status is PASS, its last finding is the reason. */
json_t *preflight_decide(const struct preflight_facts *facts);
json_t *preflight_failed(const struct dd_definition *definition, const char *why);

#endif
