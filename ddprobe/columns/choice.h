/* The equality table: which rule a pair of columns gets. */
#ifndef DDPROBE_CHOICE_H
#define DDPROBE_CHOICE_H

#include "ddprobe/columns/rule.h"

/* False when the two cannot be compared. The rule borrows the columns; free it either way. */
bool rule_choose(const struct rule_inputs *inputs, struct rule *rule);
/*
 * The same for two columns of which no more is known. Only the tolerances of `definition` count. A
 * document's rule comes without its members, and so needs no freeing.
 */
bool rule_between(const struct dd_column *source, const struct dd_column *target, bool same_engine,
                  const struct dd_definition *definition, struct rule *rule);

#endif
