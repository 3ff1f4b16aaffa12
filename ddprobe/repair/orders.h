/*
 * Puts a change's pieces together as statements. It is pure.
 *
 * The pieces are a JSON object, so that they can wait in a file: {label, edits, guards}. An edit is
 * {kind, rows, head, match, tail, tests, implied, keep, remove, restore}. Its conditions go between
 * `head` and `tail`. `match` picks its rows. Each test is [rows, the number expected], and `match`
 * implies the first so many. The last three displace it, as an update without a head must be.
 */
#ifndef DDPROBE_REPAIR_ORDERS_H
#define DDPROBE_REPAIR_ORDERS_H

#include <jansson.h>

#include "ddprobe/repair/plan.h"
#include "libcommon/connector/ddconnector.h"

struct order {
    const struct dd_dialect *dialect;
    const json_t *pieces;
    const struct tie *ties; /* one for each guard */
};

/* Changes that are made together go through each stage together. */
enum stage {
    STAGE_TEST,
    STAGE_KEEP,
    STAGE_DELETE,
    STAGE_UPDATE,
    STAGE_INSERT,
    STAGES,
};

/* Whether that edit's row is taken out and put back. */
bool order_displaces(const struct order *order, size_t edit);
/* The change on its own: one statement if it can be, and else all the stages. */
void order_add_alone(struct dd_buf *out, const struct order *order);
void order_add_stage(struct dd_buf *out, const struct order *order, enum stage stage,
                     bool is_first);
/* Appends the phrase and a newline, if the dialect has it. */
void order_add_phrase(struct dd_buf *out, const struct dd_dialect *dialect, enum dd_phrase phrase,
                      const char *first, const char *second);

#endif
