#include "ddprobe/comparison/comparison.h"

#include <stdlib.h>

enum {
    CLOCK_SKEW_SECONDS = 60
};

void comparison_free(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->field_count; i++)
        field_free(&comparison->fields[i]);
    free(comparison->fields);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        free(comparison->side[side].filter);
        free(comparison->side[side].window);
    }
    dd_buf_free(&comparison->faults.absent);
    dd_buf_free(&comparison->faults.incompatible);
}

bool comparison_is_indexed(const struct comparison *comparison, const struct field *field,
                           enum dd_side side)
{
    return dd_table_index(comparison->side[side].table, field->side[side].column->name) != NULL;
}

bool comparison_is_windowed(const struct comparison *comparison)
{
    return comparison->job->window_start != DD_NO_INSTANT;
}

bool comparison_counts_distinct(const struct comparison *comparison, enum dd_side side)
{
    const bool *checks = comparison->job->definition.checks;
    return (checks[DD_CHECK_DISTINCT_KEYS] || checks[DD_CHECK_DUPLICATE_KEYS]) &&
           comparison->key_count && !comparison->side[side].key_is_unique;
}

dd_instant comparison_present(void)
{
    return dd_now() / DD_SECOND * DD_SECOND + CLOCK_SKEW_SECONDS * DD_SECOND;
}

void comparison_add_from(struct dd_buf *sql, const struct comparison *comparison, enum dd_side side,
                         const char *const conditions[3])
{
    const char *const all[] = {conditions[0], conditions[1], conditions[2],
                               comparison->side[side].filter};
    const char *joint = " WHERE";
    dd_buf_addf(sql, " FROM %s", comparison->side[side].table->sql);
    for (size_t i = 0; i < DD_COUNT(all); i++) {
        if (all[i]) {
            dd_buf_addf(sql, "%s (%s)", joint, all[i]);
            joint = " AND";
        }
    }
}
