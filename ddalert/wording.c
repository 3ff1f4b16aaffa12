#include "ddalert/wording.h"

#include <inttypes.h>
#include <string.h>

#include "ddalert/reason.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/wording/result.h"

#define SHELL_WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

enum {
    NAME_LIMIT = 300, /* the longest that goes into a command */
};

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
    if (alert->window_end == DD_NO_INSTANT && alert->is_audit)
        dd_buf_add(out, alert->is_part ? "  audit   a part of the table\n"
                                       : "  audit   the whole table\n");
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

/* People paste these commands into a shell, and quoting differs from one shell to the next. */
void wording_rerun_all(struct dd_buf *out, const char *option, const char *name)
{
    dd_auto_buf printable = {0};
    dd_text_printable(&printable, name);
    if (strlen(name) > NAME_LIMIT || !dd_text_is(printable.data, name) || strpbrk(name, "'\\!<>&"))
        return;
    const char *quote = name[strspn(name, SHELL_WORD)] ? "'" : "";
    dd_buf_addf(out, "ddrun %s %s%s%s --blocking --remediation-ref TICKET", option, quote, name,
                quote);
}

static bool is_uuid(const char *text)
{
    return text && strlen(text) == 36 && !text[strspn(text, "0123456789abcdefABCDEF-")];
}

/* Where windows overlap, one bad row fails several, and rerunning one would leave the rest. */
static void add_commands(struct dd_buf *out, const struct alert *alert)
{
    if (!is_uuid(alert->run_id))
        return;
    dd_auto_buf rerun = {0};
    if (dd_text_is(dd_json_text(alert->group, "by"), "tap") && alert->tap_id)
        wording_rerun_all(&rerun, "--tap", alert->tap_id);
    else if (alert->group || alert->overlaps)
        wording_rerun_all(&rerun, "--check", alert->subject);
    if (!rerun.length)
        dd_buf_addf(&rerun, "ddrun --run-id %s --remediation-ref TICKET", alert->run_id);
    dd_buf_addf(out, "  inspect ddplan --inspect %s | ddprobe --rows\n", alert->run_id);
    dd_buf_addf(out, "  rerun   %s\n", rerun.data);
}

static void add_count(struct dd_buf *counts, int64_t count, const char *singular,
                      const char *plural)
{
    if (!count)
        return;
    dd_buf_separate(counts, ", ");
    dd_buf_addf(counts, "%" PRId64 " %s", count, count == 1 ? singular : plural);
}

static void add_group(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    const json_t *group = alert->group, *names = json_object_get(group, "names");
    const int64_t unnamed = dd_json_integer(group, "checks", 0) - (int64_t)json_array_size(names);
    dd_auto_buf runs = {0};
    add_count(&runs, dd_json_integer(group, "failed", 0), "failed", "failed");
    add_count(&runs, dd_json_integer(group, "errors", 0), "error", "errors");
    add_count(&runs, dd_json_integer(group, "recovered", 0), "recovered", "recovered");
    add_count(&runs, dd_json_integer(group, "accepted", 0), "accepted", "accepted");
    add_line(out, "runs", runs.data, style);
    if (!dd_text_is(dd_json_text(group, "by"), "tap"))
        return;
    dd_auto_buf checks = {0};
    dd_json_join(&checks, names, ", ");
    if (unnamed > 0)
        dd_buf_addf(&checks, ", and %" PRId64 " more", unnamed);
    add_line(out, "checks", checks.data, style);
}

static void add_details(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_auto_buf excused = {0};
    dd_auto_buf keys = {0};
    dd_words_excused(&excused, alert->rows);
    if (style.shows_keys)
        reason_keys(&keys, alert->results);
    add_line(out, "excused", excused.data, style);
    add_line(out, "keys", keys.data, style);
    dd_json_each(alert->notes, note)
        add_line(out, "note", json_string_value(note), style);
}

static void add_delay(struct dd_buf *out, const struct alert *alert)
{
    if (!alert->is_late || alert->raised_at == DD_NO_INSTANT)
        return;
    dd_buf_add(out, "  delayed since ");
    add_instant(out, alert->raised_at);
    dd_buf_add_char(out, '\n');
}

static void add_coverage(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_instant through = DD_NO_INSTANT;
    if (!alert_is_blocked(alert) ||
        dd_record_instant(alert->coverage, "verified_through", &through, &(struct dd_error){0}) ||
        through == DD_NO_INSTANT)
        return;
    dd_auto_buf text = {0};
    dd_buf_add(&text, "verified only through ");
    add_instant(&text, through);
    add_line(out, "blocked", text.data, style);
}

static const char *verdict_of(const struct alert *alert)
{
    if (alert->is_gate)
        return alert->kind == ALERT_RECOVERY ? "OPEN" : "CLOSED";
    if (alert->kind == ALERT_RECOVERY && alert->is_accepted)
        return "ACCEPTED";
    return dd_status_name(alert->status);
}

void wording_headline(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_buf_addf(out, "data-diff %s%s%s ", style.colored ? "\033[1;31m" : "", verdict_of(alert),
                style.colored ? "\033[0m" : "");
    add_field(out, alert->subject, style);
}

void wording_alert(struct dd_buf *out, const struct alert *alert, struct wording style)
{
    dd_auto_buf reason = {0};
    dd_auto_buf found = {0};
    dd_auto_buf rest = {0};
    if (style.shows_keys && alert->reason)
        dd_buf_add(&reason, alert->reason);
    else
        reason_public(&reason, alert->reason, alert->results);
    alert_split_reason(alert, reason.data, &found, &rest);

    wording_headline(out, alert, style);
    dd_buf_add_char(out, '\n');
    add_line(out, "table", alert->table, style);
    add_line(out, "found", found.data, style);
    add_group(out, alert, style);
    add_window(out, alert);
    add_line(out, "run_id", alert->run_id, style);
    add_line(out, "reason", rest.data, style);
    add_line(out, "hint", alert->hint, style);
    if (alert->kind == ALERT_FAILURE) {
        add_commands(out, alert);
        add_details(out, alert, style);
        add_coverage(out, alert, style);
    }
    if (alert->is_unconfirmed)
        dd_buf_add(out, "  unconfirmed, so it is sent only if it fails again\n");
    add_delay(out, alert);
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
