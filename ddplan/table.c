#include "ddplan/table.h"

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"

void table_add(json_t *table, const char *const *cells, size_t count)
{
    json_t *row = json_array();
    for (size_t i = 0; i < count; i++) {
        dd_auto_buf cell = {0};
        dd_text_printable(&cell, cells[i] ? cells[i] : "-");
        dd_json_append(row, dd_json_string(dd_buf_text(&cell)));
    }
    dd_json_append(table, row);
}

static size_t characters(const json_t *cell)
{
    size_t count = 0;
    for (const char *byte = json_string_value(cell); *byte; byte++)
        count += (*byte & 0xC0) != 0x80;
    return count;
}

void table_print(const json_t *table)
{
    dd_auto_free size_t *widths =
        dd_alloc(json_array_size(json_array_get(table, 0)) + 1, sizeof *widths);
    dd_json_each(table, row)
        dd_json_each(row, cell)
            if (characters(cell) > widths[cell_at])
                widths[cell_at] = characters(cell);

    dd_auto_buf out = {0};
    dd_json_each(table, row) {
        int padding = 0;
        dd_json_each(row, cell) {
            if (json_string_length(cell)) {
                dd_buf_addf(&out, "%*s%s", padding, "", json_string_value(cell));
                padding = 0;
            }
            padding += (int)(widths[cell_at] - characters(cell)) + 2;
        }
        dd_buf_add_char(&out, '\n');
    }
    dd_write(out.data, out.length);
}
