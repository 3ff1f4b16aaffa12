/* One comparison, from the catalogs to the verdict. */
#ifndef DDPROBE_COMPARE_H
#define DDPROBE_COMPARE_H

#include "ddprobe/compare/tally.h"
#include "ddprobe/compare/verdict.h"
#include "ddprobe/scan/method.h"
#include "libcommon/record/job.h"

/* What is to be compared. */
struct run {
    const struct dd_job *job;
    struct connections *connections;
    struct dd_table *tables;         /* one for each side; they may be kept from run to run */
    const struct listener *listener; /* may be NULL */
    bool has_ledger;                 /* a later run will look at undated rows again */
    bool keeps_differences;          /* in the tally, with digests that every run would give */
};

/* Start it as {0}. It points into itself, so it must not be copied. */
struct comparison {
    struct run run;
    double began;       /* by dd_clock() */
    double busy_before; /* what run_source_seconds() gave then */
    struct verdict verdict;
    struct pairing pairing;
    bool is_one_table; /* on both sides, which is a mistake in usage */
    bool has_scope;    /* the schema left rows to compare, and nothing has failed */
    struct scope scope;
    struct reader reader;
    struct tally tally;
};

/* These three are called in order. Whatever goes wrong in them becomes an ERROR in the verdict. */

/* Reads the catalogs, and settles what is to be read. */
void comparison_open(struct comparison *self, const struct run *run);
/* In its place, for a run that must not begin. */
void comparison_refuse(struct comparison *self, const struct run *run, const struct dd_error *why);
void compare(struct comparison *self);
/* Lets the listener finish, and gathers the links' notes. */
void comparison_close(struct comparison *self);

void comparison_free(struct comparison *self);
/* Whether a row is known only by its values. */
bool comparison_key_is_row(const struct comparison *self);
/* That side's first session, which is idle between the calls above. */
struct dd_session *run_session(const struct run *run, enum dd_side side);
/* For how long the source's sessions have kept it busy, in this run and all before it. */
double run_source_seconds(const struct run *run);

/*
 * For a comparison that is open: each side's statement, which the caller frees, in place of running
 * it; or NULL if no check reads rows.
 */
int compare_explain(struct comparison *self, char *sql[DD_SIDES], struct dd_error *err);

#endif
