/*
 * Each worker is a thread with a probe of its own, whose connections last from table to table.
 * The workers take tables from one list, the largest first, so that none is left with a long
 * scan at the end. What they share is touched only while the output is held.
 *
 * Every listed table yields exactly one result, even if it was never reached because a connection
 * was lost. The summary comes only after the last of them. So a stream that lacks its summary was
 * cut short, and one that has it leaves no table out.
 */
#include "ddprobe/schema/run.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/output/result.h"
#include "ddprobe/output/text.h"
#include "ddprobe/probe.h"
#include "ddprobe/schema/fitting.h"
#include "ddprobe/schema/summary.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/zone.h"

/* For the progress bar: reading a table's catalog takes about as long as this many rows. */
enum {
    ROWS_PER_TABLE = 3000
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    struct supervisor supervisor;
    struct probe probe;

    const struct listed_table *table; /* NULL once its result is in */
    double fraction;                  /* of that table that is done */
    int64_t rows;
    const char *note; /* for that table's result, or NULL */
};

struct crew {
    const struct request *request;
    struct listing listing;
    struct worker *workers;
    size_t worker_count;

    size_t next; /* in the listing */
    struct summary summary;
    json_t *used_names; /* see fit_request() */
    double total_weight, done_weight;
    struct progress progress;
    double draw_at;
    char activity[64];
};

static double weight_of(const struct listed_table *table)
{
    return (double)table->rows + ROWS_PER_TABLE;
}

static void draw_progress(struct crew *crew)
{
    double done = crew->done_weight;
    crew->progress.rows = crew->summary.rows;
    for (size_t i = 0; i < crew->worker_count; i++) {
        const struct worker *worker = &crew->workers[i];
        if (worker->table) {
            done += worker->fraction * weight_of(worker->table);
            crew->progress.rows += worker->rows;
        }
    }
    crew->progress.fraction = done / crew->total_weight;
    (void)snprintf(crew->activity, sizeof crew->activity, "%zu of %zu tables",
                   summary_count(&crew->summary), crew->listing.count);
    progress_draw(&crew->progress);
}

/* Clears the line for other text, and lets the bar go on afterwards. */
static void wipe_progress(struct crew *crew)
{
    struct progress wiped = crew->progress;
    progress_end(&wiped);
    crew->progress.on_screen = false;
}

static void tick(void *context, const struct progress *progress)
{
    struct worker *worker = context;
    struct crew *crew = worker->crew;
    dd_output_hold();
    /* The search for rows starts a progress of its own, and the bar must not go back. */
    if (progress->fraction > worker->fraction && progress->fraction <= 1) {
        worker->fraction = progress->fraction;
        worker->rows = progress->rows;
    }
    if (dd_clock() >= crew->draw_at) {
        crew->draw_at = dd_clock() + 0.1;
        draw_progress(crew);
    }
    dd_output_release();
}

static void take_result(void *context, json_t *result)
{
    struct worker *worker = context;
    struct crew *crew = worker->crew;
    result_add_sentence(result, "notes", worker->note);
    dd_output_hold();
    summary_add(&crew->summary, result);
    crew->done_weight += weight_of(worker->table);
    worker->table = NULL;
    /* Text waits for the end, where failures come first, unless rows go with it. */
    const bool has_rows = request_shows_rows(crew->request) && dd_status_of(result) != DD_PASS;
    if (!dd_output_is_text() || has_rows) {
        wipe_progress(crew);
        report(result);
    }
    dd_output_release();
}

static void compare_table(struct worker *worker, const struct listed_table *table)
{
    struct crew *crew = worker->crew;
    json_auto_t *definition = listing_definition(&crew->listing, table, crew->request);
    if (!table->name[DD_TARGET]) {
        json_auto_t *result = result_of_absent_table(definition);
        take_result(worker, result);
        if (crew->request->repair_sql)
            dd_exit_raise(DD_EXIT_ERROR); /* no statement makes up for a whole table */
        return;
    }
    const struct dd_table_name names[] = {listing_name(&crew->listing, table, DD_SOURCE),
                                          listing_name(&crew->listing, table, DD_TARGET)};
    struct fitted fitted DD_CLEANUP(fitted_free) = {0};
    fit_request(&fitted, crew->request, &worker->probe, names, crew->used_names);
    worker->probe.request = &fitted.request;
    worker->note = fitted.note;

    struct dd_error err = {0};
    const bool failed = probe_record(definition, &worker->probe, &err) != 0;
    if (!failed)
        dd_fail(&err, "not compared, since a connection could not be made");
    if (worker->table && (failed || !crew->request->explain)) {
        json_auto_t *result = result_of_error(definition, &err);
        take_result(worker, result);
    } else if (failed) {
        dd_report(&err);
    }
    worker->probe.request = crew->request;
    worker->note = NULL;
}

static const struct listed_table *take_table(struct worker *worker)
{
    struct crew *crew = worker->crew;
    dd_output_hold();
    const bool done = crew->next == crew->listing.count || dd_stop_signal() || dd_output_broken();
    const struct listed_table *table = done ? NULL : &crew->listing.tables[crew->next++];
    worker->table = table;
    worker->fraction = 0;
    worker->rows = 0;
    dd_output_release();
    return table;
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (const struct listed_table *table = NULL; (table = take_table(worker));)
        compare_table(worker, table);
    dd_pool_free(&worker->probe.pool);
    return NULL;
}

static void init_worker(struct worker *worker, struct crew *crew)
{
    worker->crew = crew;
    worker->supervisor = (struct supervisor){.tick = tick, .take = take_result, .context = worker};
    probe_init(&worker->probe, crew->request);
    worker->probe.supervisor = &worker->supervisor;
    worker->probe.pool.keep_exclusive = true;
}

/* The first worker is this thread, so a thread that cannot be started only costs time. */
static void work_together(struct crew *crew)
{
    const size_t wanted = MIN(crew->worker_count, crew->listing.count);
    size_t started = 1;
    for (; started < wanted; started++) {
        struct worker *worker = &crew->workers[started];
        /* A named connection is resolved by running ddconf, and once is enough. */
        worker->probe.pool.settings = json_deep_copy(crew->workers[0].probe.pool.settings);
        const int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            dd_say("warning: only %zu tables at a time: %s", started, strerror(failure));
            break;
        }
    }
    (void)work(&crew->workers[0]);
    for (size_t i = 1; i < started; i++)
        (void)pthread_join(crew->workers[i].thread, NULL);
}

static int list_tables(struct crew *crew, struct dd_error *err)
{
    struct dd_pool *pool = &crew->workers[0].probe.pool;
    struct dd_session *sessions[DD_SIDES];
    if (dd_pool_take(pool, crew->request->url, DD_SIDES, sessions, err) ||
        listing_read(&crew->listing, crew->request, sessions, err))
        return -1;
    dd_pool_return(pool);
    for (size_t i = 0; i < crew->listing.count; i++)
        crew->total_weight += weight_of(&crew->listing.tables[i]);
    return 0;
}

/* Loading a zone changes the environment, which is safe only before the threads start. */
static int load_zones(const struct request *request, struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (request->zone[side] && !dd_zone_find(request->zone[side], err))
            return dd_wrap(err, "--%s-zone", dd_side_names[side]);
    return 0;
}

static void crew_free(struct crew *crew)
{
    for (size_t i = 0; i < crew->worker_count; i++)
        probe_free(&crew->workers[i].probe);
    free(crew->workers);
    listing_free(&crew->listing);
    summary_free(&crew->summary);
    json_decref(crew->used_names);
}

int schema_run(const struct request *request, struct dd_error *err)
{
    struct crew crew DD_CLEANUP(crew_free) = {
        .request = request,
        .workers = dd_alloc((size_t)request->jobs, sizeof *crew.workers),
        .worker_count = (size_t)request->jobs,
        .used_names = json_object(),
    };
    for (size_t i = 0; i < crew.worker_count; i++)
        init_worker(&crew.workers[i], &crew);
    if (load_zones(request, err) || summary_init(&crew.summary, request, &crew.listing, err) ||
        list_tables(&crew, err))
        return -1;

    progress_begin(&crew.progress, crew.activity);
    work_together(&crew);
    progress_end(&crew.progress);

    if (dd_stop_signal() || dd_output_broken()) {
        summary_print_tables(&crew.summary);
        return dd_fail(err, "interrupted after %zu of %zu tables", summary_count(&crew.summary),
                       crew.listing.count);
    }
    warn_of_unused_names(request, crew.used_names);
    summary_print_tables(&crew.summary);
    if (!request->explain)
        summary_print(&crew.summary);
    return 0;
}
