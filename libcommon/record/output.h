/*
 * Standard output, and the exit status that follows from what went there. A failed write is
 * said once on standard error and makes the status 2, so callers need only dd_output_broken().
 */
#ifndef DD_OUTPUT_H
#define DD_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/error.h"

/* Applies --format: "json", "text", or NULL for text on a terminal. Until then it is JSON. */
int dd_output_choose(const char *format, struct dd_error *err);
bool dd_output_is_text(void);

/* Writes whole lines under a lock that other writers of the same pipe or file respect. */
void dd_write(const char *lines, size_t length);
/* Between these two, no other thread writes. They may be nested. */
void dd_output_hold(void);
void dd_output_release(void);
/* Writes a record as one line, and counts it in the exit status. */
void dd_emit(const json_t *record);
/* Says the error and its hint, emits it unless the output is text, and clears it. */
void dd_report(struct dd_error *err);
/* Whether a write has failed or the reader has gone away. */
bool dd_output_broken(void);

void dd_exit_raise(enum dd_exit status);
/* The highest status so far: what main() returns. */
int dd_exit_status(void);

#endif
