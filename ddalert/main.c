/*
 * ddalert: prints an alert for each failure, and sends it to the configured handlers.
 *
 * A record becomes an alert (alert.c), which is put into words (wording.c) and printed. The outbox
 * then spools it and sends it; outbox.c says why it is sure to arrive.
 */
#include <stdlib.h>
#include <unistd.h>

#include "ddalert/outbox.h"
#include "ddalert/report/report.h"
#include "ddalert/summary.h"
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

struct request {
    const char *config, *report;
    int64_t timeout_seconds;
    bool dry_run, summary;
};

struct session {
    struct dd_input *input;
    struct outbox *outbox;   /* NULL without a config */
    struct summary *summary; /* NULL without --summary */
    json_t *errors_seen, *outages_told;
    bool sends, told_of_bad_input, at_end;
};

/* Each stage that meets an outage words it in its own way, so those go by their connection. */
static bool is_new_error(struct session *session, const struct alert *error)
{
    if (error->outage && json_object_get(session->outages_told, error->outage))
        return false;
    dd_auto_free char *key =
        dd_format("%s\n%s", error->subject, error->reason ? error->reason : "");
    bool is_new = !json_object_get(session->errors_seen, key);
    dd_json_set(session->errors_seen, key, json_true());
    return is_new;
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

/* An outage counts as told only by an alert that goes out, and not by one that is held back. */
static void pass_on(struct session *session, const struct alert *alert)
{
    bool is_told = !alert->is_repeat;
    if (session->sends)
        is_told = outbox_add(session->outbox, alert);
    else if (session->outbox)
        outbox_skip(session->outbox, alert);
    if (is_told && alert->outage &&
        !(session->sends && dispatcher_silences(&session->outbox->dispatcher, alert)))
        dd_json_set(session->outages_told, alert->outage, json_true());
}

/* A verdict shows that both sides answered, and its coverage that the backend did. */
static void note_reached(struct outbox *outbox, const json_t *record)
{
    static const char *const sides[] = {"source_connection", "target_connection"};
    const enum dd_status status = dd_status_of(record);
    if (!dd_record_is(record, "result") || !json_is_object(json_object_get(record, "coverage")))
        return;
    outbox_add_reached(outbox, "backend");
    for (size_t i = 0; i < DD_COUNT(sides) && status != DD_ERROR && status != DD_SKIPPED; i++)
        if (dd_json_text(record, sides[i]))
            outbox_add_reached(outbox, dd_json_text(record, sides[i]));
}

static void handle(struct session *session, const json_t *record)
{
    const struct alert alert = alert_decode(record);
    dd_exit_raise(dd_record_exit(record));
    if (session->summary)
        summary_add(session->summary, record);
    if (dd_record_is(record, "row"))
        print_row(record);
    if (alert.kind == ALERT_ERROR && !is_new_error(session, &alert))
        return;
    if (session->sends)
        note_reached(session->outbox, record);
    pass_on(session, &alert);
    if (alert.kind == ALERT_FAILURE || alert.kind == ALERT_ERROR)
        print_alert(&alert);
}

/* An unreadable line may have been a FAIL, so the first one is an alert in its own right. */
static void handle_bad_input(struct session *session, struct dd_error *err)
{
    json_auto_t *record = dd_error_record(err);
    const bool is_usage = err->is_usage;
    dd_report(err);
    if (!is_usage && !session->told_of_bad_input)
        handle(session, record);
    session->told_of_bad_input = true;
}

static void handle_next(struct session *session)
{
    struct dd_error err = {0};
    json_auto_t *record = NULL;
    const int got = dd_input_next(session->input, &record, &err);
    if (got > 0)
        handle(session, record);
    if (got < 0)
        handle_bad_input(session, &err);
    session->at_end = got == 0;
}

/* A record left in the pipe would die with us, so this also runs while a handler is slow. */
static void spool_what_has_come(void *context)
{
    struct session *session = context;
    while (!session->at_end && dd_input_is_ready(session->input) &&
           !outbox_is_full(session->outbox))
        handle_next(session);
}

/* Unlike a filter, this goes on when standard output breaks: the handlers can still be told. */
static void send_all(struct session *session)
{
    struct http_client *client = &session->outbox->dispatcher.client;
    client->while_waiting = spool_what_has_come;
    client->context = session;
    while (!session->at_end) {
        spool_what_has_come(session);
        outbox_send(session->outbox);
        if (!session->at_end)
            handle_next(session);
    }
    outbox_finish(session->outbox);
}

static void raise_alerts(const struct request *request, struct dd_input *input)
{
    const bool has_config = request->config && *request->config;
    auto_outbox outbox = outbox_new(has_config ? request->config : "", request->timeout_seconds);
    auto_summary summary = {0};
    json_auto_t *errors_seen = json_object();
    json_auto_t *outages_told = json_object();
    struct session session = {
        .input = input,
        .outbox = has_config ? &outbox : NULL,
        .sends = has_config && !request->dry_run,
        .summary = request->summary ? &summary : NULL,
        .errors_seen = errors_seen,
        .outages_told = outages_told,
    };
    if (session.sends)
        send_all(&session);
    while (!session.at_end)
        handle_next(&session);
    if (session.summary)
        summary_say(session.summary);
}

static int parse_options(struct request *request, int argc, char **argv, struct dd_error *err)
{
    const struct dd_option options[] = {
        {"config", "DIR|FILE", "where alert_handlers are (default: $DD_CONFIG)", 'C',
         .text = &request->config, .warn_if_replaced = true, .section = "Send alerts:"},
        {"timeout", "DURATION", "the limit on each HTTP request (default: 10s)",
         .seconds = &request->timeout_seconds},

        {"dry-run", NULL, "print alerts, and send nothing", .flag = &request->dry_run,
         .section = "See the results:"},
        {"summary", NULL, "end with a line of totals on standard error", .flag = &request->summary},
        {"report", "FILE", "write one page, FILE.html or FILE.md, and send nothing",
         .text = &request->report, .warn_if_replaced = true},
    };
    const struct dd_command command = {
        .synopsis = "ddalert [OPTION]... [RECORD]...",
        .summary = "Prints an alert for each failure, and sends it to Slack, VictorOps and a "
                   "webhook.\nAlerts that an earlier run could not deliver go first. For example:"
                   "\n\n  ddconf | ddprobe --rows | ddalert --dry-run",
        .options = options,
        .option_count = DD_COUNT(options),
    };
    return dd_options_parse(&command, argc, argv, err);
}

static int run(int argc, char **argv, struct dd_error *err)
{
    struct request request = {.config = getenv("DD_CONFIG"),
                              .timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    const int first = dd_output_choose("text", err) ? -1 : parse_options(&request, argc, argv, err);
    if (first < 0 || dd_signals_catch(err))
        return -1;
    if (request.timeout_seconds < 1 || request.timeout_seconds > LONGEST_TIMEOUT_SECONDS)
        return dd_refuse(err, "--timeout: must be from 1s to 1h");
    dd_auto_input input = {
        .arguments = argv + first, .argument_count = argc - first, .drain_seconds = DRAIN_SECONDS};
    if (request.report)
        return report_write(request.report, request.summary, &input, err);
    raise_alerts(&request, &input);
    return 0;
}

int main(int argc, char **argv)
{
    dd_program_start("ddalert");
    struct dd_error err = {0};
    if (run(argc, argv, &err))
        dd_report(&err);
    return dd_exit_status();
}
