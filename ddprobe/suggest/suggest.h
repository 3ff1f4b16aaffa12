/* --suggest: prints the defaults and the `schemas:` part of a tap's config, from the two catalogs
 * alone. */
#ifndef DDPROBE_SUGGEST_H
#define DDPROBE_SUGGEST_H

#include "ddprobe/compare/compare.h"
#include "libcommon/catalog/listing.h"

struct suggestion {
    const json_t *changes;                   /* the definition's fields that options gave */
    int64_t settle_seconds, timeout_seconds; /* negative when not given */
    const char *hash;                        /* likewise NULL */
    const json_t *tap_defaults; /* the keys of the tap's data_diff_defaults; NULL if it has none */
};

/* Starts the entry of the listing's table, after a heading if it is the first of its schema. */
void suggest_name(const struct suggestion *suggestion, const struct dd_listing *listing,
                  size_t index, enum dd_folding target_folding);
/* One of these two ends the entry. `record` is what the run's job was decoded from. */
int suggest_block(const struct suggestion *suggestion, const struct run *run, const json_t *record,
                  struct dd_error *err);
void suggest_nothing(const char *why);

#endif
