/* The half of document.c that writes: the parsers tell it what they meet, in order. */
#ifndef DD_WRITER_H
#define DD_WRITER_H

#include "libcommon/core/buf.h"
#include "libcommon/value/notation.h"

enum {
    DOCUMENT_DEPTH_LIMIT = 512
};

/* An object's member, or a set's element, as offsets into the output. */
struct member {
    size_t start, key_end, end;
};

/* An array or an object that is still open. */
struct level {
    bool is_object, is_empty;
    size_t first_member;
    const void *shape, *inner_shape; /* its own, and that of the value that comes next in it */
};

struct writer {
    struct dd_buf *out;
    const struct document_options *options;
    size_t values; /* begun at the top level; a document has exactly one */
    size_t depth;
    struct level levels[DOCUMENT_DEPTH_LIMIT];
    struct member *members; /* of all open levels that may have to be sorted */
    size_t member_count, member_capacity;
    struct dd_buf sorted;
};

void writer_begin(struct writer *writer, struct dd_buf *out,
                  const struct document_options *options);
bool writer_is_complete(const struct writer *writer);
void writer_release(struct writer *writer);

/* These two fail when the nesting is too deep, or a number's exponent absurd. */
bool writer_open(struct writer *writer, bool is_object);
bool writer_scalar(struct writer *writer, struct scalar scalar);
void writer_null(struct writer *writer);
void writer_key(struct writer *writer, const char *key, size_t length);
void writer_close(struct writer *writer);

#endif
