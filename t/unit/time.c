#include "libcommon/time/duration.h"
#include "libcommon/time/instant.h"
#include "t/unit/unit.h"

static int64_t seconds_in(const char *text)
{
    struct dd_error err = {0};
    int64_t seconds = 0;
    return dd_duration_parse(text, &seconds, &err) ? -(int64_t)err.exit : seconds;
}

static void durations_compose(void)
{
    EXPECT_INT(seconds_in("0"), 0);
    EXPECT_INT(seconds_in("90s"), 90);
    EXPECT_INT(seconds_in("20min"), 1200);
    EXPECT_INT(seconds_in("20m"), 1200);
    EXPECT_INT(seconds_in("1d6h"), 108000);
    EXPECT_INT(seconds_in(" 1w 2 d "), 777600);
}

static void bad_durations_are_refused(void)
{
    const char *const bad[] = {"",    "5",   "h",      "-1h",   "1.5h",
                               "5ms", "1h5", "1month", "5218w", "99999999999999999999s"};
    for (size_t i = 0; i < DD_COUNT(bad); i++)
        EXPECT_INT(seconds_in(bad[i]), -DD_EXIT_USAGE);
}

static void durations_read_back(void)
{
    for (int i = 0; i < 1000; i++) {
        int64_t seconds = (int64_t)unit_random(i < 500 ? 200 : DD_DURATION_LIMIT);
        dd_auto_buf text = {0};
        dd_duration_format(&text, seconds);
        EXPECT_INT(seconds_in(text.data), seconds);
    }
}

static struct dd_time_text normalized(const char *text)
{
    struct dd_error err = {0};
    dd_instant instant = 0;
    if (dd_instant_parse_relative(text, 86400 * DD_SECOND, &instant, &err))
        return (struct dd_time_text){"refused"};
    return dd_instant_text(instant);
}

static void times_become_utc(void)
{
    EXPECT_TEXT(normalized("2026-07-29").text, "2026-07-29T00:00:00Z");
    EXPECT_TEXT(normalized("2026-07-29 10:00").text, "2026-07-29T10:00:00Z");
    EXPECT_TEXT(normalized("2026-07-29T10:00:00+05:45").text, "2026-07-29T04:15:00Z");
    EXPECT_TEXT(normalized("2026-07-29 10:00:00.250-03").text, "2026-07-29T13:00:00.25Z");
    EXPECT_TEXT(normalized("1969-12-31T23:59:59.9999999Z").text, "1969-12-31T23:59:59.999999Z");
    EXPECT_TEXT(normalized("0001-01-01").text, "0001-01-01T00:00:00Z");
    EXPECT_TEXT(normalized("-6h").text, "1970-01-01T18:00:00Z");
    EXPECT_TEXT(normalized("now").text, "1970-01-02T00:00:00Z");
}

static void impossible_times_are_refused(void)
{
    const char *const bad[] = {"",
                               "2026-02-30",
                               "2026-00-10",
                               "0000-01-01",
                               "2026-7-29",
                               "2026-07-29T24:00",
                               "01/02/2026",
                               "2026-07-29T",
                               "2026-07-29Z",
                               "2026-07-29 10:00:00.",
                               "-6",
                               "2026-07-29 10:00 CET"};
    for (size_t i = 0; i < DD_COUNT(bad); i++)
        EXPECT_TEXT(normalized(bad[i]).text, "refused");
}

int main(void)
{
    RUN(durations_compose);
    RUN(bad_durations_are_refused);
    RUN(durations_read_back);
    RUN(times_become_utc);
    RUN(impossible_times_are_refused);
    return DONE;
}
