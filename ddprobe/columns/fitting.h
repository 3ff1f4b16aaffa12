/* The options that name columns apply to each table of a schema that has those columns. */
#ifndef DDPROBE_FITTING_H
#define DDPROBE_FITTING_H

#include "libcommon/catalog/table.h"

/*
 * Removes from a definition what it says of columns that the tables lack. The names that do apply
 * become keys of `fitted`. This and the next two append sentences for the result to `notes`.
 */
void fit_definition(json_t *definition, const struct dd_table tables[DD_SIDES], json_t *fitted,
                    json_t *notes);
/* For a copy that is not meant to take over. */
void fit_without_structure(json_t *definition, json_t *notes);
/* Names the target's columns that no column of the source is compared with. */
void note_unpaired_columns(const struct dd_definition *definition,
                           const struct dd_table tables[DD_SIDES],
                           struct dd_session *const sessions[DD_SIDES], json_t *notes);
/* Warns of each column that the definition names and no table had. */
void warn_of_unfitted(const json_t *definition, const json_t *fitted);

#endif
