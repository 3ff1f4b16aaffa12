/* Holds a replica against the log of the primary that its connection's settings name. */
#ifndef DDPROBE_PRIMARY_H
#define DDPROBE_PRIMARY_H

#include "libcommon/connector/session.h"
#include "libcommon/time/instant.h"

struct primary_answer {
    enum {
        PRIMARY_NOT_ASKED,
        PRIMARY_UNREACHABLE,
        PRIMARY_INCOMPARABLE, /* the two logs have no position in common that the roles can see */
        PRIMARY_AHEAD,
        PRIMARY_REPLAYED,
    } finding;
    char grant[64]; /* that the primary's role lacks; may be empty */
    char why[512];  /* it is unreachable */
};

bool primary_is_named(const struct dd_session *replica);
/*
 * Finds whether the replica has replayed a position that the primary was at after `due`, which must
 * be in the past. The object `positions` keeps what each primary said, so that it is seldom asked.
 */
int primary_compare(json_t *positions, struct dd_session *replica, dd_instant due,
                    struct primary_answer *answer, struct dd_error *err);

#endif
