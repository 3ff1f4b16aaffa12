/*
 * A function that can fail returns 0 or -1 (or NULL) and fills a struct dd_error, which is
 * reported once, at the top, by dd_report(). Known secrets are masked as the text is stored.
 */
#ifndef DD_ERROR_H
#define DD_ERROR_H

#include <stdbool.h>

#include "libcommon/core/memory.h"

enum dd_exit {
    DD_EXIT_OK,
    DD_EXIT_DRIFT,
    DD_EXIT_ERROR,
    DD_EXIT_USAGE,
};

struct dd_error {
    enum dd_exit exit;
    char message[1024]; /* "what failed: why" */
    char hint[512];     /* the remedy, or empty */
    char outage[512];   /* the connection that was lost or could not be made, or empty */
    bool is_usage; /* the command line is at fault, so whoever typed it is told, and nobody else */
};

void dd_error_set(struct dd_error *err, enum dd_exit status, const char *format, ...)
    DD_PRINTF(3, 4);
void dd_error_prefix(struct dd_error *err, const char *format, ...) DD_PRINTF(2, 3);
void dd_hint(struct dd_error *err, const char *format, ...) DD_PRINTF(2, 3);
/* Puts the error that is already there down to this connection. A new error clears that. */
void dd_blame(struct dd_error *err, const char *connection);

static inline int dd_failure(void)
{
    return -1;
}

/* Puts the error that is already there down to the command line. Returns -1. */
static inline int dd_blame_usage(struct dd_error *err)
{
    err->is_usage = true;
    return -1;
}

/* These yield -1, and are macros so that static analysis sees it. None clears the hint. */
#define dd_fail(err, ...) (dd_error_set(err, DD_EXIT_ERROR, __VA_ARGS__), dd_failure())
#define dd_refuse(err, ...) (dd_error_set(err, DD_EXIT_USAGE, __VA_ARGS__), dd_failure())
/* Puts "context: " before the message that is already there. */
#define dd_wrap(err, ...) (dd_error_prefix(err, __VA_ARGS__), dd_failure())

#endif
