/* The condition that finds some keys' rows, through an index where there can be one. */
#ifndef DDPROBE_KEYSQL_H
#define DDPROBE_KEYSQL_H

#include "ddprobe/comparison.h"
#include "ddprobe/search/keyring.h"

/* It may hold for other rows too, as a collation sees fit, but misses none. The caller frees it. */
char *keysql_condition(const struct comparison *comparison, enum dd_side side,
                       const struct keyring *keys);

#endif
