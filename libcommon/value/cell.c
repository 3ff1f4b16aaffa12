#include "libcommon/value/cell.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/text.h"
#include "libcommon/value/decimal.h"
#include "libcommon/value/floats.h"
#include "libcommon/value/times.h"

enum dd_type dd_cell_type_of(const struct dd_column *column)
{
    if (column->type == DD_TYPE_SPATIAL || column->raw)
        return DD_TYPE_BINARY;
    if (column->type == DD_TYPE_BOOLEAN)
        return DD_TYPE_INTEGER;
    return dd_is_scalar(column->type) ? column->type : DD_TYPE_TEXT;
}

static bool spells(const struct dd_cell *cell, const char *word)
{
    return cell->length == strlen(word) && memcmp(cell->bytes, word, cell->length) == 0;
}

static struct dd_cell cell_in(const struct dd_buf *room, enum dd_type type)
{
    return (struct dd_cell){.type = type, .bytes = dd_buf_text(room), .length = room->length};
}

/* Drivers also write a decimal as +00.50, .5 or 5E-1. */
static void convert_decimal(struct dd_cell *cell, struct dd_buf *room)
{
    struct decimal number;
    if (decimal_is_plain(cell->bytes, cell->length) || spells(cell, "NaN") ||
        spells(cell, "Infinity") || spells(cell, "-Infinity")) {
        cell->type = DD_TYPE_DECIMAL;
    } else if (decimal_read(cell->bytes, cell->length, &number) &&
               decimal_padding(&number) <= DECIMAL_PADDING_LIMIT) {
        dd_buf_truncate(room, 0);
        decimal_add(room, &number, 0);
        *cell = cell_in(room, DD_TYPE_DECIMAL);
    }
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

static void decode_bytes(struct dd_cell *cell, enum dd_type wanted, struct dd_buf *room)
{
    dd_buf_truncate(room, 0);
    if (wanted == DD_TYPE_UUID ? read_uuid(cell, room)
                               : dd_hex_decode(room, cell->bytes, cell->length))
        *cell = cell_in(room, wanted);
}

/* What the integer cannot hold stays text. */
static void convert_time(struct dd_cell *cell, enum dd_type wanted)
{
    struct moment moment = {0};
    int64_t integer = 0;
    bool fits = false;
    if (wanted == DD_TYPE_TIME) {
        fits = span_read(cell->bytes, cell->length, &moment.time);
        integer = moment.time.microseconds;
    } else if (wanted == DD_TYPE_DATE) {
        fits = moment_read(cell->bytes, cell->length, &moment) && moment.is_real &&
               !moment.time.microseconds && !moment.has_offset;
        integer = moment.days;
    } else {
        fits = moment_read(cell->bytes, cell->length, &moment) &&
               moment_to_timestamp(&moment, &integer);
    }
    if (fits && !moment.time.finer)
        *cell = (struct dd_cell){.type = wanted, .integer = integer};
}

void dd_cell_convert(struct dd_cell *cell, enum dd_type wanted, struct dd_buf *room)
{
    int64_t integer = 0;
    double real = 0;
    switch (wanted) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        if (wanted == DD_TYPE_INTEGER && read_integer(cell, &integer))
            *cell = (struct dd_cell){.type = wanted, .integer = integer};
        else
            convert_decimal(cell, room);
        break;
    case DD_TYPE_FLOAT:
        if (read_real(cell, room, &real))
            *cell = (struct dd_cell){.type = wanted, .real = real};
        break;
    case DD_TYPE_DATE:
    case DD_TYPE_TIME:
    case DD_TYPE_TIMESTAMP:
        convert_time(cell, wanted);
        break;
    case DD_TYPE_UUID:
    case DD_TYPE_BINARY:
        decode_bytes(cell, wanted, room);
        break;
    default:
        break;
    }
}

void dd_cell_print(struct dd_buf *out, const struct dd_cell *cell)
{
    switch (cell->type) {
    case DD_TYPE_INTEGER:
        dd_buf_add_integer(out, cell->integer);
        break;
    case DD_TYPE_FLOAT:
        float_add(out, cell->real, false);
        break;
    case DD_TYPE_DATE:
    case DD_TYPE_TIME:
    case DD_TYPE_TIMESTAMP:
        dd_calendar_print(out, cell->type, cell->integer);
        break;
    case DD_TYPE_UUID:
        for (size_t i = 0; i < cell->length; i++) {
            if (i == 4 || i == 6 || i == 8 || i == 10)
                dd_buf_add_char(out, '-');
            dd_hex_encode(out, cell->bytes + i, 1);
        }
        break;
    case DD_TYPE_BINARY:
        dd_hex_encode(out, cell->bytes, cell->length);
        break;
    case DD_TYPE_DECIMAL:
    case DD_TYPE_TEXT:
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

static bool is_acceptable(const struct dd_cell *cell, enum dd_type wanted)
{
    if (cell->type == wanted)
        return wanted != DD_TYPE_UUID || cell->length == 16;
    return cell->type == DD_TYPE_NULL ||
           (cell->type == DD_TYPE_DECIMAL && wanted == DD_TYPE_INTEGER);
}

int dd_cells_convert(struct dd_cell *cells, const enum dd_type *types, size_t width,
                     struct dd_cell_room *room, struct dd_error *err)
{
    make_room(room, width);
    for (size_t i = 0; i < width; i++) {
        if (cells[i].type == DD_TYPE_TEXT)
            dd_cell_convert(&cells[i], types[i], &room->bytes[i]);
        else if (!is_acceptable(&cells[i], types[i]))
            return dd_fail(err, "column %zu of the answer is not of the type that the catalog gave",
                           i + 1);
    }
    return 0;
}

/* Reads what DD_SQL_DOUBLE_BITS yields. Its NaN is left for dd_cell_convert(). */
static void read_bits(struct dd_cell *cell)
{
    int64_t bits = 0;
    if (read_integer(cell, &bits) && bits != INT64_MIN)
        *cell = (struct dd_cell){.type = DD_TYPE_FLOAT, .real = float_of_token(bits, 0)};
}

struct dd_cell *dd_cells_from_row(const char *const *row, const enum dd_type *types, size_t width,
                                  struct dd_cell_room *room)
{
    make_room(room, width);
    for (size_t i = 0; i < width; i++) {
        struct dd_cell *cell = &room->cells[i];
        *cell = (struct dd_cell){.type = DD_TYPE_NULL};
        if (!row[i])
            continue;
        *cell = (struct dd_cell){.type = DD_TYPE_TEXT, .bytes = row[i], .length = strlen(row[i])};
        if (types[i] == DD_TYPE_FLOAT)
            read_bits(cell);
        else if (types[i] == DD_TYPE_TEXT)
            decode_bytes(cell, DD_TYPE_TEXT, &room->bytes[i]);
    }
    return room->cells;
}
