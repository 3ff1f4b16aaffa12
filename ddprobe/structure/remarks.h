/* What is worth saying about a pair of tables, whatever their rows are. None of it can fail a run.
 */
#ifndef DDPROBE_REMARKS_H
#define DDPROBE_REMARKS_H

#include "ddprobe/compare/compare.h"

/* Call both after a compare() that ended in no ERROR. Each returns a sentence to free, or NULL. */

/* Whether a sequence or auto-increment of the target would give out a value that is taken. */
char *remark_on_counters(const struct run *run);

#endif
