/* Which alerts are news: the incidents that people have been told of, from one run to the next. */
#ifndef DDALERT_INCIDENT_H
#define DDALERT_INCIDENT_H

#include "ddalert/batch.h"
#include "ddalert/dispatch.h"

/*
 * Turns the batch's alerts into its messages, once, and remembers what they open and close. The
 * dispatcher's grouping must be known.
 */
void incidents_plan(struct batch *batch, struct dispatcher *dispatcher, const char *folder);

/* Forgets the incidents that were over before this failure, by the backend's word. */
void incidents_catch_up(const char *folder, const struct alert *failure);
/* Forgets that this failure was told, since its message was lost. */
void incidents_forget(const char *folder, const struct alert *failure);
/* Whether this PASS ends an incident, though the record is no recovery by itself. */
bool incident_ends_with(const char *folder, const struct alert *pass);
bool incident_of_outage_is_open(const char *folder, const char *connection);

#endif
