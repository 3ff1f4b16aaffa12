/* The check of structure, in a result and as `finding` records. */
#ifndef DDPROBE_OUTPUT_LOSSES_H
#define DDPROBE_OUTPUT_LOSSES_H

#include "ddprobe/structure/structure.h"

/* Adds the check to the result of the table's rows, in place of one from a run that was resumed. */
void result_add_losses(json_t *result, const struct losses *losses);
/* Gives each finding its `check`, and the other fields of `record` that say where it was found. */
void losses_place(const struct losses *losses, const json_t *record);

#endif
