/* The modes that print work for the rest of the pipe. */
#ifndef DDPLAN_PLAN_H
#define DDPLAN_PLAN_H

#include "ddplan/ledger.h"

/* The results of abandoned runs; then the windows, oldest first; the audits; and news of gates. */
int print_plan(const struct ledger *ledger, struct dd_error *err);
/* The job of ledger->run, made so that it can be neither recorded nor sent. */
void print_inspection(const struct ledger *ledger);
/* An `acceptance` record for each FAIL that is to be waived. */
int print_acceptances(const struct ledger *ledger, struct dd_error *err);

#endif
