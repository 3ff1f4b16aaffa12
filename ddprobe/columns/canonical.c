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

static struct conversion conversion_for(const struct rule *rule, enum dd_side side,
                                        struct workspace *workspace)
{
    return (struct conversion){
        .rule = rule,
        .side = side,
        .own = &rule->side[side],
        .other = &rule->side[side == DD_SOURCE ? DD_TARGET : DD_SOURCE],
        .workspace = workspace,
    };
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

static bool convert_scalar(const struct conversion *how, struct dd_cell *cell)
{
    const enum dd_type as = how->rule->as;
    static bool (*const converters[DD_TYPE_NULL])(const struct conversion *, struct dd_cell *) = {
        [DD_TYPE_DECIMAL] = convert_number,  [DD_TYPE_FLOAT] = convert_float,
        [DD_TYPE_BOOLEAN] = convert_truth,   [DD_TYPE_TIMESTAMP] = convert_moment,
        [DD_TYPE_TIME] = convert_time,       [DD_TYPE_INTERVAL] = convert_interval,
        [DD_TYPE_UUID] = convert_uuid,       [DD_TYPE_BINARY] = convert_bytes,
        [DD_TYPE_SPATIAL] = convert_spatial,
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
    const enum dd_type as = how->rule->as;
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

/* A member's bytes come in hex, which may follow \x, or in loose JSON as ASCII with escapes. */
static void make_bare_hex(const struct conversion *how, struct dd_cell *cell)
{
    const char *end = cell->bytes + cell->length;
    if (how->own->loose_json && how->own->type == DD_TYPE_BINARY) {
        struct dd_buf *hex = emptied(&how->workspace->scratch);
        for (const char *at = cell->bytes; at < end; at++) {
            if (*at != '\\' || end - at < 4) {
                dd_hex_encode(hex, at, 1);
                continue;
            }
            dd_buf_add_bytes(hex, at + 2, 2);
            at += 3;
        }
        *cell = cell_of_buffer(DD_TYPE_TEXT, hex);
    } else if (cell->length >= 2 && memcmp(cell->bytes, "\\x", 2) == 0) {
        cell->bytes += 2;
        cell->length -= 2;
    }
}

static bool convert_document(const struct conversion *how, struct dd_cell *cell);

/* In an engine's own text of a document, one that lies within it is quoted like any text. */
static void rewrite_inner_document(const struct conversion *how, struct scalar *scalar)
{
    const enum dd_type type = how->own->type;
    const bool is_quoted = type == DD_TYPE_COMPOSITE || type == DD_TYPE_ARRAY;
    if (scalar->type != SCALAR_UNTYPED && !(scalar->type == SCALAR_STRING && is_quoted))
        return;
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = scalar->text, .length = scalar->length};
    /* JSON's null would pass for SQL's NULL there. */
    if (!convert_document(how, &cell) || dd_text_is(cell.bytes, "null"))
        mark_unreadable(&cell, how->workspace);
    *scalar = (struct scalar){.type = SCALAR_WRITTEN, .text = cell.bytes, .length = cell.length};
}

/* JSON has types of its own, so there "1" is no number and 1 is no text. */
static void rewrite_member(void *context, const void *rule, struct scalar *scalar)
{
    const struct conversion *outer = context;
    const struct conversion how = conversion_for(rule, outer->side, outer->workspace->elements);
    const enum dd_type as = how.rule->as;
    if (as == DD_TYPE_JSON) {
        rewrite_inner_document(&how, scalar);
        return;
    }
    const bool is_typed = how.own->in_json && scalar->type != SCALAR_UNTYPED;
    if (as == DD_TYPE_OTHER || (is_typed && scalar->type != json_type_for(as)))
        return;
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = scalar->text, .length = scalar->length};
    if (scalar->type == SCALAR_NUMBER && json_type_for(as) == SCALAR_NUMBER)
        cell.type = DD_TYPE_DECIMAL;
    if (how.own->trims)
        trim_spaces(&cell);
    if (as == DD_TYPE_BINARY || how.own->type == DD_TYPE_BINARY)
        make_bare_hex(&how, &cell);
    if (convert_scalar(&how, &cell))
        *scalar = scalar_of(&how, &cell);
}

/* The shape of a place in a document is its rule. An element's rule serves every dimension. */
static const void *rule_within(const void *shape, const char *key, size_t length)
{
    const struct rule *rule = shape;
    if (!key)
        return rule->is_array ? rule->members : rule;
    for (size_t i = 0; i < rule->member_count; i++) {
        const char *field = rule->members[i].field;
        if (field && strlen(field) == length && memcmp(field, key, length) == 0)
            return &rule->members[i];
    }
    return NULL;
}

/* Text that does not parse stays as it is, and so equals only the same bytes. */
static bool convert_document(const struct conversion *how, struct dd_cell *cell)
{
    struct workspace *workspace = how->workspace;
    if (!workspace->documents) {
        workspace->documents = document_writer_new();
        workspace->elements = dd_alloc(1, sizeof *workspace->elements);
    }
    struct conversion outer = *how;
    const struct document_options options = {
        .notation = how->own->notation,
        .any_order = how->rule->any_order,
        .is_array = how->rule->is_array,
        .drops_repeats = how->rule->drops_repeats,
        .loose_json = how->own->loose_json,
        .record = how->own->record,
        .shape = how->rule->members ? how->rule : NULL,
        .inner = rule_within,
        .rewrite = rewrite_member,
        .context = &outer,
    };
    if (!document_add(workspace->documents, emptied(&workspace->text), cell->bytes, cell->length,
                      &options))
        return false;
    *cell = cell_of_buffer(DD_TYPE_TEXT, &workspace->text);
    return true;
}

static bool has_length(const struct dd_cell *cell, int characters)
{
    for (size_t at = 0; at < cell->length; at++)
        characters -= (cell->bytes[at] & 0xC0) != 0x80;
    return characters == 0;
}

void canonical_convert(const struct rule *rule, enum dd_side side, struct dd_cell *cell,
                       struct workspace *workspace)
{
    const struct conversion how = conversion_for(rule, side, workspace);
    const struct rule_side *own = how.own;
    if (cell->type == DD_TYPE_BINARY && own->type == DD_TYPE_TEXT)
        cell->type = DD_TYPE_TEXT; /* it is text in no declared encoding */
    const bool is_string = cell->type == DD_TYPE_TEXT || cell->type == DD_TYPE_BINARY;
    if (is_string && rule->as != DD_TYPE_JSON &&
        (own->trims || (own->padded_length && has_length(cell, own->padded_length))))
        trim_spaces(cell);
    if (is_string && own->empty_as_null && !cell->length)
        cell->type = DD_TYPE_NULL;

    if (cell->type == DD_TYPE_NULL)
        return;
    if (rule->as == DD_TYPE_JSON && !own->only_nulls)
        (void)convert_document(&how, cell);
    else if (own->only_nulls || (!convert_scalar(&how, cell) && rule->form != DD_TYPE_TEXT))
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
