/* Makes sure that a scan through an index has not missed rows which the table itself holds. */
#ifndef DDPROBE_HEAP_H
#define DDPROBE_HEAP_H

#include "ddprobe/scan/scan.h"

/* Fails, and names the index's columns, if it has. It checks a whole table, and no window. */
int heap_check(const struct reader *reader, const struct scan *scan, struct dd_error *err);

#endif
