#include "ddplan/coverage.h"

#include <inttypes.h>

#include "ddplan/gate.h"
#include "ddplan/local.h"
#include "ddplan/prometheus.h"
#include "ddplan/table.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/duration.h"

#include "ddplan/sql/coverage.sql.h"

/* What does not close the gate, but limits what it proves. */
static void add_caveats(struct dd_buf *out, const json_t *record)
{
    const int64_t accepted = dd_json_integer(record, "accepted", 0);
    const char *replica_note = dd_json_text(record, "replica_note");
    if (dd_json_flag(record, "windows_only")) {
        dd_buf_separate(out, "; ");
        dd_buf_add(out, "windows only");
    }
    if (accepted) {
        dd_buf_separate(out, "; ");
        dd_buf_addf(out, "%" PRId64 " accepted", accepted);
    }
    if (replica_note) {
        dd_buf_separate(out, "; ");
        dd_buf_add(out, replica_note);
    }
}

static const char *status_word(const json_t *record)
{
    const char *status = dd_json_text(record, "coverage_status");
    if (!dd_text_is(status, "CONTIGUOUS") || dd_json_flag(record, "ok"))
        return status;
    return dd_json_flag(record, "stale") || dd_json_flag(record, "audit_stale") ? "STALE"
                                                                                : "UNPROVEN";
}

static void add_row(json_t *table, const json_t *record)
{
    const bool verified = dd_json_text(record, "verified_at") != NULL;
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
    dd_buf_add(&problem, dd_json_text_or(record, "reason", ""));
    add_caveats(&problem, record);
    const char *cells[] = {
        dd_json_text(record, "check"),
        status_word(record),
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
static void print_text(const json_t *records)
{
    static const char *const heads[] = {"CHECK", "STATUS", "FROM",       "VERIFIED THROUGH",
                                        "AGE",   "AUDIT",  "UNRESOLVED", "PROBLEM"};
    json_auto_t *table = json_array();
    table_add(table, heads, DD_COUNT(heads));
    dd_json_each(records, record)
        if (!dd_json_flag(record, "ok"))
            add_row(table, record);
    dd_json_each(records, record)
        if (dd_json_flag(record, "ok"))
            add_row(table, record);
    table_print(table);
}

int print_coverage(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, coverage_sql, err);
    json_auto_t *records = json_array();
    if (!rows)
        return -1;
    json_auto_t *objections = local_objections(ledger->request->config, rows);
    dd_json_each(rows, row) {
        json_t *record = gate_judge(row, ledger->request, objections, err);
        if (!record)
            return -1;
        dd_json_append(records, record);
    }
    dd_json_each(records, record) {
        dd_exit_raise(dd_json_flag(record, "ok") ? DD_EXIT_OK : DD_EXIT_DRIFT);
        if (!dd_output_is_text())
            dd_emit(record);
    }
    if (ledger->request->prometheus)
        print_prometheus(records);
    else if (dd_output_is_text())
        print_text(records);
    return 0;
}
