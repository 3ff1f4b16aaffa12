/*
 * A key as one string, and the condition that finds some keys' rows. The string is each part's
 * wire text followed by |, with ~ for NULL. A part too long to display is cut short, and ends in ~
 * and a hash of all of it, so that a key stays small even when it is a whole row.
 */
#ifndef DDPROBE_KEYS_H
#define DDPROBE_KEYS_H

#include "ddprobe/scan/scope.h"

/* Start it as {0}, but for `indexed`. */
struct key_list {
    bool indexed;       /* the keys are few, and worth spelling out one by one */
    struct dd_buf keys; /* each ends in a NUL */
    size_t count;
    bool overflowed; /* there were too many to keep */
    bool unranged;   /* unless this is set, every first part is an integer from `low` to `high` */
    int64_t low, high;
};

/* How much of a wire text to keep, so that it still shows as cut in a row of so many values. */
size_t wire_display_limit(size_t count);

void key_join(struct dd_buf *key, const char *const *parts, size_t count);
/* Cuts a copy of the key in `storage` into `count` parts. Returns false if any was cut short. */
bool key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count);

void key_list_add(struct key_list *list, const char *key);
void key_list_free(struct key_list *list);

/*
 * It may hold for other rows too, but misses none. It is NULL when SQL cannot narrow the search at
 * all. The caller frees it.
 */
char *keys_condition(const struct wording *wording, const struct key_list *list);

#endif
