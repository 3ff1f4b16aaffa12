/* Reads the rows of the keys that differ once more, with every column exactly as it is stored. */
#ifndef DDPROBE_REREAD_H
#define DDPROBE_REREAD_H

#include "ddprobe/diff/lookup.h"
#include "ddprobe/repair/subject.h"

/* The reasons for which the comparison did not see a row. */
enum hiding {
    HIDDEN_BY_WHERE = 1,
    HIDDEN_BY_MARK = 2,
    HIDDEN_BY_SIDE_WHERE = 4, /* the row is somebody else's, such as another shard's */
};

/* Some rows that are identical. */
struct stored_row {
    int64_t copies;
    unsigned hidden;       /* the sum of some hidings */
    struct dd_cell *cells; /* one for each of the subject's pairs */
    char **wires;          /* likewise */
};

struct key_rows {
    const char *key;
    const void *note; /* from the list of keys; it may be unaligned */
    struct stored_row *rows[DD_SIDES];
    size_t count[DD_SIDES];
};

/* An unpacked row borrows its bytes from the packed one, and has no copies yet. */
void stored_row_pack(struct dd_buf *out, const struct subject *subject, unsigned hidden,
                     const struct dd_cell *cells);
struct stored_row stored_row_unpack(const struct subject *subject, enum dd_side side,
                                    const char *packed);
void stored_row_free(const struct subject *subject, struct stored_row *row);

typedef int key_rows_visitor(void *context, const struct key_rows *rows, struct dd_error *err);

/* Visits each key once, while the sessions are idle. As many as fit in memory come in order. */
int reread_keys(const struct subject *subject, const struct reader *reader,
                const struct noted_keys *keys, key_rows_visitor *visit, void *context,
                struct dd_error *err);

#endif
