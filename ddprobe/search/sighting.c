#include "ddprobe/search/sighting.h"

#include <string.h>

#include "ddprobe/search/keyring.h"
#include "ddprobe/types/encoding.h"

size_t sighting_width(const struct comparison *comparison)
{
    return comparison->compared_count - comparison->key_count;
}

void sighting_select(struct dd_buf *sql, const struct comparison *comparison, enum dd_side side,
                     bool values)
{
    for (size_t i = 0; i < comparison->compared_count; i++) {
        const struct field *field = &comparison->fields[i];
        dd_auto_free char *cell = values || i < comparison->key_count
                                      ? dd_strdup(field->side[side].wire)
                                      : encoding_fingerprint(field, side, comparison->native_hash);
        dd_buf_addf(sql, "%s%s", i ? ", " : "SELECT ", cell);
    }
}

void sighting_pack(struct dd_buf *packed, const struct comparison *comparison,
                   const char *const *cells)
{
    dd_buf_truncate(packed, 0);
    key_join(packed, cells, comparison->key_count);
    dd_buf_add_char(packed, '\0');
    for (size_t i = comparison->key_count; i < comparison->compared_count; i++) {
        const uint64_t hash = keyring_hash(cells[i]);
        dd_buf_add_bytes(packed, &hash, sizeof hash);
    }
}

const void *sighting_hashes(const char *packed)
{
    return packed + strlen(packed) + 1;
}
