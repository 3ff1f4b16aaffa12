/* Points in time: microseconds since 1970 in UTC, in the years 1 to 9999. */
#ifndef DD_INSTANT_H
#define DD_INSTANT_H

#include <stdint.h>

#include "libcommon/time/duration.h"

typedef int64_t dd_instant;

#define DD_YEAR_1 (INT64_C(-62135596800) * DD_SECOND)
#define DD_YEAR_10000 (INT64_C(253402300800) * DD_SECOND)
/* No time at all; as a window's start, all history. */
#define DD_NO_INSTANT INT64_MIN

/* Returned by value, so that `dd_instant_text(t).text` can be an argument. */
struct dd_time_text {
    char text[48];
};

/* ISO 8601: a bare date, or a time after T or a space, with an optional fraction and offset. */
int dd_instant_parse(const char *text, dd_instant *instant, struct dd_error *err);
/* Also takes "now" and an offset from it, such as -6h. */
int dd_instant_parse_relative(const char *text, dd_instant now, dd_instant *instant,
                              struct dd_error *err);
/* 2026-07-29T10:00:00Z, with a fraction only when there is one. */
struct dd_time_text dd_instant_text(dd_instant instant);
/* 2026-07-29 10:00:00, likewise. */
struct dd_time_text dd_instant_sql(dd_instant instant);
dd_instant dd_now(void);
/* Seconds on a clock that never jumps, for deadlines and timings. */
double dd_clock(void);

#endif
