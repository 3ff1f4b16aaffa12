#include "ddprobe/output/rows.h"

#include "ddprobe/columns/value.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/record/output.h"
#include "libcommon/record/record.h"

/* A million rows are too many for three system calls each. */
enum {
    WRITE_BYTES = 32768
};

static json_t *changed_columns(const struct difference *difference)
{
    const struct pairing *pairing = difference->pairing;
    json_t *names = json_array();
    for (size_t i = pairing->key_count; i < pairing->compared_count; i++)
        if (difference->changed[i])
            dd_json_append(names, dd_json_string(pairing->pairs[i].name));
    return names;
}

static json_t *values_of(const struct pairing *pairing, const char *const *wires)
{
    json_t *values = wires ? json_object() : json_null();
    for (size_t i = 0; wires && i < pairing->compared_count; i++)
        dd_json_set(values, pairing->pairs[i].name,
                    value_display(&pairing->pairs[i].rule, wires[i],
                                  VALUE_DISPLAY_BYTES / pairing->compared_count));
    return values;
}

static void fill_details(struct row_printer *printer, const struct difference *difference)
{
    if (!printer->details)
        printer->details = json_object();
    json_t *details = printer->details;
    dd_json_set(details, "key", difference_key(difference));
    if (difference->finding == FOUND_CHANGED)
        dd_json_set(details, "columns", changed_columns(difference));
    else
        dd_json_remove(details, "columns");
    for (enum dd_side side = 0; printer->values && side < DD_SIDES; side++)
        dd_json_set(details, dd_side_names[side],
                    values_of(difference->pairing, difference->values[side]));
}

static void add_line(struct dd_buf *out, struct dd_buf *line)
{
    dd_text_printable(out, dd_buf_text(line));
    dd_buf_add_char(out, '\n');
    dd_buf_truncate(line, 0);
}

/* Keys and values keep their JSON quotes, which show padding and tell NULL from "NULL". */
static void add_text(struct dd_buf *out, enum finding finding, const json_t *details)
{
    dd_auto_buf line = {0};
    dd_buf_addf(&line, "  %-10s", finding_names[finding]);
    dd_json_each(json_object_get(details, "key"), part) {
        dd_buf_add(&line, part_at ? ", " : "");
        dd_json_dump(&line, part, 0);
    }
    const json_t *columns = json_object_get(details, "columns");
    dd_buf_add(&line, json_array_size(columns) ? "  in " : "");
    dd_json_join(&line, columns, ", ");
    add_line(out, &line);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const json_t *values = json_object_get(details, dd_side_names[side]);
        if (!json_is_object(values))
            continue;
        dd_buf_addf(&line, "    %-8s", dd_side_names[side]);
        dd_json_dump(&line, values, 0);
        add_line(out, &line);
    }
}

/* Most of a record is the same in every row, and writing that again would be most of the work. */
static void add_record(struct row_printer *printer, enum finding finding)
{
    struct dd_buf *head = &printer->heads[finding];
    if (!head->length) {
        json_auto_t *record = dd_record_new("row");
        dd_json_set_text(record, "check", printer->check);
        dd_json_set_text(record, "diff", finding_names[finding]);
        dd_buf_add_char(head, '{');
        dd_json_dump(head, record, JSON_EMBED);
    }
    dd_buf_add_bytes(&printer->lines, head->data, head->length);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(printer->details, name, value) {
        dd_buf_add(&printer->lines, ",\"");
        dd_buf_add(&printer->lines, name);
        dd_buf_add(&printer->lines, "\":");
        dd_json_dump(&printer->lines, value, 0);
    }
    dd_buf_add(&printer->lines, "}\n");
}

static int print_row(void *context, const struct difference *difference, struct dd_error *err)
{
    struct row_printer *printer = context;
    fill_details(printer, difference);
    dd_exit_raise(finding_is_drift(difference->finding) ? DD_EXIT_DRIFT : DD_EXIT_OK);
    if (dd_output_is_text()) {
        dd_auto_buf text = {0};
        add_text(&text, difference->finding, printer->details);
        printer->as_text = printer->as_text ? printer->as_text : spool_new(FINDING_COUNT);
        return spool_add(printer->as_text, difference->finding, text.data, text.length, err);
    }
    add_record(printer, difference->finding);
    if (printer->lines.length >= WRITE_BYTES)
        row_printer_flush(printer);
    return 0;
}

struct row_printer row_printer_make(const char *check, bool values)
{
    return (struct row_printer){.check = check, .values = values};
}

struct listener row_printer_listener(struct row_printer *printer)
{
    return (struct listener){.hear = print_row, .context = printer, .values = printer->values};
}

void row_printer_flush(struct row_printer *printer)
{
    if (printer->lines.length)
        dd_write(printer->lines.data, printer->lines.length);
    dd_buf_truncate(&printer->lines, 0);
}

static int take_text(void *context, const char *text, size_t length, struct dd_error *err)
{
    (void)err;
    struct row_printer *printer = context;
    dd_buf_add_bytes(&printer->lines, text, length);
    if (printer->lines.length >= WRITE_BYTES)
        row_printer_flush(printer);
    return 0;
}

int row_printer_write_text(struct row_printer *printer, struct dd_error *err)
{
    for (size_t bin = 0; printer->as_text && bin < FINDING_COUNT; bin++)
        if (spool_each(printer->as_text, bin, take_text, printer, err))
            return -1;
    row_printer_flush(printer);
    return 0;
}

void row_printer_free(struct row_printer *printer)
{
    json_decref(printer->details);
    for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
        dd_buf_free(&printer->heads[finding]);
    dd_buf_free(&printer->lines);
    spool_free(&printer->as_text);
}
