/* Exact numbers, booleans and floats, made canonical. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ddprobe/columns/scalars.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/floats.h"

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

/* As floats print: one digit before the point, and only where zeros would be many. */
static bool is_usual_exponent(const struct conversion *how, const struct dd_cell *cell,
                              const struct decimal *number)
{
    size_t length = 0;
    while (length < cell->length && !strchr("eE", cell->bytes[length]))
        length++;
    return how->rule->as == DD_TYPE_FLOAT && length < cell->length &&
           decimal_is_plain(cell->bytes, length) && number->head_length == 1 &&
           number->head == cell->bytes + number->negative &&
           !strchr("0123456789", number->head[1]) &&
           (number->point < -2 || number->point > (how->own->single ? FLT_DIG : FLT_DIG + 1));
}

/* A source's text is a number only if the number gives it back, as 501 does not 00501. */
static bool read_decimal(const struct conversion *how, const struct dd_cell *cell,
                         struct decimal *number)
{
    if (!decimal_read(cell->bytes, cell->length, number) ||
        decimal_padding(number) > DECIMAL_PADDING_LIMIT)
        return false;
    return how->side != DD_SOURCE || how->own->type != DD_TYPE_TEXT || cell->type != DD_TYPE_TEXT ||
           decimal_is_plain(cell->bytes, cell->length) || is_usual_exponent(how, cell, number);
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

/* Where a source's number of bits varies, the target must give it back, as 1 does not 001. */
static bool keeps_length(const struct conversion *how, const struct dd_cell *bits)
{
    if (how->side != DD_SOURCE || how->own->length)
        return true;
    if (how->other->length)
        return bits->length == (size_t)how->other->length;
    return bits->length == 1 || (bits->length && bits->bytes[0] == '1');
}

bool convert_number(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_INTEGER || has_scale(cell, (size_t)how->rule->scale))
        return true;
    struct dd_cell digits = *cell;
    if (how->own->is_bits) {
        if (!keeps_length(how, cell) ||
            !decimal_add_bits(emptied(&how->workspace->scratch), cell->bytes, cell->length))
            return false;
        digits = cell_of_buffer(DD_TYPE_DECIMAL, &how->workspace->scratch);
    }
    struct decimal number;
    if (read_decimal(how, &digits, &number))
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

/* Whether nothing is lost between a number and its nearest float, on the way to the target. */
static bool is_same_number(const struct conversion *how, const struct decimal *number, double value)
{
    if (how->own->type == DD_TYPE_FLOAT || how->rule->rounded || how->rule->float_digits)
        return true;
    return float_keeps(value, how->own->single, how->other->places, number) ||
           (how->side == DD_TARGET && float_rounds_to(value, number));
}

bool convert_float(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_FLOAT)
        return set_float(how, cell, how->own->single ? (float)cell->real : cell->real);
    const int64_t exact_limit = INT64_C(1) << (how->own->single ? FLT_MANT_DIG : DBL_MANT_DIG);
    if (cell->type == DD_TYPE_INTEGER && cell->integer >= -exact_limit &&
        cell->integer <= exact_limit)
        return set_float(how, cell, (double)cell->integer);

    struct dd_buf *digits = emptied(&how->workspace->scratch);
    dd_cell_print(digits, cell);
    const struct dd_cell written = cell_of_buffer(cell->type, digits);
    struct decimal number;
    if (!read_decimal(how, &written, &number)) {
        const double special = special_value(&written);
        return special != 0 && set_float(how, cell, special);
    }
    const double value =
        rounds_to_single(how) ? strtof(digits->data, NULL) : strtod(digits->data, NULL);
    const bool in_range = isfinite(value) && (value != 0 || !decimal_digits(&number));
    if (in_range && is_same_number(how, &number, value))
        return set_float(how, cell, value);
    /* It stays a number that can be no token: too long or too short, or with an exponent. */
    struct dd_buf *text = emptied(&how->workspace->text);
    if (in_range)
        decimal_add_scientific(text, &number);
    else
        decimal_add(text, &number, 0);
    *cell = cell_of_buffer(DD_TYPE_DECIMAL, text);
    return true;
}
