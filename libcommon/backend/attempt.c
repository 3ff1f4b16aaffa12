#include "libcommon/backend/attempt.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/time/cron.h"

bool dd_is_uuid(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; text && i < sizeof shape; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)text[i]) : text[i] != shape[i])
            return false;
    return text != NULL;
}

int dd_job_identify(json_t *job, struct dd_error *err)
{
    static const size_t groups[] = {4, 2, 2, 2, 6};
    unsigned char bytes[16];
    if (getentropy(bytes, sizeof bytes))
        return dd_fail(err, "cannot make a run_id: %s", strerror(errno));
    bytes[6] = (bytes[6] & 0x0F) | 0x40; /* version 4 */
    bytes[8] = (bytes[8] & 0x3F) | 0x80; /* RFC 4122's variant */
    dd_auto_buf uuid = {0};
    for (size_t i = 0, at = 0; i < DD_COUNT(groups); at += groups[i++]) {
        dd_buf_separate(&uuid, "-");
        dd_hex_encode(&uuid, bytes + at, groups[i]);
    }
    dd_json_set_text(job, "run_id", uuid.data);
    return 0;
}

static void copy(json_t *to, const json_t *from, const char *key)
{
    json_t *value = json_object_get(from, key);
    if (value && !json_is_null(value))
        dd_json_set(to, key, json_incref(value));
}

/* Times are respelled, since the server would read one without a zone in its own. */
static int copy_time(json_t *to, const json_t *from, const char *key, struct dd_error *err)
{
    dd_instant instant = DD_NO_INSTANT;
    if (dd_record_instant(from, key, &instant, err))
        return -1;
    if (instant != DD_NO_INSTANT)
        dd_json_set_text(to, key, dd_instant_text(instant).text);
    return 0;
}

static int check_identity(const json_t *record, struct dd_error *err)
{
    static const char *const triggers[] = {"SCHEDULED", "RETRY", "MANUAL", "REMEDIATION"};
    if (!dd_is_uuid(dd_json_text(record, "run_id")) ||
        !dd_is_uuid(dd_json_text(record, "check_id")))
        return dd_fail(err, "its run_id and check_id must be UUIDs");
    if (dd_json_integer(record, "attempt", 0) < 1)
        return dd_fail(err, "its attempt must be a number from 1");
    for (size_t i = 0; i < DD_COUNT(triggers); i++)
        if (dd_text_is(dd_json_text(record, "trigger"), triggers[i]))
            return 0;
    return dd_fail(err, "its trigger must be SCHEDULED, RETRY, MANUAL or REMEDIATION");
}

void dd_attempt_sign(json_t *object, const char *key)
{
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof host - 1); /* it may stay empty */
    dd_auto_free char *process = dd_format("%s:%ld", host, (long)getpid());
    dd_json_set_text(object, key, process);
}

static int add_run(json_t *attempt, const json_t *record, struct dd_error *err)
{
    static const char *const plain[] = {"run_id", "check_id", "part_id", "attempt", "trigger"};
    static const char *const times[] = {"scheduled_for", "window_start", "window_end",
                                        "last_stamp",    "planned_at",   "asked_at"};
    json_t *run = json_object();
    dd_json_set(attempt, "run", run);
    dd_attempt_sign(run, "claimed_by");
    dd_json_set(run, "audit", json_boolean(dd_json_flag(record, "audit")));
    for (size_t i = 0; i < DD_COUNT(plain); i++)
        copy(run, record, plain[i]);
    if (dd_text_is(dd_json_text(record, "trigger"), "REMEDIATION")) {
        copy(run, record, "rerun_of_run_id");
        copy(run, record, "remediation_reference");
    }
    for (size_t i = 0; i < DD_COUNT(times); i++)
        if (copy_time(run, record, times[i], err))
            return -1;
    return check_identity(record, err);
}

/*
 * The backend cannot read cron, so it is told the slot after a window's. It does check that this
 * frequency is the revision's. An audit may be at any time, and needs no such thing.
 */
static int add_next_slot(json_t *attempt, const json_t *record, const char *frequency,
                         struct dd_error *err)
{
    struct dd_cron cron = {0};
    dd_instant slot = DD_NO_INSTANT;
    if (dd_json_flag(record, "audit"))
        return 0;
    if (dd_record_instant(record, "scheduled_for", &slot, err) ||
        (frequency && dd_cron_parse(frequency, &cron, err)))
        return -1;
    if (!frequency || slot == DD_NO_INSTANT || dd_cron_previous(&cron, slot) != slot)
        return dd_fail(err, "its scheduled_for is no slot of its frequency");
    dd_json_set_text(attempt, "next_slot", dd_instant_text(dd_cron_next(&cron, slot)).text);
    return 0;
}

static json_t *encode_check(const json_t *result, enum dd_check check)
{
    json_t *stored = json_object();
    dd_json_set_text(stored, "type", dd_check_names[check]);
    dd_json_set_text(stored, "status", dd_status_name(dd_status_of(result)));
    if (check != DD_CHECK_MIN_KEY && check != DD_CHECK_MAX_KEY) {
        copy(stored, result, "source");
        copy(stored, result, "target");
    }
    copy(stored, result, "source_seconds");
    copy(stored, result, "target_seconds");
    copy(stored, result, "error");
    return stored;
}

static int add_checks(json_t *outcome, const json_t *record, struct dd_error *err)
{
    json_t *stored = json_array();
    dd_json_set(outcome, "results", stored);
    dd_json_each(json_object_get(record, "results"), result) {
        enum dd_check check = 0;
        const char *type = dd_json_text(result, "type");
        while (check < DD_CHECK_COUNT && !dd_text_is(type, dd_check_names[check]))
            check++;
        if (check == DD_CHECK_COUNT)
            return dd_fail(err, "one of its results has an unknown type");
        dd_json_append(stored, encode_check(result, check));
    }
    return 0;
}

static json_t *counts_only(json_t *rows)
{
    json_t *counts = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(rows, key, value)
        if (json_is_number(value) || json_is_boolean(value))
            copy(counts, rows, key);
    return counts;
}

/* A new object of only these members of another, or NULL if that is no object. */
static json_t *pick(const json_t *object, const char *const *keys, size_t count)
{
    json_t *picked = json_is_object(object) ? json_object() : NULL;
    for (size_t i = 0; picked && i < count; i++)
        copy(picked, object, keys[i]);
    return picked;
}

/* The fields that --history gives back. None holds a key or a value: a part's bounds are round. */
static int add_details(json_t *outcome, const json_t *record, struct dd_error *err)
{
    static const char *const plain[] = {"notes",           "replica_note",   "hash",  "version",
                                        "skipped_columns", "behind_seconds", "member"};
    static const char *const bounds[] = {"axis", "from", "to", "rows"};
    static const char *const times[] = {"overlap_start", "proven_as_of", "source_seen"};
    json_auto_t *details = json_object();
    for (size_t i = 0; i < DD_COUNT(plain); i++)
        copy(details, record, plain[i]);
    for (size_t i = 0; i < DD_COUNT(times); i++)
        if (copy_time(details, record, times[i], err))
            return -1;
    json_auto_t *part = pick(json_object_get(record, "part"), bounds, DD_COUNT(bounds));
    if (json_object_size(part))
        dd_json_set(details, "part", json_incref(part));
    if (json_object_size(details))
        dd_json_set(outcome, "details", json_incref(details));
    return 0;
}

static int add_outcome(json_t *attempt, const json_t *record, struct dd_error *err)
{
    static const char *const plain[] = {"status",        "reason",        "interrupted",
                                        "late",          "in_doubt",      "part",
                                        "source_server", "target_server", "busy_seconds"};
    static const char *const times[] = {"started_at", "silent_since", "source_newest",
                                        "target_newest", "reached_through"};
    enum dd_status status = dd_status_of(record);
    if (status == DD_SKIPPED || !dd_text_is(dd_json_text(record, "status"), dd_status_name(status)))
        return dd_fail(err, "its status must be PASS, PENDING, FAIL or ERROR");
    json_t *outcome = json_object();
    dd_json_set(attempt, "outcome", outcome);
    for (size_t i = 0; i < DD_COUNT(plain); i++)
        copy(outcome, record, plain[i]);
    if (json_is_object(json_object_get(record, "rows")))
        dd_json_set(outcome, "rows", counts_only(json_object_get(record, "rows")));
    for (size_t i = 0; i < DD_COUNT(times); i++)
        if (copy_time(outcome, record, times[i], err))
            return -1;
    return add_details(outcome, record, err) ? -1 : add_checks(outcome, record, err);
}

json_t *dd_attempt_encode(const json_t *record, struct dd_error *err)
{
    static const char *const plain[] = {"config_hash", "revision", "preflight", "replaces",
                                        "member",      "part",     "new_audit"};
    struct dd_definition definition = {0};
    json_auto_t *attempt = json_object();
    dd_json_set(attempt, "definition", dd_definition_extract(record));
    for (size_t i = 0; i < DD_COUNT(plain); i++)
        copy(attempt, record, plain[i]);
    if (dd_definition_decode(record, &definition, err) ||
        copy_time(attempt, record, "yield_at", err) || add_run(attempt, record, err) ||
        add_next_slot(attempt, record, definition.frequency, err) ||
        (dd_record_is(record, "result") && add_outcome(attempt, record, err)))
        return NULL;
    return json_incref(attempt);
}

json_t *dd_result_without_keys(const json_t *result)
{
    json_t *stripped = json_copy((json_t *)result);
    dd_json_remove(stripped, "unproven_keys");
    (void)add_checks(stripped, result, &(struct dd_error){0}); /* it was encoded once before */
    return stripped;
}

json_t *dd_acceptance_encode(const json_t *record, struct dd_error *err)
{
    if (!dd_is_uuid(dd_json_text(record, "run_id"))) {
        dd_fail(err, "its run_id must be a UUID");
        return NULL;
    }
    json_t *acceptance = json_object();
    copy(acceptance, record, "run_id");
    dd_json_set_text(acceptance, "remediation_reference",
                     dd_json_text(record, "remediation_reference"));
    dd_attempt_sign(acceptance, "accepted_by");
    return acceptance;
}
