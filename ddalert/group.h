/*
 * From a batch's alerts to the messages that are sent. By default each alert is a message. Under
 * `group: check` or `group: tap`, the failures of one check or tap become one message, and so do
 * its recoveries. Such a message is a saved alert like any other, with the span of the windows, the
 * totals of the rows, the reason of the latest FAIL, and
 *
 *   group: {by, failed, errors, recovered, accepted, checks, names}
 *
 * where `checks` counts the checks and `names` lists the first few.
 */
#ifndef DDALERT_GROUP_H
#define DDALERT_GROUP_H

#include "ddalert/batch.h"

bool grouping_is_on(const char *grouping);
/* Marks in the spool which checks the batch leaves failing. Call it once for a batch. */
void group_mark_failing(const struct batch *batch, const char *grouping, const char *folder);
/* A new object of saved alerts, in the order for sending. Their keys stay the same from run to run.
 */
json_t *group_messages(const struct batch *batch, const char *folder);

#endif
