#include "ddprobe/repair/change.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ddprobe/repair/style.h"
#include "ddprobe/repair/values.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"

void change_free(struct change *change)
{
    for (size_t i = 0; i < change->edit_count; i++) {
        json_decref(change->edits[i].sql);
        json_decref(change->edits[i].values[BEFORE]);
        json_decref(change->edits[i].values[AFTER]);
        free(change->edits[i].alike);
    }
    free(change->edits);
    free(change->label);
    dd_buf_free(&change->ties);
    json_decref(change->guards);
    free(change->refusal);
}

int change_refuse(struct change *change, const char *format, ...)
{
    struct dd_buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    if (!change->refusal) {
        dd_buf_vaddf(&text, format, arguments);
        change->refusal = dd_buf_detach(&text);
    }
    va_end(arguments);
    return -1;
}

/* A text goes in hex if a terminal would act on it, or if a client might change it. */
static char *quote(const struct dd_session *session, const struct dd_buf *text)
{
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, dd_buf_text(text));
    const bool has_nul = strlen(dd_buf_text(text)) < text->length;
    if (!has_nul && printable.length == text->length &&
        !client_rewrites(session->dialect, dd_buf_text(text)))
        return dd_sql_text(session, dd_buf_text(text));
    dd_auto_buf hex = {0};
    dd_hex_encode(&hex, text->data, text->length);
    dd_auto_free char *literal = dd_sql_text(session, hex.data);
    return dd_sql(session->dialect, DD_SQL_UNHEX, NULL, literal);
}

static bool is_plain_integer(const struct column_pair *pair, const struct dd_cell *cell)
{
    return cell->type == DD_TYPE_INTEGER && pair->column[DD_TARGET]->type == DD_TYPE_INTEGER &&
           !pair->column[DD_TARGET]->bit_field;
}

char *change_constant(struct change *change, const struct column_pair *pair,
                      const struct dd_cell *cell)
{
    const struct dd_session *session = change->subject->target;
    dd_auto_buf text = {0};
    if (cell->type == DD_TYPE_NULL)
        return dd_strdup("NULL");
    dd_cell_print(&text, cell);
    if (is_plain_integer(pair, cell))
        return dd_buf_detach(&text);
    dd_auto_free char *literal = quote(session, &text);
    char *constant =
        literal ? dd_sql(session->dialect, DD_SQL_CONSTANT, pair->column[DD_TARGET], literal)
                : NULL;
    if (!constant)
        change_refuse(change,
                      "no constant can be written for column %s (%s); --exclude leaves it alone",
                      pair->name, pairing_type_name(pair, DD_TARGET));
    return constant;
}

static bool is_too_long(const struct dd_column *column, const struct dd_cell *cell)
{
    if (!column->max_length || (cell->type != DD_TYPE_TEXT && cell->type != DD_TYPE_BINARY))
        return false;
    const bool counts_bytes = column->max_in_bytes || cell->type == DD_TYPE_BINARY;
    int64_t length = 0;
    for (size_t i = 0; i < cell->length; i++)
        length += counts_bytes || (cell->bytes[i] & 0xc0) != 0x80;
    return length > column->max_length;
}

static bool is_too_large(const struct dd_column *column, const struct dd_cell *cell)
{
    if (cell->type != DD_TYPE_INTEGER && cell->type != DD_TYPE_DECIMAL)
        return false;
    dd_auto_buf text = {0};
    struct decimal number;
    dd_cell_print(&text, cell);
    if (!decimal_read(text.data, text.length, &number) ||
        !(number.head_length + number.tail_length))
        return false;
    if (column->is_unsigned && text.data[0] == '-')
        return true;
    if (column->type == DD_TYPE_INTEGER && column->bits && column->bits <= 64) {
        const long double limit = ldexpl(1, column->bits - !column->is_unsigned);
        const long double value = strtold(text.data, NULL);
        return value >= limit || value < -limit;
    }
    return column->precision && number.point > column->precision - column->scale;
}

/* Puts a text into the style of the column's sample, if it is then still the same value. */
static void restyle(const struct rule *rule, const char *sample, const char *wanted,
                    struct dd_cell *cell, struct dd_buf *room)
{
    if (!sample || cell->type != DD_TYPE_TEXT)
        return;
    dd_auto_free char *plain = dd_strndup(cell->bytes, cell->length);
    dd_auto_free char *styled = style_imitate(rule, plain, sample);
    struct dd_cell other = {.type = DD_TYPE_TEXT, .bytes = styled, .length = strlen(styled)};
    dd_auto_free char *wire = wire_of_cell(rule, DD_TARGET, other);
    if (!dd_text_is(wire, wanted))
        return;
    dd_buf_truncate(room, 0);
    dd_buf_add(room, styled);
    other.bytes = room->data;
    *cell = other;
}

int change_translate(struct change *change, size_t column, const struct stored_row *source,
                     struct dd_cell *cell, struct dd_buf *room)
{
    const struct column_pair *pair = change->subject->pairs[column];
    const struct dd_column *own = pair->column[DD_TARGET];
    const char *type = pairing_type_name(pair, DD_TARGET);
    if (!translate_cell(pair, &source->cells[column], change->subject->same_engine, cell, room) ||
        (cell->type == DD_TYPE_NULL && own->required))
        return change_refuse(change,
                             "the target's column %s (%s) cannot hold the source's value exactly",
                             pair->name, type);
    restyle(&pair->rule, change->subject->samples[column], source->wires[column], cell, room);
    if (is_too_long(own, cell) || is_too_large(own, cell))
        return change_refuse(change, "the source's value is too %s for the target's column %s (%s)",
                             is_too_long(own, cell) ? "long" : "large", pair->name, type);
    return 0;
}

int change_add_identical(struct change *change, struct dd_buf *condition, size_t column,
                         const struct dd_cell *cell)
{
    const struct subject *subject = change->subject;
    const struct column_pair *pair = subject->pairs[column];
    const struct dd_column *own = pair->column[DD_TARGET];
    dd_auto_free char *name = dd_sql_name(subject->target, own->name);
    dd_auto_free char *constant = change_constant(change, pair, cell);
    if (!constant)
        return -1;
    dd_buf_separate(condition, " AND ");
    if (cell->type == DD_TYPE_NULL || is_plain_integer(pair, cell)) {
        dd_buf_addf(condition, "%s %s %s", name, cell->type == DD_TYPE_NULL ? "IS" : "=", constant);
        return 0;
    }
    /* The exact test of a text ignores its collation, so only the plain one can use an index. */
    const struct pairing *pairing = subject->scope->pairing;
    if (column < pairing->key_count && !pairing->key_is_row && own->type == DD_TYPE_TEXT &&
        !own->json && !own->set && !own->raw)
        dd_buf_addf(condition, "%s = %s AND ", name, constant);
    dd_auto_free char *test =
        dd_sql(subject->target->dialect, DD_SQL_IDENTICAL, own, name, constant);
    if (!test)
        return change_refuse(change, "the target cannot test column %s for a value", pair->name);
    dd_buf_add(condition, test);
    return 0;
}

/* The texts that loaders write for one value: a UUID in four ways, or the source's own text. */
static json_t *usual_spellings(const struct rule *rule, const struct dd_cell *source,
                               const struct dd_cell *cell)
{
    json_t *spellings = json_array();
    dd_auto_buf text = {0};
    dd_cell_print(&text, source);
    if ((source->type == DD_TYPE_TEXT || source->type == DD_TYPE_UUID) &&
        rule->as != DD_TYPE_TIMESTAMP && rule->side[DD_SOURCE].notation != NOTATION_SET)
        dd_json_append(spellings, dd_json_bytes(dd_buf_text(&text), text.length));
    if (rule->as != DD_TYPE_UUID && rule->spelling != SPELLED_HEX)
        return spellings;
    static const char *const styles[] = {"a-", "A-", "a", "A"};
    dd_auto_free char *own = dd_strndup(cell->bytes, cell->length);
    for (size_t i = 0; i < DD_COUNT(styles); i++) {
        dd_auto_free char *other = style_imitate(rule, own, styles[i]);
        if (!dd_json_contains(spellings, other))
            dd_json_append(spellings, dd_json_string(other));
    }
    return spellings;
}

static int add_alternative(struct change *change, struct dd_buf *any, size_t column,
                           const struct dd_cell *cell)
{
    dd_auto_buf test = {0};
    if (change_add_identical(change, &test, column, cell))
        return -1;
    if (!dd_text_is(any->data, test.data))
        dd_buf_addf(any, " OR %s", test.data);
    return 0;
}

static int add_spellings(struct change *change, struct dd_buf *any, size_t column,
                         const struct dd_cell *source, const struct dd_cell *cell)
{
    json_auto_t *spellings = usual_spellings(&change->subject->pairs[column]->rule, source, cell);
    dd_json_each(spellings, spelling) {
        const struct dd_cell other = {.type = DD_TYPE_TEXT,
                                      .bytes = json_string_value(spelling),
                                      .length = json_string_length(spelling)};
        if (add_alternative(change, any, column, &other))
            return -1;
    }
    return 0;
}

/* The rule's own SQL finds every spelling, but it would keep an index from being used. */
static void add_by_rule(const struct change *change, struct dd_buf *any, size_t column,
                        const char *wire)
{
    const struct field *field = &change->subject->scope->fields[column];
    const char *nullness = field_nullness(field, DD_TARGET);
    dd_auto_free char *literal = wire ? dd_sql_text(change->subject->target, wire) : NULL;
    if (wire && field->side[DD_TARGET].wire)
        dd_buf_addf(any, " OR %s = %s", field->side[DD_TARGET].wire, literal);
    else if (!wire && nullness && field->rule.recipe[DD_TARGET].makes_null)
        dd_buf_addf(any, " OR %s IS NULL", nullness);
}

/* A widened float, and one that its column rounds, each equal a second double. Else it is the same.
 */
static double other_double(const struct rule *rule, const struct dd_cell *source,
                           const struct dd_cell *cell)
{
    const int places = rule->side[DD_SOURCE].places;
    if (source->type != DD_TYPE_FLOAT)
        return cell->real;
    if (rule->side[DD_SOURCE].single)
        return source->real;
    return places >= 0 ? float_as_printed(source->real, places) : cell->real;
}

int change_add_equal(struct change *change, struct dd_buf *condition, size_t column,
                     const struct stored_row *source, const struct dd_cell *cell)
{
    const struct scope *scope = change->subject->scope;
    const struct field *field = &scope->fields[column];
    const struct rule *rule = &field->rule;
    const struct recipe *recipe = &rule->recipe[DD_TARGET];
    const struct dd_cell *original = &source->cells[column];
    const bool is_double = cell->type == DD_TYPE_FLOAT && !rule->side[DD_TARGET].single;
    const struct dd_cell other = {.type = DD_TYPE_FLOAT,
                                  .real = is_double ? other_double(rule, original, cell) : 0};
    const bool has_other = is_double && other.real != cell->real;
    const bool has_one_spelling =
        recipe->plain || (rule->as == DD_TYPE_FLOAT && !rule->float_digits && !has_other);
    if (has_one_spelling && (source->wires[column] || !recipe->makes_null))
        return change_add_identical(change, condition, column, cell);

    dd_auto_buf any = {0};
    if (change_add_identical(change, &any, column, cell))
        return -1;
    const bool is_text = cell->type == DD_TYPE_TEXT && rule->side[DD_TARGET].type == DD_TYPE_TEXT;
    if (is_text && add_spellings(change, &any, column, original, cell))
        return -1;
    if (has_other && add_alternative(change, &any, column, &other))
        return -1;
    if (!is_text || scope->pairing->key_is_row || !scope_is_indexed(scope, field, DD_TARGET))
        add_by_rule(change, &any, column, source->wires[column]);
    dd_buf_separate(condition, " AND ");
    dd_buf_addf(condition, "(%s)", any.data);
    return 0;
}
