#include "libcommon/value/spelling.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>

#include "libcommon/core/text.h"

static void add_base64(struct dd_buf *out, const char *bytes, size_t length)
{
    const size_t block = (size_t)3 << 20; /* libcrypto counts in an int */
    for (size_t at = 0; at < length; at += block) {
        const size_t part = length - at < block ? length - at : block;
        (void)EVP_EncodeBlock((unsigned char *)dd_buf_extend(out, (part + 2) / 3 * 4),
                              (const unsigned char *)bytes + at, (int)part);
    }
}

/* libcrypto reads many texts as the same bytes, so only the one that it would write counts. */
static bool read_base64(struct dd_buf *out, const char *text, size_t length)
{
    dd_auto_buf given = {0};
    for (size_t at = 0; at < length; at++)
        if (text[at] != '\n')
            dd_buf_add_char(&given, text[at]);
    if (given.length % 4 || given.length > INT_MAX)
        return false;
    if (!given.length)
        return true;
    const size_t start = out->length;
    const size_t padding =
        (given.data[given.length - 1] == '=') + (given.data[given.length - 2] == '=');
    if (EVP_DecodeBlock((unsigned char *)dd_buf_extend(out, given.length / 4 * 3),
                        (const unsigned char *)given.data, (int)given.length) < 0)
        return false;
    dd_buf_truncate(out, out->length - padding);
    dd_auto_buf again = {0};
    add_base64(&again, out->data + start, out->length - start);
    return again.length == given.length && memcmp(again.data, given.data, given.length) == 0;
}

bool spelling_read(enum spelling spelling, struct dd_buf *out, const char *text, size_t length)
{
    switch (spelling) {
    case SPELLED_HEX:
        return dd_hex_decode(out, text, length);
    case SPELLED_ESCAPED:
        return length >= 2 && memcmp(text, "\\x", 2) == 0 &&
               dd_hex_decode(out, text + 2, length - 2);
    case SPELLED_BASE64:
        return read_base64(out, text, length);
    default:
        dd_buf_add_bytes(out, text, length);
        return true;
    }
}

void spelling_add(enum spelling spelling, struct dd_buf *out, const char *bytes, size_t length)
{
    if (spelling == SPELLED_ESCAPED)
        dd_buf_add(out, "\\x");
    if (spelling == SPELLED_AS_BYTES)
        dd_buf_add_bytes(out, bytes, length);
    else if (spelling == SPELLED_BASE64)
        add_base64(out, bytes, length);
    else
        dd_hex_encode(out, bytes, length);
}
