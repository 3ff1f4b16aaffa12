#include "ddprobe/scope.h"

#include <stdlib.h>

#include "libcommon/connector/sql.h"

enum {
    CLOCK_SKEW_SECONDS = 60
};

static const char soft_delete_column[] = "_sdc_deleted_at";

static bool is_compared(const struct scope *scope, const struct dd_column *column)
{
    for (size_t i = 0; i < scope->pairing->compared_count; i++)
        if (scope->fields[i].side[DD_TARGET].column == column)
            return scope->definition->checks[DD_CHECK_CHECKSUM];
    return false;
}

/* Between two copies, both of which have the flag, it is a column like any other. */
static void hide_soft_deletes(struct dd_buf *filter, const struct scope *scope)
{
    const struct scope_side *target = &scope->side[DD_TARGET];
    const struct dd_column *column = dd_table_column(target->table, soft_delete_column);
    if (!column || is_compared(scope, column))
        return;
    dd_auto_free char *name = dd_sql_name(target->session, column->name);
    dd_buf_separate(filter, " AND ");
    if (column->type == DD_TYPE_TEXT)
        dd_buf_addf(filter, "COALESCE(%s, '') = ''", name);
    else
        dd_buf_addf(filter, "%s IS NULL", name);
}

static char *filter_for(const struct scope *scope, enum dd_side side)
{
    struct dd_buf filter = {0};
    if (scope->definition->where)
        dd_buf_addf(&filter, "(%s)", scope->definition->where);
    if (side == DD_TARGET)
        hide_soft_deletes(&filter, scope);
    return filter.data;
}

/*
 * A job's window is never shortened, or its watermark would claim rows that nobody compared.
 * The cutoff is a whole millisecond, so that a loader which keeps no more moves no row across it.
 */
static dd_instant cutoff_for(const struct dd_job *job)
{
    const struct dd_definition *definition = &job->definition;
    if (job->window_end != DD_NO_INSTANT)
        return job->window_end;
    int64_t seconds = definition->grace_seconds > definition->window_end_seconds
                          ? definition->grace_seconds
                          : definition->window_end_seconds;
    return dd_now() / 1000 * 1000 - seconds * DD_SECOND;
}

/* No window will ever own a NULL timestamp or one in the future, so the whole table does. */
static char *window_for(const struct scope *scope, const struct dd_job *job, enum dd_side side,
                        dd_instant present)
{
    const struct field *field = scope->timestamp;
    const struct dd_session *session = scope->side[side].session;
    const char *raw = field->side[side].raw;
    dd_auto_free char *end = field_moment(field, side, session, scope->cutoff);
    if (scope_is_windowed(scope)) {
        dd_auto_free char *start = field_moment(field, side, session, scope->start);
        return dd_format("%s >= %s AND %s < %s", raw, start, raw, end);
    }
    if (job->window_end != DD_NO_INSTANT)
        return dd_format("%s < %s OR %s IS NULL", raw, end, raw);
    dd_auto_free char *future = field_moment(field, side, session, present);
    return dd_format("%s < %s OR %s IS NULL OR %s >= %s", raw, end, raw, raw, future);
}

static void word_fields(struct scope *scope)
{
    const struct pairing *pairing = scope->pairing;
    scope->fields = dd_alloc(pairing->count, sizeof *scope->fields);
    for (size_t i = 0; i < pairing->count; i++) {
        const struct column_pair *pair = &pairing->pairs[i];
        struct field *field = &scope->fields[i];
        *field = (struct field){.name = pair->name, .rule = pair->rule};
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            const struct dd_session *session = scope->side[side].session;
            dd_auto_free char *raw = dd_sql_name(session, pair->column[side]->name);
            field->side[side].column = pair->column[side];
            (void)field_bind(field, side, session->dialect, raw); /* the pairing saw that it can */
        }
        if (pair == pairing->timestamp)
            scope->timestamp = field;
    }
}

int scope_make(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
               const struct dd_table tables[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
               struct dd_error *err)
{
    *scope = (struct scope){
        .definition = &job->definition,
        .pairing = pairing,
        .start = job->window_start,
        .cutoff = DD_NO_INSTANT,
    };
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        scope->side[side] = (struct scope_side){.table = &tables[side], .session = sessions[side]};
    word_fields(scope);

    const struct field *timestamp = scope->timestamp;
    if (timestamp && timestamp->rule.form != FORM_MOMENT)
        return dd_fail(err, "the timestamp column %s is %s, not a date or a timestamp",
                       timestamp->name, timestamp->side[DD_SOURCE].column->type_name);
    const dd_instant present = scope_present();
    if (timestamp)
        scope->cutoff = cutoff_for(job);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        scope->side[side].filter = filter_for(scope, side);
        scope->side[side].window = timestamp ? window_for(scope, job, side, present) : NULL;
    }
    return 0;
}

void scope_free(struct scope *scope)
{
    for (size_t i = 0; scope->fields && i < scope->pairing->count; i++)
        field_free(&scope->fields[i]);
    free(scope->fields);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        free(scope->side[side].filter);
        free(scope->side[side].window);
    }
}

bool scope_is_indexed(const struct scope *scope, const struct field *field, enum dd_side side)
{
    return dd_table_index(scope->side[side].table, field->side[side].column->name) != NULL;
}

bool scope_is_windowed(const struct scope *scope)
{
    return scope->start != DD_NO_INSTANT;
}

bool scope_counts_distinct(const struct scope *scope, enum dd_side side)
{
    const bool *checks = scope->definition->checks;
    return (checks[DD_CHECK_DISTINCT_KEYS] || checks[DD_CHECK_DUPLICATE_KEYS]) &&
           scope->pairing->key_count && !scope->pairing->key_is_unique[side];
}

dd_instant scope_present(void)
{
    return dd_now() / DD_SECOND * DD_SECOND + CLOCK_SKEW_SECONDS * DD_SECOND;
}
