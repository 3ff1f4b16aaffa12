/* When the watch takes its next look, and when it ends. */
#ifndef DDPROBE_PATIENCE_H
#define DDPROBE_PATIENCE_H

#include "ddprobe/scan/method.h"
#include "libcommon/catalog/ask.h"

#define QUIET_SECONDS 1.0

enum sign {
    SIGN_SOURCE_CHANGED,
    SIGN_TARGET_CHANGED,
    SIGN_RECENT_STAMP,
    SIGN_REPLICA_AT_WORK,
};

/* Each time that is a double is by dd_clock(). */
struct patience {
    const struct reader *reader;
    double seconds;   /* that a watch may last; 0 for a single look */
    bool needs_signs; /* of life, or it ends early; the user named no length */
    bool saw_life;    /* at any time in this comparison */
    bool has_turn;    /* to read; see patience.c */

    dd_instant began_at; /* when this watch did; its suspects had been read by then */
    double deadline, last_sign;
    int64_t looks;    /* that this watch has finished */
    double looked_at; /* when the latest began */
    double pause;     /* before it */
    bool saw_change;  /* in it */

    /* If the source is a replica that is behind: what it has replayed. Else DD_NO_INSTANT. */
    dd_instant source_through;
    struct dd_replication source;   /* with the position that the target is to apply */
    bool source_has_moved_on;       /* since that position was taken */
    const char *target_may_deliver; /* why more may come from its replication, or NULL */
};

/* The longest that the definition lets anything be watched. */
double patience_seconds(const struct dd_definition *definition);

struct patience patience_make(const struct reader *reader);
void patience_free(struct patience *patience);
/* Starts a watch, whose first look follows at once. */
int patience_begin(struct patience *patience, struct dd_error *err);
/* Must follow that, however it went. */
void patience_end(struct patience *patience);
void patience_saw(struct patience *patience, enum sign sign);
/* Whether the latest look was the last. Ask once its signs are in. */
bool patience_is_over(const struct patience *patience);
/* Waits until the next look is due. One that is `cheap` reads through indexes. */
int patience_wait(struct patience *patience, bool cheap, struct dd_error *err);

/* In the look that meets the deadline, the middle of the watch; in any other, INFINITY. */
double patience_lately(const struct patience *patience);
/* Whether the user asked for a wait, or the table has shown life. */
bool patience_expects_lag(const struct patience *patience);

#endif
