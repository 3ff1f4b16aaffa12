#include "ddrecord/store.h"

#include <poll.h>
#include <unistd.h>

#include "libcommon/backend/backend.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

struct recorder {
    const char *config;
    struct dd_backend *backend;
    struct dd_error unusable; /* why there is no backend, once that is known */
    struct dd_error reported; /* so that an outage is reported once, not once per result */
};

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
    if (!recorder->backend && !recorder->unusable.exit) {
        json_auto_t *settings = dd_backend_settings(recorder->config, &recorder->unusable);
        recorder->backend = settings ? dd_backend_new(settings, &recorder->unusable) : NULL;
    }
    if (!recorder->backend) {
        *err = recorder->unusable;
        return -1;
    }
    if (dd_record_is(record, "acceptance"))
        return dd_backend_accept(recorder->backend, record, err);
    return dd_backend_finish(recorder->backend, record, err);
}

static void pass_on(struct recorder *recorder, json_t *record)
{
    struct dd_error err = {0};
    bool failed = false;
    if (is_storable(record)) {
        dd_json_remove(record, "coverage");
        dd_json_remove(record, "error");
        /* Only the backend may hold an alert back, since only it can plan the confirmation. */
        dd_json_remove(record, "unconfirmed");
        failed = store(recorder, record, &err) != 0;
    }
    if (failed)
        dd_json_set_text(record, "error", err.message);
    dd_emit(record);
    if (failed && !dd_text_is(err.message, recorder->reported.message)) {
        recorder->reported = err;
        dd_report(&err);
    }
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
    struct recorder recorder = {.config = config};
    for (int got = 1; got && (!dd_output_broken() || has_input_waiting(input));) {
        struct dd_error err = {0};
        json_auto_t *record = NULL;
        got = dd_input_next(input, &record, &err);
        if (got < 0)
            dd_report(&err);
        if (got > 0)
            pass_on(&recorder, record);
    }
    dd_backend_close(recorder.backend);
}
