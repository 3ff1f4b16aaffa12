/*
 * Signs that a timestamp column holds local time. Such a column is read as UTC unless source_zone
 * is set, so its rows would fall into windows that are hours off, or already checked.
 */
#ifndef DDPREFLIGHT_CLOCK_H
#define DDPREFLIGHT_CLOCK_H

#include "libcommon/catalog/table.h"

/* Each fails only if the connection is lost. A server that cannot say gives no sign. */

/* The server's own zone, which the caller frees; or NULL if that is UTC. */
int clock_local_zone(struct dd_session *session, char **zone, struct dd_error *err);
/* Without an index on the column, this reads the whole table. */
int clock_has_future_rows(struct dd_session *session, const struct dd_table *table,
                          const struct dd_column *timestamp, bool *found, struct dd_error *err);

#endif
