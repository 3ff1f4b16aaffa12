#include "ddprobe/compare.h"

#include "ddprobe/report.h"
#include "ddprobe/scan/layout.h"
#include "ddprobe/types/known.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

/* A catalog may hide the columns that a role cannot read, and "all" must mean all. */
static int check_nothing_hidden(const struct comparison *comparison, struct dd_error *err)
{
    const struct side *source = &comparison->side[DD_SOURCE];
    dd_auto_free char *sql =
        dd_sql(source->session->dialect, DD_SQL_EVERY_COLUMN, NULL, source->table->sql);
    if (!sql || !comparison->job->definition.all_columns ||
        dd_session_row(source->session, sql, NULL, 0, err) == 0)
        return 0;
    if (source->session->worker)
        dd_hint(err, "grant SELECT on the whole table, or list the columns to compare");
    return -1;
}

static int inspect_schema(struct comparison *comparison, struct dd_table tables[DD_SIDES],
                          struct verdict *verdict, struct dd_error *err)
{
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        comparison->side[side].table = &tables[side];
        if (dd_table_describe(&tables[side], comparison->side[side].session,
                              &comparison->job->definition.table[side], err))
            return -1;
    }
    if (check_nothing_hidden(comparison, err))
        return -1;
    comparison_select(comparison);
    verdict_on_schema(verdict, comparison);
    return 0;
}

static int test_links(struct comparison *comparison, struct dd_error *err)
{
    comparison->native_hash = true;
    for (size_t i = 0; i < comparison->lane_count; i++) {
        if (known_answers_check(comparison->lanes[i].session, err))
            return -1;
        comparison->native_hash &=
            known_to_hash_alike(comparison->lanes[0].session, comparison->lanes[i].session);
    }
    return 0;
}

/* Without row_checksum nothing is hashed, unless a mismatch makes the search ask for it. */
static int plan_scan(struct comparison *comparison, const struct verdict *verdict,
                     struct scan *scan, struct dd_error *err)
{
    if (comparison_scope(comparison, err) || test_links(comparison, err))
        return -1;
    scan->expected_rows = layout_expected_rows(comparison);
    scan->digests = verdict_is_open(verdict, DD_CHECK_CHECKSUM);
    scan->key_checks = comparison->key_count > 0;
    if (scan->digests && layout_table(comparison, scan->expected_rows, &scan->grid, err))
        return -1;
    scan_prepare(scan, comparison);
    return 0;
}

static int compare_rows(struct comparison *comparison, struct row_printer *printer,
                        struct verdict *verdict, struct dd_error *err)
{
    const bool strict = comparison->job->definition.strict;
    struct scan scan DD_CLEANUP(scan_free) = {0};
    if (plan_scan(comparison, verdict, &scan, err) || scan_run(&scan, comparison, err))
        return -1;
    verdict_on_tallies(verdict, comparison, scan.tally);
    if (!verdict_has_mismatch(verdict) || !comparison->key_count || (strict && !printer))
        return 0;
    if (search_run(comparison, &scan, printer, &verdict->totals, err))
        return -1;
    verdict_on_search(verdict, strict);
    return 0;
}

void compare(struct comparison *comparison, struct dd_table tables[DD_SIDES],
             struct row_printer *printer, struct verdict *verdict)
{
    struct dd_error err = {0};
    if (inspect_schema(comparison, tables, verdict, &err) ||
        (!verdict_is_complete(verdict) && compare_rows(comparison, printer, verdict, &err)))
        verdict_on_error(verdict, &err);
}

int compare_explain(struct comparison *comparison, struct dd_table tables[DD_SIDES],
                    struct verdict *verdict, struct dd_error *err)
{
    if (inspect_schema(comparison, tables, verdict, err))
        return -1;
    const struct check_verdict *schema = &verdict->checks[DD_CHECK_SCHEMA];
    if (schema->status != DD_PASS)
        return dd_fail(err, "%s", schema->why);
    if (verdict_is_complete(verdict))
        return 0;
    struct scan scan DD_CLEANUP(scan_free) = {0};
    if (plan_scan(comparison, verdict, &scan, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_auto_free char *sql = tally_query(&scan.tally[side], NULL, &(struct chunk){0});
        json_auto_t *record = dd_record_new("explain");
        dd_json_set_text(record, "check", comparison->job->definition.check);
        dd_json_set_text(record, "side", dd_side_names[side]);
        dd_json_set_text(record, "sql", sql);
        report(record);
    }
    return 0;
}
