/*
 * Most values are asked for as text. ODBC's structures would round a decimal, drop a time's
 * fraction and turn an impossible date into NULL, whereas a text that is not understood here is
 * passed on as it is, and so can equal only itself.
 */
#include "libcommon/connector/odbc/cells.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/core/text.h"

struct reading {
    const struct dd_odbc *odbc;
    const struct dd_statement *statement;
    SQLSMALLINT *c_types;
    struct dd_cell *cells;
};

static SQLSMALLINT c_type_for(const struct dd_odbc *odbc, struct dd_odbc_cell_options options,
                              enum dd_type wanted)
{
    switch (wanted) {
    case DD_TYPE_FLOAT:
        return options.floats_as_text ? SQL_C_CHAR : SQL_C_DOUBLE;
    case DD_TYPE_BINARY:
        return SQL_C_BINARY;
    case DD_TYPE_TEXT:
        return (SQLSMALLINT)(options.text_as_bytes ? SQL_C_BINARY : dd_odbc_text_type(odbc));
    default:
        return SQL_C_CHAR;
    }
}

static struct dd_cell cell_of(struct reading *reading, size_t index, struct dd_odbc_value value)
{
    const enum dd_type wanted = reading->statement->types[index];
    struct dd_cell cell = {.type = wanted};
    if (!value.data)
        return (struct dd_cell){.type = DD_TYPE_NULL};
    if (reading->c_types[index] == SQL_C_DOUBLE) {
        memcpy(&cell.real, value.data, sizeof cell.real);
        return cell;
    }
    /* A BIT may come as its byte. */
    if (wanted == DD_TYPE_INTEGER && value.length == 1 && (unsigned char)*value.data <= 1)
        return (struct dd_cell){.type = wanted, .integer = *value.data};
    return (struct dd_cell){.type = wanted == DD_TYPE_BINARY ? wanted : DD_TYPE_TEXT,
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
    for (size_t i = 0; i < reading->statement->width; i++) {
        const struct dd_cell *cell = &reading->cells[i];
        reading->cells[i] = cell_of(reading, i, values[i]);
        if (cell->type == DD_TYPE_TEXT && reading->statement->types[i] == DD_TYPE_TEXT &&
            reading->c_types[i] != SQL_C_WCHAR && !dd_utf8_valid(cell->bytes, cell->length))
            return odbc->explain(odbc, &garbled, fault);
    }
    reading->statement->sink(reading->statement->context, reading->cells,
                             reading->statement->width);
    return 0;
}

static void reading_free(struct reading *reading)
{
    free(reading->cells);
    free(reading->c_types);
}

int dd_odbc_stream_cells(struct dd_odbc *odbc, struct dd_odbc_cell_options options,
                         const struct dd_statement *statement, struct dd_fault *fault)
{
    struct reading reading DD_CLEANUP(reading_free) = {
        .odbc = odbc,
        .statement = statement,
        .c_types = dd_alloc(statement->width, sizeof *reading.c_types),
        .cells = dd_alloc(statement->width, sizeof *reading.cells),
    };
    for (size_t i = 0; i < statement->width; i++)
        reading.c_types[i] = c_type_for(odbc, options, statement->types[i]);
    const struct dd_odbc_reader reader = {
        .types = reading.c_types,
        .width = statement->width,
        .in_blocks = options.in_blocks,
        .max_rows = statement->max_rows,
        .take = take_row,
        .context = &reading,
    };
    return dd_odbc_fetch(odbc, &reader, fault);
}
