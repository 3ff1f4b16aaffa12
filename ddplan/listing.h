/* What the backend holds, as records or as text. */
#ifndef DDPLAN_LISTING_H
#define DDPLAN_LISTING_H

#include "ddplan/ledger.h"

int print_definitions(const struct ledger *ledger, struct dd_error *err);
int print_history(const struct ledger *ledger, struct dd_error *err);
/* The failed attempts that close the selected checks' gates. */
int print_unresolved(const struct ledger *ledger, struct dd_error *err);
/* The same as rows of sql/unresolved.sql. A selection that matches no check is an error. */
json_t *ask_unresolved(const struct ledger *ledger, struct dd_error *err);
/* Prints a job, a result or an acceptance, on one line. */
void print_run(const json_t *record);

#endif
