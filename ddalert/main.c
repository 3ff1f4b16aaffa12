/* ddalert: prints an alert for each failure, and sends it to the configured handlers. */
#include <unistd.h>

#include "ddalert/dispatch.h"
#include "ddalert/wording.h"
#include "libcommon/command/options.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/input.h"
#include "libcommon/record/output.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 10,
    LONGEST_TIMEOUT_SECONDS = 3600,
    DRAIN_SECONDS = 30,
};

struct session {
    struct dispatcher dispatcher;
    bool dry_run;
    bool told_of_bad_input;
    json_t *errors_seen, *outages_told;
};

/* Each stage that meets an outage words it in its own way, so those go by their connection. */
static bool is_first_sighting(struct session *session, const struct alert *error)
{
    if (error->outage && json_object_get(session->outages_told, error->outage))
        return false;
    dd_auto_free char *key =
        dd_format("%s\n%s", error->subject, error->reason ? error->reason : "");
    bool is_first = !json_object_get(session->errors_seen, key);
    dd_json_set(session->errors_seen, key, json_true());
    return is_first;
}

static void print_alert(const struct alert *alert)
{
    dd_auto_buf text = {0};
    wording_alert(&text, alert,
                  (struct wording){.shows_keys = true, .colored = dd_color_wanted(STDOUT_FILENO)});
    dd_write(text.data, text.length);
}

static void print_row(const json_t *row)
{
    dd_auto_buf text = {0};
    wording_row(&text, row);
    dd_write(text.data, text.length);
}

static void handle(struct session *session, const json_t *record)
{
    const struct alert alert = alert_decode(record);
    dd_exit_raise(dd_record_exit(record));
    if (dd_record_is(record, "row"))
        print_row(record);
    if (alert.kind == ALERT_NONE ||
        (alert.kind == ALERT_ERROR && !is_first_sighting(session, &alert)))
        return;
    if (alert.kind != ALERT_RECOVERY)
        print_alert(&alert);
    bool is_told =
        !alert.is_repeat && (session->dry_run || dispatch_alert(&session->dispatcher, &alert));
    if (is_told && alert.outage)
        dd_json_set(session->outages_told, alert.outage, json_true());
}

/* An unreadable line may have been a FAIL, so the first one is an alert in its own right. */
static void handle_bad_input(struct session *session, struct dd_error *err, bool is_usage)
{
    json_auto_t *record = dd_error_record(err);
    dd_report(err);
    if (!is_usage && !session->told_of_bad_input)
        handle(session, record);
    session->told_of_bad_input = true;
}

/* Unlike a filter, this goes on when standard output breaks: the handlers can still be told. */
static void handle_all(struct session *session, struct dd_input *input)
{
    struct dd_error err = {0};
    for (int got = 1; got;) {
        json_auto_t *record = NULL;
        got = dd_input_next(input, &record, &err);
        if (got > 0)
            handle(session, record);
        if (got < 0)
            handle_bad_input(session, &err, input->position == 0 && err.exit == DD_EXIT_USAGE);
    }
}

static int run(struct session *session, int argc, char **argv, struct dd_error *err)
{
    int64_t *timeout = &session->dispatcher.office.timeout_seconds;
    const struct dd_option options[] = {
        {"config", "DIR|FILE", "where alert_handlers are (default: $DD_CONFIG)", 'C',
         .text = &session->dispatcher.config},
        {"dry-run", NULL, "print, and send nothing", .flag = &session->dry_run},
        {"timeout", "DURATION", "for each HTTP request (default: 10s)", .seconds = timeout},
    };
    const struct dd_command command = {
        "ddalert [-C DIR|FILE] [--dry-run] [--timeout DURATION] [RECORD]...",
        "Print an alert for each failure, and send it to Slack, VictorOps and a webhook.", options,
        DD_COUNT(options)};
    int first = dd_output_choose("text", err) ? -1 : dd_options_parse(&command, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;
    if (*timeout < 1 || *timeout > LONGEST_TIMEOUT_SECONDS)
        return dd_refuse(err, "--timeout: must be from 1s to 1h");
    dd_auto_input input = {argv + first, argc - first, .drain_seconds = DRAIN_SECONDS};
    handle_all(session, &input);
    return 0;
}

int main(int argc, char **argv)
{
    dd_program_start("ddalert");
    struct session session = {.dispatcher.office.timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
                              .errors_seen = json_object(),
                              .outages_told = json_object()};
    struct dd_error err = {0};
    if (run(&session, argc, argv, &err))
        dd_report(&err);
    dispatcher_free(&session.dispatcher);
    json_decref(session.errors_seen);
    json_decref(session.outages_told);
    return dd_exit_status();
}
