/* What the target says of each row (trials.c) becomes a refusal, or ties for the plan. */
#include "ddprobe/repair/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/repair/statements.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    RIVAL_BATCHES = 10 /* so many earlier ones are held against a new row; the cost is quadratic */
};

/* One edit under one constraint. A state that has no row was not put to the target. */
struct case_of {
    struct change *change;
    size_t edit;
    struct trial *trial[STATES];
};

/* The columns whose values are being worked out. A text in a formula may look like one of them. */
struct asking {
    const char *column;
    const struct asking *outer;
};

static char *value_of(const struct subject *subject, const struct edit *edit, enum state state,
                      struct asking asking);

/* NULL if the edit has no such row, or if a value is not known before the target chooses it. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static char *row_of(const struct subject *subject, const struct constraint *constraint,
                    const struct edit *edit, enum state state, const struct asking *outer)
{
    dd_auto_buf row = {0};
    if (!edit->values[state])
        return NULL;
    dd_json_each(constraint->columns, column) {
        dd_auto_free char *value =
            value_of(subject, edit, state, (struct asking){json_string_value(column), outer});
        if (!value)
            return NULL;
        dd_buf_addf(&row, ", %s", value);
    }
    return dd_strdup(dd_buf_text(&row));
}

/* As edit_value(), but it knows what the target will put in a column that the edit leaves to it. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static char *value_of(const struct subject *subject, const struct edit *edit, enum state state,
                      struct asking asking)
{
    const struct dd_column *column = dd_table_column(&subject->tables[DD_TARGET], asking.column);
    const struct constraint *filler = constraints_filler(subject->constraints, asking.column);
    const bool is_filled = state == AFTER && (edit->kind == EDIT_INSERT || column->generated);
    if (!filler || !is_filled || json_object_get(edit->values[state], asking.column))
        return edit_value(edit, state, subject, asking.column);
    for (const struct asking *outer = asking.outer; outer; outer = outer->outer)
        if (dd_text_is(outer->column, asking.column))
            return dd_strdup("NULL");

    const char *sql = json_string_value(json_array_get(filler->parts, 0));
    if (!json_array_size(filler->columns))
        return dd_format("(%s)", sql);
    dd_auto_free char *row = row_of(subject, filler, edit, state, &asking);
    dd_auto_free char *inputs =
        row ? trials_as_table(subject, filler, &(struct trial){.row = row}, 1) : NULL;
    return inputs ? dd_format("(SELECT %s FROM %s)", sql, inputs) : NULL;
}

static json_t *guard_of(const struct subject *subject, const struct constraint *constraint,
                        const struct edit *edit, enum state state, const struct trial *trial)
{
    json_auto_t *values = json_array();
    dd_json_each(constraint->parts, part) {
        const char *column = constraint_plain_column(constraint, part_at, subject->target);
        dd_auto_free char *value =
            column ? value_of(subject, edit, state, (struct asking){column, NULL}) : NULL;
        if (!value) {
            dd_auto_free char *row = trials_as_table(subject, constraint, trial, 1);
            value = dd_format("(SELECT %s FROM %s)", json_string_value(part), row);
        }
        dd_json_append(values, dd_json_string(value));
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

/* A row needs each that is in its way to go first, unless that is only its own former self. */
static void tie_exclusion(const struct case_of *each, const struct constraint *exclusion)
{
    struct change *change = each->change;
    const struct trial *before = each->trial[BEFORE];
    const struct trial *after = each->trial[AFTER];
    const bool gives = before && before->found;
    struct tie tie = {
        .value = gives ? before->value : 0,
        .constraint = (uint32_t)(exclusion - change->subject->constraints->each),
        .kind = TIE_EXCLUSION,
        .role = ROLE_GIVES,
    };
    if (gives)
        add_tie(change, each->edit, tie, json_null());
    if (!after)
        return;
    if (after->has_rival)
        change_refuse(change, "it conflicts with another of the source's rows under %s",
                      exclusion->name);
    const struct obstacle *obstacles = (const void *)after->obstacles.data;
    for (size_t i = 0; i < after->obstacles.length / sizeof *obstacles; i++) {
        if (gives && obstacles[i].value == before->value &&
            obstacles[i].stock <= change->edits[each->edit].rows)
            continue;
        tie.value = obstacles[i].value;
        tie.stock = (int32_t)MIN(obstacles[i].stock, INT32_MAX);
        tie.role = ROLE_TAKES;
        add_tie(change, each->edit, tie, json_null());
    }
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
        if (!trial || !trial->found || constraint->kind == CONSTRAINT_EXCLUSION)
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
    if (constraint->kind == CONSTRAINT_EXCLUSION)
        tie_exclusion(each, constraint);
}

static int find_rivals(const struct subject *subject, const struct constraint *exclusion,
                       struct trial *trials, size_t count, struct dd_error *err)
{
    dd_json_each(exclusion->recent, earlier)
        if (trials_find_rivals(subject, exclusion, trials, count, json_string_value(earlier), err))
            return -1;
    if (trials_find_rivals(subject, exclusion, trials, count, NULL, err))
        return -1;
    dd_auto_free char *rows = trials_as_table(subject, exclusion, trials, count);
    dd_json_append(exclusion->recent, dd_json_string(rows));
    if (json_array_size(exclusion->recent) > RIVAL_BATCHES)
        (void)json_array_remove(exclusion->recent, 0);
    return 0;
}

static int try_rows(const struct subject *subject, const struct constraint *constraint,
                    enum state state, struct trial *trials, size_t count, struct dd_error *err)
{
    const bool counts = constraint->searched && state == counted_state(constraint);
    const bool may_have_rivals = counts && constraint->kind == CONSTRAINT_EXCLUSION;
    for (size_t at = 0; at < count; at += SURVEY_ROWS) {
        const size_t some = MIN(count - at, SURVEY_ROWS);
        if (trials_run(subject, constraint, trials + at, some, counts, err) ||
            (may_have_rivals && find_rivals(subject, constraint, trials + at, some, err)))
            return -1;
    }
    return 0;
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
            char *rows[STATES] = {row_of(subject, constraint, &change->edits[i], BEFORE, NULL),
                                  row_of(subject, constraint, &change->edits[i], AFTER, NULL)};
            const bool may_be_broken = constraint->kind == CONSTRAINT_CHECK && constraint->flag;
            const bool is_untouched =
                rows[AFTER] && dd_text_is(rows[BEFORE], rows[AFTER]) && !may_be_broken;
            cases[case_count] = (struct case_of){change, i, {NULL}};
            for (enum state state = 0; state < STATES; state++) {
                if (!rows[state] || is_untouched ||
                    (constraint->kind == CONSTRAINT_CHECK && state == BEFORE)) {
                    free(rows[state]);
                    continue;
                }
                cases[case_count].trial[state] = &trials[state][trial_count[state]];
                trials[state][trial_count[state]++] =
                    (struct trial){.row = rows[state], .is_repeated = change->edits[i].rows > 1};
            }
            case_count++;
        }
    }
    int failed = 0;
    for (enum state state = 0; !failed && state < STATES; state++)
        failed = try_rows(subject, constraint, state, trials[state], trial_count[state], err);
    for (size_t i = 0; !failed && i < case_count; i++)
        conclude(&cases[i], constraint);
    for (size_t i = 0; i < STATES * edit_count; i++)
        trial_free(&all[i]);
    return failed;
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
        if (constraint->kind != CONSTRAINT_FILLER && !subject_key_settles(subject, constraint) &&
            survey_constraint(changes, count, edit_count, constraint, err))
            return -1;
    }
    return subject->has_loose ? survey_likeness(changes, count, err) : 0;
}
