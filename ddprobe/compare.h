/* One run, from the catalogs to the verdict. */
#ifndef DDPROBE_COMPARE_H
#define DDPROBE_COMPARE_H

#include "ddprobe/verdict.h"

/*
 * Both take a comparison that has its job, pace and connected lanes. The tables are described
 * into `tables`, which may be kept from run to run.
 */

/* Whatever goes wrong becomes an ERROR in the verdict. `printer` may be NULL. */
void compare(struct comparison *comparison, struct dd_table tables[DD_SIDES],
             struct row_printer *printer, struct verdict *verdict);
/* Reports each side's aggregate query instead of running it. */
int compare_explain(struct comparison *comparison, struct dd_table tables[DD_SIDES],
                    struct verdict *verdict, struct dd_error *err);

#endif
