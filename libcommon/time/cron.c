/* When a schedule fires. cron_text.c reads and writes schedules. */
#include "libcommon/time/cron.h"

#include <time.h>

enum {
    MINUTES_PER_DAY = 24 * 60,
    SECONDS_PER_DAY = MINUTES_PER_DAY * 60,
    CYCLE_YEARS = 28, /* after which dates fall on the same weekdays again */
};

static bool has(uint64_t field, int value)
{
    return field >> value & 1;
}

static int64_t floor_divide(int64_t amount, int64_t unit)
{
    return amount / unit - (amount % unit < 0);
}

static bool fires_on_date(const struct dd_cron *cron, int month, int day, int weekday)
{
    bool by_day = has(cron->days, day), by_weekday = has(cron->weekdays, weekday);
    return has(cron->months, month) &&
           (cron->either_day ? by_day || by_weekday : by_day && by_weekday);
}

static bool fires_on_day(const struct dd_cron *cron, int64_t days_since_1970)
{
    time_t midnight = days_since_1970 * SECONDS_PER_DAY;
    struct tm date = {0};
    (void)gmtime_r(&midnight, &date); /* cannot fail for a year that a dd_instant holds */
    return fires_on_date(cron, date.tm_mon + 1, date.tm_mday, date.tm_wday);
}

/* The nearest minute of the day that fires, from `minute` on in steps of 1 or -1; else -1. */
static int find_minute(const struct dd_cron *cron, int minute, int step)
{
    for (; minute >= 0 && minute < MINUTES_PER_DAY; minute += step)
        if (has(cron->hours, minute / 60) && has(cron->minutes, minute % 60))
            return minute;
    return -1;
}

/* Ends, since a schedule that never fires does not parse. */
static dd_instant find_fire(const struct dd_cron *cron, int64_t minutes_since_1970, int step)
{
    int64_t day = floor_divide(minutes_since_1970, MINUTES_PER_DAY);
    int from = (int)(minutes_since_1970 - day * MINUTES_PER_DAY);
    for (;; day += step, from = step > 0 ? 0 : MINUTES_PER_DAY - 1) {
        int minute = fires_on_day(cron, day) ? find_minute(cron, from, step) : -1;
        if (minute >= 0)
            return (day * MINUTES_PER_DAY + minute) * 60 * DD_SECOND;
    }
}

dd_instant dd_cron_next(const struct dd_cron *cron, dd_instant instant)
{
    return find_fire(cron, floor_divide(instant, 60 * DD_SECOND) + 1, 1);
}

dd_instant dd_cron_previous(const struct dd_cron *cron, dd_instant instant)
{
    return find_fire(cron, floor_divide(instant, 60 * DD_SECOND), -1);
}

static int days_in_month(int year, int month)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && year % 4 == 0);
}

static int longest_gap_in_days(const struct dd_cron *cron)
{
    bool by_weekday_alone =
        __builtin_popcountll(cron->days) == 31 && __builtin_popcountll(cron->months) == 12;
    int years = by_weekday_alone ? 1 : CYCLE_YEARS + 4; /* the gap across the cycle's end too */
    int longest = 1, today = 0, last = -1;
    for (int year = 0; year < years; year++)
        for (int month = 1; month <= 12; month++)
            for (int day = 1; day <= days_in_month(year, month); day++, today++) {
                if (!fires_on_date(cron, month, day, today % 7))
                    continue;
                if (last >= 0 && today - last > longest)
                    longest = today - last;
                last = today;
            }
    return longest;
}

int64_t dd_cron_longest_gap(const struct dd_cron *cron)
{
    int first = find_minute(cron, 0, 1), last = first, longest = 0;
    for (int next = 0; (next = find_minute(cron, last + 1, 1)) >= 0; last = next)
        if (next - last > longest)
            longest = next - last;
    int overnight = longest_gap_in_days(cron) * MINUTES_PER_DAY + first - last;
    return INT64_C(60) * (overnight > longest ? overnight : longest);
}
