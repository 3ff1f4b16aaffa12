/* A hash table that numbers keys in the order in which they were first added. Start it as {0}. */
#ifndef DDPROBE_KEYTABLE_H
#define DDPROBE_KEYTABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/buf.h"

struct key_table {
    size_t count, capacity;
    size_t *offsets; /* of each key in `keys` */
    uint32_t *slots; /* a key's number plus one; there are twice `capacity` of them */
    struct dd_buf keys;
};

/* The table uses the low 32 bits, so the others are free to sort keys by. */
uint64_t key_hash(const char *key);

bool key_table_has(const struct key_table *table, const char *key);
/* Returns the key's number, which is `count` less one if it is new. */
size_t key_table_add(struct key_table *table, const char *key);
const char *key_table_key(const struct key_table *table, size_t number);
void key_table_clear(struct key_table *table);
void key_table_free(struct key_table *table);

#endif
