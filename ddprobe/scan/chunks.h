/*
 * Cuts one side's scan into ranges of an index that take about a second each. Buckets add up
 * across chunks, so each side is cut in its own way, by its own index and collation.
 */
#ifndef DDPROBE_CHUNKS_H
#define DDPROBE_CHUNKS_H

#include "ddprobe/scan/layout.h"
#include "ddprobe/scope.h"

struct chunk {
    char *condition; /* the caller frees it; NULL for everything */
    bool on_axis; /* it is exactly the values from `low` to `high` of the layout's integer axis */
    int64_t low, high;
};

struct chunker {
    const struct scope *scope;
    enum dd_side side;
    struct field axis; /* a column paired with itself; without a name, there is just one chunk */
    char *from;        /* where the next chunk starts; NULL for the first */
    int64_t size;      /* of the next chunk, in rows */
    bool nulls_first;  /* as the axis's index sorts them */
    bool done;
    bool dense; /* unique integers with few gaps: borders need no query */
    int64_t at, high;
    int64_t expected_rows;
    double fraction; /* of the work that has been handed out */
};

/* `layout` is consulted only for what it knows of the key's range. */
void chunker_init(struct chunker *chunker, const struct scope *scope, enum dd_side side,
                  const struct layout *layout, int64_t expected_rows);
void chunker_free(struct chunker *chunker);

/* The query that finds the next chunk's end, as one cell or no row; NULL if none is needed. */
char *chunker_border_query(const struct chunker *chunker);
/* The next chunk, given that query's answer. */
struct chunk chunker_next(struct chunker *chunker, const struct dd_session *session,
                          const char *border);
/* Hears how a chunk of `size` went. */
void chunker_learn(struct chunker *chunker, int64_t size, int64_t rows_found, double seconds);
/* The size for the next chunk, after one of `size` rows took so long. */
int64_t chunker_adapt(int64_t size, double seconds, int64_t timeout_seconds);

#endif
