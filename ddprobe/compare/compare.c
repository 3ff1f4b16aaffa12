/*
 * The comparison of one table with its copy.
 *
 * 1. Wait for a fresh source (source.c). A stale replica agrees with a stale copy, so nothing is
 *    compared with a source that is known to be behind.
 * 2. Read both catalogs, pair the columns, and test the servers. No table is compared with itself.
 * 3. Scan both sides once. Each row falls into a bucket, the same on both sides, and each bucket
 *    yields a count and a digest. If all of them agree, so do the tables.
 * 4. Otherwise fetch the rows of the buckets that differ, and match them by key. Each key that
 *    differs is a suspect.
 * 5. Watch the suspects (watch.c) for as long as there is a sign of life (patience.c).
 *
 * A PASS is a proof. Every row that the scan counted is in a bucket whose count and digest agree,
 * or was read again and found equal, or has one of three excuses. lag_judge() alone grants them.
 *
 *   reconciled  It has caught up: both sides were seen to hold the same version of it, at any
 *               moments since the scan began. That both merely changed proves nothing. Absence is
 *               such a version only if both sides show it at once, and a recount bears it out.
 *   in flight   It is pending: the user put it outside this run, since its stamp is at or after
 *               the window's end, or within the grace. The stamp is the source's, or the target's
 *               if the source has no such row or is a replica that may lack the change. With
 *               neither an end nor a grace no row is pending, nor under --settle or --strict.
 *   kept        Only the target has it, and the user gave --tolerate extra-rows.
 *
 * A repeated key has no excuse. Every other difference is drift, but for two kinds that are in
 * doubt, and give no PASS either:
 *
 *   undated     No stamp can date it, and the run is recorded, so a later one will tell whether it
 *               was on its way. The status is PENDING. If there are very many, they are drift.
 *   unproven    It kept changing on both sides and never showed a common version, or the source is
 *               a replica that fell behind meanwhile. The status is ERROR.
 *
 * Afterwards history/ may make a pending row undated or drift. It can excuse nothing.
 *
 * Finding nothing excuses nothing. A scan without rows is confirmed by a count. A fetch that
 * returns fewer rows than were counted must be explained by a fresh count of those buckets, and a
 * look-up that finds fewer than were fetched by reading them again. The search counts every bucket
 * and suspect that it takes on and every one that it clears, and verdict_on_search() lets a
 * mismatch pass only if the two are equal.
 *
 * A row that is its own key has no identity: updated, it looks just like one that was deleted. If
 * such rows vanish, the whole table takes their place, and has caught up when both sides were seen
 * to hold the same count and digest.
 */
#include "ddprobe/compare/compare.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "ddprobe/columns/notes.h"
#include "ddprobe/compare/watch.h"
#include "ddprobe/diff/rounds.h"
#include "ddprobe/scan/heap.h"
#include "ddprobe/scan/plan.h"
#include "ddprobe/scan/reader.h"
#include "ddprobe/scan/server/server.h"
#include "ddprobe/scan/survey.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    READ_ALL_ROWS = 1000000, /* so few are fetched all at once, so that none can slip away */
    UNDATED_ROWS = 100,      /* so many may be undated, or a tenth of the table */
};

struct dd_session *run_session(const struct run *run, enum dd_side side)
{
    return run->connections->each[side].session;
}

double run_source_seconds(const struct run *run)
{
    double seconds = 0;
    for (size_t i = 0; i < run->connections->count; i++)
        if (run->connections->each[i].side == DD_SOURCE)
            seconds += run->connections->each[i].session->busy_seconds;
    return seconds;
}

/* In a CREATE TABLE each column has an indented line, and the keys and constraints come after. */
static int count_defined(void *context, const char *const *cells, struct dd_error *err)
{
    static const char *const others[] = {"PRIMARY ",  "UNIQUE ",  "KEY ",
                                         "FULLTEXT ", "SPATIAL ", "CONSTRAINT "};
    (void)err;
    size_t *count = context;
    for (const char *line = cells[1]; line && (line = strchr(line, '\n')); ++*count) {
        if (strncmp(line, "\n  ", 3) != 0)
            return 0;
        line += 3;
        for (size_t i = 0; i < DD_COUNT(others); i++)
            if (strncmp(line, others[i], strlen(others[i])) == 0)
                return 0;
    }
    return 0;
}

/* A catalog may hide the columns that a role cannot read, and "all" must mean all. */
static int check_nothing_hidden(const struct run *run, struct dd_error *err)
{
    struct dd_session *source = run_session(run, DD_SOURCE);
    const struct dd_table *table = &run->tables[DD_SOURCE];
    const bool as_whole =
        table->kind == DD_BASE_TABLE && dd_sql_has(source->dialect, DD_SQL_WHOLE_TABLE, NULL);
    dd_auto_free char *sql = dd_sql(
        source->dialect, as_whole ? DD_SQL_WHOLE_TABLE : DD_SQL_EVERY_COLUMN, NULL, table->sql);
    if (!sql || table->hides_nothing || !run->job->definition.all_columns)
        return 0;
    size_t defined = 0;
    const struct dd_query query = {
        .sql = sql, .width = 2, .handle = count_defined, .context = &defined};
    if (dd_session_run(source, &query, err) == 0) {
        if (defined <= table->column_count)
            return 0;
        (void)dd_fail(err, "%s: the role sees only %zu of the %zu columns of %s", source->label,
                      table->column_count, defined, table->sql);
    }
    if (source->worker)
        dd_hint(err, "grant SELECT on the whole table, or list the columns to compare");
    return -1;
}

static bool are_alike(const char *one, const char *other)
{
    return one == other || (one && dd_text_is(other, one));
}

/* Both sides would read the very same values, and so could only pass. */
static bool compares_with_itself(const struct comparison *self,
                                 struct dd_session *const sessions[DD_SIDES])
{
    const struct dd_definition *definition = &self->run.job->definition;
    if (!dd_tables_are_one(self->run.tables, sessions) ||
        !are_alike(definition->side_where[DD_SOURCE], definition->side_where[DD_TARGET]) ||
        !are_alike(definition->zone[DD_SOURCE], definition->zone[DD_TARGET]))
        return false;
    for (size_t i = 0; i < self->pairing.count; i++) {
        const struct column_pair *pair = &self->pairing.pairs[i];
        if (!are_alike(pair->expression[DD_SOURCE], pair->expression[DD_TARGET]) ||
            !are_alike(pair->column[DD_SOURCE]->name, pair->column[DD_TARGET]->name))
            return false;
    }
    return true;
}

static int open_scope(struct comparison *self, struct dd_error *err)
{
    const struct run *run = &self->run;
    const struct dd_definition *definition = &run->job->definition;
    struct verdict *verdict = &self->verdict;
    struct dd_session *const sessions[] = {run_session(run, DD_SOURCE),
                                           run_session(run, DD_TARGET)};
    if (dd_tables_describe(run->tables, sessions, definition->table, DD_SIDES, err) ||
        check_nothing_hidden(run, err) ||
        pairing_make(&self->pairing, definition, run->tables, sessions, server_vet, err))
        return -1;
    self->is_one_table = compares_with_itself(self, sessions);
    if (self->is_one_table) {
        dd_hint(err, "point one side at the copy");
        return dd_refuse(err, "the source and the target are the same table, on the same server");
    }
    notes_on_rules(&self->pairing, definition);
    verdict_add(verdict->notes, self->pairing.notes);
    verdict_add(verdict->warnings, self->pairing.warnings);
    verdict_on_schema(verdict, &self->pairing);
    if (!verdict_needs_scan(verdict))
        return 0;

    const int failed =
        survey_scope(&self->scope, run->job, &self->pairing, run->tables, sessions, err);
    verdict->cutoff = self->scope.cutoff;
    verdict_add(verdict->notes, self->scope.notes);
    verdict_add(verdict->warnings, self->scope.warnings);
    self->has_scope = !failed;
    return failed;
}

void comparison_open(struct comparison *self, const struct run *run)
{
    self->run = *run;
    self->began = dd_clock();
    self->busy_before = run_source_seconds(run);
    verdict_init(&self->verdict, &run->job->definition);
    struct dd_error err = {0};
    if (open_scope(self, &err))
        verdict_on_error(&self->verdict, &err);
}

void comparison_refuse(struct comparison *self, const struct run *run, const struct dd_error *why)
{
    self->run = *run;
    verdict_init(&self->verdict, &run->job->definition);
    verdict_on_error(&self->verdict, why);
}

/*
 * Without row_checksum nothing is hashed until a mismatch makes the search ask for it. A warehouse
 * would bill that as another scan, so there the keys are hashed at once.
 */
static int plan_scan(struct comparison *self, struct scan *scan, struct dd_error *err)
{
    const struct scope *scope = &self->scope;
    struct verdict *verdict = &self->verdict;
    if (reader_make(&self->reader, scope, self->run.connections, err))
        return -1;
    if (self->run.keeps_differences)
        self->reader.row_digest = DIGEST_PORTABLE;
    verdict->hash = reader_name(&self->reader);
    verdict_add(verdict->notes, self->reader.notes);

    scan->expected_rows = plan_expected_rows(scope);
    scan->key_checks = scope->pairing->key_count > 0;
    scan->digests = verdict_is_open(verdict, DD_CHECK_CHECKSUM) || verdict->names_rows_anyway ||
                    (scan->key_checks && scope_bills_scans(scope));
    return scan->digests ? plan_table(&self->reader, scan->expected_rows, &scan->layout, err) : 0;
}

/* --strict judges by the totals, unless the rows are wanted or the digests cannot say. */
static bool may_search(const struct comparison *self)
{
    const struct dd_definition *definition = &self->run.job->definition;
    return !definition->strict || self->run.listener || self->verdict.digests_are_narrow ||
           definition->tolerate[DD_TOLERATE_EXTRA_ROWS];
}

/* A key of all the table's columns tells rows apart no better than none at all. */
bool comparison_key_is_row(const struct comparison *self)
{
    return self->pairing.key_is_row ||
           self->pairing.key_count >= self->run.tables[DD_SOURCE].column_count;
}

static int64_t rows_scanned(const struct scan *scan)
{
    return MAX(scan->totals[DD_SOURCE].all.rows, scan->totals[DD_TARGET].all.rows);
}

static struct watch watch_for(struct comparison *self, const struct scan *scan,
                              struct patience *patience)
{
    const struct dd_job *job = self->run.job;
    int64_t table_rows = rows_scanned(scan);
    if (scope_is_windowed(&self->scope) || self->scope.part.name)
        table_rows = MAX(table_rows, self->run.tables[DD_SOURCE].rows);
    return (struct watch){
        .reader = &self->reader,
        .tally = &self->tally,
        .patience = patience,
        .terms.pending_from = self->scope.pending_from,
        .terms.dated_from = job->window_start,
        .terms.key_is_row = comparison_key_is_row(self),
        .terms.keeps_extra_rows = job->definition.tolerate[DD_TOLERATE_EXTRA_ROWS],
        .terms.has_ledger = self->run.has_ledger,
        .terms.is_audit = job->audit,
        .undated_limit = MAX(UNDATED_ROWS, table_rows / 10),
    };
}

enum search {
    SEARCH_FIRST,
    SEARCH_AGAIN, /* of a table without a key, whose rows vanished */
    SEARCH_LAST,
};

/* Finds the rows behind the scan's mismatches and judges them, in place of any found before. */
static int search(struct comparison *self, const struct scan *scan, enum search which,
                  struct patience *patience, struct dd_error *err)
{
    struct findings *findings = &self->verdict.findings;
    *findings = NO_FINDINGS;
    tally_clear(&self->tally);
    struct region *regions DD_CLEANUP(regions_free) = NULL;
    const bool reads_all = which != SEARCH_FIRST && rows_scanned(scan) <= READ_ALL_ROWS;
    if (regions_find(&self->reader, scan, !reads_all, &regions, err))
        return -1;

    struct watch watch DD_CLEANUP(watch_free) = watch_for(self, scan, patience);
    struct rounds rounds = rounds_plan(&self->reader, regions, watch.terms.key_is_row, findings);
    watch.is_last = which == SEARCH_LAST;
    self->tally.may_repeat = rounds.may_repeat;
    progress_begin(self->run.connections->progress, "searching");
    int outcome = 0;
    while (!outcome && rounds_remain(&rounds)) {
        struct matcher *matcher DD_CLEANUP(matcher_free) = matcher_new(&self->reader, 0);
        outcome = rounds_fetch(&rounds, matcher, err);
        if (!outcome)
            outcome = matcher_each(matcher, watch_take, &watch, err);
        if (!outcome && rounds_remain(&rounds))
            outcome = watch_if_crowded(&watch, err);
    }
    if (!outcome)
        outcome = watch_to_the_end(&watch, regions, err);
    if (!outcome && rounds.key_is_row && findings_are_complete(findings) &&
        !findings_drift(findings))
        outcome = rounds_check_rows_stayed(&rounds, err);
    progress_end(self->run.connections->progress);
    return outcome < 0 ? -1 : 0;
}

/* Whether rows without a key vanished or slipped away, so that nothing is shown either way. */
static bool is_inconclusive(const struct comparison *self)
{
    const struct findings *findings = &self->verdict.findings;
    return comparison_key_is_row(self) && !self->run.job->definition.strict &&
           !findings_are_complete(findings) && !findings_drift(findings) &&
           !findings->found[FOUND_UNPROVEN];
}

/* Replaces the scan with a new one. A table that is small enough becomes a single bucket. */
static int rescan(const struct reader *reader, struct scan *scan, struct dd_error *err)
{
    struct scan next = {.layout = scan->layout,
                        .expected_rows = scan->expected_rows,
                        .digests = true,
                        .key_checks = true};
    if (rows_scanned(scan) <= READ_ALL_ROWS)
        next.layout = (struct layout){.kind = LAYOUT_NONE};
    scan_free(scan);
    *scan = next;
    return scan_run(scan, reader, err);
}

enum course {
    COURSE_UNKNOWN = -1, /* reading failed */
    COURSE_MET,
    COURSE_BOTH_CHANGING,
    COURSE_APART,
};

/* Watches a whole table as the watch does a row: its version is its count and its digest. */
static enum course watch_table(const struct comparison *self, struct scan *scan,
                               struct patience *patience, struct dd_error *err)
{
    struct connections one_each;
    const struct reader gentle = reader_on_one_connection(&self->reader, &one_each);
    struct sightings sightings DD_CLEANUP(sightings_free) = {0};
    bool changed[DD_SIDES] = {false};
    if (patience_begin(patience, err))
        return COURSE_UNKNOWN;
    for (;;) {
        const struct bucket before[] = {scan->totals[DD_SOURCE].all, scan->totals[DD_TARGET].all};
        const bool had_digests = scan->digests;
        if (rescan(&gentle, scan, err))
            return COURSE_UNKNOWN;
        for (enum dd_side side = 0; side < DD_SIDES; side++) {
            const struct bucket now = scan->totals[side].all;
            if (sightings_add(&sightings, side, "", now.rows, now.digest))
                return COURSE_MET;
            if (had_digests && now.digest != before[side].digest) {
                changed[side] = true;
                patience_saw(patience,
                             side == DD_SOURCE ? SIGN_SOURCE_CHANGED : SIGN_TARGET_CHANGED);
            }
        }
        if (patience_is_over(patience))
            break;
        if (patience_wait(patience, true, err))
            return COURSE_UNKNOWN;
    }
    const bool is_quiet = patience->needs_signs && patience_lately(patience) == INFINITY;
    return changed[DD_SOURCE] && changed[DD_TARGET] && !is_quiet ? COURSE_BOTH_CHANGING
                                                                 : COURSE_APART;
}

/*
 * Reading all rows at once settles a table whose rows only arrive. If some are updated too, it is
 * watched whole. If it then stays apart from its copy, a last search names the rows.
 */
static int search_without_key(struct comparison *self, struct scan *scan, struct patience *patience,
                              struct dd_error *err)
{
    struct findings *findings = &self->verdict.findings;
    if (rows_scanned(scan) <= READ_ALL_ROWS &&
        (rescan(&self->reader, scan, err) || search(self, scan, SEARCH_AGAIN, patience, err)))
        return -1;
    if (!is_inconclusive(self) && findings->buckets)
        return 0;

    const enum course course = watch_table(self, scan, patience, err);
    patience_end(patience);
    if (course == COURSE_MET) {
        tally_clear(&self->tally);
        const int64_t rows = findings->suspects;
        *findings = NO_FINDINGS;
        findings->buckets = findings->buckets_read = 1;
        findings->suspects = findings->found[FOUND_RECONCILED] = rows;
    }
    if (course != COURSE_APART)
        return course == COURSE_UNKNOWN ? -1 : 0;
    patience->seconds = 0;
    return search(self, scan, SEARCH_LAST, patience, err);
}

static int compare_rows(struct comparison *self, struct dd_error *err)
{
    struct verdict *verdict = &self->verdict;
    struct scan scan DD_CLEANUP(scan_free) = {0};
    if (plan_scan(self, &scan, err) || scan_run(&scan, &self->reader, err) ||
        heap_check(&self->reader, &scan, err))
        return -1;
    verdict_on_totals(verdict, scan.totals);
    if (!verdict_needs_search(verdict, scan.totals) || !may_search(self))
        return 0;

    self->tally = (struct tally){.findings = &verdict->findings,
                                 .pairing = &self->pairing,
                                 .listener = self->run.listener,
                                 .limit = self->run.job->definition.limit,
                                 .keeps = self->run.keeps_differences};
    struct patience patience DD_CLEANUP(patience_free) = patience_make(&self->reader);
    if (search(self, &scan, SEARCH_FIRST, &patience, err) ||
        (is_inconclusive(self) && search_without_key(self, &scan, &patience, err)))
        return -1;
    verdict->target_may_deliver = patience.target_may_deliver;
    verdict->was_busy = patience.saw_life;
    verdict->unproven_keys = json_incref(self->tally.unproven_keys);
    verdict_on_search(verdict, &self->pairing, self->run.job->definition.strict);
    return 0;
}

void compare(struct comparison *self)
{
    struct dd_error err = {0};
    if (self->has_scope && compare_rows(self, &err)) {
        verdict_on_error(&self->verdict, &err);
        self->has_scope = false;
    }
}

void comparison_close(struct comparison *self)
{
    const struct run *run = &self->run;
    struct verdict *verdict = &self->verdict;
    struct dd_error err = {0};
    const struct listener *listener = run->listener;
    if (self->has_scope && verdict->searched && listener && listener->finish &&
        listener->finish(listener->context, &self->reader, &err))
        verdict_on_error(verdict, &err);
    for (size_t i = 0; i < run->connections->count; i++)
        verdict_add(verdict->notes, run->connections->each[i].session->notes);
}

void comparison_free(struct comparison *self)
{
    tally_clear(&self->tally);
    reader_free(&self->reader);
    scope_free(&self->scope);
    pairing_free(&self->pairing);
    verdict_free(&self->verdict);
}

int compare_explain(struct comparison *self, char *sql[DD_SIDES], struct dd_error *err)
{
    const struct verdict *verdict = &self->verdict;
    if (verdict->error.exit) {
        *err = verdict->error;
        return -1;
    }
    if (verdict->checks[DD_CHECK_SCHEMA].status != DD_PASS)
        return dd_fail(err, "%s", verdict->checks[DD_CHECK_SCHEMA].why);
    if (!self->has_scope)
        return 0;
    struct scan scan = {0};
    if (plan_scan(self, &scan, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        sql[side] = scan_explain(&scan, &self->reader, side);
    return 0;
}
