/*
 * ddalert --report: one page from a stream of records.
 *
 * evidence.c reads the stream into a list of entries, one for each table or scheduled check.
 * conclusion.c judges them, and sections.c lays them out through markup.h, in either format.
 */
#ifndef DDALERT_REPORT_H
#define DDALERT_REPORT_H

#include "libcommon/record/input.h"

/*
 * Reads all the input, replaces the file in one step, and raises the exit status to match. The
 * verdict is said on standard error too, unless all is well and `always_say` is false.
 */
int report_write(const char *path, bool always_say, struct dd_input *input, struct dd_error *err);

#endif
