#include "ddplan/coverage.h"

#include "ddplan/prometheus.h"
#include "ddplan/table.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/duration.h"

#include "ddplan/sql/coverage.sql.h"

static json_t *judge(json_t *row, int64_t max_age)
{
    json_t *record = dd_record_new("coverage");
    if (json_object_update(record, row))
        dd_out_of_memory();
    bool stale = max_age >= 0 && dd_json_integer(row, "age_seconds", 0) > max_age;
    bool contiguous = dd_text_is(dd_json_text(row, "coverage_status"), "CONTIGUOUS");
    dd_json_set(record, "stale", json_boolean(stale));
    dd_json_set(record, "ok", json_boolean(contiguous && !stale));
    return record;
}

/* To the minute, or to the hour past a day: it is read at a glance. */
static void add_rough(struct dd_buf *out, int64_t seconds)
{
    int64_t unit = seconds >= 86400 ? 3600 : seconds >= 60 ? 60 : 1;
    dd_duration_format(out, seconds > 0 ? seconds - seconds % unit : 0);
}

static void add_problem(struct dd_buf *out, const json_t *record, int64_t max_age)
{
    const char *status = dd_json_text(record, "coverage_status");
    const char *run_id = dd_json_text(record, "blocking_run_id");
    if (run_id)
        dd_buf_addf(out, "%s in run %s", dd_json_text(record, "blocking_status"), run_id);
    else if (!dd_json_flag(record, "verifies_rows"))
        dd_buf_add(out, "checks the schema alone, so verifies no rows");
    else if (dd_text_is(status, "BLOCKED"))
        dd_buf_add(out, "a gap that no finished window covers");
    else if (dd_text_is(status, "PENDING"))
        dd_buf_add(out, "no run has finished");
    if (dd_json_flag(record, "stale")) {
        dd_buf_separate(out, "; ");
        dd_buf_add(out, "stale by ");
        add_rough(out, dd_json_integer(record, "age_seconds", 0) - max_age);
    }
}

static void add_row(json_t *table, const json_t *record, int64_t max_age)
{
    const char *status = dd_json_text(record, "coverage_status");
    bool verified = dd_json_text(record, "verified_at") != NULL;
    dd_auto_buf age = {0}, problem = {0};
    if (verified)
        add_rough(&age, dd_json_integer(record, "age_seconds", 0));
    add_problem(&problem, record, max_age);
    const char *cells[] = {
        dd_json_text(record, "check"),
        dd_text_is(status, "CONTIGUOUS") && dd_json_flag(record, "stale") ? "STALE" : status,
        verified ? dd_json_text(record, "verified_through") : NULL,
        age.data,
        dd_buf_text(&problem),
    };
    table_add(table, cells, DD_COUNT(cells));
}

/* The checks that need attention come first. */
static void print_text(const json_t *records, int64_t max_age)
{
    static const char *const heads[] = {"CHECK", "STATUS", "VERIFIED THROUGH", "AGE", "PROBLEM"};
    json_auto_t *table = json_array();
    table_add(table, heads, DD_COUNT(heads));
    for (int ok = 0; ok <= 1; ok++)
        dd_json_each(records, record)
            if (dd_json_flag(record, "ok") == ok)
                add_row(table, record, max_age);
    table_print(table);
}

int print_coverage(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, coverage_sql, err);
    json_auto_t *records = json_array();
    if (!rows)
        return -1;
    dd_json_each(rows, row)
        dd_json_append(records, judge(row, ledger->request->max_age));
    dd_json_each(records, record) {
        dd_exit_raise(dd_json_flag(record, "ok") ? DD_EXIT_OK : DD_EXIT_DRIFT);
        if (!dd_output_is_text())
            dd_emit(record);
    }
    if (ledger->request->prometheus)
        print_prometheus(records);
    else if (dd_output_is_text())
        print_text(records, ledger->request->max_age);
    return 0;
}
