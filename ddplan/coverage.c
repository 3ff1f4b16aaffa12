#include "ddplan/coverage.h"

#include <inttypes.h>

#include "ddplan/prometheus.h"
#include "ddplan/table.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/duration.h"

#include "ddplan/sql/coverage.sql.h"

static bool has_status(const json_t *record, const char *status)
{
    return dd_text_is(dd_json_text(record, "coverage_status"), status);
}

/* Adds the gate's verdict to a row. A check that was never audited is overdue by any measure. */
static json_t *coverage_record(json_t *row, const struct request *request)
{
    json_t *record = dd_record_new("coverage");
    if (json_object_update(record, row))
        dd_out_of_memory();
    const bool stale =
        request->max_age >= 0 && dd_json_integer(row, "age_seconds", 0) > request->max_age;
    const bool audit_stale =
        request->max_audit_age >= 0 &&
        dd_json_integer(row, "audit_age_seconds", INT64_MAX) > request->max_audit_age;
    dd_json_set(record, "stale", json_boolean(stale));
    dd_json_set(record, "audit_stale", json_boolean(audit_stale));
    dd_json_set(record, "ok",
                json_boolean(has_status(row, "CONTIGUOUS") && !stale && !audit_stale));
    return record;
}

static void add_blocker(struct dd_buf *out, const json_t *record)
{
    const char *run_id = dd_json_text(record, "blocking_run_id");
    const bool by_audit = dd_text_is(run_id, dd_json_text_or(record, "audit_run_id", ""));
    if (run_id)
        dd_buf_addf(out, "%s in %s %s", dd_json_text(record, "blocking_status"),
                    by_audit ? "audit" : "run", run_id);
    else if (!dd_json_flag(record, "verifies_rows"))
        dd_buf_add(out, "checks the schema alone, so verifies no rows");
    else if (has_status(record, "BLOCKED"))
        dd_buf_add(out, "a gap that no finished window covers");
    else if (has_status(record, "PENDING"))
        dd_buf_add(out, dd_json_text(record, "audit_status") ? "no window has finished"
                                                             : "no run has finished");

    const int64_t revision = dd_json_integer(record, "inherited_from", 0);
    if (revision)
        dd_buf_addf(out,
                    "; revision %" PRId64 " compared the same things and has unresolved failures: "
                    "remediate or accept them, or pass an audit",
                    revision);
}

static void add_staleness(struct dd_buf *out, const json_t *record, const struct request *request)
{
    if (dd_json_flag(record, "stale")) {
        dd_buf_separate(out, "; ");
        dd_buf_add(out, "stale by ");
        dd_duration_format_rough(out, dd_json_integer(record, "age_seconds", 0) - request->max_age);
    }
    if (!dd_json_flag(record, "audit_stale"))
        return;
    dd_buf_separate(out, "; ");
    if (!dd_json_text(record, "audited_at")) {
        dd_buf_add(out, "never audited");
        return;
    }
    dd_buf_add(out, "audit overdue by ");
    dd_duration_format_rough(out, dd_json_integer(record, "audit_age_seconds", 0) -
                                      request->max_audit_age);
}

/* What does not close the gate, but limits what it proves. */
static void add_caveats(struct dd_buf *out, const json_t *record)
{
    const int64_t accepted = dd_json_integer(record, "accepted", 0);
    const char *replica_note = dd_json_text(record, "replica_note");
    if (accepted) {
        dd_buf_separate(out, "; ");
        dd_buf_addf(out, "%" PRId64 " accepted", accepted);
    }
    if (replica_note) {
        dd_buf_separate(out, "; ");
        dd_buf_add(out, replica_note);
    }
}

static void add_row(json_t *table, const json_t *record, const struct request *request)
{
    const bool verified = dd_json_text(record, "verified_at") != NULL;
    const bool only_stale = has_status(record, "CONTIGUOUS") && !dd_json_flag(record, "ok");
    const char *start = dd_json_text(record, "coverage_start");
    if (!start && dd_json_text(record, "observed_through"))
        start = "all history";
    dd_auto_free char *unresolved = dd_format("%" PRId64, dd_json_integer(record, "unresolved", 0));
    dd_auto_buf age = {0}, audit = {0}, problem = {0};
    if (verified)
        dd_duration_format_rough(&age, dd_json_integer(record, "age_seconds", 0));
    if (dd_json_text(record, "audited_at")) {
        dd_buf_addf(&audit, "%s ", dd_json_text(record, "audit_status"));
        dd_duration_format_rough(&audit, dd_json_integer(record, "audit_age_seconds", 0));
        dd_buf_add(&audit, " ago");
    }
    add_blocker(&problem, record);
    add_staleness(&problem, record, request);
    add_caveats(&problem, record);
    const char *cells[] = {
        dd_json_text(record, "check"),
        only_stale ? "STALE" : dd_json_text(record, "coverage_status"),
        start,
        verified ? dd_json_text(record, "verified_through") : NULL,
        age.data,
        audit.data,
        unresolved,
        dd_buf_text(&problem),
    };
    table_add(table, cells, DD_COUNT(cells));
}

/* The checks that need attention come first. */
static void print_text(const json_t *records, const struct request *request)
{
    static const char *const heads[] = {"CHECK", "STATUS", "FROM",       "VERIFIED THROUGH",
                                        "AGE",   "AUDIT",  "UNRESOLVED", "PROBLEM"};
    json_auto_t *table = json_array();
    table_add(table, heads, DD_COUNT(heads));
    dd_json_each(records, record)
        if (!dd_json_flag(record, "ok"))
            add_row(table, record, request);
    dd_json_each(records, record)
        if (dd_json_flag(record, "ok"))
            add_row(table, record, request);
    table_print(table);
}

int print_coverage(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, coverage_sql, err);
    json_auto_t *records = json_array();
    if (!rows)
        return -1;
    dd_json_each(rows, row)
        dd_json_append(records, coverage_record(row, ledger->request));
    dd_json_each(records, record) {
        dd_exit_raise(dd_json_flag(record, "ok") ? DD_EXIT_OK : DD_EXIT_DRIFT);
        if (!dd_output_is_text())
            dd_emit(record);
    }
    if (ledger->request->prometheus)
        print_prometheus(records);
    else if (dd_output_is_text())
        print_text(records, ledger->request);
    return 0;
}
