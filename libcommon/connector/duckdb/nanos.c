/*
 * DuckDB reads some times that count nanoseconds as microseconds, and offers no other way. Most
 * such columns hold whole microseconds, and then nothing is lost. To find out, the chunk's pages
 * are copied to a file in memory, under a footer that calls them plain integers or bytes.
 */
#include "nanos.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "rows.h"

/* From parquet.thrift, and Thrift's compact protocol. */
enum {
    PARQUET_INT64 = 2,
    PARQUET_FIXED_BYTES = 7,
    INT96_BYTES = 12,
    MAGIC_BYTES = 4,
    END = 0,
    I32 = 5,
    I64 = 6,
    STRING = 8,
    LIST = 9,
    STRUCT = 12,
};

struct footer {
    unsigned char bytes[256];
    size_t length;
};

/* A field is the step from the last field's number, and a type. A list is its length, and a type.
 */
static void put(struct footer *footer, int high, int type)
{
    footer->bytes[footer->length++] = (unsigned char)(high << 4 | type);
}

static void put_number(struct footer *footer, int step, int type, int64_t number)
{
    put(footer, step, type);
    uint64_t rest = (uint64_t)number << 1;
    for (; rest > 0x7F; rest >>= 7)
        footer->bytes[footer->length++] = (unsigned char)(rest | 0x80);
    footer->bytes[footer->length++] = (unsigned char)rest;
}

static void put_name(struct footer *footer, int high)
{
    put(footer, high, STRING);
    footer->bytes[footer->length++] = 1;
    footer->bytes[footer->length++] = 'v';
}

static void put_list(struct footer *footer, int step, int length, int type)
{
    put(footer, step, LIST);
    put(footer, length, type);
}

static void write_footer(struct footer *footer, const struct duck_times *times)
{
    const int type = times->is_int96 ? PARQUET_FIXED_BYTES : PARQUET_INT64;
    put_number(footer, 1, I32, 1);  /* version */
    put_list(footer, 1, 2, STRUCT); /* schema: its root, and the column */
    put_name(footer, 4);
    put_number(footer, 1, I32, 1); /* num_children */
    put(footer, 0, END);
    put_number(footer, 1, I32, type);
    put_number(footer, 1, I32, INT96_BYTES); /* type_length */
    put_number(footer, 1, I32, times->is_optional);
    put_name(footer, 1);
    put(footer, 0, END);
    put_number(footer, 1, I64, times->values); /* num_rows */

    put_list(footer, 1, 1, STRUCT);          /* row_groups */
    put_list(footer, 1, 1, STRUCT);          /* columns */
    put_number(footer, 2, I64, MAGIC_BYTES); /* file_offset */
    put(footer, 1, STRUCT);                  /* meta_data */
    put_number(footer, 1, I32, type);
    put_list(footer, 1, 0, I32); /* encodings, which each page gives too */
    put(footer, 1, LIST);        /* path_in_schema */
    put_name(footer, 1);
    put_number(footer, 1, I32, times->codec);
    put_number(footer, 1, I64, times->values);
    put_number(footer, 1, I64, times->size); /* uncompressed, which does not matter */
    put_number(footer, 1, I64, times->size);
    put_number(footer, 2, I64, MAGIC_BYTES); /* data_page_offset */
    put(footer, 0, END);
    put(footer, 0, END);
    put_number(footer, 1, I64, times->size);   /* total_byte_size */
    put_number(footer, 1, I64, times->values); /* num_rows */
    put(footer, 0, END);
    put(footer, 0, END);

    const uint32_t length = htole32((uint32_t)footer->length);
    memcpy(footer->bytes + footer->length, &length, sizeof length);
    memcpy(footer->bytes + footer->length + sizeof length, "PAR1", MAGIC_BYTES);
    footer->length += sizeof length + MAGIC_BYTES;
}

static bool copy_chunk(int to, const struct duck_times *times)
{
    const int from = open(times->file, O_RDONLY | O_CLOEXEC);
    off_t at = times->start;
    bool copied = from >= 0 && write(to, "PAR1", MAGIC_BYTES) == MAGIC_BYTES;
    while (copied && at - times->start < times->size)
        copied = sendfile(to, from, &at, (size_t)(times->size - (at - times->start))) > 0;
    struct footer footer = {0};
    write_footer(&footer, times);
    copied = copied && write(to, footer.bytes, footer.length) == (ssize_t)footer.length;
    if (from >= 0)
        (void)close(from); /* it was only read */
    return copied;
}

/* An INT96 starts with the nanoseconds of its day. */
static void take_time(void *context, struct dd_cell *cells, size_t count)
{
    (void)count;
    int64_t nanoseconds = cells->type == DD_TYPE_INTEGER ? cells->integer : 0;
    if (cells->type == DD_TYPE_BINARY && cells->length == INT96_BYTES) {
        memcpy(&nanoseconds, cells->bytes, sizeof nanoseconds);
        nanoseconds = (int64_t)le64toh((uint64_t)nanoseconds);
    }
    *(bool *)context |= nanoseconds % 1000 != 0;
}

int duck_find_nanoseconds(struct duck_connection *reader, const struct duck_times *times,
                          bool *found, struct dd_fault *fault)
{
    const int copy = memfd_create("times", MFD_CLOEXEC);
    char sql[64];
    (void)snprintf(sql, sizeof sql, "FROM read_parquet('/proc/self/fd/%d')", copy);
    const int failed = copy >= 0 && copy_chunk(copy, times)
                           ? duck_read_rows(reader, sql, take_time, found, fault)
                           : duck_fail(fault, "cannot read the times in %s", times->file);
    if (copy >= 0)
        (void)close(copy); /* it was only a copy */
    return failed;
}
