#include "ddprobe/diff/keytable.h"

#include <stdlib.h>
#include <string.h>

/* A bijection in which each bit of the input sways all of the output. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

uint64_t key_table_hash(const char *text)
{
    if (!text)
        return 0;
    size_t left = strlen(text);
    uint64_t hash = scramble(left + 1);
    for (size_t step = 0; left; text += step, left -= step) {
        uint64_t word = 0;
        step = left < sizeof word ? left : sizeof word;
        memcpy(&word, text, step);
        hash = scramble(hash ^ word);
    }
    return hash;
}

const char *key_table_key(const struct key_table *table, const struct key_entry *entry)
{
    return table->keys.data + entry->key_at;
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_for(const struct key_table *table, const char *key)
{
    const size_t mask = 2 * table->capacity - 1;
    for (size_t at = key_table_hash(key) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &table->slots[at];
        if (!*slot || strcmp(key_table_key(table, &table->entries[*slot - 1]), key) == 0)
            return slot;
    }
}

struct key_entry *key_table_find(const struct key_table *table, const char *key)
{
    const uint32_t *slot = table->count ? slot_for(table, key) : NULL;
    return slot && *slot ? &table->entries[*slot - 1] : NULL;
}

static void grow(struct key_table *table)
{
    table->capacity = table->capacity ? 2 * table->capacity : 64;
    table->entries = dd_resize(table->entries, table->capacity, sizeof *table->entries);
    table->balances =
        dd_resize(table->balances, table->capacity * table->width, sizeof *table->balances);
    free(table->slots);
    table->slots = dd_alloc(2 * table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < table->count; i++)
        *slot_for(table, key_table_key(table, &table->entries[i])) = (uint32_t)i + 1;
}

static uint64_t *balances_of(const struct key_table *table, const struct key_entry *entry)
{
    return table->balances + (size_t)(entry - table->entries) * table->width;
}

struct key_entry *key_table_add(struct key_table *table, const char *key)
{
    if (table->count == table->capacity)
        grow(table);
    uint32_t *slot = slot_for(table, key);
    if (*slot)
        return &table->entries[*slot - 1];
    struct key_entry *entry = &table->entries[table->count++];
    *slot = (uint32_t)table->count;
    *entry = (struct key_entry){table->keys.length, .time = {DD_NO_INSTANT, DD_NO_INSTANT}};
    memset(balances_of(table, entry), 0, table->width * sizeof *table->balances);
    dd_buf_add_bytes(&table->keys, key, strlen(key) + 1);
    return entry;
}

void key_table_note(struct key_table *table, struct key_entry *entry, enum dd_side side,
                    const void *field_hashes)
{
    const uint64_t sign = side == DD_SOURCE ? 1 : UINT64_MAX;
    uint64_t *balances = balances_of(table, entry);
    uint64_t row_hash = 1;
    for (size_t i = 0; i < table->width; i++) {
        uint64_t hash = 0;
        memcpy(&hash, (const char *)field_hashes + i * sizeof hash, sizeof hash);
        balances[i] += sign * hash;
        row_hash = scramble(row_hash + 1) ^ hash;
    }
    entry->row_balance += sign * scramble(row_hash);
    entry->rows[side]++;
}

bool key_table_field_differs(const struct key_table *table, const struct key_entry *entry,
                             size_t field)
{
    return balances_of(table, entry)[field] != 0;
}

bool key_agrees(const struct key_entry *entry)
{
    return entry->rows[DD_SOURCE] == entry->rows[DD_TARGET] && entry->row_balance == 0;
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
    free(table->entries);
    free(table->balances);
    free(table->slots);
    dd_buf_free(&table->keys);
}
