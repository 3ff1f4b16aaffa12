/* Text in aligned columns. */
#ifndef DDPLAN_TABLE_H
#define DDPLAN_TABLE_H

#include <jansson.h>

/* Appends a row to `table`, an array. A NULL cell shows as a dash. */
void table_add(json_t *table, const char *const *cells, size_t count);
/* Cells are made safe for a terminal. */
void table_print(const json_t *table);

#endif
