#include "ddprobe/compare/sightings.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    SLOTS = 1 << 18
};

bool sightings_add(struct sightings *sightings, enum dd_side side, const char *name, int64_t rows,
                   uint64_t digest)
{
    if (!sightings->slots)
        sightings->slots = dd_alloc(SLOTS, sizeof *sightings->slots);
    const XXH128_hash_t named = XXH3_128bits(name, strlen(name));
    const uint64_t words[] = {named.low64, named.high64, (uint64_t)rows, digest};
    const XXH128_hash_t hash = XXH3_128bits(words, sizeof words);
    uint64_t *slot = sightings->slots[hash.low64 % SLOTS];
    slot[side] = hash.high64 | 1;
    return slot[DD_SOURCE] == slot[DD_TARGET];
}

void sightings_free(struct sightings *sightings)
{
    free(sightings->slots);
}
