/* Writes a value the way a text column writes its others, as a UUID in capitals. It is pure. */
#ifndef DDPROBE_REPAIR_STYLE_H
#define DDPROBE_REPAIR_STYLE_H

#include "ddprobe/columns/rule.h"

/* Whether the rule lets a text spell one value in several styles. */
bool style_matters(const struct rule *rule);
/* The text in the style of the sample, which the caller frees. It may no longer be equal. */
char *style_imitate(const struct rule *rule, const char *text, const char *sample);

#endif
