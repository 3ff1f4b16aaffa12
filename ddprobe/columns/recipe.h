/* Says how much of a rule can be done in SQL, and by which steps. */
#ifndef DDPROBE_RECIPE_H
#define DDPROBE_RECIPE_H

#include "ddprobe/columns/rule.h"

/* The rule must be complete but for its recipes. */
struct recipe recipe_for(const struct rule *rule, const struct rule_inputs *inputs,
                         enum dd_side side);
/* Whether both sides have one type of one engine, so that equal texts mean equal values. */
bool recipe_sides_alike(const struct rule_inputs *inputs);

#endif
