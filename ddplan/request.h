/* ddplan's command line. */
#ifndef DDPLAN_REQUEST_H
#define DDPLAN_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

#include "libcommon/core/error.h"
#include "libcommon/time/instant.h"

enum mode {
    MODE_DUE,
    MODE_FORCE,
    MODE_AUDIT,
    MODE_REMEDIATE,
    MODE_BLOCKING,
    MODE_INSPECT,
    MODE_LIST,
    MODE_HISTORY,
    MODE_COVERAGE,
    MODE_ACCEPT,     /* --accept, with --run-id or --blocking */
    MODE_UNRESOLVED, /* --blocking without a reference */
    MODE_COUNT,
};

struct request {
    enum mode mode;
    const char *config;
    const char *target, *tap, *check; /* NULL: any */
    const char *run_prefix;           /* the run to remediate, accept or inspect, as it was typed */
    const char *reference;
    bool versioned; /* retired revisions too */
    bool backfill;
    bool prometheus;
    dd_instant now;                              /* DD_NO_INSTANT: the backend's clock */
    dd_instant since;                            /* DD_NO_INSTANT: all history */
    int64_t stale_after, max_age, max_audit_age; /* seconds; -1 when not given */
};

/* Also chooses the output's format. */
int request_parse(struct request *request, int argc, char **argv, struct dd_error *err);

#endif
