/* All that a page needs from a stream of records. */
#ifndef DDALERT_REPORT_EVIDENCE_H
#define DDALERT_REPORT_EVIDENCE_H

#include "ddalert/report/entry.h"
#include "libcommon/wording/verdict.h"

/* Entries in the order of arrival, some of which can be found by a key. */
struct entry_list {
    struct entry **entries;
    size_t count, capacity;
    json_t *positions;
};

struct evidence {
    struct entry_list tables; /* once finished: the worst first, and then by name */
    json_t *problems;         /* sentences; with any of them, the input proves nothing whole */
    int64_t problems_unlisted;
    json_t *summaries;
    struct dd_verdicts verdicts; /* on the tables that are not scheduled */
    json_t *lost, *gained;       /* the first few thousand findings */
    /* Sets of strings, as the keys of objects. */
    json_t *connections[DD_SIDES], *versions, *checks;
    dd_instant first_run, last_run; /* DD_NO_INSTANT if no result says */
    struct period axis;             /* what the timelines span; likewise if no entry is scheduled */
    bool has_unlisted_tables;       /* some result is not of a schema's run */

    struct entry_list waiting; /* by check: the rows that have come ahead of their result */
    json_t *schema_runs;       /* by id: the tables seen, and how many had each status */
    size_t sample_bytes;
    int64_t results, never_run;
};

struct evidence evidence_new(void);
void evidence_add(struct evidence *evidence, json_t *record);
/* Looks for what should have come and did not. Call it once, at the end of the input. */
void evidence_finish(struct evidence *evidence);
void evidence_free(struct evidence *evidence);

#endif
