#include "ddprobe/scan/axis.h"

#include <inttypes.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "libcommon/connector/sql.h"
#include "libcommon/value/decimal.h"

/* After 2200, not every engine counts seconds exactly. */
#define LAST_SECOND INT64_C(7258118399)
#define LAST_UUID ((INT64_C(1) << 60) - 1)

bool axis_is_time(const struct field *axis)
{
    return axis->rule.form == DD_TYPE_TIMESTAMP;
}

static bool is_uuid(const struct field *axis)
{
    return axis->rule.as == DD_TYPE_UUID;
}

bool axis_bind(struct field *field, enum dd_side side, const struct dd_session *idle,
               const struct dd_column *column)
{
    dd_auto_free char *raw = dd_sql_name(idle, column->name);
    field->side[side].column = column;
    return rule_between(column, column, true, &(struct dd_definition){0}, &field->rule) &&
           field_bind(field, side, idle->dialect, raw);
}

bool axis_is_possible(const struct field *field)
{
    if (axis_is_time(field))
        return field_is_time_axis(field);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct reading *reading = &field->side[side];
        const bool is_ordered_uuid = is_uuid(field) && reading->column->type == DD_TYPE_UUID &&
                                     reading->session->traits & DD_ORDERS_UUIDS;
        if (!(field->rule.whole || is_ordered_uuid) || !field_is_searchable(field, side))
            return false;
    }
    return true;
}

struct span axis_limits(const struct field *axis)
{
    if (axis_is_time(axis))
        return (struct span){0, LAST_SECOND};
    if (is_uuid(axis))
        return (struct span){0, LAST_UUID};
    return (struct span){-INT64_MAX, INT64_MAX};
}

bool axis_position(const struct field *axis, const struct dd_cell *cell, int64_t *position)
{
    if (axis_is_time(axis)) {
        const dd_instant instant = canonical_instant(&axis->rule, cell);
        *position = instant / DD_SECOND;
        return instant >= 0;
    }
    if (cell->type == DD_TYPE_UUID) {
        uint64_t head = 0;
        for (size_t i = 0; i < sizeof head; i++)
            head = head << 8 | (unsigned char)cell->bytes[i];
        *position = (int64_t)(head >> 4);
        return true;
    }
    if (cell->type == DD_TYPE_INTEGER) {
        *position = cell->integer;
        return true;
    }
    struct decimal number;
    return cell->type == DD_TYPE_DECIMAL && decimal_read(cell->bytes, cell->length, &number) &&
           decimal_floor(&number, 0, position);
}

/* Tens, sixteens for a UUID, and for a time minutes, hours and then days. */
static int64_t unit_within(const struct field *axis, int64_t room)
{
    if (axis_is_time(axis) && room < 86400)
        return room < 3600 ? 60 : 3600;
    if (axis_is_time(axis))
        return 86400;
    const int64_t base = is_uuid(axis) ? 16 : 10;
    int64_t unit = base;
    while (unit <= room / base)
        unit *= base;
    return unit;
}

int64_t axis_round(const struct field *axis, int64_t position, int64_t room)
{
    const int64_t unit = unit_within(axis, room);
    const int64_t step =
        position < 0 && position % unit ? -(position % unit) : unit - position % unit;
    return position > INT64_MAX - step ? INT64_MAX : position + step;
}

/* The least value that lies at the position. */
static char *constant_at(const struct wording *wording, const struct field *axis, int64_t position)
{
    if (axis_is_time(axis))
        return field_moment(axis, wording->side, wording->session, position * DD_SECOND);
    if (!is_uuid(axis))
        return dd_format("%" PRId64, position);
    dd_auto_free char *head = dd_format("%015" PRIx64 "0", (uint64_t)position);
    dd_auto_free char *uuid =
        dd_format("%.8s-%.4s-%.4s-0000-000000000000", head, head + 8, head + 12);
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *literal = dd_sql_text(wording->session, uuid);
    return dd_sql(reading->dialect, DD_SQL_LITERAL, reading->column, literal);
}

char *axis_between(const struct wording *wording, const struct field *axis, int64_t low,
                   int64_t high)
{
    const char *raw = axis->side[wording->side].raw;
    if (!axis_is_time(axis) && !is_uuid(axis))
        return dd_format("%s BETWEEN %" PRId64 " AND %" PRId64, raw, low, high);
    return axis_range(wording, axis, low,
                      is_uuid(axis) && high == LAST_UUID ? DD_OPEN_END : high + 1);
}

char *axis_range(const struct wording *wording, const struct field *axis, int64_t from, int64_t to)
{
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *start = from == DD_OPEN_START ? NULL : constant_at(wording, axis, from);
    dd_auto_free char *end = to == DD_OPEN_END ? NULL : constant_at(wording, axis, to);
    if (start && end)
        return dd_format("%s >= %s AND %s < %s", reading->raw, start, reading->raw, end);
    if (start)
        return dd_format("%s >= %s", reading->raw, start);
    if (end && reading->column->not_null)
        return dd_format("%s < %s", reading->raw, end);
    return end ? dd_format("(%s < %s OR %s IS NULL)", reading->raw, end, reading->raw) : NULL;
}
