/* --suggest: prints the `schemas:` part of a tap's config, from the two catalogs alone. */
#ifndef DDPROBE_SUGGEST_H
#define DDPROBE_SUGGEST_H

#include "ddprobe/compare/compare.h"
#include "libcommon/catalog/listing.h"

struct suggestion {
    int64_t settle_seconds; /* for each block; 0 for none */
    size_t blocks;          /* printed so far */
};

/* Starts the entry of the listing's table, after a heading if it is the first of its schema. */
void suggest_name(const struct dd_listing *listing, size_t index, enum dd_folding target_folding);
/* One of these two ends the entry. `record` is what the run's job was decoded from. */
int suggest_block(struct suggestion *suggestion, const struct run *run, const json_t *record,
                  struct dd_error *err);
void suggest_nothing(const char *why);

#endif
