/* A growing byte string, always NUL-terminated once anything was added. Start it as {0}. */
#ifndef DD_BUF_H
#define DD_BUF_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "libcommon/core/memory.h"

struct dd_buf {
    char *data;
    size_t length;
    size_t capacity;
};

#define dd_auto_buf struct dd_buf DD_CLEANUP(dd_buf_free)

/* Makes room for `length` more bytes. */
void dd_buf_reserve(struct dd_buf *buf, size_t length);

/* Appends `length` bytes for the caller to fill in, and returns the first. */
static inline char *dd_buf_extend(struct dd_buf *buf, size_t length)
{
    if (buf->capacity - buf->length <= length)
        dd_buf_reserve(buf, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
    return buf->data + buf->length - length;
}

void dd_buf_add(struct dd_buf *buf, const char *text);
void dd_buf_add_bytes(struct dd_buf *buf, const void *bytes, size_t length);
void dd_buf_add_char(struct dd_buf *buf, char character);
/* In decimal, and unlike dd_buf_addf() with no allocation of its own. */
void dd_buf_add_integer(struct dd_buf *buf, int64_t number);
void dd_buf_addf(struct dd_buf *buf, const char *format, ...) DD_PRINTF(2, 3);
void dd_buf_vaddf(struct dd_buf *buf, const char *format, va_list arguments) DD_PRINTF(2, 0);
/* Adds `separator` unless the buffer is empty: the step before each item of a list. */
void dd_buf_separate(struct dd_buf *buf, const char *separator);
/* Appends all that `fd` yields. Returns -1 with errno set, to EFBIG past `limit` bytes. */
int dd_buf_read(struct dd_buf *buf, int fd, size_t limit);
void dd_buf_truncate(struct dd_buf *buf, size_t length);
/* The contents, "" when empty; valid until the next change. */
const char *dd_buf_text(const struct dd_buf *buf);
/* Hands the contents to the caller, who frees them, and leaves the buffer empty. */
char *dd_buf_detach(struct dd_buf *buf);
void dd_buf_free(struct dd_buf *buf);

#endif
