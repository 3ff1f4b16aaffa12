#include "libcommon/time/instant.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "libcommon/value/times.h"

int dd_instant_parse(const char *text, dd_instant *instant, struct dd_error *err)
{
    struct moment moment;
    dd_instant read = 0;
    if (!moment_read(text, strlen(text), &moment) || !moment_to_timestamp(&moment, &read) ||
        read < DD_YEAR_1 || read >= DD_YEAR_10000)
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
    dd_auto_buf text = {0};
    dd_calendar_print(&text, DD_TYPE_TIMESTAMP, MAX(DD_YEAR_1, MIN(instant, DD_YEAR_10000 - 1)));
    text.data[strlen("2026-07-29")] = middle;
    struct dd_time_text out;
    (void)snprintf(out.text, sizeof out.text, "%s%s", text.data, zone);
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
