#include "ddprobe/scan/field.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"

static char *phrase(const struct reading *reading, enum dd_phrase which, const char *input)
{
    return dd_sql(reading->dialect, which, reading->column, input);
}

/* A number that no double is near would be an error. It stays as it is, and so equals no float. */
static char *guard_range(const struct reading *reading, const char *input, char *token)
{
    dd_auto_free char *beyond = phrase(reading, DD_SQL_BEYOND_DOUBLE, input);
    if (!token || !beyond)
        return token;
    dd_auto_free char *inside = token;
    dd_auto_free char *text = phrase(reading, DD_SQL_TEXT, input);
    dd_auto_free char *trimmed =
        reading->column->scale > 0 ? phrase(reading, DD_SQL_TRIM_ZEROS, text) : NULL;
    if (!text)
        return NULL;
    return dd_format("(CASE WHEN %s THEN %s ELSE %s END)", beyond, trimmed ? trimmed : text,
                     inside);
}

/* A longer number may not be what its double prints. Its hex is no token, so C will judge it. */
static char *guard_digits(const struct reading *reading, const char *input, char *token)
{
    dd_auto_free char *inside = token;
    dd_auto_free char *text = phrase(reading, DD_SQL_TEXT, input);
    dd_auto_free char *digits = phrase(reading, DD_SQL_DIGITS, text);
    dd_auto_free char *hex = phrase(reading, DD_SQL_HEX, text);
    if (!inside || !digits || !hex)
        return NULL;
    return dd_format("(CASE WHEN %s > %d THEN %s ELSE %s END)", digits, DBL_DIG, hex, inside);
}

static char *float_token_of(const struct rule *rule, const struct reading *reading, bool as_loaded,
                            const char *input)
{
    dd_auto_free char *unit = dd_format("%" PRId64, float_digits_unit(rule->float_digits));
    dd_auto_free char *widened = as_loaded ? phrase(reading, DD_SQL_LOADED_DOUBLE, input) : NULL;
    if (!widened)
        widened = phrase(reading, DD_SQL_DOUBLE, input);
    char *token =
        dd_sql(reading->dialect, rule->float_digits ? DD_SQL_DOUBLE_DIGITS : DD_SQL_DOUBLE_BITS,
               reading->column, widened, unit);
    return reading->column->type == DD_TYPE_DECIMAL ? guard_range(reading, input, token) : token;
}

static char *apply_step(const struct rule *rule, const struct reading *reading, enum step step,
                        const char *value, const char *input)
{
    static const enum dd_phrase phrases[] = {
        [STEP_TEXT] = DD_SQL_TEXT,
        [STEP_MIDNIGHT_TEXT] = DD_SQL_MIDNIGHT_TEXT,
        [STEP_MILLIS_TEXT] = DD_SQL_MILLIS_TEXT,
        [STEP_MICROS_TEXT] = DD_SQL_MICROS_TEXT,
        [STEP_TRUTH_TEXT] = DD_SQL_TRUTH_TEXT,
        [STEP_TRIM_ZEROS] = DD_SQL_TRIM_ZEROS,
        [STEP_TRIM_SPACES] = DD_SQL_TRIM_SPACES,
        [STEP_LOWER] = DD_SQL_LOWER,
        [STEP_HEX] = DD_SQL_HEX,
        [STEP_EMPTY_AS_NULL] = DD_SQL_EMPTY_AS_NULL,
    };
    char *output = NULL;
    switch (step) {
    case STEP_FLOAT_TOKEN:
    case STEP_LOADED_FLOAT_TOKEN:
        return float_token_of(rule, reading, step == STEP_LOADED_FLOAT_TOKEN, input);
    case STEP_UUID_TEXT:
        return dd_sql(reading->dialect, DD_SQL_UUID_TEXT, reading->column, input, value);
    case STEP_KIND_TEXT:
        output = phrase(reading, DD_SQL_PORTABLE_TEXT, input);
        return output ? output : phrase(reading, DD_SQL_TEXT, input);
    case STEP_ZERO_DATE_AS_NULL: /* an engine without the phrase has no such dates */
        output = phrase(reading, DD_SQL_ZERO_DATE_AS_NULL, input);
        return output ? output : dd_strdup(input);
    default:
        return phrase(reading, phrases[step], input);
    }
}

char *field_text_of(const struct field *field, enum dd_side side, const char *value)
{
    const struct recipe *recipe = &field->rule.recipe[side];
    char *sql = recipe->step_count ? dd_strdup(value) : NULL;
    for (size_t i = 0; sql && i < recipe->step_count; i++) {
        dd_auto_free char *input = sql;
        sql = apply_step(&field->rule, &field->side[side], recipe->steps[i], value, input);
    }
    return recipe->guards_digits ? guard_digits(&field->side[side], value, sql) : sql;
}

char *field_wire_of(const struct field *field, enum dd_side side, const char *value)
{
    if (field->rule.form != DD_TYPE_TEXT)
        return field_text_of(field, side, value);
    dd_auto_free char *text = field_text_of(field, side, value);
    return dd_sql(field->side[side].dialect, DD_SQL_HEX, NULL, text);
}

bool field_bind(struct field *field, enum dd_side side, const struct dd_dialect *dialect,
                const char *raw)
{
    struct reading *reading = &field->side[side];
    reading->dialect = dialect;
    reading->raw = dd_strdup(raw);
    char *wire = field_wire_of(field, side, raw);
    reading->text = wire ? field_text_of(field, side, raw) : NULL;
    if (field->rule.recipe[side].narrow)
        free(wire);
    else
        reading->wire = wire;
    return reading->wire != NULL;
}

void field_word(struct field *field, const struct column_pair *pair, enum dd_side side,
                const struct dd_session *session)
{
    field->name = pair->name;
    field->rule = pair->rule;
    dd_auto_free char *raw = pair->expression[side]
                                 ? dd_format("(%s)", pair->expression[side])
                                 : dd_sql_name(session, pair->column[side]->name);
    field->side[side] = (struct reading){
        .column = pair->column[side],

        .session = session,
        .cell = dd_sql(session->dialect, DD_SQL_CELL, pair->column[side], raw),
    };
    (void)field_bind(field, side, session->dialect, raw); /* what it lacks stays NULL */
}

void field_free(struct field *field)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        free(field->side[side].raw);
        free(field->side[side].cell);
        free(field->side[side].text);
        free(field->side[side].wire);
    }
    *field = (struct field){0};
}

const char *field_nullness(const struct field *field, enum dd_side side)
{
    /* To SQL, a composite whose fields are all NULL "is NULL" itself. */
    const struct reading *reading = &field->side[side];
    if (field->rule.recipe[side].makes_null || reading->column->type == DD_TYPE_COMPOSITE)
        return reading->text;
    return reading->raw;
}

static bool trusts_literals(const struct dd_session *session, const struct dd_column *column)
{
    return !session || !(session->self_test.wrong_literals >> column->type & 1);
}

bool field_is_searchable(const struct field *field, enum dd_side side)
{
    const struct reading *reading = &field->side[side];
    const bool has_two_spellings =
        field->rule.side[side].padded_length && reading->column->type == DD_TYPE_TEXT;
    return (field->rule.recipe[side].plain || has_two_spellings) &&
           trusts_literals(reading->session, reading->column) &&
           dd_sql_has(reading->dialect, DD_SQL_LITERAL, reading->column);
}

bool field_is_time_axis(const struct field *field)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct reading *reading = &field->side[side];
        const enum dd_type type = reading->column->type;
        if ((type != DD_TYPE_DATE && type != DD_TYPE_TIMESTAMP) || field->rule.side[side].zone ||
            (reading->session && reading->session->self_test.wrong_positions))
            return false;
    }
    return true;
}

static bool matches_pattern(const char *text, const char *pattern)
{
    for (; *text && *pattern; text++, pattern++)
        if (*pattern == '-' ? *text != '-' : !strchr("0123456789abcdef", *text))
            return false;
    return !*text && !*pattern;
}

/* A charset called latin1 may be cp1252, which lacks most of the C1 controls. */
static bool has_character(const struct dd_column *column, uint32_t point)
{
    const bool is_c1 = point >= 0x80 && point <= 0x9F;
    return point && (!column->last_character || (point <= column->last_character && !is_c1));
}

/* Whether the column could hold the canonical text; the other side may hold anything. */
static bool fits(const struct dd_column *column, const struct dd_buf *text)
{
    const char *chars = dd_buf_text(text);
    uint32_t point = 0;
    for (size_t at = 0, width = 0; at < text->length; at += width)
        if (!(width = dd_utf8_decode(chars + at, text->length - at, &point)) ||
            !has_character(column, point))
            return false;
    if (column->type == DD_TYPE_UUID)
        return matches_pattern(chars, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx");
    if (column->type == DD_TYPE_BINARY)
        return text->length % 2 == 0 && strspn(chars, "0123456789abcdef") == text->length;
    return true;
}

/* The column's own canonical text, where the rule has made another of it. */
static bool own_text(struct dd_buf *text, const struct rule *rule, const struct dd_column *column,
                     const char *wire)
{
    if (rule->form == DD_TYPE_TEXT || (rule->as == DD_TYPE_BINARY && column->type == DD_TYPE_TEXT))
        return dd_hex_decode(text, wire, strlen(wire));
    for (; *wire; wire++)
        if (*wire != '-' || rule->as != DD_TYPE_UUID || column->type != DD_TYPE_BINARY)
            dd_buf_add_char(text, *wire);
    return *dd_buf_text(text) != VALUE_UNREADABLE;
}

static char *argument_for(const struct field *field, const struct dd_column *column,
                          const struct dd_session *session, const char *wire)
{
    if (column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL)
        return value_is_decimal(wire) ? dd_strdup(wire) : NULL;
    if (column->type == DD_TYPE_BOOLEAN && !dd_text_is(wire, "0") && !dd_text_is(wire, "1"))
        return NULL;
    if (field->rule.form == DD_TYPE_TIMESTAMP) {
        dd_instant instant = value_instant(wire);
        bool real = instant != DD_NO_INSTANT && instant != INT64_MAX;
        return real ? dd_sql_text(session, dd_instant_sql(instant).text) : NULL;
    }
    dd_auto_buf text = {0};
    if (!own_text(&text, &field->rule, column, wire) || !fits(column, &text))
        return NULL;
    return dd_sql_text(session, dd_buf_text(&text));
}

static char *constant_for(const struct field *field, enum dd_side side,
                          const struct dd_session *session, const char *wire)
{
    const struct reading *reading = &field->side[side];
    dd_auto_free char *argument = argument_for(field, reading->column, session, wire);
    return argument ? phrase(reading, DD_SQL_LITERAL, argument) : NULL;
}

/* The wire text, padded with spaces to so many characters. */
static char *padded(const char *wire, int length)
{
    struct dd_buf longer = {0};
    dd_buf_add(&longer, wire);
    for (const char *byte = wire; byte[0] && byte[1]; byte += 2)
        length -= !strchr("89ab", *byte);
    while (length-- > 0)
        dd_buf_add(&longer, "20");
    return longer.data;
}

char *field_constant(const struct field *field, enum dd_side side, const struct dd_session *session,
                     const char *wire)
{
    if (!field_is_searchable(field, side) || !trusts_literals(session, field->side[side].column))
        return NULL;
    const int length = field->rule.side[side].padded_length;
    if (!length)
        return constant_for(field, side, session, wire);
    dd_auto_free char *full_wire = padded(wire, length);
    dd_auto_free char *bare = constant_for(field, side, session, wire);
    dd_auto_free char *full = constant_for(field, side, session, full_wire);
    return bare && full ? dd_format("%s, %s", bare, full) : NULL;
}

/* An integer is compared with a whole number, or the server would not use its index. */
static char *count_of_units(const struct rule *rule, const struct dd_column *column,
                            int64_t instant)
{
    if (!column->scale)
        return dd_format("%" PRId64, instant / rule->unit + (instant % rule->unit > 0));
    dd_auto_free char *scientific = dd_format("%" PRId64 "e-%d", instant, rule_unit_digits(rule));
    struct decimal number;
    struct dd_buf digits = {0};
    if (decimal_read(scientific, strlen(scientific), &number))
        decimal_add(&digits, &number, 0);
    return dd_buf_detach(&digits);
}

char *field_moment(const struct field *field, enum dd_side side, const struct dd_session *session,
                   int64_t instant)
{
    const struct reading *reading = &field->side[side];
    const struct dd_zone *zone = field->rule.side[side].zone;
    if (reading->column->type == DD_TYPE_INTEGER || reading->column->type == DD_TYPE_DECIMAL)
        return count_of_units(&field->rule, reading->column, instant);
    dd_auto_free char *literal =
        dd_sql_text(session, dd_instant_sql(zone ? dd_zone_border(zone, instant) : instant).text);
    return phrase(reading, DD_SQL_MOMENT, literal);
}
