/*
 * A key as one string, and the condition that finds some keys' rows. The string is each part's
 * wire text followed by |, with ~ for NULL.
 */
#ifndef DDPROBE_KEYS_H
#define DDPROBE_KEYS_H

#include "libcommon/core/buf.h"

#include <stdbool.h>

struct wording;

struct key_list {
    struct dd_buf keys; /* each ends in a NUL */
    size_t count;
    bool by_wire; /* compare wire texts alone, and so rely on no index or collation */
};

void key_join(struct dd_buf *key, const char *const *parts, size_t count);
/* Cuts a copy of the key in `storage` into `count` parts. */
void key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count);

void key_list_add(struct key_list *list, const char *key);
void key_list_free(struct key_list *list);

/* It may hold for other rows too, as a collation sees fit, but misses none. The caller frees it. */
char *keys_condition(const struct wording *wording, const struct key_list *list);

#endif
