#include "ddplan/ledger.h"

#include <ctype.h>

#include "libcommon/core/json.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/record.h"

#include "ddplan/sql/run.sql.h"

enum {
    UUID_DIGITS = 32
};

const char *ledger_run_id(const struct ledger *ledger)
{
    return dd_json_text(json_object_get(ledger->run, "attempt"), "run_id");
}

static json_t *encode_request(const struct ledger *ledger)
{
    const struct request *request = ledger->request;
    json_t *argument = json_object();
    dd_json_set_text(argument, "target", request->target);
    dd_json_set_text(argument, "tap", request->tap);
    dd_json_set_text(argument, "check", request->check);
    dd_json_set_text(argument, "run_id", ledger_run_id(ledger));
    dd_json_set(argument, "versioned", json_boolean(request->versioned));
    if (request->now != DD_NO_INSTANT)
        dd_json_set_text(argument, "now", dd_instant_text(request->now).text);
    if (request->since != DD_NO_INSTANT)
        dd_json_set_text(argument, "since", dd_instant_text(request->since).text);
    if (request->stale_after >= 0)
        dd_json_set(argument, "stale_after", json_integer(request->stale_after));
    return argument;
}

json_t *ledger_ask(const struct ledger *ledger, const char *sql, json_t *extra,
                   struct dd_error *err)
{
    json_auto_t *argument = encode_request(ledger);
    add_fields(argument, extra);
    return dd_backend_call(ledger->backend, DD_READ, sql, argument, err);
}

int ledger_no_match(const struct ledger *ledger, struct dd_error *err)
{
    const struct request *request = ledger->request;
    dd_auto_buf selection = {0};
    if (request->target)
        dd_buf_addf(&selection, " --target '%s'", request->target);
    if (request->tap)
        dd_buf_addf(&selection, " --tap '%s'", request->tap);
    if (request->check)
        dd_buf_addf(&selection, " --check '%s'", request->check);
    if (request->run_prefix)
        return dd_refuse(err, "there is no run %s%s%s", request->run_prefix,
                         selection.length ? " under" : "", dd_buf_text(&selection));
    dd_hint(err, "'ddplan --list' shows the checks; 'ddconf | ddrecord import' updates them");
    return selection.length ? dd_refuse(err, "no check matches%s", selection.data)
                            : dd_refuse(err, "the backend holds no check");
}

json_t *ledger_select(const struct ledger *ledger, const char *sql, struct dd_error *err)
{
    json_auto_t *rows = ledger_ask(ledger, sql, NULL, err);
    if (rows && json_array_size(rows) == 0 && ledger_no_match(ledger, err))
        return NULL;
    return json_incref(rows);
}

/* Sets `key` to the prefix's digits, filled up to a whole UUID. False if it can start none. */
static bool set_bound(json_t *bounds, const char *key, const char *prefix, char filler)
{
    dd_auto_buf digits = {0};
    for (const char *at = prefix; *at; at++) {
        if (isxdigit((unsigned char)*at))
            dd_buf_add_char(&digits, *at);
        else if (*at != '-')
            return false;
    }
    if (digits.length == 0 || digits.length > UUID_DIGITS)
        return false;
    while (digits.length < UUID_DIGITS)
        dd_buf_add_char(&digits, filler);
    dd_json_set_text(bounds, key, digits.data);
    return true;
}

json_t *ledger_find_run(const struct ledger *ledger, struct dd_error *err)
{
    const char *prefix = ledger->request->run_prefix;
    json_auto_t *bounds = json_object();
    if (!set_bound(bounds, "lowest_id", prefix, '0') ||
        !set_bound(bounds, "highest_id", prefix, 'f')) {
        dd_refuse(err, "'%s' is not a UUID, or the start of one", prefix);
        return NULL;
    }
    json_auto_t *rows = ledger_ask(ledger, run_sql, bounds, err);
    if (json_array_size(rows) == 1)
        return json_incref(json_array_get(rows, 0));
    if (json_array_size(rows) > 1)
        dd_refuse(err, "more than one run starts with %s; give more of its id", prefix);
    else if (rows)
        (void)ledger_no_match(ledger, err);
    return NULL;
}

json_t *revision_record(const char *kind, const json_t *revision)
{
    static const char *const keys[] = {"config_hash", "check_id", "revision"};
    const json_t *stored = json_object_get(revision, "definition");
    json_auto_t *definition = dd_definition_extract(stored);
    json_auto_t *operating = dd_definition_extract_operating(stored);
    json_t *record = dd_record_new(kind);
    add_fields(record, definition);
    add_fields(record, operating);
    for (size_t i = 0; i < DD_COUNT(keys); i++)
        dd_json_set(record, keys[i], json_incref(json_object_get(revision, keys[i])));
    return record;
}

json_t *attempt_record(const char *kind, const json_t *revision, json_t *attempt)
{
    json_t *record = revision_record(kind, revision);
    add_fields(record, attempt);
    /* A window over all history says so with a null start. An audit has no window at all. */
    if (!dd_json_flag(attempt, "audit"))
        dd_json_set_text(record, "window_start", dd_json_text(attempt, "window_start"));
    return record;
}

void add_fields(json_t *record, json_t *fields)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(fields, key, value)
        if (!json_is_null(value))
            dd_json_set(record, key, json_incref(value));
}
