/* The sections that list everything: a timeline for each check, and a row for each table. */
#include "ddalert/report/sections.h"

#include "libcommon/core/json.h"
#include "libcommon/time/duration.h"
#include "libcommon/wording/words.h"

static const struct column table_columns[] = {
    {"Result", COLUMN_STATE},       {"Table", COLUMN_NAME},     {"Source rows", COLUMN_NUMBER},
    {"Target rows", COLUMN_NUMBER}, {"Columns", COLUMN_NUMBER}, {"Remarks", COLUMN_TEXT},
};

/* The top of the page names the sides. An entry repeats them only where there are several. */
static void add_sides(struct dd_buf *out, const struct page *page, const struct entry *entry)
{
    static const char *const prepositions[DD_SIDES] = {"from", "to"};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (json_object_size(page->evidence->connections[side]) > 1 && entry->connection[side]) {
            dd_buf_separate(out, "; ");
            dd_buf_addf(out, "%s %s", prepositions[side], entry->connection[side]);
        }
    }
    if (entry->target_table) {
        dd_buf_separate(out, "; ");
        dd_buf_addf(out, "against %s", entry->target_table);
    }
}

static void add_caption(struct dd_buf *out, const struct timeline *timeline)
{
    for (enum state state = STATE_PASSED; state < STATE_COUNT; state++)
        dd_words_tally(out, timeline->tally[state],
                       state == STATE_ERROR ? "in error" : state_name(state));
    if (timeline->gap_seconds) {
        dd_buf_add(out, ", ");
        dd_duration_format(out, timeline->gap_seconds);
        dd_buf_add(out, " unchecked");
    }
    dd_buf_add(out, "; up to ");
    dd_words_time(out, timeline_end(timeline));
}

static void write_bars(const struct page *page, const struct entry *entry)
{
    const struct timeline *const timelines[] = {&entry->windows, &entry->audits};
    static const char *const labels[] = {"Windows", "Audits"};
    const struct period axis = page->evidence->axis;
    const size_t width = page->markup->bar_cells;
    dd_auto_free enum state *cells = dd_alloc(DD_COUNT(timelines) * width, sizeof *cells);
    struct dd_buf captions[DD_COUNT(timelines)] = {0};
    struct bar bars[DD_COUNT(timelines)];
    size_t count = 0;
    for (size_t i = 0; i < DD_COUNT(timelines); i++) {
        if (!timelines[i]->count)
            continue;
        timeline_paint(timelines[i], axis, cells + i * width, width);
        add_caption(&captions[i], timelines[i]);
        bars[count++] = (struct bar){
            .label = labels[i], .caption = captions[i].data, .cells = cells + i * width};
    }
    dd_auto_buf from = {0}, to = {0};
    if (count) {
        dd_words_time(&from, axis.from);
        dd_words_time(&to, axis.to);
        page->markup->bars(page->out, bars, count, from.data, to.data);
    } else {
        page->markup->paragraph(page->out, "The input holds none of its runs.");
    }
    for (size_t i = 0; i < DD_COUNT(captions); i++)
        dd_buf_free(&captions[i]);
}

void section_timelines(const struct page *page)
{
    const struct entry_list *tables = &page->evidence->tables;
    if (page->evidence->axis.from == DD_NO_INSTANT)
        return;
    page->markup->section(page->out, "What was compared, over time");
    page->markup->paragraph(page->out,
                            "All lines span the same period. Each stretch shows the worst "
                            "that it holds, and each audit is one mark.");
    page->markup->legend(page->out);
    for (size_t i = 0; i < tables->count; i++) {
        const struct entry *entry = tables->entries[i];
        if (!entry->is_scheduled)
            continue;
        dd_auto_buf sides = {0};
        add_sides(&sides, page, entry);
        page_subject(page, entry, entry->state);
        if (sides.length)
            page->markup->paragraph(page->out, sides.data);
        write_bars(page, entry);
    }
}

static void add_columns(struct dd_buf *out, const struct entry *entry)
{
    if (entry->columns <= 0)
        return;
    dd_words_number(out, entry->columns);
    if (entry->skipped_columns > 0) {
        dd_buf_add(out, " of ");
        dd_words_number(out, entry->columns + entry->skipped_columns);
    }
}

/* The cells are in the order of table_columns. */
static json_t *table_row(const struct page *page, const struct entry *entry)
{
    json_t *cells = json_array();
    dd_auto_buf text = {0};
    dd_json_append(cells, dd_json_string(page_status(entry, entry->state)));
    dd_json_append(cells, dd_json_string(entry->name));
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (entry->rows[side] != UNKNOWN)
            dd_words_number(&text, entry->rows[side]);
        dd_words_push(cells, &text);
    }
    add_columns(&text, entry);
    dd_words_push(cells, &text);
    if (entry->is_absent)
        dd_buf_add(&text, "absent from the target");
    else if (entry->found)
        dd_buf_add(&text, entry->found);
    if (entry->lost > 0) {
        dd_buf_separate(&text, "; ");
        dd_words_count(&text, entry->lost, "thing");
        dd_buf_add(&text, " lost");
    }
    add_sides(&text, page, entry);
    dd_words_push(cells, &text);
    return cells;
}

void section_tables(const struct page *page)
{
    const struct entry_list *tables = &page->evidence->tables;
    dd_auto_free enum state *states = dd_alloc(tables->count + 1, sizeof *states);
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < tables->count; i++) {
        if (tables->entries[i]->is_scheduled)
            continue;
        states[json_array_size(rows)] = tables->entries[i]->state;
        dd_json_append(rows, table_row(page, tables->entries[i]));
    }
    if (!json_array_size(rows))
        return;
    page->markup->section(page->out, "What was compared");
    page_table(page, table_columns, DD_COUNT(table_columns), rows, states);
}
