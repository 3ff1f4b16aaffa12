/* The condition that finds some keys' rows, through an index where there can be one. */
#ifndef DDPROBE_KEYSQL_H
#define DDPROBE_KEYSQL_H

#include "ddprobe/comparison/comparison.h"
#include "ddprobe/search/keyring.h"

/*
 * It may hold for other rows too, as a collation sees fit, but misses none. `by_wire` compares wire
 * texts alone, and so relies on no index or collation. The caller frees it.
 */
char *keysql_condition(const struct comparison *comparison, enum dd_side side,
                       const struct keyring *keys, bool by_wire);

#endif
