/*
 * Under `group: check` or `group: tap`, the failures of one check or tap become one message, and so
 * do its recoveries. Such a message is a saved alert like any other, with the span of the windows,
 * the totals of the rows, the reason of the latest FAIL, and
 *
 *   group: {by, failed, errors, recovered, accepted, checks, names}
 *
 * where `checks` counts the checks and `names` lists the first few.
 */
#ifndef DDALERT_GROUP_H
#define DDALERT_GROUP_H

#include "ddalert/alert.h"

bool grouping_is_on(const char *grouping);
/* The check, or tap:ID. The caller frees it. */
char *group_subject(const struct alert *alert, const char *by);
/*
 * Adds a saved alert to its group's message in `messages`, which is made if need be. `counted`
 * has each check that has been counted in a message.
 */
void group_add(json_t *messages, json_t *counted, json_t *saved, const char *by);

#endif
