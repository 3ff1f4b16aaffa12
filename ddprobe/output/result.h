/* A verdict as a `result` record. */
#ifndef DDPROBE_RESULT_H
#define DDPROBE_RESULT_H

#include "ddprobe/verdict.h"

/* `record` is the job or definition that was run. */
json_t *result_record(const struct verdict *verdict, const json_t *record);

#endif
