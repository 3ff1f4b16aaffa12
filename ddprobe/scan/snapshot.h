/* One side's connections, all seeing their table as it was at one moment. */
#ifndef DDPROBE_SNAPSHOT_H
#define DDPROBE_SNAPSHOT_H

#include "ddprobe/scan/connections.h"
#include "libcommon/catalog/table.h"

/* Set the first three; the rest start as zero. */
struct snapshot {
    struct connections *connections;
    enum dd_side side;
    const struct dd_table *table;

    bool held;
    bool fragile;      /* the server may end it early, as a standby does to go on replaying */
    char name[128];    /* by which other connections can share it; may be empty */
    int64_t pages;     /* of the table's longest part; 0 until counted, or if it has none to cut */
    char storage[128]; /* what those pages belong to */

    /* Of a fragile one. */
    char mark[32], replayed[64]; /* see DD_SQL_SNAPSHOT_MARKS */
    double replayed_at;
    bool yielded; /* it was let go early, since it held up replay */
};

/* These need the side's connections idle. A server that cannot oblige is no error. */
int snapshot_take(struct snapshot *snapshot, struct dd_error *err);
int snapshot_count_pages(struct snapshot *snapshot, struct dd_error *err);
/* Sets `holding` in each further connection's session that could join it. */
int snapshot_share(const struct snapshot *snapshot, struct dd_error *err);
/*
 * Between two chunks of pages on that idle connection: lets go of a fragile snapshot if replay has
 * come to a stand. A connection that is busy then lets go in its own turn.
 */
int snapshot_mind_replay(struct snapshot *snapshot, struct connection *connection,
                         struct dd_error *err);
/* Fails if the pages that were counted have been replaced since. */
int snapshot_release(struct snapshot *snapshot, struct dd_error *err);

#endif
