#include "ddprobe/scan/field.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/value.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

static char *apply_step(const struct field *field, const struct reading *reading,
                        enum dd_phrase step, const char *input)
{
    dd_auto_free char *unit = dd_format("%" PRId64, value_digits_unit(field->rule.float_digits));
    char *output = dd_sql(reading->dialect, step, reading->column, input, unit);
    if (!output && step == DD_SQL_LOADED_DOUBLE)
        return apply_step(field, reading, DD_SQL_DOUBLE, input);
    return !output && step == DD_SQL_ZERO_DATE_AS_NULL ? dd_strdup(input) : output;
}

static char *text_of(const struct field *field, enum dd_side side, const char *value)
{
    const struct recipe *recipe = &field->rule.recipe[side];
    char *sql = dd_strdup(value);
    for (size_t i = 0; sql && i < recipe->step_count; i++) {
        dd_auto_free char *input = sql;
        sql = apply_step(field, &field->side[side], recipe->steps[i], input);
    }
    return sql;
}

char *field_wire_of(const struct field *field, enum dd_side side, const char *value)
{
    if (field->rule.form != FORM_TEXT)
        return text_of(field, side, value);
    dd_auto_free char *text = text_of(field, side, value);
    return dd_sql(field->side[side].dialect, DD_SQL_HEX, NULL, text);
}

bool field_bind(struct field *field, enum dd_side side, const struct dd_dialect *dialect,
                const char *raw)
{
    struct reading *reading = &field->side[side];
    reading->dialect = dialect;
    reading->raw = dd_strdup(raw);
    reading->text = text_of(field, side, raw);
    reading->wire = field_wire_of(field, side, raw);
    return reading->wire != NULL;
}

void field_free(struct field *field)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        free(field->side[side].raw);
        free(field->side[side].text);
        free(field->side[side].wire);
    }
    *field = (struct field){0};
}

const char *field_nullness(const struct field *field, enum dd_side side)
{
    return field->rule.recipe[side].makes_null ? field->side[side].text : field->side[side].raw;
}

bool field_is_searchable(const struct field *field, enum dd_side side)
{
    return field->rule.recipe[side].plain &&
           dd_sql_has(field->side[side].dialect, DD_SQL_LITERAL, field->side[side].column);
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

static char *argument_for(const struct field *field, const struct dd_column *column,
                          const struct dd_session *session, const char *wire)
{
    if (column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL)
        return value_is_decimal(wire) ? dd_strdup(wire) : NULL;
    if (field->rule.form == FORM_MOMENT) {
        dd_instant instant = value_instant(wire);
        bool real = instant != DD_NO_INSTANT && instant != INT64_MAX;
        return real ? dd_sql_text(session, dd_instant_sql(instant).text) : NULL;
    }
    dd_auto_buf text = {0};
    if (field->rule.form != FORM_TEXT)
        dd_buf_add(&text, wire);
    else if (!dd_hex_decode(&text, wire, strlen(wire)))
        return NULL;
    return fits(column, &text) ? dd_sql_text(session, dd_buf_text(&text)) : NULL;
}

char *field_constant(const struct field *field, enum dd_side side, const struct dd_session *session,
                     const char *wire)
{
    const struct reading *reading = &field->side[side];
    if (!field_is_searchable(field, side))
        return NULL;
    dd_auto_free char *argument = argument_for(field, reading->column, session, wire);
    return argument ? dd_sql(reading->dialect, DD_SQL_LITERAL, reading->column, argument) : NULL;
}

char *field_moment(const struct field *field, enum dd_side side, const struct dd_session *session,
                   int64_t instant)
{
    dd_auto_free char *literal = dd_sql_text(session, dd_instant_sql(instant).text);
    return dd_sql(field->side[side].dialect, DD_SQL_MOMENT, field->side[side].column, literal);
}
