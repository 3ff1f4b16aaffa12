#include "libcommon/wording/verdict.h"

#include <sys/param.h>

#include "libcommon/core/json.h"
#include "libcommon/wording/result.h"
#include "libcommon/wording/words.h"

enum dd_status dd_rows_status(const json_t *result)
{
    const json_t *structure = dd_result_check(result, DD_CHECK_STRUCTURE);
    const json_t *schema = dd_result_check(result, DD_CHECK_SCHEMA);
    enum dd_status worst = dd_json_text(result, "headline") ? DD_FAIL : DD_PASS;
    if (!structure || dd_status_of(structure) == DD_PASS)
        worst = dd_status_of(result);
    bool read_rows = false;
    dd_json_each(json_object_get(result, "results"), check) {
        read_rows |= check != structure && check != schema;
        if (check != structure && worst <= DD_ERROR)
            worst = MAX(worst, dd_status_of(check));
    }
    if (worst > DD_ERROR)
        return DD_ERROR;
    return worst == DD_PASS && !read_rows ? DD_SKIPPED : worst;
}

void dd_verdicts_add(struct dd_verdicts *verdicts, const json_t *record)
{
    if (dd_record_is(record, "finding")) {
        verdicts->gained += dd_status_of(record) == DD_PASS;
        verdicts->lost += dd_status_of(record) != DD_PASS;
        return;
    }
    const json_t *structure = dd_result_check(record, DD_CHECK_STRUCTURE);
    verdicts->tables++;
    verdicts->rows[dd_rows_status(record)]++;
    verdicts->structure[structure ? MIN(dd_status_of(structure), DD_ERROR) : DD_SKIPPED]++;
    verdicts->absent += !structure && dd_json_text(record, "absent");
    verdicts->unreached += !structure && dd_status_of(record) == DD_ERROR;
}

/* "in 2 of 12 tables", "in all 12 tables" or "in the table" */
static void add_share(struct dd_buf *out, const char *what, int64_t count, int64_t tables)
{
    if (!count)
        return;
    dd_buf_separate(out, "; ");
    dd_buf_addf(out, "%s in ", what);
    if (count == tables && count <= 2) {
        dd_buf_add(out, count == 1 ? "the table" : "both tables");
        return;
    }
    if (count != tables)
        dd_words_number(out, count);
    dd_buf_add(out, count == tables ? "all " : " of ");
    dd_words_count(out, tables, "table");
}

static enum dd_status worst_of(const int64_t counts[DD_PENDING])
{
    if (counts[DD_ERROR])
        return DD_ERROR;
    if (counts[DD_FAIL])
        return DD_FAIL;
    return counts[DD_PASS] ? DD_PASS : DD_SKIPPED;
}

enum dd_status dd_verdict_on_rows(struct dd_buf *out, const struct dd_verdicts *verdicts)
{
    const int64_t *counts = verdicts->rows;
    const enum dd_status status = worst_of(counts);
    if (status == DD_PASS)
        add_share(out, "the same", counts[DD_PASS], verdicts->tables);
    add_share(out, "different", counts[DD_FAIL], verdicts->tables);
    add_share(out, "could not be compared", counts[DD_ERROR], verdicts->tables);
    if (status == DD_SKIPPED)
        dd_buf_add(out, "not compared");
    return status;
}

enum dd_status dd_verdict_on_structure(struct dd_buf *out, const struct dd_verdicts *verdicts)
{
    const int64_t *counts = verdicts->structure;
    enum dd_status status = worst_of(counts);
    if (status == DD_SKIPPED && !verdicts->lost) {
        dd_buf_add(out, "not compared");
        return status;
    }
    if (status == DD_ERROR || verdicts->unreached)
        status = DD_ERROR;
    else if (verdicts->lost || verdicts->absent)
        status = DD_FAIL;

    if (verdicts->lost) {
        dd_words_count(out, verdicts->lost, "thing");
        dd_buf_add(out, " lost");
    } else if (counts[DD_FAIL]) {
        add_share(out, "something lost", counts[DD_FAIL], verdicts->tables);
    } else if (status != DD_ERROR) {
        dd_buf_add(out, verdicts->absent ? "nothing else lost" : "nothing lost");
    }
    if (verdicts->gained) {
        dd_buf_separate(out, ", ");
        dd_words_number(out, verdicts->gained);
        dd_buf_add(out, " gained");
    }
    if (verdicts->absent) {
        dd_buf_separate(out, "; ");
        dd_words_count(out, verdicts->absent, "table");
        dd_buf_add(out, " absent");
    }
    add_share(out, "could not be compared", counts[DD_ERROR] + verdicts->unreached,
              verdicts->tables);
    add_share(out, "not compared", counts[DD_SKIPPED] - verdicts->absent - verdicts->unreached,
              verdicts->tables);
    return status;
}
