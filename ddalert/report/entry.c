#include "ddalert/report/entry.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/part.h"
#include "libcommon/record/record.h"
#include "libcommon/wording/omissions.h"
#include "libcommon/wording/verdict.h"
#include "libcommon/wording/words.h"

enum {
    TEXT_BYTES = 1500,
};

static void set_text(char **member, const char *text)
{
    struct dd_buf clipped = {0};
    free(*member);
    if (text && *text)
        dd_words_clip(&clipped, text, TEXT_BYTES);
    *member = clipped.data;
}

struct entry *entry_new(const char *name)
{
    struct entry *entry = dd_alloc(1, sizeof *entry);
    set_text(&entry->name, *name ? name : "(unnamed)");
    entry->rows[DD_SOURCE] = entry->rows[DD_TARGET] = UNKNOWN;
    entry->columns = entry->skipped_columns = UNKNOWN;
    return entry;
}

/* A PASS is believed only if none of its checks says otherwise. */
static enum state state_of(const json_t *result)
{
    enum dd_status status = dd_status_of(result);
    dd_json_each(json_object_get(result, "results"), check)
        if (status == DD_PASS)
            status = dd_status_of(check);
    if (status == DD_FAIL)
        return dd_json_flag(result, "accepted") ? STATE_ACCEPTED : STATE_FAILED;
    if (status == DD_SKIPPED || status == DD_PENDING)
        return STATE_UNCHECKED;
    return status == DD_PASS ? STATE_PASSED : STATE_ERROR;
}

static void add_table_name(struct dd_buf *out, const json_t *result, enum dd_side side)
{
    static const char *const parts[] = {"database", "schema", "table"};
    for (size_t i = 0; i < DD_COUNT(parts); i++) {
        dd_auto_free char *field = dd_format("%s_%s", dd_side_names[side], parts[i]);
        if (dd_json_text(result, field)) {
            dd_buf_separate(out, ".");
            dd_buf_add(out, dd_json_text(result, field));
        }
    }
}

/* A schema's summary names both schemas, so its tables need not. */
static void set_sides(struct entry *entry, const json_t *result)
{
    set_text(&entry->connection[DD_SOURCE], dd_json_text(result, "source_connection"));
    set_text(&entry->connection[DD_TARGET], dd_json_text(result, "target_connection"));
    dd_auto_buf source = {0}, target = {0};
    add_table_name(&source, result, DD_SOURCE);
    add_table_name(&target, result, DD_TARGET);
    const bool goes_without_saying =
        dd_json_text(result, "schema_run")
            ? dd_text_is(dd_json_text(result, "source_table"), dd_json_text(result, "target_table"))
            : dd_text_is(source.data, target.data);
    set_text(&entry->target_table, goes_without_saying ? NULL : target.data);
}

static void set_notes(struct entry *entry, const json_t *result)
{
    json_auto_t *remarks = dd_result_remarks(result);
    dd_auto_buf text = {0};
    json_decref(entry->notes);
    entry->notes = json_array();
    dd_json_each(remarks, remark) {
        dd_words_clip(&text, json_string_value(remark), TEXT_BYTES);
        dd_words_push(entry->notes, &text);
    }
}

static int64_t size_of(const json_t *array)
{
    return json_is_array(array) ? (int64_t)json_array_size(array) : UNKNOWN;
}

static void set_counts(struct entry *entry, const json_t *result)
{
    entry->columns = size_of(json_object_get(result, "compared_columns"));
    entry->skipped_columns = size_of(json_object_get(result, "skipped_columns"));
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        entry->rows[side] = dd_result_rows(result, side);
}

static bool take_samples(struct entry *entry, enum state state, struct samples *samples)
{
    if (state < STATE_ACCEPTED || state == STATE_UNCHECKED || !samples || !samples->seen)
        return false;
    samples_free(&entry->samples);
    entry->samples = *samples;
    *samples = (struct samples){0};
    return true;
}

void entry_set_result(struct entry *entry, const json_t *result, struct samples *samples)
{
    dd_auto_buf found = {0};
    dd_words_differing(&found, json_object_get(result, "rows"));
    dd_words_widespread(&found, result);
    entry->state = state_of(result);
    entry->rows_pass = dd_rows_status(result) == DD_PASS || dd_rows_status(result) == DD_SKIPPED;
    entry->lost = dd_json_integer(result, "lost", 0);
    entry->is_absent = dd_text_is(dd_json_text(result, "absent"), "target");
    set_text(&entry->found, found.data);
    set_text(&entry->reason, dd_json_text(result, "reason"));
    entry->omissions = dd_omissions(result, DD_OMITTED_AS_LAG);
    set_sides(entry, result);
    set_notes(entry, result);
    set_counts(entry, result);
    (void)take_samples(entry, entry->state, samples);
}

static bool decode_times(const json_t *result, struct attempt *attempt)
{
    struct dd_error err = {0};
    if (dd_record_instant(result, "scheduled_for", &attempt->slot, &err) ||
        dd_record_instant(result, "window_start", &attempt->start, &err) ||
        dd_record_instant(result, "window_end", &attempt->end, &err))
        return false;
    if (attempt->start == DD_NO_INSTANT &&
        dd_record_instant(result, "overlap_start", &attempt->start, &err))
        return false;
    if (dd_json_flag(result, "audit"))
        attempt->start = attempt->end = attempt->slot;
    return attempt->slot != DD_NO_INSTANT && attempt->end != DD_NO_INSTANT &&
           attempt->start <= attempt->end;
}

/* An option that changes what is compared removes the run's id, so such a run heals nothing. */
bool result_is_scheduled(const json_t *result)
{
    struct attempt attempt = {0};
    return dd_json_text(result, "check_id") && dd_json_text(result, "run_id") &&
           decode_times(result, &attempt);
}

/* "1 missing; row_count: source 3, target 2 (run 2bd3e725-…)" */
static char *describe_run(const json_t *result)
{
    dd_auto_buf why = {0};
    dd_words_differing(&why, json_object_get(result, "rows"));
    dd_buf_separate(&why, "; ");
    dd_words_clip(&why, dd_json_text_or(result, "reason", "no reason is given"), TEXT_BYTES);
    dd_buf_addf(&why, " (run %.36s", dd_json_text(result, "run_id"));
    if (dd_json_flag(result, "accepted")) {
        dd_buf_add(&why, ", accepted under ");
        dd_words_clip(&why, dd_json_text_or(result, "accepted_reference", "no reference"),
                      TEXT_BYTES);
    } else if (dd_json_flag(result, "unconfirmed")) {
        dd_buf_add(&why, ", not yet confirmed");
    }
    return dd_format("%s)", why.data);
}

static int64_t count_excused(const json_t *result)
{
    const json_t *rows = json_object_get(result, "rows");
    const int64_t in_flight = dd_json_integer(rows, "in_flight", 0);
    const int64_t reconciled = dd_json_integer(rows, "reconciled", 0);
    return MIN(MAX(in_flight, 0), INT32_MAX) + MIN(MAX(reconciled, 0), INT32_MAX);
}

/* Keeps, for each start, the furthest end that an audit has reached from there. */
static void add_range(struct entry *entry, const struct dd_part *part)
{
    dd_auto_free char *from = dd_format("%" PRId64, part->from);
    if (!entry->audited)
        entry->audited = json_object();
    dd_json_set(entry->audited, from,
                json_integer(MAX(part->to, dd_json_integer(entry->audited, from, part->to))));
}

static bool is_audited_whole(const struct entry *entry)
{
    int64_t reach = DD_OPEN_START;
    for (bool went_on = true; went_on;) {
        const char *from = NULL;
        json_t *to = NULL;
        went_on = false;
        json_object_foreach(entry->audited, from, to) {
            int64_t start = 0;
            if (dd_text_integer(from, &start) && start <= reach && json_integer_value(to) > reach) {
                reach = json_integer_value(to);
                went_on = true;
            }
        }
    }
    return reach == DD_OPEN_END;
}

void entry_add_run(struct entry *entry, const json_t *result, struct samples *samples)
{
    struct attempt attempt = {.part = dd_json_integer(result, "part_id", 0),
                              .number = (int32_t)dd_json_integer(result, "attempt", 1),
                              .state = state_of(result)};
    (void)decode_times(result, &attempt); /* result_is_scheduled() has seen it succeed */
    if (attempt.state == STATE_PASSED)
        entry->excused += count_excused(result);
    else
        attempt.why = describe_run(result);
    timeline_add(dd_json_flag(result, "audit") ? &entry->audits : &entry->windows, attempt);
    struct dd_part part;
    if (dd_json_flag(result, "audit") && attempt.state != STATE_UNCHECKED &&
        !dd_part_read(result, &part, &(struct dd_error){0}))
        add_range(entry, &part);
    if (take_samples(entry, attempt.state, samples))
        set_text(&entry->samples_from, dd_json_text(result, "run_id"));

    /* The runs of a revision all compare the same things, but one that broke off may not say. */
    if (!entry->omissions || attempt.state == STATE_PASSED) {
        json_decref(entry->omissions);
        entry->omissions = dd_omissions(result, DD_OMITTED_ALWAYS);
        set_sides(entry, result);
        set_notes(entry, result);
    }
}

void entry_add_coverage(struct entry *entry, const json_t *coverage)
{
    if (dd_json_flag(coverage, "ok"))
        return;
    dd_auto_buf reason = {0};
    dd_buf_addf(&reason, "The gate is closed: coverage is %s%s",
                dd_json_text_or(coverage, "coverage_status", "unknown"),
                dd_json_flag(coverage, "stale") ? " and stale" : "");
    if (dd_json_text(coverage, "blocking_run_id"))
        dd_buf_addf(&reason, ", blocked by run %s", dd_json_text(coverage, "blocking_run_id"));
    if (dd_json_text(coverage, "reason"))
        dd_buf_addf(&reason, "; %s", dd_json_text(coverage, "reason"));
    set_text(&entry->reason, reason.data);
    entry->state = STATE_UNCHECKED;
}

void entry_settle(struct entry *entry)
{
    timeline_settle(&entry->windows, false);
    timeline_settle(&entry->audits, true);
    entry->state = MAX(entry->state, MAX(entry->windows.state, entry->audits.state));
    if (entry->audited && entry->state < STATE_UNCHECKED && !is_audited_whole(entry)) {
        entry->state = STATE_UNCHECKED;
        set_text(&entry->reason, "Its audits have not yet reached every part of the table");
    }
    if (entry->state == STATE_OUTSIDE) {
        entry->state = STATE_UNCHECKED;
        set_text(&entry->reason, "The input holds none of its runs");
    }
}

char *entry_title(const struct entry *entry)
{
    if (entry->revision > 1)
        return dd_format("%s (revision %" PRId64 ")", entry->name, entry->revision);
    return dd_strdup(entry->name);
}

bool entry_is_partial(const struct entry *entry)
{
    return entry->state <= STATE_HEALED && (json_array_size(entry->omissions) || entry->excused);
}

void entry_free(struct entry *entry)
{
    free(entry->name);
    free(entry->connection[DD_SOURCE]);
    free(entry->connection[DD_TARGET]);
    free(entry->target_table);
    free(entry->found);
    free(entry->reason);
    free(entry->samples_from);
    json_decref(entry->omissions);
    json_decref(entry->notes);
    json_decref(entry->audited);
    samples_free(&entry->samples);
    timeline_free(&entry->windows);
    timeline_free(&entry->audits);
    free(entry);
}
