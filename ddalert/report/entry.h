/* What the page says of one table: its one result, or all the recorded runs of one revision. */
#ifndef DDALERT_REPORT_ENTRY_H
#define DDALERT_REPORT_ENTRY_H

#include "ddalert/report/samples.h"
#include "ddalert/report/timeline.h"
#include "libcommon/record/definition.h"

enum {
    UNKNOWN = -1
};

/* Strings are owned, and NULL where the records do not say. */
struct entry {
    char *name;
    enum state state;
    char *connection[DD_SIDES];
    char *target_table; /* only if it is not named as the source is */
    char *found;        /* "2 missing, 1 changed" */
    char *reason;
    bool rows_pass;                                   /* so any failure is of its structure alone */
    int64_t lost;                                     /* findings */
    bool is_absent;                                   /* from the target */
    int64_t rows[DD_SIDES], columns, skipped_columns; /* or UNKNOWN */
    json_t *omissions, *notes;                        /* arrays of sentences */
    struct samples samples;

    bool is_scheduled;
    int64_t revision;
    struct timeline windows, audits;
    json_t *audited;    /* the ranges of the audits that ran, or NULL */
    int64_t excused;    /* rows, over all the runs that passed */
    char *samples_from; /* the run that `samples` are of */
};

struct entry *entry_new(const char *name);
/* Whether the result is of a run in the backend's schedule, and so belongs on a timeline. */
bool result_is_scheduled(const json_t *result);
/* These two take over `samples` unless the result passed. */
void entry_set_result(struct entry *entry, const json_t *result, struct samples *samples);
void entry_add_run(struct entry *entry, const json_t *result, struct samples *samples);
void entry_add_coverage(struct entry *entry, const json_t *coverage);
/* Sets the state of a scheduled entry, once it has all its runs. */
void entry_settle(struct entry *entry);
/* Its name, with the revision if that is not the first. The caller frees it. */
char *entry_title(const struct entry *entry);
/* Whether it passed with something left out. */
bool entry_is_partial(const struct entry *entry);
void entry_free(struct entry *entry);

#endif
