/*
 * These run once for each value of a scan, where timegm() and gmtime() would cost more than all
 * the rest. Years are counted from March, so that the leap day comes last, in eras of 400 years.
 */
#include "libcommon/value/calendar.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ERA_DAYS = 146097,
    DAYS_BEFORE_1970 = 719468, /* since 1 March of the year 0 */
    SECOND = 1000000,
};

static int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static int64_t days_in_month(int64_t year, int64_t month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

bool date_to_days(struct date date, int64_t *days)
{
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > days_in_month(date.year, date.month))
        return false;
    const int64_t year = date.year - (date.month <= 2);
    const int64_t era = floor_divide(year, 400);
    const int64_t years = year - era * 400;
    const int64_t day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    *days = era * ERA_DAYS + years * 365 + years / 4 - years / 100 + day_of_year - DAYS_BEFORE_1970;
    return true;
}

struct date date_of_days(int64_t days)
{
    int64_t era = days / ERA_DAYS; /* taken apart first, so that no value can overflow */
    int64_t day_of_era = days % ERA_DAYS + DAYS_BEFORE_1970;
    era += day_of_era / ERA_DAYS;
    day_of_era %= ERA_DAYS;
    const int64_t years =
        (day_of_era - day_of_era / 1460 + day_of_era / 36524 - day_of_era / (ERA_DAYS - 1)) / 365;
    const int64_t day_of_year = day_of_era - (years * 365 + years / 4 - years / 100);
    const int64_t from_march = (5 * day_of_year + 2) / 153;
    const int64_t month = (from_march + 2) % 12 + 1;
    return (struct date){.year = era * 400 + years + (month <= 2),
                         .month = month,
                         .day = day_of_year - (153 * from_march + 2) / 5 + 1};
}

int64_t timestamp_day(int64_t timestamp)
{
    return floor_divide(timestamp, DD_DAY_MICROSECONDS);
}

int64_t timestamp_time(int64_t timestamp)
{
    return (timestamp % DD_DAY_MICROSECONDS + DD_DAY_MICROSECONDS) % DD_DAY_MICROSECONDS;
}

void span_add(struct dd_buf *out, struct span span)
{
    const bool negative = span.microseconds < 0 || span.finer < 0;
    const uint64_t seconds = (uint64_t)llabs(span.microseconds / SECOND);
    int64_t fraction = llabs(span.microseconds % SECOND);
    int digits = 6;
    if (span.finer) {
        fraction = fraction * DD_FINER_UNITS + llabs(span.finer);
        digits = 18;
    }
    dd_buf_addf(out, "%s%02" PRIu64 ":%02d:%02d", negative ? "-" : "", seconds / 3600,
                (int)(seconds / 60 % 60), (int)(seconds % 60));
    if (!fraction)
        return;
    for (; fraction % 10 == 0; fraction /= 10)
        digits--;
    dd_buf_addf(out, ".%0*" PRId64, digits, fraction);
}

/* Returns the suffix that must follow the whole value. */
static const char *add_date(struct dd_buf *out, int64_t days)
{
    const struct date date = date_of_days(days);
    dd_buf_addf(out, "%04" PRId64 "-%02d-%02d", date.year > 0 ? date.year : 1 - date.year,
                (int)date.month, (int)date.day);
    return date.year > 0 ? "" : " BC";
}

void timestamp_add(struct dd_buf *out, int64_t days, struct span time)
{
    const char *suffix = add_date(out, days);
    dd_buf_add_char(out, ' ');
    span_add(out, time);
    dd_buf_add(out, suffix);
}

void dd_calendar_print(struct dd_buf *out, enum dd_type type, int64_t value)
{
    if (type == DD_TYPE_TIME)
        span_add(out, (struct span){.microseconds = value});
    else if (value == INT64_MAX || value == INT64_MIN)
        dd_buf_add(out, value < 0 ? "-infinity" : "infinity");
    else if (type == DD_TYPE_DATE)
        dd_buf_add(out, add_date(out, value));
    else
        timestamp_add(out, timestamp_day(value),
                      (struct span){.microseconds = timestamp_time(value)});
}
