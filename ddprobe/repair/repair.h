/* --repair-sql: prints one script that would make the target's rows agree. It runs none of it. */
#ifndef DDPROBE_REPAIR_H
#define DDPROBE_REPAIR_H

#include "ddprobe/compare/compare.h"
#include "ddprobe/repair/drift.h"
#include "ddprobe/structure/structure.h"

/* What all the tables of a run share. Start it as {SCRIPT_EMPTY, excluded}. */
struct repair {
    struct script script;
    const json_t *excluded; /* the columns that --exclude names */
};

/*
 * Takes what drift_listener() heard of a comparison that is closed, and whose sessions are idle.
 * Whatever goes wrong becomes an ERROR in its verdict.
 */
void repair_add(struct repair *repair, struct comparison *comparison, struct drift *drift);
/* Makes the script advance the counters that were found behind. The target's session is idle. */
void repair_add_counters(struct repair *repair, const struct losses *losses,
                         const struct dd_session *target);
/* Says, after a table's result, what no statement will mend, and raises the exit status for it. */
void repair_remark(const json_t *result);
/* Likewise for the structure of a table or a schema. */
void repair_remark_on_losses(const char *check, const struct losses *losses);
/* Prints the script, and raises the exit status if it leaves anything unrepaired. */
int repair_print(struct repair *repair, struct dd_error *err);
void repair_free(struct repair *repair);

#endif
