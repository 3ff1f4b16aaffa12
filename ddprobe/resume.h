/* What an earlier run's output shows to have passed, for --resume. */
#ifndef DDPROBE_RESUME_H
#define DDPROBE_RESUME_H

#include "libcommon/record/definition.h"

/*
 * Returns a new object that holds the file's results and parts. If `connections` are given, it
 * refuses a file that speaks of others.
 */
json_t *resume_load(const char *path, const char *const connections[DD_SIDES],
                    struct dd_error *err);
/*
 * A new array of the results that still stand for the record's table: one for all of it, or some
 * parts that do not overlap. It refuses if they are of another comparison.
 */
json_t *resume_passed(const json_t *earlier, const json_t *record, struct dd_error *err);

#endif
