/* The half that reads: yajl for JSON, and a few lines for each of the other notations. */
#include "libcommon/value/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yajl/yajl_parse.h>

#include "libcommon/value/floats.h"
#include "libcommon/value/writer.h"

struct document_writer {
    struct writer writer;
    yajl_handle parser; /* reads one value after another, and is replaced after an error */
    struct dd_buf unquoted;
};

struct document_writer *document_writer_new(void)
{
    return dd_alloc(1, sizeof(struct document_writer));
}

static void drop_parser(struct document_writer *self)
{
    if (self->parser)
        yajl_free(self->parser);
    self->parser = NULL;
}

void document_writer_free(struct document_writer *writer)
{
    if (!writer)
        return;
    drop_parser(writer);
    writer_release(&writer->writer);
    dd_buf_free(&writer->unquoted);
    free(writer);
}

static bool add_scalar(struct writer *writer, enum scalar_type type, const void *text,
                       size_t length)
{
    return writer_scalar(writer, (struct scalar){.type = type, .text = text, .length = length});
}

static int on_null(void *writer)
{
    writer_null(writer);
    return true;
}

static int on_boolean(void *writer, int truth)
{
    const char *word = truth ? "true" : "false";
    return add_scalar(writer, SCALAR_BOOLEAN, word, strlen(word));
}

/* A double that was printed to 16 digits stands for its shortest text. */
static int on_number(void *context, const char *text, size_t length)
{
    struct writer *writer = context;
    const char *exponent = writer->options->loose_json ? memchr(text, 'e', length) : NULL;
    if (!exponent || (size_t)(exponent - text) != strlen("1.500000000000000") + (*text == '-'))
        return add_scalar(writer, SCALAR_NUMBER, text, length);
    dd_auto_free char *printed = dd_strndup(text, length);
    dd_auto_buf shortest = {0};
    float_add(&shortest, strtod(printed, NULL), false);
    return add_scalar(writer, SCALAR_NUMBER, shortest.data, shortest.length);
}

static int on_string(void *writer, const unsigned char *text, size_t length)
{
    return add_scalar(writer, SCALAR_STRING, text, length);
}

static int on_key(void *writer, const unsigned char *text, size_t length)
{
    writer_key(writer, (const char *)text, length);
    return true;
}

static int on_object(void *writer)
{
    return writer_open(writer, true);
}

static int on_array(void *writer)
{
    return writer_open(writer, false);
}

static int on_close(void *writer)
{
    writer_close(writer);
    return true;
}

/* Whether `at` starts a \u escape from D800 to DFFF whose second digit is one of `second`. */
static bool is_surrogate(const char *at, const char *end, const char *second)
{
    return end - at >= 6 && at[0] == '\\' && at[1] == 'u' && (at[2] == 'd' || at[2] == 'D') &&
           at[3] && strchr(second, at[3]);
}

/* yajl reads half a surrogate pair as "?", which would make different strings equal. */
static bool has_lone_surrogate(const char *at, const char *end)
{
    static const char high[] = "89abAB";
    static const char low[] = "cdefCDEF";
    while (end - at > 1 && (at = memchr(at, '\\', (size_t)(end - at - 1)))) {
        if (is_surrogate(at, end, high) && is_surrogate(at + 6, end, low))
            at += 12;
        else if (is_surrogate(at, end, high) || is_surrogate(at, end, low))
            return true;
        else
            at += 2;
    }
    return false;
}

static bool read_json(struct document_writer *self, const char *text, size_t length)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    if (has_lone_surrogate(text, text + length))
        return false;
    /* Bytes that are not UTF-8 pass through unchanged, so there is no need to look for them. */
    if (!self->parser && (!(self->parser = yajl_alloc(&callbacks, NULL, &self->writer)) ||
                          !yajl_config(self->parser, yajl_allow_multiple_values, 1) ||
                          !yajl_config(self->parser, yajl_dont_validate_strings, 1)))
        dd_out_of_memory();
    /* The newline ends a last number, and is an error within any other unfinished token. */
    const bool valid =
        yajl_parse(self->parser, (const unsigned char *)text, length) == yajl_status_ok &&
        yajl_parse(self->parser, (const unsigned char *)"\n", 1) == yajl_status_ok &&
        writer_is_complete(&self->writer);
    if (!valid)
        drop_parser(self);
    return valid;
}

static bool read_set(struct writer *writer, const char *at, const char *end)
{
    bool valid = writer_open(writer, false);
    for (bool more = at < end; more && valid;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        valid = add_scalar(writer, SCALAR_UNTYPED, at, (size_t)((comma ? comma : end) - at));
        more = comma != NULL;
        at = more ? comma + 1 : end;
    }
    writer_close(writer);
    return valid;
}

static bool skip(const char **at, const char *end, const char *word)
{
    const size_t length = strlen(word);
    if ((size_t)(end - *at) < length || memcmp(*at, word, length) != 0)
        return false;
    *at += length;
    return true;
}

/* Text in double quotes, in which a backslash shields the next byte. */
static bool read_quoted(struct dd_buf *unquoted, const char **at, const char *end)
{
    dd_buf_truncate(unquoted, 0);
    if (!skip(at, end, "\""))
        return false;
    while (!skip(at, end, "\"")) {
        (void)skip(at, end, "\\");
        if (*at == end)
            return false;
        dd_buf_add_char(unquoted, *(*at)++);
    }
    return true;
}

static bool read_element(struct document_writer *self, const char **at, const char *end)
{
    const char *start = *at;
    if (start < end && *start == '"')
        return read_quoted(&self->unquoted, at, end) &&
               add_scalar(&self->writer, SCALAR_UNTYPED, dd_buf_text(&self->unquoted),
                          self->unquoted.length);
    while (*at < end && !strchr("{},\"\\ ", **at))
        ++*at;
    const size_t length = (size_t)(*at - start);
    if (length != 4 || strncasecmp(start, "NULL", length) != 0)
        return length && add_scalar(&self->writer, SCALAR_UNTYPED, start, length);
    writer_null(&self->writer);
    return true;
}

static bool read_array(struct document_writer *self, const char **at, const char *end)
{
    if (!skip(at, end, "{") || !writer_open(&self->writer, false))
        return false;
    for (bool first = true; !skip(at, end, "}"); first = false) {
        if (!first && !skip(at, end, ","))
            return false;
        if (!(*at < end && **at == '{' ? read_array : read_element)(self, at, end))
            return false;
    }
    writer_close(&self->writer);
    return true;
}

static bool read_map(struct document_writer *self, const char *at, const char *end)
{
    struct dd_buf *unquoted = &self->unquoted;
    if (!writer_open(&self->writer, true))
        return false;
    for (bool first = true; at < end; first = false) {
        if ((!first && !skip(&at, end, ", ")) || !read_quoted(unquoted, &at, end) ||
            !skip(&at, end, "=>"))
            return false;
        writer_key(&self->writer, dd_buf_text(unquoted), unquoted->length);
        if (skip(&at, end, "NULL"))
            writer_null(&self->writer);
        else if (!read_quoted(unquoted, &at, end) ||
                 !add_scalar(&self->writer, SCALAR_STRING, dd_buf_text(unquoted), unquoted->length))
            return false;
    }
    writer_close(&self->writer);
    return true;
}

/* Within quotes, a quote is doubled or follows a backslash. An empty field is NULL. */
static bool read_field(struct document_writer *self, const char **at, const char *end)
{
    const char *start = *at;
    struct dd_buf *unquoted = &self->unquoted;
    dd_buf_truncate(unquoted, 0);
    for (bool quoted = false; *at < end && (quoted || (**at != ',' && **at != ')'));) {
        if (quoted && skip(at, end, "\"\""))
            dd_buf_add_char(unquoted, '"');
        else if (skip(at, end, "\""))
            quoted = !quoted;
        else if (!skip(at, end, "\\") || *at < end)
            dd_buf_add_char(unquoted, *(*at)++);
    }
    if (*at > start)
        return add_scalar(&self->writer, SCALAR_UNTYPED, dd_buf_text(unquoted), unquoted->length);
    writer_null(&self->writer);
    return true;
}

static bool read_record(struct document_writer *self, const char *at, const char *end)
{
    const struct dd_column *record = self->writer.options->record;
    if (!writer_open(&self->writer, true))
        return false;
    for (size_t i = 0; i < record->member_count; i++) {
        writer_key(&self->writer, record->members[i].name, strlen(record->members[i].name));
        if (!skip(&at, end, i ? "," : "(") || !read_field(self, &at, end))
            return false;
    }
    writer_close(&self->writer);
    return skip(&at, end, ")") && at == end;
}

/* NaN and the infinities become strings, as other engines write them; undefined null; .5 0.5. */
static bool read_loose_json(struct document_writer *self, const char *at, const char *end)
{
    struct dd_buf *strict = &self->unquoted;
    dd_buf_truncate(strict, 0);
    for (bool quoted = false; at < end;) {
        const char *start = at;
        if (!quoted && skip(&at, end, "undefined")) {
            dd_buf_add(strict, "null");
        } else if (!quoted && (skip(&at, end, "NaN") || skip(&at, end, "Infinity") ||
                               skip(&at, end, "-Infinity"))) {
            dd_buf_addf(strict, "\"%.*s\"", (int)(at - start), start);
        } else {
            if (!quoted && *at == '.' && strict->length && !isdigit((unsigned char)at[-1]))
                dd_buf_add_char(strict, '0');
            quoted ^= *at == '"';
            at += *at == '\\' && at + 1 < end ? 2 : 1;
            dd_buf_add_bytes(strict, start, (size_t)(at - start));
        }
    }
    return read_json(self, dd_buf_text(strict), strict->length);
}

static bool read_document(struct document_writer *self, const char *text, size_t length,
                          const struct document_options *options)
{
    const char *end = text + length;
    const enum notation notation = options->notation;
    if (notation == NOTATION_SET)
        return read_set(&self->writer, text, end);
    if (notation == NOTATION_ARRAY_TEXT && length && *text == '{')
        return read_array(self, &text, end) && text == end;
    if (notation == NOTATION_MAP_TEXT && (!length || *text == '"'))
        return read_map(self, text, end);
    if (notation == NOTATION_RECORD_TEXT && length && *text == '(')
        return read_record(self, text, end);
    /* Few documents need mending, so it is tried only on those that fail. */
    const size_t start = self->writer.out->length;
    if (read_json(self, text, length))
        return true;
    dd_buf_truncate(self->writer.out, start);
    writer_begin(&self->writer, self->writer.out, options);
    return options->loose_json && read_loose_json(self, text, end);
}

size_t document_bounds_length(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length && text[at] && strchr("[]:-0123456789", text[at]))
        at++;
    return at && at < length && text[at] == '=' ? at + 1 : 0;
}

bool document_add(struct document_writer *writer, struct dd_buf *out, const char *text,
                  size_t length, const struct document_options *options)
{
    const size_t start = out->length;
    const size_t bounds = options->is_array ? document_bounds_length(text, length) : 0;
    dd_buf_add_bytes(out, text, bounds);
    writer_begin(&writer->writer, out, options);
    if (read_document(writer, text + bounds, length - bounds, options))
        return true;
    dd_buf_truncate(out, start);
    return false;
}
