#include "ddprobe/output/text.h"

#include <string.h>
#include <unistd.h>

#include "ddprobe/output/result.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/wording/omissions.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/verdict.h"
#include "libcommon/wording/words.h"

static bool as_comments;

void text_become_comments(void)
{
    as_comments = true;
}

void text_write(const struct dd_buf *lines)
{
    dd_auto_buf out = {0};
    for (const char *line = dd_buf_text(lines); *line;) {
        const size_t length = strcspn(line, "\n");
        dd_buf_addf(&out, "%s%.*s\n", as_comments && length ? "-- " : "", (int)length, line);
        line += length + (line[length] != '\0');
    }
    dd_write(dd_buf_text(&out), out.length);
}

static void add_field(struct dd_buf *out, const char *before, const json_t *record, const char *key)
{
    const char *text = dd_json_text(record, key);
    if (text) {
        dd_buf_add(out, before);
        dd_text_printable(out, text);
    }
}

void text_add_status(struct dd_buf *out, enum dd_status status, bool partial)
{
    static const char *const colors[] = {"32", "31", "35", "2", "33"};
    if (dd_color_wanted(STDOUT_FILENO))
        dd_buf_addf(out, "\033[%sm%-5s\033[m", partial ? "33" : colors[status],
                    dd_status_name(status));
    else
        dd_buf_addf(out, "%-5s", dd_status_name(status));
}

static void add_status(struct dd_buf *out, const json_t *record)
{
    text_add_status(out, dd_status_of(record), dd_json_flag(record, "partial"));
}

static void add_lines(struct dd_buf *out, const char *before, const json_t *sentences)
{
    dd_json_each(sentences, sentence) {
        dd_buf_add(out, before);
        dd_text_printable(out, json_is_string(sentence) ? json_string_value(sentence) : "");
        dd_buf_add_char(out, '\n');
    }
}

static bool share_error(const json_t *one, const json_t *other)
{
    return dd_text_is(dd_json_text(one, "error"), dd_json_text(other, "error"));
}

/* Neighbours with the same error share a line, so that a missing table is told once. */
static void add_check(struct dd_buf *out, const json_t *checks, size_t at)
{
    const json_t *check = json_array_get(checks, at);
    if (at && share_error(json_array_get(checks, at - 1), check))
        return;
    const char *type = dd_json_text(check, "type");
    const bool is_schema = dd_text_is(type, dd_check_names[DD_CHECK_SCHEMA]);
    const bool is_digest = dd_text_is(type, dd_check_names[DD_CHECK_CHECKSUM]);
    const bool same =
        json_equal(json_object_get(check, "source"), json_object_get(check, "target"));
    dd_buf_add(out, "  ");
    add_status(out, check);
    add_field(out, " ", check, "type");
    while (share_error(check, json_array_get(checks, ++at)))
        add_field(out, ", ", json_array_get(checks, at), "type");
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

static void add_differing(struct dd_buf *out, const json_t *result)
{
    const json_t *rows = json_object_get(result, "rows");
    dd_auto_buf list = {0};
    dd_words_differing(&list, rows);
    if (list.length && dd_json_flag(rows, "truncated"))
        dd_buf_add(&list, "; --limit 0 finds the rest");
    dd_words_widespread(&list, result);
    dd_text_printable(out, dd_buf_text(&list));
}

static void add_unproven_keys(struct dd_buf *out, const char *indent, const json_t *result)
{
    dd_auto_buf keys = {0};
    dd_json_each(json_object_get(result, "unproven_keys"), key) {
        dd_buf_separate(&keys, "; ");
        dd_json_dump(&keys, key, JSON_EMBED);
    }
    if (!keys.length)
        return;
    dd_buf_addf(out, "%sfirst unproven keys: ", indent);
    dd_text_printable(out, keys.data);
    dd_buf_add_char(out, '\n');
}

static void add_pass(struct dd_buf *out, const json_t *result)
{
    const int64_t rows = dd_result_rows(result, DD_SOURCE);
    if (rows >= 0)
        dd_words_count(out, rows, "row");
    else
        dd_buf_add(out, "rows not counted");
    if (dd_json_flag(result, "partial"))
        dd_buf_add(out, "  (in part)");
}

void text_add_outcome(struct dd_buf *out, const json_t *result)
{
    const json_t *structure = dd_result_check(result, DD_CHECK_STRUCTURE);
    const enum dd_status rows = dd_rows_status(result);
    const bool is_told = rows == DD_PASS || rows == DD_SKIPPED || result_is_all_rows(result);
    if (!is_told)
        add_field(out, "", result, "reason");
    else if (rows == DD_FAIL)
        add_differing(out, result);
    else
        add_pass(out, result);
    if (is_told && structure && dd_status_of(structure) != DD_PASS) {
        add_field(out, "; ", structure, "type");
        add_field(out, ": ", structure, "error");
        dd_buf_add(out, dd_status_of(structure) == DD_FAIL ? " lost" : "");
    }
    dd_buf_add_char(out, '\n');
    add_unproven_keys(out, "        ", result);
}

void text_add_findings(struct dd_buf *out, const char *indent, const json_t *findings)
{
    dd_json_each(findings, finding) {
        dd_buf_add(out, indent);
        add_field(out, dd_status_of(finding) == DD_PASS ? "gained: " : "lost: ", finding,
                  "message");
        dd_buf_add_char(out, '\n');
    }
}

static void add_result(struct dd_buf *out, const json_t *result)
{
    const json_t *checks = json_object_get(result, "results");
    add_status(out, result);
    add_field(out, " ", result, "check");
    if (dd_json_flag(result, "partial"))
        dd_buf_add(out, "  (in part)");
    if (!json_array_size(checks))
        add_field(out, "\n  ", result, "reason");
    dd_buf_add_char(out, '\n');
    if (dd_json_text(result, "headline")) {
        add_field(out, "  ", result, "headline");
        dd_buf_add_char(out, '\n');
    }
    for (size_t i = 0; i < json_array_size(checks); i++)
        add_check(out, checks, i);
    dd_auto_buf differing = {0};
    add_differing(&differing, result);
    if (differing.length)
        dd_buf_addf(out, "  rows: %s\n", differing.data);
    add_unproven_keys(out, "  ", result);
    json_auto_t *omissions = dd_omissions(result, DD_OMITTED_AS_LAG);
    add_lines(out, "  ", omissions);
    add_lines(out, "  note: ", json_object_get(result, "notes"));
}

/* Cron would mail them at every fire, so a recorded run has them only in its record. */
static void say_warnings(const json_t *result)
{
    if (dd_json_text(result, "run_id") && !dd_output_is_text())
        return;
    dd_json_each(json_object_get(result, "warnings"), warning)
        if (json_is_string(warning))
            dd_say("warning: %s: %s", dd_json_text_or(result, "check", "?"),
                   json_string_value(warning));
}

void report(const json_t *record)
{
    if (dd_record_is(record, "result"))
        say_warnings(record);
    if (!dd_output_is_text()) {
        dd_emit(record);
        return;
    }
    dd_auto_buf out = {0};
    if (dd_record_is(record, "result")) {
        add_result(&out, record);
    } else if (dd_record_is(record, "finding")) {
        json_auto_t *one = json_pack("[O]", record);
        text_add_findings(&out, "  ", one);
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
    text_write(&out);
}
