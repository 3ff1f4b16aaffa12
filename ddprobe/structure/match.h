/* Which of the source's features the target still has. It is pure. */
#ifndef DDPROBE_STRUCTURE_MATCH_H
#define DDPROBE_STRUCTURE_MATCH_H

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

/* Appends a finding to the array for each feature that the target has lost, and then gained. */
void match_features(const struct shapes *shapes, json_t *findings);
/* The column that a default, a counter or the like belongs to; or NULL. */
const struct dd_column *feature_column(const struct dd_feature *feature,
                                       const struct dd_table *table);

#endif
