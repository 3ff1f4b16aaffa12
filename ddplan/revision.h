/* A row of sql/plan.sql, decoded: one revision, with what planning needs of its past. */
#ifndef DDPLAN_REVISION_H
#define DDPLAN_REVISION_H

#include <jansson.h>

#include "ddplan/schedule.h"
#include "libcommon/record/definition.h"

/* A slot that has an attempt, with the JSON that it was decoded from. */
struct known_slot {
    struct slot slot;
    const json_t *item;
};

/* Start it as {0}. It borrows from the row. */
struct revision {
    const json_t *row, *fields;
    struct dd_definition definition;
    struct schedule schedule;
    struct known_slot *windows; /* oldest first */
    size_t window_count;
    const struct known_slot *audit; /* the latest, or NULL */
};

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err);
void revision_free(struct revision *revision);

#endif
