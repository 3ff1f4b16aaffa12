/*
 * Sends a method's statement so that its answer counts only if the statement completes. Until then
 * the answer is the connection's draft. A statement that is cut short can therefore be sent again,
 * and no row is counted twice. A row handler runs afterwards, on the caller's thread.
 */
#ifndef DDPROBE_DRAFT_H
#define DDPROBE_DRAFT_H

#include "ddprobe/scan/method.h"

void draft_totals(const struct reader *reader, struct connection *connection,
                  const struct totals_request *request);
void draft_rows(const struct reader *reader, struct connection *connection,
                const struct rows_request *request);

#endif
