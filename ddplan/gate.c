/*
 * The gate is open only if no reason closes it, and every reason is put in words here. The backend
 * supplies those that follow from the runs. This adds what needs a schedule and a clock: a proof is
 * stale once its schedule should have renewed it twice over. One renewal may be missing in a
 * healthy check, since a run can be under way, or PENDING until the next.
 */
#include "ddplan/gate.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/time/cron.h"
#include "libcommon/time/duration.h"

#define HOUR (3600 * DD_SECOND)

/* Each time is DD_NO_INSTANT where the check has none. */
struct gate {
    const json_t *coverage;
    struct dd_definition definition;
    dd_instant now, watermark, audited_at, proven_at, pending_since;
    int64_t audit_period_seconds;
    int64_t stale_by, audit_stale_by; /* seconds, and 0 or less while it is fresh */
    bool never_audited;               /* though the request demands an audit */
    bool failure_is_told;
};

static int64_t seconds_since(const struct gate *gate, dd_instant time)
{
    return (gate->now - time) / DD_SECOND;
}

/* `first` and `second` are when the next two runs after the proof were due. */
static int64_t overdue_by(const struct gate *gate, dd_instant first, dd_instant second)
{
    const dd_instant deadline = MAX(second + (second - first) / 2, first + HOUR);
    return seconds_since(gate, deadline) - dd_lag_allowance(&gate->definition);
}

static int overdue_by_cron(const struct gate *gate, const char *frequency, dd_instant proof,
                           int64_t *seconds, struct dd_error *err)
{
    struct dd_cron cron = {0};
    if (dd_cron_parse(frequency, &cron, err))
        return -1;
    const dd_instant first = dd_cron_next(&cron, proof);
    *seconds = overdue_by(gate, first, dd_cron_next(&cron, first));
    return 0;
}

static int judge_watermark(struct gate *gate, const struct request *request, struct dd_error *err)
{
    const struct dd_definition *definition = &gate->definition;
    if (request->max_age >= 0 && gate->watermark != DD_NO_INSTANT)
        gate->stale_by = seconds_since(gate, gate->watermark) - request->max_age;
    if (request->max_age >= 0 || !definition->frequency)
        return 0;
    dd_instant slot = gate->pending_since;
    if (gate->watermark != DD_NO_INSTANT)
        slot = gate->watermark + definition->window_end_seconds * DD_SECOND;
    if (slot == DD_NO_INSTANT)
        return 0;
    return overdue_by_cron(gate, definition->frequency, slot, &gate->stale_by, err);
}

static int judge_audit(struct gate *gate, const struct request *request, struct dd_error *err)
{
    const struct dd_definition *definition = &gate->definition;
    const dd_instant proof =
        gate->proven_at != DD_NO_INSTANT ? gate->proven_at : gate->pending_since;
    if (request->max_audit_age >= 0) {
        gate->never_audited = gate->audited_at == DD_NO_INSTANT;
        if (gate->proven_at != DD_NO_INSTANT)
            gate->audit_stale_by = seconds_since(gate, gate->proven_at) - request->max_audit_age;
        return 0;
    }
    /* Without windows the audit is the watermark, so --max-age speaks for it too. */
    if (proof == DD_NO_INSTANT ||
        (definition->frequency ? definition->audits_off : request->max_age >= 0))
        return 0;
    if (definition->audit_frequency)
        return overdue_by_cron(gate, definition->audit_frequency, proof, &gate->audit_stale_by,
                               err);
    const dd_instant period = gate->audit_period_seconds * DD_SECOND;
    gate->audit_stale_by = overdue_by(gate, proof + period, proof + 2 * period);
    return 0;
}

static int gate_open(struct gate *gate, const json_t *row, const struct request *request,
                     struct dd_error *err)
{
    const json_t *coverage = json_object_get(row, "coverage");
    const json_t *definition = json_object_get(row, "definition");
    *gate = (struct gate){.coverage = coverage,
                          .audit_period_seconds = dd_json_integer(row, "audit_period", 86400),
                          .failure_is_told = dd_json_flag(row, "failure_is_told")};
    if (dd_record_instant(row, "now", &gate->now, err) ||
        dd_record_instant(coverage, "verified_through", &gate->watermark, err) ||
        dd_record_instant(coverage, "audited_at", &gate->audited_at, err) ||
        dd_record_instant(coverage, "proven_at", &gate->proven_at, err) ||
        dd_record_instant(coverage, "pending_since", &gate->pending_since, err))
        return -1;
    if (!dd_json_text(coverage, "verified_at"))
        gate->watermark = DD_NO_INSTANT;
    if (definition && (dd_definition_decode(definition, &gate->definition, err) ||
                       judge_watermark(gate, request, err) || judge_audit(gate, request, err)))
        return dd_wrap(err, "%s", dd_json_text(coverage, "full_check_name"));
    return 0;
}

static bool has_status(const struct gate *gate, const char *status)
{
    return dd_text_is(dd_json_text(gate->coverage, "coverage_status"), status);
}

static bool is_stale(const struct gate *gate)
{
    return gate->stale_by > 0 || gate->audit_stale_by > 0;
}

static struct dd_buf *next(struct dd_buf *reasons)
{
    dd_buf_separate(reasons, "; ");
    return reasons;
}

static void add_blocker(struct dd_buf *out, const struct gate *gate)
{
    const json_t *coverage = gate->coverage;
    const char *run_id = dd_json_text(coverage, "blocking_run_id");
    const bool by_audit = dd_text_is(run_id, dd_json_text_or(coverage, "audit_run_id", ""));
    if (run_id)
        dd_buf_addf(next(out), "%s in %s %s", dd_json_text(coverage, "blocking_status"),
                    by_audit ? "audit" : "run", run_id);
    else if (!dd_json_flag(coverage, "verifies_rows"))
        dd_buf_add(next(out), "compares neither row_count nor row_checksum, so verifies no rows");
    else if (has_status(gate, "BLOCKED"))
        dd_buf_add(next(out), "a gap that no finished window covers");
    else if (has_status(gate, "PENDING") && gate->pending_since == DD_NO_INSTANT &&
             gate->audited_at == DD_NO_INSTANT)
        dd_buf_add(next(out), "no run has finished");
    else if (has_status(gate, "PENDING") && gate->definition.frequency)
        dd_buf_add(next(out), "no window has passed");

    const int64_t revision = dd_json_integer(coverage, "inherited_from", 0);
    if (revision)
        dd_buf_addf(next(out),
                    "revision %" PRId64
                    " has unresolved failures: remediate or accept them, or pass an audit",
                    revision);
}

/* Where a failure or the lack of any run explains it, that no audit has passed is no news. */
static void add_missing_audit(struct dd_buf *out, const struct gate *gate,
                              const struct request *request)
{
    const json_t *coverage = gate->coverage;
    const int64_t parts = dd_json_integer(coverage, "parts", 0);
    const bool needs_audit =
        !gate->definition.audits_off || !gate->definition.frequency || request->max_audit_age >= 0;
    if (dd_json_text(coverage, "moved_at"))
        dd_buf_add(
            next(out),
            "the source or the target is now another database, and no audit has passed since");
    else if (gate->never_audited)
        dd_buf_add(next(out), "never audited");
    else if (needs_audit && gate->proven_at == DD_NO_INSTANT && !out->length)
        dd_buf_add(out, "no audit has proven the table yet");
    else
        return;
    if (parts > 1 && dd_json_integer(coverage, "parts_due", 0))
        dd_buf_addf(out, " (%" PRId64 " of its parts done)",
                    parts - dd_json_integer(coverage, "parts_due", 0));
}

static void add_reasons(struct dd_buf *out, const struct gate *gate, const struct request *request)
{
    if (dd_json_text(gate->coverage, "check_id")) {
        add_blocker(out, gate);
        add_missing_audit(out, gate, request);
    }
    if (dd_json_flag(gate->coverage, "unread"))
        dd_buf_add(next(out),
                   "the last import could not read its tap's file; 'ddconf --validate' says why");
    if (gate->stale_by > 0) {
        dd_buf_add(next(out), "stale by ");
        dd_duration_format_rough(out, gate->stale_by);
    }
    if (gate->audit_stale_by > 0) {
        dd_buf_add(next(out), "audit overdue by ");
        dd_duration_format_rough(out, gate->audit_stale_by);
    }
    if (gate->pending_since == DD_NO_INSTANT || !out->length ||
        (dd_json_text(gate->coverage, "blocking_run_id") && !is_stale(gate)))
        return;
    dd_buf_addf(next(out), "pending since %.19sZ: rows that no timestamp can date %s",
                dd_instant_text(gate->pending_since).text,
                is_stale(gate) ? "keep changing, and their copy has not been seen to catch up"
                               : "differ, and will be compared again");
}

static json_t *age(const struct gate *gate, dd_instant time)
{
    return time == DD_NO_INSTANT ? json_null() : json_integer(seconds_since(gate, time));
}

json_t *gate_judge(const json_t *row, const struct request *request, const json_t *objections,
                   struct dd_error *err)
{
    struct gate gate;
    if (gate_open(&gate, row, request, err))
        return NULL;
    const char *check = dd_json_text(gate.coverage, "full_check_name");
    dd_auto_buf reasons = {0};
    add_reasons(&reasons, &gate, request);
    if (dd_json_text(objections, check))
        dd_buf_add(next(&reasons), dd_json_text(objections, check));

    json_t *record = dd_record_new("coverage");
    if (json_object_update(record, json_object_get(row, "coverage")))
        dd_out_of_memory();
    dd_json_set_text(record, "check", check);
    dd_json_set(record, "age_seconds", age(&gate, gate.watermark));
    dd_json_set(record, "audit_age_seconds", age(&gate, gate.audited_at));
    dd_json_set(record, "stale", json_boolean(gate.stale_by > 0));
    dd_json_set(record, "audit_stale", json_boolean(gate.audit_stale_by > 0 || gate.never_audited));
    dd_json_set(record, "windows_only", json_boolean(gate.definition.audits_off));
    dd_json_set(record, "ok", json_boolean(!reasons.length && has_status(&gate, "CONTIGUOUS")));
    dd_json_set_text(record, "reason", reasons.data);
    return record;
}

/* Why a gate is closed with nobody told. A check that is new, or catches up, needs nobody yet. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_OF_WINDOWS, /* it ends if the watermark moves */
    TROUBLE_BEYOND_WINDOWS,
};

static enum trouble trouble_of(const struct gate *gate, bool is_catching_up)
{
    const json_t *coverage = gate->coverage;
    if (dd_json_flag(coverage, "unread"))
        return TROUBLE_BEYOND_WINDOWS;
    if (gate->failure_is_told)
        return TROUBLE_NONE;

    /* A FAIL awaits its confirmation in vain if its revision is retired, or its repeats pend. */
    const bool is_pending = gate->pending_since != DD_NO_INSTANT;
    if (dd_json_integer(coverage, "inherited_from", 0) || (is_pending && gate->audit_stale_by > 0))
        return TROUBLE_BEYOND_WINDOWS;
    if (is_pending && gate->stale_by > 0)
        return TROUBLE_OF_WINDOWS;
    if (dd_json_text(coverage, "blocking_run_id") || dd_json_integer(coverage, "unresolved", 0))
        return TROUBLE_NONE;

    if (dd_json_text(coverage, "moved_at") || gate->audit_stale_by > 0)
        return TROUBLE_BEYOND_WINDOWS;
    if (!is_catching_up && (gate->stale_by > 0 || has_status(gate, "BLOCKED")))
        return TROUBLE_OF_WINDOWS;
    return TROUBLE_NONE;
}

int gate_news(const json_t *row, const struct request *request, const json_t *catching_up,
              json_t **news, struct dd_error *err)
{
    static const char *const copied[] = {"tap_id", "target_id", "verified_through", "proven_at"};
    struct gate gate;
    if (gate_open(&gate, row, request, err))
        return -1;
    const char *check = dd_json_text(gate.coverage, "full_check_name");
    dd_auto_buf reasons = {0};
    add_reasons(&reasons, &gate, request);
    const enum trouble trouble = trouble_of(&gate, dd_json_flag(catching_up, check));
    if (dd_json_flag(row, "announced") ? reasons.length > 0 : trouble == TROUBLE_NONE)
        return 0;
    *news = dd_record_new("gate");
    dd_json_set_text(*news, "check", check);
    for (size_t i = 0; i < DD_COUNT(copied); i++)
        dd_json_set_text(*news, copied[i], dd_json_text(gate.coverage, copied[i]));
    if (trouble == TROUBLE_BEYOND_WINDOWS)
        dd_json_set(*news, "beyond_windows", json_true());
    dd_json_set(*news, "ok", json_boolean(!reasons.length));
    dd_json_set_text(*news, "reason", reasons.data);
    return 0;
}
