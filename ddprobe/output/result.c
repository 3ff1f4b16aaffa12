#include "ddprobe/output/result.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "ddprobe/columns/cures.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/settings.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/omissions.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/verdict.h"

#define BUSY_ADVICE "the table is busy, so if its copy is only slow, wait longer with --settle"

/* A sentence that names the tolerance under which no row would differ, or NULL. */
static char *cure_advice(const struct findings *findings)
{
    const char *name = findings_drift(findings) ? cures_mildest(~findings->uncured) : NULL;
    if (!name)
        return NULL;
    const bool is_sure = !findings->truncated && !findings->cures_unsure;
    return dd_format("--tolerate %s would excuse %s", name,
                     is_sure ? "these differences" : "the differences that were examined");
}

static json_t *check_record(const struct check_verdict *check, enum dd_check which)
{
    json_t *record = json_object();
    dd_json_set_text(record, "type", dd_check_names[which]);
    dd_json_set_text(record, "status", dd_status_name(check->status));
    dd_json_set_text(record, "source", check->value[DD_SOURCE]);
    dd_json_set_text(record, "target", check->value[DD_TARGET]);
    dd_json_set(record, "source_seconds",
                json_real(round(check->seconds[DD_SOURCE] * 1000) / 1000));
    dd_json_set(record, "target_seconds",
                json_real(round(check->seconds[DD_TARGET] * 1000) / 1000));
    dd_json_set_text(record, "error", check->status == DD_ERROR ? check->why : NULL);
    if (check->status != DD_ERROR && check->why)
        dd_json_set_text(record, "note", check->why);
    return record;
}

static int64_t oldest_excused_age(const struct findings *findings)
{
    return MAX(dd_now() - findings->oldest_excused, 0) / DD_SECOND;
}

static json_t *rows_record(const struct findings *findings)
{
    json_t *rows = json_object();
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
        if (findings->found[finding] || (finding != FOUND_UNPROVEN && finding != FOUND_UNDATED))
            dd_json_set(rows, finding_names[finding], json_integer(findings->found[finding]));
    const int64_t extra = findings->found[FOUND_EXTRA] + findings->found[FOUND_KEPT];
    dd_json_set(rows, finding_names[FOUND_EXTRA], json_integer(extra));
    const int64_t *fetched = findings->fetched;
    dd_json_set(rows, "fetched", json_integer(MAX(fetched[DD_SOURCE], fetched[DD_TARGET])));
    dd_json_set(rows, "truncated", json_boolean(findings->truncated));
    if (findings->oldest_excused != DD_NO_INSTANT)
        dd_json_set(rows, "oldest_excused_seconds", json_integer(oldest_excused_age(findings)));
    return rows;
}

static bool is_against(const struct check_verdict *check)
{
    return check->asked && check->status != DD_PASS;
}

/* "a, b: why; c: why", so that one timeout is not told eight times. */
static void add_reasons(struct dd_buf *reason, const struct verdict *verdict)
{
    const char *unsaid = NULL;
    for (enum dd_check which = 0; which < DD_CHECK_COUNT; which++) {
        const struct check_verdict *check = &verdict->checks[which];
        const char *why = check->why ? check->why : "never ran";
        if (!is_against(check))
            continue;
        if (unsaid && !dd_text_is(unsaid, why))
            dd_buf_addf(reason, ": %s; ", unsaid);
        else if (unsaid)
            dd_buf_add(reason, ", ");
        dd_buf_add(reason, dd_check_names[which]);
        unsaid = why;
    }
    if (unsaid)
        dd_buf_addf(reason, ": %s", unsaid);
}

static void add_excuse(struct dd_buf *reason, const struct findings *findings)
{
    const int64_t in_flight = findings->found[FOUND_IN_FLIGHT];
    const int64_t reconciled = findings->found[FOUND_RECONCILED];
    const int64_t kept = findings->found[FOUND_KEPT];
    if (kept)
        dd_buf_addf(reason, "tolerated: %" PRId64 " extra", kept);
    if (kept && !in_flight && !reconciled)
        return;
    dd_buf_separate(reason, "; ");
    dd_buf_addf(reason, "excused as lag: %" PRId64 " in flight, %" PRId64 " reconciled", in_flight,
                reconciled);
    if (!in_flight && !reconciled)
        dd_buf_add(reason, "; the sides agreed when read again");
    if (findings->oldest_excused != DD_NO_INSTANT) {
        dd_buf_add(reason, "; the oldest copy among them was ");
        dd_duration_format_rough(reason, oldest_excused_age(findings));
        dd_buf_add(reason, " old");
    }
}

static json_t *skipped_list(json_t *reasons)
{
    json_t *list = json_array();
    const char *column = NULL;
    json_t *reason = NULL;
    json_object_foreach(reasons, column, reason) {
        json_t *item = json_object();
        dd_json_set_text(item, "column", column);
        dd_json_set(item, "reason", json_copy(reason));
        dd_json_append(list, item);
    }
    return list;
}

/* What was proved, and how. */
static void set_extent(json_t *result, const struct verdict *verdict)
{
    if (verdict->compared_columns) {
        dd_json_set(result, "compared_columns", json_copy(verdict->compared_columns));
        dd_json_set(result, "skipped_columns", skipped_list(verdict->skipped_columns));
    }
    if (verdict->hash)
        dd_json_set_text(result, "hash", verdict->hash);
    if (json_array_size(verdict->notes))
        dd_json_set(result, "notes", json_copy(verdict->notes));
    if (json_array_size(verdict->warnings))
        dd_json_set(result, "warnings", json_copy(verdict->warnings));
}

json_t *result_record(const struct verdict *verdict, const json_t *record)
{
    const enum dd_status status = verdict_status(verdict);
    json_t *results = json_array();
    for (enum dd_check which = 0; which < DD_CHECK_COUNT; which++) {
        const struct check_verdict *check = &verdict->checks[which];
        if (check->asked)
            dd_json_append(results, check_record(check, which));
    }
    dd_auto_buf reason = {0};
    dd_auto_buf reasons = {0};
    add_reasons(&reasons, verdict);
    if (verdict->headline && status == DD_FAIL)
        dd_buf_addf(&reason, "%s%s", verdict->headline, reasons.length ? "; " : "");
    if (reasons.length)
        dd_buf_add(&reason, reasons.data);
    dd_auto_free char *cure = status == DD_FAIL ? cure_advice(&verdict->findings) : NULL;
    if (cure)
        dd_buf_addf(&reason, "; %s", cure);
    if (status == DD_FAIL && verdict->was_busy)
        dd_buf_addf(&reason, "; %s", BUSY_ADVICE);
    if (status == DD_PASS && verdict->searched)
        add_excuse(&reason, &verdict->findings);

    json_t *result = dd_result_new(record, status, reason.data);
    dd_json_set(result, "results", results);
    if (verdict->searched)
        dd_json_set(result, "rows", rows_record(&verdict->findings));
    set_extent(result, verdict);
    if (cure)
        result_add_sentence(result, "notes", cure);
    if (status == DD_FAIL && verdict->was_busy)
        result_add_sentence(result, "notes", BUSY_ADVICE);
    if (verdict->headline && status == DD_FAIL)
        dd_json_set_text(result, "headline", verdict->headline);
    if (verdict->unproven_keys)
        dd_json_set(result, "unproven_keys", json_incref(verdict->unproven_keys));
    if (*verdict->error.outage)
        dd_json_set_text(result, "outage", verdict->error.outage);
    if (verdict->cutoff != DD_NO_INSTANT)
        dd_json_set_text(result, "cutoff", dd_instant_text(verdict->cutoff).text);
    json_auto_t *omissions = dd_omissions(result, DD_OMITTED_BY_TIME);
    if (status == DD_PASS && json_array_size(omissions))
        dd_json_set(result, "partial", json_true());
    return result;
}

static json_t *unscanned_result(const json_t *definition, enum dd_status status, const char *reason)
{
    json_t *result = dd_result_new(definition, status, reason);
    dd_hide_passwords(result);
    result_stamp(result, dd_now());
    return result;
}

json_t *result_of_absent_table(const json_t *definition, const char *why)
{
    dd_auto_free char *note = dd_strdup(why);
    const struct check_verdict schema = {.status = DD_FAIL, .why = note};
    json_t *result = unscanned_result(definition, DD_FAIL, why);
    dd_json_append(json_object_get(result, "results"), check_record(&schema, DD_CHECK_SCHEMA));
    dd_json_set_text(result, "absent", dd_side_names[DD_TARGET]);
    return result;
}

json_t *result_of_error(const json_t *definition, const struct dd_error *err)
{
    dd_auto_free char *reason =
        dd_format("%s%s%s", err->message, *err->hint ? "; " : "", err->hint);
    json_t *result = unscanned_result(definition, DD_ERROR, reason);
    if (*err->outage)
        dd_json_set_text(result, "outage", err->outage);
    return result;
}

void result_stamp(json_t *result, dd_instant started_at)
{
    dd_json_set_text(result, "started_at", dd_instant_text(started_at).text);
    dd_json_set_text(result, "version", DD_VERSION);
}

void result_add_sentence(json_t *result, const char *list, const char *sentence)
{
    if (!sentence)
        return;
    if (!json_is_array(json_object_get(result, list)))
        dd_json_set(result, list, json_array());
    dd_json_append(json_object_get(result, list), dd_json_string(sentence));
}

bool result_is_all_rows(const json_t *result)
{
    const json_t *schema = dd_result_check(result, DD_CHECK_SCHEMA);
    dd_auto_buf differing = {0};
    dd_words_differing(&differing, json_object_get(result, "rows"));
    return differing.length && dd_rows_status(result) == DD_FAIL &&
           !dd_json_text(result, "headline") && (!schema || dd_status_of(schema) == DD_PASS);
}
