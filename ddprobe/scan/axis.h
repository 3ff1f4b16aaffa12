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
bool axis_is_uuid(const struct field *axis);
/* The positions that can be put in SQL. Other values sort before or after all of them. */
struct span axis_limits(const struct field *axis);
/* Where a canonical cell lies. False for NULL, or anything else that lies nowhere. */
bool axis_position(const struct field *axis, const struct dd_cell *cell, int64_t *position);
/* The same for a value's wire text. */
bool axis_wire_position(const struct field *axis, const char *wire, int64_t *position);
/* The same in SQL, for values within the limits. It is NULL for an impossible date. */
char *axis_position_sql(const struct field *axis, enum dd_side side);
/* A round position after `position`, by about `room` at most, which tells little of any row. */
int64_t axis_round(const struct field *axis, int64_t position, int64_t room);

/* The least value that lies at the position. */
char *axis_constant(const struct wording *wording, const struct field *axis, int64_t position);
/* The conditions that the axis lies before the position, and after it. */
char *axis_before(const struct wording *wording, const struct field *axis, int64_t position);
char *axis_after(const struct wording *wording, const struct field *axis, int64_t position);
/* The condition that the axis lies from `low` to `high`, inclusive. */
char *axis_between(const struct wording *wording, const struct field *axis, int64_t low,
                   int64_t high);
/* The query for the values in the span, in the order of their index, which a LIMIT may follow. */
char *axis_walk(const struct wording *wording, const struct field *axis, struct span span,
                bool backwards);
/* The condition for a part's rows; NULL if both its ends are open. */
char *axis_range(const struct wording *wording, const struct field *axis, int64_t from, int64_t to);

#endif
