/*
 * No tree is built. Everything is written out as it comes, while the offsets of each member are
 * noted; when an object closes and its members are out of order, they are shuffled in place.
 */
#include "libcommon/value/writer.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/value/decimal.h"

enum {
    /* Enough for any double. Past it a number keeps its exponent, so that 1e999999 stays short. */
    PADDING_LIMIT = 330
};

static const char separator[] = ", ";

void writer_begin(struct writer *writer, struct dd_buf *out, const struct document_options *options)
{
    writer->out = out;
    writer->options = options;
    writer->values = 0;
    writer->depth = 0;
    writer->member_count = 0;
}

bool writer_is_complete(const struct writer *writer)
{
    return writer->values == 1 && !writer->depth;
}

void writer_release(struct writer *writer)
{
    free(writer->members);
    dd_buf_free(&writer->sorted);
}

static bool is_sorted_level(const struct writer *writer)
{
    return writer->levels[writer->depth - 1].is_object ||
           (writer->depth == 1 && writer->options->any_order);
}

static void end_member(struct writer *writer)
{
    struct member *member = &writer->members[writer->member_count - 1];
    member->end = writer->out->length;
    if (!writer->levels[writer->depth - 1].is_object)
        member->key_end = member->end;
}

static void begin_member(struct writer *writer)
{
    struct level *level = &writer->levels[writer->depth - 1];
    const bool is_noted = is_sorted_level(writer);
    if (!level->is_empty && is_noted)
        end_member(writer);
    if (!level->is_empty)
        dd_buf_add_bytes(writer->out, separator, sizeof separator - 1);
    level->is_empty = false;
    if (!is_noted)
        return;
    if (writer->member_count == writer->member_capacity) {
        writer->member_capacity = writer->member_capacity * 2 + 16;
        writer->members =
            dd_resize(writer->members, writer->member_capacity, sizeof *writer->members);
    }
    writer->members[writer->member_count++] = (struct member){.start = writer->out->length};
}

/* In an object, the key has already begun the member. */
static void begin_value(struct writer *writer)
{
    if (!writer->depth)
        writer->values++;
    else if (!writer->levels[writer->depth - 1].is_object)
        begin_member(writer);
}

static void add_escape(struct dd_buf *out, unsigned char byte)
{
    static const char escaped[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    static const char hex[] = "0123456789abcdef";
    const char *known = memchr(escaped, byte, sizeof escaped - 1);
    if (known)
        dd_buf_add_bytes(out, (char[]){'\\', letters[known - escaped]}, 2);
    else
        dd_buf_add_bytes(out, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
}

static void add_string(struct dd_buf *out, const char *text, size_t length)
{
    size_t from = 0;
    dd_buf_add_char(out, '"');
    for (size_t at = 0; at < length; at++) {
        const unsigned char byte = (unsigned char)text[at];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        dd_buf_add_bytes(out, text + from, at - from);
        add_escape(out, byte);
        from = at + 1;
    }
    dd_buf_add_bytes(out, text + from, length - from);
    dd_buf_add_char(out, '"');
}

static bool add_number(struct dd_buf *out, const char *text, size_t length)
{
    struct decimal number;
    if (!decimal_read(text, length, &number))
        return false;
    if (decimal_padding(&number) > PADDING_LIMIT)
        decimal_add_scientific(out, &number);
    else
        decimal_add(out, &number, 0);
    return true;
}

static const void *next_shape(const struct writer *writer)
{
    return writer->depth ? writer->levels[writer->depth - 1].inner_shape : writer->options->shape;
}

bool writer_scalar(struct writer *writer, struct scalar scalar)
{
    const struct document_options *options = writer->options;
    begin_value(writer);
    if (writer->depth && next_shape(writer))
        options->rewrite(options->context, next_shape(writer), &scalar);
    if (scalar.type == SCALAR_NUMBER)
        return add_number(writer->out, scalar.text, scalar.length);
    if (scalar.type == SCALAR_BOOLEAN || scalar.type == SCALAR_WRITTEN)
        dd_buf_add_bytes(writer->out, scalar.text, scalar.length);
    else
        add_string(writer->out, scalar.text, scalar.length);
    return true;
}

void writer_null(struct writer *writer)
{
    begin_value(writer);
    dd_buf_add(writer->out, "null");
}

void writer_key(struct writer *writer, const char *key, size_t length)
{
    struct level *level = &writer->levels[writer->depth - 1];
    if (level->shape)
        level->inner_shape = writer->options->inner(level->shape, key, length);
    begin_member(writer);
    add_string(writer->out, key, length);
    writer->members[writer->member_count - 1].key_end = writer->out->length;
    dd_buf_add_bytes(writer->out, ": ", 2);
}

bool writer_open(struct writer *writer, bool is_object)
{
    if (writer->depth == DOCUMENT_DEPTH_LIMIT)
        return false;
    begin_value(writer);
    const void *shape = next_shape(writer);
    writer->levels[writer->depth++] = (struct level){
        .shape = shape,
        .inner_shape = shape && !is_object ? writer->options->inner(shape, NULL, 0) : NULL,
        .is_object = is_object,
        .is_empty = true,
        .first_member = writer->member_count,
    };
    dd_buf_add_char(writer->out, is_object ? '{' : '[');
    return true;
}

static int compare_keys(const struct member *one, const struct member *other, const char *text)
{
    const size_t length = one->key_end - one->start;
    const size_t other_length = other->key_end - other->start;
    if (length != other_length)
        return length < other_length ? -1 : 1;
    return memcmp(text + one->start, text + other->start, length);
}

/* Members with the same key keep their order, so that it counts or the last can win. */
static int compare_members(const void *left, const void *right, void *text)
{
    const struct member *one = left;
    const struct member *other = right;
    const int order = compare_keys(one, other, text);
    return order ? order : (one->start > other->start) - (one->start < other->start);
}

static void sort_members(struct writer *writer, struct member *members, size_t count,
                         bool drops_repeats)
{
    struct dd_buf *out = writer->out;
    size_t in_order = 1;
    while (in_order < count &&
           compare_keys(&members[in_order - 1], &members[in_order], out->data) < 0)
        in_order++;
    if (in_order == count)
        return;

    const size_t start = members->start;
    qsort_r(members, count, sizeof *members, compare_members, out->data);
    struct dd_buf *sorted = &writer->sorted;
    dd_buf_truncate(sorted, 0);
    for (size_t i = 0; i < count; i++) {
        if (drops_repeats && i + 1 < count &&
            !compare_keys(&members[i], &members[i + 1], out->data))
            continue;
        dd_buf_separate(sorted, separator);
        dd_buf_add_bytes(sorted, out->data + members[i].start, members[i].end - members[i].start);
    }
    dd_buf_truncate(out, start);
    dd_buf_add_bytes(out, sorted->data, sorted->length);
}

void writer_close(struct writer *writer)
{
    const struct level *level = &writer->levels[writer->depth - 1];
    if (!level->is_empty && is_sorted_level(writer)) {
        end_member(writer);
        sort_members(writer, writer->members + level->first_member,
                     writer->member_count - level->first_member,
                     level->is_object && writer->options->drops_repeats);
    }
    dd_buf_add_char(writer->out, level->is_object ? '}' : ']');
    writer->member_count = level->first_member;
    writer->depth--;
}
