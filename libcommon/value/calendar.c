/*
 * These run once for each value of a scan, where timegm() and strptime() would cost more than all
 * the rest. Years are counted from March, so that the leap day comes last, in eras of 400 years.
 */
#include "libcommon/value/calendar.h"

#include <inttypes.h>
#include <string.h>

enum {
    ERA_DAYS = 146097,
    DAYS_BEFORE_1970 = 719468, /* since 1 March of the year 0, which is 1 BC */
    SECOND = 1000000,
};

struct cursor {
    const char *at, *end;
};

static bool skip(struct cursor *text, char wanted)
{
    if (text->at == text->end || *text->at != wanted)
        return false;
    text->at++;
    return true;
}

static bool at_digit(const struct cursor *text)
{
    return text->at < text->end && *text->at >= '0' && *text->at <= '9';
}

static bool read_digits(struct cursor *text, int fewest, int most, int64_t *value)
{
    int count = 0;
    for (*value = 0; count < most && at_digit(text); count++)
        *value = *value * 10 + (*text->at++ - '0');
    return count >= fewest;
}

static int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static int64_t days_in_month(int64_t year, int64_t month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static bool read_date(struct cursor *text, bool before_christ, int64_t *days)
{
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    if (!read_digits(text, 4, 7, &year) || !skip(text, '-') || !read_digits(text, 2, 2, &month) ||
        !skip(text, '-') || !read_digits(text, 2, 2, &day) || year == 0)
        return false;
    if (before_christ)
        year = 1 - year;
    if (month < 1 || month > 12 || day < 1 || day > days_in_month(year, month))
        return false;
    year -= month <= 2;
    const int64_t era = floor_divide(year, 400);
    const int64_t years = year - era * 400;
    const int64_t day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    *days = era * ERA_DAYS + years * 365 + years / 4 - years / 100 + day_of_year - DAYS_BEFORE_1970;
    return true;
}

static bool read_time(struct cursor *text, int64_t *microseconds)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (!read_digits(text, 2, 4, &hours) || !skip(text, ':') ||
        !read_digits(text, 2, 2, &minutes) || !skip(text, ':') ||
        !read_digits(text, 2, 2, &seconds) || minutes > 59 || seconds > 59)
        return false;
    *microseconds = ((hours * 60 + minutes) * 60 + seconds) * SECOND;
    if (!skip(text, '.'))
        return true;
    int fraction = 0;
    for (int weight = SECOND / 10; at_digit(text); weight /= 10)
        fraction += (*text->at++ - '0') * weight;
    *microseconds += fraction;
    return true;
}

static bool read_timestamp(struct cursor *text, bool before_christ, int64_t *value)
{
    int64_t days = 0;
    int64_t time = 0;
    return read_date(text, before_christ, &days) && skip(text, ' ') && read_time(text, &time) &&
           time < DD_DAY_MICROSECONDS &&
           !__builtin_mul_overflow(days, DD_DAY_MICROSECONDS, value) &&
           !__builtin_add_overflow(*value, time, value) && *value != INT64_MAX;
}

static bool drop_suffix(struct cursor *text, const char *suffix)
{
    const size_t length = strlen(suffix);
    if ((size_t)(text->end - text->at) < length || memcmp(text->end - length, suffix, length) != 0)
        return false;
    text->end -= length;
    return true;
}

bool dd_calendar_read(enum dd_cell_type type, const char *text, size_t length, int64_t *value)
{
    if (!length)
        return false;
    struct cursor cursor = {.at = text, .end = text + length};
    const bool negative = skip(&cursor, '-');
    bool valid = true;
    if (type == DD_CELL_TIME) {
        valid = read_time(&cursor, value);
        if (valid && negative)
            *value = -*value;
    } else if (drop_suffix(&cursor, "infinity")) {
        *value = negative ? INT64_MIN : INT64_MAX;
    } else {
        const bool before_christ = drop_suffix(&cursor, " BC");
        valid = !negative && (type == DD_CELL_DATE ? read_date(&cursor, before_christ, value)
                                                   : read_timestamp(&cursor, before_christ, value));
    }
    return valid && cursor.at == cursor.end;
}

/* Returns the suffix that must follow the whole value. */
static const char *print_date(struct dd_buf *out, int64_t days)
{
    int64_t era = days / ERA_DAYS; /* taken apart first, so that no value can overflow */
    int64_t day_of_era = days % ERA_DAYS + DAYS_BEFORE_1970;
    era += day_of_era / ERA_DAYS;
    day_of_era %= ERA_DAYS;
    const int64_t years =
        (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / (ERA_DAYS - 1)) / 365;
    const int64_t day_of_year = day_of_era - (years * 365 + years / 4 - years / 100);
    const int64_t from_march = (5 * day_of_year + 2) / 153;
    const int month = (int)(from_march + 2) % 12 + 1;
    const int day = (int)(day_of_year - (153 * from_march + 2) / 5) + 1;
    const int64_t year = era * 400 + years + (month <= 2);
    dd_buf_addf(out, "%04" PRId64 "-%02d-%02d", year > 0 ? year : 1 - year, month, day);
    return year > 0 ? "" : " BC";
}

static void print_time(struct dd_buf *out, uint64_t microseconds)
{
    const uint64_t seconds = microseconds / SECOND;
    int fraction = (int)(microseconds % SECOND);
    int digits = 6;
    dd_buf_addf(out, "%02" PRIu64 ":%02d:%02d", seconds / 3600, (int)(seconds / 60 % 60),
                (int)(seconds % 60));
    if (!fraction)
        return;
    for (; fraction % 10 == 0; fraction /= 10)
        digits--;
    dd_buf_addf(out, ".%0*d", digits, fraction);
}

void dd_calendar_print_timestamp(struct dd_buf *out, int64_t days, int64_t microseconds)
{
    const char *suffix = print_date(out, days);
    dd_buf_add_char(out, ' ');
    print_time(out, (uint64_t)microseconds);
    dd_buf_add(out, suffix);
}

void dd_calendar_print(struct dd_buf *out, enum dd_cell_type type, int64_t value)
{
    if (type == DD_CELL_TIME) {
        dd_buf_add(out, value < 0 ? "-" : "");
        print_time(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
    } else if (value == INT64_MAX || value == INT64_MIN) {
        dd_buf_add(out, value < 0 ? "-infinity" : "infinity");
    } else if (type == DD_CELL_DATE) {
        dd_buf_add(out, print_date(out, value));
    } else {
        const int64_t time =
            (value % DD_DAY_MICROSECONDS + DD_DAY_MICROSECONDS) % DD_DAY_MICROSECONDS;
        dd_calendar_print_timestamp(out, floor_divide(value, DD_DAY_MICROSECONDS), time);
    }
}
