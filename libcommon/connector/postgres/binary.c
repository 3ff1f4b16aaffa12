/*
 * The format is that of the manual's page on COPY: a header, then for each row a 16-bit count of
 * fields and each field's 32-bit length and bytes, then a count of -1. Numbers are big-endian, and
 * the server never parts a row between two messages.
 */
#include "libcommon/connector/postgres/binary.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/value/calendar.h"

enum {
    DAYS_BEFORE_2000 = 10957, /* PostgreSQL counts from then, and cells from 1970 */
    NUMERIC_HEAD = 8,
    NUMERIC_BASE = 10000,
    NUMERIC_MOST_SCALE = 0x3FFF,
};

enum numeric_sign {
    SIGN_PLUS = 0,
    SIGN_MINUS = 0x4000,
    SIGN_NAN = 0xC000,
    SIGN_INFINITY = 0xD000,
    SIGN_MINUS_INFINITY = 0xF000,
};

static uint16_t read_16(const char *at)
{
    uint16_t value = 0;
    memcpy(&value, at, sizeof value);
    return be16toh(value);
}

static uint32_t read_32(const char *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return be32toh(value);
}

static uint64_t read_64(const char *at)
{
    uint64_t value = 0;
    memcpy(&value, at, sizeof value);
    return be64toh(value);
}

/* The length of each of the type's values; 0 if that varies, and -1 for a type that is not read. */
static int fixed_length(Oid type)
{
    switch (type) {
    case OID_BOOL:
        return 1;
    case OID_INT2:
        return 2;
    case OID_INT4:
    case OID_FLOAT4:
    case OID_DATE:
        return 4;
    case OID_INT8:
    case OID_FLOAT8:
    case OID_TIME:
    case OID_TIMESTAMP:
    case OID_TIMESTAMPTZ:
        return 8;
    case OID_UUID:
        return 16;
    case OID_BYTEA:
    case OID_NAME:
    case OID_TEXT:
    case OID_BPCHAR:
    case OID_VARCHAR:
    case OID_NUMERIC:
        return 0;
    default:
        return -1;
    }
}

bool pg_can_decode(Oid type)
{
    return fixed_length(type) >= 0;
}

static struct dd_cell integer_cell(enum dd_type type, int64_t value)
{
    return (struct dd_cell){.type = type, .integer = value};
}

static struct dd_cell bytes_cell(enum dd_type type, const char *bytes, size_t length)
{
    return (struct dd_cell){.type = type, .bytes = bytes, .length = length};
}

/* A numeric is groups of four digits, the first of which stands for 10000 to the power `weight`. */
struct numeric {
    const char *groups;
    int count, weight, scale;
};

static bool write_group(char *out, const struct numeric *number, int power)
{
    const int index = number->weight - power;
    unsigned group =
        index >= 0 && index < number->count ? read_16(number->groups + 2 * (size_t)index) : 0;
    out[0] = (char)('0' + group / 1000);
    out[1] = (char)('0' + group / 100 % 10);
    out[2] = (char)('0' + group / 10 % 10);
    out[3] = (char)('0' + group % 10);
    return group < NUMERIC_BASE;
}

static bool print_numeric(struct dd_cell *cell, const struct numeric *number, bool negative,
                          struct dd_buf *room)
{
    const int highest = number->weight > 0 ? number->weight : 0;
    const int lowest = -((number->scale + 3) / 4);
    const size_t needed = 4 * (size_t)(highest - lowest + 1) + sizeof "-.";
    while (room->length < needed)
        dd_buf_add(room, "................................");

    char *start = room->data + 1;
    char *out = start;
    bool sound = true;
    for (int power = highest; power >= 0; power--, out += 4)
        sound &= write_group(out, number, power);
    while (*start == '0' && start + 1 < out)
        start++;
    if (negative)
        *--start = '-';
    const char *end = number->scale ? out + 1 + number->scale : out;
    *out++ = '.';
    for (int power = -1; power >= lowest; power--, out += 4)
        sound &= write_group(out, number, power);
    *cell = bytes_cell(DD_TYPE_DECIMAL, start, (size_t)(end - start));
    return sound;
}

static bool name_numeric(struct dd_cell *cell, const char *name)
{
    *cell = bytes_cell(DD_TYPE_DECIMAL, name, strlen(name));
    return true;
}

static bool decode_numeric(struct dd_cell *cell, const char *at, size_t length, struct dd_buf *room)
{
    if (length < NUMERIC_HEAD)
        return false;
    const struct numeric number = {
        .count = read_16(at),
        .weight = (int16_t)read_16(at + 2),
        .scale = read_16(at + 6),
        .groups = at + NUMERIC_HEAD,
    };
    const unsigned sign = read_16(at + 4);
    switch (sign) {
    case SIGN_NAN:
        return name_numeric(cell, "NaN");
    case SIGN_INFINITY:
        return name_numeric(cell, "Infinity");
    case SIGN_MINUS_INFINITY:
        return name_numeric(cell, "-Infinity");
    case SIGN_PLUS:
    case SIGN_MINUS:
        return length == NUMERIC_HEAD + 2 * (size_t)number.count &&
               number.scale <= NUMERIC_MOST_SCALE &&
               print_numeric(cell, &number, sign == SIGN_MINUS, room);
    default:
        return false;
    }
}

static struct dd_cell date_cell(int32_t days)
{
    if (days == INT32_MAX || days == INT32_MIN)
        return integer_cell(DD_TYPE_DATE, days < 0 ? INT64_MIN : INT64_MAX);
    return integer_cell(DD_TYPE_DATE, (int64_t)days + DAYS_BEFORE_2000);
}

/* The last thirty of PostgreSQL's years, after 294246, do not fit in a cell's integer. */
static struct dd_cell timestamp_cell(int64_t value, struct dd_buf *room)
{
    const int64_t shift = DAYS_BEFORE_2000 * DD_DAY_MICROSECONDS;
    if (value == INT64_MAX || value == INT64_MIN)
        return integer_cell(DD_TYPE_TIMESTAMP, value);
    if (value < INT64_MAX - shift)
        return integer_cell(DD_TYPE_TIMESTAMP, value + shift);
    dd_buf_truncate(room, 0);
    timestamp_add(room, timestamp_day(value) + DAYS_BEFORE_2000,
                  (struct span){.microseconds = timestamp_time(value)});
    return bytes_cell(DD_TYPE_TEXT, room->data, room->length);
}

static struct dd_cell float_cell(uint32_t bits)
{
    float real = 0;
    memcpy(&real, &bits, sizeof real);
    return (struct dd_cell){.type = DD_TYPE_FLOAT, .real = real};
}

static struct dd_cell double_cell(uint64_t bits)
{
    struct dd_cell cell = {.type = DD_TYPE_FLOAT};
    memcpy(&cell.real, &bits, sizeof cell.real);
    return cell;
}

static struct dd_cell fixed_cell(Oid type, const char *at, struct dd_buf *room)
{
    switch (type) {
    case OID_BOOL:
        return integer_cell(DD_TYPE_INTEGER, *at != 0);
    case OID_INT2:
        return integer_cell(DD_TYPE_INTEGER, (int16_t)read_16(at));
    case OID_INT4:
        return integer_cell(DD_TYPE_INTEGER, (int32_t)read_32(at));
    case OID_INT8:
        return integer_cell(DD_TYPE_INTEGER, (int64_t)read_64(at));
    case OID_FLOAT4:
        return float_cell(read_32(at));
    case OID_FLOAT8:
        return double_cell(read_64(at));
    case OID_DATE:
        return date_cell((int32_t)read_32(at));
    case OID_TIME:
        return integer_cell(DD_TYPE_TIME, (int64_t)read_64(at));
    case OID_UUID:
        return bytes_cell(DD_TYPE_UUID, at, 16);
    default:
        return timestamp_cell((int64_t)read_64(at), room);
    }
}

bool pg_decode_field(struct pg_decoder *decoder, size_t column, const char *at, size_t length)
{
    struct dd_cell *cell = &decoder->cells[column];
    const Oid type = decoder->types[column];
    const int fixed = fixed_length(type);
    if (fixed) {
        if (length != (size_t)fixed)
            return false;
        *cell = fixed_cell(type, at, &decoder->texts[column]);
        return true;
    }
    if (type == OID_NUMERIC)
        return decode_numeric(cell, at, length, &decoder->texts[column]);
    /* Every text of an SQL_ASCII database is selected as bytea, so that nothing checks its bytes.
     */
    const bool bytes = type == OID_BYTEA && decoder->statement->types[column] != DD_TYPE_TEXT;
    *cell = bytes_cell(bytes ? DD_TYPE_BINARY : DD_TYPE_TEXT, at, length);
    return true;
}

/* These two return where their part ends, or NULL if it is malformed. */
static const char *decode_header(const char *at, const char *end)
{
    static const char header[19] = "PGCOPY\n\377\r\n"; /* then no flags, and no extension */
    if ((size_t)(end - at) < sizeof header || memcmp(at, header, sizeof header) != 0)
        return NULL;
    return at + sizeof header;
}

static const char *decode_row(struct pg_decoder *decoder, const char *at, const char *end)
{
    const struct dd_statement *statement = decoder->statement;
    if (end - at < 2 || decoder->ended)
        return NULL;
    const uint16_t count = read_16(at);
    at += 2;
    decoder->ended = count == UINT16_MAX;
    if (decoder->ended)
        return at;
    if (count != statement->width)
        return NULL;
    for (size_t column = 0; column < count; column++) {
        if (end - at < 4)
            return NULL;
        const uint32_t length = read_32(at);
        at += 4;
        if (length == UINT32_MAX)
            decoder->cells[column] = (struct dd_cell){.type = DD_TYPE_NULL};
        else if (length <= (size_t)(end - at) && pg_decode_field(decoder, column, at, length))
            at += length;
        else
            return NULL;
    }
    statement->sink(statement->context, decoder->cells, count);
    return at;
}

bool pg_decode(struct pg_decoder *decoder, const char *message, size_t length)
{
    const char *end = message + length;
    const char *at = decoder->started ? message : decode_header(message, end);
    decoder->started = true;
    while (at && at < end)
        at = decode_row(decoder, at, end);
    return at != NULL;
}

struct pg_decoder pg_decoder_new(const struct dd_statement *statement, Oid *types)
{
    return (struct pg_decoder){
        .statement = statement,
        .types = types,
        .cells = dd_alloc(statement->width, sizeof(struct dd_cell)),
        .texts = dd_alloc(statement->width, sizeof(struct dd_buf)),
    };
}

void pg_decoder_free(struct pg_decoder *decoder)
{
    for (size_t i = 0; i < decoder->statement->width; i++)
        dd_buf_free(&decoder->texts[i]);
    free(decoder->texts);
    free(decoder->cells);
}
