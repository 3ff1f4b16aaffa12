/* What is wrong with a config, gathered so that one run tells it all. Start it as {0}. */
#ifndef DDCONF_PROBLEMS_H
#define DDCONF_PROBLEMS_H

#include <stdbool.h>

#include "libcommon/core/buf.h"

struct problem {
    char *file, *text;
    int line; /* 0: the file as a whole */
    bool is_error;
};

struct problems {
    struct problem *list;
    size_t count;
    size_t errors; /* goes on counting once the list is full */
};

void problems_add(struct problems *problems, const char *file, int line, bool is_error,
                  const char *format, va_list arguments) DD_PRINTF(5, 0);
/* Adds an error. Returns -1. */
int problems_error(struct problems *problems, const char *file, int line, const char *format, ...)
    DD_PRINTF(4, 5);
void problems_warn(struct problems *problems, const char *file, int line, const char *format, ...)
    DD_PRINTF(4, 5);
/* Forgets what was added since `earlier` was copied from `problems`. */
void problems_rewind(struct problems *problems, const struct problems *earlier);
/* "file:line: text", which the caller frees. */
char *problem_describe(const struct problem *problem);
/* Reports each problem once, by file and line. */
void problems_report(struct problems *problems);
void problems_free(struct problems *problems);

#endif
