/* Dates, times and intervals that are written as text. */
#ifndef DDPROBE_TIMES_H
#define DDPROBE_TIMES_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

/* A date, with its time of day. */
struct moment {
    const char *date; /* borrowed from the text, as in 2026-07-29 */
    size_t date_length;
    bool is_real; /* the calendar has that day; February 30 and the zero date are not */
    bool has_offset;
    int64_t days;         /* since 1970; INT64_MAX and INT64_MIN are the infinities */
    int64_t microseconds; /* since midnight */
    int64_t offset;       /* microseconds east of Greenwich */
};

/*
 * Takes the extended format of ISO 8601, with T or a space before the time and with any offset,
 * and also the canonical text of a date or a timestamp. Digits beyond the microsecond are cut.
 */
bool moment_read(const char *text, size_t length, struct moment *moment);
/* Takes 10:00, 10:00:00.25 and -838:59:59. */
bool time_of_day_read(const char *text, size_t length, int64_t *microseconds);

/* The three parts are never traded for each other: a day is not always 24 hours. */
struct interval {
    int64_t months, days, microseconds;
};

/* Takes "1 year 2 mons -3 days +04:05:06.5", "2 months", "3 days, 4:05:06" and "P1Y2M3DT4H5M6S". */
bool interval_read(const char *text, size_t length, struct interval *interval);
/* Appends it in the first of those forms. */
void interval_add(struct dd_buf *out, const struct interval *interval);

#endif
