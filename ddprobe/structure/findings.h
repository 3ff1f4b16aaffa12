/* What the target has lost or gained, in words, as `finding` records. */
#ifndef DDPROBE_FINDINGS_H
#define DDPROBE_FINDINGS_H

#include <jansson.h>

#include "libcommon/catalog/table.h"

/* How a target's feature falls short of the source's. */
enum shortfall {
    SHORT_OF_NOTHING,
    SHORT_MISSING,
    SHORT_IDLE,
    SHORT_NOT_PRIMARY,
    SHORT_NOT_UNIQUE,
    SHORT_PREDICATE,
    SHORT_OPTIONS,
    SHORT_INCLUDED,
    SHORT_ON_DELETE,
    SHORT_ON_UPDATE,
    SHORT_TEXT,
    SHORT_LIMIT,
    SHORT_BEHIND_COLUMN,
    SHORT_BEHIND_SOURCE,
};

/* Each of these returns a new record. `target` is NULL for a feature that is missing. */
json_t *finding_of_loss(const struct dd_feature *source, const struct dd_feature *target,
                        enum shortfall shortfall);
json_t *finding_of_gain(const struct dd_feature *target);
/* `effect` says what the target's column cannot hold; `target` is NULL if there is none. */
json_t *finding_of_column(const struct dd_column *source, const struct dd_column *target,
                          const char *effect);
/* Of a table whose copy is some other kind of relation. */
json_t *finding_of_table(const struct dd_table *target);

#endif
