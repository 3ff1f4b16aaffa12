#include "ddprobe/columns/scalars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "libcommon/value/calendar.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"
#include "libcommon/value/times.h"

enum {
    MILLISECOND = 1000,
};

static struct dd_cell integer_cell(enum dd_type type, int64_t integer)
{
    return (struct dd_cell){.type = type, .integer = integer};
}

static bool spells(const struct dd_cell *cell, const char *word)
{
    return cell->length == strlen(word) && strncasecmp(cell->bytes, word, cell->length) == 0;
}

/* NaN and the infinities, in any of their usual spellings; else 0. */
static double special_value(const struct dd_cell *cell)
{
    if (spells(cell, "nan"))
        return NAN;
    if (spells(cell, "-infinity") || spells(cell, "-inf"))
        return -INFINITY;
    return spells(cell, "infinity") || spells(cell, "inf") ? INFINITY : 0;
}

static bool set_special(const struct conversion *how, struct dd_cell *cell, double value)
{
    float_add(emptied(&how->workspace->text), value, false);
    *cell = cell_of_buffer(DD_TYPE_DECIMAL, &how->workspace->text);
    return true;
}

static bool read_decimal(const struct dd_cell *cell, struct decimal *number)
{
    return decimal_read(cell->bytes, cell->length, number) &&
           decimal_padding(number) <= DECIMAL_PADDING_LIMIT;
}

static bool set_decimal(const struct conversion *how, struct dd_cell *cell,
                        const struct decimal *number)
{
    int64_t whole = 0;
    if (!how->rule->scale && decimal_is_whole(number) && decimal_floor(number, 0, &whole)) {
        *cell = integer_cell(DD_TYPE_INTEGER, whole);
    } else {
        decimal_add(emptied(&how->workspace->text), number, how->rule->scale);
        *cell = cell_of_buffer(DD_TYPE_DECIMAL, &how->workspace->text);
    }
    return true;
}

/* Whether a decimal is written just as decimal_add() would write it, as most are. */
static bool has_scale(const struct dd_cell *cell, size_t scale)
{
    const size_t sign = cell->length && cell->bytes[0] == '-';
    return cell->type == DD_TYPE_DECIMAL && scale && cell->length > scale + sign + 1 &&
           cell->bytes[cell->length - scale - 1] == '.' && cell->bytes[sign] != '0';
}

bool convert_number(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_INTEGER || has_scale(cell, (size_t)how->rule->scale))
        return true;
    struct dd_cell digits = *cell;
    if (how->own->is_bits) {
        if (!decimal_add_bits(emptied(&how->workspace->scratch), cell->bytes, cell->length))
            return false;
        digits = cell_of_buffer(DD_TYPE_DECIMAL, &how->workspace->scratch);
    }
    struct decimal number;
    if (read_decimal(&digits, &number))
        return set_decimal(how, cell, &number);
    const double special = special_value(cell);
    return special != 0 && set_special(how, cell, special);
}

bool convert_truth(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_TEXT && (spells(cell, "true") || spells(cell, "t")))
        *cell = integer_cell(DD_TYPE_INTEGER, 1);
    else if (cell->type == DD_TYPE_TEXT && (spells(cell, "false") || spells(cell, "f")))
        *cell = integer_cell(DD_TYPE_INTEGER, 0);
    else if (!convert_number(how, cell))
        return false;
    if (how->own->flag && cell->type == DD_TYPE_INTEGER)
        cell->integer = cell->integer != 0;
    return true;
}

/* Of the doubles that stand for one four-byte or rounded float, the one that stands for all. */
static double usual_spelling(const struct conversion *how, double value)
{
    const struct rule_side *own = how->own;
    const struct rule_side *other = how->other;
    if (!own->single && own->places >= 0)
        value = float_as_printed(value, own->places);
    if (!other->single && other->places >= 0)
        value = float_as_printed(value, other->places);
    if (!own->single && other->single && other->places >= 0)
        value = float_undo_places(value, other->places);
    if (how->rule->through_text)
        return (float)value == value ? float_through_text((float)value) : value;
    return !own->single && other->single ? float_undo_text(value) : value;
}

static bool set_float(const struct conversion *how, struct dd_cell *cell, double value)
{
    int64_t token = 0;
    if (!float_token(usual_spelling(how, value), how->rule->float_digits, &token))
        return set_special(how, cell, value);
    *cell = integer_cell(DD_TYPE_INTEGER, token);
    return true;
}

/* With --float-digits an exact number is rounded to those alone, and not to four bytes first. */
static bool rounds_to_single(const struct conversion *how)
{
    return how->own->single && (how->own->type == DD_TYPE_FLOAT || !how->rule->float_digits);
}

bool convert_float(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_FLOAT)
        return set_float(how, cell, how->own->single ? (float)cell->real : cell->real);
    if (cell->type == DD_TYPE_INTEGER)
        return set_float(how, cell,
                         rounds_to_single(how) ? (double)(float)cell->integer
                                               : (double)cell->integer);
    struct decimal number;
    if (!read_decimal(cell, &number)) {
        const double special = special_value(cell);
        return special != 0 && set_float(how, cell, special);
    }
    struct dd_buf *text = emptied(&how->workspace->text);
    dd_buf_add_bytes(text, cell->bytes, cell->length);
    const double value =
        rounds_to_single(how) ? strtof(text->data, NULL) : strtod(text->data, NULL);
    if (isfinite(value) && (value != 0 || number.head_length + number.tail_length == 0))
        return set_float(how, cell, value);
    /* Beyond the float's range it stays as it is, which is too long or too short for a token. */
    decimal_add(emptied(text), &number, 0);
    *cell = cell_of_buffer(DD_TYPE_DECIMAL, text);
    return true;
}

static int64_t floor_to(int64_t value, int64_t unit)
{
    return value - (value % unit + unit) % unit;
}

static bool is_infinite(int64_t time)
{
    return time == INT64_MAX || time == INT64_MIN;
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

static bool set_instant(const struct conversion *how, struct dd_cell *cell, dd_instant time,
                        bool is_reading)
{
    const struct rule *rule = how->rule;
    if (rule_converts_zones(rule))
        time = latest_alike(
            rule, is_reading && how->own->zone ? dd_zone_instant(how->own->zone, time) : time);
    if (rule->milliseconds && !is_infinite(time) && time > INT64_MIN + MILLISECOND)
        time = floor_to(time, MILLISECOND);
    if (rule->dates && time % DD_DAY_MICROSECONDS == 0)
        *cell = integer_cell(DD_TYPE_DATE, time / DD_DAY_MICROSECONDS);
    else
        *cell = integer_cell(DD_TYPE_TIMESTAMP, time);
    return true;
}

static bool set_moment(const struct conversion *how, struct dd_cell *cell, struct moment *moment)
{
    const struct rule *rule = how->rule;
    struct span *time = &moment->time;
    *time = (struct span){.microseconds =
                              floor_to(time->microseconds, rule->milliseconds ? MILLISECOND : 1)};
    int64_t instant = 0;
    if (!moment->is_real && rule->zero_date_as_null && !(moment->date.month && moment->date.day)) {
        cell->type = DD_TYPE_NULL;
    } else if (moment->is_real && rule->dates && !time->microseconds && !moment->offset) {
        *cell = integer_cell(DD_TYPE_DATE, moment->days);
    } else if (moment_to_timestamp(moment, &instant)) {
        return set_instant(how, cell, instant, !moment->has_offset);
    } else { /* February 30, the zero date and the farthest years have no number */
        moment_add(emptied(&how->workspace->text), moment, rule->dates);
        *cell = cell_of_buffer(DD_TYPE_TEXT, &how->workspace->text);
    }
    return true;
}

static bool convert_count_of_units(const struct conversion *how, struct dd_cell *cell)
{
    const int64_t unit = how->rule->unit;
    struct decimal number;
    int64_t instant = 0;
    if (cell->type == DD_TYPE_INTEGER)
        return !__builtin_mul_overflow(cell->integer, unit, &instant) && !is_infinite(instant) &&
               set_instant(how, cell, instant, false);
    return read_decimal(cell, &number) &&
           decimal_floor(&number, rule_unit_digits(how->rule), &instant) && !is_infinite(instant) &&
           set_instant(how, cell, instant, false);
}

bool convert_moment(const struct conversion *how, struct dd_cell *cell)
{
    struct moment moment = {.is_real = true};
    switch (cell->type) {
    case DD_TYPE_TIMESTAMP:
        return set_instant(how, cell, cell->integer, true);
    case DD_TYPE_DATE:
        moment.days = cell->integer;
        return set_moment(how, cell, &moment);
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        return convert_count_of_units(how, cell);
    default:
        return moment_read(cell->bytes, cell->length, &moment) && set_moment(how, cell, &moment);
    }
}

bool convert_time(const struct conversion *how, struct dd_cell *cell)
{
    struct span span = {.microseconds = cell->integer};
    if (cell->type != DD_TYPE_TIME && !span_read(cell->bytes, cell->length, &span))
        return false;
    const int64_t time = span.microseconds;
    *cell = integer_cell(DD_TYPE_TIME, how->rule->milliseconds ? time - time % MILLISECOND : time);
    return true;
}

bool convert_interval(const struct conversion *how, struct dd_cell *cell)
{
    struct interval interval = {.time.microseconds = cell->integer};
    if (cell->type != DD_TYPE_TIME && !interval_read(cell->bytes, cell->length, &interval))
        return false;
    interval.time.finer = 0;
    interval_add(emptied(&how->workspace->text), &interval);
    *cell = cell_of_buffer(DD_TYPE_TEXT, &how->workspace->text);
    return true;
}
