/*
 * Equality in C. A rule turns each side's cell into a canonical cell, and two values are equal
 * exactly when those have the same type and the same integer or bytes. A canonical cell never holds
 * a `real`. What dd_cell_print() makes of it is the canonical text, which a recipe yields in SQL.
 */
#ifndef DDPROBE_CANONICAL_H
#define DDPROBE_CANONICAL_H

#include "ddprobe/columns/rule.h"
#include "ddprobe/columns/workspace.h"

void workspace_free(struct workspace *workspace);

void canonical_convert(const struct rule *rule, enum dd_side side, struct dd_cell *cell,
                       struct workspace *workspace);

/* Makes the cell canonical. Its bytes last until the workspace is used again. */
static inline void canonical_cell(const struct rule *rule, enum dd_side side, struct dd_cell *cell,
                                  struct workspace *workspace)
{
    if (cell->type != rule->side[side].as_is)
        canonical_convert(rule, side, cell, workspace);
}

/* Appends the wire text (see value.h) of a canonical cell that is not NULL. */
void canonical_add_wire(struct dd_buf *out, const struct rule *rule, const struct dd_cell *cell);
/* The instant of a canonical cell of the timestamp, as rule_instant() gives it. */
dd_instant canonical_instant(const struct rule *rule, const struct dd_cell *cell);

#endif
