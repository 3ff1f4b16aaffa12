#include "ddalert/summary.h"

#include "ddalert/wording.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

static const struct {
    const char *one, *many;
} words[OUTCOME_COUNT] = {
    [OUTCOME_PASSED] = {.one = "passed", .many = "passed"},
    [OUTCOME_RECOVERED] = {.one = "recovered", .many = "recovered"},
    [OUTCOME_ACCEPTED] = {.one = "accepted", .many = "accepted"},
    [OUTCOME_FAILED] = {.one = "failed", .many = "failed"},
    [OUTCOME_STILL_FAILING] = {.one = "still fails", .many = "still fail"},
    [OUTCOME_ERROR] = {.one = "could not be compared", .many = "could not be compared"},
    [OUTCOME_PENDING] = {.one = "is pending", .many = "are pending"},
    [OUTCOME_SKIPPED] = {.one = "skipped", .many = "skipped"},
    [OUTCOME_UNRECORDED] = {.one = "could not be recorded", .many = "could not be recorded"},
};

static enum outcome outcome_of(const json_t *record)
{
    const bool follows_failure =
        dd_json_text(record, "run_id") &&
        (dd_json_text(record, "rerun_of_run_id") || dd_json_text(record, "previous_status"));
    if (dd_json_text(record, "error"))
        return OUTCOME_UNRECORDED;
    if (dd_record_is(record, "acceptance"))
        return OUTCOME_ACCEPTED;
    switch (dd_status_of(record)) {
    case DD_PASS:
        return follows_failure ? OUTCOME_RECOVERED : OUTCOME_PASSED;
    case DD_FAIL:
        return follows_failure ? OUTCOME_STILL_FAILING : OUTCOME_FAILED;
    case DD_PENDING:
        return OUTCOME_PENDING;
    case DD_SKIPPED:
        return OUTCOME_SKIPPED;
    default:
        return OUTCOME_ERROR;
    }
}

/* A failure's notes are in its alert. A PASS has none, and its notes say what it left out. */
static void say_notes(const struct alert *pass)
{
    dd_json_each(pass->notes, note)
        if (json_is_string(note))
            dd_say("note: %s: %s", pass->subject, json_string_value(note));
}

void summary_add(struct summary *summary, const json_t *record)
{
    summary->program_errors += dd_record_is(record, "error");
    if (!dd_record_is(record, "result") && !dd_record_is(record, "acceptance"))
        return;
    summary->counts[outcome_of(record)]++;
    const struct alert alert = alert_decode(record);
    if (alert.status == DD_PASS)
        say_notes(&alert);
    if (!summary->blocked)
        summary->blocked = json_object();
    if (alert_is_blocked(&alert))
        dd_json_set_text(summary->blocked, alert.subject,
                         dd_json_text(alert.coverage, "blocking_run_id"));
    else if (json_is_object(alert.coverage))
        dd_json_remove(summary->blocked, alert.subject);
}

static void add_blockage(struct dd_buf *line, json_t *blocked)
{
    const size_t count = json_object_size(blocked);
    if (count > 1)
        dd_buf_addf(line, "; %zu checks are blocked: see ddplan --blocking", count);
    if (count != 1)
        return;
    void *only = json_object_iter(blocked);
    const char *run_id = json_string_value(json_object_iter_value(only));
    dd_auto_buf rerun = {0};
    wording_rerun_all(&rerun, "--check", json_object_iter_key(only));
    if (!run_id) {
        dd_buf_add(line, "; still blocked: see ddplan --coverage");
        return;
    }
    dd_buf_addf(line, "; blocked by run %s", run_id);
    if (rerun.length)
        dd_buf_addf(line, "; to rerun all that block: %s", rerun.data);
}

void summary_say(const struct summary *summary)
{
    dd_auto_buf line = {0};
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const size_t count = summary->counts[outcome];
        if (!count)
            continue;
        dd_buf_separate(&line, ", ");
        dd_buf_addf(&line, "%zu %s", count, count == 1 ? words[outcome].one : words[outcome].many);
    }
    if (!line.length)
        dd_buf_add(&line, summary->program_errors ? "nothing was compared" : "nothing to do");
    else if (summary->program_errors)
        dd_buf_add(&line, "; errors may have kept others from running");
    add_blockage(&line, summary->blocked);
    dd_say("%s", line.data);
}

void summary_free(struct summary *summary)
{
    json_decref(summary->blocked);
}
