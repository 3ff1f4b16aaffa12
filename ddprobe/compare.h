/* One run, from the catalogs to the verdict. */
#ifndef DDPROBE_COMPARE_H
#define DDPROBE_COMPARE_H

#include "ddprobe/scan/connections.h"
#include "ddprobe/verdict.h"
#include "libcommon/record/job.h"

struct run {
    const struct dd_job *job;
    struct connections *connections;
    struct dd_table *tables;         /* one for each side; they may be kept from run to run */
    const struct listener *listener; /* may be NULL */
    const struct witness *witness;   /* may be NULL */
};

/* Whatever goes wrong becomes an ERROR in the verdict. */
void compare(const struct run *run, struct verdict *verdict);
/* Gives each side's statement, which the caller frees, in place of running it; or NULL if no
 * check reads rows. */
int compare_explain(const struct run *run, char *sql[DD_SIDES], struct dd_error *err);

#endif
