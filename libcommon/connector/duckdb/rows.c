#include "rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Only the first line is kept, since the rest quotes the statement and so the keys in it. */
static int explain(const char *error, struct dd_fault *fault)
{
    static const char *const never_quoting_data[] = {
        "Binder Error",        "Catalog Error", "INTERRUPT Error",  "IO Error",
        "Out of Memory Error", "Parser Error",  "Permission Error",
    };
    if (!error)
        return duck_fail(fault, "DuckDB failed without saying why");
    if (starts_with(error, "Catalog Error"))
        fault->cause = DD_FAULT_ABSENT;
    else if (starts_with(error, "FATAL") || starts_with(error, "INTERNAL"))
        fault->cause = DD_FAULT_CONNECTION;
    for (size_t i = 0; i < sizeof never_quoting_data / sizeof *never_quoting_data; i++)
        if (starts_with(error, never_quoting_data[i]))
            return duck_fail(fault, "%.*s", (int)strcspn(error, "\n"), error);
    const char *kind_end = strstr(error, " Error: ");
    return duck_fail(fault, "%.*s error; the message may quote data, so it is left out",
                     kind_end ? (int)(kind_end - error) : 0, error);
}

struct column {
    const union duck_string *strings;
    const uint64_t *validity; /* NULL when no value is */
    char *text;               /* the current row's, with a terminator */
    size_t capacity;
};

static int read_cell(struct column *column, uint64_t row, const char **cell)
{
    *cell = NULL;
    if (column->validity && !(column->validity[row / 64] >> row % 64 & 1))
        return 0;
    const union duck_string *string = &column->strings[row];
    const size_t length = string->near.length;
    if (length >= column->capacity) {
        free(column->text);
        column->capacity = 2 * length + 1;
        if (!(column->text = malloc(column->capacity)))
            return -1;
    }
    memcpy(column->text, length <= sizeof string->near.text ? string->near.text : string->far.text,
           length);
    column->text[length] = '\0';
    *cell = column->text;
    return 0;
}

/* Fails only when out of memory. */
static int deliver(struct duck_chunk *chunk, dd_row_sink *sink, void *context)
{
    const size_t width = duck.data_chunk_get_column_count(chunk);
    const uint64_t rows = duck.data_chunk_get_size(chunk);
    struct column *columns = calloc(width, sizeof *columns);
    const char **cells = calloc(width, sizeof *cells);
    int failed = columns && cells ? 0 : -1;
    for (size_t i = 0; i < width && !failed; i++) {
        struct duck_vector *vector = duck.data_chunk_get_vector(chunk, i);
        columns[i].strings = duck.vector_get_data(vector);
        columns[i].validity = duck.vector_get_validity(vector);
    }
    for (uint64_t row = 0; row < rows && !failed; row++) {
        for (size_t i = 0; i < width && !failed; i++)
            failed = read_cell(&columns[i], row, &cells[i]);
        if (!failed)
            sink(context, cells, width);
    }
    for (size_t i = 0; columns && i < width; i++)
        free(columns[i].text);
    free(columns);
    free(cells);
    return failed;
}

static int execute(struct duck_statement *statement, dd_row_sink *sink, void *context,
                   struct dd_fault *fault)
{
    struct duck_result result = {0};
    int failed = 0;
    if (duck.execute_prepared_streaming(statement, &result))
        failed = explain(duck.result_error(&result), fault);
    for (struct duck_chunk *chunk = NULL; !failed && (chunk = duck.fetch_chunk(result));) {
        if (deliver(chunk, sink, context))
            failed = duck_fail(fault, "out of memory");
        duck.destroy_data_chunk(&chunk);
    }
    /* An error half-way looks just like the end of the rows. */
    if (!failed && duck.result_error(&result))
        failed = explain(duck.result_error(&result), fault);
    duck.destroy_result(&result);
    return failed;
}

int duck_stream(struct duck_connection *connection, const char *sql, dd_row_sink *sink,
                void *context, struct dd_fault *fault)
{
    /* As a subquery, it can be nothing but one query. */
    char *as_text = NULL;
    if (asprintf(&as_text, "SELECT COLUMNS(*)::VARCHAR FROM (%s\n)", sql) < 0)
        return duck_fail(fault, "out of memory");
    struct duck_statement *statement = NULL;
    int failed = duck.prepare(connection, as_text, &statement)
                     ? explain(duck.prepare_error(statement), fault)
                     : execute(statement, sink, context, fault);
    duck.destroy_prepare(&statement);
    free(as_text);
    return failed;
}
