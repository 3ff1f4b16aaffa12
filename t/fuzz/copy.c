/* The input is a count of columns, a byte for each one's type, and then a message of a COPY. */
#include "libcommon/connector/postgres/binary.h"
#include "libcommon/value/cell.h"
#include "t/fuzz/fuzz.h"

enum {
    WIDTH_LIMIT = 8
};

static const Oid all_types[] = {
    OID_BOOL, OID_BYTEA,     OID_NAME,        OID_INT8,    OID_INT2,    OID_INT4,
    OID_TEXT, OID_FLOAT4,    OID_FLOAT8,      OID_BPCHAR,  OID_VARCHAR, OID_DATE,
    OID_TIME, OID_TIMESTAMP, OID_TIMESTAMPTZ, OID_NUMERIC, OID_UUID,
};

static bool is_decimal(const char *text)
{
    text += *text == '-';
    if (strcmp(text, "NaN") == 0 || strcmp(text, "Infinity") == 0)
        return true;
    const size_t whole = strspn(text, "0123456789");
    if (!whole || (whole > 1 && *text == '0'))
        return false;
    const char *rest = text + whole;
    return !*rest || (*rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

/* Printing reads every byte that a cell points to. */
static void check_row(void *context, struct dd_cell *cells, size_t count)
{
    REQUIRE(count == *(const size_t *)context);
    for (size_t i = 0; i < count; i++) {
        dd_auto_buf text = {0};
        if (cells[i].type != DD_TYPE_NULL)
            dd_cell_print(&text, &cells[i]);
        REQUIRE(cells[i].type != DD_TYPE_DECIMAL || is_decimal(dd_buf_text(&text)));
        REQUIRE(cells[i].type != DD_TYPE_UUID || cells[i].length == 16);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t width = size ? data[0] % WIDTH_LIMIT + 1U : 1;
    if (size <= width)
        return 0;
    Oid types[WIDTH_LIMIT];
    enum dd_type wanted[WIDTH_LIMIT];
    for (size_t i = 0; i < width; i++) {
        types[i] = all_types[data[1 + i] % 128 % DD_COUNT(all_types)];
        wanted[i] = data[1 + i] < 128 ? DD_TYPE_BINARY : DD_TYPE_TEXT;
    }
    const struct dd_statement stream = {
        .types = wanted, .width = width, .sink = check_row, .context = &width};
    struct pg_decoder decoder DD_CLEANUP(pg_decoder_free) = pg_decoder_new(&stream, types);
    const char *message = (const char *)data + 1 + width;
    const size_t length = size - 1 - width;
    if (pg_decode(&decoder, message, length) && decoder.ended)
        REQUIRE(!pg_decode(&decoder, "\xff\xff", 2)); /* nothing may follow the end */
    return 0;
}
