/* How well one of the target's features does the work of one of the source's. It is pure. */
#ifndef DDPROBE_STRUCTURE_FIT_H
#define DDPROBE_STRUCTURE_FIT_H

#include "ddprobe/structure/expression.h"
#include "ddprobe/structure/findings.h"
#include "libcommon/catalog/features.h"

/* One table's features, or those of a schema that belong to no table. */
struct shapes {
    struct dd_features side[DD_SIDES];
    /* For a table: its columns, and an object from each source column that is compared to its twin.
     */
    const struct dd_table *tables;
    const json_t *twins;
    bool one_dialect;
};

/* From best to worst. */
enum grade {
    SAME,
    IMPLIES,   /* it is something else, which does this as well */
    STANDS_IN, /* it may be this, in another engine's words */
    WIDER,     /* it does this and more */
    WEAKER,
    OTHER,
};

struct fit {
    enum grade grade;
    enum shortfall shortfall;
};

struct item {
    const struct dd_feature *feature;
    const char *name; /* its twin's, in the source, if it has one */
    struct expressions parts, included, text;
    bool settled;
    const struct item *weaker; /* what a source's item has become */
    enum shortfall shortfall;
};

struct fit item_fit(const struct item *source, const struct item *target,
                    const struct shapes *shapes);
/* A key is one too. */
bool item_is_index(const struct item *item);
/* The column that a default, a counter or the like belongs to; or NULL. */
const struct dd_column *feature_column(const struct dd_feature *feature,
                                       const struct dd_table *table);

#endif
