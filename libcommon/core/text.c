#include "libcommon/core/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool dd_text_is(const char *text, const char *wanted)
{
    return text && wanted && strcmp(text, wanted) == 0;
}

size_t dd_utf8_decode(const char *text, size_t length, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *point = bytes[0];
    if (*point < 0x80)
        return 1;
    size_t width = *point >= 0xF0 ? 4 : *point >= 0xE0 ? 3 : 2;
    if (*point < 0xC0 || *point > 0xF4 || width > length)
        return 0;
    *point &= 0xFFU >> (width + 1);
    for (size_t i = 1; i < width; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *point >= 0xD800 && *point <= 0xDFFF;
    return *point < smallest[width] || *point > 0x10FFFF || surrogate ? 0 : width;
}

size_t dd_utf8_width(const char *text, size_t length)
{
    uint32_t point = 0;
    return length ? dd_utf8_decode(text, length, &point) : 0;
}

bool dd_utf8_valid(const char *text, size_t length)
{
    for (size_t at = 0, width = 0; at < length; at += width)
        if (!(width = dd_utf8_width(text + at, length - at)))
            return false;
    return true;
}

size_t dd_text_prefix(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static bool steers_terminal(uint32_t point)
{
    return point < 0x20 || (point >= 0x7F && point < 0xA0) ||
           (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

void dd_text_printable(struct dd_buf *out, const char *text)
{
    for (size_t left = strlen(text), width = 0; left; text += width, left -= width) {
        uint32_t point = 0;
        width = dd_utf8_decode(text, left, &point);
        if (width && !steers_terminal(point)) {
            dd_buf_add_bytes(out, text, width);
        } else {
            dd_buf_addf(out, "\\x%02x", (unsigned char)*text);
            width = 1;
        }
    }
}

void dd_text_one_line(struct dd_buf *out, const char *text)
{
    static const char blank[] = " \t\r\n";
    text += strspn(text, blank);
    while (*text) {
        size_t word = strcspn(text, blank);
        dd_buf_add_bytes(out, text, word);
        text += word + strspn(text + word, blank);
        if (*text)
            dd_buf_add_char(out, ' ');
    }
}

bool dd_text_integer(const char *text, int64_t *value)
{
    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    char *end = NULL;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || *end)
        return false;
    *value = parsed;
    return true;
}

bool dd_text_flag(const char *text, bool *flag)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off",
                                            "on",    "n",    "y",  "0",   "1"};
    for (size_t i = 0; i < DD_COUNT(spellings); i++)
        if (strcasecmp(text, spellings[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return false;
}

void dd_hex_encode(struct dd_buf *out, const void *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    for (const unsigned char *byte = bytes; length--; byte++)
        dd_buf_add_bytes(out, (const char[]){digits[*byte >> 4], digits[*byte & 15]}, 2);
}

static int hex_digit(char character)
{
    int lower = character | 0x20;
    if (character >= '0' && character <= '9')
        return character - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool dd_hex_decode(struct dd_buf *out, const char *hex, size_t length)
{
    for (size_t at = 0; at + 1 < length; at += 2) {
        int high = hex_digit(hex[at]);
        int low = hex_digit(hex[at + 1]);
        if (high < 0 || low < 0)
            return false;
        dd_buf_add_char(out, (char)(high << 4 | low));
    }
    return length % 2 == 0;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, one row at a time. */
size_t dd_text_distance(const char *word, const char *known)
{
    enum {
        WORD_LIMIT = 64
    };
    size_t width = strnlen(known, WORD_LIMIT), row[WORD_LIMIT + 1];
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; word[i] && i < WORD_LIMIT; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            bool same = tolower((unsigned char)word[i]) == tolower((unsigned char)known[j - 1]);
            size_t best = smaller(diagonal + !same, smaller(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[width];
}
