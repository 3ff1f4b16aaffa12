#include "ddplan/ledger.h"

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/record/record.h"

#include "ddplan/sql/selection.sql.h"

static json_t *encode(const struct request *request)
{
    static const char *const plans[MODE_COUNT] = {"due", "force", "remediate", "blocking"};
    json_t *argument = json_object();
    dd_json_set_text(argument, "mode", plans[request->mode]);
    dd_json_set_text(argument, "target", request->target);
    dd_json_set_text(argument, "tap", request->tap);
    dd_json_set_text(argument, "check", request->check);
    dd_json_set_text(argument, "run_id", request->run_id);
    dd_json_set(argument, "versioned", json_boolean(request->versioned));
    if (request->now != DD_NO_INSTANT)
        dd_json_set_text(argument, "now", dd_instant_text(request->now).text);
    if (request->stale_after >= 0)
        dd_json_set(argument, "stale_after", json_integer(request->stale_after));
    return argument;
}

json_t *ledger_ask(const struct ledger *ledger, const char *sql, json_t *extra,
                   struct dd_error *err)
{
    json_auto_t *argument = encode(ledger->request);
    dd_auto_free char *query = dd_format("%s%s", selection_sql, sql);
    add_fields(argument, extra);
    return dd_backend_call(ledger->backend, DD_READ, query, argument, err);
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
    if (request->run_id)
        return dd_refuse(err, "there is no run %s%s%s", request->run_id,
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

json_t *revision_record(const char *kind, const json_t *identity)
{
    static const char *const keys[] = {"config_hash", "check_id", "revision"};
    json_t *record = dd_record_new(kind);
    json_auto_t *definition = dd_definition_extract(json_object_get(identity, "definition"));
    add_fields(record, definition);
    for (size_t i = 0; i < DD_COUNT(keys); i++)
        dd_json_set(record, keys[i], json_incref(json_object_get(identity, keys[i])));
    return record;
}

void add_fields(json_t *record, json_t *fields)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(fields, key, value)
        if (!json_is_null(value) || dd_text_is(key, "window_start"))
            dd_json_set(record, key, json_incref(value));
}
