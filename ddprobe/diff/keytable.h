/*
 * A hash table of keys, each with what was seen of its rows on the two sides. It keeps sums and
 * not rows, so a key takes the same room however often it is repeated.
 */
#ifndef DDPROBE_KEYTABLE_H
#define DDPROBE_KEYTABLE_H

#include <jansson.h>

#include "libcommon/core/buf.h"
#include "libcommon/record/definition.h"
#include "libcommon/time/instant.h"

struct key_entry {
    size_t key_at; /* in the table's `keys` */
    int64_t rows[DD_SIDES];
    uint64_t row_balance; /* the source's row hashes less the target's: 0 when they agree */
    dd_instant time[DD_SIDES];
};

/* Set `width`, the number of fields outside the key; the rest start as zero. */
struct key_table {
    size_t width;
    struct key_entry *entries; /* in the order that they were added */
    uint64_t *balances;        /* `width` for each entry, like row_balance */
    size_t count, capacity;
    uint32_t *slots; /* an entry's number plus one; twice `capacity` of them */
    struct dd_buf keys;
};

#define auto_key_table struct key_table DD_CLEANUP(key_table_free)

uint64_t key_table_hash(const char *text);

/* Entries move when another is added. */
struct key_entry *key_table_find(const struct key_table *table, const char *key);
struct key_entry *key_table_add(struct key_table *table, const char *key);
/* Counts one row, given the `width` hashes of its fields, which need not be aligned. */
void key_table_note(struct key_table *table, struct key_entry *entry, enum dd_side side,
                    const void *field_hashes);
const char *key_table_key(const struct key_table *table, const struct key_entry *entry);
bool key_table_field_differs(const struct key_table *table, const struct key_entry *entry,
                             size_t field);
bool key_agrees(const struct key_entry *entry);
void key_table_clear(struct key_table *table);
void key_table_free(struct key_table *table);

#endif
