/* Dates and times as numbers, and their canonical texts. The calendar is Gregorian throughout. */
#ifndef DD_CALENDAR_H
#define DD_CALENDAR_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"

#define DD_DAY_MICROSECONDS INT64_C(86400000000)
/* What a microsecond is divided into. No engine keeps so many digits. */
#define DD_FINER_UNITS INT64_C(1000000000000)

/* A time of day or a duration. Its two parts never have opposite signs. */
struct span {
    int64_t microseconds, finer;
};

/* The year 0 is 1 BC. */
struct date {
    int64_t year, month, day;
};

/* False if the calendar has no such day. */
bool date_to_days(struct date date, int64_t *days);
struct date date_of_days(int64_t days);
/* The day since 1970 in which a count of microseconds falls, and the microseconds into it. */
int64_t timestamp_day(int64_t timestamp);
int64_t timestamp_time(int64_t timestamp);

void span_add(struct dd_buf *out, struct span span);
/* A timestamp given as a day since 1970 and a time of day, which together may exceed 64 bits. */
void timestamp_add(struct dd_buf *out, int64_t days, struct span time);
/* The integer of a cell that is a date, a time or a timestamp. */
void dd_calendar_print(struct dd_buf *out, enum dd_type type, int64_t value);

#endif
