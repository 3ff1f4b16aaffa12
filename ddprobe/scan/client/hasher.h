/* Turns one streamed row at a time into its digests and wire texts, reusing the same memory. */
#ifndef DDPROBE_HASHER_H
#define DDPROBE_HASHER_H

#include "ddprobe/columns/canonical.h"
#include "ddprobe/scan/method.h"

/* Where one field lies in the encoded row. */
struct slice {
    size_t start, end;
    bool is_null;
};

struct hasher {
    const struct field *fields;
    size_t key_count, compared_count;
    enum dd_side side;
    bool portable;

    const struct dd_cell *cells;
    size_t encoded; /* how many of the fields are in `row` so far */
    struct dd_buf row, text;
    struct slice *slices;
    struct workspace workspace;
};

void hasher_init(struct hasher *hasher, const struct reader *reader, enum dd_side side);
void hasher_free(struct hasher *hasher);

/* Starts on a row, which is borrowed until the next. Nothing is encoded until it is asked for. */
static inline void hasher_take(struct hasher *hasher, const struct dd_cell *cells)
{
    hasher->cells = cells;
    hasher->encoded = hasher->row.length = 0;
}

/* The field's canonical cell. Its bytes last until the hasher is used again. */
static inline struct dd_cell hasher_cell(struct hasher *hasher, const struct field *field)
{
    struct dd_cell cell = hasher->cells[field - hasher->fields];
    canonical_cell(&field->rule, hasher->side, &cell, &hasher->workspace);
    return cell;
}

/* The hash of the first `count` fields: of the key, or of the whole row. */
uint64_t hasher_hash(struct hasher *hasher, size_t count);
/* One digest for each compared column outside the key. */
void hasher_digests(struct hasher *hasher, uint64_t *digests);
bool hasher_key_has_null(struct hasher *hasher);
/* A hash wide enough to tell the key from all others of its side, as a string. */
struct key_identity {
    char text[17];
} hasher_key_identity(struct hasher *hasher);
/* The field's wire text, which is kept in `storage`; NULL for NULL. */
const char *hasher_wire(struct hasher *hasher, const struct field *field, struct dd_buf *storage);
/* The row's timestamp, or DD_NO_INSTANT. `timestamp` may be NULL. */
dd_instant hasher_instant(struct hasher *hasher, const struct field *timestamp);

#endif
