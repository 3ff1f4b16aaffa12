/*
 * Deals out one side's pass as chunks that take about a second each. Buckets add up across chunks,
 * so each side is cut in its own way, by its own index and collation.
 */
#ifndef DDPROBE_CHUNKS_H
#define DDPROBE_CHUNKS_H

#include "ddprobe/scan/axis.h"
#include "ddprobe/scan/cut.h"
#include "ddprobe/scan/sizer.h"

struct chunk {
    char *condition; /* the caller frees it; NULL for everything */
    bool on_axis; /* it is exactly the values from `low` to `high` of the layout's integer axis */
    int64_t low, high;
    struct span near; /* where on a joined layout's axis its rows lie; only a hint */
    int64_t size;     /* the rows that it was meant to hold */
    double fraction;  /* of the pass */
    double share;     /* of the table's partitions, that it may touch */
    int64_t first_page, end_page;
    int timeouts; /* of the larger chunks that it was cut from */
    double first_timeout_at;
};

/* How far the chunks have got along one column of the index. */
struct position {
    struct field field; /* the column paired with itself */
    char *from;         /* a constant; NULL at the start */
    bool after;         /* the rows that equal it are done too */
};

struct chunker {
    struct chunker *next;
    struct chunk whole; /* what it cuts up */
    struct extent extent;
    struct cut cut;
    struct position positions[CUT_COLUMNS_LIMIT];
    size_t depth;        /* the column being cut; each one before it equals its `from` */
    char *border;        /* the wire text of the last one found; NULL if there was none */
    bool border_is_from; /* by the column's own collation */
    int64_t size;        /* of the next chunk, in rows */
    bool dense;          /* unique integers with few gaps: borders need no query */
    int64_t at;          /* the next dense value, or the next page */
    double fraction;     /* of the pass, that has been dealt out */
    struct span rest;    /* `near`, of all that is yet to be dealt */
    bool done;
};

struct chunk chunk_of_all(const struct cut *cut);
/* It deals the whole pass, or else cuts up `whole`, into chunks of at most its `size` if it has
 * one. */
struct chunker *chunker_new(const struct extent *extent, const struct cut *cut,
                            const struct dd_session *idle, const struct chunk *whole);
/* Returns the next one. */
struct chunker *chunker_free(struct chunker *chunker);

/* Sets the next chunk's size, and sends the query for its end if it takes one. Says whether. */
bool chunker_prepare(struct chunker *chunker, int64_t size, struct dd_session *session);
/* The next chunk, once that is answered. False if it takes another border to find one. */
bool chunker_next(struct chunker *chunker, const struct dd_session *session, struct chunk *chunk);

#endif
