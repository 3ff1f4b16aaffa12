#include "libcommon/record/job.h"

#include <sys/param.h>

#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/record.h"
#include "libcommon/time/cron.h"

int dd_record_instant(const json_t *record, const char *key, dd_instant *instant,
                      struct dd_error *err)
{
    const json_t *value = json_object_get(record, key);
    const char *text = dd_json_text(record, key);
    *instant = DD_NO_INSTANT;
    if (!value || json_is_null(value))
        return 0;
    if (!text)
        return dd_refuse(err, "%s: must be a time, written as text", key);
    return dd_instant_parse(text, instant, err) ? dd_wrap(err, "%s", key) : 0;
}

int64_t dd_lag_allowance(const struct dd_definition *definition)
{
    const int64_t own = MAX(definition->grace_seconds, definition->window_end_seconds);
    return MAX(own, definition->allowance_seconds);
}

bool dd_rows_may_be_pending(const struct dd_definition *definition)
{
    return !definition->strict && definition->settle_seconds <= 0;
}

bool dd_windows_overlap(const json_t *record)
{
    struct dd_error ignored = {0};
    struct dd_cron cron = {0};
    dd_instant slot = DD_NO_INSTANT;
    const char *frequency = dd_json_text(record, "frequency");
    if (!frequency || dd_json_flag(record, "audit") || dd_cron_parse(frequency, &cron, &ignored) ||
        dd_record_instant(record, "scheduled_for", &slot, &ignored) || slot == DD_NO_INSTANT)
        return false;
    const double seconds = json_number_value(json_object_get(record, "window_start_seconds")) -
                           json_number_value(json_object_get(record, "window_end_seconds"));
    const dd_instant gap =
        MIN(slot - dd_cron_previous(&cron, slot - 1), dd_cron_next(&cron, slot) - slot);
    return seconds * DD_SECOND > (double)gap;
}

static int decode_audit(const json_t *record, struct dd_job *job, struct dd_error *err)
{
    dd_instant slot = DD_NO_INSTANT;
    if (job->window_start != DD_NO_INSTANT || job->window_end != DD_NO_INSTANT)
        return dd_refuse(err, "an audit has no window");
    if (dd_record_instant(record, "scheduled_for", &slot, err))
        return -1;
    if (slot == DD_NO_INSTANT)
        return dd_refuse(err, "the record has no scheduled_for");
    job->due_through = slot - dd_lag_allowance(&job->definition) * DD_SECOND;
    return 0;
}

static int decode_window(const json_t *record, struct dd_job *job, struct dd_error *err)
{
    if (dd_record_instant(record, "window_start", &job->window_start, err) ||
        dd_record_instant(record, "window_end", &job->window_end, err) ||
        dd_record_instant(record, "last_stamp", &job->last_stamp, err))
        return -1;
    job->due_through = job->window_end;
    if (job->audit && job->run_id)
        return decode_audit(record, job, err);
    if (job->window_end == DD_NO_INSTANT && job->run_id)
        return dd_refuse(err, "the record has no window_end");
    if (job->window_end == DD_NO_INSTANT && job->window_start == DD_NO_INSTANT)
        return 0;
    job->audit = false; /* --from or --to has narrowed an inspected audit */
    if (!job->definition.timestamp_column)
        return dd_refuse(err, "a window needs a timestamp column");
    if (job->window_end != DD_NO_INSTANT && job->window_start >= job->window_end)
        return dd_refuse(err, "the window is empty: it must start before it ends");
    return 0;
}

/* --from or --to makes a window of an inspected part. */
static int decode_part(const json_t *record, struct dd_job *job, struct dd_error *err)
{
    job->is_for_part = json_is_object(json_object_get(record, "part")) &&
                       job->window_start == DD_NO_INSTANT && job->window_end == DD_NO_INSTANT;
    return dd_part_read(record, &job->part, err);
}

bool dd_is_for_many_tables(const json_t *record)
{
    return dd_text_is(dd_json_text(record, "source_table"), "*") &&
           dd_json_text(record, "tap_id") && !json_object_get(record, "member");
}

/* A job of the table "*" keeps its definition, which the backend holds it to, and names its member.
 */
static int decode_member(const json_t *record, struct dd_job *job, struct dd_error *err)
{
    const json_t *member = json_object_get(record, "member");
    struct dd_table_name *name = job->definition.table;
    if (!member)
        return 0;
    if (!dd_text_is(name[DD_SOURCE].table, "*"))
        return dd_refuse(err, "member: only a check of the table \"*\" has one");
    name[DD_SOURCE].table = dd_json_text(member, "source_table");
    name[DD_TARGET].table = dd_json_text(member, "target_table");
    name[DD_TARGET].schema = dd_json_text_or(member, "target_schema", name[DD_TARGET].schema);
    if (!name[DD_SOURCE].table || !name[DD_TARGET].table)
        return dd_refuse(err, "member: must have a source_table and a target_table");
    return 0;
}

int dd_job_decode(const json_t *record, struct dd_job *job, struct dd_error *err)
{
    job->run_id = dd_json_text(record, "run_id");
    job->audit = dd_json_flag(record, "audit");
    if (dd_definition_decode(record, &job->definition, err) == 0 &&
        decode_member(record, job, err) == 0 && decode_window(record, job, err) == 0 &&
        decode_part(record, job, err) == 0)
        return 0;
    const char *check = dd_json_text(record, "check");
    return check ? dd_wrap(err, "%s", check) : -1;
}
