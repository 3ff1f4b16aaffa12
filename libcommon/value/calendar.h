/*
 * Between the canonical texts of dates, times and timestamps and the integers of their cells.
 * `type` is DD_CELL_DATE, DD_CELL_TIME or DD_CELL_TIMESTAMP. The calendar is Gregorian throughout.
 */
#ifndef DD_CALENDAR_H
#define DD_CALENDAR_H

#include "libcommon/connector/ddconnector.h"
#include "libcommon/core/buf.h"

#define DD_DAY_MICROSECONDS INT64_C(86400000000)

/*
 * False for text that is no such value or is out of range. A fraction may have any number of
 * digits, of which six count.
 */
bool dd_calendar_read(enum dd_cell_type type, const char *text, size_t length, int64_t *value);
void dd_calendar_print(struct dd_buf *out, enum dd_cell_type type, int64_t value);
/* A timestamp given as a day since 1970 and a time of day, which together may exceed 64 bits. */
void dd_calendar_print_timestamp(struct dd_buf *out, int64_t days, int64_t microseconds);

#endif
