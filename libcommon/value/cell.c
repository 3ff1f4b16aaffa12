#include "libcommon/value/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/text.h"
#include "libcommon/value/calendar.h"

enum dd_cell_type dd_cell_type_of(const struct dd_column *column)
{
    if (column->type == DD_TYPE_SPATIAL || column->raw)
        return DD_CELL_BYTES;
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_BOOLEAN:
        return DD_CELL_INTEGER;
    case DD_TYPE_DECIMAL:
        return DD_CELL_DECIMAL;
    case DD_TYPE_FLOAT:
        return column->single ? DD_CELL_FLOAT : DD_CELL_DOUBLE;
    case DD_TYPE_UUID:
        return DD_CELL_UUID;
    case DD_TYPE_BINARY:
        return DD_CELL_BYTES;
    case DD_TYPE_DATE:
        return DD_CELL_DATE;
    case DD_TYPE_TIME:
        return DD_CELL_TIME;
    case DD_TYPE_TIMESTAMP:
        return DD_CELL_TIMESTAMP;
    default:
        return DD_CELL_TEXT;
    }
}

static bool spells(const struct dd_cell *cell, const char *word)
{
    return cell->length == strlen(word) && memcmp(cell->bytes, word, cell->length) == 0;
}

static bool is_decimal(const struct dd_cell *cell)
{
    size_t digits = 0;
    size_t points = 0;
    for (size_t at = cell->length && cell->bytes[0] == '-'; at < cell->length; at++) {
        if (cell->bytes[at] >= '0' && cell->bytes[at] <= '9')
            digits++;
        else if (cell->bytes[at] != '.' || !digits || points++)
            return spells(cell, "NaN") || spells(cell, "Infinity") || spells(cell, "-Infinity");
    }
    return digits > 0;
}

static bool read_integer(const struct dd_cell *cell, int64_t *value)
{
    const bool negative = cell->length && cell->bytes[0] == '-';
    int64_t negated = 0; /* the negative numbers reach one further */
    for (size_t at = negative; at < cell->length; at++) {
        const int digit = cell->bytes[at] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(negated, 10, &negated) ||
            __builtin_sub_overflow(negated, digit, &negated))
            return false;
    }
    return cell->length > negative && !__builtin_mul_overflow(negated, negative ? 1 : -1, value);
}

static bool read_real(const struct dd_cell *cell, struct dd_buf *room, double *value)
{
    char *end = NULL;
    dd_buf_truncate(room, 0);
    dd_buf_add_bytes(room, cell->bytes, cell->length);
    *value = strtod(dd_buf_text(room), &end);
    return cell->length && end == room->data + room->length;
}

static bool read_uuid(const struct dd_cell *cell, struct dd_buf *room)
{
    static const size_t groups[] = {8, 4, 4, 4, 12};
    if (cell->length != 36)
        return false;
    for (size_t i = 0, at = 0; i < DD_COUNT(groups); at += groups[i++] + 1)
        if ((at && cell->bytes[at - 1] != '-') || !dd_hex_decode(room, cell->bytes + at, groups[i]))
            return false;
    return true;
}

static void decode_bytes(struct dd_cell *cell, enum dd_cell_type wanted, struct dd_buf *room)
{
    dd_buf_truncate(room, 0);
    if (wanted == DD_CELL_UUID ? read_uuid(cell, room)
                               : dd_hex_decode(room, cell->bytes, cell->length))
        *cell =
            (struct dd_cell){.type = wanted, .bytes = dd_buf_text(room), .length = room->length};
}

/* An impossible timestamp stays text, which must not depend on its column's precision. */
static void trim_fraction(struct dd_cell *cell)
{
    if (!cell->length || !memchr(cell->bytes, '.', cell->length))
        return;
    while (cell->bytes[cell->length - 1] == '0')
        cell->length--;
    cell->length -= cell->bytes[cell->length - 1] == '.';
}

static void set_real(struct dd_cell *cell, enum dd_cell_type wanted, double real)
{
    *cell = (struct dd_cell){.type = wanted, .real = wanted == DD_CELL_FLOAT ? (float)real : real};
}

void dd_cell_convert(struct dd_cell *cell, enum dd_cell_type wanted, struct dd_buf *room)
{
    int64_t integer = 0;
    double real = 0;
    switch (wanted) {
    case DD_CELL_INTEGER:
    case DD_CELL_DECIMAL:
        if (wanted == DD_CELL_INTEGER && read_integer(cell, &integer))
            *cell = (struct dd_cell){.type = wanted, .integer = integer};
        else if (is_decimal(cell))
            cell->type = DD_CELL_DECIMAL;
        break;
    case DD_CELL_FLOAT:
    case DD_CELL_DOUBLE:
        if (read_real(cell, room, &real))
            set_real(cell, wanted, real);
        break;
    case DD_CELL_DATE:
    case DD_CELL_TIME:
    case DD_CELL_TIMESTAMP:
        if (dd_calendar_read(wanted, cell->bytes, cell->length, &integer))
            *cell = (struct dd_cell){.type = wanted, .integer = integer};
        else
            trim_fraction(cell);
        break;
    case DD_CELL_UUID:
    case DD_CELL_BYTES:
        decode_bytes(cell, wanted, room);
        break;
    default:
        break;
    }
}

void dd_cell_print(struct dd_buf *out, const struct dd_cell *cell)
{
    switch (cell->type) {
    case DD_CELL_INTEGER:
        dd_buf_add_integer(out, cell->integer);
        break;
    case DD_CELL_FLOAT:
    case DD_CELL_DOUBLE:
        if (isfinite(cell->real))
            dd_buf_addf(out, "%.17g", cell->real);
        else if (isnan(cell->real))
            dd_buf_add(out, "NaN");
        else
            dd_buf_add(out, cell->real < 0 ? "-Infinity" : "Infinity");
        break;
    case DD_CELL_DATE:
    case DD_CELL_TIME:
    case DD_CELL_TIMESTAMP:
        dd_calendar_print(out, cell->type, cell->integer);
        break;
    case DD_CELL_UUID:
        for (size_t i = 0; i < cell->length; i++) {
            if (i == 4 || i == 6 || i == 8 || i == 10)
                dd_buf_add_char(out, '-');
            dd_hex_encode(out, cell->bytes + i, 1);
        }
        break;
    case DD_CELL_BYTES:
        dd_hex_encode(out, cell->bytes, cell->length);
        break;
    case DD_CELL_DECIMAL:
    case DD_CELL_TEXT:
        dd_buf_add_bytes(out, cell->bytes, cell->length);
        break;
    default:
        break;
    }
}

void dd_cell_room_free(struct dd_cell_room *room)
{
    for (size_t i = 0; i < room->width; i++)
        dd_buf_free(&room->bytes[i]);
    free(room->bytes);
    free(room->cells);
    *room = (struct dd_cell_room){0};
}

static void make_room(struct dd_cell_room *room, size_t width)
{
    if (room->cells && room->width == width)
        return;
    dd_cell_room_free(room);
    room->cells = dd_alloc(width, sizeof *room->cells);
    room->bytes = dd_alloc(width, sizeof *room->bytes);
    room->width = width;
}

static bool is_acceptable(const struct dd_cell *cell, enum dd_cell_type wanted)
{
    if (cell->type == wanted)
        return wanted != DD_CELL_UUID || cell->length == 16;
    return cell->type == DD_CELL_NULL ||
           (cell->type == DD_CELL_DECIMAL && wanted == DD_CELL_INTEGER);
}

int dd_cells_convert(struct dd_cell *cells, const enum dd_cell_type *types, size_t width,
                     struct dd_cell_room *room, struct dd_error *err)
{
    make_room(room, width);
    for (size_t i = 0; i < width; i++) {
        if (cells[i].type == DD_CELL_TEXT)
            dd_cell_convert(&cells[i], types[i], &room->bytes[i]);
        else if (!is_acceptable(&cells[i], types[i]))
            return dd_fail(err, "column %zu of the answer is not of the type that the catalog gave",
                           i + 1);
    }
    return 0;
}

/* Reads what DD_SQL_DOUBLE_BITS yields. Its NaN is left for dd_cell_convert(). */
static void read_bits(struct dd_cell *cell, enum dd_cell_type wanted)
{
    int64_t bits = 0;
    if (!read_integer(cell, &bits) || bits == INT64_MIN)
        return;
    const int64_t magnitude = bits < 0 ? -bits : bits;
    double real = 0;
    memcpy(&real, &magnitude, sizeof real);
    set_real(cell, wanted, bits < 0 ? -real : real);
}

struct dd_cell *dd_cells_from_row(const char *const *row, const enum dd_cell_type *types,
                                  size_t width, struct dd_cell_room *room)
{
    make_room(room, width);
    for (size_t i = 0; i < width; i++) {
        struct dd_cell *cell = &room->cells[i];
        *cell = (struct dd_cell){.type = DD_CELL_NULL};
        if (!row[i])
            continue;
        *cell = (struct dd_cell){.type = DD_CELL_TEXT, .bytes = row[i], .length = strlen(row[i])};
        if (types[i] == DD_CELL_FLOAT || types[i] == DD_CELL_DOUBLE)
            read_bits(cell, types[i]);
        else if (types[i] == DD_CELL_TEXT)
            decode_bytes(cell, DD_CELL_TEXT, &room->bytes[i]);
    }
    return room->cells;
}
