/*
 * A spool is a folder in which work waits for a service that is down. Each file in it is a series
 * of JSON lines, and is only ever appended to. Whoever holds a file's lock may act on it. A lock
 * ends with its process, so the file of a program that was killed is free for the next one.
 */
#ifndef DD_SPOOL_H
#define DD_SPOOL_H

#include <jansson.h>
#include <stdbool.h>

#include "libcommon/core/buf.h"
#include "libcommon/core/error.h"

/*
 * The folder for this owner's "alerts" or "results", which the caller frees. It need not exist.
 * NULL when there is no home; the functions below take that too.
 */
char *dd_spool_locate(const char *kind, const char *owner);
/* Makes the folder if need be, and checks that it can be written. */
int dd_spool_make(const char *folder, struct dd_error *err);
/* Removes the folder if nothing is in it. */
void dd_spool_tidy(const char *folder);
/* A new array of the files' paths, oldest first. NULL if the folder is there but unreadable. */
json_t *dd_spool_list(const char *folder, struct dd_error *err);
/* Appends a name of any length and characters, as a part of a file's name. */
void dd_spool_add_digest(struct dd_buf *out, const char *name);

/* Start it as {.fd = -1}. After the first failure nothing more is written. */
struct dd_spool_file {
    char *path;
    int fd;
    bool is_locked;
    struct dd_error failure;
};

#define dd_auto_spool_file struct dd_spool_file DD_CLEANUP(dd_spool_close)

/* Makes a locked file that sorts after the earlier ones. */
void dd_spool_create(struct dd_spool_file *file, const char *folder);
/*
 * Opens a file, locks it unless another program has, and returns a new array of its lines. One that
 * has just been removed has none.
 */
json_t *dd_spool_load(struct dd_spool_file *file, const char *path, struct dd_error *err);
/* Returns the line's size. */
size_t dd_spool_append(struct dd_spool_file *file, const json_t *line);
/* Makes sure that what was appended outlives the machine too. */
void dd_spool_sync(struct dd_spool_file *file);
/* Removes the file, if its lock is ours. */
void dd_spool_remove(struct dd_spool_file *file);
/* Releases the lock. The file stays. */
void dd_spool_close(struct dd_spool_file *file);

#endif
