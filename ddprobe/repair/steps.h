/* Decides which deletes, updates and inserts make the target's rows of one key the source's. */
#ifndef DDPROBE_STEPS_H
#define DDPROBE_STEPS_H

#include "ddprobe/repair/statements.h"

/* Returns 0, or -1 with the change's refusal set. */
int steps_write(struct change *change, const struct key_rows *rows);

#endif
