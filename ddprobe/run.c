/*
 * A run is a crew of workers, each with a probe whose connections last from table to table. One
 * worker takes records, and the tables of --table, in their order. A whole schema is shared among
 * several threads, the largest table first, so that none is left with a long scan at the end. What
 * the workers share is touched only while the output is held.
 *
 * Every table of a schema yields exactly one result, even if it was never reached because a
 * connection was lost. The summary comes only after the last of them. So a stream that lacks its
 * summary was cut short, and one that has it leaves no table out.
 */
#include "ddprobe/run.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/columns/fitting.h"
#include "ddprobe/members.h"
#include "ddprobe/output/losses.h"
#include "ddprobe/output/result.h"
#include "ddprobe/output/summary.h"
#include "ddprobe/output/text.h"
#include "ddprobe/probe.h"
#include "libcommon/catalog/agenda.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/signals.h"
#include "libcommon/record/manifest.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"
#include "libcommon/time/zone.h"

/* For the progress bar: reading a table's catalog takes about as long as this many rows. */
enum {
    ROWS_PER_TABLE = 3000
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    struct dd_watch watch;
    struct probe probe;
    double weight, fraction; /* of the listed table in hand, and how much of that is done */
    int64_t rows;
};

struct crew {
    const struct request *request;
    struct worker *workers;
    size_t worker_count;
    struct repair repair;

    /* The rest serves a whole schema. */
    struct dd_listing listing;
    struct dd_agenda *agendas[DD_SIDES];
    size_t next;            /* in the listing */
    struct survey *surveys; /* one for each schema, and an empty one for large objects; or NULL */
    struct summary summary;
    double total_weight, done_weight;
    struct progress progress;
    double draw_at;
    char activity[64];
};

static bool must_stop(void)
{
    return dd_stop_signal() || dd_output_broken();
}

/* One bar stands for all the tables of a schema. */
static void draw_progress(struct worker *worker)
{
    struct crew *crew = worker->crew;
    const struct progress *own = &worker->probe.progress;
    /* The search for rows starts a progress of its own, and the bar must not go back. */
    if (own->fraction > worker->fraction && own->fraction <= 1) {
        worker->fraction = own->fraction;
        worker->rows = own->rows;
    }
    if (dd_clock() < crew->draw_at)
        return;
    crew->draw_at = dd_clock() + 0.1;
    double done = crew->done_weight;
    crew->progress.rows = crew->summary.rows;
    for (size_t i = 0; i < crew->worker_count; i++) {
        done += crew->workers[i].fraction * crew->workers[i].weight;
        crew->progress.rows += crew->workers[i].rows;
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

static int watch_over(void *context, struct dd_error *err)
{
    struct worker *worker = context;
    if (dd_output_broken())
        return dd_fail(err, "interrupted: standard output was closed or is full");
    dd_output_hold();
    if (worker->crew->progress.activity)
        draw_progress(worker);
    else
        progress_draw(&worker->probe.progress);
    dd_output_release();
    claim_keep_alive(&worker->probe.claims);
    return 0;
}

/* Like rows, findings come before their result, but in text they follow it. */
static void print_result(struct crew *crew, json_t *result, const struct losses *losses)
{
    if (request_is_whole(crew->request)) {
        summary_add(&crew->summary, result, losses);
        /* Text waits for the end, where failures come first, unless rows go with it. */
        const enum dd_status rows = dd_rows_status(result);
        if (dd_output_is_text() &&
            !(request_shows_rows(crew->request) && (rows == DD_FAIL || rows == DD_ERROR)))
            return;
        wipe_progress(crew);
    } else {
        losses_place(losses, result);
        dd_json_each(losses->unseen, sentence) {
            dd_auto_free char *note = dd_format("Not compared: %s", json_string_value(sentence));
            result_add_sentence(result, "notes", note);
        }
    }
    if (dd_output_is_text())
        report(result);
    dd_json_each(losses->findings, finding)
        report(finding);
    if (!dd_output_is_text())
        report(result);
}

/* Prints the outcome in one piece, and lets go of the claim. */
static void deliver(struct worker *worker, const json_t *record, struct outcome *outcome)
{
    struct claims *claims = &worker->probe.claims;
    json_t *result = outcome->result;
    const bool interrupted = dd_status_of(result) == DD_ERROR && must_stop();
    dd_hide_passwords(result);
    if (interrupted)
        claim_give_up(claims, result);

    struct dd_error err = {0};
    dd_output_hold();
    print_result(worker->crew, result, &outcome->losses);
    if (worker->probe.repair) {
        repair_remark(result);
        repair_remark_on_losses(dd_json_text(result, "check"), &outcome->losses);
    } else if (row_printer_write_text(&outcome->rows, &err)) {
        dd_report(&err);
    }
    dd_output_release();

    if (!interrupted && claims->run_id && dd_output_broken()) {
        json_auto_t *undelivered =
            dd_result_new(record, DD_ERROR, "interrupted: the result could not be written");
        claim_give_up(claims, undelivered);
    }
    claims->run_id = NULL;
}

/* A job may turn out to stand for more: the tables of "*", or the rest of an audit's part. */
static int take_job(struct worker *worker, json_t *job, json_t *queue, struct dd_error *err)
{
    if (dd_is_for_many_tables(job))
        return members_queue(&worker->probe, job, queue, err);
    struct outcome outcome DD_CLEANUP(outcome_free) = {0};
    if (probe_job(&worker->probe, job, &outcome, err))
        return -1;
    if (!outcome.result)
        return 0;
    dd_hide_passwords(outcome.result);
    const int failed = claim_queue_rest(&worker->probe.claims, job, outcome.result, queue, err);
    deliver(worker, job, &outcome);
    return failed;
}

static int take_record(json_t *record, void *context, struct dd_error *err)
{
    struct worker *worker = context;
    if (!dd_record_is(record, "job") && !dd_record_is(record, "definition")) {
        report(record);
        return dd_refuse_empty_manifest(record, err);
    }
    json_auto_t *queue = json_array();
    dd_json_append(queue, json_incref(record));
    dd_json_each(queue, job) {
        if (job_at && must_stop())
            return dd_fail(err, "interrupted: the rest of %s is not compared",
                           dd_json_text(record, "check"));
        if (take_job(worker, job, queue, err))
            dd_report(err);
    }
    return 0;
}

static void compare_listed(struct worker *worker, const struct dd_listed *table)
{
    const struct request *request = worker->crew->request;
    const struct survey *surveys = worker->crew->surveys;
    json_auto_t *definition = request_definition(request, table, surveys != NULL);
    worker->probe.survey = surveys ? &surveys[table->schema] : NULL;
    struct outcome outcome DD_CLEANUP(outcome_free) = {0};
    struct dd_error err = {0};
    if (table->absent || table->unfilled) {
        outcome.result = result_of_absent_table(
            definition, table->absent
                            ? "the target has no such table, or this role cannot see it"
                            : "the target's materialized view is not populated; refresh it");
    } else if (probe_job(&worker->probe, definition, &outcome, &err)) {
        outcome.result = result_of_error(definition, &err);
    } else if (!outcome.result && !request->explain) {
        dd_fail(&err, "not compared, since a connection could not be made");
        outcome.result = result_of_error(definition, &err);
    }
    if (outcome.result)
        deliver(worker, definition, &outcome);
}

static double weight_of(const struct dd_listed *table)
{
    return (double)table->rows + ROWS_PER_TABLE;
}

static const struct dd_listed *next_table(struct worker *worker)
{
    struct crew *crew = worker->crew;
    const struct dd_listed *table = NULL;
    dd_output_hold();
    if (crew->next < crew->listing.count && !must_stop())
        table = &crew->listing.tables[crew->next++];
    crew->done_weight += worker->weight;
    worker->weight = table ? weight_of(table) : 0;
    worker->fraction = 0;
    worker->rows = 0;
    dd_output_release();
    return table;
}

static void *work(void *context)
{
    struct worker *worker = context;
    for (const struct dd_listed *table = NULL; (table = next_table(worker));)
        compare_listed(worker, table);
    dd_pool_free(&worker->probe.pool);
    return NULL;
}

/* The first worker is this thread, so a thread that cannot be started only costs time. */
static void work_together(struct crew *crew)
{
    const size_t wanted = MIN(crew->worker_count, crew->listing.count);
    size_t started = 1;
    for (; started < wanted; started++) {
        struct worker *worker = &crew->workers[started];
        /* A named connection is resolved by running ddconf, and once is enough. */
        dd_pool_copy_memory(&worker->probe.pool, &crew->workers[0].probe.pool);
        const int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            dd_say("warning: only %zu tables at a time: %s", started, strerror(failure));
            break;
        }
    }
    (void)work(&crew->workers[0]);
    for (size_t i = 1; i < started; i++) {
        (void)pthread_join(crew->workers[i].thread, NULL);
        if (json_object_update(crew->workers[0].probe.fitted, crew->workers[i].probe.fitted))
            dd_out_of_memory();
    }
}

static int largest_first(const void *left, const void *right)
{
    const struct dd_listed *one = left;
    const struct dd_listed *other = right;
    if (one->rows != other->rows)
        return one->rows > other->rows ? -1 : 1;
    return dd_listed_order(one, other);
}

static void set_agendas(struct crew *crew)
{
    const struct dd_listing *listing = &crew->listing;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        crew->agendas[side] = dd_agenda_new();
        for (size_t i = 0; i < listing->count; i++)
            if (!listing->tables[i].absent)
                dd_agenda_add(crew->agendas[side], listing->tables[i].name[side]);
        for (size_t i = 0; i < crew->worker_count; i++)
            crew->workers[i].probe.tables[side].agenda = crew->agendas[side];
    }
}

static bool wants_structure(const struct request *request,
                            struct dd_session *const sessions[DD_SIDES])
{
    if (request->suggest || request->explain)
        return false;
    if (request->checks)
        return dd_json_contains(request->checks, dd_check_names[DD_CHECK_STRUCTURE]);
    return structure_suits_engine(sessions[DD_SOURCE]) &&
           structure_suits_engine(sessions[DD_TARGET]);
}

/* The target is read last, when a replica has had the moves of the source's counters. */
static int survey_schemas(struct crew *crew, struct dd_session *const sessions[DD_SIDES],
                          struct dd_error *err)
{
    const size_t count = crew->listing.schema_count;
    crew->surveys = dd_alloc(count + 1, sizeof *crew->surveys);
    crew->surveys[count] = (struct survey){.is_read = {true, true}};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const bool waits =
            side == DD_TARGET && crew->request->settle && sessions[DD_SOURCE]->worker;
        if (waits && dd_await_replica(sessions, NULL, err) < 0)
            return -1;
        for (size_t i = 0; i < count && !must_stop(); i++)
            survey_read(&crew->surveys[i], side, crew->listing.schemas[i].name[side],
                        sessions[side]);
    }
    return 0;
}

static int repair_schema(struct crew *crew, const struct dd_schemas *schemas,
                         const struct losses *losses, struct dd_error *err)
{
    struct dd_pool *pool = &crew->workers[0].probe.pool;
    struct dd_session *target = NULL;
    repair_remark_on_losses(schemas->name[DD_SOURCE], losses);
    if (!json_array_size(losses->advances))
        return 0;
    if (dd_pool_take(pool, &crew->request->url[DD_TARGET], 1, &target, err))
        return -1;
    repair_add_counters(&crew->repair, losses, target);
    dd_pool_return(pool);
    return 0;
}

/* If every table that was compared proved to be a loader's, the rest is not wanted either. */
static void check_schemas(struct crew *crew)
{
    const struct dd_verdicts *verdicts = &crew->summary.verdicts;
    if (!crew->surveys ||
        (verdicts->structure[DD_SKIPPED] == verdicts->tables && !crew->request->checks))
        return;
    for (size_t i = 0; i < crew->listing.schema_count; i++) {
        const struct dd_schemas *schemas = &crew->listing.schemas[i];
        struct losses losses DD_CLEANUP(losses_free) = {0};
        structure_of_schema(&losses, &crew->surveys[i], schemas->name[DD_SOURCE],
                            &crew->request->choice);
        summary_add_schema(&crew->summary, schemas, &losses);
        dd_json_each(dd_output_is_text() ? NULL : losses.findings, finding)
            report(finding);
        if (losses.failure.exit ||
            (crew->request->repair_sql && repair_schema(crew, schemas, &losses, &losses.failure)))
            dd_report(&losses.failure);
    }
}

static int compare_listing(struct crew *crew, struct dd_error *err)
{
    const struct request *request = crew->request;
    struct dd_listing *listing = &crew->listing;
    /* Loading a zone changes the environment, which is safe only before the threads start. */
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (request->zone[side] && !dd_zone_find(request->zone[side], err))
            return dd_wrap(err, "--%s-zone", dd_side_names[side]);
    qsort(listing->tables, listing->count, sizeof *listing->tables, largest_first);
    for (size_t i = 0; i < listing->count; i++)
        crew->total_weight += weight_of(&listing->tables[i]);

    set_agendas(crew);
    progress_begin(&crew->progress, crew->activity);
    work_together(crew);
    progress_end(&crew->progress);

    if (!must_stop())
        check_schemas(crew);
    summary_print_tables(&crew->summary, request_shows_rows(request));
    if (must_stop())
        return dd_fail(err, "interrupted after %zu of %zu tables", summary_count(&crew->summary),
                       listing->count);
    if (!request->explain)
        summary_print(&crew->summary, request->url);
    return 0;
}

static int suggest_listing(struct crew *crew, enum dd_folding folding, struct dd_error *err)
{
    const struct request *request = crew->request;
    struct probe *probe = &crew->workers[0].probe;
    for (size_t i = 0; i < crew->listing.count; i++) {
        if (must_stop() || probe_is_down(probe, request->url))
            return dd_fail(err, "interrupted after %zu of %zu tables", i, crew->listing.count);
        const struct dd_listed *table = &crew->listing.tables[i];
        json_auto_t *definition = request_definition(request, table, false);
        suggest_name(&probe->suggestion, &crew->listing, i, folding);
        if (table->absent) {
            suggest_nothing("the target has no such table");
        } else if (probe_job(probe, definition, NULL, err)) {
            suggest_nothing("its catalog could not be read");
            dd_report(err);
        }
    }
    return 0;
}

static int run_whole(struct crew *crew, struct dd_error *err)
{
    const struct request *request = crew->request;
    struct probe *probe = &crew->workers[0].probe;
    struct dd_session *sessions[DD_SIDES];
    if (summary_init(&crew->summary, &crew->listing, err) ||
        dd_pool_take(&probe->pool, request->url, DD_SIDES, sessions, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES && request->timeout != UNSET; side++)
        sessions[side]->timeout_seconds = request->timeout;
    if (dd_listing_read(&crew->listing, &request->choice, sessions, err))
        return -1;
    struct dd_error hidden = crew->listing.hidden;
    if (hidden.exit)
        dd_report(&hidden);
    if (wants_structure(request, sessions) && survey_schemas(crew, sessions, err))
        return -1;
    const enum dd_folding folding = sessions[DD_TARGET]->dialect->folding;
    dd_pool_return(&probe->pool);

    if (request->suggest ? suggest_listing(crew, folding, err) : compare_listing(crew, err))
        return -1;
    warn_of_unfitted(request->changes, probe->fitted);
    return 0;
}

static int run_tables(struct crew *crew, struct dd_input *records, struct dd_error *err)
{
    const struct request *request = crew->request;
    if (request_is_whole(request))
        return run_whole(crew, err);
    if (!request_is_ad_hoc(request)) {
        dd_input_each(records, take_record, crew->workers);
        return 0;
    }
    json_auto_t *definitions = request_definitions(request, err);
    dd_json_each(definitions, definition)
        if (!dd_stop_signal() && take_record(definition, crew->workers, err))
            dd_report(err);
    return definitions ? 0 : -1;
}

static void crew_free(struct crew *crew)
{
    for (size_t i = 0; i < crew->worker_count; i++)
        probe_free(&crew->workers[i].probe);
    free(crew->workers);
    repair_free(&crew->repair);
    dd_agenda_free(crew->agendas[DD_SOURCE]);
    dd_agenda_free(crew->agendas[DD_TARGET]);
    for (size_t i = 0; crew->surveys && i < crew->listing.schema_count; i++)
        survey_free(&crew->surveys[i]);
    free(crew->surveys);
    dd_listing_free(&crew->listing);
    summary_free(&crew->summary);
}

int run_request(const struct request *request, struct dd_input *records, struct dd_error *err)
{
    struct crew crew DD_CLEANUP(crew_free) = {
        .request = request,
        .workers = dd_alloc(request->workers, sizeof *crew.workers),
        .worker_count = request->workers,
        .repair = {SCRIPT_EMPTY, request->exclude},
    };
    for (size_t i = 0; i < crew.worker_count; i++) {
        struct worker *worker = &crew.workers[i];
        worker->crew = &crew;
        worker->watch = (struct dd_watch){.check = watch_over, .context = worker};
        probe_init(&worker->probe, request, &worker->watch);
        worker->probe.repair = request->repair_sql ? &crew.repair : NULL;
    }
    if (run_tables(&crew, records, err))
        return -1;
    return request->repair_sql && !must_stop() ? repair_print(&crew.repair, err) : 0;
}
