#include "ddprobe/repair/subject.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static bool has_column(const struct subject *subject, enum dd_side side,
                       const struct dd_column *column)
{
    for (size_t i = 0; i < subject->count; i++)
        if (dd_text_is(subject->pairs[i]->column[side]->name, column->name))
            return true;
    return false;
}

static bool is_mark(const struct subject *subject, const struct dd_column *column)
{
    const struct marks *marks = &subject->scope->marks;
    for (size_t i = 0; i < marks->count; i++)
        if (dd_text_is(marks->each[i].column->name, column->name))
            return true;
    return false;
}

/*
 * A check may compare only a few columns, but a repaired row needs them all. Only a comparison
 * learns whether a text holds bytes or their hex, so such a pair is of no use unless it was
 * compared.
 */
static int gather_pairs(struct subject *subject, const struct reader *reader, struct dd_error *err)
{
    const struct pairing *own = subject->scope->pairing;
    struct dd_definition *definition = &subject->wider_definition;
    struct dd_session *sessions[DD_SIDES];
    *definition = *subject->scope->definition;
    definition->all_columns = definition->checks[DD_CHECK_CHECKSUM] = true;
    definition->hash = DD_HASH_AUTO;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        sessions[side] = reader->connections->each[side].session;
        subject->tables[side] = *subject->scope->side[side].table;
    }
    if (pairing_make(&subject->wider, definition, subject->tables, sessions, NULL, err))
        return -1;

    subject->pairs = (const struct column_pair **)dd_alloc(
        own->compared_count + subject->wider.count, sizeof(const struct column_pair *));
    for (size_t i = 0; i < own->compared_count; i++)
        subject->pairs[subject->count++] = &own->pairs[i];
    for (size_t i = 0; i < subject->wider.count; i++) {
        const struct column_pair *pair = &subject->wider.pairs[i];
        if (!has_column(subject, DD_SOURCE, pair->column[DD_SOURCE]) &&
            !has_column(subject, DD_TARGET, pair->column[DD_TARGET]) &&
            !is_mark(subject, pair->column[DD_TARGET]) && pair->rule.spelling != SPELLED_HEX)
            subject->pairs[subject->count++] = pair;
    }
    return 0;
}

static bool names_column(const json_t *names, const char *column)
{
    dd_json_each(names, name)
        if (dd_text_same_but_case(json_string_value(name), column))
            return true;
    return false;
}

static char *find_refusal(const struct subject *subject, const json_t *excluded)
{
    const struct scope *scope = subject->scope;
    static const struct dd_column text = {.name = "", .type = DD_TYPE_TEXT};
    if (!dd_sql_has(subject->target->dialect, DD_SQL_CONSTANT, &text))
        return dd_format("the connector of %s cannot write SQL", subject->target->label);
    dd_json_each(scope->definition->masked_columns, masked)
        if (!names_column(excluded, json_string_value(masked)))
            return dd_format("column %s is masked, and only the loader knows what to write there; "
                             "--exclude leaves it alone",
                             json_string_value(masked));
    for (size_t i = 0; i < subject->count; i++)
        if (subject->pairs[i]->expression[DD_SOURCE] || subject->pairs[i]->expression[DD_TARGET])
            return dd_format(
                "column %s is compared through an expression, so its value is unknown; "
                "--exclude leaves it alone",
                subject->pairs[i]->name);
    for (size_t i = 0; i < scope->marks.count; i++)
        if (scope->marks.each[i].live == LIVE_TRUE)
            return dd_format(
                "%s shows that the table keeps history, which only its loader can write",
                scope->marks.each[i].column->name);
    return NULL;
}

/* A column that was not left out on purpose must not get a default in place of its value. */
static void survey_unwritten(struct subject *subject)
{
    const struct dd_table *target = &subject->tables[DD_TARGET];
    const char *condition = subject->scope->definition->side_where[DD_TARGET];
    for (size_t i = 0; i < target->column_count; i++) {
        const struct dd_column *column = &target->columns[i];
        const struct dd_column *original =
            dd_table_column(&subject->tables[DD_SOURCE], column->name);
        if (has_column(subject, DD_TARGET, column) || is_mark(subject, column) || column->generated)
            continue;
        const char *why = original ? dd_json_text(subject->wider.skipped, original->name) : NULL;
        const bool on_purpose = dd_text_is(why, "excluded") || dd_text_is(why, "masked");
        if (on_purpose) {
            dd_buf_separate(&subject->unwritten, ", ");
            dd_buf_add(&subject->unwritten, column->name);
        }
        if (subject->insert_refusal)
            continue;
        if (original && !on_purpose && !has_column(subject, DD_SOURCE, original))
            subject->insert_refusal = dd_format(
                "column %s cannot be copied; --exclude inserts the row without it", column->name);
        else if (condition && strcasestr(condition, column->name))
            subject->insert_refusal = dd_format(
                "--target-where names %s, for which the source has no value", column->name);
    }
}

int subject_make(struct subject *subject, const struct reader *reader, const json_t *excluded,
                 struct dd_error *err)
{
    subject->scope = reader->scope;
    subject->target = reader->connections->each[DD_TARGET].session;
    subject->same_engine =
        subject->target->connector == reader->connections->each[DD_SOURCE].session->connector;
    if (gather_pairs(subject, reader, err))
        return -1;
    subject->refusal = find_refusal(subject, excluded);
    survey_unwritten(subject);
    return 0;
}

void subject_free(struct subject *subject)
{
    free((void *)subject->pairs);
    free(subject->refusal);
    free(subject->insert_refusal);
    dd_buf_free(&subject->unwritten);
    pairing_free(&subject->wider);
}
