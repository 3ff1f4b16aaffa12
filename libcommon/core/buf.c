#include "libcommon/core/buf.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void dd_buf_reserve(struct dd_buf *buf, size_t length)
{
    if (buf->capacity - buf->length > length)
        return;
    buf->capacity = (buf->length + length) / 2 * 3 + 64;
    buf->data = dd_resize(buf->data, buf->capacity, 1);
}

void dd_buf_add_bytes(struct dd_buf *buf, const void *bytes, size_t length)
{
    char *room = dd_buf_extend(buf, length);
    if (length)
        memcpy(room, bytes, length);
}

void dd_buf_add(struct dd_buf *buf, const char *text)
{
    dd_buf_add_bytes(buf, text, strlen(text));
}

void dd_buf_add_char(struct dd_buf *buf, char character)
{
    *dd_buf_extend(buf, 1) = character;
}

void dd_buf_add_integer(struct dd_buf *buf, int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    size_t start = sizeof text;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        text[--start] = (char)('0' + magnitude % 10);
    } while (magnitude /= 10);
    if (number < 0)
        text[--start] = '-';
    dd_buf_add_bytes(buf, text + start, sizeof text - start);
}

void dd_buf_vaddf(struct dd_buf *buf, const char *format, va_list arguments)
{
    dd_auto_free char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        dd_out_of_memory();
    dd_buf_add_bytes(buf, text, (size_t)length);
}

void dd_buf_addf(struct dd_buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dd_buf_vaddf(buf, format, arguments);
    va_end(arguments);
}

void dd_buf_separate(struct dd_buf *buf, const char *separator)
{
    if (buf->length)
        dd_buf_add(buf, separator);
}

int dd_buf_read(struct dd_buf *buf, int fd, size_t limit)
{
    char block[16384];
    while (buf->length <= limit) {
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            return 0;
        if (got > 0)
            dd_buf_add_bytes(buf, block, (size_t)got);
        else if (errno != EINTR)
            return -1;
    }
    errno = EFBIG;
    return -1;
}

void dd_buf_truncate(struct dd_buf *buf, size_t length)
{
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

const char *dd_buf_text(const struct dd_buf *buf)
{
    return buf->data ? buf->data : "";
}

char *dd_buf_detach(struct dd_buf *buf)
{
    char *text = buf->data ? buf->data : dd_strdup("");
    *buf = (struct dd_buf){0};
    return text;
}

void dd_buf_free(struct dd_buf *buf)
{
    free(buf->data);
    *buf = (struct dd_buf){0};
}
