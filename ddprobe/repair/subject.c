#include "ddprobe/repair/subject.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/repair/style.h"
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

bool client_reads_mark(const struct dd_dialect *dialect, const char *text)
{
    for (const char *const *mark = dialect->template_marks; mark && *mark; mark++)
        if (strncmp(text, *mark, strlen(*mark)) == 0)
            return true;
    return false;
}

bool client_rewrites(const struct dd_dialect *dialect, const char *text)
{
    for (const char *const *mark = dialect->template_marks; text && mark && *mark; mark++)
        if (strstr(text, *mark))
            return true;
    return false;
}

/* A value can go in hex, but a name or a condition cannot. */
static const char *find_rewritten(const struct subject *subject)
{
    const struct dd_dialect *dialect = subject->target->dialect;
    const struct dd_table *table = &subject->tables[DD_TARGET];
    const char *filter = subject->scope->side[DD_TARGET].filter;
    for (size_t i = 0; i < table->column_count; i++)
        if (client_rewrites(dialect, table->columns[i].name))
            return table->columns[i].name;
    if (client_rewrites(dialect, filter))
        return filter;
    return client_rewrites(dialect, table->sql) ? table->sql : NULL;
}

static char *find_refusal(const struct subject *subject, const json_t *excluded)
{
    const struct scope *scope = subject->scope;
    if (!dd_sql_has(subject->target->dialect, DD_SQL_BEGIN, NULL))
        return dd_format("the connector of %s cannot write SQL", subject->target->label);
    const char *rewritten = find_rewritten(subject);
    if (rewritten)
        return dd_format("the target's client would take %s for a template", rewritten);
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
        subject->has_own_columns = true;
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
        else if (column->required && column->no_default)
            subject->insert_refusal = dd_format(
                "the target requires column %s, for which the repair has no value", column->name);
    }
}

bool pair_alters_values(const struct column_pair *pair)
{
    const struct dd_column *own = pair->column[DD_TARGET];
    return own->rounded || (own->set && !pair->column[DD_SOURCE]->set);
}

static void find_loose(struct subject *subject)
{
    const struct scope *scope = subject->scope;
    subject->loose = dd_alloc(subject->count, sizeof *subject->loose);
    for (size_t i = 0; scope->pairing->key_is_row && i < scope->pairing->key_count; i++) {
        const struct field *field = &scope->fields[i];
        /* A float has at most two spellings, and change_add_equal() tests both. */
        const bool is_float = subject->pairs[i]->column[DD_TARGET]->type == DD_TYPE_FLOAT &&
                              !field->rule.float_digits;
        subject->loose[i] = field->rule.within || pair_alters_values(subject->pairs[i]) ||
                            (!field->side[DD_TARGET].wire && !is_float);
        subject->has_loose |= subject->loose[i];
    }
}

static int read_samples(struct subject *subject, struct dd_error *err)
{
    const struct pairing *pairing = subject->scope->pairing;
    for (size_t i = 0; i < subject->count; i++) {
        const struct rule *rule = &subject->pairs[i]->rule;
        const struct dd_column *column = subject->pairs[i]->column[DD_TARGET];
        /* A key must be found again by its index, in one of the spellings that are tested. */
        const bool is_word = rule->as == DD_TYPE_BOOLEAN || rule->as == DD_TYPE_TIMESTAMP;
        if (column->type != DD_TYPE_TEXT || !style_matters(rule) ||
            (is_word && i < pairing->key_count && !pairing->key_is_row))
            continue;
        dd_auto_free char *name = dd_sql_name(subject->target, column->name);
        dd_auto_free char *sql =
            dd_format("SELECT MAX(%s) FROM (SELECT %s FROM %s LIMIT 1000) AS dd_some", name, name,
                      subject->written);
        if (dd_session_row(subject->target, sql, &subject->samples[i], 1, err))
            return -1;
        /* An empty column of 32 characters has no room for a UUID's hyphens. */
        if (!subject->samples[i] && rule->as == DD_TYPE_UUID && column->max_length == 32)
            subject->samples[i] = dd_strdup("");
    }
    return 0;
}

/* Whether the constraint is a unique index that has, as they are, all the columns of the key. */
static bool covers_key(const struct subject *subject, const struct constraint *constraint)
{
    const struct pairing *pairing = subject->scope->pairing;
    size_t covered = 0;
    for (size_t i = 0; i < pairing->key_count; i++) {
        bool found = false;
        for (size_t part = 0; part < json_array_size(constraint->parts); part++)
            found = found || dd_text_is(constraint_plain_column(constraint, part, subject->target),
                                        subject->pairs[i]->column[DD_TARGET]->name);
        covered += found;
    }
    return constraint->kind == CONSTRAINT_UNIQUE && covered == pairing->key_count;
}

static bool has_text_in_key(const struct subject *subject)
{
    for (size_t i = 0; i < subject->scope->pairing->key_count; i++)
        if (subject->pairs[i]->column[DD_TARGET]->type == DD_TYPE_TEXT)
            return true;
    return false;
}

bool subject_key_is_exact(const struct subject *subject)
{
    const bool has_text = has_text_in_key(subject);
    for (size_t i = 0; has_text && i < subject->constraints->count; i++)
        if (subject->constraints->each[i].flag &&
            covers_key(subject, &subject->constraints->each[i]))
            return true;
    return !has_text || !dd_sql_has(subject->target->dialect, DD_SQL_LIKENESS, NULL);
}

bool subject_key_settles(const struct subject *subject, const struct constraint *constraint)
{
    const struct pairing *pairing = subject->scope->pairing;
    return !pairing->key_is_row && pairing->key_is_unique[DD_TARGET] &&
           json_array_size(constraint->parts) == pairing->key_count &&
           covers_key(subject, constraint) && (constraint->flag || !has_text_in_key(subject));
}

char *subject_rows_of(const struct subject *subject, const char *table, const char *condition)
{
    char *rows = dd_sql(subject->target->dialect, DD_SQL_ROWS_OF, NULL, table, condition);
    return rows ? rows : dd_format("%s WHERE %s", table, condition);
}

int subject_make(struct subject *subject, const struct reader *reader,
                 const struct constraints *constraints, const json_t *excluded,
                 struct dd_error *err)
{
    subject->constraints = constraints;
    subject->scope = reader->scope;
    subject->target = reader->connections->each[DD_TARGET].session;
    subject->same_engine =
        subject->target->connector == reader->connections->each[DD_SOURCE].session->connector;
    if (gather_pairs(subject, reader, err))
        return -1;
    const char *table = subject->tables[DD_TARGET].sql;
    subject->written = constraints->own_rows
                           ? dd_sql(subject->target->dialect, DD_SQL_ONLY, NULL, table)
                           : dd_strdup(table);
    subject->samples = (char **)dd_alloc(subject->count, sizeof *subject->samples);
    find_loose(subject);
    subject->refusal = find_refusal(subject, excluded);
    survey_unwritten(subject);
    return subject->refusal ? 0 : read_samples(subject, err);
}

void subject_free(struct subject *subject)
{
    free((void *)subject->pairs);
    for (size_t i = 0; subject->samples && i < subject->count; i++)
        free(subject->samples[i]);
    free((void *)subject->samples);
    free(subject->loose);
    free(subject->written);
    free(subject->refusal);
    free(subject->insert_refusal);
    dd_buf_free(&subject->unwritten);
    pairing_free(&subject->wider);
}
