#include "ddprobe/verdict.h"
#include "ddprobe/diff/lag.h"
#include "ddprobe/output/result.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

static const char *found(int64_t source_rows, int64_t target_rows, bool alike, dd_instant source,
                         dd_instant target)
{
    const struct key_entry suspect = {0, {source_rows, target_rows}, !alike, {source, target}};
    return finding_names[finding_for(&suspect, (struct horizon){.cutoff = 100, .present = 200})];
}

static void lag_is_told_from_drift(void)
{
    EXPECT_TEXT(found(1, 1, false, 99, 50), "changed");
    EXPECT_TEXT(found(1, 1, false, 100, 50), "in_flight");
    EXPECT_TEXT(found(1, 0, false, 199, DD_NO_INSTANT), "in_flight");
    EXPECT_TEXT(found(1, 1, false, 200, 50), "changed");
    EXPECT_TEXT(found(1, 1, false, 150, 200), "changed");
    EXPECT_TEXT(found(1, 0, false, DD_NO_INSTANT, DD_NO_INSTANT), "missing");
    EXPECT_TEXT(found(0, 1, false, DD_NO_INSTANT, 150), "extra");
    EXPECT_TEXT(found(1, 1, true, 50, 50), "reconciled");
    EXPECT_TEXT(found(0, 0, true, DD_NO_INSTANT, DD_NO_INSTANT), "reconciled");
}

static void a_repeated_key_is_never_excused(void)
{
    EXPECT_TEXT(found(1, 2, false, 150, 50), "duplicate");
    EXPECT_TEXT(found(2, 0, false, 150, 50), "missing");
    EXPECT_TEXT(found(2, 2, false, 150, 50), "changed");
    EXPECT_TEXT(found(2, 2, true, 50, 50), "duplicate");
}

static void rows_of_one_key_pair_as_a_multiset(void)
{
    auto_key_table table = {.width = 2};
    struct key_entry *entry = key_table_add(&table, "k|");
    key_table_note(&table, entry, DD_SOURCE, (uint64_t[]){1, 2});
    key_table_note(&table, entry, DD_SOURCE, (uint64_t[]){3, 4});
    key_table_note(&table, entry, DD_TARGET, (uint64_t[]){3, 2});
    key_table_note(&table, entry, DD_TARGET, (uint64_t[]){1, 4});
    EXPECT(!key_agrees(entry));
    key_table_clear(&table);
    EXPECT(!key_table_find(&table, "k|"));
}

static enum dd_status status_after(struct findings totals, bool strict, bool completes)
{
    struct verdict verdict DD_CLEANUP(verdict_free) = {0};
    verdict_init(&verdict, &(struct dd_definition){.checks[DD_CHECK_ROW_COUNT] = true});
    const struct totals counts[DD_SIDES] = {{.all.rows = 3}, {.all.rows = 4}};
    verdict_on_totals(&verdict, counts);
    verdict.findings = totals;
    if (completes)
        verdict_on_search(&verdict, strict);
    else
        verdict_on_error(&verdict, &(struct dd_error){.message = "lost"});
    json_auto_t *job = json_object();
    json_auto_t *result = result_record(&verdict, job);
    return dd_status_of(result);
}

static void only_a_whole_search_that_finds_only_lag_passes(void)
{
    const struct findings lag = {.found[FOUND_IN_FLIGHT] = 1};
    EXPECT_INT(status_after(lag, false, true), DD_PASS);
    EXPECT_INT(status_after(lag, true, true), DD_FAIL);
    EXPECT_INT(status_after(lag, false, false), DD_ERROR);
    EXPECT_INT(status_after((struct findings){.truncated = true}, false, true), DD_FAIL);
    EXPECT_INT(status_after((struct findings){.found[FOUND_EXTRA] = 1}, false, true), DD_FAIL);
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
    RUN(lag_is_told_from_drift);
    RUN(a_repeated_key_is_never_excused);
    RUN(rows_of_one_key_pair_as_a_multiset);
    RUN(only_a_whole_search_that_finds_only_lag_passes);
    RUN(a_check_that_never_ran_is_an_error);
    return DONE;
}
