/* The value that a target's column must hold to equal the source's, and nothing is lost. It is
 * pure. */
#ifndef DDPROBE_REPAIR_VALUES_H
#define DDPROBE_REPAIR_VALUES_H

#include "ddprobe/columns/pairing.h"

/* The wire text of one side's cell, which the caller frees; NULL for NULL. */
char *wire_of_cell(const struct rule *rule, enum dd_side side, struct dd_cell cell);

/*
 * Finds the target's cell for the source's, keeping its bytes in `room`. False if the column can
 * hold no such value. `same_engine` lets through what only that engine takes, such as February 30.
 */
bool translate_cell(const struct column_pair *pair, const struct dd_cell *source, bool same_engine,
                    struct dd_cell *target, struct dd_buf *room);

#endif
