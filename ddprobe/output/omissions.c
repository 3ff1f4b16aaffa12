#include "ddprobe/output/omissions.h"

#include <inttypes.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"

enum {
    COLUMNS_NAMED = 12
};

static void add_line(json_t *lines, const char *label, const char *text)
{
    if (!text)
        return;
    dd_auto_buf line = {0};
    dd_text_one_line(&line, text);
    dd_auto_free char *whole = dd_format("%s: %s", label, dd_buf_text(&line));
    dd_json_append(lines, dd_json_string(whole));
}

static void add_columns(json_t *lines, const json_t *result)
{
    if (!dd_json_contains(json_object_get(result, "checks"), dd_check_names[DD_CHECK_CHECKSUM])) {
        add_line(lines, "left out", "the rows' values, since row_checksum was not asked for");
        return;
    }
    const json_t *skipped = json_object_get(result, "skipped_columns");
    dd_auto_buf list = {0};
    dd_json_each(skipped, column) {
        dd_buf_separate(&list, ", ");
        if (column_at == COLUMNS_NAMED) {
            dd_buf_addf(&list, "and %zu more", json_array_size(skipped) - column_at);
            break;
        }
        dd_buf_addf(&list, "%s (%s)", dd_json_text_or(column, "column", "?"),
                    dd_json_text_or(column, "reason", "?"));
    }
    add_line(lines, "left out", list.data);
}

static void add_rows(json_t *lines, const json_t *result, bool window_too)
{
    add_line(lines, "only rows where", dd_json_text(result, "where"));
    add_line(lines, "only source rows where", dd_json_text(result, "source_where"));
    add_line(lines, "only target rows where", dd_json_text(result, "target_where"));
    if (window_too) {
        add_line(lines, "only rows from", dd_json_text(result, "window_start"));
        add_line(lines, "only rows before", dd_json_text(result, "window_end"));
    }
    /* Without a window, the allowance for lag still holds back the cutoff. */
    if (!dd_json_text(result, "window_end") && (dd_json_integer(result, "grace_seconds", 0) ||
                                                dd_json_integer(result, "window_end_seconds", 0)))
        add_line(lines, "left out the rows changed since", dd_json_text(result, "cutoff"));
}

static void add_column_rule(json_t *lines, struct dd_buf *tolerated, const char *column,
                            const json_t *rule)
{
    if (dd_json_text(rule, "within")) {
        dd_buf_separate(tolerated, ", ");
        dd_buf_addf(tolerated, "%s within %s", column, dd_json_text(rule, "within"));
    }
    dd_json_each(json_object_get(rule, "tolerate"), name) {
        dd_buf_separate(tolerated, ", ");
        dd_buf_addf(tolerated, "%s in %s", json_is_string(name) ? json_string_value(name) : "?",
                    column);
    }
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_auto_free char *field = dd_format("%s_expr", dd_side_names[side]);
        dd_auto_free char *label =
            dd_format("in place of the %s's %s", dd_side_names[side], column);
        add_line(lines, label, dd_json_text(rule, field));
    }
}

static void add_tolerances(json_t *lines, const json_t *result)
{
    dd_auto_buf tolerated = {0};
    dd_json_join(&tolerated, json_object_get(result, "tolerate"), ", ");
    const int64_t digits = dd_json_integer(result, "float_digits", 0);
    if (digits) {
        dd_buf_separate(&tolerated, ", ");
        dd_buf_addf(&tolerated, "floats that agree to %" PRId64 " digits", digits);
    }
    const char *column = NULL;
    json_t *rule = NULL;
    json_object_foreach(json_object_get(result, "column_rules"), column, rule)
        add_column_rule(lines, &tolerated, column, rule);
    add_line(lines, "tolerated", tolerated.length ? tolerated.data : NULL);
}

json_t *omissions_of(const json_t *result, bool window_too)
{
    json_t *lines = json_array();
    if (!json_array_size(json_object_get(result, "results")))
        return lines;
    add_columns(lines, result);
    add_rows(lines, result, window_too);
    add_tolerances(lines, result);
    return lines;
}
