#include "ddprobe/output/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "ddprobe/output/result.h"
#include "ddprobe/output/text.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/words.h"

enum {
    NAME_COLUMN_LIMIT = 40,
    NAMES_BYTES = DD_RECORD_LIMIT / 8, /* escaping may make them several times longer */
};

struct summary_line {
    enum dd_status status;
    char *check;
    char *outcome; /* what follows the name, to the end of the line and beyond */
    bool partial;
};

int summary_init(struct summary *summary, const struct dd_listing *listing, struct dd_error *err)
{
    unsigned char bytes[16];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return dd_fail(err, "cannot get random bytes: %s", strerror(errno));
    struct dd_buf run = {0};
    dd_hex_encode(&run, bytes, sizeof bytes);
    *summary = (struct summary){
        .listing = listing,
        .run = dd_buf_detach(&run),
        .started_at = dd_now(),
    };
    return 0;
}

void summary_free(struct summary *summary)
{
    for (size_t i = 0; summary->lines && i < summary_count(summary); i++) {
        free(summary->lines[i].check);
        free(summary->lines[i].outcome);
    }
    free(summary->lines);
    free(summary->run);
}

size_t summary_count(const struct summary *summary)
{
    return summary->counts[DD_PASS] + summary->counts[DD_FAIL] + summary->counts[DD_ERROR];
}

static void keep_line(struct summary *summary, const json_t *result)
{
    struct dd_buf check = {0};
    struct dd_buf outcome = {0};
    dd_text_printable(&check, dd_json_text(result, "check"));
    text_add_outcome(&outcome, result);
    if (!summary->lines)
        summary->lines = dd_alloc(summary->listing->count, sizeof *summary->lines);
    summary->lines[summary_count(summary)] = (struct summary_line){
        .status = dd_status_of(result),
        .check = dd_buf_detach(&check),
        .outcome = dd_buf_detach(&outcome),
        .partial = dd_json_flag(result, "partial"),
    };
}

void summary_add(struct summary *summary, json_t *result)
{
    const enum dd_status status = MIN(dd_status_of(result), DD_ERROR);
    dd_json_set_text(result, "schema_run", summary->run);
    dd_exit_raise(dd_record_exit(result));
    if (dd_output_is_text())
        keep_line(summary, result);
    summary->counts[status]++;
    summary->partial += status == DD_PASS && dd_json_flag(result, "partial");
    summary->rows += MAX(0, dd_result_rows(result, DD_SOURCE));
}

static int failures_first(const void *left, const void *right)
{
    static const int rank[] = {[DD_FAIL] = 0, [DD_ERROR] = 1, [DD_PASS] = 2};
    const struct summary_line *one = left;
    const struct summary_line *other = right;
    if (one->status != other->status)
        return rank[one->status] - rank[other->status];
    return strcmp(one->check, other->check);
}

static int characters_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

void summary_print_tables(struct summary *summary, bool after_rows)
{
    const size_t count = summary_count(summary);
    if (!summary->lines)
        return;
    qsort(summary->lines, count, sizeof *summary->lines, failures_first);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, MIN(characters_in(summary->lines[i].check), NAME_COLUMN_LIMIT));

    dd_auto_buf out = {0};
    if (after_rows && summary->counts[DD_PASS] < count)
        dd_buf_add_char(&out, '\n');
    for (size_t i = 0; i < count; i++) {
        const struct summary_line *line = &summary->lines[i];
        text_add_status(&out, line->status, line->partial);
        dd_buf_addf(&out, " %s%*s  %s", line->check, MAX(0, width - characters_in(line->check)), "",
                    line->outcome);
    }
    text_write(&out);
}

/* A list that would not fit in the record is cut, and the record says so. */
static void set_names(json_t *record, const char *field, const json_t *names)
{
    json_t *kept = json_array();
    size_t bytes = 0;
    dd_json_each(names, name) {
        bytes += json_string_length(name) + 3;
        if (bytes <= NAMES_BYTES)
            dd_json_append(kept, json_incref(name));
    }
    dd_json_set(record, field, kept);
    if (bytes > NAMES_BYTES)
        dd_json_set(record, "truncated", json_true());
}

static enum dd_status worst_status(const struct summary *summary)
{
    if (summary->counts[DD_ERROR])
        return DD_ERROR;
    return summary->counts[DD_FAIL] ? DD_FAIL : DD_PASS;
}

static json_t *summary_record(const struct summary *summary, const char *const urls[DD_SIDES])
{
    const struct dd_choice *choice = summary->listing->choice;
    const struct dd_listing *listing = summary->listing;
    json_t *record = dd_record_new("summary");
    dd_json_set_text(record, "status", dd_status_name(worst_status(summary)));
    dd_json_set(record, "tables", json_integer((json_int_t)listing->count));
    dd_json_set(record, "passed", json_integer((json_int_t)summary->counts[DD_PASS]));
    dd_json_set(record, "failed", json_integer((json_int_t)summary->counts[DD_FAIL]));
    dd_json_set(record, "errors", json_integer((json_int_t)summary->counts[DD_ERROR]));
    dd_json_set(record, "rows", json_integer(summary->rows));
    set_names(record, "only_in_target", listing->only_in_target);
    if (choice->only)
        set_names(record, "only", choice->only);
    if (choice->skip)
        set_names(record, "skip", choice->skip);
    if (choice->only || choice->skip)
        set_names(record, "skipped_tables", listing->skipped);

    dd_json_set_text(record, "source_connection", urls[DD_SOURCE]);
    dd_json_set_text(record, "target_connection", urls[DD_TARGET]);
    dd_hide_passwords(record);
    dd_json_set_text(record, "source_schema", listing->schema[DD_SOURCE]);
    dd_json_set_text(record, "target_schema", listing->schema[DD_TARGET]);
    dd_json_set_text(record, "schema_run", summary->run);
    dd_json_set_text(record, "started_at", dd_instant_text(summary->started_at).text);
    const double seconds = (double)(dd_now() - summary->started_at) / DD_SECOND;
    dd_json_set(record, "seconds", json_real(round(seconds * 1000) / 1000));
    dd_json_set_text(record, "version", DD_VERSION);
    return record;
}

static void add_names(struct dd_buf *out, const char *label, const json_t *names)
{
    dd_auto_buf list = {0};
    dd_json_join(&list, names, ", ");
    if (!list.length)
        return;
    dd_buf_addf(out, "%s: ", label);
    dd_text_printable(out, list.data);
    dd_buf_add_char(out, '\n');
}

static void add_totals(struct dd_buf *out, const struct summary *summary)
{
    const size_t *counts = summary->counts;
    dd_words_count(out, (int64_t)summary->listing->count, "table");
    dd_buf_add(out, " with ");
    dd_words_count(out, summary->rows, "row");
    dd_buf_addf(out, ": %zu passed", counts[DD_PASS]);
    if (summary->partial)
        dd_buf_addf(out, " (%zu of them in part)", summary->partial);
    dd_buf_addf(out, ", %zu failed, ", counts[DD_FAIL]);
    dd_words_count(out, (int64_t)counts[DD_ERROR], "error");
    dd_buf_add_char(out, '\n');
}

void summary_print(const struct summary *summary, const char *const urls[DD_SIDES])
{
    if (!dd_output_is_text()) {
        json_auto_t *record = summary_record(summary, urls);
        dd_emit(record);
        return;
    }
    dd_auto_buf out = {0};
    dd_buf_add_char(&out, '\n');
    add_names(&out, "Only in the target", summary->listing->only_in_target);
    add_names(&out, "Skipped", summary->listing->skipped);
    add_totals(&out, summary);
    text_write(&out);
}
