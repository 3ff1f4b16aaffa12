/*
 * A hash table of keys, each with what was seen of its rows on the two sides. It keeps sums and
 * not rows, so a key takes the same room however often it is repeated.
 *
 * A key is its parts' wire texts, each followed by |, with ~ for NULL.
 */
#ifndef DDPROBE_KEYRING_H
#define DDPROBE_KEYRING_H

#include <jansson.h>

#include "libcommon/core/buf.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/instant.h"

struct keyed {
    size_t key_at; /* in the keyring's `keys` */
    int64_t rows[DD_SIDES];
    uint64_t row_balance; /* the source's row hashes less the target's: 0 when they agree */
    dd_instant time[DD_SIDES];
};

/* Set `width`, the number of fields outside the key; the rest start as zero. */
struct keyring {
    size_t width;
    struct keyed *entries; /* in the order that they were added */
    uint64_t *balances;    /* `width` for each entry, like row_balance */
    size_t count, capacity;
    uint32_t *slots; /* an entry's number plus one; twice `capacity` of them */
    struct dd_buf keys;
};

#define auto_keyring struct keyring DD_CLEANUP(keyring_free)

uint64_t keyring_hash(const char *text);
void key_join(struct dd_buf *key, const char *const *parts, size_t count);
/* Cuts a copy of the key in `storage` into `count` parts. */
void key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count);

/* Entries move when another is added. */
struct keyed *keyring_find(const struct keyring *keyring, const char *key);
struct keyed *keyring_add(struct keyring *keyring, const char *key);
/* Counts one row, given the `width` hashes of its fields, which need not be aligned. */
void keyring_note(struct keyring *keyring, struct keyed *entry, enum dd_side side,
                  const void *field_hashes);
const char *keyring_key(const struct keyring *keyring, const struct keyed *entry);
bool keyring_field_differs(const struct keyring *keyring, const struct keyed *entry, size_t field);
bool keyed_agrees(const struct keyed *entry);
void keyring_clear(struct keyring *keyring);
void keyring_free(struct keyring *keyring);

#endif
