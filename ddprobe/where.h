/* The user's --where is SQL, but it must stay one condition inside our parentheses. */
#ifndef DDPROBE_WHERE_H
#define DDPROBE_WHERE_H

#include "libcommon/core/error.h"

/* Refuses (exit 3) a semicolon, a comment, and parentheses or quotes that do not balance. */
int where_check(const char *where, struct dd_error *err);

#endif
