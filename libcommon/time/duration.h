/* Durations such as 1d6h, in whole seconds. */
#ifndef DD_DURATION_H
#define DD_DURATION_H

#include <stdint.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* In the microseconds that instants and cells count. */
#define DD_SECOND INT64_C(1000000)
/* A century, which keeps all arithmetic on instants far from overflow. */
#define DD_DURATION_LIMIT (INT64_C(36525) * 86400)

/* Units are s, m or min, h, d and w; a bare 0 needs none. Takes no sign. Refuses with exit 3. */
int dd_duration_parse(const char *text, int64_t *seconds, struct dd_error *err);
void dd_duration_format(struct dd_buf *out, int64_t seconds);
/* For reading at a glance: cut to the minute, or past a day to the hour. */
void dd_duration_format_rough(struct dd_buf *out, int64_t seconds);

#endif
