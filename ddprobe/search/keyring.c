#include "ddprobe/search/keyring.h"

#include <stdlib.h>
#include <string.h>

/* A bijection in which each bit of the input sways all of the output. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
    return value ^ value >> 31;
}

uint64_t keyring_hash(const char *text)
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

void key_join(struct dd_buf *key, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        dd_buf_add(key, parts[i] ? parts[i] : "~");
        dd_buf_add_char(key, '|');
    }
}

void key_split(const char *key, struct dd_buf *storage, const char **parts, size_t count)
{
    dd_buf_truncate(storage, 0);
    dd_buf_add(storage, key);
    char *rest = storage->data;
    for (size_t i = 0; i < count; i++) {
        const char *part = strsep(&rest, "|");
        parts[i] = part && *part != '~' ? part : NULL;
    }
}

const char *keyring_key(const struct keyring *keyring, const struct keyed *entry)
{
    return keyring->keys.data + entry->key_at;
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_for(const struct keyring *keyring, const char *key)
{
    const size_t mask = 2 * keyring->capacity - 1;
    for (size_t at = keyring_hash(key) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &keyring->slots[at];
        if (!*slot || strcmp(keyring_key(keyring, &keyring->entries[*slot - 1]), key) == 0)
            return slot;
    }
}

struct keyed *keyring_find(const struct keyring *keyring, const char *key)
{
    const uint32_t *slot = keyring->count ? slot_for(keyring, key) : NULL;
    return slot && *slot ? &keyring->entries[*slot - 1] : NULL;
}

static void grow(struct keyring *keyring)
{
    keyring->capacity = keyring->capacity ? 2 * keyring->capacity : 64;
    keyring->entries = dd_resize(keyring->entries, keyring->capacity, sizeof *keyring->entries);
    keyring->balances =
        dd_resize(keyring->balances, keyring->capacity * keyring->width, sizeof *keyring->balances);
    free(keyring->slots);
    keyring->slots = dd_alloc(2 * keyring->capacity, sizeof *keyring->slots);
    for (size_t i = 0; i < keyring->count; i++)
        *slot_for(keyring, keyring_key(keyring, &keyring->entries[i])) = (uint32_t)i + 1;
}

static uint64_t *balances_of(const struct keyring *keyring, const struct keyed *entry)
{
    return keyring->balances + (size_t)(entry - keyring->entries) * keyring->width;
}

struct keyed *keyring_add(struct keyring *keyring, const char *key)
{
    if (keyring->count == keyring->capacity)
        grow(keyring);
    uint32_t *slot = slot_for(keyring, key);
    if (*slot)
        return &keyring->entries[*slot - 1];
    struct keyed *entry = &keyring->entries[keyring->count++];
    *slot = (uint32_t)keyring->count;
    *entry = (struct keyed){keyring->keys.length, .time = {DD_NO_INSTANT, DD_NO_INSTANT}};
    memset(balances_of(keyring, entry), 0, keyring->width * sizeof *keyring->balances);
    dd_buf_add_bytes(&keyring->keys, key, strlen(key) + 1);
    return entry;
}

void keyring_note(struct keyring *keyring, struct keyed *entry, enum dd_side side,
                  const void *field_hashes)
{
    const uint64_t sign = side == DD_SOURCE ? 1 : UINT64_MAX;
    uint64_t *balances = balances_of(keyring, entry);
    uint64_t row_hash = 1;
    for (size_t i = 0; i < keyring->width; i++) {
        uint64_t hash = 0;
        memcpy(&hash, (const char *)field_hashes + i * sizeof hash, sizeof hash);
        balances[i] += sign * hash;
        row_hash = scramble(row_hash + 1) ^ hash;
    }
    entry->row_balance += sign * scramble(row_hash);
    entry->rows[side]++;
}

bool keyring_field_differs(const struct keyring *keyring, const struct keyed *entry, size_t field)
{
    return balances_of(keyring, entry)[field] != 0;
}

bool keyed_agrees(const struct keyed *entry)
{
    return entry->rows[DD_SOURCE] == entry->rows[DD_TARGET] && entry->row_balance == 0;
}

void keyring_clear(struct keyring *keyring)
{
    if (keyring->count)
        memset(keyring->slots, 0, 2 * keyring->capacity * sizeof *keyring->slots);
    keyring->count = 0;
    dd_buf_truncate(&keyring->keys, 0);
}

void keyring_free(struct keyring *keyring)
{
    free(keyring->entries);
    free(keyring->balances);
    free(keyring->slots);
    dd_buf_free(&keyring->keys);
}
