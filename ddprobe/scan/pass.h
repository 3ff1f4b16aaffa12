/* One pass over a table or a window, on either side or both at once, in short statements. */
#ifndef DDPROBE_PASS_H
#define DDPROBE_PASS_H

#include "ddprobe/scan/method.h"

/* How one statement for a chunk went. */
struct chunk_outcome {
    int64_t rows;
    double seconds;       /* with those that it took to find the chunk's border */
    double fraction_done; /* of that side, with this chunk */
};

struct pass {
    bool sides[DD_SIDES];
    const struct layout *layout; /* tells the key's range, if that is known; may be NULL */
    bool in_window;              /* as in the selections that it sends */
    /* If it reads only these buckets, which hold about so many rows. */
    const struct bucket_set *within;
    int64_t rows_within;
    const struct share *pages; /* if set, it reads only these, in no snapshot */
    struct cut *cuts;          /* if set, it is told how each side was cut */

    /* Sends the statement for one chunk. To be sent again after a blip, it needs a draft. */
    void (*send)(void *context, struct connection *connection, const struct chunk *chunk);
    /*
     * For a pass whose statements account for every row of their chunks; else NULL. It hears how
     * each went, and may send another for the same chunk.
     */
    int (*finish)(void *context, struct connection *connection, const struct chunk *chunk,
                  struct chunk_outcome outcome, struct dd_error *err);
    /* For a pass that gathers totals: forgets a side's, since it is to be read again. */
    void (*forget)(void *context, enum dd_side side);
    void *context;
};

int pass_run(const struct reader *reader, const struct pass *pass, struct dd_error *err);

#endif
