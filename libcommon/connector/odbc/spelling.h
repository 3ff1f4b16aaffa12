/* The ways in which ODBC drivers spell decimals and instants. */
#ifndef DD_ODBC_SPELLING_H
#define DD_ODBC_SPELLING_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

/* Rewrites a number such as +00.50 or 5E-1 as 0.5. False if it is none, or has a huge exponent. */
bool dd_odbc_plain_decimal(const char *text, struct dd_buf *out);
/* Reads a timestamp whose time is followed by an offset, such as +05:45, into microseconds. */
bool dd_odbc_read_instant(const char *text, int64_t *instant);

#endif
