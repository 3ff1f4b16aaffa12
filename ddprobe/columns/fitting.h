/* The options that name columns apply to each table of a schema that has those columns. */
#ifndef DDPROBE_FITTING_H
#define DDPROBE_FITTING_H

#include "libcommon/catalog/table.h"

/*
 * Removes from a definition what it says of columns that the tables lack. The names that do apply
 * become keys of `fitted`. Returns a note for the result, which the caller frees, or NULL.
 */
char *fit_definition(json_t *definition, const struct dd_table tables[DD_SIDES], json_t *fitted);
/* Warns of each column that the definition names and no table had. */
void warn_of_unfitted(const json_t *definition, const json_t *fitted);

#endif
