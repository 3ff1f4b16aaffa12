#include "libcommon/record/record.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

static const char *const status_names[] = {"PASS", "FAIL", "ERROR", "SKIPPED", "PENDING"};

const char *dd_status_name(enum dd_status status)
{
    return status_names[status];
}

enum dd_status dd_status_of(const json_t *object)
{
    for (enum dd_status status = DD_PASS; status <= DD_PENDING; status++)
        if (dd_text_is(dd_json_text(object, "status"), status_names[status]))
            return status;
    return DD_ERROR;
}

json_t *dd_record_new(const char *kind)
{
    json_t *record = json_object();
    dd_json_set(record, "v", json_integer(DD_RECORD_VERSION));
    dd_json_set_text(record, "kind", kind);
    return record;
}

bool dd_record_is(const json_t *record, const char *kind)
{
    return dd_text_is(dd_json_text(record, "kind"), kind);
}

static bool nests_too_deep(json_t *value, int room)
{
    if (!json_is_object(value) && !json_is_array(value))
        return false;
    if (room == 0)
        return true;
    dd_json_each(value, item)
        if (nests_too_deep(item, room - 1))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (nests_too_deep(json_object_iter_value(at), room - 1))
            return true;
    return false;
}

/* Kinds that nobody knows pass through, but "Job" or "result " passing would look like success. */
static const char *misspelled_kind(const char *kind)
{
    static const char *const known[] = {"definition", "manifest", "job", "row", "result", "error"};
    const char *word = kind + strspn(kind, " \t");
    for (size_t i = 0; i < DD_COUNT(known); i++) {
        size_t length = strlen(known[i]);
        if (strncasecmp(word, known[i], length) == 0 &&
            !word[length + strspn(word + length, " \t.")] && strcmp(kind, known[i]) != 0)
            return known[i];
    }
    return NULL;
}

static int check_envelope(json_t *record, size_t length, struct dd_error *err)
{
    if (!dd_json_text(record, "kind"))
        return dd_fail(err, "not a record: expected a JSON object with \"v\" and \"kind\"");
    const char *meant = misspelled_kind(dd_json_text(record, "kind"));
    if (meant)
        return dd_fail(err, "the record's \"kind\" must be spelled exactly \"%s\"", meant);
    if (dd_json_integer(record, "v", 0) != DD_RECORD_VERSION)
        return dd_fail(err, "the record's \"v\" is not %d, the version that this release reads",
                       DD_RECORD_VERSION);
    if (dd_record_is(record, "job") && length > DD_JOB_LIMIT)
        return dd_refuse(err, "the job is over the limit of 120 kB");
    return 0;
}

json_t *dd_record_parse(const char *text, size_t length, struct dd_error *err)
{
    json_error_t problem = {0};
    json_auto_t *record =
        json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (record ? nests_too_deep(record, DD_NESTING_LIMIT)
               : json_error_code(&problem) == json_error_stack_overflow) {
        dd_refuse(err, "the record is over the nesting limit of %d", DD_NESTING_LIMIT);
        return NULL;
    }
    if (!record) {
        const char *quotation = strstr(problem.text, " near '");
        int shown = (int)(quotation ? (size_t)(quotation - problem.text) : strlen(problem.text));
        dd_fail(err, "not JSON: %.*s at byte %d", shown, problem.text, problem.position);
        return NULL;
    }
    return check_envelope(record, length, err) ? NULL : json_incref(record);
}

/* Whoever asks for an audit would take silence for a pass. */
static bool is_requested_audit(const json_t *result)
{
    const char *trigger = dd_json_text(result, "trigger");
    return dd_json_flag(result, "audit") && !dd_json_flag(result, "covered") &&
           (dd_text_is(trigger, "MANUAL") || dd_text_is(trigger, "REMEDIATION"));
}

enum dd_exit dd_record_exit(const json_t *record)
{
    const bool is_misuse = dd_json_integer(record, "exit", 0) == DD_EXIT_USAGE;
    if (dd_record_is(record, "error"))
        return is_misuse ? DD_EXIT_USAGE : DD_EXIT_ERROR;
    if (dd_record_is(record, "row"))
        return DD_EXIT_DRIFT;
    if (!dd_record_is(record, "result") && !dd_record_is(record, "finding"))
        return DD_EXIT_OK;
    const enum dd_status status = dd_status_of(record);
    if (status == DD_ERROR || (status == DD_SKIPPED && is_requested_audit(record)))
        return is_misuse ? DD_EXIT_USAGE : DD_EXIT_ERROR;
    return status == DD_FAIL ? DD_EXIT_DRIFT : DD_EXIT_OK;
}

json_t *dd_result_new(const json_t *job, enum dd_status status, const char *reason)
{
    json_t *result = json_deep_copy(job);
    dd_json_set_text(result, "kind", "result");
    dd_json_set_text(result, "status", dd_status_name(status));
    dd_json_set_text(result, "reason", reason);
    dd_json_set(result, "results", json_array());
    return result;
}

json_t *dd_error_record(const struct dd_error *err)
{
    json_t *record = dd_record_new("error");
    dd_json_set_text(record, "program", dd_program_name());
    dd_json_set_text(record, "message", err->message);
    dd_json_set(record, "exit", json_integer(err->exit));
    if (*err->hint)
        dd_json_set_text(record, "hint", err->hint);
    if (*err->outage)
        dd_json_set_text(record, "outage", err->outage);
    if (err->is_usage)
        dd_json_set(record, "usage", json_true());
    return record;
}

void dd_error_from_record(struct dd_error *err, const json_t *record)
{
    const char *message = dd_json_text(record, "message");
    const char *hint = dd_json_text(record, "hint");
    dd_error_set(err, dd_record_exit(record), "%s", message ? message : "unexplained error");
    dd_hint(err, "%s", hint ? hint : "");
}
