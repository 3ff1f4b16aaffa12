/*
 * The one input loop: records from the arguments when there are any, else from standard input.
 *
 * With DD_SHARED_INPUT set, several programs may read one pipe. Each then takes one record at a
 * time, under a lock, and reads nothing ahead, so every record goes to whichever is free.
 */
#ifndef DD_INPUT_H
#define DD_INPUT_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/* Set the first three; the rest start as zero. */
struct dd_input {
    char *const *arguments;
    int argument_count;
    int drain_seconds; /* how long to go on reading after a stop signal */

    long position; /* the line or argument last read, from 1 */
    struct dd_buf unread;
    size_t consumed;
    size_t skipped; /* of the record being read */
    double drain_deadline;
    bool at_end, gave_up;
};

#define dd_auto_input struct dd_input DD_CLEANUP(dd_input_free)

/*
 * Returns 1 with a record that the caller owns, 0 at the end, or -1 for a bad line, which `err`
 * names and after which reading goes on. Being cut short by a signal, a record with no end, and
 * standard input being a terminal, are one error and then the end. Takes CRLF, a BOM, blank lines
 * and jq's indented form.
 */
int dd_input_next(struct dd_input *input, json_t **record, struct dd_error *err);
/* Whether the next record, or the end, has begun to arrive. */
bool dd_input_is_ready(const struct dd_input *input);
void dd_input_free(struct dd_input *input);

/* Emits what becomes of a record, or returns -1 with `err` for the loop to report. */
typedef int dd_record_handler(json_t *record, void *context, struct dd_error *err);

/* Handles every record, reporting errors as it goes, until the input ends or the output breaks. */
void dd_input_each(struct dd_input *input, dd_record_handler *handle, void *context);

#endif
