#include "ddalert/report/samples.h"

#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"
#include "libcommon/wording/words.h"

/* The limits are for each kind, so that one changed row shows among a million missing ones. */
enum {
    ROWS_SHOWN = 20,
    ROWS_SHOWN_WHEN_FULL = 1,
    FULL_BYTES = 1000 * 1000,
    MARKUP_BYTES = 250, /* roughly what a line costs besides its text */
    COLUMNS_SHOWN = 6,
    VALUE_BYTES = 160,
    CONTEXT_BYTES = 40,
};

static bool is_plain(const json_t *value)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.:_+-";
    const char *text = json_string_value(value);
    return text && *text && strspn(text, plain) == json_string_length(value) &&
           strcasecmp(text, "NULL") != 0;
}

/* Anything but a plain word keeps its JSON quotes, which show padding and tell NULL from "NULL". */
static void add_value(struct dd_buf *out, const json_t *value)
{
    if (json_is_null(value))
        dd_buf_add(out, "NULL");
    else if (is_plain(value))
        dd_buf_add(out, json_string_value(value));
    else if (value)
        dd_json_dump(out, value, 0);
}

/* Adds a key, or a whole row with the names of its columns. */
static void add_values(struct dd_buf *out, json_t *values)
{
    dd_auto_buf all = {0};
    const char *column = NULL;
    json_t *value = NULL;
    dd_json_each(values, part) {
        dd_buf_separate(&all, ", ");
        add_value(&all, part);
    }
    json_object_foreach(values, column, value) {
        dd_buf_separate(&all, ", ");
        dd_buf_addf(&all, "%s=", column);
        add_value(&all, value);
    }
    dd_words_clip(out, dd_buf_text(&all), VALUE_BYTES);
}

/* Long values are shown from just before the first byte that differs, or they would look alike. */
static void add_changed_values(struct dd_buf cells[SAMPLE_CELLS], const json_t *row,
                               const char *column)
{
    dd_auto_buf source = {0}, target = {0};
    add_value(&source, json_object_get(json_object_get(row, "source"), column));
    add_value(&target, json_object_get(json_object_get(row, "target"), column));
    const char *texts[DD_SIDES] = {dd_buf_text(&source), dd_buf_text(&target)};
    size_t same = 0;
    while (texts[DD_SOURCE][same] && texts[DD_SOURCE][same] == texts[DD_TARGET][same])
        same++;
    const size_t skipped = same > VALUE_BYTES - CONTEXT_BYTES
                               ? dd_text_prefix(texts[DD_SOURCE], same - CONTEXT_BYTES)
                               : 0;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_buf_add(&cells[SAMPLE_SOURCE + side], skipped ? "…" : "");
        dd_words_clip(&cells[SAMPLE_SOURCE + side], texts[side] + skipped, VALUE_BYTES);
    }
}

/* Empties the cells, and returns the bytes that the line will take. */
static size_t push_line(json_t *lines, struct dd_buf cells[SAMPLE_CELLS])
{
    size_t bytes = MARKUP_BYTES;
    json_t *line = json_array();
    for (enum sample_cell cell = 0; cell < SAMPLE_CELLS; cell++) {
        bytes += cells[cell].length;
        dd_words_push(line, &cells[cell]);
        dd_buf_free(&cells[cell]);
    }
    dd_json_append(lines, line);
    return bytes;
}

/* A changed row that has its values takes a line for each column. */
static size_t add_changed_lines(json_t *lines, struct dd_buf cells[SAMPLE_CELLS], const json_t *row)
{
    const json_t *columns = json_object_get(row, "columns");
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(columns) && i < COLUMNS_SHOWN; i++) {
        const char *name = json_string_value(json_array_get(columns, i));
        dd_words_clip(&cells[SAMPLE_COLUMN], name ? name : "?", VALUE_BYTES);
        add_changed_values(cells, row, name);
        bytes += push_line(lines, cells);
    }
    if (json_array_size(columns) <= COLUMNS_SHOWN)
        return bytes;
    dd_buf_addf(&cells[SAMPLE_COLUMN], "and %zu more", json_array_size(columns) - COLUMNS_SHOWN);
    return bytes + push_line(lines, cells);
}

static size_t keep_row(struct samples *samples, size_t kind, const json_t *row)
{
    const json_t *columns = json_object_get(row, "columns");
    json_t *source = json_object_get(row, "source"), *target = json_object_get(row, "target");
    if (!samples->kept[kind]++)
        samples->lines[kind] = json_array();

    struct dd_buf cells[SAMPLE_CELLS] = {0};
    dd_buf_add(&cells[SAMPLE_KIND], dd_difference_names[kind]);
    add_values(&cells[SAMPLE_KEY], json_object_get(row, "key"));
    if (json_array_size(columns) && source && target)
        return add_changed_lines(samples->lines[kind], cells, row);
    dd_words_list(&cells[SAMPLE_COLUMN], columns, COLUMNS_SHOWN);
    add_values(&cells[SAMPLE_SOURCE], source);
    add_values(&cells[SAMPLE_TARGET], target);
    return push_line(samples->lines[kind], cells);
}

void samples_add(struct samples *samples, const json_t *row, size_t *spent)
{
    const int64_t most = *spent < FULL_BYTES ? ROWS_SHOWN : ROWS_SHOWN_WHEN_FULL;
    samples->seen++;
    for (size_t kind = 0; kind < DD_DIFFERENCES; kind++)
        if (samples->kept[kind] < most &&
            dd_text_is(dd_json_text(row, "diff"), dd_difference_names[kind]))
            *spent += keep_row(samples, kind, row);
}

void samples_free(struct samples *samples)
{
    for (size_t kind = 0; kind < DD_DIFFERENCES; kind++)
        json_decref(samples->lines[kind]);
    *samples = (struct samples){0};
}
