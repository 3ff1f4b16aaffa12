#include "ddprobe/scan/keytable.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint64_t key_hash(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

const char *key_table_key(const struct key_table *table, size_t number)
{
    return table->keys.data + table->offsets[number];
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_for(const struct key_table *table, const char *key)
{
    const size_t mask = 2 * table->capacity - 1;
    for (size_t at = key_hash(key) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &table->slots[at];
        if (!*slot || strcmp(key_table_key(table, *slot - 1), key) == 0)
            return slot;
    }
}

bool key_table_has(const struct key_table *table, const char *key)
{
    return table->count && *slot_for(table, key);
}

static void grow(struct key_table *table)
{
    table->capacity = table->capacity ? 2 * table->capacity : 64;
    table->offsets = dd_resize(table->offsets, table->capacity, sizeof *table->offsets);
    free(table->slots);
    table->slots = dd_alloc(2 * table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < table->count; i++)
        *slot_for(table, key_table_key(table, i)) = (uint32_t)i + 1;
}

size_t key_table_add(struct key_table *table, const char *key)
{
    if (table->count == table->capacity)
        grow(table);
    uint32_t *slot = slot_for(table, key);
    if (!*slot) {
        table->offsets[table->count++] = table->keys.length;
        *slot = (uint32_t)table->count;
        dd_buf_add_bytes(&table->keys, key, strlen(key) + 1);
    }
    return *slot - 1;
}

void key_table_clear(struct key_table *table)
{
    if (table->count)
        memset(table->slots, 0, 2 * table->capacity * sizeof *table->slots);
    table->count = 0;
    dd_buf_truncate(&table->keys, 0);
}

void key_table_free(struct key_table *table)
{
    free(table->offsets);
    free(table->slots);
    dd_buf_free(&table->keys);
}
