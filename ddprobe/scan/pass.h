/* One pass over a whole table, for a question that no index can answer. */
#ifndef DDPROBE_PASS_H
#define DDPROBE_PASS_H

#include "ddprobe/method.h"

struct pass {
    bool sides[DD_SIDES];
    const struct layout *layout; /* tells the key's range, if that is known; may be NULL */
    /* Sends the statement for one chunk, which is NULL for the whole table. */
    void (*send)(void *context, struct connection *connection, const struct chunk *chunk);
    void *context;
};

int pass_run(const struct reader *reader, const struct pass *pass, struct dd_error *err);

#endif
