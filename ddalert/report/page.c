#include "ddalert/report/page.h"

#include "libcommon/core/json.h"

const char *page_status(const struct entry *entry, enum state state)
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
    page->markup->subject(page->out, state, page_status(entry, state), title);
}

static bool is_used(const json_t *rows, size_t column)
{
    dd_json_each(rows, row)
        if (json_string_length(json_array_get(row, column)))
            return true;
    return false;
}

void page_table(const struct page *page, const struct column *columns, size_t count,
                const json_t *rows, const enum state *states)
{
    dd_auto_free struct column *shown = dd_alloc(count, sizeof *shown);
    dd_auto_free size_t *origins = dd_alloc(count, sizeof *origins);
    dd_auto_free const char **cells = dd_alloc(count, sizeof *cells);
    struct row row = {.columns = shown, .cells = cells};
    for (size_t i = 0; i < count; i++) {
        if (is_used(rows, i)) {
            origins[row.count] = i;
            shown[row.count++] = columns[i];
        }
    }
    if (!row.count)
        return;
    page->markup->table_begin(page->out, shown, row.count);
    dd_json_each(rows, texts) {
        for (size_t i = 0; i < row.count; i++)
            cells[i] = json_string_value(json_array_get(texts, origins[i]));
        row.state = states ? states[texts_at] : STATE_OUTSIDE;
        page->markup->table_row(page->out, &row);
    }
    page->markup->table_end(page->out);
}
