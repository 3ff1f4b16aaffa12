#include "ddprobe/scan/scope.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/value/calendar.h"

enum {
    CLOCK_SKEW_SECONDS = 60
};

void scope_add_note(struct scope *scope, char *note)
{
    dd_json_append(scope->notes, dd_json_string(note));
    free(note);
}

static char *filter_for(const struct scope *scope, enum dd_side side)
{
    const char *const conditions[] = {scope->definition->where,
                                      scope->definition->side_where[side]};
    struct dd_buf filter = {0};
    for (size_t i = 0; i < DD_COUNT(conditions); i++) {
        if (conditions[i]) {
            dd_buf_separate(&filter, " AND ");
            dd_buf_addf(&filter, "(%s)", conditions[i]);
        }
    }
    for (size_t i = 0; side == DD_TARGET && i < scope->marks.count; i++) {
        dd_auto_free char *live = mark_condition(&scope->marks.each[i], scope->side[side].session);
        dd_buf_separate(&filter, " AND ");
        dd_buf_add(&filter, live);
    }
    return filter.data;
}

/*
 * A job's window is never shortened, or its watermark would claim rows that nobody compared.
 * The cutoff is a whole millisecond, so that a loader which keeps no more moves no row across it.
 */
static void set_times(struct scope *scope, const struct dd_job *job)
{
    const dd_instant now = dd_now() / 1000 * 1000;
    const int64_t allowance = dd_lag_allowance(&job->definition);
    if (job->window_end != DD_NO_INSTANT) {
        scope->cutoff = scope->end = job->window_end;
    } else if (scope_is_windowed(scope) || !allowance) {
        scope->cutoff = now;
        return;
    } else {
        scope->cutoff = now - allowance * DD_SECOND;
        /* Only a grace leaves recent rows out, and an audit or --settle looks at them anyway. */
        if (!job->audit && job->definition.settle_seconds <= 0) {
            scope->end = scope->cutoff;
            scope->resumes = scope_present();
        }
    }
    if (dd_rows_may_be_pending(&job->definition))
        scope->pending_from = scope->cutoff;
}

/*
 * A row that is new since the last run may bear a stamp from before the window, but none from
 * before the newest of that run. With dates it may bear the very same, and midnight may stand for a
 * date.
 */
static void reach_back(struct scope *scope, dd_instant last_stamp)
{
    if (last_stamp == DD_NO_INSTANT || !scope_is_windowed(scope))
        return;
    dd_instant start = last_stamp + 1;
    if (scope->timestamp->side[DD_SOURCE].column->type == DD_TYPE_DATE)
        start -= DD_DAY_MICROSECONDS;
    else if (last_stamp % DD_DAY_MICROSECONDS == 0)
        start = last_stamp;
    scope->start = MIN(scope->start, MAX(start, DD_YEAR_1));
}

static bool is_text(const struct scope *scope, enum dd_side side)
{
    return scope->timestamp->side[side].column->type == DD_TYPE_TEXT;
}

/* Texts sort by their dates at best, and an offset or a zone moves those by up to a day. */
static char *bound_at(const struct scope *scope, enum dd_side side,
                      const struct dd_session *session, dd_instant instant, int spare_days)
{
    if (!is_text(scope, side))
        return field_moment(scope->timestamp, side, session, instant);
    const int64_t days = instant / DD_DAY_MICROSECONDS - (instant % DD_DAY_MICROSECONDS < 0);
    dd_auto_buf date = {0};
    dd_calendar_print(&date, DD_TYPE_DATE, days + spare_days);
    return dd_sql_text(session, date.length == sizeof "2026-07-29" - 1 ? date.data
                                : spare_days < 0                       ? "0"
                                                                       : "9999-99");
}

char *scope_between(const struct scope *scope, enum dd_side side, const struct dd_session *session,
                    dd_instant from, dd_instant to)
{
    const char *raw = scope->timestamp->side[side].raw;
    struct dd_buf sql = {0};
    if (from != DD_NO_INSTANT) {
        dd_auto_free char *start = bound_at(scope, side, session, from, -1);
        dd_buf_addf(&sql, "%s >= %s", raw, start);
    }
    if (to != DD_NO_INSTANT) {
        dd_auto_free char *end = bound_at(scope, side, session, to, 2);
        dd_buf_separate(&sql, " AND ");
        dd_buf_addf(&sql, "%s < %s", raw, end);
    }
    return sql.data;
}

/* No window will ever own a NULL timestamp or one in the future, so the whole table does. */
static char *window_for(const struct scope *scope, enum dd_side side)
{
    const struct dd_session *session = scope->side[side].session;
    if (scope_is_windowed(scope))
        return scope_between(scope, side, session, scope->start, scope->end);
    if (scope->end == DD_NO_INSTANT || is_text(scope, side))
        return NULL;
    dd_auto_free char *past = scope_between(scope, side, session, DD_NO_INSTANT, scope->end);
    dd_auto_free char *future = scope_between(scope, side, session, scope->resumes, DD_NO_INSTANT);
    return dd_format("%s OR %s IS NULL%s%s", past, scope->timestamp->side[side].raw,
                     future ? " OR " : "", future ? future : "");
}

bool scope_owns(const struct scope *scope, dd_instant time)
{
    return time >= scope->start && (scope->end == DD_NO_INSTANT || time < scope->end ||
                                    (scope->resumes != DD_NO_INSTANT && time >= scope->resumes));
}

void scope_word_field(struct scope *scope, size_t index)
{
    field_free(&scope->fields[index]);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        field_word(&scope->fields[index], &scope->pairing->pairs[index], side,
                   scope->side[side].session);
}

static int check_timestamp(const struct scope *scope, struct dd_error *err)
{
    const struct column_pair *pair = scope->pairing->timestamp;
    if (pair->rule.as == DD_TYPE_DECIMAL && !pair->rule.unit)
        dd_hint(err, "if it counts from 1970, give --timestamp-unit s, ms or us");
    if (pair->rule.as != DD_TYPE_TIMESTAMP &&
        !(pair->rule.as == DD_TYPE_DECIMAL && pair->rule.unit))
        return dd_fail(err, "the timestamp column %s is %s, not a date or a timestamp", pair->name,
                       pairing_type_name(pair, DD_SOURCE));
    return 0;
}

int scope_make(struct scope *scope, const struct dd_job *job, const struct pairing *pairing,
               const struct dd_table tables[DD_SIDES], struct dd_session *const sessions[DD_SIDES],
               struct dd_error *err)
{
    *scope = (struct scope){
        .definition = &job->definition,
        .pairing = pairing,
        .fields = dd_alloc(pairing->count, sizeof *scope->fields),
        .marks = marks_find(&job->definition, pairing, tables),
        .audit = job->audit,
        .part.range = DD_WHOLE_TABLE,
        .start = job->window_start,
        .end = DD_NO_INSTANT,
        .resumes = DD_NO_INSTANT,
        .cutoff = DD_NO_INSTANT,
        .pending_from = DD_NO_INSTANT,
        .notes = json_array(),
        .warnings = json_array(),
    };
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        scope->side[side] = (struct scope_side){.table = &tables[side], .session = sessions[side]};
        scope->side[side].filter = filter_for(scope, side);
    }
    for (size_t i = 0; i < scope->marks.count; i++)
        scope_add_note(scope, mark_note(&scope->marks.each[i]));
    for (size_t i = 0; i < pairing->count; i++)
        scope_word_field(scope, i);

    if (pairing->timestamp) {
        scope->timestamp = &scope->fields[pairing->timestamp - pairing->pairs];
        if (check_timestamp(scope, err))
            return -1;
        reach_back(scope, job->last_stamp);
        set_times(scope, job);
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            scope->side[side].window = window_for(scope, side);
            scope->side[side].window_is_loose = is_text(scope, side);
        }
    }
    return 0;
}

void scope_free(struct scope *scope)
{
    for (size_t i = 0; scope->fields && i < scope->pairing->count; i++)
        field_free(&scope->fields[i]);
    free(scope->fields);
    json_decref(scope->notes);
    json_decref(scope->warnings);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        free(scope->side[side].filter);
        free(scope->side[side].window);
        free(scope->side[side].part);
        free(scope->side[side].partitions);
        field_free(&scope->side[side].partitioned_by);
    }
    free(scope->part.name);
}

bool scope_is_indexed(const struct scope *scope, const struct field *field, enum dd_side side)
{
    return dd_table_index(scope->side[side].table, field->side[side].column->name) != NULL;
}

bool scope_is_windowed(const struct scope *scope)
{
    return scope->start != DD_NO_INSTANT;
}

static bool seems_to_select(const char *sql)
{
    dd_auto_free char *capitals = dd_text_change_case(sql ? sql : "", true);
    return strstr(capitals, "SELECT") != NULL;
}

bool scope_has_subquery(const struct scope *scope, enum dd_side side)
{
    for (size_t i = 0; i < scope->pairing->compared_count; i++)
        if (seems_to_select(scope->pairing->pairs[i].expression[side]))
            return true;
    return seems_to_select(scope->side[side].filter);
}

bool scope_counts_distinct(const struct scope *scope, enum dd_side side)
{
    const bool *checks = scope->definition->checks;
    if (side == DD_TARGET && scope->pairing->keys_may_collapse)
        return true;
    return (checks[DD_CHECK_DISTINCT_KEYS] || checks[DD_CHECK_DUPLICATE_KEYS]) &&
           scope->pairing->key_count && !scope->pairing->key_is_unique[side];
}

dd_instant scope_present(void)
{
    return dd_now() / DD_SECOND * DD_SECOND + CLOCK_SKEW_SECONDS * DD_SECOND;
}
