/*
 * The tables that one side of a run will describe, in their order. A describe that finds its table
 * here also reads the next few, so that most need no round trip. Several threads may share one.
 */
#ifndef DD_AGENDA_H
#define DD_AGENDA_H

#include "libcommon/catalog/table.h"

struct dd_agenda *dd_agenda_new(void);
/* Add every name before the first describe. They are borrowed, and spelled as in the catalog. */
void dd_agenda_add(struct dd_agenda *agenda, struct dd_table_name name);
void dd_agenda_free(struct dd_agenda *agenda);

/* The rest serves catalog.c. An agenda may be NULL. */

/* Moves the table into `table`, which is empty, if it was read ahead only a moment ago. */
bool dd_agenda_take(struct dd_agenda *agenda, const struct dd_table_name *name,
                    struct dd_table *table);
/* Lists some of the tables after this one that nobody is reading, and returns how many. */
size_t dd_agenda_claim(struct dd_agenda *agenda, const struct dd_table_name *name,
                       struct dd_table_name *next, size_t limit);
/* Takes over a table that was claimed and read, and leaves `table` empty. */
void dd_agenda_keep(struct dd_agenda *agenda, const struct dd_table_name *name,
                    struct dd_table *table);

#endif
