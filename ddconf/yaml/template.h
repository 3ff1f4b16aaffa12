/*
 * {{ env_var['NAME'] }} and ${NAME}, in two steps. Before the YAML is parsed each becomes a mark
 * that is plain text in any context; a value's marks are expanded only if the value is read. So a
 * password may hold quotes or #, and a variable that nothing needs may be unset.
 */
#ifndef DDCONF_TEMPLATE_H
#define DDCONF_TEMPLATE_H

#include <stdbool.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

enum template_syntax {
    TEMPLATE_JINJA,
    TEMPLATE_SHELL, /* takes env_var too, and leaves other braces alone */
};

enum template_outcome {
    TEMPLATE_EXPANDED,
    TEMPLATE_UNSET,
    TEMPLATE_UNSUPPORTED,
};

/* Keeps every line where it was. Returns NULL, or the first Jinja statement or comment. */
const char *template_mark(struct dd_buf *out, const char *text, enum template_syntax syntax);
bool template_is_marked(const char *value);
/* Fills `err` unless all was expanded. */
enum template_outcome template_expand(struct dd_buf *out, const char *value, struct dd_error *err);

#endif
