/*
 * The comparison of one table with its copy.
 *
 * 1. Read both catalogs, pair the columns, and test the servers.
 * 2. Scan both sides once. Each row falls into a bucket, the same on both sides, and each bucket
 *    yields a count and a digest. If all of them agree, so do the tables.
 * 3. Otherwise fetch the rows of the buckets that differ, and match them by key. Each key that
 *    differs is a suspect.
 * 4. Look each suspect up again, waiting for the copy if asked to, and so tell lag from drift.
 *
 * A PASS is a proof. Every row that the scan counted is in a bucket whose count and digest agree,
 * or was read again and found equal, or has an excuse that rests on something that was seen:
 *
 *   reconciled  Both sides now show the same row. Or the key is gone from both, and its bucket,
 *               read again, bears that out.
 *   in flight   The source's row is stamped at or after the cutoff. Or the source is a replica,
 *               and the target's row is stamped after what that has replayed.
 *   settled     Under --settle, the target came to show a version that the source had shown, or
 *               both rows changed. It counts as reconciled, and no stamp is an excuse then.
 *
 * Finding nothing excuses nothing. A scan without rows is confirmed by a count. A fetch that
 * returns fewer rows than were counted must be explained by a fresh count of those buckets, and a
 * look-up that finds fewer than were fetched by reading them again. Both are tried only a few
 * times. The search counts every bucket and suspect that it takes on and every one that it clears,
 * and verdict_on_search() lets a mismatch pass only if the two are equal.
 *
 * A row that is its own key has no identity: updated, it looks just like one that was deleted. So
 * if such a row vanishes, nothing explains it, and the comparison starts again from the scan.
 */
#include "ddprobe/compare/compare.h"

#include <math.h>
#include <sys/param.h>

#include "ddprobe/compare/search.h"
#include "ddprobe/diff/regions.h"
#include "ddprobe/scan/plan.h"
#include "ddprobe/scan/reader.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/connector/sql.h"

enum {
    ATTEMPTS_LIMIT = 4,
    READ_ALL_ROWS = 1000000
};

static struct dd_session *session_of(const struct run *run, enum dd_side side)
{
    return run->connections->each[side].session;
}

/* A catalog may hide the columns that a role cannot read, and "all" must mean all. */
static int check_nothing_hidden(const struct run *run, struct dd_error *err)
{
    struct dd_session *source = session_of(run, DD_SOURCE);
    dd_auto_free char *sql =
        dd_sql(source->dialect, DD_SQL_EVERY_COLUMN, NULL, run->tables[DD_SOURCE].sql);
    if (!sql || !run->job->definition.all_columns || dd_session_row(source, sql, NULL, 0, err) == 0)
        return 0;
    if (source->worker)
        dd_hint(err, "grant SELECT on the whole table, or list the columns to compare");
    return -1;
}

static int pair_columns(const struct run *run, struct pairing *pairing, struct verdict *verdict,
                        struct dd_error *err)
{
    const struct dd_definition *definition = &run->job->definition;
    struct dd_session *const sessions[] = {session_of(run, DD_SOURCE), session_of(run, DD_TARGET)};
    if (dd_tables_describe(run->tables, sessions, definition->table, DD_SIDES, err) ||
        check_nothing_hidden(run, err) ||
        pairing_make(pairing, definition, run->tables, sessions, server_vet, err))
        return -1;
    verdict_add(verdict->notes, pairing->notes);
    verdict_add(verdict->warnings, pairing->warnings);
    verdict_on_schema(verdict, pairing);
    return 0;
}

static int open_reader(const struct run *run, const struct pairing *pairing, struct scope *scope,
                       struct reader *reader, struct dd_error *err)
{
    struct dd_session *const sessions[] = {session_of(run, DD_SOURCE), session_of(run, DD_TARGET)};
    if (scope_make(scope, run->job, pairing, run->tables, sessions, err))
        return -1;
    return reader_make(reader, scope, run->connections, err);
}

/*
 * Without row_checksum nothing is hashed until a mismatch makes the search ask for it. A warehouse
 * would bill that as another scan, so there the keys are hashed at once.
 */
static int plan_scan(const struct reader *reader, const struct verdict *verdict, struct scan *scan,
                     struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    scan->expected_rows = plan_expected_rows(scope);
    scan->key_checks = scope->pairing->key_count > 0;
    scan->digests = verdict_is_open(verdict, DD_CHECK_CHECKSUM) || verdict->names_rows_anyway ||
                    (scan->key_checks && scope_bills_scans(scope));
    return scan->digests ? plan_table(reader, scan->expected_rows, &scan->layout, err) : 0;
}

/* --strict judges by the totals, unless the rows are wanted or the digests cannot say. */
static bool may_search(const struct run *run, const struct verdict *verdict)
{
    return !run->job->definition.strict || run->listener || verdict->digests_are_narrow;
}

/* Whether rows vanished or slipped away, so that the search can neither pass nor fail the run. */
static bool is_inconclusive(const struct search *search)
{
    return search->key_is_row && !search->reader->scope->definition->strict &&
           !findings_are_complete(search->findings) && !findings_drift(search->findings);
}

/* Replaces the scan with a new one. A table that is small enough becomes a single bucket. */
static int rescan(struct search *search, struct scan *scan, int attempt, struct dd_error *err)
{
    const struct bucket before[] = {scan->totals[DD_SOURCE].all, scan->totals[DD_TARGET].all};
    const bool had_digests = scan->digests;
    const double seconds_left = fmax(search->deadline - dd_clock(), 0);
    search->reads_all = MAX(before[DD_SOURCE].rows, before[DD_TARGET].rows) <= READ_ALL_ROWS;
    search->is_last = attempt == ATTEMPTS_LIMIT || !search->reads_all ||
                      (search->deadline > 0 && seconds_left == 0);
    const struct scan next = {
        .layout = search->reads_all ? (struct layout){.kind = LAYOUT_NONE} : scan->layout,
        .expected_rows = scan->expected_rows,
        .digests = true,
        .key_checks = true,
    };
    scan_free(scan);
    *scan = next;
    /* Under --settle the later attempts are spread over the time that is left. */
    const double pause = attempt == 2 ? 0 : seconds_left / (ATTEMPTS_LIMIT - attempt + 1);
    if (reader_pause(search->reader, pause, err) || scan_run(scan, search->reader, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct bucket after = scan->totals[side].all;
        search->moved[side] |=
            after.rows != before[side].rows || (had_digests && after.digest != before[side].digest);
    }
    return 0;
}

/* A key of all the table's columns tells rows apart no better than none at all. */
static bool key_is_row(const struct run *run, const struct pairing *pairing)
{
    return pairing->key_is_row || pairing->key_count >= run->tables[DD_SOURCE].column_count;
}

static int scan_and_search(const struct run *run, const struct reader *reader,
                           struct verdict *verdict, struct dd_error *err)
{
    const struct pairing *pairing = reader->scope->pairing;
    struct search search = {
        .reader = reader,
        .listener = run->listener,
        .witness = run->witness,
        .findings = &verdict->findings,
        .key_is_row = key_is_row(run, pairing),
    };
    struct scan scan DD_CLEANUP(scan_free) = {0};
    if (plan_scan(reader, verdict, &scan, err) || scan_run(&scan, reader, err))
        return -1;
    for (int attempt = 1;; attempt++) {
        verdict_on_totals(verdict, scan.totals);
        if (!verdict_needs_search(verdict, scan.totals) || !may_search(run, verdict))
            return 0;
        if (search_run(&search, &scan, err))
            return -1;
        if (search.is_last || !is_inconclusive(&search))
            break;
        verdict_reopen(verdict);
        if (rescan(&search, &scan, attempt + 1, err))
            return -1;
    }
    if (run->listener && run->listener->finish &&
        run->listener->finish(run->listener->context, reader, err))
        return -1;
    verdict_on_search(verdict, pairing, run->job->definition.strict);
    return 0;
}

static int compare_rows(const struct run *run, const struct pairing *pairing,
                        struct verdict *verdict, struct dd_error *err)
{
    struct scope scope DD_CLEANUP(scope_free) = {0};
    struct reader reader DD_CLEANUP(reader_free) = {0};
    const int failed = open_reader(run, pairing, &scope, &reader, err);
    verdict->cutoff = scope.cutoff;
    verdict_add(verdict->notes, scope.notes);
    verdict_add(verdict->warnings, scope.warnings);
    if (failed)
        return -1;
    verdict->hash = reader_name(&reader);
    verdict_add(verdict->notes, reader.notes);
    if (scan_and_search(run, &reader, verdict, err))
        return -1;
    struct dd_session *const sessions[] = {session_of(run, DD_SOURCE), session_of(run, DD_TARGET)};
    const struct scope_visitor *visitor = run->afterwards;
    return visitor ? visitor->visit(visitor->context, &scope, sessions, err) : 0;
}

void compare(const struct run *run, struct verdict *verdict)
{
    struct dd_error err = {0};
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (pair_columns(run, &pairing, verdict, &err) ||
        (verdict_needs_scan(verdict) && compare_rows(run, &pairing, verdict, &err)))
        verdict_on_error(verdict, &err);
    for (size_t i = 0; i < run->connections->count; i++)
        verdict_add(verdict->notes, run->connections->each[i].session->notes);
}

int compare_visit_scope(const struct run *run, const struct scope_visitor *visitor,
                        struct dd_error *err)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &run->job->definition);
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (pair_columns(run, &pairing, &verdict, err))
        return -1;
    if (!verdict_needs_scan(&verdict))
        return 0;
    struct dd_session *const sessions[] = {session_of(run, DD_SOURCE), session_of(run, DD_TARGET)};
    struct scope scope DD_CLEANUP(scope_free) = {0};
    if (scope_make(&scope, run->job, &pairing, run->tables, sessions, err))
        return -1;
    return visitor->visit(visitor->context, &scope, sessions, err);
}

int compare_explain(const struct run *run, char *sql[DD_SIDES], struct dd_error *err)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &run->job->definition);
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (pair_columns(run, &pairing, &verdict, err))
        return -1;
    const struct check_verdict *schema = &verdict.checks[DD_CHECK_SCHEMA];
    if (schema->status != DD_PASS)
        return dd_fail(err, "%s", schema->why);
    if (!verdict_needs_scan(&verdict))
        return 0;

    struct scope scope DD_CLEANUP(scope_free) = {0};
    struct reader reader DD_CLEANUP(reader_free) = {0};
    struct scan scan = {0};
    if (open_reader(run, &pairing, &scope, &reader, err) ||
        plan_scan(&reader, &verdict, &scan, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        sql[side] = scan_explain(&scan, &reader, side);
    return 0;
}
