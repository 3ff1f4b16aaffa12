/*
 * Only the target knows which values its collation calls equal, and what an index's expression or
 * a check makes of a row. So the rows, as they are and as they would be, are put to it as constants
 * in a read-only query:
 *
 *     SELECT n, likeness(v), (SELECT count(*) FROM parent WHERE id = v)
 *     FROM (SELECT n, parent_id AS v
 *           FROM (SELECT 0 AS n, parent_id FROM child WHERE 1 = 0 UNION ALL SELECT 1, 7 ...))
 *
 * The empty first branch gives the constants the column's own type and collation.
 */
#include "ddprobe/repair/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "ddprobe/repair/statements.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

void trial_free(struct trial *trial)
{
    free(trial->row);
    free(trial->error);
}

static void add_typed_rows(struct dd_buf *sql, const struct subject *subject,
                           const struct constraint *constraint, const struct trial *trials,
                           size_t count)
{
    dd_buf_add(sql, "(SELECT 0 AS dd_n");
    dd_json_each(constraint->columns, column) {
        dd_auto_free char *name = dd_sql_name(subject->target, json_string_value(column));
        dd_buf_addf(sql, ", %s", name);
    }
    dd_buf_addf(sql, " FROM %s WHERE 1 = 0", subject->written);
    for (size_t i = 0; i < count; i++)
        dd_buf_addf(sql, " UNION ALL SELECT %zu%s", i, trials[i].row);
    dd_buf_add(sql, ") AS dd_row");
}

/* The condition that a searched row has these values, one for each part. */
static char *holds_values(const struct constraint *constraint, const json_t *values)
{
    struct dd_buf condition = {0};
    dd_json_each(constraint->searched_parts, part) {
        dd_buf_separate(&condition, " AND ");
        dd_buf_addf(&condition, "(%s) = %s", json_string_value(part),
                    json_string_value(json_array_get(values, part_at)));
    }
    if (constraint->kind == CONSTRAINT_UNIQUE && constraint->filter)
        dd_buf_addf(&condition, " AND %s", constraint->filter);
    return dd_buf_detach(&condition);
}

static char *word_trials(const struct subject *subject, const struct constraint *constraint,
                         const struct trial *trials, size_t count, bool counts)
{
    dd_auto_buf inner = {0};
    dd_auto_buf likenesses = {0};
    dd_auto_buf applies = {0};
    json_auto_t *values = json_array();
    dd_buf_add(&inner, "SELECT dd_n");
    dd_json_each(constraint->parts, part) {
        dd_auto_free char *value = dd_format("dd_value.dd_%zu", part_at);
        dd_auto_free char *likeness =
            dd_sql(subject->target->dialect, DD_SQL_LIKENESS, NULL, value);
        dd_buf_addf(&inner, ", (%s) AS dd_%zu", json_string_value(part), part_at);
        dd_buf_addf(&likenesses, ", %s", likeness ? likeness : value);
        dd_buf_separate(&applies, " AND ");
        dd_buf_addf(&applies, constraint->kind == CONSTRAINT_CHECK ? "NOT %s" : "%s IS NOT NULL",
                    value);
        dd_json_append(values, dd_json_string(value));
    }
    dd_buf_add(&inner, " FROM ");
    add_typed_rows(&inner, subject, constraint, trials, count);
    if (constraint->filter)
        dd_buf_addf(&inner, " WHERE %s", constraint->filter);

    dd_auto_free char *holds = counts ? holds_values(constraint, values) : NULL;
    dd_auto_free char *stock =
        holds ? dd_format("(SELECT count(*) FROM %s WHERE %s)", constraint->searched, holds)
              : dd_strdup("0");
    return dd_format("SELECT dd_n, %s%s FROM (%s) AS dd_value WHERE %s", stock, likenesses.data,
                     inner.data, applies.data);
}

struct answers {
    const struct constraint *constraint;
    struct trial *trials;
    size_t count;
};

static uint64_t hash_on(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, hash + 1);
}

static int take_answer(void *context, const char *const *cells, struct dd_error *err)
{
    const struct answers *answers = context;
    const struct constraint *constraint = answers->constraint;
    int64_t number = 0;
    int64_t stock = 0;
    if (!cells[0] || !dd_text_integer(cells[0], &number) || (uint64_t)number >= answers->count ||
        !cells[1] || !dd_text_integer(cells[1], &stock))
        return dd_fail(err, "the connector gave no number for a row");
    /* Both ends of a foreign key must come to the same hash. */
    uint64_t hash = constraint->kind == CONSTRAINT_UNIQUE;
    hash = hash_on(hash_on(hash, constraint->owner), constraint->name);
    for (size_t i = 0; i < json_array_size(constraint->parts); i++)
        hash = hash_on(hash, cells[2 + i]);
    struct trial *trial = &answers->trials[number];
    trial->found = true;
    trial->value = hash;
    trial->stock = stock;
    return 0;
}

/* Returns 0, -1, or 1 if the target turned the query down. */
static int ask(const struct subject *subject, const struct constraint *constraint,
               struct trial *trials, size_t count, bool counts, struct dd_error *err)
{
    dd_auto_free char *sql = word_trials(subject, constraint, trials, count, counts);
    const struct dd_query query = {
        .sql = sql,
        .width = 2 + json_array_size(constraint->parts),
        .handle = take_answer,
        .context = &(struct answers){constraint, trials, count},
    };
    if (dd_session_run(subject->target, &query, err) == 0)
        return 0;
    return subject->target->outcome == DD_FAILED ? 1 : -1;
}

int trials_run(const struct subject *subject, const struct constraint *constraint,
               struct trial *trials, size_t count, bool counts, struct dd_error *err)
{
    struct dd_error failure = {0};
    int outcome = count ? ask(subject, constraint, trials, count, counts, &failure) : 0;
    /* If the query fails even without rows, no row is to blame. Else each is tried alone. */
    const int without_rows = outcome > 0 ? ask(subject, constraint, NULL, 0, counts, &failure) : 0;
    const bool is_foreign =
        constraint->kind == CONSTRAINT_PARENT || constraint->kind == CONSTRAINT_CHILDREN;
    for (size_t i = 0; outcome > 0 && without_rows >= 0 && i < count; i++) {
        const int alone =
            without_rows ? is_foreign : ask(subject, constraint, &trials[i], 1, counts, &failure);
        if (alone > 0)
            trials[i].error = dd_strdup(failure.message);
        if (alone < 0)
            outcome = -1;
    }
    if (outcome >= 0 && without_rows >= 0)
        return 0;
    *err = failure;
    return -1;
}

/* One edit under one constraint. A state that has no row was not put to the target. */
struct case_of {
    struct change *change;
    size_t edit;
    struct trial *trial[STATES];
};

/* NULL if the edit has no such row, or if a value is not known before the target chooses it. */
static char *row_of(const struct subject *subject, const struct constraint *constraint,
                    const struct edit *edit, enum state state)
{
    dd_auto_buf row = {0};
    if (!edit->values[state])
        return NULL;
    dd_json_each(constraint->columns, column) {
        dd_auto_free char *value = edit_value(edit, state, subject, json_string_value(column));
        if (!value)
            return NULL;
        dd_buf_addf(&row, ", %s", value);
    }
    return dd_strdup(dd_buf_text(&row));
}

static json_t *guard_of(const struct subject *subject, const struct constraint *constraint,
                        const struct edit *edit, enum state state, const struct trial *trial)
{
    json_auto_t *values = json_array();
    dd_json_each(constraint->parts, part) {
        const char *column = constraint_plain_column(constraint, part_at, subject->target);
        dd_auto_free char *plain = column ? edit_value(edit, state, subject, column) : NULL;
        dd_auto_buf worked = {0};
        if (!plain) {
            dd_buf_addf(&worked, "(SELECT %s FROM ", json_string_value(part));
            add_typed_rows(&worked, subject, constraint, trial, 1);
            dd_buf_add(&worked, ")");
        }
        dd_json_append(values, dd_json_string(plain ? plain : worked.data));
    }
    dd_auto_free char *holds = holds_values(constraint, values);
    dd_auto_free char *rows = subject_rows_of(subject, constraint->searched, holds);
    return dd_json_string(rows);
}

static void add_tie(struct change *change, size_t edit, struct tie tie, json_t *guard)
{
    tie.edit = (uint32_t)edit;
    tie.edit_kind = change->edits[edit].kind;
    tie.rows = (int32_t)MIN(change->edits[edit].rows, INT32_MAX);
    dd_buf_add_bytes(&change->ties, &tie, sizeof tie);
    if (!change->guards)
        change->guards = json_array();
    dd_json_append(change->guards, guard);
}

/* The state in which the rows that have the value are worth counting. */
static enum state counted_state(const struct constraint *constraint)
{
    return constraint->kind == CONSTRAINT_CHILDREN ? BEFORE : AFTER;
}

static void conclude(const struct case_of *each, const struct constraint *constraint)
{
    struct change *change = each->change;
    const struct subject *subject = change->subject;
    const struct trial *before = each->trial[BEFORE];
    const struct trial *after = each->trial[AFTER];
    /* A value that is only spelled anew stays the same, but its children would be rewritten. */
    if (before && after && before->found && after->found && before->value == after->value &&
        constraint->kind != CONSTRAINT_CHILDREN)
        return;
    for (enum state state = 0; state < STATES; state++) {
        const struct trial *trial = each->trial[state];
        if (trial && trial->error)
            change_refuse(change, "the row cannot be tested against %s: %s", constraint->name,
                          trial->error);
        if (!trial || !trial->found)
            continue;
        if (constraint->kind == CONSTRAINT_CHECK) {
            change_refuse(change, "the source's row is ruled out by %s", constraint->name);
            continue;
        }
        static const enum role roles[2][STATES] = {{ROLE_GIVES, ROLE_TAKES},
                                                   {ROLE_LEAVES, ROLE_JOINS}};
        const struct tie tie = {
            .value = trial->value,
            .constraint = (uint32_t)(constraint - subject->constraints->each),
            .stock = (int32_t)MIN(trial->stock, INT32_MAX),
            .kind = constraint->kind == CONSTRAINT_UNIQUE ? TIE_UNIQUE : TIE_FOREIGN,
            .role = roles[constraint->kind == CONSTRAINT_PARENT][state],
            .can_hold = dd_sql_has(subject->target->dialect, DD_SQL_UNCHECKED, NULL),
        };
        add_tie(change, each->edit, tie,
                state == counted_state(constraint)
                    ? guard_of(subject, constraint, &change->edits[each->edit], state, trial)
                    : json_null());
    }
}

static int survey_constraint(struct change *changes, size_t count, size_t edit_count,
                             const struct constraint *constraint, struct dd_error *err)
{
    const struct subject *subject = changes->subject;
    dd_auto_free struct case_of *cases = dd_alloc(edit_count, sizeof *cases);
    dd_auto_free struct trial *all = dd_alloc(STATES * edit_count, sizeof *all);
    struct trial *const trials[STATES] = {all, all + edit_count};
    size_t case_count = 0;
    size_t trial_count[STATES] = {0};
    for (struct change *change = changes; change < changes + count; change++) {
        for (size_t i = 0; !change->refusal && i < change->edit_count; i++) {
            char *rows[STATES] = {row_of(subject, constraint, &change->edits[i], BEFORE),
                                  row_of(subject, constraint, &change->edits[i], AFTER)};
            const bool is_untouched = rows[AFTER] && dd_text_is(rows[BEFORE], rows[AFTER]);
            cases[case_count] = (struct case_of){change, i, {NULL}};
            for (enum state state = 0; state < STATES; state++) {
                if (!rows[state] || is_untouched ||
                    (constraint->kind == CONSTRAINT_CHECK && state == BEFORE)) {
                    free(rows[state]);
                    continue;
                }
                cases[case_count].trial[state] = &trials[state][trial_count[state]];
                trials[state][trial_count[state]++].row = rows[state];
            }
            case_count++;
        }
    }
    int failed = 0;
    for (enum state state = 0; state < STATES; state++) {
        const bool counts = constraint->searched && state == counted_state(constraint);
        for (size_t at = 0; !failed && at < trial_count[state]; at += SURVEY_ROWS)
            failed = trials_run(subject, constraint, trials[state] + at,
                                MIN(trial_count[state] - at, SURVEY_ROWS), counts, err);
    }
    for (size_t i = 0; !failed && i < case_count; i++)
        conclude(&cases[i], constraint);
    for (size_t i = 0; i < STATES * edit_count; i++)
        trial_free(&all[i]);
    return failed;
}

/* The target cannot say which rows conflict, so all that touch its columns are tied. */
static void tie_exclusion(struct change *change, const struct constraint *constraint)
{
    static const enum role roles[EDIT_KINDS] = {ROLE_LEAVES, ROLE_TAKES, ROLE_JOINS};
    const struct subject *subject = change->subject;
    for (size_t i = 0; !change->refusal && i < change->edit_count; i++) {
        dd_auto_free char *before = row_of(subject, constraint, &change->edits[i], BEFORE);
        dd_auto_free char *after = row_of(subject, constraint, &change->edits[i], AFTER);
        const struct tie tie = {
            .value = hash_on(hash_on(TIE_EXCLUSION, constraint->owner), constraint->name),
            .constraint = (uint32_t)(constraint - subject->constraints->each),
            .kind = TIE_EXCLUSION,
            .role = roles[change->edits[i].kind],
        };
        if (!after || !dd_text_is(before, after))
            add_tie(change, i, tie, json_null());
    }
}

/* Counts the rows that look like each new one, all in one pass over the table. */
static int survey_likeness(struct change *changes, size_t count, struct dd_error *err)
{
    const struct subject *subject = changes->subject;
    dd_auto_buf sql = {0};
    bool has_new_rows = false;
    dd_buf_add(&sql, "SELECT count(*)");
    for (size_t i = 0; i < count; i++) {
        const char *alike = changes[i].refusal ? NULL : changes[i].edits->alike;
        dd_buf_addf(&sql, ", count(CASE WHEN %s THEN 1 END)", alike ? alike : "1 = 0");
        has_new_rows |= alike != NULL;
    }
    dd_buf_addf(&sql, " FROM %s%s", subject->written, has_new_rows ? "" : " WHERE 1 = 0");
    dd_auto_free char **cells = (char **)dd_alloc(count + 1, sizeof *cells);
    const int failed = dd_session_row(subject->target, sql.data, cells, count + 1, err);

    for (size_t i = 0; !failed && i < count; i++) {
        struct change *change = &changes[i];
        const struct edit *edit = change->edits;
        int64_t stock = 0;
        if (!cells[i + 1] || !dd_text_integer(cells[i + 1], &stock) || stock > INT32_MAX)
            change_refuse(change, "the target could not count the rows that look like it");
        for (enum state state = 0; !change->refusal && state < STATES; state++) {
            if (!edit->values[state])
                continue;
            dd_auto_free char *rows =
                state == AFTER ? subject_rows_of(subject, subject->written, edit->alike) : NULL;
            const struct tie tie = {
                .value = hash_on(edit->likeness[state], subject->written),
                .stock = (int32_t)stock,
                .kind = TIE_ALIKE,
                .role = state == AFTER ? ROLE_TAKES : ROLE_GIVES,
            };
            add_tie(change, 0, tie, dd_json_string(rows));
        }
    }
    for (size_t i = 0; i <= count; i++)
        free(cells[i]);
    return failed;
}

int survey_changes(struct change *changes, size_t count, struct dd_error *err)
{
    const struct subject *subject = changes->subject;
    const struct constraints *constraints = subject->constraints;
    size_t edit_count = 0;
    for (size_t i = 0; i < count; i++)
        edit_count += changes[i].edit_count;
    for (size_t i = 0; edit_count && i < constraints->count; i++) {
        const struct constraint *constraint = &constraints->each[i];
        if (constraint->kind == CONSTRAINT_EXCLUSION) {
            for (size_t k = 0; k < count; k++)
                tie_exclusion(&changes[k], constraint);
        } else if (!subject_key_settles(subject, constraint) &&
                   survey_constraint(changes, count, edit_count, constraint, err)) {
            return -1;
        }
    }
    return subject->has_loose ? survey_likeness(changes, count, err) : 0;
}
