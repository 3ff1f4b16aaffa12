/* The edits of a change, in the target's dialect. */
#ifndef DDPROBE_STATEMENTS_H
#define DDPROBE_STATEMENTS_H

#include "ddprobe/repair/change.h"

/* Each of these returns 0, or -1 with the refusal set. */

/* Deletes `count` of the target row's copies. */
int change_delete(struct change *change, const struct stored_row *target, int64_t count);
/* Makes the `count` copies that are left of a target row equal to the source's, and live. */
int change_update(struct change *change, const struct stored_row *target,
                  const struct stored_row *source, int64_t count);
int change_insert(struct change *change, const struct key_rows *rows,
                  const struct stored_row *source, int64_t count);

/*
 * Words the other way to make an update: to take its row out, and put it back as it should be.
 * `prefix` starts the names of the variables that meanwhile keep its other columns. False if the
 * target does not allow that.
 */
bool edit_allow_displacing(struct edit *edit, const struct subject *subject, const char *prefix);
/* A column's value as SQL, which the caller frees; NULL if the target is yet to choose it. */
char *edit_value(const struct edit *edit, enum state state, const struct subject *subject,
                 const char *column);

#endif
