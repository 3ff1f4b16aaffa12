/* The check `structure`: what the target has lost, besides rows. */
#ifndef DDPROBE_STRUCTURE_H
#define DDPROBE_STRUCTURE_H

#include "ddprobe/compare/compare.h"
#include "libcommon/catalog/features.h"
#include "libcommon/catalog/listing.h"

/* Both sides' structure of one schema, read once for all of its tables. Start it as {0}. */
struct survey {
    struct dd_structure side[DD_SIDES];
    bool is_read[DD_SIDES];  /* else each table asks for its own */
    struct dd_error failure; /* its `exit` is 0 without one */
};

/* Start it as {0}. */
struct losses {
    json_t *findings;        /* records, not yet given a `check` */
    json_t *advances;        /* see counters.h */
    json_t *unseen;          /* sentences on what a role or a connector could not show */
    struct dd_error failure; /* that cut the check short; its `exit` is 0 without one */
};

/* Whether it could serve an application, as a warehouse or a file does not. */
bool structure_suits_engine(const struct dd_session *session);
/* Whether the copy could be meant to take over, as a view or a table with a loader's own columns is
 * not. */
bool structure_suits_table(const struct dd_table tables[DD_SIDES]);

void survey_read(struct survey *survey, enum dd_side side, const char *schema,
                 struct dd_session *session);
void survey_free(struct survey *survey);

/* Checks the run's table, on its idle connections. `survey` may be NULL. `outage` is the connection
 * that the rows' comparison gave up on, or NULL. */
void structure_of_table(struct losses *losses, const struct run *run, const struct survey *survey,
                        const char *outage);
/* Checks the views, routines and sequences that the globs let through. */
void structure_of_schema(struct losses *losses, const struct survey *survey, const char *schema,
                         const struct dd_choice *choice);
/* How many of the findings are no gains. */
int64_t losses_count(const struct losses *losses);
void losses_free(struct losses *losses);

#endif
