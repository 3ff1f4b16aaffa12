/* The verdicts on rows and on structure, apart, for the text of a whole schema and for a report. */
#ifndef DD_WORDING_VERDICT_H
#define DD_WORDING_VERDICT_H

#include "libcommon/core/buf.h"
#include "libcommon/record/record.h"

/* Start it as {0}. The arrays count tables by status, with DD_SKIPPED for those not compared. */
struct dd_verdicts {
    int64_t tables;
    int64_t rows[DD_PENDING], structure[DD_PENDING];
    int64_t absent,
        unreached;        /* of those whose structure was not compared; the latter by an error */
    int64_t lost, gained; /* findings */
};

/* The status that a result would have without the check of structure; DD_SKIPPED if it read no row.
 */
enum dd_status dd_rows_status(const json_t *result);
/* Counts a result or a finding. */
void dd_verdicts_add(struct dd_verdicts *verdicts, const json_t *record);

/* Each adds a sentence, and returns its status, which is DD_SKIPPED if nothing was compared. */
enum dd_status dd_verdict_on_rows(struct dd_buf *out, const struct dd_verdicts *verdicts);
enum dd_status dd_verdict_on_structure(struct dd_buf *out, const struct dd_verdicts *verdicts);

#endif
