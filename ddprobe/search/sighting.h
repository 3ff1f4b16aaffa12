/* A row as the search sees it: its key, and a fingerprint of each other field. */
#ifndef DDPROBE_SIGHTING_H
#define DDPROBE_SIGHTING_H

#include "ddprobe/comparison/comparison.h"

/* The number of fields outside the key. */
size_t sighting_width(const struct comparison *comparison);
/* Appends "SELECT …", one cell per compared field; with `values`, all of them as wire text. */
void sighting_select(struct dd_buf *sql, const struct comparison *comparison, enum dd_side side,
                     bool values);
/* Replaces `packed` with the row's key, a NUL, and the hashes that keyring_note() takes. */
void sighting_pack(struct dd_buf *packed, const struct comparison *comparison,
                   const char *const *cells);
const void *sighting_hashes(const char *packed);

#endif
