#include <math.h>

#include "ddprobe/compare/lag.h"
#include "ddprobe/compare/sightings.h"
#include "t/unit/unit.h"

#define NONE DD_NO_INSTANT
#define MINUTES(count) (INT64_C(1000000) * 60 * (count) + 1)
#define DAY (86400 * DD_SECOND)

/* The clock is at minute 2000, and the grace is an hour. */
#define OLD MINUTES(100)
#define CUTOFF MINUTES(1940)
#define FRESH MINUTES(1970)
#define NOW MINUTES(2000)

enum {
    LOOK_AGAIN = -FATE_LOOK_AGAIN,
    RECOUNT = -FATE_RECOUNT,
};

static const struct version absent = {.time = NONE};

static struct version row(uint64_t digest, dd_instant time)
{
    return (struct version){.rows = 1, .digest = digest, .time = time};
}

/* Of a row that has stood still since it was fetched. */
static struct evidence still(struct version source, struct version target)
{
    return (struct evidence){.fetched = {source, target}, .latest = {source, target}};
}

static struct terms plain(void)
{
    return (struct terms){.pending_from = NONE,
                          .dated_from = NONE,
                          .present = NOW + MINUTES(1),
                          .source_through = NONE,
                          .lately = INFINITY};
}

static struct terms with_grace(void)
{
    struct terms terms = plain();
    terms.pending_from = CUTOFF;
    return terms;
}

static struct terms recorded(void)
{
    struct terms terms = with_grace();
    terms.has_ledger = terms.is_audit = true;
    return terms;
}

/* The finding, or else one of the steps above. */
static int fate_of(struct evidence evidence, struct terms terms)
{
    const struct fate fate = lag_judge(&evidence, &terms);
    return fate.next == FATE_FOUND ? (int)fate.finding : -(int)fate.next;
}

static void a_difference_is_watched_and_then_drift(void)
{
    struct terms terms = plain();
    EXPECT_INT(fate_of(still(row(1, NOW), row(2, OLD)), terms), FOUND_CHANGED);
    EXPECT_INT(fate_of(still(row(1, NOW), absent), terms), FOUND_MISSING);
    EXPECT_INT(fate_of(still(absent, row(1, NOW)), terms), FOUND_EXTRA);
    terms.watching = true;
    EXPECT_INT(fate_of(still(row(1, OLD), absent), terms), LOOK_AGAIN);
}

static void only_a_common_version_has_caught_up(void)
{
    struct terms terms = plain();
    terms.lately = 30;
    struct evidence hot = still(row(1, NONE), row(2, NONE));
    hot.changed_at[DD_SOURCE] = hot.changed_at[DD_TARGET] = 59;
    EXPECT_INT(fate_of(hot, terms), FOUND_UNPROVEN);
    hot.changed_at[DD_TARGET] = 29;
    EXPECT_INT(fate_of(hot, terms), FOUND_CHANGED);
    hot.met = true;
    EXPECT_INT(fate_of(hot, terms), FOUND_RECONCILED);
    hot.latest[DD_TARGET].rows = 2;
    EXPECT_INT(fate_of(hot, terms), FOUND_DUPLICATE);
}

static void absence_needs_the_recount(void)
{
    struct evidence gone = still(row(1, OLD), absent);
    gone.latest[DD_SOURCE] = absent;
    gone.agrees = true;
    EXPECT_INT(fate_of(gone, plain()), RECOUNT);
    gone.recount = RECOUNT_BEARS_OUT;
    EXPECT_INT(fate_of(gone, plain()), FOUND_RECONCILED);
    gone.recount = RECOUNT_DISAGREES;
    EXPECT_INT(fate_of(gone, plain()), FOUND_MISSING);

    /* The target's stamp would excuse this one, if the source's row had really gone. */
    struct evidence missed = still(row(1, OLD), row(2, FRESH));
    missed.latest[DD_SOURCE] = absent;
    EXPECT_INT(fate_of(missed, with_grace()), RECOUNT);
    missed.recount = RECOUNT_DISAGREES;
    EXPECT_INT(fate_of(missed, with_grace()), FOUND_CHANGED);
}

static void a_stamp_past_the_cutoff_is_pending(void)
{
    const struct terms terms = with_grace();
    EXPECT_INT(fate_of(still(row(1, CUTOFF), row(2, OLD)), terms), FOUND_IN_FLIGHT);
    EXPECT_INT(fate_of(still(row(1, CUTOFF - 1), row(2, OLD)), terms), FOUND_CHANGED);
    EXPECT_INT(fate_of(still(absent, row(1, FRESH)), terms), FOUND_IN_FLIGHT);
    EXPECT_INT(fate_of(still(row(1, OLD), row(2, FRESH)), terms), FOUND_CHANGED);
    EXPECT_INT(fate_of(still(row(1, NONE), absent), terms), FOUND_MISSING);
    EXPECT_INT(fate_of(still(row(1, terms.present), absent), terms), FOUND_MISSING);
    EXPECT_INT(fate_of(still(row(1, FRESH), row(2, terms.present)), terms), FOUND_CHANGED);
    struct evidence twice = still(row(1, FRESH), row(1, FRESH));
    twice.latest[DD_TARGET].rows = 2;
    EXPECT_INT(fate_of(twice, recorded()), FOUND_DUPLICATE);
}

static void a_source_that_lags_convicts_only_on_what_it_has_replayed(void)
{
    struct terms terms = with_grace();
    terms.source_through = CUTOFF;
    EXPECT_INT(fate_of(still(row(1, OLD), row(2, FRESH)), terms), FOUND_IN_FLIGHT);
    EXPECT_INT(fate_of(still(row(1, OLD), absent), terms), FOUND_UNPROVEN);
    EXPECT_INT(fate_of(still(row(1, OLD), row(2, OLD)), terms), FOUND_CHANGED);
    terms.pending_from = NONE;
    EXPECT_INT(fate_of(still(absent, row(2, FRESH)), terms), FOUND_UNPROVEN);
}

static void the_ledger_takes_what_no_stamp_can_date(void)
{
    struct terms terms = recorded();
    EXPECT_INT(fate_of(still(absent, row(1, OLD)), terms), FOUND_UNDATED);
    EXPECT_INT(fate_of(still(row(1, NONE), row(2, NONE)), terms), FOUND_UNDATED);
    EXPECT_INT(fate_of(still(row(1, OLD), absent), terms), FOUND_MISSING);
    EXPECT_INT(fate_of(still(absent, row(1, terms.present)), terms), FOUND_EXTRA);
    EXPECT_INT(fate_of(still(row(1, DAY), absent), terms), FOUND_UNDATED);
    EXPECT_INT(fate_of(still(row(1, 0), absent), terms), FOUND_MISSING);
    terms.dated_from = OLD + 1;
    EXPECT_INT(fate_of(still(row(1, OLD), absent), terms), FOUND_UNDATED);
}

static void an_audit_believes_no_stamp_that_the_copy_has_reached(void)
{
    struct terms terms = recorded();
    EXPECT_INT(fate_of(still(row(1, FRESH), row(2, FRESH)), terms), FOUND_UNDATED);
    EXPECT_INT(fate_of(still(row(1, FRESH), row(2, FRESH - 1)), terms), FOUND_IN_FLIGHT);

    struct evidence hot = still(row(1, NOW - 9), row(2, NOW - 10));
    hot.latest[DD_SOURCE] = row(3, NOW);
    hot.latest[DD_TARGET] = row(4, NOW - 1);
    hot.changed_at[DD_TARGET] = 59;
    EXPECT_INT(fate_of(hot, terms), FOUND_IN_FLIGHT); /* one batch arrived, and then no more */
    terms.lately = 30;
    EXPECT_INT(fate_of(hot, terms), FOUND_UNDATED);
    terms.watching = true;
    EXPECT_INT(fate_of(hot, terms), LOOK_AGAIN);
    EXPECT_INT(fate_of(still(row(1, NOW), row(2, FRESH)), terms), FOUND_IN_FLIGHT);
}

static void extra_rows_tolerates_nothing_else(void)
{
    struct terms terms = plain();
    terms.keeps_extra_rows = true;
    EXPECT_INT(fate_of(still(absent, row(1, OLD)), terms), FOUND_KEPT);
    EXPECT_INT(fate_of(still(row(1, OLD), absent), terms), FOUND_MISSING);
    struct evidence missed = still(row(1, OLD), row(2, OLD));
    missed.latest[DD_SOURCE] = absent;
    EXPECT_INT(fate_of(missed, terms), RECOUNT);
}

static void sides_meet_only_in_one_version_of_one_key(void)
{
    struct sightings sightings DD_CLEANUP(sightings_free) = {0};
    EXPECT(!sightings_add(&sightings, DD_SOURCE, "7|", 1, 10));
    EXPECT(!sightings_add(&sightings, DD_SOURCE, "7|", 1, 10));
    EXPECT(!sightings_add(&sightings, DD_SOURCE, "7|", 1, 11));
    EXPECT(!sightings_add(&sightings, DD_TARGET, "8|", 1, 10));
    EXPECT(!sightings_add(&sightings, DD_TARGET, "7|", 2, 10));
    EXPECT(sightings_add(&sightings, DD_TARGET, "7|", 1, 10));
}

int main(void)
{
    RUN(a_difference_is_watched_and_then_drift);
    RUN(only_a_common_version_has_caught_up);
    RUN(absence_needs_the_recount);
    RUN(a_stamp_past_the_cutoff_is_pending);
    RUN(a_source_that_lags_convicts_only_on_what_it_has_replayed);
    RUN(the_ledger_takes_what_no_stamp_can_date);
    RUN(an_audit_believes_no_stamp_that_the_copy_has_reached);
    RUN(extra_rows_tolerates_nothing_else);
    RUN(sides_meet_only_in_one_version_of_one_key);
    return DONE;
}
