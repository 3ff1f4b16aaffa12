#include "libcommon/time/instant.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "libcommon/time/duration.h"

#define YEAR_1 (INT64_C(-62135596800) * DD_SECOND)
#define YEAR_10000 (INT64_C(253402300800) * DD_SECOND)

static bool skip(const char **at, const char *any_of)
{
    bool found = **at && strchr(any_of, **at);
    *at += found;
    return found;
}

static bool digits(const char **at, int count, int most, int *value)
{
    for (*value = 0; count--; ++*at) {
        if (!isdigit((unsigned char)**at))
            return false;
        *value = *value * 10 + (**at - '0');
    }
    return *value <= most;
}

static bool read_date(const char **at, dd_instant *instant)
{
    int year = 0, month = 0, day = 0;
    if (!digits(at, 4, 9999, &year) || !skip(at, "-") || !digits(at, 2, 12, &month) ||
        !skip(at, "-") || !digits(at, 2, 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *instant = timegm(&date) * DD_SECOND;
    return date.tm_mon == month - 1 && date.tm_mday == day; /* timegm rolls February 30 over */
}

static bool add_time(const char **at, dd_instant *instant)
{
    int hour = 0, minute = 0, second = 0;
    if (!digits(at, 2, 23, &hour) || !skip(at, ":") || !digits(at, 2, 59, &minute))
        return false;
    bool has_seconds = skip(at, ":");
    if (has_seconds && !digits(at, 2, 59, &second))
        return false;
    *instant += ((hour * 60 + minute) * 60 + second) * DD_SECOND;
    if (!has_seconds || !skip(at, "."))
        return true;
    const char *fraction = *at;
    for (int64_t place = DD_SECOND / 10; isdigit((unsigned char)**at); ++*at, place /= 10)
        *instant += (**at - '0') * place;
    return *at > fraction;
}

static bool apply_zone(const char **at, dd_instant *instant)
{
    if (!**at || skip(at, "Zz"))
        return true;
    (void)skip(at, " ");
    int sign = **at == '-' ? -1 : 1;
    int hours = 0, minutes = 0;
    if (!skip(at, "+-") || !digits(at, 2, 23, &hours))
        return false;
    if ((skip(at, ":") || **at) && !digits(at, 2, 59, &minutes))
        return false;
    *instant -= DD_SECOND * sign * (hours * 60 + minutes) * 60;
    return true;
}

int dd_instant_parse(const char *text, dd_instant *instant, struct dd_error *err)
{
    const char *at = text;
    dd_instant read = 0;
    bool valid = read_date(&at, &read) &&
                 (!*at || (skip(&at, "Tt ") && add_time(&at, &read) && apply_zone(&at, &read)));
    if (!valid || *at || read < YEAR_1 || read >= YEAR_10000)
        return dd_refuse(err, "'%s' is not a time such as 2026-07-29T10:00:00Z", text);
    *instant = read;
    return 0;
}

int dd_instant_parse_relative(const char *text, dd_instant now, dd_instant *instant,
                              struct dd_error *err)
{
    int64_t seconds = 0;
    bool offset = *text == '-' || *text == '+';
    if (!offset && strcmp(text, "now") != 0)
        return dd_instant_parse(text, instant, err);
    if (offset && dd_duration_parse(text + 1, &seconds, err))
        return -1;
    *instant = now + (*text == '-' ? -seconds : seconds) * DD_SECOND;
    return 0;
}

static struct dd_time_text render(dd_instant instant, char middle, const char *zone)
{
    instant = instant < YEAR_1 ? YEAR_1 : instant >= YEAR_10000 ? YEAR_10000 - 1 : instant;
    int micros = (int)((instant - YEAR_1) % DD_SECOND);
    time_t seconds = (instant - micros) / DD_SECOND;
    struct tm parts = {0};
    (void)gmtime_r(&seconds, &parts); /* cannot fail within these years */

    struct dd_time_text out = {{0}};
    int length = snprintf(out.text, sizeof out.text, "%04d-%02d-%02d%c%02d:%02d:%02d.%06d",
                          parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, middle,
                          parts.tm_hour, parts.tm_min, parts.tm_sec, micros);
    while (out.text[length - 1] == '0')
        length--;
    length -= out.text[length - 1] == '.';
    memcpy(out.text + length, zone, strlen(zone) + 1);
    return out;
}

struct dd_time_text dd_instant_text(dd_instant instant)
{
    return render(instant, 'T', "Z");
}

struct dd_time_text dd_instant_sql(dd_instant instant)
{
    return render(instant, ' ', "");
}

static struct timespec read_clock(clockid_t clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now); /* cannot fail for the standard clocks */
    return now;
}

dd_instant dd_now(void)
{
    struct timespec now = read_clock(CLOCK_REALTIME);
    return now.tv_sec * DD_SECOND + now.tv_nsec / 1000;
}

double dd_clock(void)
{
    struct timespec now = read_clock(CLOCK_MONOTONIC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
