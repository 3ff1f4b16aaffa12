/*
 * An axis is a column whose values have positions, which are integers in the column's own order:
 * an integer itself, the seconds of a time since 1970, or the first 60 bits of a UUID.
 * The caller frees the SQL that is returned.
 */
#ifndef DDPROBE_AXIS_H
#define DDPROBE_AXIS_H

#include "ddprobe/scan/scope.h"

/* Both ends are inside it. It is empty when `low` is the greater. */
struct span {
    int64_t low, high;
};

/* Makes one side of a field of the column alone. False if SQL cannot give its values. */
bool axis_bind(struct field *field, enum dd_side side, const struct dd_session *idle,
               const struct dd_column *column);
/* Whether the field has positions, and both sides' SQL orders it by them. */
bool axis_is_possible(const struct field *field);
bool axis_is_time(const struct field *axis);
/* The positions that can be put in SQL. Other values sort before or after all of them. */
struct span axis_limits(const struct field *axis);
/* Where a canonical cell lies. False for NULL, or anything else that lies nowhere. */
bool axis_position(const struct field *axis, const struct dd_cell *cell, int64_t *position);
/* A round position after `position`, by about `room` at most, which tells little of any row. */
int64_t axis_round(const struct field *axis, int64_t position, int64_t room);

/* The condition that the axis lies from `low` to `high`, inclusive. */
char *axis_between(const struct wording *wording, const struct field *axis, int64_t low,
                   int64_t high);
/* The condition for a part's rows; NULL if both its ends are open. */
char *axis_range(const struct wording *wording, const struct field *axis, int64_t from, int64_t to);

#endif
