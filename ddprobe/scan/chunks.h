/*
 * Deals out one side's pass as chunks that take about a second each. Buckets add up across chunks,
 * so each side is cut in its own way, by its own index and collation.
 */
#ifndef DDPROBE_CHUNKS_H
#define DDPROBE_CHUNKS_H

#include "ddprobe/scan/cut.h"

struct chunk {
    char *condition; /* the caller frees it; NULL for everything */
    bool on_axis; /* it is exactly the values from `low` to `high` of the layout's integer axis */
    int64_t low, high;
    int64_t size;    /* the rows that it was meant to hold */
    double fraction; /* of the pass */
};

/* How far the chunks have got along one column of the index. */
struct position {
    struct field field; /* the column paired with itself */
    char *from;         /* a constant; NULL at the start */
    bool after;         /* the rows that equal it are done too */
};

struct chunker {
    struct extent extent;
    struct cut cut;
    struct position positions[CUT_COLUMNS_LIMIT];
    size_t depth;        /* the column being cut; each one before it equals its `from` */
    char *border;        /* the wire text of the last one found; NULL if there was none */
    bool border_is_from; /* by the column's own collation */
    int64_t size;        /* of the next chunk, in rows */
    int64_t safe_size;   /* what `size` may reach on the word of chunks that were far from full */
    bool dense;          /* unique integers with few gaps: borders need no query */
    int64_t at;          /* the next dense value, or the next page */
    double fraction;     /* of the pass, that has been dealt out */
    bool done;
};

void chunker_init(struct chunker *chunker, const struct extent *extent, const struct cut *cut);
void chunker_free(struct chunker *chunker);

/* Sends the query that finds the next chunk's end, unless none is needed. Returns whether it did.
 */
bool chunker_ask_border(struct chunker *chunker, struct dd_session *session);
/* The next chunk, once that is answered. False if it takes another border to find one. */
bool chunker_next(struct chunker *chunker, const struct dd_session *session, struct chunk *chunk);
/* Hears how a chunk went. `rows` is what it held, or -1 if that is not known. */
void chunker_learn(struct chunker *chunker, const struct chunk *chunk, int64_t rows,
                   double seconds);
/* The size for the next chunk, after one of `size` rows took so long. */
int64_t chunker_adapt(int64_t size, double seconds, int64_t timeout_seconds);

#endif
