/*
 * A page must never vouch for a stream that is not whole, so every sign of a loss is kept as a
 * problem: an error record, a bad line, rows with no result, a job that was never run, no result.
 *
 * A schema's run can show more than that. Its results and its closing summary carry the same
 * `schema_run`, so we count the results of each run and require one summary that agrees. A stream
 * that is cut anywhere loses the summary, and one that is filtered no longer adds up.
 */
#include "ddalert/report/evidence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/job.h"
#include "libcommon/record/record.h"
#include "libcommon/settings/settings.h"
#include "libcommon/wording/words.h"

enum {
    PROBLEMS_SHOWN = 20,
    PROBLEM_BYTES = 1500,
    FINDINGS_SHOWN = 5000,
};

/* A summary's field for the number of results with each status. */
static const char *const count_names[] = {[DD_PASS] = "passed",
                                          [DD_FAIL] = "failed",
                                          [DD_ERROR] = "errors",
                                          [DD_SKIPPED] = "skipped",
                                          [DD_PENDING] = "skipped"};

struct evidence evidence_new(void)
{
    return (struct evidence){
        .tables.positions = json_object(),
        .waiting.positions = json_object(),
        .problems = json_array(),
        .summaries = json_array(),
        .lost = json_array(),
        .gained = json_array(),
        .connections = {json_object(), json_object()},
        .versions = json_object(),
        .checks = json_object(),
        .schema_runs = json_object(),
        .first_run = DD_NO_INSTANT,
        .last_run = DD_NO_INSTANT,
        .axis = {.from = DD_NO_INSTANT, .to = DD_NO_INSTANT},
    };
}

static struct entry *list_find(const struct entry_list *list, const char *key)
{
    const int64_t position = dd_json_integer(list->positions, key, -1);
    return position < 0 ? NULL : list->entries[position];
}

/* `key` may be NULL. */
static struct entry *list_add(struct entry_list *list, const char *key, const char *name)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->entries = dd_resize(list->entries, list->capacity, sizeof(struct entry *));
    }
    if (key)
        dd_json_set(list->positions, key, json_integer((json_int_t)list->count));
    return list->entries[list->count++] = entry_new(name);
}

static void list_free(struct entry_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        entry_free(list->entries[i]);
    free(list->entries);
    json_decref(list->positions);
}

static DD_PRINTF(2, 3) void add_problem(struct evidence *evidence, const char *format, ...)
{
    dd_auto_buf whole = {0}, text = {0};
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(&whole, format, arguments);
    va_end(arguments);
    dd_words_clip(&text, whole.data, PROBLEM_BYTES);
    if (dd_json_contains(evidence->problems, text.data))
        return;
    if (json_array_size(evidence->problems) < PROBLEMS_SHOWN)
        dd_words_push(evidence->problems, &text);
    else
        evidence->problems_unlisted++;
}

static const char *check_of(const json_t *record)
{
    return dd_json_text_or(record, "check", "");
}

static void add_to_set(json_t *set, const char *text)
{
    if (text && !json_object_get(set, text))
        dd_json_set(set, text, json_true());
}

static void add_time(struct evidence *evidence, const json_t *record, const char *field)
{
    dd_instant time = DD_NO_INSTANT;
    if (dd_record_instant(record, field, &time, &(struct dd_error){0}) || time == DD_NO_INSTANT)
        return;
    evidence->first_run =
        evidence->first_run == DD_NO_INSTANT ? time : MIN(evidence->first_run, time);
    evidence->last_run = MAX(evidence->last_run, time);
}

static void add_facts(struct evidence *evidence, json_t *record)
{
    dd_hide_passwords(record);
    add_to_set(evidence->connections[DD_SOURCE], dd_json_text(record, "source_connection"));
    add_to_set(evidence->connections[DD_TARGET], dd_json_text(record, "target_connection"));
    add_to_set(evidence->versions, dd_json_text(record, "version"));
    dd_json_each(json_object_get(record, "results"), check)
        add_to_set(evidence->checks, dd_json_text(check, "type"));
    add_time(evidence, record, "started_at");
    add_time(evidence, record, "finished_at");
}

/* Records with no `schema_run` share the id "", which needs no summary but must match any. */
static json_t *schema_run_of(struct evidence *evidence, const json_t *record)
{
    const char *id = dd_json_text_or(record, "schema_run", "");
    if (!json_object_get(evidence->schema_runs, id)) {
        json_t *run = json_object();
        dd_json_set(run, "tables", json_object());
        dd_json_set(evidence->schema_runs, id, run);
    }
    return json_object_get(evidence->schema_runs, id);
}

static void count_in(json_t *run, const char *field, int64_t more)
{
    const uint64_t sum = (uint64_t)dd_json_integer(run, field, 0) + (uint64_t)more;
    dd_json_set(run, field, json_integer((json_int_t)sum));
}

static struct entry *revision_of(struct evidence *evidence, const json_t *record)
{
    const char *id = dd_json_text_or(record, "check_id", "");
    struct entry *entry = list_find(&evidence->tables, id);
    if (!entry) {
        entry = list_add(&evidence->tables, id, check_of(record));
        entry->is_scheduled = true;
        entry->revision = dd_json_integer(record, "revision", 1);
    }
    return entry;
}

static void add_result(struct evidence *evidence, json_t *result)
{
    const char *check = check_of(result);
    evidence->results++;
    add_facts(evidence, result);
    json_t *run = schema_run_of(evidence, result);
    count_in(run, count_names[dd_status_of(result)], 1);
    add_to_set(json_object_get(run, "tables"), check);
    evidence->has_unlisted_tables |= !dd_json_text(result, "schema_run");
    if (dd_json_text(result, "error"))
        add_problem(evidence, "%s: %s", check, dd_json_text(result, "error"));

    struct entry *waiting = list_find(&evidence->waiting, check);
    struct samples *samples = waiting ? &waiting->samples : NULL;
    if (result_is_scheduled(result)) {
        entry_add_run(revision_of(evidence, result), result, samples);
        return;
    }
    struct entry *entry = list_add(&evidence->tables, NULL, check);
    entry_set_result(entry, result, samples);
    dd_verdicts_add(&evidence->verdicts, result);
    count_in(run, "rows", MAX(entry->rows[DD_SOURCE], 0));
}

static void add_row(struct evidence *evidence, const json_t *row)
{
    struct entry *waiting = list_find(&evidence->waiting, check_of(row));
    if (!waiting)
        waiting = list_add(&evidence->waiting, check_of(row), check_of(row));
    samples_add(&waiting->samples, row, &evidence->sample_bytes);
}

static void add_finding(struct evidence *evidence, json_t *finding)
{
    const bool is_loss = dd_status_of(finding) != DD_PASS;
    json_t *kept = is_loss ? evidence->lost : evidence->gained;
    if (json_array_size(kept) < FINDINGS_SHOWN)
        dd_json_append(kept, json_incref(finding));
    dd_verdicts_add(&evidence->verdicts, finding);
    count_in(schema_run_of(evidence, finding), "lost", is_loss);
}

static void add_summary(struct evidence *evidence, json_t *summary)
{
    add_facts(evidence, summary);
    count_in(schema_run_of(evidence, summary), "summaries", 1);
    dd_json_append(evidence->summaries, json_incref(summary));
}

void evidence_add(struct evidence *evidence, json_t *record)
{
    if (dd_record_is(record, "row"))
        add_row(evidence, record);
    else if (dd_record_is(record, "result"))
        add_result(evidence, record);
    else if (dd_record_is(record, "finding"))
        add_finding(evidence, record);
    else if (dd_record_is(record, "summary"))
        add_summary(evidence, record);
    else if (dd_record_is(record, "coverage"))
        entry_add_coverage(revision_of(evidence, record), record);
    else if (dd_record_is(record, "job") || dd_record_is(record, "definition"))
        evidence->never_run++;
    else if (dd_record_is(record, "error"))
        add_problem(evidence, "%s: %s", dd_json_text_or(record, "program", "A program"),
                    dd_json_text_or(record, "message", "unexplained error"));
}

static void check_summary(struct evidence *evidence, const json_t *summary)
{
    const json_t *run = schema_run_of(evidence, summary);
    const int64_t tables = (int64_t)json_object_size(json_object_get(run, "tables"));
    int64_t results = dd_json_integer(run, count_names[DD_SKIPPED], 0);
    bool agrees = dd_json_integer(run, "summaries", 0) == 1;
    dd_auto_buf said = {0}, seen = {0};
    for (enum dd_status status = DD_PASS; status <= DD_ERROR; status++) {
        const int64_t claimed = dd_json_integer(summary, count_names[status], UNKNOWN);
        const int64_t counted = dd_json_integer(run, count_names[status], 0);
        dd_words_tally(&said, MAX(claimed, 0), count_names[status]);
        dd_words_tally(&seen, counted, count_names[status]);
        agrees &= claimed == counted;
        results += counted;
    }
    if (!agrees || results != tables || dd_json_integer(summary, "tables", UNKNOWN) != tables)
        add_problem(evidence,
                    "The summary does not match the results. It counts %" PRId64
                    " tables (%s), and the input has results for %" PRId64 " (%s).",
                    dd_json_integer(summary, "tables", 0), said.data ? said.data : "none", tables,
                    seen.data ? seen.data : "none");
    else if (json_object_get(summary, "rows") &&
             dd_json_integer(summary, "rows", UNKNOWN) != dd_json_integer(run, "rows", 0))
        add_problem(evidence, "The summary's number of rows is not the sum of the results'.");
    else if (dd_json_integer(summary, "lost", 0) != dd_json_integer(run, "lost", 0))
        add_problem(evidence, "The summary's number of losses is not that of the findings.");
    else if (json_object_get(summary, "status") && dd_status_of(summary) != DD_PASS &&
             dd_json_integer(run, "passed", 0) == tables && !dd_json_integer(run, "lost", 0))
        add_problem(evidence, "The summary says that the run did not pass.");
}

static void check_schema_runs(struct evidence *evidence)
{
    const char *id = NULL;
    json_t *run = NULL;
    json_object_foreach(evidence->schema_runs, id, run)
        if (*id && !json_object_get(run, "summaries"))
            add_problem(evidence, "The comparison of the schema was cut short before its summary, "
                                  "so tables may be missing from this page.");
    dd_json_each(evidence->summaries, summary)
        check_summary(evidence, summary);
}

/* A row that differs is a difference, whether or not its result came. */
static void adopt_waiting_rows(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->waiting.count; i++) {
        struct entry *waiting = evidence->waiting.entries[i];
        if (!waiting->samples.seen)
            continue;
        struct entry *entry = list_add(&evidence->tables, NULL, waiting->name);
        entry->state = STATE_FAILED;
        evidence->verdicts.tables++;
        evidence->verdicts.rows[DD_FAIL]++;
        evidence->verdicts.structure[DD_SKIPPED]++;
        entry->reason = dd_strdup("Rows differ, and the input holds no result for them");
        entry->samples = waiting->samples;
        waiting->samples = (struct samples){0};
        add_problem(evidence, "The result for %s never came.", entry->name);
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct entry *one = *(struct entry *const *)left, *other = *(struct entry *const *)right;
    const int by_name = strverscmp(one->name, other->name);
    if (one->state != other->state)
        return one->state > other->state ? -1 : 1;
    return by_name ? by_name
                   : (one->revision > other->revision) - (one->revision < other->revision);
}

void evidence_finish(struct evidence *evidence)
{
    struct entry_list *tables = &evidence->tables;
    if (evidence->never_run)
        add_problem(evidence,
                    "The input holds comparisons that were planned and never run: %" PRId64 ".",
                    evidence->never_run);
    if (!evidence->results)
        add_problem(evidence, "The input holds no results.");
    check_schema_runs(evidence);
    adopt_waiting_rows(evidence);
    for (size_t i = 0; i < tables->count; i++) {
        if (!tables->entries[i]->is_scheduled)
            continue;
        entry_settle(tables->entries[i]);
        timeline_extend(&tables->entries[i]->windows, &evidence->axis);
        timeline_extend(&tables->entries[i]->audits, &evidence->axis);
    }
    if (tables->count)
        qsort(tables->entries, tables->count, sizeof(struct entry *), worst_first);
}

void evidence_free(struct evidence *evidence)
{
    list_free(&evidence->tables);
    list_free(&evidence->waiting);
    json_t *const owned[] = {evidence->problems,
                             evidence->summaries,
                             evidence->lost,
                             evidence->gained,
                             evidence->connections[DD_SOURCE],
                             evidence->connections[DD_TARGET],
                             evidence->versions,
                             evidence->checks,
                             evidence->schema_runs};
    for (size_t i = 0; i < DD_COUNT(owned); i++)
        json_decref(owned[i]);
}
