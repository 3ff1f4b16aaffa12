#include "libcommon/value/times.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "libcommon/time/duration.h"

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

/* Adds the fraction of a second, if one follows. False if a digit would be lost. */
static bool read_fraction(struct cursor *text, struct span *span)
{
    if (!skip(text, ".") && !skip(text, ","))
        return true;
    const bool has_digits = at_digit(text);
    for (int64_t place = DD_SECOND / 10; place && at_digit(text); place /= 10)
        span->microseconds += (*text->at++ - '0') * place;
    for (int64_t place = DD_FINER_UNITS / 10; place && at_digit(text); place /= 10)
        span->finer += (*text->at++ - '0') * place;
    while (skip(text, "0"))
        continue;
    return has_digits && !at_digit(text);
}

static bool read_sixtieths(struct cursor *text, int64_t *value)
{
    return read_digits(text, 2, 2, value) && *value < 60;
}

/* What follows the hours of a clock: ":05", ":05:06" or ":05:06.5". */
static bool read_clock(struct cursor *text, int64_t hours, struct span *span)
{
    int64_t minutes = 0;
    int64_t seconds = 0;
    *span = (struct span){0};
    if (!skip(text, ":") || !read_sixtieths(text, &minutes))
        return false;
    if (skip(text, ":") && (!read_sixtieths(text, &seconds) || !read_fraction(text, span)))
        return false;
    span->microseconds += minutes * MINUTE + seconds * DD_SECOND;
    return add_units(&span->microseconds, hours, HOUR);
}

/* Adds `part` to `sum`, or with a sign of -1 subtracts it. */
static bool add_span(struct span *sum, struct span part, int sign)
{
    sum->finer += sign * part.finer;
    if (!add_units(&sum->microseconds, part.microseconds, sign))
        return false;
    int64_t carry = sum->finer / DD_FINER_UNITS;
    if (sum->microseconds > 0 && sum->finer < 0)
        carry = -1;
    else if (sum->microseconds < 0 && sum->finer > 0)
        carry = 1;
    sum->finer -= carry * DD_FINER_UNITS;
    return add_units(&sum->microseconds, carry, 1);
}

bool span_read(const char *text, size_t length, struct span *span)
{
    struct cursor cursor = {.at = text, .end = text + length};
    const int sign = read_sign(&cursor);
    int64_t hours = 0;
    if (!read_digits(&cursor, 1, 4, &hours) || !read_clock(&cursor, hours, span))
        return false;
    *span = (struct span){.microseconds = sign * span->microseconds, .finer = sign * span->finer};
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
           read_clock(text, hours, &moment->time) && read_offset(text, moment);
}

bool moment_read(const char *text, size_t length, struct moment *moment)
{
    struct cursor cursor = {.at = text, .end = text + length};
    *moment = (struct moment){.is_real = true};
    const int sign = read_sign(&cursor);
    const bool is_signed = cursor.at != text;
    if (length == strlen("infinity") + is_signed &&
        strncasecmp(cursor.at, "infinity", strlen("infinity")) == 0) {
        moment->days = sign < 0 ? INT64_MIN : INT64_MAX;
        return true;
    }
    struct date *date = &moment->date;
    if (!read_digits(&cursor, 4, 7, &date->year) || !skip(&cursor, "-") ||
        !read_digits(&cursor, 2, 2, &date->month) || !skip(&cursor, "-") ||
        !read_digits(&cursor, 2, 2, &date->day) || !read_time_of_moment(&cursor, moment))
        return false;
    /* Only with a sign is there a year 0. Without one, it belongs to a zero date. */
    const bool has_year = is_signed || date->year != 0;
    const bool before_christ = !is_signed && skip(&cursor, " BC");
    date->year = before_christ ? 1 - date->year : sign * date->year;
    moment->is_real = has_year && date_to_days(*date, &moment->days);
    return at_end(&cursor) &&
           (moment->is_real || !(is_signed || before_christ || moment->has_offset));
}

struct moment moment_at(int64_t timestamp)
{
    if (timestamp == INT64_MAX || timestamp == INT64_MIN)
        return (struct moment){.is_real = true, .days = timestamp};
    return (struct moment){.is_real = true,
                           .days = timestamp_day(timestamp),
                           .time.microseconds = timestamp_time(timestamp)};
}

bool moment_to_timestamp(const struct moment *moment, int64_t *timestamp)
{
    if (moment->days == INT64_MAX || moment->days == INT64_MIN) {
        *timestamp = moment->days;
        return true;
    }
    *timestamp = moment->time.microseconds - moment->offset;
    return moment->is_real && add_units(timestamp, moment->days, DD_DAY_MICROSECONDS) &&
           *timestamp != INT64_MAX && *timestamp != INT64_MIN;
}

void moment_add(struct dd_buf *out, const struct moment *moment, bool as_date)
{
    const int64_t utc = moment->time.microseconds - moment->offset;
    const int64_t days = moment->days + timestamp_day(utc);
    const struct span time = {.microseconds = timestamp_time(utc), .finer = moment->time.finer};
    const bool has_time = !as_date || time.microseconds || time.finer;
    if (moment->is_real && has_time) {
        timestamp_add(out, days, time);
    } else if (moment->is_real) {
        dd_calendar_print(out, DD_TYPE_DATE, days);
    } else {
        dd_buf_addf(out, "%04" PRId64 "-%02d-%02d%s", moment->date.year, (int)moment->date.month,
                    (int)moment->date.day, has_time ? " " : "");
        if (has_time)
            span_add(out, time);
    }
}

/* One part of an interval in words, such as "-3 days" or "+04:05:06". */
static bool read_worded_part(struct cursor *text, struct interval *interval)
{
    const int sign = read_sign(text);
    int64_t count = 0;
    struct span clock;
    if (!read_digits(text, 1, 10, &count))
        return false;
    if (skip(text, " years") || skip(text, " year"))
        return add_units(&interval->months, sign * count, 12);
    if (skip(text, " months") || skip(text, " month") || skip(text, " mons") || skip(text, " mon"))
        return add_units(&interval->months, count, sign);
    if (skip(text, " days") || skip(text, " day"))
        return add_units(&interval->days, count, sign);
    return read_clock(text, count, &clock) && add_span(&interval->time, clock, sign) &&
           at_end(text);
}

/* One part of ISO 8601's form, such as "3D" or "-6.5S". */
static bool read_lettered_part(struct cursor *text, bool in_time, struct interval *interval)
{
    const int sign = read_sign(text);
    int64_t count = 0;
    struct span fraction = {0};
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
        return add_units(&interval->time.microseconds, count, HOUR);
    if (skip(text, "M"))
        return add_units(&interval->time.microseconds, count, MINUTE);
    return read_fraction(text, &fraction) && skip(text, "S") &&
           add_units(&interval->time.microseconds, count, DD_SECOND) &&
           add_span(&interval->time, fraction, sign);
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
    return valid && at_end(&cursor) && interval->time.microseconds != INT64_MIN &&
           interval->months == (int32_t)interval->months &&
           interval->days == (int32_t)interval->days;
}

bool interval_fold_days(struct interval *interval)
{
    struct span days = {0};
    const bool fits = add_units(&days.microseconds, interval->days, DD_DAY_MICROSECONDS);
    interval->days = 0;
    return fits && add_span(&interval->time, days, 1);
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
    const struct span time = interval->time;
    if (*before && !time.microseconds && !time.finer)
        return;
    dd_buf_add(out, (time.microseconds < 0 || time.finer < 0) && *before ? " " : before);
    span_add(out, time);
}
