/* The user's conditions and expressions are SQL, but each must stay inside our parentheses. */
#ifndef DDPROBE_WHERE_H
#define DDPROBE_WHERE_H

#include "libcommon/record/definition.h"

/* Refuses (exit 3) a semicolon, a comment, and parentheses or quotes that do not balance. */
int where_check(const char *where, struct dd_error *err);
/* The same for all of a definition's conditions and expressions. It also loads the zones. */
int where_check_definition(const struct dd_definition *definition, struct dd_error *err);

#endif
