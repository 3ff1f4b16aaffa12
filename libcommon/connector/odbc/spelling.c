#include "libcommon/connector/odbc/spelling.h"

#include <stdio.h>
#include <string.h>

#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"
#include "libcommon/value/calendar.h"

#define DIGITS "0123456789"

enum {
    EXPONENT_LIMIT = 400
};

/* `digits` has `whole` of them before its point, which may lie beyond either of its ends. */
static void add_plain(struct dd_buf *out, const char *digits, long whole)
{
    const long zeros = (long)strspn(digits, "0");
    long count = (long)strlen(digits += zeros);
    while (count && digits[count - 1] == '0')
        count--;
    whole = count ? whole - zeros : 0;
    if (!count)
        dd_buf_truncate(out, 0); /* zero has no sign */
    for (long at = whole > 0 ? 0 : whole - 1; at < whole || at < count; at++) {
        if (at == whole)
            dd_buf_add_char(out, '.');
        dd_buf_add_char(out, (char)(at >= 0 && at < count ? digits[at] : '0'));
    }
}

bool dd_odbc_plain_decimal(const char *text, struct dd_buf *out)
{
    const char *whole = text + (*text == '-' || *text == '+');
    const size_t before = strspn(whole, DIGITS);
    const char *fraction = whole + before + (whole[before] == '.');
    const size_t after = strspn(fraction, DIGITS);
    const char *rest = fraction + after;
    int64_t exponent = 0;
    if (*rest && ((*rest != 'e' && *rest != 'E') ||
                  !dd_text_integer(rest + 1 + (rest[1] == '+' && rest[2] != '-'), &exponent)))
        return false;
    if (before + after == 0 || exponent > EXPONENT_LIMIT || exponent < -EXPONENT_LIMIT)
        return false;
    char joined[4096];
    if (before + after >= sizeof joined)
        return false;
    *(char *)mempcpy(mempcpy(joined, whole, before), fraction, after) = '\0';
    dd_buf_truncate(out, 0);
    dd_buf_add(out, *text == '-' ? "-" : "");
    add_plain(out, joined, (long)before + exponent);
    return true;
}

bool dd_odbc_read_instant(const char *text, int64_t *instant)
{
    const char *time = strchr(text, ':');
    const char *sign = time ? strpbrk(time, "+-") : NULL;
    if (!sign)
        return false;
    const char *era = sign;
    int64_t offset = 0;
    for (int64_t unit = 3600; unit && (era == sign || *era == ':'); unit /= 60, era += 3) {
        if (strspn(era + 1, DIGITS) != 2)
            return false;
        offset += ((era[1] - '0') * 10 + era[2] - '0') * unit * DD_SECOND;
    }
    char clock[64];
    const int length =
        snprintf(clock, sizeof clock, "%.*s%s", (int)(sign - text) - (sign[-1] == ' '), text, era);
    return length < (int)sizeof clock &&
           dd_calendar_read(DD_CELL_TIMESTAMP, clock, (size_t)length, instant) &&
           !__builtin_add_overflow(*instant, *sign == '-' ? offset : -offset, instant);
}
