/* The values behind the known answers: at least one for each step of each type rule. */
#ifndef DDPROBE_SAMPLES_H
#define DDPROBE_SAMPLES_H

#include "ddprobe/columns/rule.h"

struct sample {
    const char *rule;
    const char *input, *canonical; /* NULL for NULL */
    struct dd_column column;       /* as the source */
    struct dd_column other;        /* the target; like `column` when it has no type */
    bool tolerant;
    int float_digits;
};

extern const struct sample samples[];
extern const size_t sample_count;

/* The rule that the sample tests, as the source. */
struct rule sample_rule(const struct sample *sample);

#endif
