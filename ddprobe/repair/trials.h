/* Puts rows to one constraint of the target, without writing them. Its session must be idle. */
#ifndef DDPROBE_REPAIR_TRIALS_H
#define DDPROBE_REPAIR_TRIALS_H

#include "ddprobe/repair/subject.h"

/* So many rows go into one query. */
enum {
    SURVEY_ROWS = 200,
    SURVEY_BYTES = 512 * 1024,
};

/* The rows of the target that have one value, and that an exclusion keeps a new row away from. */
struct obstacle {
    uint64_t value;
    int64_t stock;
};

/* One row, put to one constraint. */
struct trial {
    char *row;        /* a value for each of the constraint's columns, each after a comma */
    bool is_repeated; /* several such rows are written */

    bool found;     /* the constraint applies to the row; of a check, the row fails it */
    uint64_t value; /* the same for all values that the target calls equal */
    int64_t stock;  /* the searched rows that have the value now, if they were counted */
    char *error;    /* why the target could not tell, or NULL */

    /* Of an exclusion, which counts these in place of the above. */
    struct dd_buf obstacles;
    bool has_rival; /* it conflicts with another new row */
};

int trials_run(const struct subject *subject, const struct constraint *constraint,
               struct trial *trials, size_t count, bool counts, struct dd_error *err);
/* Sets `has_rival` by the rows of `earlier`, from trials_as_table(); or else by each other. */
int trials_find_rivals(const struct subject *subject, const struct constraint *exclusion,
                       struct trial *trials, size_t count, const char *earlier,
                       struct dd_error *err);
void trial_free(struct trial *trial);

/* The rows that are not known to be turned down, as what follows a FROM. The caller frees it. */
char *trials_as_table(const struct subject *subject, const struct constraint *constraint,
                      const struct trial *trials, size_t count);
/* The condition that a searched row has these values, one for each part. The caller frees it. */
char *holds_values(const struct constraint *constraint, const json_t *values);
uint64_t hash_on(uint64_t hash, const char *text);

#endif
