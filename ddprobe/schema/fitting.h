/* The options that name columns apply to each table of a schema that has those columns. */
#ifndef DDPROBE_FITTING_H
#define DDPROBE_FITTING_H

#include "ddprobe/probe.h"

/* Start it as {0}. */
struct fitted {
    struct request request; /* owns its `changes`, and borrows the rest */
    char *note;             /* for the table's result, or NULL */
};

/*
 * Copies the request without what it says of columns that the table lacks. The names that
 * do apply become keys of `used_names`, which is changed only while the output is held.
 */
void fit_request(struct fitted *fitted, const struct request *request, struct probe *probe,
                 const struct dd_table_name tables[DD_SIDES], json_t *used_names);
void fitted_free(struct fitted *fitted);
/* Warns of each column that the options name and no table had. */
void warn_of_unused_names(const struct request *request, const json_t *used_names);

#endif
