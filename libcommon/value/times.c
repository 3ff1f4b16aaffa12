#include "libcommon/value/times.h"

#include <inttypes.h>
#include <string.h>

#include "libcommon/time/instant.h"
#include "libcommon/value/calendar.h"

#define MINUTE (60 * DD_SECOND)
#define HOUR (60 * MINUTE)

struct cursor {
    const char *at, *end;
};

static bool at_end(const struct cursor *text)
{
    return text->at == text->end;
}

static bool at_digit(const struct cursor *text)
{
    return !at_end(text) && *text->at >= '0' && *text->at <= '9';
}

static bool skip(struct cursor *text, const char *word)
{
    const size_t length = strlen(word);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0)
        return false;
    text->at += length;
    return true;
}

static int read_sign(struct cursor *text)
{
    if (skip(text, "-"))
        return -1;
    (void)skip(text, "+");
    return 1;
}

static bool read_digits(struct cursor *text, int fewest, int most, int64_t *value)
{
    int count = 0;
    for (*value = 0; count < most && at_digit(text); count++)
        *value = *value * 10 + (*text->at++ - '0');
    return count >= fewest;
}

/* Adds `count` units to `sum`; false if that overflows. */
static bool add_units(int64_t *sum, int64_t count, int64_t unit)
{
    return !__builtin_mul_overflow(count, unit, &count) &&
           !__builtin_add_overflow(*sum, count, sum);
}

/* The fraction of a second, if one follows. */
static bool read_fraction(struct cursor *text, int64_t *microseconds)
{
    *microseconds = 0;
    if (!skip(text, ".") && !skip(text, ","))
        return true;
    const bool has_digits = at_digit(text);
    for (int64_t place = DD_SECOND / 10; at_digit(text); place /= 10)
        *microseconds += (*text->at++ - '0') * place;
    return has_digits;
}

static bool read_sixtieths(struct cursor *text, int64_t *value)
{
    return read_digits(text, 2, 2, value) && *value < 60;
}

/* What follows the hours of a clock: ":05", ":05:06" or ":05:06.5". */
static bool read_clock(struct cursor *text, int64_t hours, int64_t *microseconds)
{
    int64_t minutes = 0;
    int64_t seconds = 0;
    *microseconds = 0;
    if (!skip(text, ":") || !read_sixtieths(text, &minutes))
        return false;
    if (skip(text, ":") && (!read_sixtieths(text, &seconds) || !read_fraction(text, microseconds)))
        return false;
    *microseconds += minutes * MINUTE + seconds * DD_SECOND;
    return add_units(microseconds, hours, HOUR);
}

bool time_of_day_read(const char *text, size_t length, int64_t *microseconds)
{
    struct cursor cursor = {.at = text, .end = text + length};
    const int sign = read_sign(&cursor);
    int64_t hours = 0;
    if (!read_digits(&cursor, 1, 4, &hours) || !read_clock(&cursor, hours, microseconds))
        return false;
    *microseconds *= sign;
    return at_end(&cursor);
}

/* Z, +05, +0545, +05:45 or -04:56:02, perhaps after a space; or nothing. */
static bool read_offset(struct cursor *text, struct moment *moment)
{
    struct cursor rest = *text;
    (void)skip(&rest, " ");
    if (skip(&rest, "Z") || skip(&rest, "z") || skip(&rest, "UTC")) {
        *text = rest;
        moment->has_offset = true;
        return true;
    }
    if (at_end(&rest) || (*rest.at != '+' && *rest.at != '-'))
        return true;
    const int sign = read_sign(&rest);
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (!read_digits(&rest, 2, 2, &hours) || hours > 23 ||
        ((skip(&rest, ":") || at_digit(&rest)) && !read_sixtieths(&rest, &minutes)) ||
        (skip(&rest, ":") && !read_sixtieths(&rest, &seconds)))
        return false;
    *text = rest;
    moment->has_offset = true;
    moment->offset = sign * (hours * HOUR + minutes * MINUTE + seconds * DD_SECOND);
    return true;
}

static bool read_time_of_moment(struct cursor *text, struct moment *moment)
{
    struct cursor rest = *text;
    if (!(skip(&rest, "T") || skip(&rest, "t") || skip(&rest, " ")) || !at_digit(&rest))
        return true;
    *text = rest;
    int64_t hours = 0;
    return read_digits(text, 2, 2, &hours) && hours < 24 &&
           read_clock(text, hours, &moment->microseconds) && read_offset(text, moment);
}

bool moment_read(const char *text, size_t length, struct moment *moment)
{
    *moment = (struct moment){.date = text, .date_length = length, .is_real = true};
    if (dd_calendar_read(DD_CELL_DATE, text, length, &moment->days))
        return true;

    struct cursor cursor = {.at = text, .end = text + length};
    int64_t part = 0;
    if (!read_digits(&cursor, 4, 7, &part) || !skip(&cursor, "-") ||
        !read_digits(&cursor, 2, 2, &part) || !skip(&cursor, "-") ||
        !read_digits(&cursor, 2, 2, &part))
        return false;
    moment->date_length = (size_t)(cursor.at - text);
    if (!read_time_of_moment(&cursor, moment))
        return false;
    const bool before_christ = skip(&cursor, " BC");
    char date[sizeof "1234567-12-31 BC"];
    memcpy(date, text, moment->date_length);
    memcpy(date + moment->date_length, " BC", sizeof " BC");
    moment->is_real = dd_calendar_read(DD_CELL_DATE, date, moment->date_length + 3 * before_christ,
                                       &moment->days);
    return at_end(&cursor) && (moment->is_real || !(before_christ || moment->has_offset));
}

/* One part of an interval in words, such as "-3 days" or "+04:05:06". */
static bool read_worded_part(struct cursor *text, struct interval *interval)
{
    const int sign = read_sign(text);
    int64_t count = 0;
    int64_t clock = 0;
    if (!read_digits(text, 1, 10, &count))
        return false;
    if (skip(text, " years") || skip(text, " year"))
        return add_units(&interval->months, sign * count, 12);
    if (skip(text, " months") || skip(text, " month") || skip(text, " mons") || skip(text, " mon"))
        return add_units(&interval->months, count, sign);
    if (skip(text, " days") || skip(text, " day"))
        return add_units(&interval->days, count, sign);
    return read_clock(text, count, &clock) && add_units(&interval->microseconds, clock, sign) &&
           at_end(text);
}

/* One part of ISO 8601's form, such as "3D" or "-6.5S". */
static bool read_lettered_part(struct cursor *text, bool in_time, struct interval *interval)
{
    const int sign = read_sign(text);
    int64_t count = 0;
    int64_t fraction = 0;
    if (!read_digits(text, 1, 13, &count))
        return false;
    count *= sign;
    if (!in_time && skip(text, "Y"))
        return add_units(&interval->months, count, 12);
    if (!in_time && skip(text, "M"))
        return add_units(&interval->months, count, 1);
    if (!in_time && skip(text, "W"))
        return add_units(&interval->days, count, 7);
    if (!in_time)
        return skip(text, "D") && add_units(&interval->days, count, 1);
    if (skip(text, "H"))
        return add_units(&interval->microseconds, count, HOUR);
    if (skip(text, "M"))
        return add_units(&interval->microseconds, count, MINUTE);
    return read_fraction(text, &fraction) && skip(text, "S") &&
           add_units(&interval->microseconds, count, DD_SECOND) &&
           add_units(&interval->microseconds, fraction, sign);
}

bool interval_read(const char *text, size_t length, struct interval *interval)
{
    struct cursor cursor = {.at = text, .end = text + length};
    *interval = (struct interval){0};
    bool valid = true;
    if (skip(&cursor, "P")) {
        bool in_time = false;
        do {
            in_time = in_time || skip(&cursor, "T");
            valid = read_lettered_part(&cursor, in_time, interval);
        } while (valid && !at_end(&cursor));
    } else {
        do
            valid = read_worded_part(&cursor, interval);
        while (valid && (skip(&cursor, ", ") || skip(&cursor, " ")));
    }
    /* No engine holds more, and so whatever is printed can be read again. */
    return valid && at_end(&cursor) && interval->microseconds != INT64_MIN &&
           interval->months == (int32_t)interval->months &&
           interval->days == (int32_t)interval->days;
}

void interval_add(struct dd_buf *out, const struct interval *interval)
{
    static const char *const units[] = {"year", "mon", "day"};
    const int64_t counts[] = {interval->months / 12, interval->months % 12, interval->days};
    const char *before = "";
    for (size_t i = 0; i < DD_COUNT(units); i++) {
        if (!counts[i])
            continue;
        dd_buf_addf(out, "%s%" PRId64 " %s%s", counts[i] < 0 && *before ? " " : before, counts[i],
                    units[i], counts[i] == 1 ? "" : "s");
        before = counts[i] < 0 ? " +" : " ";
    }
    if (*before && !interval->microseconds)
        return;
    dd_buf_add(out, interval->microseconds < 0 && *before ? " " : before);
    dd_calendar_print(out, DD_CELL_TIME, interval->microseconds);
}
