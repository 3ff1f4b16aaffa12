/* UUIDs, shapes, and bytes however a text spells them, made canonical. */
#include "ddprobe/columns/scalars.h"
#include "libcommon/value/cell.h"

enum {
    UUID_BYTES = 16,
    SRID_BYTES = 4,
    WKB_HEAD = 5,    /* the order of its bytes, and its type */
    HAS_SRID = 0x20, /* in the type's last byte */
};

bool convert_uuid(const struct conversion *how, struct dd_cell *cell)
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

/* Hex is compared as text, as SQL can do that without parsing it. */
bool convert_bytes(const struct conversion *how, struct dd_cell *cell)
{
    const enum spelling spelling = how->rule->spelling;
    struct dd_buf *text = emptied(&how->workspace->text);
    if (spelling == SPELLED_HEX) {
        dd_cell_print(text, cell);
        for (size_t at = 0; cell->type == DD_TYPE_TEXT && at < text->length; at++)
            if (text->data[at] >= 'A' && text->data[at] <= 'F')
                text->data[at] += 'a' - 'A';
        *cell = cell_of_buffer(DD_TYPE_TEXT, text);
    } else if (spelling == SPELLED_AS_BYTES || cell->type == DD_TYPE_BINARY) {
        cell->type = DD_TYPE_BINARY;
    } else if (spelling_read(spelling, text, cell->bytes, cell->length)) {
        *cell = cell_of_buffer(DD_TYPE_BINARY, text);
    } else {
        return false;
    }
    return true;
}

/* Bytes hold WKB, which has no SRID, or extended WKB, whose SRID moves to the front. */
bool convert_spatial(const struct conversion *how, struct dd_cell *cell)
{
    if (how->own->type == DD_TYPE_SPATIAL || cell->type != DD_TYPE_BINARY)
        return true;
    const char *wkb = cell->bytes;
    struct dd_buf *out = emptied(&how->workspace->text);
    if (cell->length > WKB_HEAD + SRID_BYTES && wkb[0] == 1 && wkb[WKB_HEAD - 1] & HAS_SRID) {
        dd_buf_add_bytes(out, wkb + WKB_HEAD, SRID_BYTES);
        dd_buf_add_bytes(out, wkb, WKB_HEAD);
        out->data[out->length - 1] &= ~HAS_SRID;
        dd_buf_add_bytes(out, wkb + WKB_HEAD + SRID_BYTES, cell->length - WKB_HEAD - SRID_BYTES);
    } else {
        dd_buf_add_bytes(out, (char[SRID_BYTES]){0}, SRID_BYTES);
        dd_buf_add_bytes(out, wkb, cell->length);
    }
    *cell = cell_of_buffer(DD_TYPE_BINARY, out);
    return true;
}
