#include "ddplan/listing.h"

#include <inttypes.h>

#include "ddplan/table.h"
#include "libcommon/core/json.h"
#include "libcommon/core/signals.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"
#include "libcommon/time/duration.h"

#include "ddplan/sql/history.sql.h"
#include "ddplan/sql/revisions.sql.h"
#include "ddplan/sql/unresolved.sql.h"

static void add_definition_row(json_t *table, const json_t *record)
{
    dd_auto_free char *revision = dd_format("%" PRId64, dd_json_integer(record, "revision", 0));
    dd_auto_buf window = {0}, checks = {0};
    if (dd_json_text(record, "frequency")) {
        dd_buf_add(&window, "-");
        dd_duration_format(&window, dd_json_integer(record, "window_start_seconds", 0));
        dd_buf_add(&window, " to -");
        dd_duration_format(&window, dd_json_integer(record, "window_end_seconds", 0));
    }
    dd_json_join(&checks, json_object_get(record, "checks"), ",");
    const char *cells[] = {
        dd_json_text(record, "check"),
        revision,
        dd_json_flag(record, "current") ? "current" : "retired",
        dd_json_text(record, "frequency"),
        window.data,
        checks.data,
        dd_json_text_or(record, "audit_frequency", "auto"),
    };
    table_add(table, cells, DD_COUNT(cells));
}

int print_definitions(const struct ledger *ledger, struct dd_error *err)
{
    static const char *const heads[] = {"CHECK",  "REVISION", "STATE", "FREQUENCY",
                                        "WINDOW", "CHECKS",   "AUDITS"};
    json_auto_t *rows = ledger_select(ledger, revisions_sql, err);
    json_auto_t *table = json_array();
    if (!rows)
        return -1;
    table_add(table, heads, DD_COUNT(heads));
    dd_json_each(rows, revision) {
        json_auto_t *record = revision_record("definition", revision);
        dd_json_set(record, "current", json_boolean(dd_json_flag(revision, "current")));
        if (dd_output_is_text())
            add_definition_row(table, record);
        else
            dd_emit(record);
    }
    if (dd_output_is_text())
        table_print(table);
    return 0;
}

/* Fields of a fixed width come first, so that lines align without being held back. */
static void describe_run(struct dd_buf *text, const json_t *record)
{
    const char *status =
        dd_record_is(record, "acceptance") ? "FAIL" : dd_json_text_or(record, "status", "due");
    const bool audit = dd_json_flag(record, "audit");
    dd_buf_addf(text, "%-7s  %-20s %s  #%-2" PRId64 " %-11s  %-36s  %s", status,
                dd_json_text_or(record, "window_start", audit ? "audit" : "all history"),
                dd_json_text_or(record, audit ? "scheduled_for" : "window_end", ""),
                dd_json_integer(record, "attempt", 0), dd_json_text_or(record, "trigger", ""),
                dd_json_text_or(record, "run_id", "-"), dd_json_text_or(record, "check", ""));
    const char *member = dd_json_text(json_object_get(record, "member"), "source_table");
    const json_t *part = json_object_get(record, "part");
    if (member)
        dd_buf_addf(text, " %s", member);
    if (dd_json_text(part, "from") || dd_json_text(part, "to"))
        dd_buf_addf(text, " [%s, %s)", dd_json_text_or(part, "from", "start"),
                    dd_json_text_or(part, "to", "end"));
    if (dd_json_flag(record, "accepted"))
        dd_buf_add(text, " (accepted)");
    else if (dd_json_flag(record, "unconfirmed"))
        dd_buf_add(text, " (unconfirmed)");
    if (*dd_json_text_or(record, "reason", ""))
        dd_buf_addf(text, ": %s", dd_json_text(record, "reason"));
}

void print_run(const json_t *record)
{
    if (!dd_output_is_text()) {
        dd_emit(record);
        return;
    }
    dd_auto_buf text = {0}, line = {0};
    describe_run(&text, record);
    dd_text_printable(&line, text.data);
    dd_buf_add_char(&line, '\n');
    dd_write(line.data, line.length);
    dd_exit_raise(dd_record_exit(record));
}

static json_t *stored_result(const json_t *revision, const json_t *row)
{
    json_t *result = attempt_record("result", revision, json_object_get(row, "attempt"));
    dd_json_set(result, "reason", json_null());
    add_fields(result, json_object_get(row, "outcome"));
    add_fields(result, json_object_get(row, "details"));
    return result;
}

/* In pages, so that neither memory nor a transaction is held while a pager waits. */
static int print_attempts(const struct ledger *ledger, const json_t *revision, struct dd_error *err)
{
    json_auto_t *position = json_object();
    dd_json_set_text(position, "check_id", dd_json_text(revision, "check_id"));
    while (!dd_output_broken()) {
        if (dd_stop_signal())
            return dd_fail(err, "stopped by %s", dd_stop_signal_name());
        json_auto_t *page = ledger_ask(ledger, history_sql, position, err);
        if (json_array_size(page) == 0)
            return page ? 0 : -1;
        dd_json_each(page, row) {
            json_auto_t *result = stored_result(revision, row);
            print_run(result);
            dd_json_set(position, "after", json_incref(json_object_get(row, "attempt")));
        }
    }
    return 0;
}

int print_history(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ledger_select(ledger, revisions_sql, err);
    dd_json_each(rows, revision)
        if (print_attempts(ledger, revision, err))
            return -1;
    return rows ? 0 : -1;
}

json_t *ask_unresolved(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *revisions = ledger_select(ledger, revisions_sql, err);
    return revisions ? ledger_ask(ledger, unresolved_sql, NULL, err) : NULL;
}

/* They are marked as inspected, so that piping the list on pages nobody a second time. */
int print_unresolved(const struct ledger *ledger, struct dd_error *err)
{
    json_auto_t *rows = ask_unresolved(ledger, err);
    dd_json_each(rows, row) {
        json_auto_t *result = stored_result(json_object_get(row, "revision"), row);
        dd_json_set(result, "inspect", json_true());
        print_run(result);
    }
    return rows ? 0 : -1;
}
