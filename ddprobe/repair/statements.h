/* The guarded statements of a repair, in the target's dialect. */
#ifndef DDPROBE_STATEMENTS_H
#define DDPROBE_STATEMENTS_H

#include "ddprobe/repair/script.h"

/* Each of these returns 0, or -1 with the refusal set. */

/* Deletes `count` of the target row's copies. */
int script_delete(struct script *script, const struct stored_row *target, int64_t count);
/* Makes a target row, of which one copy is left, equal to the source's, and clears its marks. */
int script_update(struct script *script, const struct stored_row *target,
                  const struct stored_row *source);
/* Inserts `count` copies, provided that the target then has `present` rows of the key. */
int script_insert(struct script *script, const struct key_rows *rows,
                  const struct stored_row *source, int64_t count, int64_t present);

#endif
