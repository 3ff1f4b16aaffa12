/* Which tolerances would make two values equal. Each is a bit: 1 << its enum dd_tolerance. */
#ifndef DDPROBE_CURES_H
#define DDPROBE_CURES_H

#include "ddprobe/columns/pairing.h"

/* Those that might, for two values of which it is known only whether just one is NULL. */
unsigned cures_possible(const struct column_pair *pair, bool one_is_null);
/* Those among `candidates` that do, for two wire texts that differ; either may be NULL or cut. */
unsigned cures_of(const struct column_pair *pair, const char *const wires[DD_SIDES],
                  unsigned candidates);
/* The name of the one that forgives least, or NULL if there is none. */
const char *cures_mildest(unsigned cures);

#endif
