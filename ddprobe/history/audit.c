#include "ddprobe/history/audit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/scan/scope.h"
#include "libcommon/backend/claim.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"

static int recall(struct audit *audit, const json_t *record, struct claims *claims,
                  struct dd_error *err)
{
    struct dd_backend *backend = claims_backend(claims, err);
    audit->recalled_at = dd_clock();
    json_auto_t *recalled = backend ? dd_backend_recall_fingerprints(backend, record, err) : NULL;
    if (!recalled || fingerprints_open(&audit->fingerprints, recalled,
                                       dd_lag_allowance(&audit->job->definition), err))
        return -1;
    audit->has_fingerprints = true;
    return 0;
}

int audit_begin(struct audit *audit, const struct dd_job *job, const json_t *record,
                struct claims *claims, const struct verdict *verdict, struct dd_error *err)
{
    audit->job = job;
    audit->verdict = verdict;
    if (job->definition.strict)
        return 0;
    if (claims->run_id)
        return recall(audit, record, claims, err);
    struct dd_error missed = {0};
    if (dd_json_flag(record, "inspect") && recall(audit, record, claims, &missed))
        dd_say("warning: stuck rows will pass as in flight: %s", missed.message);
    return 0;
}

/* A row that came and went since the cutoff. If it stays, the cutoff will pass it. */
static bool is_recent_extra(const struct audit *audit, const struct difference *difference)
{
    const struct version *target = &difference->version[DD_TARGET];
    const dd_instant cutoff = audit->verdict->cutoff;
    return audit->job->reads_recent && difference->finding == FOUND_EXTRA && target->rows == 1 &&
           cutoff != DD_NO_INSTANT && target->time >= cutoff && target->time < scope_present();
}

static bool is_excused(void *context, const struct difference *difference)
{
    struct audit *audit = context;
    enum recurrence recurrence = RECURRENCE_NONE;
    if (audit->has_fingerprints &&
        fingerprints_see(&audit->fingerprints, difference, &recurrence, &audit->failure))
        return false;
    if (is_recent_extra(audit, difference))
        return true;
    audit->stuck += recurrence == RECURRENCE_STUCK;
    audit->new_since += recurrence == RECURRENCE_NEW;
    return recurrence == RECURRENCE_NONE ? finding_is_lag(difference->finding)
                                         : recurrence == RECURRENCE_NEW;
}

struct witness audit_witness(struct audit *audit)
{
    return (struct witness){.see = is_excused, .context = audit};
}

static void say_stuck(int64_t stuck, struct verdict *verdict)
{
    struct dd_buf headline = {0};
    if (verdict->headline)
        dd_buf_addf(&headline, "%s; ", verdict->headline);
    dd_buf_addf(&headline, "the copy is stuck: %" PRId64 " %s not moved since an earlier audit",
                stuck, stuck == 1 ? "row has" : "rows have");
    free(verdict->headline);
    verdict->headline = headline.data;
}

/* Totals that agree need no search; totals that differ without one leave the rows unknown. */
static bool saw_every_difference(const struct audit *audit, const struct verdict *verdict)
{
    if (audit->failure.exit || verdict->findings.truncated)
        return false;
    return verdict->searched ? findings_are_complete(&verdict->findings)
                             : verdict_status(verdict) == DD_PASS;
}

/* If they are not stored, the earlier ones stay, and the backend lets no excuse end a failure. */
static void store(struct audit *audit, struct claims *claims, const struct verdict *verdict)
{
    struct fingerprints *fingerprints = &audit->fingerprints;
    const double seconds = dd_clock() - audit->recalled_at;
    json_auto_t *seen = fingerprints_close(fingerprints, saw_every_difference(audit, verdict),
                                           fingerprints->now + (dd_instant)(seconds * DD_SECOND));
    dd_json_set_text(seen, "run_id", claims->run_id);
    struct dd_error missed = {0};
    if (dd_backend_store_fingerprints(claims->backend, seen, &missed))
        dd_say("warning: cannot store the audit's fingerprints: %s", missed.message);
}

void audit_end(struct audit *audit, struct claims *claims, struct verdict *verdict)
{
    if (audit->failure.exit)
        dd_say("warning: rows were taken for drift: %s", audit->failure.message);
    if (audit->stuck)
        say_stuck(audit->stuck, verdict);
    if (audit->new_since && verdict_status(verdict) == DD_PASS) {
        dd_auto_free char *note =
            dd_format("proven as of %.19sZ, since the differences seen then have gone; %" PRId64
                      " new ones are left to the next audit",
                      dd_instant_text(audit->fingerprints.confirms).text, audit->new_since);
        dd_json_append(verdict->notes, dd_json_string(note));
    }
    if (audit->has_fingerprints && claims->run_id && verdict_status(verdict) != DD_ERROR)
        store(audit, claims, verdict);
}

void audit_annotate(const struct audit *audit, json_t *result)
{
    json_t *rows = json_object_get(result, "rows");
    if (audit->stuck && rows)
        dd_json_set(rows, "stuck", json_integer(audit->stuck));
    if (audit->new_since && dd_status_of(result) == DD_PASS)
        dd_json_set_text(result, "proven_as_of",
                         dd_instant_text(audit->fingerprints.confirms).text);
}

void audit_free(struct audit *audit)
{
    fingerprints_free(&audit->fingerprints);
}
