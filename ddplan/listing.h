/* What the backend holds, as records or as text. */
#ifndef DDPLAN_LISTING_H
#define DDPLAN_LISTING_H

#include "ddplan/ledger.h"

int print_definitions(const struct ledger *ledger, struct dd_error *err);
int print_history(const struct ledger *ledger, struct dd_error *err);
/* Prints a job or a result, on one line. */
void print_run(const json_t *record);

#endif
