#include "ddprobe/columns/canonical.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/scalars.h"
#include "ddprobe/columns/value.h"
#include "libcommon/core/text.h"
#include "libcommon/value/calendar.h"
#include "libcommon/value/cell.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"

enum {
    UUID_BYTES = 16
};

void workspace_free(struct workspace *workspace)
{
    dd_buf_free(&workspace->text);
    dd_buf_free(&workspace->scratch);
    document_writer_free(workspace->documents);
    if (workspace->elements)
        workspace_free(workspace->elements);
    free(workspace->elements);
    *workspace = (struct workspace){0};
}

static bool convert_uuid(const struct conversion *how, struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_BINARY && cell->length == UUID_BYTES) {
        cell->type = DD_TYPE_UUID;
    } else if (cell->type == DD_TYPE_TEXT && cell->length == 2 * (size_t)UUID_BYTES) {
        dd_cell_convert(cell, DD_TYPE_BINARY, &how->workspace->text);
        if (cell->type == DD_TYPE_BINARY)
            cell->type = DD_TYPE_UUID;
    } else if (cell->type == DD_TYPE_TEXT) {
        dd_cell_convert(cell, DD_TYPE_UUID, &how->workspace->text);
    }
    return cell->type != DD_TYPE_TEXT;
}

static bool convert_hex(const struct conversion *how, struct dd_cell *cell)
{
    struct dd_buf *text = emptied(&how->workspace->text);
    dd_cell_print(text, cell);
    for (size_t at = 0; cell->type == DD_TYPE_TEXT && at < text->length; at++)
        if (text->data[at] >= 'A' && text->data[at] <= 'F')
            text->data[at] += 'a' - 'A';
    *cell = cell_of_buffer(DD_TYPE_TEXT, text);
    return true;
}

static bool convert_bytes(const struct conversion *how, struct dd_cell *cell)
{
    if (how->rule->spelling == SPELLED_HEX || how->rule->as == DD_TYPE_JSON)
        return convert_hex(how, cell);
    cell->type = DD_TYPE_BINARY;
    return true;
}

static bool convert_scalar(const struct conversion *how, enum dd_type as, struct dd_cell *cell)
{
    static bool (*const converters[DD_TYPE_NULL])(const struct conversion *, struct dd_cell *) = {
        [DD_TYPE_DECIMAL] = convert_number, [DD_TYPE_FLOAT] = convert_float,
        [DD_TYPE_BOOLEAN] = convert_truth,  [DD_TYPE_TIMESTAMP] = convert_moment,
        [DD_TYPE_TIME] = convert_time,      [DD_TYPE_INTERVAL] = convert_interval,
        [DD_TYPE_UUID] = convert_uuid,      [DD_TYPE_BINARY] = convert_bytes,
    };
    return !converters[as] || converters[as](how, cell);
}

static void trim_spaces(struct dd_cell *cell)
{
    while (cell->length && cell->bytes[cell->length - 1] == ' ')
        cell->length--;
}

static enum scalar_type json_type_for(enum dd_type as)
{
    if (as == DD_TYPE_DECIMAL || as == DD_TYPE_FLOAT)
        return SCALAR_NUMBER;
    return as == DD_TYPE_BOOLEAN ? SCALAR_BOOLEAN : SCALAR_STRING;
}

/* Writes a canonical cell as JSON would have it, so that people can read the document. */
static struct scalar scalar_of(const struct conversion *how, const struct dd_cell *cell)
{
    const enum dd_type as = how->rule->elements_as;
    const bool is_integer = cell->type == DD_TYPE_INTEGER;
    struct dd_buf *text = emptied(&how->workspace->scratch);
    enum scalar_type type = SCALAR_STRING;
    if (as == DD_TYPE_BOOLEAN && is_integer && (cell->integer == 0 || cell->integer == 1)) {
        dd_buf_add(text, cell->integer ? "true" : "false");
        type = SCALAR_BOOLEAN;
    } else if (as == DD_TYPE_FLOAT && is_integer) {
        float_add(text, float_of_token(cell->integer, how->rule->float_digits),
                  how->own->single && how->other->single);
    } else {
        dd_cell_print(text, cell);
    }
    struct decimal number;
    if (json_type_for(as) != SCALAR_STRING && decimal_read(text->data, text->length, &number))
        type = SCALAR_NUMBER;
    return (struct scalar){.type = type, .text = dd_buf_text(text), .length = text->length};
}

/* JSON has types of its own, so there "1" is no number and 1 is no text. */
static void rewrite_element(void *context, struct scalar *element)
{
    const struct conversion *how = context;
    const enum dd_type as = how->rule->elements_as;
    if (how->own->is_json && element->type != SCALAR_UNTYPED && element->type != json_type_for(as))
        return;
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = element->text, .length = element->length};
    if (how->own->trims)
        trim_spaces(&cell);
    const bool is_hex = as == DD_TYPE_BINARY || how->own->type == DD_TYPE_BINARY;
    if (is_hex && cell.length >= 2 && memcmp(cell.bytes, "\\x", 2) == 0) {
        cell.bytes += 2;
        cell.length -= 2;
    }
    if (convert_scalar(how, as, &cell))
        *element = scalar_of(how, &cell);
}

/* Text that does not parse stays as it is, and so equals only the same bytes. */
static void convert_document(const struct conversion *how, struct dd_cell *cell)
{
    struct workspace *workspace = how->workspace;
    if (!workspace->documents) {
        workspace->documents = document_writer_new();
        workspace->elements = dd_alloc(1, sizeof *workspace->elements);
    }
    struct conversion of_elements = *how;
    of_elements.workspace = workspace->elements;
    const enum dd_type as = how->rule->elements_as;
    const struct document_options options = {
        .notation = how->own->notation,
        .any_order = how->rule->any_order,
        .rewrite = as == DD_TYPE_OTHER || as == DD_TYPE_JSON ? NULL : rewrite_element,
        .context = &of_elements,
    };
    if (document_add(workspace->documents, emptied(&workspace->text), cell->bytes, cell->length,
                     &options))
        *cell = cell_of_buffer(DD_TYPE_TEXT, &workspace->text);
}

static bool has_length(const struct dd_cell *cell, int characters)
{
    for (size_t at = 0; at < cell->length; at++)
        characters -= (cell->bytes[at] & 0xC0) != 0x80;
    return characters == 0;
}

/* What spells no value must equal none, and must not put just any character on the wire. */
static void mark_unreadable(struct dd_cell *cell, struct workspace *workspace)
{
    struct dd_buf *original = emptied(&workspace->scratch);
    dd_cell_print(original, cell);
    struct dd_buf *text = emptied(&workspace->text);
    dd_buf_add_char(text, VALUE_UNREADABLE);
    dd_hex_encode(text, dd_buf_text(original), original->length);
    *cell = cell_of_buffer(DD_TYPE_TEXT, text);
}

void canonical_convert(const struct rule *rule, enum dd_side side, struct dd_cell *cell,
                       struct workspace *workspace)
{
    const struct conversion how = {
        .rule = rule,
        .own = &rule->side[side],
        .other = &rule->side[side == DD_SOURCE ? DD_TARGET : DD_SOURCE],
        .workspace = workspace,
    };
    const struct rule_side *own = how.own;
    if (cell->type == DD_TYPE_BINARY && (own->type == DD_TYPE_TEXT || rule->as == DD_TYPE_JSON))
        cell->type = DD_TYPE_TEXT; /* it is text in no declared encoding */
    const bool is_string = cell->type == DD_TYPE_TEXT || cell->type == DD_TYPE_BINARY;
    if (is_string && rule->as != DD_TYPE_JSON &&
        (own->trims || (own->padded_length && has_length(cell, own->padded_length))))
        trim_spaces(cell);
    if (is_string && own->empty_as_null && !cell->length)
        cell->type = DD_TYPE_NULL;

    if (cell->type == DD_TYPE_NULL)
        return;
    if (rule->as == DD_TYPE_JSON)
        convert_document(&how, cell);
    else if (!convert_scalar(&how, rule->as, cell) && rule->form != DD_TYPE_TEXT)
        mark_unreadable(cell, workspace);
}

void canonical_add_wire(struct dd_buf *out, const struct rule *rule, const struct dd_cell *cell)
{
    if (rule->form != DD_TYPE_TEXT) {
        dd_cell_print(out, cell);
    } else if (cell->type == DD_TYPE_TEXT) {
        dd_hex_encode(out, cell->bytes, cell->length);
    } else {
        /* It is a UUID against text. The end of `out` serves to print it. */
        const size_t start = out->length;
        char text[sizeof "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"];
        dd_cell_print(out, cell);
        memcpy(text, out->data + start, sizeof text);
        dd_buf_truncate(out, start);
        dd_hex_encode(out, text, sizeof text - 1);
    }
}

dd_instant canonical_instant(const struct rule *rule, const struct dd_cell *cell)
{
    if (cell->type == DD_TYPE_TIMESTAMP)
        return rule_instant_of_timestamp(rule, cell->integer);
    if (cell->type == DD_TYPE_NULL)
        return DD_NO_INSTANT;
    dd_instant instant = 0;
    const int64_t unit = cell->type == DD_TYPE_DATE ? DD_DAY_MICROSECONDS : rule->unit;
    if ((cell->type == DD_TYPE_DATE || cell->type == DD_TYPE_INTEGER) &&
        !__builtin_mul_overflow(cell->integer, unit, &instant))
        return rule_instant_of_timestamp(rule, instant);
    dd_auto_buf wire = {0};
    dd_cell_print(&wire, cell);
    return rule_instant(rule, dd_buf_text(&wire));
}
