#include "ddalert/wording.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"

static void add_field(struct dd_buf *out, const char *text, struct wording style)
{
    size_t length = style.field_limit ? dd_text_prefix(text, style.field_limit) : strlen(text);
    dd_auto_free char *shown = dd_strndup(text, length);
    dd_text_printable(out, shown);
    dd_buf_add(out, text[length] ? "…" : "");
}

/* Nothing, if there is no text. */
static void add_line(struct dd_buf *out, const char *label, const char *text, struct wording style)
{
    if (!text)
        return;
    dd_buf_addf(out, "  %-7s ", label);
    add_field(out, text, style);
    dd_buf_add_char(out, '\n');
}

static void add_instant(struct dd_buf *out, dd_instant instant)
{
    const struct dd_time_text time = dd_instant_text(instant);
    dd_buf_addf(out, "%.*s+00:00", (int)strcspn(time.text, "Z"), time.text);
}

static void add_window(struct dd_buf *out, const struct alert *alert)
{
    if (alert->window_end == DD_NO_INSTANT)
        return;
    dd_buf_add(out, "  window  ");
    if (alert->window_start == DD_NO_INSTANT)
        dd_buf_add(out, "all history");
    else
        add_instant(out, alert->window_start);
    dd_buf_add(out, " → ");
    add_instant(out, alert->window_end);
    dd_buf_add_char(out, '\n');
}

static bool holds_keys(const json_t *check)
{
    const char *type = dd_json_text(check, "type");
    return dd_text_is(type, dd_check_names[DD_CHECK_MIN_KEY]) ||
           dd_text_is(type, dd_check_names[DD_CHECK_MAX_KEY]);
}

static void describe_check(struct dd_buf *out, const json_t *check, bool shows_keys)
{
    dd_buf_separate(out, "; ");
    dd_buf_addf(out, "%s: ", dd_json_text_or(check, "type", "check"));
    if (holds_keys(check) && !shows_keys && dd_status_of(check) == DD_FAIL)
        dd_buf_add(out, "source and target differ");
    else if (dd_json_text(check, "error") || dd_status_of(check) != DD_FAIL)
        dd_buf_add(out, dd_json_text_or(check, "error", "ERROR"));
    else
        dd_buf_addf(out, "source %s, target %s", dd_json_text_or(check, "source", "NULL"),
                    dd_json_text_or(check, "target", "NULL"));
}

/* ddprobe puts no key in a reason, but anything may have written this record. */
static bool reason_quotes_key(const struct alert *alert)
{
    dd_json_each(alert->results, check) {
        if (!holds_keys(check) || dd_status_of(check) != DD_FAIL)
            continue;
        const char *mention = strstr(alert->reason, dd_json_text(check, "type"));
        for (enum dd_side side = DD_SOURCE; side < DD_SIDES; side++) {
            const char *key = dd_json_text(check, dd_side_names[side]);
            if (key && *key && strstr(mention ? mention : alert->reason, key))
                return true;
        }
    }
    return false;
}

void wording_public_reason(struct dd_buf *out, const struct alert *alert)
{
    if (alert->reason && !reason_quotes_key(alert)) {
        dd_buf_add(out, alert->reason);
        return;
    }
    dd_json_each(alert->results, check)
        if (dd_status_of(check) == DD_FAIL || dd_status_of(check) == DD_ERROR)
            describe_check(out, check, false);
}

static void add_reason(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_auto_buf reason = {0};
    if (style.shows_keys && alert->reason)
        dd_buf_add(&reason, alert->reason);
    else
        wording_public_reason(&reason, alert);
    add_line(out, "reason", reason.data, style);
}

/* People paste these into a shell, so nothing but a UUID goes into them. */
static void add_commands(struct dd_buf *out, const char *run_id)
{
    if (!run_id || strlen(run_id) != 36 || run_id[strspn(run_id, "0123456789abcdefABCDEF-")])
        return;
    dd_buf_addf(out, "  inspect ddplan --inspect %s | ddprobe --rows\n", run_id);
    dd_buf_addf(out, "  rerun   ddrun --run-id %s --remediation-ref TICKET\n", run_id);
}

static void add_row_counts(struct dd_buf *out, const json_t *rows, struct wording style)
{
    static const char *const kinds[] = {"missing",   "extra",     "changed",
                                        "duplicate", "in_flight", "reconciled"};
    dd_auto_buf counts = {0};
    for (size_t i = 0; i < DD_COUNT(kinds); i++) {
        int64_t count = dd_json_integer(rows, kinds[i], 0);
        if (count)
            dd_buf_addf(&counts, "%s%" PRId64 " %s", counts.length ? ", " : "", count, kinds[i]);
    }
    if (counts.length && dd_json_flag(rows, "truncated"))
        dd_buf_add(&counts, ", and the search stopped there");
    add_line(out, "rows", counts.data, style);
}

static void add_keys(struct dd_buf *out, const json_t *results, struct wording style)
{
    dd_auto_buf keys = {0};
    dd_json_each(results, check)
        if (holds_keys(check) && dd_status_of(check) == DD_FAIL)
            describe_check(&keys, check, true);
    add_line(out, "keys", keys.data, style);
}

static void add_coverage(struct dd_buf *out, const json_t *coverage, struct wording style)
{
    dd_instant through = DD_NO_INSTANT;
    if (!dd_text_is(dd_json_text(coverage, "coverage_status"), "BLOCKED") ||
        dd_record_instant(coverage, "verified_through", &through, &(struct dd_error){0}) ||
        through == DD_NO_INSTANT)
        return;
    dd_auto_buf text = {0};
    dd_buf_add(&text, "verified only through ");
    add_instant(&text, through);
    add_line(out, "blocked", text.data, style);
}

void wording_headline(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_buf_addf(out, "data-diff %s%s%s ", style.colored ? "\033[1;31m" : "",
                dd_status_name(alert->status), style.colored ? "\033[0m" : "");
    add_field(out, alert->subject, style);
}

void wording_alert(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    wording_headline(out, alert, style);
    dd_buf_add_char(out, '\n');
    add_window(out, alert);
    add_line(out, "run_id", alert->run_id, style);
    add_reason(out, alert, style);
    add_line(out, "hint", alert->hint, style);
    if (alert->kind != ALERT_RESULT)
        return;
    add_commands(out, alert->run_id);
    add_row_counts(out, alert->rows, style);
    if (style.shows_keys)
        add_keys(out, alert->results, style);
    add_coverage(out, alert->coverage, style);
}

void wording_row(struct dd_buf *out, const json_t *row)
{
    const json_t *columns = json_object_get(row, "columns");
    dd_auto_buf line = {0};
    dd_buf_addf(&line, "%-9s %s  key ", dd_json_text_or(row, "diff", "row"),
                dd_json_text_or(row, "check", ""));
    dd_json_join(&line, json_object_get(row, "key"), ", ");
    dd_buf_add(&line, json_array_size(columns) ? "  columns " : "");
    dd_json_join(&line, columns, ", ");
    for (enum dd_side side = DD_SOURCE; side < DD_SIDES; side++) {
        const json_t *values = json_object_get(row, dd_side_names[side]);
        if (!json_is_object(values))
            continue;
        dd_buf_addf(&line, "  %s ", dd_side_names[side]);
        dd_json_dump(&line, values, 0);
    }
    dd_text_printable(out, line.data);
    dd_buf_add_char(out, '\n');
}
