/* The sections that say what is wrong: the tables that differ, and those left unverified. */
#include "ddalert/report/sections.h"

#include "libcommon/core/json.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/words.h"

enum {
    RUNS_SHOWN = 8
};

static const struct column sample_columns[SAMPLE_CELLS] = {
    [SAMPLE_KIND] = {"Row", COLUMN_WORD},       [SAMPLE_KEY] = {"Key", COLUMN_KEY},
    [SAMPLE_COLUMN] = {"Column", COLUMN_KEY},   [SAMPLE_SOURCE] = {"Source", COLUMN_VALUE},
    [SAMPLE_TARGET] = {"Target", COLUMN_VALUE},
};

/* Returns the number of differing rows that it shows. */
static int64_t write_sample_table(const struct page *page, const struct samples *samples)
{
    json_auto_t *lines = json_array();
    int64_t shown = 0;
    for (size_t kind = 0; kind < DD_DIFFERENCES; kind++) {
        dd_json_each(samples->lines[kind], line)
            dd_json_append(lines, json_incref(line));
        shown += samples->kept[kind];
    }
    page_table(page, sample_columns, SAMPLE_CELLS, lines, NULL);
    return shown;
}

static void write_samples(const struct page *page, const struct entry *entry)
{
    if (!entry->samples.seen)
        return;
    dd_auto_buf text = {0};
    if (entry->samples_from) {
        dd_buf_addf(&text, "The rows that run %s found:", entry->samples_from);
        page->markup->paragraph(page->out, text.data);
        dd_buf_truncate(&text, 0);
    }
    const int64_t shown = write_sample_table(page, &entry->samples);
    if (shown < entry->samples.seen) {
        dd_buf_add(&text, "Not shown: ");
        dd_words_count(&text, entry->samples.seen - shown, "more row");
        dd_buf_add(&text, ".");
        page->markup->paragraph(page->out, text.data);
    }
}

/* Lists the earliest runs in that state, since the first of them holds the watermark back. */
static void add_runs(json_t *items, const struct timeline *timeline, enum state state, bool audits)
{
    dd_auto_buf text = {0};
    int64_t shown = 0;
    for (size_t i = 0; i < timeline->count && shown < RUNS_SHOWN; i++) {
        const struct attempt *attempt = &timeline->attempts[i];
        if (attempt->state != state)
            continue;
        dd_buf_add(&text, audits ? "Audit of " : "Window ");
        if (audits)
            dd_words_time(&text, attempt->slot);
        else
            dd_words_span(&text, attempt->start, attempt->end);
        dd_buf_addf(&text, ": %s", attempt->why);
        dd_words_push(items, &text);
        shown++;
    }
    if (shown < timeline->tally[state]) {
        dd_buf_add(&text, "And ");
        dd_words_count(&text, timeline->tally[state] - shown,
                       audits ? "more audit" : "more window");
        dd_words_push(items, &text);
    }
}

static void add_gaps(json_t *items, const struct entry *entry)
{
    dd_auto_buf text = {0};
    if (entry->windows.gap_seconds) {
        dd_buf_add(&text, "No window covers ");
        dd_words_span(&text, entry->windows.first_gap.from, entry->windows.first_gap.to);
        dd_buf_add(&text, "; ");
        dd_duration_format(&text, entry->windows.gap_seconds);
        dd_buf_add(&text, " in all went unchecked");
        dd_words_push(items, &text);
    }
    /* A failure closes the gate too, and has been told already. */
    if (entry->reason && entry->state == STATE_UNCHECKED)
        dd_json_append(items, dd_json_string(entry->reason));
}

/* A check can be in several states at once, and gets a heading for each. */
static json_t *history_items(const struct entry *entry, enum state state)
{
    json_t *items = json_array();
    if (state == STATE_UNCHECKED)
        add_gaps(items, entry);
    add_runs(items, &entry->audits, state, true);
    add_runs(items, &entry->windows, state, false);
    return items;
}

static json_t *table_items(const struct entry *entry)
{
    json_t *items = json_array();
    dd_auto_buf text = {0};
    if (entry->found) {
        dd_buf_addf(&text, "Rows: %s", entry->found);
        dd_words_push(items, &text);
    }
    dd_json_append(items, dd_json_string(entry->reason ? entry->reason : "No reason is given"));
    return items;
}

static void write_entries(const struct page *page, enum state state, const char **title)
{
    const struct entry_list *tables = &page->evidence->tables;
    for (size_t i = 0; i < tables->count; i++) {
        const struct entry *entry = tables->entries[i];
        const bool is_told_by_findings = state == STATE_FAILED && entry->rows_pass;
        if (!entry->is_scheduled && (entry->state != state || is_told_by_findings))
            continue;
        json_auto_t *items = entry->is_scheduled ? history_items(entry, state) : table_items(entry);
        if (!json_array_size(items))
            continue;
        if (*title)
            page->markup->section(page->out, *title);
        *title = NULL;
        page_subject(page, entry, state);
        page->markup->list(page->out, items);
        if (state == entry->state)
            write_samples(page, entry);
    }
}

void section_differences(const struct page *page)
{
    const char *title = "What differs";
    write_entries(page, STATE_FAILED, &title);
    write_entries(page, STATE_ACCEPTED, &title);
}

void section_errors(const struct page *page)
{
    const char *title = "What could not be verified";
    write_entries(page, STATE_ERROR, &title);
    write_entries(page, STATE_UNCHECKED, &title);
}
