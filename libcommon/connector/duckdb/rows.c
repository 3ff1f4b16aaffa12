#include "rows.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* What is wrong with a Parquet file, in words of our own where DuckDB's may quote a value. */
static const char *file_trouble(const char *error)
{
    static const struct {
        const char *sign, *reason;
    } troubles[] = {
        {"not valid UTF8", "a text in a Parquet file is not valid UTF-8"},
        {"compression codec",
         "a Parquet file has a compression codec that DuckDB cannot read, such as LZO or the old LZ4"},
        {"ecompress", "a page of a Parquet file cannot be decompressed"},
        {"encoding", "a Parquet file has an encoding that DuckDB cannot read"},
        {"TProtocolException", "a Parquet file is damaged: the header of a page cannot be read"},
        {"Out of buffer", "a Parquet file is damaged: a page is shorter than it says"},
        {"corrupt", "a Parquet file is damaged"},
        {"failed to cast column", "a column has types in two Parquet files that no one type holds"},
    };
    if (starts_with(error, "Conversion Error") && !strstr(error, "while reading file"))
        return NULL;
    for (size_t i = 0; i < sizeof troubles / sizeof *troubles; i++)
        if (strstr(error, troubles[i].sign))
            return troubles[i].reason;
    return NULL;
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
    if (file_trouble(error))
        return duck_fail(fault, "%s", file_trouble(error));
    const char *kind_end = strstr(error, " Error: ");
    return duck_fail(fault, "%.*s error; the message may quote data, so it is left out",
                     kind_end ? (int)(kind_end - error) : 0, error);
}

/* One column of the chunk that is being read. */
struct column {
    enum duck_type type;
    const void *data;
    const uint64_t *validity; /* NULL when no value is */
    char uuid[16];
};

static struct dd_cell integer_cell(enum dd_type type, int64_t value)
{
    return (struct dd_cell){.type = type, .integer = value};
}

static struct dd_cell string_cell(enum dd_type type, const union duck_string *string)
{
    const size_t length = string->near.length;
    const bool is_near = length <= sizeof string->near.text;
    return (struct dd_cell){
        .type = type, .bytes = is_near ? string->near.text : string->far.text, .length = length};
}

/* DuckDB's infinities are the greatest value of the type, and its negative. */
static struct dd_cell moment_cell(enum dd_type type, int64_t value, int64_t infinity)
{
    if (value == infinity)
        return integer_cell(type, INT64_MAX);
    return integer_cell(type, value == -infinity ? INT64_MIN : value);
}

/* It is a 128-bit number, low half first, with its top bit flipped so that it sorts as text. */
static struct dd_cell uuid_cell(struct column *column, uint64_t row)
{
    const uint64_t *halves = (const uint64_t *)column->data + 2 * row;
    const uint64_t printed[] = {htobe64(halves[1] ^ UINT64_C(1) << 63), htobe64(halves[0])};
    memcpy(column->uuid, printed, sizeof column->uuid);
    return (struct dd_cell){
        .type = DD_TYPE_UUID, .bytes = column->uuid, .length = sizeof column->uuid};
}

static struct dd_cell cell_at(struct column *column, uint64_t row)
{
    const int32_t *ints = column->data;
    const int64_t *longs = column->data;
    const float *floats = column->data;
    const double *doubles = column->data;
    const union duck_string *strings = column->data;
    if (column->validity && !(column->validity[row / 64] >> row % 64 & 1))
        return (struct dd_cell){.type = DD_TYPE_NULL};
    switch (column->type) {
    case DUCK_INTEGER:
        return integer_cell(DD_TYPE_INTEGER, ints[row]);
    case DUCK_BIGINT:
        return integer_cell(DD_TYPE_INTEGER, longs[row]);
    case DUCK_FLOAT:
        return (struct dd_cell){.type = DD_TYPE_FLOAT, .real = floats[row]};
    case DUCK_DOUBLE:
        return (struct dd_cell){.type = DD_TYPE_FLOAT, .real = doubles[row]};
    case DUCK_DATE:
        return moment_cell(DD_TYPE_DATE, ints[row], INT32_MAX);
    case DUCK_TIME:
        return integer_cell(DD_TYPE_TIME, longs[row]);
    case DUCK_TIMESTAMP:
    case DUCK_TIMESTAMP_TZ:
        return moment_cell(DD_TYPE_TIMESTAMP, longs[row], INT64_MAX);
    case DUCK_UUID:
        return uuid_cell(column, row);
    case DUCK_BLOB:
        return string_cell(DD_TYPE_BINARY, &strings[row]);
    default:
        return string_cell(DD_TYPE_TEXT, &strings[row]);
    }
}

static bool is_readable(enum duck_type type)
{
    switch (type) {
    case DUCK_INTEGER:
    case DUCK_BIGINT:
    case DUCK_FLOAT:
    case DUCK_DOUBLE:
    case DUCK_TIMESTAMP:
    case DUCK_DATE:
    case DUCK_TIME:
    case DUCK_VARCHAR:
    case DUCK_BLOB:
    case DUCK_UUID:
    case DUCK_TIMESTAMP_TZ:
        return true;
    }
    return false;
}

struct reader {
    dd_cell_sink *sink;
    void *context;
    size_t width;
    struct column *columns;
    struct dd_cell *cells;
};

static int start_reading(struct reader *reader, struct duck_result *result, struct dd_fault *fault)
{
    reader->width = duck.column_count(result);
    reader->columns = calloc(reader->width, sizeof *reader->columns);
    reader->cells = calloc(reader->width, sizeof *reader->cells);
    if (!reader->columns || !reader->cells)
        return duck_fail(fault, "out of memory");
    for (size_t i = 0; i < reader->width; i++)
        if (!is_readable(reader->columns[i].type = duck.column_type(result, i)))
            return duck_fail(fault, "column %zu is of a type that cannot be streamed", i + 1);
    return 0;
}

static void deliver(struct reader *reader, struct duck_chunk *chunk)
{
    for (size_t i = 0; i < reader->width; i++) {
        struct duck_vector *vector = duck.data_chunk_get_vector(chunk, i);
        reader->columns[i].data = duck.vector_get_data(vector);
        reader->columns[i].validity = duck.vector_get_validity(vector);
    }
    const uint64_t rows = duck.data_chunk_get_size(chunk);
    for (uint64_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < reader->width; i++)
            reader->cells[i] = cell_at(&reader->columns[i], row);
        reader->sink(reader->context, reader->cells, reader->width);
    }
}

static int execute(struct duck_statement *statement, struct reader *reader, struct dd_fault *fault)
{
    struct duck_result result = {0};
    int failed = duck.execute_prepared_streaming(statement, &result)
                     ? explain(duck.result_error(&result), fault)
                     : start_reading(reader, &result, fault);
    for (struct duck_chunk *chunk = NULL; !failed && (chunk = duck.fetch_chunk(result));) {
        deliver(reader, chunk);
        duck.destroy_data_chunk(&chunk);
    }
    /* An error half-way looks just like the end of the rows. */
    if (!failed && duck.result_error(&result))
        failed = explain(duck.result_error(&result), fault);
    duck.destroy_result(&result);
    free(reader->columns);
    free(reader->cells);
    return failed;
}

int duck_read_rows(struct duck_connection *connection, const char *sql, dd_cell_sink *sink,
                   void *context, struct dd_fault *fault)
{
    struct reader reader = {.sink = sink, .context = context};
    struct duck_statement *statement = NULL;
    int failed = duck.prepare(connection, sql, &statement)
                     ? explain(duck.prepare_error(statement), fault)
                     : execute(statement, &reader, fault);
    duck.destroy_prepare(&statement);
    return failed;
}

struct texts {
    duck_row_reader *read;
    void *context;
    size_t width;
    struct dd_fault *fault;
    int failed;
};

/* DuckDB's strings have no terminator. */
static void take_texts(void *context, struct dd_cell *cells, size_t count)
{
    struct texts *self = context;
    if (self->failed)
        return;
    char **texts = count && count == self->width ? (char **)calloc(count, sizeof *texts) : NULL;
    bool is_whole = texts != NULL;
    for (size_t i = 0; is_whole && i < count; i++)
        if (cells[i].type != DD_TYPE_NULL)
            is_whole = (texts[i] = strndup(cells[i].length ? cells[i].bytes : "", cells[i].length));
    self->failed = is_whole ? self->read(self->context, (const char *const *)texts, self->fault)
                            : duck_fail(self->fault, "DuckDB's answer cannot be read");
    for (size_t i = 0; texts && i < count; i++)
        free(texts[i]);
    free((void *)texts);
}

int duck_read_texts(struct duck_connection *connection, const char *sql, size_t width,
                    duck_row_reader *read, void *context, struct dd_fault *fault)
{
    struct texts texts = {.read = read, .context = context, .width = width, .fault = fault};
    char *whole = NULL;
    if (asprintf(&whole, "SELECT COLUMNS(*)::VARCHAR FROM (%s\n)", sql) < 0)
        return duck_fail(fault, "out of memory");
    const int failed = duck_read_rows(connection, whole, take_texts, &texts, fault);
    free(whole);
    return failed || texts.failed ? -1 : 0;
}
