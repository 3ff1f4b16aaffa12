/* Makes sure that no index which the comparison trusts lacks rows that the table itself holds. */
#ifndef DDPROBE_HEAP_H
#define DDPROBE_HEAP_H

#include "ddprobe/scan/scan.h"

/* Fails, and names the index's first column, if one does. It checks no window. */
int heap_check(const struct reader *reader, const struct scan *scan, struct dd_error *err);

#endif
