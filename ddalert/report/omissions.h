/* What a result did not prove, in sentences. */
#ifndef DDALERT_REPORT_OMISSIONS_H
#define DDALERT_REPORT_OMISSIONS_H

#include <jansson.h>

/* A new array, empty only if every value of every row was compared exactly. */
json_t *omissions_of_table(const json_t *result);
/* The same for one window of a schedule, whose bounds and lag leave nothing out of the whole. */
json_t *omissions_of_schedule(const json_t *result);

#endif
