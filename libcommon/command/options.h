/* Command lines, described by one table that also yields --help. */
#ifndef DD_OPTIONS_H
#define DD_OPTIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/error.h"

/* Exactly one of the pointers is set; what it points to is left alone without the option. */
struct dd_option {
    const char *name;
    const char *value_name; /* NULL for a flag */
    const char *help;
    char letter;           /* the short form, or 0 */
    bool warn_if_replaced; /* given twice, the last wins, and that deserves a warning */
    bool *flag;
    const char **text;
    int64_t *number;     /* not negative */
    int64_t *seconds;    /* a duration, not negative */
    json_t **list;       /* split at commas and repeatable; the caller owns the array */
    json_t **each;       /* likewise, but never split */
    const char *section; /* a heading that --help prints before this option */
};

struct dd_command {
    const char *synopsis; /* follows "usage: " */
    const char *summary;  /* what it does, and an example */
    const struct dd_option *options;
    size_t option_count;
};

/*
 * Returns the index of the first operand, having moved the operands to the end, or -1.
 * --help and --version print and exit.
 */
int dd_options_parse(const struct dd_command *command, int argc, char **argv, struct dd_error *err);

#endif
