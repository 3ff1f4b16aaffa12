/*
 * Brings together the records that have the same key, however many there are, in flat memory.
 * Each record belongs to a side, and a key may also have a note.
 */
#ifndef DDPROBE_GROUPER_H
#define DDPROBE_GROUPER_H

#include "ddprobe/scan/connections.h"
#include "libcommon/core/buf.h"

/* All that was added under one key. It is borrowed for the visit, and its buffers are aligned. */
struct group {
    const char *key;
    void *note;                   /* NULL if it has none */
    struct dd_buf kept[DD_SIDES]; /* what `fold` made of each side's records */
};

struct grouping {
    /* Keeps what is needed of a record, so that repeats need take no room. Can be NULL. */
    void (*fold)(void *context, enum dd_side side, struct dd_buf *kept, const char *record,
                 size_t length);
    /* Returns 0 to go on, -1 on failure, or 1 to stop early. */
    int (*visit)(void *context, const struct group *group, struct dd_error *err);
    void *context;
    struct connections *connections; /* to mind signals meanwhile */
    bool sorted; /* keys that are few are visited in their order, and not as they came */
};

struct grouper;

struct grouper *grouper_new(void);
void grouper_free(struct grouper **grouper);

/* Notes come first. Once there is one, only the keys that have a note are visited. */
int grouper_note(struct grouper *grouper, const char *key, const void *note, size_t size,
                 struct dd_error *err);
/* False if the key will certainly not be visited, so that its records need not be made. */
bool grouper_wants(const struct grouper *grouper, const char *key);
/* May be called from any thread. */
int grouper_add(struct grouper *grouper, const char *key, enum dd_side side, const void *record,
                size_t length, struct dd_error *err);
/* Visits every key, and returns as the visitor does. */
int grouper_each(const struct grouper *grouper, const struct grouping *grouping,
                 struct dd_error *err);

#endif
