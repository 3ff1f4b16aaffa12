/*
 * A result that the backend cannot take is passed on with an error, so that its alert goes out now,
 * and is kept in the spool. The next ddrecord stores it before anything else. It is not passed on a
 * second time, unless it has passed: only a stored result can end an incident.
 */
#include "ddrecord/store.h"

#include <poll.h>
#include <unistd.h>

#include "libcommon/backend/backlog.h"
#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

struct recorder {
    const char *config;
    struct dd_backend *backend;
    struct dd_error unusable; /* why there is no backend, once that is known */
    struct dd_error reported; /* so that an outage is reported once, not once per result */
    size_t kept;              /* the results that this run has put in the spool */
    json_t *gates;            /* held until the results that may open them are stored */
};

static int open_backend(struct recorder *recorder, struct dd_error *err)
{
    if (!recorder->backend && !recorder->unusable.exit)
        recorder->backend = dd_backend_open(recorder->config, &recorder->unusable);
    if (recorder->backend)
        return 0;
    *err = recorder->unusable;
    return -1;
}

static void report_once(struct recorder *recorder, struct dd_error *err)
{
    if (dd_text_is(err->message, recorder->reported.message))
        return;
    recorder->reported = *err;
    dd_report(err);
}

/* Returns false if the backend is still down. A result that it refuses would wait for ever. */
static bool store_late(struct recorder *recorder, json_t *result)
{
    struct dd_error err = {0};
    if (open_backend(recorder, &err))
        return false;
    if (dd_backend_finish(recorder->backend, result, NULL, &err)) {
        if (dd_backend_is_down(recorder->backend))
            return false;
        dd_say("warning: a result that waited is dropped: %s", err.message);
    } else if (dd_status_of(result) == DD_PASS || dd_status_of(result) == DD_PENDING) {
        dd_emit(result);
    }
    return true;
}

/* The stage before this one reports an outage that goes on, so here it is no error. */
static void store_backlog(struct recorder *recorder)
{
    struct dd_error err = {0};
    dd_auto_free char *folder = dd_backlog_locate(recorder->config);
    json_auto_t *paths = dd_spool_list(folder, &err);
    if (!paths)
        dd_report(&err);
    dd_json_each(paths, path) {
        dd_auto_spool_file file = {.fd = -1};
        json_auto_t *lines = dd_spool_load(&file, json_string_value(path), &err);
        if (!lines)
            dd_report(&err);
        if (!lines || !file.is_locked)
            continue;
        if (json_array_size(lines) && !store_late(recorder, json_array_get(lines, 0))) {
            const size_t left = json_array_size(paths) - path_at;
            dd_say("%zu result%s for the backend, in %s", left, left == 1 ? " waits" : "s wait",
                   folder);
            return;
        }
        dd_spool_remove(&file);
    }
    dd_spool_tidy(folder);
}

static bool is_storable(const json_t *record)
{
    const json_t *run_id = json_object_get(record, "run_id");
    if (dd_record_is(record, "acceptance"))
        return true;
    return dd_record_is(record, "result") && run_id && !json_is_null(run_id) &&
           dd_status_of(record) != DD_SKIPPED;
}

static int store(struct recorder *recorder, json_t *record, struct dd_error *err)
{
    dd_json_remove(record, "coverage");
    dd_json_remove(record, "error");
    /* Only the backend may hold an alert back, since only it can plan the confirmation. */
    dd_json_remove(record, "unconfirmed");
    if (open_backend(recorder, err))
        return -1;
    if (dd_record_is(record, "acceptance"))
        return dd_backend_accept(recorder->backend, record, err);
    if (dd_backend_finish(recorder->backend, record, NULL, err) == 0)
        return 0;
    if (dd_backend_is_down(recorder->backend)) {
        struct dd_error lost = {0};
        if (dd_backlog_keep(recorder->config, record, &lost))
            report_once(recorder, &lost);
        else
            recorder->kept++;
    }
    return -1;
}

static void pass_on(struct recorder *recorder, json_t *record)
{
    struct dd_error err = {0};
    if (dd_record_is(record, "gate")) {
        dd_json_append(recorder->gates, json_incref(record));
        return;
    }
    const bool failed = is_storable(record) && store(recorder, record, &err);
    if (failed)
        dd_json_set_text(record, "error", err.message);
    dd_emit(record);
    if (failed)
        report_once(recorder, &err);
}

/* Of all the hosts that see a gate close, the backend lets one pass the news on. */
static void announce(struct recorder *recorder, json_t *gate)
{
    struct dd_error err = {0};
    json_auto_t *rows = NULL;
    if (open_backend(recorder, &err) == 0)
        rows =
            dd_backend_call(recorder->backend, DD_WRITE, "SELECT dd_announce_gate($1)", gate, &err);
    if (!rows)
        report_once(recorder, &err);
    if (!json_is_true(json_array_get(rows, 0)))
        return;
    dd_json_set(gate, "announced", json_true());
    dd_emit(gate);
}

static bool has_input_waiting(const struct dd_input *input)
{
    struct pollfd writer = {STDIN_FILENO, POLLIN, 0};
    return input->argument_count || input->consumed < input->unread.length ||
           poll(&writer, 1, 0) > 0;
}

/* With nobody reading, work already done is still stored, but no more is waited for. */
void store_results(struct dd_input *input, const char *config)
{
    struct recorder recorder = {.config = config, .gates = json_array()};
    store_backlog(&recorder);
    for (int got = 1; got && (!dd_output_broken() || has_input_waiting(input));) {
        struct dd_error err = {0};
        json_auto_t *record = NULL;
        got = dd_input_next(input, &record, &err);
        if (got < 0)
            dd_report(&err);
        if (got > 0)
            pass_on(&recorder, record);
    }
    if (recorder.kept)
        store_backlog(&recorder);
    dd_json_each(recorder.gates, gate)
        if (!dd_output_broken())
            announce(&recorder, gate);
    json_decref(recorder.gates);
    dd_backend_close(recorder.backend);
}
