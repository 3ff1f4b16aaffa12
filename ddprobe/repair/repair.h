/* --repair-sql: prints the statements that would make the target's rows agree. It runs none. */
#ifndef DDPROBE_REPAIR_H
#define DDPROBE_REPAIR_H

#include "ddprobe/diff/finding.h"
#include "ddprobe/diff/lookup.h"

/* Set `excluded`, and start the rest as 0. */
struct repair {
    const json_t *excluded; /* the columns that --exclude names */

    struct noted_keys keys;
    struct spool *script;
    int64_t repaired, refused; /* keys */
    bool withholds_deletes;
};

/* What makes the search hand its differences to the repair. */
struct listener repair_listener(struct repair *repair);
/* Prints the SQL after the result, and raises the exit status if it leaves anything unrepaired. */
int repair_print(const struct repair *repair, const json_t *result, struct dd_error *err);
void repair_free(struct repair *repair);

#endif
