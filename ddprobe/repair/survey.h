/* Asks the target what its constraints make of some changes. Its session must be idle. */
#ifndef DDPROBE_REPAIR_SURVEY_H
#define DDPROBE_REPAIR_SURVEY_H

#include "ddprobe/repair/change.h"

/* So many rows go into one query. */
enum {
    SURVEY_ROWS = 200,
    SURVEY_BYTES = 512 * 1024,
};

/* One row, put to one constraint. */
struct trial {
    char *row; /* a value for each of the constraint's columns, each after a comma */

    bool found;     /* the constraint applies to the row; of a check, the row fails it */
    uint64_t value; /* the same for all values that the target calls equal */
    int64_t stock;  /* the searched rows that have the value now, if they were counted */
    char *error;    /* why the target could not tell, or NULL */
};

int trials_run(const struct subject *subject, const struct constraint *constraint,
               struct trial *trials, size_t count, bool counts, struct dd_error *err);
void trial_free(struct trial *trial);

/* Gives each change that is not refused its ties and their guards, or a refusal. */
int survey_changes(struct change *changes, size_t count, struct dd_error *err);

#endif
