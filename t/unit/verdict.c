#include "ddprobe/compare/verdict.h"
#include "ddprobe/output/result.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

enum ending {
    SEARCHED,
    SEARCHED_STRICTLY,
    BROKE_OFF,
};

/* The status of a run whose counts differed, and whose search then found these. */
static enum dd_status status_after(struct findings findings, enum ending ending)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &(struct dd_definition){.checks[DD_CHECK_ROW_COUNT] = true});
    const struct pairing pairing = {0};
    const struct totals counts[DD_SIDES] = {{.pairing = &pairing, .all.rows = 3},
                                            {.pairing = &pairing, .all.rows = 4}};
    verdict_on_totals(&verdict, counts);
    verdict.findings = findings;
    if (ending == BROKE_OFF)
        verdict_on_error(&verdict, &(struct dd_error){.message = "lost"});
    else
        verdict_on_search(&verdict, &pairing, ending == SEARCHED_STRICTLY);
    json_auto_t *job = json_object();
    json_auto_t *result = result_record(&verdict, job);
    return dd_status_of(result);
}

static const struct findings lag = {
    .buckets = 2, .buckets_read = 2, .suspects = 1, .found[FOUND_IN_FLIGHT] = 1};

static void only_a_whole_search_that_finds_only_lag_passes(void)
{
    EXPECT_INT(status_after(lag, SEARCHED), DD_PASS);
    EXPECT_INT(status_after(lag, SEARCHED_STRICTLY), DD_FAIL);
    EXPECT_INT(status_after(lag, BROKE_OFF), DD_ERROR);
    struct findings truncated = lag;
    truncated.truncated = true;
    EXPECT_INT(status_after(truncated, SEARCHED), DD_ERROR);
    struct findings doubt = lag;
    doubt.suspects++;
    doubt.found[FOUND_UNDATED]++;
    EXPECT_INT(status_after(doubt, SEARCHED), DD_PENDING);
    doubt.suspects++;
    doubt.found[FOUND_UNPROVEN]++;
    EXPECT_INT(status_after(doubt, SEARCHED), DD_ERROR);
    struct findings drift = lag;
    drift.suspects++;
    drift.found[FOUND_EXTRA]++;
    EXPECT_INT(status_after(drift, SEARCHED), DD_FAIL);
}

static void finding_nothing_excuses_nothing(void)
{
    EXPECT_INT(status_after((struct findings){0}, SEARCHED), DD_FAIL);
    struct findings unread = lag;
    unread.buckets_read--;
    EXPECT_INT(status_after(unread, SEARCHED), DD_ERROR);
    struct findings unjudged = lag;
    unjudged.suspects++;
    EXPECT_INT(status_after(unjudged, SEARCHED), DD_ERROR);
    EXPECT_INT(status_after((struct findings){.buckets = 1, .buckets_read = 1}, SEARCHED), DD_PASS);
}

static void a_check_that_never_ran_is_an_error(void)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &(struct dd_definition){.checks[DD_CHECK_CHECKSUM] = true});
    json_auto_t *job = json_object();
    json_auto_t *result = result_record(&verdict, job);
    EXPECT_INT(dd_status_of(result), DD_ERROR);
    EXPECT_TEXT(dd_json_text(result, "reason"), "row_checksum: never ran");
}

int main(void)
{
    RUN(only_a_whole_search_that_finds_only_lag_passes);
    RUN(finding_nothing_excuses_nothing);
    RUN(a_check_that_never_ran_is_an_error);
    return DONE;
}
