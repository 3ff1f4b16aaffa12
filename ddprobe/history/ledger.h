/*
 * A comparison, with what only the ledger can add to it: knowledge of earlier runs (stall.h and
 * fingerprints.h), and the start of a first window (overlap.h). A job that has no past is simply
 * compared.
 */
#ifndef DDPROBE_LEDGER_H
#define DDPROBE_LEDGER_H

#include "ddprobe/compare/compare.h"
#include "ddprobe/history/audit.h"
#include "ddprobe/history/stall.h"

/* What one run has learned besides its verdict. Start it as {0}. */
struct ledger {
    struct dd_job job; /* as it is really compared */
    struct verdict *verdict;
    struct stall stall;
    struct audit audit;
    bool starts_at_overlap;
};

/* As compare(). `record` is what the run's job was decoded from. */
void ledger_compare(struct ledger *ledger, const struct run *run, const json_t *record,
                    struct claims *claims, struct verdict *verdict);
void ledger_annotate(const struct ledger *ledger, json_t *result);
void ledger_free(struct ledger *ledger);

#endif
