/* Narrows a scope to one part of a large table, which should take about a minute to compare. */
#ifndef DDPROBE_PART_H
#define DDPROBE_PART_H

#include "ddprobe/scan/scope.h"

/*
 * The part starts where `asked` does, and ends no later. If `asked` is of another axis, it is the
 * table's first part. A table that is small, or has no axis, is left whole. The sessions are idle.
 */
int part_choose(struct scope *scope, const struct dd_part *asked,
                struct dd_session *const sessions[DD_SIDES], struct dd_error *err);
/* The chosen part as its result gives it, once scanning it has taken so long. */
json_t *part_json(const struct scope *scope, double seconds);

#endif
