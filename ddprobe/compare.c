/*
 * The comparison of one table with its copy.
 *
 * 1. Read both catalogs, and pair the columns.
 * 2. Scan both sides once. Each row falls into a bucket, the same on both sides, and each bucket
 *    yields a count and a digest. If all of them agree, so do the tables.
 * 3. Otherwise fetch the rows of the buckets that differ, pair them by key, and look each suspect
 *    up again to tell lag from drift.
 */
#include "ddprobe/compare.h"

#include "ddprobe/diff/search.h"
#include "ddprobe/scan/plan.h"
#include "libcommon/connector/sql.h"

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
    const struct dd_dialect *dialects[DD_SIDES];
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dialects[side] = session_of(run, side)->dialect;
        if (dd_table_describe(&run->tables[side], session_of(run, side), &definition->table[side],
                              err))
            return -1;
    }
    if (check_nothing_hidden(run, err))
        return -1;
    *pairing = pairing_make(definition, run->tables, dialects);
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

/* Without row_checksum nothing is hashed, unless a mismatch makes the search ask for it. */
static int plan_scan(const struct reader *reader, const struct verdict *verdict, struct scan *scan,
                     struct dd_error *err)
{
    scan->expected_rows = plan_expected_rows(reader->scope);
    scan->digests = verdict_is_open(verdict, DD_CHECK_CHECKSUM);
    scan->key_checks = reader->scope->pairing->key_count > 0;
    return scan->digests ? plan_table(reader, scan->expected_rows, &scan->layout, err) : 0;
}

static int compare_rows(const struct run *run, const struct pairing *pairing,
                        struct verdict *verdict, struct dd_error *err)
{
    const bool strict = run->job->definition.strict;
    struct scope scope DD_CLEANUP(scope_free) = {0};
    struct reader reader;
    const int failed = open_reader(run, pairing, &scope, &reader, err);
    verdict->cutoff = scope.cutoff;
    struct scan scan DD_CLEANUP(scan_free) = {0};
    if (failed || plan_scan(&reader, verdict, &scan, err) || scan_run(&scan, &reader, err))
        return -1;
    verdict_on_totals(verdict, scan.totals);
    if (!verdict_has_mismatch(verdict) || !pairing->key_count || (strict && !run->listener))
        return 0;
    if (search_run(&reader, &scan, run->listener, &verdict->findings, err))
        return -1;
    verdict_on_search(verdict, strict);
    return 0;
}

void compare(const struct run *run, struct verdict *verdict)
{
    struct dd_error err = {0};
    struct pairing pairing DD_CLEANUP(pairing_free) = {0};
    if (pair_columns(run, &pairing, verdict, &err) ||
        (!verdict_is_complete(verdict) && compare_rows(run, &pairing, verdict, &err)))
        verdict_on_error(verdict, &err);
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
    if (verdict_is_complete(&verdict))
        return 0;

    struct scope scope DD_CLEANUP(scope_free) = {0};
    struct reader reader;
    struct scan scan = {0};
    if (open_reader(run, &pairing, &scope, &reader, err) ||
        plan_scan(&reader, &verdict, &scan, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        sql[side] = scan_explain(&scan, &reader, side);
    return 0;
}
