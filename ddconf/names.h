/* Names of tables and columns: their case, their parts, and which of them are compared. */
#ifndef DDCONF_NAMES_H
#define DDCONF_NAMES_H

#include <jansson.h>
#include <stdbool.h>

enum name_case {
    CASE_KEPT,
    CASE_LOWER,
    CASE_UPPER,
};

/* A new string. As in the loaders, case is Unicode's, whatever the locale. */
char *names_fold(const char *name, enum name_case wanted);
/* The name that a loader gives a schema or table, as a new string. Double quotes keep it as it is.
 */
json_t *names_as_loaded(const char *name, enum name_case wanted, bool is_table);
/* A new array of the parts of a.b."c.d", folding those without quotes; NULL when malformed. */
json_t *names_split(const char *path, enum name_case wanted);

/* A new set of `names`, which may be NULL, in which case does not count. */
json_t *names_set(const json_t *names);
bool names_set_has(const json_t *set, const char *name);
/* Takes exclude_columns out of a list of compare_columns; beside "*" it stays a field. */
void names_apply_exclusions(json_t *fields);

#endif
