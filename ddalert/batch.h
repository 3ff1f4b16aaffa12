/*
 * Alerts that were read together, and what has become of them. In the spool a batch is one file,
 * which is only ever appended to. Each line is one of:
 *
 *   {"alert": KIND, ...}             an alert, from alert_save()
 *   {"messages": {MESSAGE: ...}}     what is to be sent of them, fixed before any is
 *   {"grouping": "check"}            in its place in release 1.1: how they become messages
 *   {"sent": MESSAGE, "to": WHERE}   that message needs no more sending to that destination
 *
 * If the file cannot be written, the batch goes on in memory.
 */
#ifndef DDALERT_BATCH_H
#define DDALERT_BATCH_H

#include "ddalert/alert.h"
#include "libcommon/record/spool.h"

struct batch {
    json_t *alerts;   /* saved ones */
    json_t *sent;     /* by message, then by destination */
    json_t *messages; /* NULL until they are fixed */
    char *grouping;
    size_t bytes;
    struct dd_spool_file file;
};

#define auto_batch struct batch DD_CLEANUP(batch_free)

/* An empty batch, with no file yet. */
struct batch batch_new(void);
/* Reads a file into an empty batch, as dd_spool_load() does. */
int batch_load(struct batch *batch, const char *path, struct dd_error *err);
/* Releases the lock. The file stays. */
void batch_free(struct batch *batch);

/* The first alert makes the file, in `folder`. */
void batch_add(struct batch *batch, const char *folder, const struct alert *alert);
void batch_fix_messages(struct batch *batch, json_t *messages);
void batch_note_sent(struct batch *batch, const char *message, const char *destination);
bool batch_was_sent(const struct batch *batch, const char *message, const char *destination);

#endif
