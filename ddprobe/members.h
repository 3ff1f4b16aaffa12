/* A check of the table "*", which stands for every table of a schema that has no check of its own.
 */
#ifndef DDPROBE_MEMBERS_H
#define DDPROBE_MEMBERS_H

#include "ddprobe/probe.h"

/*
 * Lists the tables for such a record, and appends to `queue` a record for each that is to be
 * compared now. The backend has jobs planned for the tables that it knows, so a claimed job adds
 * the new ones.
 */
int members_queue(struct probe *probe, const json_t *record, json_t *queue, struct dd_error *err);

#endif
