/* The sections that list everything: a timeline for each check, and a row for each table. */
#include "ddalert/report/sections.h"

#include "ddalert/report/words.h"
#include "libcommon/core/json.h"
#include "libcommon/time/duration.h"

enum table_cell {
    CELL_STATUS,
    CELL_NAME,
    CELL_SOURCE_ROWS,
    CELL_TARGET_ROWS,
    CELL_COLUMNS,
    CELL_REMARKS,
    CELL_COUNT,
};

static const struct column table_columns[CELL_COUNT] = {
    [CELL_STATUS] = {"Result", COLUMN_STATE},
    [CELL_NAME] = {"Table", COLUMN_NAME},
    [CELL_SOURCE_ROWS] = {"Source rows", COLUMN_NUMBER},
    [CELL_TARGET_ROWS] = {"Target rows", COLUMN_NUMBER},
    [CELL_COLUMNS] = {"Columns", COLUMN_NUMBER},
    [CELL_REMARKS] = {"Remarks", COLUMN_TEXT},
};

static const char *status_word(const struct entry *entry, enum state state)
{
    static const char *const words[STATE_COUNT] = {
        [STATE_PASSED] = "PASS",         [STATE_HEALED] = "PASS", [STATE_ACCEPTED] = "ACCEPTED",
        [STATE_UNCHECKED] = "UNCHECKED", [STATE_ERROR] = "ERROR", [STATE_FAILED] = "FAIL",
    };
    return entry_is_partial(entry) ? "PASS in part" : words[state];
}

void page_subject(const struct page *page, const struct entry *entry, enum state state)
{
    dd_auto_free char *title = entry_title(entry);
    page->markup->subject(page->out, state, status_word(entry, state), title);
}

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
        words_tally(out, timeline->tally[state],
                    state == STATE_ERROR ? "in error" : state_name(state));
    if (timeline->gap_seconds) {
        dd_buf_add(out, ", ");
        dd_duration_format(out, timeline->gap_seconds);
        dd_buf_add(out, " unchecked");
    }
    dd_buf_add(out, "; up to ");
    words_time(out, timeline_end(timeline));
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
        words_time(&from, axis.from);
        words_time(&to, axis.to);
        page->markup->bars(page->out, bars, count, from.data, to.data);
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

static void fill_cells(struct dd_buf cells[CELL_COUNT], const struct page *page,
                       const struct entry *entry)
{
    dd_buf_add(&cells[CELL_STATUS], status_word(entry, entry->state));
    dd_buf_add(&cells[CELL_NAME], entry->name);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (entry->rows[side] != UNKNOWN)
            words_number(&cells[CELL_SOURCE_ROWS + side], entry->rows[side]);
    if (entry->columns > 0)
        words_number(&cells[CELL_COLUMNS], entry->columns);
    if (entry->columns > 0 && entry->skipped_columns > 0) {
        dd_buf_add(&cells[CELL_COLUMNS], " of ");
        words_number(&cells[CELL_COLUMNS], entry->columns + entry->skipped_columns);
    }
    if (entry->is_absent)
        dd_buf_add(&cells[CELL_REMARKS], "absent from the target");
    else if (entry->found)
        dd_buf_add(&cells[CELL_REMARKS], entry->found);
    add_sides(&cells[CELL_REMARKS], page, entry);
}

static void write_table_row(const struct page *page, const struct entry *entry)
{
    struct dd_buf cells[CELL_COUNT] = {0};
    const char *texts[CELL_COUNT];
    fill_cells(cells, page, entry);
    for (size_t i = 0; i < CELL_COUNT; i++)
        texts[i] = dd_buf_text(&cells[i]);
    const struct row row = {
        .columns = table_columns, .count = CELL_COUNT, .cells = texts, .state = entry->state};
    page->markup->table_row(page->out, &row);
    for (size_t i = 0; i < CELL_COUNT; i++)
        dd_buf_free(&cells[i]);
}

void section_tables(const struct page *page)
{
    const struct entry_list *tables = &page->evidence->tables;
    size_t written = 0;
    for (size_t i = 0; i < tables->count; i++) {
        if (tables->entries[i]->is_scheduled)
            continue;
        if (!written++) {
            page->markup->section(page->out, "What was compared");
            page->markup->table_begin(page->out, table_columns, CELL_COUNT);
        }
        write_table_row(page, tables->entries[i]);
    }
    if (written)
        page->markup->table_end(page->out);
}
