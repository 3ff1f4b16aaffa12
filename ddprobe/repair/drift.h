/* From the keys that one comparison found to be drift, to their changes in the script. */
#ifndef DDPROBE_REPAIR_DRIFT_H
#define DDPROBE_REPAIR_DRIFT_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/repair/script.h"

/* Start it as {0}. */
struct drift {
    struct noted_keys keys;
    bool has_missing, has_extra;
    uint64_t digest; /* of the keys, in any order */
};

/* What makes the search hand its differences over. */
struct listener drift_listener(struct drift *drift);
/* Leaves it empty. */
void drift_free(struct drift *drift);

/* `excluded` lists the columns that the command line itself left out. */
int drift_write(struct script *script, struct chapter *chapter, const struct reader *reader,
                const struct drift *drift, const json_t *excluded, struct dd_error *err);

#endif
