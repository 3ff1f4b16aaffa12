/* Which of the source's features the target still has. It is pure. */
#ifndef DDPROBE_STRUCTURE_MATCH_H
#define DDPROBE_STRUCTURE_MATCH_H

#include "ddprobe/structure/fit.h"

/* Appends a finding to the array for each feature that the target has lost, and then gained. */
void match_features(const struct shapes *shapes, json_t *findings);

#endif
