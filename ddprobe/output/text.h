/* Records leave ddprobe as JSON, or as text for a person. */
#ifndef DDPROBE_TEXT_H
#define DDPROBE_TEXT_H

#include <jansson.h>
#include <stdint.h>

#include "libcommon/core/buf.h"
#include "libcommon/record/record.h"

/* Counts the record in the exit status either way. In text, kinds with nothing to say are silent.
 */
void report(const json_t *record);

/* From now on all text is SQL comments, so that it can stand in a script. */
void text_become_comments(void);
void text_write(const struct dd_buf *lines);

/* These are for a list with a line for each table. */

void text_add_status(struct dd_buf *out, enum dd_status status, bool partial);
/* The rest of a result's line, after its name. */
void text_add_outcome(struct dd_buf *out, const json_t *result);
/* A line for each. */
void text_add_findings(struct dd_buf *out, const char *indent, const json_t *findings);

#endif
