/* A verdict as a `result` record. */
#ifndef DDPROBE_RESULT_H
#define DDPROBE_RESULT_H

#include "ddprobe/compare/verdict.h"

/* `record` is the job or definition that was run. */
json_t *result_record(const struct verdict *verdict, const json_t *record);
/* The results of a table that was never compared. Their connections are already safe to print. */
json_t *result_of_absent_table(const json_t *definition, const char *why);
json_t *result_of_error(const json_t *definition, const struct dd_error *err);

/* Says when the work began, and which version did it. */
void result_stamp(json_t *result, dd_instant started_at);
/* Appends to the list "notes" or "warnings", unless the sentence is NULL. */
void result_add_sentence(json_t *result, const char *list, const char *sentence);
/* Whether the rows fail, and for no reason but those that were found. Structure is left aside. */
bool result_is_all_rows(const json_t *result);

#endif
