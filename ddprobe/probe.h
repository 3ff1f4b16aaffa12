/* One job: its connections, its claim and its comparison. */
#ifndef DDPROBE_PROBE_H
#define DDPROBE_PROBE_H

#include "ddprobe/claim.h"
#include "ddprobe/compare/compare.h"
#include "ddprobe/output/rows.h"
#include "ddprobe/repair/repair.h"
#include "ddprobe/request.h"
#include "ddprobe/structure/structure.h"
#include "ddprobe/suggest/suggest.h"
#include "libcommon/catalog/table.h"

/* What one worker keeps from one job to the next. */
struct probe {
    const struct request *request;
    struct repair *repair; /* shared by all workers; NULL without --repair-sql */
    struct dd_pool pool;
    struct dd_table tables[DD_SIDES];
    struct progress progress;
    struct claims claims;
    json_t *fitted; /* see fit_definition() */
    struct suggestion suggestion;
    const struct survey *survey; /* of the next table's schema, or NULL */
};

/* What there is to print of a job. Start it as {0}. It borrows from the job's record. */
struct outcome {
    json_t *result; /* NULL if nothing was to be compared, or its outage is already reported */
    struct losses losses;
    struct row_printer rows;
};

void probe_init(struct probe *probe, const struct request *request, const struct dd_watch *watch);
void probe_free(struct probe *probe);
/* Whether an earlier job could not make one of these connections. */
bool probe_is_down(const struct probe *probe, const char *const connections[DD_SIDES]);
/* Changes the record as the request says, and runs it. --explain and --suggest have no outcome. */
int probe_job(struct probe *probe, json_t *record, struct outcome *outcome, struct dd_error *err);

void outcome_free(struct outcome *outcome);

#endif
