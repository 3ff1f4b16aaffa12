/* The ways in which a text holds the bytes of a binary value. */
#ifndef DD_SPELLING_H
#define DD_SPELLING_H

#include <stdbool.h>

#include "libcommon/core/buf.h"

enum spelling {
    SPELLED_AS_BYTES,
    SPELLED_HEX,
    SPELLED_ESCAPED, /* \x, and then hex */
    SPELLED_BASE64,  /* padded, and perhaps in lines */
    SPELLING_COUNT,
};

/* Appends the bytes that the text spells. False, perhaps with some of them added, if it does not.
 */
bool spelling_read(enum spelling spelling, struct dd_buf *out, const char *text, size_t length);
void spelling_add(enum spelling spelling, struct dd_buf *out, const char *bytes, size_t length);

#endif
