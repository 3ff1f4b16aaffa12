#include "ddprobe/history/overlap.h"

#include <sys/param.h>

#include "ddprobe/scan/sample.h"
#include "libcommon/core/json.h"

static bool is_first_window(const struct dd_job *job)
{
    return job->definition.initial_full_scan && job->window_start == DD_NO_INSTANT &&
           job->window_end != DD_NO_INSTANT;
}

static int find(const struct comparison *whole, dd_instant *start, bool *sides_differ,
                struct dd_error *err)
{
    dd_instant first[DD_SIDES] = {DD_NO_INSTANT, DD_NO_INSTANT};
    for (enum dd_side side = 0; whole->has_scope && side < DD_SIDES; side++)
        if (sample_time_edge(&whole->scope, side, run_session(&whole->run, side), false,
                             DD_NO_INSTANT, whole->scope.cutoff, &first[side], err))
            return -1;
    const bool has_overlap = first[DD_SOURCE] != DD_NO_INSTANT && first[DD_TARGET] != DD_NO_INSTANT;
    *start = has_overlap ? MAX(first[DD_SOURCE], first[DD_TARGET]) : DD_NO_INSTANT;
    *sides_differ = has_overlap && first[DD_SOURCE] != first[DD_TARGET];
    return 0;
}

void overlap_open(struct overlap *overlap, struct comparison *comparison, const struct run *run)
{
    *overlap = (struct overlap){.job = *run->job};
    comparison_open(comparison, run);
    if (!is_first_window(run->job) || !run->job->definition.initial_overlap)
        return;
    struct dd_error err = {0};
    bool sides_differ = false;
    if (find(comparison, &overlap->job.window_start, &sides_differ, &err)) {
        verdict_on_error(&comparison->verdict, &err);
        comparison->has_scope = false;
    }
    overlap->was_found = overlap->job.window_start != DD_NO_INSTANT;
    if (!overlap->was_found)
        return;
    struct run narrowed = *run;
    narrowed.job = &overlap->job;
    comparison_free(comparison);
    *comparison = (struct comparison){0};
    comparison_open(comparison, &narrowed);
}

void overlap_annotate(const struct overlap *overlap, json_t *result)
{
    if (overlap->was_found)
        dd_json_set_text(result, "overlap_start", dd_instant_text(overlap->job.window_start).text);
}

/* The search stops at its limit, so only a comparison of the overlap can vouch for the rest. */
void overlap_explain_failure(struct comparison *whole)
{
    struct dd_error ignored = {0};
    struct dd_job job = *whole->run.job;
    bool sides_differ = false;
    if (!is_first_window(&job) || job.definition.initial_overlap || !whole->has_scope ||
        verdict_status(&whole->verdict) != DD_FAIL)
        return;
    if (whole->verdict.headline || find(whole, &job.window_start, &sides_differ, &ignored) ||
        !sides_differ)
        return;
    job.definition.limit = 1;
    struct dd_table tables[DD_SIDES] = {0}; /* `whole` still borrows from its own */
    const struct run narrowed = {
        .job = &job, .connections = whole->run.connections, .tables = tables};
    struct comparison rest = {0};
    comparison_open(&rest, &narrowed);
    compare(&rest);
    if (verdict_status(&rest.verdict) == DD_PASS)
        whole->verdict.headline =
            dd_strdup("only rows older than the later of the two sides' first timestamps differ; "
                      "to leave them out, set initial_full_scan: overlap");
    comparison_free(&rest);
    dd_table_free(&tables[DD_SOURCE]);
    dd_table_free(&tables[DD_TARGET]);
}
