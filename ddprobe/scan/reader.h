/* Chooses how each side's rows are hashed, and tests the servers for it. */
#ifndef DDPROBE_READER_H
#define DDPROBE_READER_H

#include "ddprobe/scan/method.h"

/* Free it even after a failure. */
int reader_make(struct reader *reader, const struct scope *scope, struct connections *connections,
                struct dd_error *err);
void reader_free(struct reader *reader);
/* A copy that reads on each side's first connection alone. It lives as long as `storage`. */
struct reader reader_on_one_connection(const struct reader *reader, struct connections *storage);
/* "client" if either side streams, else "server". */
const char *reader_name(const struct reader *reader);
/* After a long scan between engines, tells a person at a terminal of the faster method. */
void reader_hint_at_client(const struct reader *reader, const struct totals totals[DD_SIDES]);
/* Waits, and tests again any connection that had to be made anew. */
int reader_pause(const struct reader *reader, double seconds, struct dd_error *err);

#endif
