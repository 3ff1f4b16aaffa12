/* Gives the copy time to catch up, and checks the excuses that rest on a row not being found. */
#ifndef DDPROBE_FOLLOWUP_H
#define DDPROBE_FOLLOWUP_H

#include "ddprobe/compare/suspects.h"

/* Both return -1 on failure, and 1 once the limit is exceeded. */

/* Looks up the suspects that are left of a round. */
int follow_up_round(struct suspects *suspects, struct dd_error *err);
/* Waits for the copy as the options say, and judges all that can be judged. */
int follow_up_all(struct suspects *suspects, struct region *regions, struct dd_error *err);

#endif
