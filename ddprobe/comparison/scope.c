/* Which rows are compared. */
#include "ddprobe/comparison/comparison.h"
#include "libcommon/connector/sql.h"

static const char soft_delete_column[] = "_sdc_deleted_at";

static bool is_compared(const struct comparison *comparison, const struct dd_column *column)
{
    for (size_t i = 0; i < comparison->compared_count; i++)
        if (comparison->fields[i].side[DD_TARGET].column == column)
            return comparison->job->definition.checks[DD_CHECK_CHECKSUM];
    return false;
}

/* Between two copies, both of which have the flag, it is a column like any other. */
static void hide_soft_deletes(struct dd_buf *filter, const struct comparison *comparison)
{
    const struct side *target = &comparison->side[DD_TARGET];
    const struct dd_column *column = dd_table_column(target->table, soft_delete_column);
    if (!column || is_compared(comparison, column))
        return;
    dd_auto_free char *name = dd_sql_name(target->session, column->name);
    dd_buf_separate(filter, " AND ");
    if (column->type == DD_TYPE_TEXT)
        dd_buf_addf(filter, "COALESCE(%s, '') = ''", name);
    else
        dd_buf_addf(filter, "%s IS NULL", name);
}

static char *filter_for(const struct comparison *comparison, enum dd_side side)
{
    struct dd_buf filter = {0};
    if (comparison->job->definition.where)
        dd_buf_addf(&filter, "(%s)", comparison->job->definition.where);
    if (side == DD_TARGET)
        hide_soft_deletes(&filter, comparison);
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
static char *window_for(const struct comparison *comparison, enum dd_side side, dd_instant present)
{
    const struct field *field = comparison->timestamp;
    const struct dd_session *session = comparison->side[side].session;
    const char *raw = field->side[side].raw;
    dd_auto_free char *end = field_moment(field, side, session, comparison->cutoff);
    if (comparison_is_windowed(comparison)) {
        dd_auto_free char *start =
            field_moment(field, side, session, comparison->job->window_start);
        return dd_format("%s >= %s AND %s < %s", raw, start, raw, end);
    }
    if (comparison->job->window_end != DD_NO_INSTANT)
        return dd_format("%s < %s OR %s IS NULL", raw, end, raw);
    dd_auto_free char *future = field_moment(field, side, session, present);
    return dd_format("%s < %s OR %s IS NULL OR %s >= %s", raw, end, raw, raw, future);
}

int comparison_scope(struct comparison *comparison, struct dd_error *err)
{
    const struct field *timestamp = comparison->timestamp;
    if (timestamp && timestamp->rule.form != FORM_MOMENT)
        return dd_fail(err, "the timestamp column %s is %s, not a date or a timestamp",
                       timestamp->name, timestamp->side[DD_SOURCE].column->type_name);
    const dd_instant present = comparison_present();
    comparison->cutoff = timestamp ? cutoff_for(comparison->job) : DD_NO_INSTANT;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        comparison->side[side].filter = filter_for(comparison, side);
        comparison->side[side].window = timestamp ? window_for(comparison, side, present) : NULL;
    }
    return 0;
}
