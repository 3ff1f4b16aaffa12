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
#include "ddprobe/repair/trials.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    OBSTACLES_LIMIT = 1000 /* for one row */
};

void trial_free(struct trial *trial)
{
    free(trial->row);
    free(trial->error);
    dd_buf_free(&trial->obstacles);
}

char *trials_as_table(const struct subject *subject, const struct constraint *constraint,
                      const struct trial *trials, size_t count)
{
    struct dd_buf sql = {0};
    dd_buf_add(&sql, "(SELECT 0 AS dd_n");
    dd_json_each(constraint->columns, column) {
        dd_auto_free char *name = dd_sql_name(subject->target, json_string_value(column));
        dd_buf_addf(&sql, ", %s", name);
    }
    dd_buf_addf(&sql, " FROM %s WHERE 1 = 0", subject->written);
    for (size_t i = 0; i < count; i++)
        if (!trials[i].error && !trials[i].has_rival)
            dd_buf_addf(&sql, " UNION ALL SELECT %zu%s", i, trials[i].row);
    dd_buf_add(&sql, ") AS dd_row");
    return dd_buf_detach(&sql);
}

char *holds_values(const struct constraint *constraint, const json_t *values)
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

/* A query for the parts of the rows that the constraint applies to, as dd_0, dd_1 and so on. */
static char *word_parts(const struct constraint *constraint, const char *number, const char *table)
{
    struct dd_buf sql = {0};
    dd_buf_addf(&sql, "SELECT %s", number);
    dd_json_each(constraint->parts, part)
        dd_buf_addf(&sql, ", (%s) AS dd_%zu", json_string_value(part), part_at);
    dd_buf_addf(&sql, " FROM %s", table);
    if (constraint->filter)
        dd_buf_addf(&sql, " WHERE %s", constraint->filter);
    return dd_buf_detach(&sql);
}

static void add_likenesses(struct dd_buf *sql, const struct subject *subject,
                           const struct constraint *constraint, const char *table)
{
    for (size_t i = 0; i < json_array_size(constraint->parts); i++) {
        dd_auto_free char *value = dd_format("%s.dd_%zu", table, i);
        dd_auto_free char *likeness =
            dd_sql(subject->target->dialect, DD_SQL_LIKENESS, NULL, value);
        dd_buf_addf(sql, ", %s", likeness ? likeness : value);
    }
}

/* Joins two queries from word_parts(), as dd_value and dd_other, where their rows conflict. */
static void add_conflicts(struct dd_buf *sql, const struct constraint *exclusion,
                          const char *values, const char *others)
{
    dd_buf_addf(sql, " FROM (%s) AS dd_value JOIN (%s) AS dd_other", values, others);
    dd_json_each(exclusion->searched_parts, test)
        dd_buf_addf(sql, " %s dd_other.dd_%zu %s dd_value.dd_%zu", test_at ? "AND" : "ON", test_at,
                    json_string_value(test), test_at);
}

static char *word_obstacles(const struct subject *subject, const struct constraint *exclusion,
                            const char *values)
{
    struct dd_buf sql = {0};
    dd_auto_buf likenesses = {0};
    dd_auto_free char *stored = word_parts(exclusion, "0", exclusion->searched);
    add_likenesses(&likenesses, subject, exclusion, "dd_other");
    dd_buf_addf(&sql, "SELECT dd_n, count(*)%s", likenesses.data);
    add_conflicts(&sql, exclusion, values, stored);
    dd_buf_addf(&sql, " GROUP BY dd_n%s", likenesses.data);
    return dd_buf_detach(&sql);
}

static char *word_trials(const struct subject *subject, const struct constraint *constraint,
                         const struct trial *trials, size_t count, bool counts)
{
    dd_auto_free char *rows = trials_as_table(subject, constraint, trials, count);
    dd_auto_free char *parts = word_parts(constraint, "dd_n", rows);
    if (counts && constraint->kind == CONSTRAINT_EXCLUSION)
        return word_obstacles(subject, constraint, parts);

    dd_auto_buf likenesses = {0};
    dd_auto_buf applies = {0};
    json_auto_t *values = json_array();
    add_likenesses(&likenesses, subject, constraint, "dd_value");
    for (size_t i = 0; i < json_array_size(constraint->parts); i++) {
        dd_auto_free char *value = dd_format("dd_value.dd_%zu", i);
        dd_buf_separate(&applies, " AND ");
        dd_buf_addf(&applies, constraint->kind == CONSTRAINT_CHECK ? "NOT %s" : "%s IS NOT NULL",
                    value);
        dd_json_append(values, dd_json_string(value));
    }
    dd_auto_free char *holds = counts ? holds_values(constraint, values) : NULL;
    dd_auto_free char *stock =
        holds ? dd_format("(SELECT count(*) FROM %s WHERE %s)", constraint->searched, holds)
              : dd_strdup("0");
    return dd_format("SELECT dd_n, %s%s FROM (%s) AS dd_value WHERE %s", stock, likenesses.data,
                     parts, applies.data);
}

struct answers {
    const struct constraint *constraint;
    struct trial *trials;
    size_t count;
    bool counts;
};

uint64_t hash_on(uint64_t hash, const char *text)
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
    if (answers->counts && constraint->kind == CONSTRAINT_EXCLUSION) {
        const struct obstacle obstacle = {hash, stock};
        if (trial->obstacles.length < OBSTACLES_LIMIT * sizeof obstacle)
            dd_buf_add_bytes(&trial->obstacles, &obstacle, sizeof obstacle);
        else if (!trial->error)
            trial->error = dd_strdup("it conflicts with too many rows");
        return 0;
    }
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
        .context = &(struct answers){constraint, trials, count, counts},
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

/* The pairs come in order, so a row that has given way is no rival to those after it. */
static int take_rival(void *context, const char *const *cells, struct dd_error *err)
{
    const struct answers *answers = context;
    int64_t number = 0;
    int64_t rival = -1;
    if (!cells[0] || !dd_text_integer(cells[0], &number) || (uint64_t)number >= answers->count ||
        (cells[1] && (!dd_text_integer(cells[1], &rival) || rival > number)))
        return dd_fail(err, "the connector gave no number for a row");
    struct trial *trial = &answers->trials[number];
    if (rival == number)
        trial->has_rival |= trial->is_repeated;
    else
        trial->has_rival |= rival < 0 || !answers->trials[rival].has_rival;
    return 0;
}

int trials_find_rivals(const struct subject *subject, const struct constraint *exclusion,
                       struct trial *trials, size_t count, const char *earlier,
                       struct dd_error *err)
{
    dd_auto_free char *rows = trials_as_table(subject, exclusion, trials, count);
    dd_auto_free char *values = word_parts(exclusion, "dd_n", rows);
    dd_auto_free char *others = word_parts(exclusion, "dd_n", earlier ? earlier : rows);
    dd_auto_buf sql = {0};
    dd_buf_addf(&sql, "SELECT dd_value.dd_n, %s", earlier ? "NULL" : "dd_other.dd_n");
    add_conflicts(&sql, exclusion, values, others);
    if (!earlier)
        dd_buf_add(&sql, " WHERE dd_other.dd_n <= dd_value.dd_n ORDER BY 1");
    const struct dd_query query = {
        .sql = sql.data,
        .width = 2,
        .handle = take_rival,
        .context = &(struct answers){exclusion, trials, count, false},
    };
    return dd_session_run(subject->target, &query, err);
}
