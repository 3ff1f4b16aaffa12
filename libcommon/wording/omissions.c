#include "libcommon/wording/omissions.h"

#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/verdict.h"
#include "libcommon/wording/words.h"

enum {
    NAMES_SHOWN = 100,
    TABLES_SHOWN = 1000,
    SENTENCE_BYTES = 4000,
};

static DD_PRINTF(2, 3) void say(json_t *sentences, const char *format, ...)
{
    dd_auto_buf whole = {0}, clipped = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&whole, format, arguments);
    va_end(arguments);
    dd_words_clip(&clipped, whole.data, SENTENCE_BYTES);
    dd_words_push(sentences, &clipped);
}

static void say_names(json_t *sentences, const char *opening, const json_t *names)
{
    dd_auto_buf list = {0};
    dd_words_list(&list, names, NAMES_SHOWN);
    if (list.length)
        say(sentences, "%s: %s", opening, list.data);
}

static void add_skipped_columns(json_t *sentences, const json_t *skipped)
{
    json_auto_t *by_reason = json_object();
    dd_json_each(skipped, item)
        dd_words_group(by_reason, dd_json_text_or(item, "reason", "skipped"),
                       dd_json_text(item, "column"));
    const char *reason = NULL;
    json_t *names = NULL;
    json_object_foreach(by_reason, reason, names) {
        dd_auto_free char *opening = dd_format("Columns left out (%s)", reason);
        say_names(sentences, opening, names);
    }
}

static void add_columns(json_t *sentences, const json_t *result)
{
    const json_t *skipped = json_object_get(result, "skipped_columns");
    const bool passed = dd_rows_status(result) == DD_PASS || dd_rows_status(result) == DD_SKIPPED;
    if (!dd_result_check(result, DD_CHECK_CHECKSUM)) {
        if (passed)
            say(sentences, "The rows' values were not compared, since row_checksum was not run");
    } else if (json_is_array(skipped)) {
        add_skipped_columns(sentences, skipped);
    } else if (passed) {
        say(sentences, "The result does not say which columns were compared");
    }
}

static void add_filters(json_t *sentences, const json_t *result)
{
    if (dd_json_text(result, "where"))
        say(sentences, "Only rows where %s", dd_json_text(result, "where"));
    if (dd_json_text(result, "source_where"))
        say(sentences, "Only source rows where %s", dd_json_text(result, "source_where"));
    if (dd_json_text(result, "target_where"))
        say(sentences, "Only target rows where %s", dd_json_text(result, "target_where"));
}

static void add_column_rule(json_t *sentences, const char *column, const json_t *rule)
{
    if (dd_json_text(rule, "within"))
        say(sentences, "%s may differ by up to %s", column, dd_json_text(rule, "within"));
    if (dd_json_text(rule, "source_expr"))
        say(sentences, "The source's %s was read as %s", column, dd_json_text(rule, "source_expr"));
    if (dd_json_text(rule, "target_expr"))
        say(sentences, "The target's %s was read as %s", column, dd_json_text(rule, "target_expr"));
    dd_auto_free char *opening = dd_format("Tolerated in %s", column);
    say_names(sentences, opening, json_object_get(rule, "tolerate"));
}

static void add_tolerances(json_t *sentences, const json_t *result)
{
    const int digits = (int)dd_json_integer(result, "float_digits", 0);
    if (digits)
        say(sentences, "Floating-point numbers were compared to %d significant digits", digits);
    say_names(sentences, "Tolerated", json_object_get(result, "tolerate"));
    const char *column = NULL;
    json_t *rule = NULL;
    json_object_foreach(json_object_get(result, "column_rules"), column, rule)
        add_column_rule(sentences, column, rule);
}

static void add_window(json_t *sentences, const json_t *result)
{
    dd_instant start = DD_NO_INSTANT, end = DD_NO_INSTANT;
    struct dd_error err = {0};
    dd_auto_buf span = {0};
    if (dd_record_instant(result, "window_start", &start, &err) ||
        dd_record_instant(result, "window_end", &end, &err))
        dd_buf_add(&span, "in a window that cannot be read");
    else if (start != DD_NO_INSTANT || end != DD_NO_INSTANT)
        dd_words_span(&span, start, end);
    if (span.length)
        say(sentences, "Only rows with %s %s",
            dd_json_text_or(result, "timestamp_column", "a timestamp"), span.data);
}

/* Without a window, the allowance for lag still holds back the cutoff. */
static void add_grace(json_t *sentences, const json_t *result)
{
    const int64_t grace = MAX(dd_json_integer(result, "grace_seconds", 0),
                              dd_json_integer(result, "window_end_seconds", 0));
    if (grace <= 0 || dd_json_text(result, "window_end"))
        return;
    dd_auto_buf duration = {0};
    dd_duration_format(&duration, grace);
    say(sentences, "Rows changed in the last %s were allowed to lag", duration.data);
}

static void add_lag(json_t *sentences, const json_t *rows)
{
    dd_auto_buf excused = {0};
    dd_words_excused(&excused, rows);
    const int64_t oldest =
        (int64_t)json_number_value(json_object_get(rows, "oldest_excused_seconds"));
    if (excused.length && oldest > 0 && oldest < DD_DURATION_LIMIT) {
        dd_buf_add(&excused, "; the oldest copy was ");
        dd_duration_format(&excused, oldest);
        dd_buf_add(&excused, " old");
    }
    if (excused.length)
        say(sentences, "Rows excused as lag: %s", excused.data);
}

json_t *dd_omissions(const json_t *result, enum dd_omissions extent)
{
    json_t *sentences = json_array();
    /* Their digest is an expression on a table of the catalog, but it leaves nothing out. */
    const bool is_digest = dd_json_flag(result, "large_objects");
    if (!is_digest || !dd_result_check(result, DD_CHECK_CHECKSUM))
        add_columns(sentences, result);
    if (is_digest)
        return sentences;
    add_filters(sentences, result);
    add_tolerances(sentences, result);
    if (extent == DD_OMITTED_ALWAYS)
        return sentences;
    add_window(sentences, result);
    add_grace(sentences, result);
    if (extent == DD_OMITTED_AS_LAG)
        add_lag(sentences, json_object_get(result, "rows"));
    if (!json_array_size(sentences) && dd_json_flag(result, "partial"))
        say(sentences, "The result says that something was left out, but not what");
    return sentences;
}

void dd_summary_omissions(json_t *sentences, const json_t *summary)
{
    static const char *const lists[][2] = {
        {"other_schemas", "Schemas that were not asked for"},
        {"skipped_tables", "Tables skipped on request"},
        {"only_in_target", "Tables that only the target has"},
        {"schemas_only_in_target", "Schemas that only the target has"},
        {"foreign_tables", "Foreign tables"},
        {"unpopulated_views", "Materialized views that the source has not populated"},
    };
    dd_auto_buf text = {0};
    for (size_t i = 0; i < DD_COUNT(lists); i++) {
        const json_t *names = json_object_get(summary, lists[i][0]);
        if (!json_array_size(names))
            continue;
        dd_buf_addf(&text, "%s: ", lists[i][1]);
        dd_words_list(&text, names, TABLES_SHOWN);
        dd_buf_add(&text, dd_json_flag(summary, "truncated") ? ", and perhaps others" : "");
        dd_words_push(sentences, &text);
    }
    dd_json_each(json_object_get(summary, "not_compared"), sentence)
        if (json_is_string(sentence) && !dd_json_contains(sentences, json_string_value(sentence)))
            say(sentences, "%s", json_string_value(sentence));
}
