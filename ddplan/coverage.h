/* ddplan --coverage: the watermarks, and the gate that they make. */
#ifndef DDPLAN_COVERAGE_H
#define DDPLAN_COVERAGE_H

#include "ddplan/ledger.h"

/* Raises the exit status to 1 for a check that is blocked, stale or has never passed. */
int print_coverage(const struct ledger *ledger, struct dd_error *err);

#endif
