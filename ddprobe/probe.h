/* Takes each record through its connections, its claim, the comparison and out. */
#ifndef DDPROBE_PROBE_H
#define DDPROBE_PROBE_H

#include "ddprobe/claim.h"
#include "ddprobe/compare/standby.h"
#include "ddprobe/request.h"
#include "libcommon/catalog/table.h"
#include "libcommon/record/input.h"

/* Whoever runs several probes at once shows their progress and their results. */
struct supervisor {
    void (*tick)(void *context, const struct progress *progress);
    void (*take)(void *context, json_t *result);
    void *context;
};

/* What lasts from one record to the next. It points into itself, so it must not be copied. */
struct probe {
    const struct request *request;
    const struct supervisor *supervisor; /* may be NULL */
    struct dd_watch watch;
    struct dd_pool pool;
    struct dd_table tables[DD_SIDES];
    struct progress progress;
    struct standbys standbys;
    struct claims claims;
};

void probe_init(struct probe *probe, const struct request *request);
void probe_free(struct probe *probe);
dd_record_handler probe_record;

#endif
