/* The modes that print jobs. */
#ifndef DDPLAN_PLAN_H
#define DDPLAN_PLAN_H

#include "ddplan/ledger.h"

/* The results of abandoned runs, then each selected check's jobs, oldest first. */
int print_plan(const struct ledger *ledger, struct dd_error *err);
int print_inspection(const struct ledger *ledger, struct dd_error *err);

#endif
