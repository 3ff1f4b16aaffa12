/* Looks keys up on both sides, inside the window or not. */
#ifndef DDPROBE_LOOKUP_H
#define DDPROBE_LOOKUP_H

#include "ddprobe/diff/match.h"

/* Keys, each with a note, in flat memory. Start it as {0}. */
struct noted_keys {
    struct spool *spool;
    int64_t count;
    size_t key_bytes;
};

typedef int noted_key_visitor(void *context, const char *key, const void *note, size_t size,
                              struct dd_error *err);

int noted_keys_add(struct noted_keys *list, const char *key, const void *note, size_t size,
                   struct dd_error *err);
/* The note need not be aligned. Stops at, and returns, the visitor's first answer that is not 0. */
int noted_keys_each(const struct noted_keys *list, noted_key_visitor *visit, void *context,
                    struct dd_error *err);
/* Hands over the contents, and leaves the list empty. */
struct noted_keys noted_keys_take(struct noted_keys *list);
void noted_keys_free(struct noted_keys *list);

/* A matcher that holds the list's notes; NULL on failure. */
struct matcher *noted_keys_matcher(const struct noted_keys *list, const struct reader *reader,
                                   size_t value_limit, struct dd_error *err);

/* Whether both sides can find a key without a pass over the table. */
bool lookup_is_indexed(const struct scope *scope);
/* Whether the keys should be looked up now. Without an index it is best to wait for all of them. */
bool lookup_is_due(const struct scope *scope, const struct noted_keys *list);
/* Adds every row that has one of the keys to the matcher, and maybe others. */
int lookup_run(const struct reader *reader, const struct noted_keys *list, struct matcher *matcher,
               struct dd_error *err);

#endif
