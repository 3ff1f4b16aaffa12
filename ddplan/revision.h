/* A row of sql/plan.sql, decoded: one revision, with what planning needs of its past. */
#ifndef DDPLAN_REVISION_H
#define DDPLAN_REVISION_H

#include <jansson.h>

#include "ddplan/schedule.h"
#include "libcommon/record/definition.h"

/* Start it as {0}. It borrows from the row. */
struct revision {
    const json_t *row, *fields;
    struct dd_definition definition;
    struct schedule schedule;
    struct slot *windows; /* oldest first */
    size_t window_count;
};

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err);
void revision_free(struct revision *revision);
/* Whether the latest attempt of an item of `slots`, `parts` or `running` is taken to be dead. */
bool is_abandoned(const json_t *item);

#endif
