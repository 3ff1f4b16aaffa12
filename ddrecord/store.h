/* ddrecord as a filter. */
#ifndef DDRECORD_STORE_H
#define DDRECORD_STORE_H

#include "libcommon/record/input.h"

/*
 * Stores the results that wait in the spool, and then each acceptance and each result with a
 * run_id. Passes every record on, stored or not, except a `gate` that is no news.
 */
void store_results(struct dd_input *input, const char *config);

#endif
