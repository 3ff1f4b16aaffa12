/* Some loaders never remove a row from the target, and mark it as deleted or superseded instead. */
#ifndef DDPROBE_MARKS_H
#define DDPROBE_MARKS_H

#include "ddprobe/columns/pairing.h"

/* What a mark holds in a row that is live. NULL always counts as live. */
enum live_value {
    LIVE_NULL,
    LIVE_FALSE,
    LIVE_TRUE,
    LIVE_OPEN_ENDED, /* NULL, or a time in the year 9999 */
    LIVE_UNLESS_D,   /* anything but D, for delete */
};

struct mark {
    const struct dd_column *column; /* the target's */
    enum live_value live;
    bool in_words; /* it may spell out true and false */
};

enum {
    MARKS_LIMIT = 10
};

struct marks {
    struct mark each[MARKS_LIMIT];
    size_t count;
};

/* The target's columns that act as marks in this comparison. */
struct marks marks_find(const struct dd_definition *definition, const struct pairing *pairing,
                        const struct dd_table tables[DD_SIDES]);
/* The condition, on the target's idle session, that the mark lets a row live. The caller frees it.
 */
char *mark_condition(const struct mark *mark, const struct dd_session *session);
/* A sentence for the result. The caller frees it. */
char *mark_note(const struct mark *mark);

#endif
