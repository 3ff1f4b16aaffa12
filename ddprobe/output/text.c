#include "ddprobe/output/text.h"

#include <inttypes.h>
#include <unistd.h>

#include "ddprobe/finding.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

static void add_field(struct dd_buf *out, const char *before, const json_t *record, const char *key)
{
    const char *text = dd_json_text(record, key);
    if (text) {
        dd_buf_add(out, before);
        dd_text_printable(out, text);
    }
}

static void add_status(struct dd_buf *out, const json_t *record)
{
    static const char *const colors[] = {"32", "31", "35", "2"};
    const enum dd_status status = dd_status_of(record);
    if (dd_color_wanted(STDOUT_FILENO))
        dd_buf_addf(out, "\033[%sm%-5s\033[m", colors[status], dd_status_name(status));
    else
        dd_buf_addf(out, "%-5s", dd_status_name(status));
}

static void add_check(struct dd_buf *out, const json_t *check)
{
    const char *type = dd_json_text(check, "type");
    const bool is_schema = dd_text_is(type, dd_check_names[DD_CHECK_SCHEMA]);
    const bool is_digest = dd_text_is(type, dd_check_names[DD_CHECK_CHECKSUM]);
    const bool same =
        json_equal(json_object_get(check, "source"), json_object_get(check, "target"));
    dd_buf_add(out, "  ");
    add_status(out, check);
    add_field(out, " ", check, "type");
    if (!is_schema && !is_digest) {
        add_field(out, same ? "  " : "  source ", check, "source");
        if (!same)
            add_field(out, "  target ", check, "target");
    }
    if (is_schema || is_digest || dd_status_of(check) == DD_PASS)
        add_field(out, "  ", check, "note");
    add_field(out, "  ", check, "error");
    dd_buf_add_char(out, '\n');
}

static void add_totals(struct dd_buf *out, const json_t *rows)
{
    dd_auto_buf list = {0};
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++) {
        const int64_t count = dd_json_integer(rows, finding_names[finding], 0);
        if (!count)
            continue;
        dd_buf_separate(&list, ", ");
        dd_buf_addf(&list, "%" PRId64 " %s%s", count,
                    finding == FOUND_IN_FLIGHT ? "in flight" : finding_names[finding],
                    finding_is_lag(finding) ? " (excused)" : "");
    }
    dd_buf_addf(out, "  rows: %s%s\n", list.length ? list.data : "none differs any more",
                dd_json_flag(rows, "truncated") ? "; there are more, which --limit 0 shows" : "");
}

static void add_result(struct dd_buf *out, const json_t *result)
{
    const json_t *checks = json_object_get(result, "results");
    add_status(out, result);
    add_field(out, " ", result, "check");
    add_field(out, "  from ", result, "window_start");
    add_field(out, dd_json_text(result, "window_start") ? " to " : "  up to ", result,
              "window_end");
    if (!json_array_size(checks))
        add_field(out, "\n  ", result, "reason");
    dd_buf_add_char(out, '\n');
    dd_json_each(checks, check)
        add_check(out, check);
    if (json_object_get(result, "rows"))
        add_totals(out, json_object_get(result, "rows"));
}

void report(const json_t *record)
{
    if (!dd_output_is_text()) {
        dd_emit(record);
        return;
    }
    dd_auto_buf out = {0};
    if (dd_record_is(record, "result")) {
        add_result(&out, record);
    } else if (dd_record_is(record, "explain")) {
        add_field(&out, "-- ", record, "check");
        add_field(&out, ", ", record, "side");
        add_field(&out, "\n", record, "sql");
        dd_buf_add(&out, ";\n");
    } else if (dd_record_is(record, "error")) {
        add_status(&out, record);
        add_field(&out, " ", record, "program");
        add_field(&out, ": ", record, "message");
        dd_buf_add_char(&out, '\n');
    }
    dd_exit_raise(dd_record_exit(record));
    dd_write(dd_buf_text(&out), out.length);
}
