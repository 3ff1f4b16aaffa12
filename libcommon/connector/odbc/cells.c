/*
 * Most values are asked for as text. ODBC's structures would round a decimal, drop a time's
 * fraction and turn an impossible date into NULL, whereas a text that is not understood here is
 * passed on as it is, and so can equal only itself.
 */
#include "libcommon/connector/odbc/cells.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/calendar.h"
#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

#define DIGITS "0123456789"

enum {
    EXPONENT_LIMIT = 400
};

/* `digits` has `whole` of them before its point, which may lie beyond either of its ends. */
static void add_plain(struct dd_buf *out, const char *digits, long whole)
{
    const long zeros = (long)strspn(digits, "0");
    long count = (long)strlen(digits += zeros);
    while (count && digits[count - 1] == '0')
        count--;
    whole = count ? whole - zeros : 0;
    if (!count)
        dd_buf_truncate(out, 0); /* zero has no sign */
    for (long at = whole > 0 ? 0 : whole - 1; at < whole || at < count; at++) {
        if (at == whole)
            dd_buf_add_char(out, '.');
        dd_buf_add_char(out, (char)(at >= 0 && at < count ? digits[at] : '0'));
    }
}

bool dd_odbc_plain_decimal(const char *text, struct dd_buf *out)
{
    const char *whole = text + (*text == '-' || *text == '+');
    const size_t before = strspn(whole, DIGITS);
    const char *fraction = whole + before + (whole[before] == '.');
    const size_t after = strspn(fraction, DIGITS);
    const char *rest = fraction + after;
    int64_t exponent = 0;
    if (*rest && ((*rest != 'e' && *rest != 'E') ||
                  !dd_text_integer(rest + 1 + (rest[1] == '+'), &exponent)))
        return false;
    if (before + after == 0 || exponent > EXPONENT_LIMIT || exponent < -EXPONENT_LIMIT)
        return false;
    char joined[4096];
    if (before + after >= sizeof joined)
        return false;
    *(char *)mempcpy(mempcpy(joined, whole, before), fraction, after) = '\0';
    dd_buf_truncate(out, 0);
    dd_buf_add(out, *text == '-' ? "-" : "");
    add_plain(out, joined, (long)before + exponent);
    return true;
}

bool dd_odbc_read_instant(const char *text, int64_t *instant)
{
    const char *time = strchr(text, ':');
    const char *sign = time ? strpbrk(time, "+-") : NULL;
    if (!sign)
        return false;
    const char *era = sign;
    int64_t offset = 0;
    for (int64_t unit = 3600; unit && (era == sign || *era == ':'); unit /= 60, era += 3) {
        if (strspn(era + 1, DIGITS) != 2)
            return false;
        offset += ((era[1] - '0') * 10 + era[2] - '0') * unit * DD_SECOND;
    }
    char clock[64];
    const int length =
        snprintf(clock, sizeof clock, "%.*s%s", (int)(sign - text) - (sign[-1] == ' '), text, era);
    return length < (int)sizeof clock &&
           dd_calendar_read(DD_CELL_TIMESTAMP, clock, (size_t)length, instant) &&
           !__builtin_add_overflow(*instant, *sign == '-' ? offset : -offset, instant);
}

struct reading {
    const struct dd_odbc *odbc;
    const struct dd_stream *stream;
    SQLSMALLINT *c_types;
    struct dd_cell *cells;
    struct dd_buf *decimals; /* one for each cell */
};

static SQLSMALLINT c_type_for(const struct dd_odbc *odbc, struct dd_odbc_cell_options options,
                              enum dd_cell_type wanted)
{
    switch (wanted) {
    case DD_CELL_FLOAT:
    case DD_CELL_DOUBLE:
        return options.floats_as_text ? SQL_C_CHAR : SQL_C_DOUBLE;
    case DD_CELL_BYTES:
        return SQL_C_BINARY;
    case DD_CELL_TEXT:
        return (SQLSMALLINT)(options.text_as_bytes ? SQL_C_BINARY : dd_odbc_text_type(odbc));
    default:
        return SQL_C_CHAR;
    }
}

static struct dd_cell cell_of(struct reading *reading, size_t index, struct dd_odbc_value value)
{
    const enum dd_cell_type wanted = reading->stream->types[index];
    struct dd_buf *decimal = &reading->decimals[index];
    struct dd_cell cell = {.type = wanted};
    if (!value.data)
        return (struct dd_cell){.type = DD_CELL_NULL};
    if (reading->c_types[index] == SQL_C_DOUBLE) {
        memcpy(&cell.real, value.data, sizeof cell.real);
        return cell;
    }
    /* A BIT may come as its byte. */
    if (wanted == DD_CELL_INTEGER && value.length == 1 && (unsigned char)*value.data <= 1)
        return (struct dd_cell){.type = wanted, .integer = *value.data};
    if (wanted == DD_CELL_TIMESTAMP && dd_odbc_read_instant(value.data, &cell.integer))
        return cell;
    if (wanted == DD_CELL_DECIMAL && dd_odbc_plain_decimal(value.data, decimal))
        return (struct dd_cell){.type = wanted, .bytes = decimal->data, .length = decimal->length};
    return (struct dd_cell){.type = wanted == DD_CELL_BYTES ? wanted : DD_CELL_TEXT,
                            .bytes = value.data,
                            .length = value.length};
}

static int take_row(void *context, const struct dd_odbc_value *values, struct dd_fault *fault)
{
    static const struct dd_diagnosis garbled = {
        .sqlstate = DD_ODBC_GARBLED,
        .message = "the ODBC driver gave a text that is not UTF-8",
    };
    struct reading *reading = context;
    const struct dd_odbc *odbc = reading->odbc;
    for (size_t i = 0; i < reading->stream->width; i++) {
        const struct dd_cell *cell = &reading->cells[i];
        reading->cells[i] = cell_of(reading, i, values[i]);
        if (cell->type == DD_CELL_TEXT && reading->stream->types[i] == DD_CELL_TEXT &&
            reading->c_types[i] != SQL_C_WCHAR && !dd_utf8_valid(cell->bytes, cell->length))
            return odbc->explain(odbc, &garbled, fault);
    }
    reading->stream->sink(reading->stream->context, reading->cells, reading->stream->width);
    return 0;
}

static void reading_free(struct reading *reading)
{
    for (size_t i = 0; i < reading->stream->width; i++)
        dd_buf_free(&reading->decimals[i]);
    free(reading->decimals);
    free(reading->cells);
    free(reading->c_types);
}

int dd_odbc_stream_cells(struct dd_odbc *odbc, struct dd_odbc_cell_options options,
                         const struct dd_stream *stream, struct dd_fault *fault)
{
    struct reading reading DD_CLEANUP(reading_free) = {
        .odbc = odbc,
        .stream = stream,
        .c_types = dd_alloc(stream->width, sizeof *reading.c_types),
        .cells = dd_alloc(stream->width, sizeof *reading.cells),
        .decimals = dd_alloc(stream->width, sizeof *reading.decimals),
    };
    for (size_t i = 0; i < stream->width; i++)
        reading.c_types[i] = c_type_for(odbc, options, stream->types[i]);
    const struct dd_odbc_reader reader = {
        .types = reading.c_types,
        .width = stream->width,
        .in_blocks = options.in_blocks,
        .max_rows = stream->max_rows,
        .take = take_row,
        .context = &reading,
    };
    return dd_odbc_fetch(odbc, &reader, fault);
}
