/* What every program does first, and how it talks to a person on standard error. */
#ifndef DD_PROGRAM_H
#define DD_PROGRAM_H

#include <stdbool.h>

#include "libcommon/core/memory.h"

#define DD_VERSION "2.0.0"

/* Names the program, ignores SIGPIPE and makes jansson's allocations infallible. */
void dd_program_start(const char *name);
const char *dd_program_name(void);
/* Prints "program: text" as one line, with secrets masked and control characters escaped. */
void dd_say(const char *format, ...) DD_PRINTF(1, 2);
/* Whether `fd` is a terminal that wants colour: NO_COLOR and TERM=dumb say no. */
bool dd_color_wanted(int fd);

#endif
