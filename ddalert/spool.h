/*
 * The folder in which one config's alerts wait. It holds batches of alerts (see batch.h), and
 * marks: empty files, each of which remembers one fact about a check from one run to the next.
 */
#ifndef DDALERT_SPOOL_H
#define DDALERT_SPOOL_H

#include "libcommon/record/spool.h"

/* As dd_spool_locate(), for this config. */
char *spool_locate(const char *config);
/* How many of these paths, from the first, are too old or too much to keep. */
size_t spool_count_excess(const json_t *paths);

enum mark {
    MARK_OPEN,    /* see incident.c */
    MARK_FAILING, /* likewise */
    MARK_ERRING,  /* the open incident has told of errors, and of no FAIL */
    MARK_LOST,    /* one of this check's alerts was never delivered */
};

/* A mark only refines what is sent, so these do what they can and never fail. `tap` may be NULL. */
void spool_mark(const char *folder, enum mark mark, const char *tap, const char *check);
/* With NULL for `check`: from all of the tap's checks. */
void spool_unmark(const char *folder, enum mark mark, const char *tap, const char *check);
/* With NULL for `check`: whether any of the tap's checks has the mark. */
bool spool_has_mark(const char *folder, enum mark mark, const char *tap, const char *check);
bool spool_mark_is_newer(const char *folder, enum mark mark, const char *tap, const char *check,
                         int seconds);
/* Keeps other ddalerts from the marks until the descriptor is closed. -1 if there is no folder. */
int spool_lock_marks(const char *folder);
void spool_remove_old_marks(const char *folder);

#endif
