/* Small operations on UTF-8 text that may come from anywhere. */
#ifndef DD_TEXT_H
#define DD_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

/* Equality that tolerates NULL, which equals nothing. */
bool dd_text_is(const char *text, const char *wanted);
/* A copy in upper or lower case, accented letters included. The caller frees it. */
char *dd_text_change_case(const char *text, bool upper);
bool dd_text_same_but_case(const char *one, const char *other);
/* The edits that turn one word into the other, case aside. Only the first 64 bytes count. */
size_t dd_text_distance(const char *word, const char *known);
/* Bytes in the character that starts `text`; 0 when it is not valid UTF-8. */
size_t dd_utf8_width(const char *text, size_t length);
/* The same for text that is not empty, giving the code point too. */
size_t dd_utf8_decode(const char *text, size_t length, uint32_t *point);
bool dd_utf8_valid(const char *text, size_t length);
/* The length of the longest prefix within `limit` bytes that splits no character. */
size_t dd_text_prefix(const char *text, size_t limit);
/* Appends `text` with control characters, direction overrides and invalid bytes as \xNN. */
void dd_text_printable(struct dd_buf *out, const char *text);
/* Appends `text` with each run of white space as one space, and none at the ends. */
void dd_text_one_line(struct dd_buf *out, const char *text);
/* Accepts only a whole decimal integer that fits. */
bool dd_text_integer(const char *text, int64_t *value);
/* Accepts true, yes, y, on and 1, and their opposites, in any case. */
bool dd_text_flag(const char *text, bool *flag);
void dd_hex_encode(struct dd_buf *out, const void *bytes, size_t length);
/* False for an odd length or a character that is no hex digit. */
bool dd_hex_decode(struct dd_buf *out, const char *hex, size_t length);

#endif
