/*
 * Dates, times and intervals, made canonical. A time that no integer of a cell can hold, such as
 * February 30 or one with nanoseconds, is canonical as its text.
 */
#include <string.h>

#include "ddprobe/columns/scalars.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/times.h"

#define NANOSECOND (DD_FINER_UNITS / 1000)

static struct span cut(const struct rule *rule, struct span span)
{
    if (!rule->cuts_to)
        return span;
    return (struct span){.microseconds = span.microseconds - span.microseconds % rule->cuts_to};
}

/* Where either side's clock shows one reading twice, both instants count as the later. */
static dd_instant latest_alike(const struct rule *rule, dd_instant instant)
{
    for (dd_instant before = DD_NO_INSTANT; before < instant;) {
        before = instant;
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            if (rule->side[side].zone)
                instant = dd_zone_latest(rule->side[side].zone, instant);
    }
    return instant;
}

static void move_to_utc(const struct conversion *how, struct moment *moment)
{
    const int64_t finer = moment->time.finer;
    dd_instant instant = 0;
    if (!moment_to_timestamp(moment, &instant))
        return;
    if (how->own->zone && !moment->has_offset)
        instant = dd_zone_instant(how->own->zone, instant);
    *moment = moment_at(latest_alike(how->rule, instant));
    moment->time.finer = finer;
}

static bool read_count_of_units(const struct conversion *how, const struct dd_cell *cell,
                                struct moment *moment)
{
    const int shift = rule_unit_digits(how->rule);
    struct dd_buf *digits = emptied(&how->workspace->scratch);
    struct decimal number;
    int64_t instant = 0;
    dd_cell_print(digits, cell);
    if (!decimal_read(digits->data, digits->length, &number) ||
        !decimal_floor(&number, shift, &instant) || instant == INT64_MAX || instant == INT64_MIN)
        return false;
    *moment = moment_at(instant);
    moment->has_offset = true;
    const int64_t finer_digits = decimal_digits(&number) - number.point - shift;
    int64_t nanoseconds = 0;
    if (finer_digits <= 0)
        return true;
    if (finer_digits > 3 || !decimal_floor(&number, shift + 3, &nanoseconds))
        return how->rule->cuts_to != 0;
    moment->time.finer = (nanoseconds % 1000 + 1000) % 1000 * NANOSECOND;
    return true;
}

static bool read_moment(const struct conversion *how, const struct dd_cell *cell,
                        struct moment *moment)
{
    switch (cell->type) {
    case DD_TYPE_TIMESTAMP:
        *moment = moment_at(cell->integer);
        return true;
    case DD_TYPE_DATE:
        *moment = (struct moment){.is_real = true, .days = cell->integer};
        return true;
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        return read_count_of_units(how, cell, moment);
    default:
        return moment_read(cell->bytes, cell->length, moment);
    }
}

bool convert_moment(const struct conversion *how, struct dd_cell *cell)
{
    const struct rule *rule = how->rule;
    struct moment moment;
    if (!read_moment(how, cell, &moment))
        return false;
    moment.time = cut(rule, moment.time);
    if (rule_converts_zones(rule))
        move_to_utc(how, &moment);

    const bool has_integer = moment.is_real && !moment.time.finer;
    const int64_t time = moment.time.microseconds - moment.offset;
    int64_t timestamp = 0;
    if (!moment.is_real && rule->zero_date_as_null && !(moment.date.month && moment.date.day)) {
        cell->type = DD_TYPE_NULL;
    } else if (has_integer && rule->dates && !timestamp_time(time)) {
        *cell = integer_cell(DD_TYPE_DATE, moment.days + timestamp_day(time));
    } else if (has_integer && moment_to_timestamp(&moment, &timestamp)) {
        *cell = integer_cell(DD_TYPE_TIMESTAMP, timestamp);
    } else {
        moment_add(emptied(&how->workspace->text), &moment, rule->dates);
        *cell = cell_of_buffer(DD_TYPE_TEXT, &how->workspace->text);
    }
    return true;
}

bool convert_time(const struct conversion *how, struct dd_cell *cell)
{
    struct span time = {.microseconds = cell->integer};
    size_t length = cell->length;
    if (how->own->type == DD_TYPE_TIMETZ && length > 3 &&
        !memcmp(cell->bytes + length - 3, "+00", 3))
        length -= 3;
    if (cell->type != DD_TYPE_TIME && !span_read(cell->bytes, length, &time))
        return false;
    time = cut(how->rule, time);
    *cell = integer_cell(DD_TYPE_TIME, time.microseconds);
    if (time.finer) {
        span_add(emptied(&how->workspace->text), time);
        *cell = cell_of_buffer(DD_TYPE_TEXT, &how->workspace->text);
    }
    return true;
}

/* A duration has no days of its own, so against one a day is 24 hours. */
static bool read_duration(const struct conversion *how, struct dd_cell cell,
                          struct interval *interval)
{
    const int64_t in_second = how->own->duration ? how->own->duration : how->other->duration;
    struct span *time = &interval->time;
    if (cell.type == DD_TYPE_TEXT)
        dd_cell_convert(&cell, DD_TYPE_INTEGER, &how->workspace->scratch);
    if (cell.type == DD_TYPE_TEXT)
        return interval_read(cell.bytes, cell.length, interval) && interval_fold_days(interval);
    if (cell.type != DD_TYPE_INTEGER)
        return false;
    if (in_second <= DD_SECOND)
        return !__builtin_mul_overflow(cell.integer, DD_SECOND / in_second, &time->microseconds);
    *time = (struct span){cell.integer / 1000, cell.integer % 1000 * NANOSECOND};
    return true;
}

bool convert_interval(const struct conversion *how, struct dd_cell *cell)
{
    struct interval interval = {0};
    bool valid = true;
    if (cell->type == DD_TYPE_TIME)
        interval.time.microseconds = cell->integer;
    else if (how->own->duration || how->other->duration)
        valid = read_duration(how, *cell, &interval);
    else
        valid = interval_read(cell->bytes, cell->length, &interval);
    if (!valid)
        return false;
    interval.time = cut(how->rule, interval.time);
    interval_add(emptied(&how->workspace->text), &interval);
    *cell = cell_of_buffer(DD_TYPE_TEXT, &how->workspace->text);
    return true;
}
