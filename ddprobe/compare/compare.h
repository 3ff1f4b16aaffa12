/* One run, from the catalogs to the verdict. */
#ifndef DDPROBE_COMPARE_H
#define DDPROBE_COMPARE_H

#include "ddprobe/compare/verdict.h"
#include "ddprobe/scan/connections.h"
#include "ddprobe/scan/scope.h"
#include "libcommon/record/job.h"

/* Is handed a run's scope, and each side's first session while that is idle. */
struct scope_visitor {
    int (*visit)(void *context, const struct scope *scope,
                 struct dd_session *const sessions[DD_SIDES], struct dd_error *err);
    void *context;
};

struct run {
    const struct dd_job *job;
    struct connections *connections;
    struct dd_table *tables;         /* one for each side; they may be kept from run to run */
    const struct listener *listener; /* may be NULL */
    const struct witness *witness;   /* may be NULL */
    const struct scope_visitor *afterwards; /* once the rows are judged; may be NULL */
};

/* Whatever goes wrong becomes an ERROR in the verdict. */
void compare(const struct run *run, struct verdict *verdict);
/* Visits the scope in place of comparing, unless the schema leaves no rows to compare. */
int compare_visit_scope(const struct run *run, const struct scope_visitor *visitor,
                        struct dd_error *err);
/* Gives each side's statement, which the caller frees, in place of running it; or NULL if no
 * check reads rows. */
int compare_explain(const struct run *run, char *sql[DD_SIDES], struct dd_error *err);

#endif
