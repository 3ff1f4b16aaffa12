#include "ddprobe/history/overlap.h"

#include <sys/param.h>

#include "ddprobe/scan/sample.h"

static int read_firsts(void *context, const struct scope *scope,
                       struct dd_session *const sessions[DD_SIDES], struct dd_error *err)
{
    dd_instant *first = context;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (sample_time_edge(scope, side, sessions[side], false, DD_NO_INSTANT, scope->cutoff,
                             &first[side], err))
            return -1;
    return 0;
}

static int find(const struct run *run, dd_instant *start, bool *sides_differ, struct dd_error *err)
{
    dd_instant first[DD_SIDES] = {DD_NO_INSTANT, DD_NO_INSTANT};
    const struct scope_visitor visitor = {.visit = read_firsts, .context = first};
    if (compare_visit_scope(run, &visitor, err))
        return -1;
    const bool has_overlap = first[DD_SOURCE] != DD_NO_INSTANT && first[DD_TARGET] != DD_NO_INSTANT;
    *start = has_overlap ? MAX(first[DD_SOURCE], first[DD_TARGET]) : DD_NO_INSTANT;
    *sides_differ = has_overlap && first[DD_SOURCE] != first[DD_TARGET];
    return 0;
}

int overlap_find(const struct run *run, dd_instant *start, struct dd_error *err)
{
    bool sides_differ = false;
    return find(run, start, &sides_differ, err);
}

static bool is_connected(const struct connections *connections)
{
    for (size_t i = 0; i < connections->count; i++)
        if (!connections->each[i].session->worker)
            return false;
    return true;
}

/* The search stops at its limit, so only a comparison of the overlap can vouch for the rest. */
void overlap_explain_failure(const struct run *run, struct verdict *verdict)
{
    struct dd_error ignored = {0};
    struct dd_job job = *run->job;
    const struct run narrowed = {
        .job = &job, .connections = run->connections, .tables = run->tables};
    bool sides_differ = false;
    if (verdict->headline || !is_connected(run->connections) ||
        find(run, &job.window_start, &sides_differ, &ignored) || !sides_differ)
        return;
    job.definition.limit = 1;
    struct verdict rest DD_CLEANUP(verdict_free) = {0};
    verdict_init(&rest, &job.definition);
    compare(&narrowed, &rest);
    if (verdict_status(&rest) == DD_PASS)
        verdict->headline =
            dd_strdup("only rows older than the later of the two sides' first timestamps differ; "
                      "to leave them out, set initial_full_scan: overlap");
}
