/* The one reader of dates, times and intervals, whether a user, a driver or a column wrote them. */
#ifndef DD_TIMES_H
#define DD_TIMES_H

#include "libcommon/value/calendar.h"

/* A date, with its time of day. */
struct moment {
    struct date date; /* as written */
    bool is_real;     /* the calendar has that day; February 30 and the zero date are not */
    bool has_offset;
    int64_t days; /* since 1970; INT64_MAX and INT64_MIN are the infinities */
    struct span time;
    int64_t offset; /* microseconds east of Greenwich */
};

/*
 * Takes the extended format of ISO 8601, with T or a space before the time and with any offset
 * or a signed year, and also the canonical text of a date or a timestamp.
 */
bool moment_read(const char *text, size_t length, struct moment *moment);
struct moment moment_at(int64_t timestamp);
/* The integer of its cell, without the finer digits. False if it is not real, or out of range. */
bool moment_to_timestamp(const struct moment *moment, int64_t *timestamp);
/* Appends the canonical text of a finite one: in UTC, and with `as_date` a midnight as its date. */
void moment_add(struct dd_buf *out, const struct moment *moment, bool as_date);

/* Takes 10:00, 10:00:00.25 and -838:59:59. */
bool span_read(const char *text, size_t length, struct span *span);

/* The three parts are never traded for each other: a day is not always 24 hours. */
struct interval {
    int64_t months, days;
    struct span time;
};

/* Takes "1 year 2 mons -3 days +04:05:06.5", "2 months", "3 days, 4:05:06" and "P1Y2M3DT4H5M6S". */
bool interval_read(const char *text, size_t length, struct interval *interval);
/* Turns its days into 24 hours each; false if that overflows. */
bool interval_fold_days(struct interval *interval);
/* Appends it in the first of those forms. */
void interval_add(struct dd_buf *out, const struct interval *interval);

#endif
