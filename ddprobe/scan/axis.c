#include "ddprobe/scan/axis.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"
#include "libcommon/value/decimal.h"

/* After 2200, not every engine counts seconds exactly. */
#define LAST_SECOND INT64_C(7258118399)
/* The position after the last still has a value, with which a range can end. */
#define LAST_UUID ((INT64_C(1) << 60) - 2)
#define UUID_HEAD_DIGITS 15

bool axis_is_time(const struct field *axis)
{
    return axis->rule.form == DD_TYPE_TIMESTAMP;
}

bool axis_is_uuid(const struct field *axis)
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
        const bool is_ordered_uuid =
            axis_is_uuid(field) && !reading->session->self_test.wrong_positions &&
            dd_sql_has(reading->dialect, DD_SQL_UUID_HEAD, reading->column);
        if (!(field->rule.whole || is_ordered_uuid) || !field_is_searchable(field, side))
            return false;
    }
    return true;
}

struct span axis_limits(const struct field *axis)
{
    if (axis_is_time(axis))
        return (struct span){0, LAST_SECOND};
    if (axis_is_uuid(axis))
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

bool axis_wire_position(const struct field *axis, const char *wire, int64_t *position)
{
    if (axis_is_time(axis)) {
        const dd_instant instant = value_instant(wire);
        *position = instant / DD_SECOND;
        return instant >= 0;
    }
    if (!axis_is_uuid(axis))
        return dd_text_integer(wire, position);
    char head[UUID_HEAD_DIGITS + 1] = {0};
    for (size_t length = 0; *wire && length < UUID_HEAD_DIGITS; wire++)
        if (*wire != '-')
            head[length++] = *wire;
    char *end = NULL;
    *position = strtoll(head, &end, 16);
    return end == head + UUID_HEAD_DIGITS;
}

char *axis_position_sql(const struct field *axis, enum dd_side side)
{
    const struct reading *reading = &axis->side[side];
    if (axis_is_time(axis))
        return dd_sql(reading->dialect, DD_SQL_EPOCH, reading->column, reading->raw);
    if (axis_is_uuid(axis))
        return dd_sql(reading->dialect, DD_SQL_UUID_HEAD, reading->column, reading->raw);
    return dd_strdup(reading->raw);
}

/* Tens, sixteens for a UUID, and for a time minutes, hours and then days. */
static int64_t unit_within(const struct field *axis, int64_t room)
{
    if (axis_is_time(axis) && room < 86400)
        return room < 3600 ? 60 : 3600;
    if (axis_is_time(axis))
        return 86400;
    const int64_t base = axis_is_uuid(axis) ? 16 : 10;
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

char *axis_constant(const struct wording *wording, const struct field *axis, int64_t position)
{
    if (axis_is_time(axis))
        return field_moment(axis, wording->side, wording->session, position * DD_SECOND);
    if (!axis_is_uuid(axis))
        return dd_format("%" PRId64, position);
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *hex = dd_format("%015" PRIx64 "%017d", (uint64_t)position, 0);
    dd_auto_free char *uuid =
        dd_format("%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
    dd_auto_free char *literal =
        dd_sql_text(wording->session, reading->column->type == DD_TYPE_BINARY ? hex : uuid);
    return dd_sql(reading->dialect, DD_SQL_LITERAL, reading->column, literal);
}

char *axis_before(const struct wording *wording, const struct field *axis, int64_t position)
{
    dd_auto_free char *least = axis_constant(wording, axis, position);
    return dd_format("%s < %s", axis->side[wording->side].raw, least);
}

char *axis_after(const struct wording *wording, const struct field *axis, int64_t position)
{
    if (!axis_is_time(axis) && !axis_is_uuid(axis))
        return dd_format("%s > %" PRId64, axis->side[wording->side].raw, position);
    return axis_range(wording, axis, position + 1, DD_OPEN_END);
}

char *axis_between(const struct wording *wording, const struct field *axis, int64_t low,
                   int64_t high)
{
    const char *raw = axis->side[wording->side].raw;
    if (!axis_is_time(axis) && !axis_is_uuid(axis))
        return dd_format("%s BETWEEN %" PRId64 " AND %" PRId64, raw, low, high);
    return axis_range(wording, axis, low, high + 1);
}

char *axis_range(const struct wording *wording, const struct field *axis, int64_t from, int64_t to)
{
    const struct reading *reading = &axis->side[wording->side];
    dd_auto_free char *start = from == DD_OPEN_START ? NULL : axis_constant(wording, axis, from);
    dd_auto_free char *end = to == DD_OPEN_END ? NULL : axis_constant(wording, axis, to);
    if (start && end)
        return dd_format("%s >= %s AND %s < %s", reading->raw, start, reading->raw, end);
    if (start)
        return dd_format("%s >= %s", reading->raw, start);
    if (end && reading->column->not_null)
        return dd_format("%s < %s", reading->raw, end);
    return end ? dd_format("(%s < %s OR %s IS NULL)", reading->raw, end, reading->raw) : NULL;
}

/* It has no filter, which would make it a scan. */
char *axis_walk(const struct wording *wording, const struct field *axis, struct span span,
                bool backwards)
{
    const struct dd_table *table = wording->scope->side[wording->side].table;
    const struct reading *reading = &axis->side[wording->side];
    const char *nulls = "";
    if (dd_table_index(table, reading->column->name)->nulls_first)
        nulls = backwards ? " NULLS LAST" : " NULLS FIRST";
    dd_auto_free char *within = axis_between(wording, axis, span.low, span.high);
    return dd_format("SELECT %s FROM %s WHERE %s ORDER BY 1%s%s", reading->raw, table->sql, within,
                     backwards ? " DESC" : "", nulls);
}
