/* The records that planning emits. */
#ifndef DDPLAN_JOBS_H
#define DDPLAN_JOBS_H

#include <jansson.h>

#include "ddplan/schedule.h"
#include "libcommon/record/definition.h"

/* A row of sql/plan.sql, decoded. Its pointers are borrowed from that row, the spans aside. */
struct revision {
    const json_t *identity, *slots;
    const char *now;
    struct dd_definition definition;
    struct schedule schedule;
};

int revision_decode(const json_t *row, struct revision *revision, struct dd_error *err);
void revision_free(struct revision *revision);
/* Decodes an item of `slots`. */
int slot_decode(const json_t *item, struct slot *slot, struct dd_error *err);

/* These two lack only a run_id. */
json_t *first_job(const struct revision *revision, dd_instant slot, enum trigger trigger);
json_t *next_job(const struct revision *revision, const json_t *item, enum trigger trigger,
                 const char *reference);
int add_run_id(json_t *job, struct dd_error *err);

/* The ERROR result that retires the slot's abandoned attempt; NULL when there is none. */
json_t *abandoned_result(const json_t *identity, const json_t *item);

#endif
