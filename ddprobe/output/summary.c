#include "ddprobe/output/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "ddprobe/output/losses.h"
#include "ddprobe/output/text.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/settings/settings.h"
#include "libcommon/wording/omissions.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/words.h"

#define INDENT "        "
#define NEVER_COMPARED                                                                             \
    "Bodies of views, routines and triggers; grants, policies, rules, collations, partitioning, "  \
    "events, extensions' schemas"
#define NO_STRUCTURE "Keys, indexes, constraints, counters, views, routines, triggers and grants"

enum {
    NAME_COLUMN_LIMIT = 40,
    SCHEMAS_LISTED = 500,
    NAMES_BYTES = DD_RECORD_LIMIT / 32, /* escaping may make them several times longer */
};

struct summary_line {
    enum dd_status status;
    char *check;
    char *outcome; /* what follows the name, to the end of the line and beyond */
    json_t *caveats;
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
        .unseen = json_array(),
        .caveats = json_object(),
    };
    return 0;
}

void summary_free(struct summary *summary)
{
    for (size_t i = 0; i < summary->line_count; i++) {
        free(summary->lines[i].check);
        free(summary->lines[i].outcome);
        json_decref(summary->lines[i].caveats);
    }
    json_decref(summary->unseen);
    json_decref(summary->caveats);
    free(summary->lines);
    free(summary->run);
}

size_t summary_count(const struct summary *summary)
{
    return summary->counts[DD_PASS] + summary->counts[DD_FAIL] + summary->counts[DD_ERROR];
}

/* It takes over the outcome and the caveats. */
static void keep_line(struct summary *summary, const char *name, struct summary_line line)
{
    struct dd_buf check = {0};
    dd_text_printable(&check, name);
    line.check = dd_buf_detach(&check);
    dd_json_each(line.caveats, caveat)
        dd_words_group(summary->caveats, json_string_value(caveat), name);
    if (!summary->lines)
        summary->lines =
            dd_alloc(summary->listing->count + summary->listing->schema_count, sizeof line);
    summary->lines[summary->line_count++] = line;
}

static void count_losses(struct summary *summary, const struct losses *losses, const json_t *place)
{
    losses_place(losses, place);
    dd_json_each(losses->findings, finding) {
        dd_verdicts_add(&summary->verdicts, finding);
        dd_exit_raise(dd_record_exit(finding));
    }
    verdict_add(summary->unseen, losses->unseen);
}

void summary_add(struct summary *summary, json_t *result, const struct losses *losses)
{
    const enum dd_status status = MIN(dd_status_of(result), DD_ERROR);
    const bool partial = status == DD_PASS && dd_json_flag(result, "partial");
    dd_json_set_text(result, "schema_run", summary->run);
    dd_exit_raise(dd_record_exit(result));
    dd_verdicts_add(&summary->verdicts, result);
    count_losses(summary, losses, result);
    summary->counts[status]++;
    summary->partial += partial;
    summary->rows += MAX(0, dd_result_rows(result, DD_SOURCE));
    if (!dd_output_is_text())
        return;

    struct dd_buf outcome = {0};
    text_add_outcome(&outcome, result);
    text_add_findings(&outcome, INDENT, losses->findings);
    json_t *caveats = dd_omissions(result, DD_OMITTED_AS_LAG);
    json_auto_t *remarks = dd_result_remarks(result);
    verdict_add(caveats, remarks);
    keep_line(summary, dd_json_text(result, "check"),
              (struct summary_line){status, .outcome = dd_buf_detach(&outcome), caveats, partial});
}

void summary_add_schema(struct summary *summary, const struct dd_schemas *schemas,
                        const struct losses *losses)
{
    json_auto_t *place = json_object();
    dd_json_set_text(place, "check", schemas->name[DD_SOURCE]);
    dd_json_set_text(place, "schema_run", summary->run);
    dd_json_set_text(place, "source_schema", schemas->name[DD_SOURCE]);
    dd_json_set_text(place, "target_schema", schemas->name[DD_TARGET]);
    count_losses(summary, losses, place);
    summary->in_doubt |= losses->failure.exit != DD_EXIT_OK;
    if (!dd_output_is_text() || !json_array_size(losses->findings))
        return;
    struct dd_buf outcome = {0};
    dd_buf_add(&outcome, "the schema itself\n");
    text_add_findings(&outcome, INDENT, losses->findings);
    keep_line(summary, schemas->name[DD_SOURCE],
              (struct summary_line){losses_count(losses) ? DD_FAIL : DD_PASS,
                                    .outcome = dd_buf_detach(&outcome)});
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

static void add_line(struct dd_buf *out, const char *indent, const char *text)
{
    dd_buf_add(out, indent);
    dd_text_printable(out, text);
    dd_buf_add_char(out, '\n');
}

/* A caveat of one table stands under its line, and one that several share is said once. */
static void add_shared_caveats(struct dd_buf *out, const struct summary *summary)
{
    const char *caveat = NULL, *gap = "\n";
    json_t *names = NULL;
    json_object_foreach(summary->caveats, caveat, names) {
        if (json_array_size(names) == 1)
            continue;
        dd_auto_buf line = {0};
        dd_words_members(&line, names, summary_count(summary), "table");
        dd_buf_addf(&line, ": %s", caveat);
        add_line(out, gap, line.data);
        gap = "";
    }
}

void summary_print_tables(struct summary *summary, bool after_rows)
{
    const size_t count = summary->line_count;
    if (!summary->lines)
        return;
    qsort(summary->lines, count, sizeof *summary->lines, failures_first);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, MIN(characters_in(summary->lines[i].check), NAME_COLUMN_LIMIT));

    dd_auto_buf out = {0};
    if (after_rows && summary->counts[DD_PASS] < summary_count(summary))
        dd_buf_add_char(&out, '\n');
    for (size_t i = 0; i < count; i++) {
        const struct summary_line *line = &summary->lines[i];
        text_add_status(&out, line->status, line->partial);
        dd_buf_addf(&out, " %s%*s  %s", line->check, MAX(0, width - characters_in(line->check)), "",
                    line->outcome);
        dd_json_each(line->caveats, caveat)
            if (json_array_size(json_object_get(summary->caveats, json_string_value(caveat))) == 1)
                add_line(&out, INDENT, json_string_value(caveat));
    }
    add_shared_caveats(&out, summary);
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

static enum dd_status on_rows(struct dd_buf *out, const struct summary *summary)
{
    const enum dd_status status = dd_verdict_on_rows(out, &summary->verdicts);
    if (!summary->listing->hidden.exit)
        return status;
    dd_buf_add(out, "; but there may be others, which the role cannot see");
    return DD_ERROR;
}

static enum dd_status on_structure(struct dd_buf *out, const struct summary *summary)
{
    const enum dd_status status = dd_verdict_on_structure(out, &summary->verdicts);
    if (!summary->in_doubt)
        return status;
    dd_buf_add(out, "; but that of the schema itself could not be compared");
    return DD_ERROR;
}

static void set_statuses(json_t *record, const struct summary *summary)
{
    dd_auto_buf words = {0};
    const enum dd_status rows = on_rows(&words, summary), structure = on_structure(&words, summary);
    enum dd_status status = DD_PASS;
    if (summary->counts[DD_FAIL] || summary->verdicts.lost)
        status = DD_FAIL;
    if (summary->counts[DD_ERROR] || rows == DD_ERROR || structure == DD_ERROR)
        status = DD_ERROR;
    dd_json_set_text(record, "status", dd_status_name(status));
    dd_json_set_text(record, "rows_status", dd_status_name(rows));
    dd_json_set_text(record, "structure_status", dd_status_name(structure));
}

static void set_left_out(json_t *record, const struct summary *summary)
{
    const struct dd_listing *listing = summary->listing;
    const char *list = NULL;
    json_t *names = NULL;
    set_names(record, "only_in_target", NULL);
    if (listing->choice->only)
        set_names(record, "only", listing->choice->only);
    if (listing->choice->skip)
        set_names(record, "skip", listing->choice->skip);
    if (listing->choice->only || listing->choice->skip)
        set_names(record, "skipped_tables", NULL);
    set_names(record, "not_compared", NULL);
    json_object_foreach(listing->left_out, list, names)
        set_names(record, list, names);

    json_t *sentences = json_object_get(record, "not_compared");
    const bool has_structure = summary->verdicts.structure[DD_SKIPPED] < summary->verdicts.tables;
    verdict_add(sentences, summary->unseen);
    dd_json_append(sentences, dd_json_string(has_structure ? NEVER_COMPARED : NO_STRUCTURE));
    if (listing->may_be_short || json_array_size(summary->unseen))
        dd_json_set(record, "partial", json_true());
}

static void set_sides(json_t *record, const struct dd_listing *listing,
                      const char *const urls[DD_SIDES])
{
    dd_json_set_text(record, "source_connection", urls[DD_SOURCE]);
    dd_json_set_text(record, "target_connection", urls[DD_TARGET]);
    dd_hide_passwords(record);
    if (listing->schema_count == 1) {
        dd_json_set_text(record, "source_schema", listing->schemas->name[DD_SOURCE]);
        dd_json_set_text(record, "target_schema", listing->schemas->name[DD_TARGET]);
    }
    json_t *pairs = json_array();
    for (size_t i = 0; i < MIN(listing->schema_count, SCHEMAS_LISTED); i++) {
        json_t *pair = json_object();
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            dd_json_set_text(pair, dd_side_names[side], listing->schemas[i].name[side]);
        dd_json_append(pairs, pair);
    }
    dd_json_set(record, "schemas", pairs);
    if (listing->schema_count > SCHEMAS_LISTED)
        dd_json_set(record, "truncated", json_true());
}

static json_t *summary_record(const struct summary *summary, const char *const urls[DD_SIDES])
{
    json_t *record = dd_record_new("summary");
    set_statuses(record, summary);
    dd_json_set(record, "tables", json_integer((json_int_t)summary->listing->count));
    dd_json_set(record, "passed", json_integer((json_int_t)summary->counts[DD_PASS]));
    dd_json_set(record, "failed", json_integer((json_int_t)summary->counts[DD_FAIL]));
    dd_json_set(record, "errors", json_integer((json_int_t)summary->counts[DD_ERROR]));
    dd_json_set(record, "rows", json_integer(summary->rows));
    dd_json_set(record, "lost", json_integer(summary->verdicts.lost));
    dd_json_set(record, "gained", json_integer(summary->verdicts.gained));
    set_left_out(record, summary);
    set_sides(record, summary->listing, urls);
    dd_json_set_text(record, "schema_run", summary->run);
    dd_json_set_text(record, "started_at", dd_instant_text(summary->started_at).text);
    const double seconds = (double)(dd_now() - summary->started_at) / DD_SECOND;
    dd_json_set(record, "seconds", json_real(round(seconds * 1000) / 1000));
    dd_json_set_text(record, "version", DD_VERSION);
    return record;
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

    dd_auto_buf rows = {0}, structure = {0};
    (void)on_rows(&rows, summary);
    (void)on_structure(&structure, summary);
    dd_buf_addf(out, "\nRows:      %s\nStructure: %s\n", rows.data, structure.data);
}

void summary_print(const struct summary *summary, const char *const urls[DD_SIDES])
{
    json_auto_t *record = summary_record(summary, urls);
    if (!dd_output_is_text()) {
        dd_emit(record);
        return;
    }
    json_auto_t *omissions = json_array();
    dd_summary_omissions(omissions, record);
    dd_auto_buf out = {0};
    dd_buf_add(&out, "\nNot compared:\n");
    dd_json_each(omissions, sentence)
        add_line(&out, "  ", json_string_value(sentence));
    dd_buf_add_char(&out, '\n');
    dd_json_each(json_object_get(record, "schemas"), pair) {
        const char *source = dd_json_text(pair, "source"), *target = dd_json_text(pair, "target");
        if (!source || !target || dd_text_same_but_case(source, target))
            continue;
        dd_auto_free char *line = dd_format("The schema %s was compared with %s.", source, target);
        add_line(&out, "", line);
    }
    add_totals(&out, summary);
    text_write(&out);
}
