/* What one run's fingerprints tell the next, and above all what they must not prove. */
#include "ddprobe/history/fingerprints.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

#define MINUTE (60 * DD_SECOND)
#define START (1000 * MINUTE)
#define AUDIT struct fingerprints DD_CLEANUP(fingerprints_free)

enum {
    ALLOWANCE_SECONDS = 600
};

static struct dd_column column = {.name = "id", .type_name = "integer"};
static struct column_pair pair = {.column = {&column, &column}};
static const struct pairing pairing = {.pairs = &pair, .count = 1, .key_count = 1};
static json_t *stored;

/* A run at that minute, which follows whatever was stored last. */
static struct fingerprints begin(int minute)
{
    struct dd_error err = {0};
    struct fingerprints audit = {.allowance = ALLOWANCE_SECONDS * DD_SECOND};
    json_auto_t *recalled = json_object();
    dd_json_set_text(recalled, "now", dd_instant_text(START + minute * MINUTE).text);
    if (minute)
        dd_json_set(recalled, "earlier", json_incref(stored));
    EXPECT_INT(fingerprints_open(&audit, recalled, &err), 0);
    return audit;
}

static void finish(struct fingerprints *audit, bool saw_all)
{
    json_decref(stored);
    stored = fingerprints_close(audit, saw_all, audit->now);
    dd_json_set_text(stored, "status", "PENDING");
    dd_json_set_text(stored, "as_of", dd_instant_text(audit->now).text);
}

/* Each side holds that version of the row, where 0 is none and a higher one is newer. */
static enum finding see(struct fingerprints *audit, enum finding finding, const char *key,
                        int source, int target)
{
    struct dd_error err = {0};
    struct difference difference = {.finding = finding, .pairing = &pairing, .key = key};
    const int versions[DD_SIDES] = {source, target};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        difference.version[side] = (struct version){
            .rows = versions[side] != 0,
            .digest = (uint64_t)versions[side],
            .time = versions[side] ? versions[side] : DD_NO_INSTANT,
        };
    EXPECT_INT(fingerprints_see(audit, &difference, &finding, &err), 0);
    return finding;
}

static void a_copy_is_stuck_once_it_has_not_moved_for_the_allowance(void)
{
    const int minutes[] = {0, 6, 9, 10};
    for (int i = 0; i < 4; i++) {
        AUDIT audit = begin(minutes[i]);
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "frozen", 10 + i, 1),
                   i == 3 ? FOUND_CHANGED : FOUND_IN_FLIGHT);
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "absent", 10 + i, 0),
                   i == 3 ? FOUND_MISSING : FOUND_IN_FLIGHT);
        EXPECT_INT(see(&audit, FOUND_UNDATED, "deleted", 0, 1),
                   i == 3 ? FOUND_EXTRA : FOUND_UNDATED);
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "moving", 10 + i, 1 + i), FOUND_IN_FLIGHT);
        finish(&audit, true);
    }
}

static void a_copy_that_was_ahead_has_its_whole_allowance(void)
{
    AUDIT first = begin(0);
    see(&first, FOUND_IN_FLIGHT, "newer", 1, 2);
    see(&first, FOUND_IN_FLIGHT, "inserted", 0, 2);
    finish(&first, true);
    AUDIT second = begin(60);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "newer", 3, 2), FOUND_IN_FLIGHT);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "inserted", 3, 2), FOUND_IN_FLIGHT);
}

static void leave_first(enum finding finding, int source, int target, bool saw_all)
{
    AUDIT first = begin(0);
    see(&first, finding, "k", source, target);
    finish(&first, saw_all);
}

static void touching_the_source_does_not_hide_drift(void)
{
    leave_first(FOUND_CHANGED, 2, 1, true);
    AUDIT second = begin(1);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "k", 3, 1), FOUND_CHANGED);
}

static void a_wrong_copy_that_moves_stays_undated_and_a_late_one_does_not(void)
{
    leave_first(FOUND_CHANGED, 2, 3, true);
    AUDIT wrong = begin(20);
    EXPECT_INT(see(&wrong, FOUND_IN_FLIGHT, "k", 9, 8), FOUND_UNDATED);
    EXPECT_INT(see(&wrong, FOUND_IN_FLIGHT, "k", 9, 2), FOUND_IN_FLIGHT);
    leave_first(FOUND_CHANGED, 2, 1, true);
    AUDIT late = begin(20);
    EXPECT_INT(see(&late, FOUND_IN_FLIGHT, "k", 9, 8), FOUND_IN_FLIGHT);
}

static void a_table_is_proven_as_of_the_last_run_before_its_oldest_undated_row(void)
{
    leave_first(FOUND_UNDATED, 5, 1, true);
    AUDIT second = begin(20);
    see(&second, FOUND_UNDATED, "k", 7, 6);
    see(&second, FOUND_UNDATED, "other", 2, 1);
    EXPECT_INT(second.proven_as_of, 0);
    finish(&second, true);
    AUDIT third = begin(40);
    see(&third, FOUND_UNDATED, "k", 8, 7);
    EXPECT_INT(third.proven_as_of, START + 20 * MINUTE);
    see(&third, FOUND_UNDATED, "other", 4, 3);
    EXPECT_INT(third.proven_as_of, START);
}

static void nothing_is_proven_but_by_a_whole_and_comparable_pending_run(void)
{
    for (int doubt = 0; doubt < 5; doubt++) {
        leave_first(FOUND_UNDATED, 5, 1, doubt != 0);
        if (doubt == 1)
            dd_json_set_text(stored, "status", "FAIL");
        AUDIT audit = begin(20);
        column.scale = doubt == 2;
        audit.key_is_row = doubt == 3;
        see(&audit, FOUND_UNDATED, "other", 0, 1);
        EXPECT_INT(audit.proven_as_of, doubt == 4 ? START : 0);
        column.scale = 0;
    }
}

static void a_run_that_stops_short_forgets_nothing(void)
{
    for (int saw_all = 0; saw_all < 2; saw_all++) {
        leave_first(FOUND_CHANGED, 5, 1, true);
        AUDIT second = begin(1);
        finish(&second, saw_all);
        AUDIT third = begin(2);
        EXPECT_INT(see(&third, FOUND_IN_FLIGHT, "k", 9, 1),
                   saw_all ? FOUND_IN_FLIGHT : FOUND_CHANGED);
    }
}

static void beyond_the_limit_the_oldest_are_kept(void)
{
    leave_first(FOUND_CHANGED, 5, 1, true);
    AUDIT flood = begin(1);
    for (int i = 0; i <= 2 * FINGERPRINT_LIMIT; i++) {
        dd_auto_free char *key = dd_format("%d", i);
        see(&flood, FOUND_IN_FLIGHT, key, 2, 1);
    }
    see(&flood, FOUND_IN_FLIGHT, "k", 9, 1);
    finish(&flood, true);
    EXPECT(json_is_false(json_object_get(stored, "complete")));
    AUDIT next = begin(2);
    EXPECT_INT((int64_t)next.earlier.count, FINGERPRINT_LIMIT);
    EXPECT_INT(see(&next, FOUND_IN_FLIGHT, "k", 10, 1), FOUND_CHANGED);
}

int main(void)
{
    RUN(a_copy_is_stuck_once_it_has_not_moved_for_the_allowance);
    RUN(a_copy_that_was_ahead_has_its_whole_allowance);
    RUN(touching_the_source_does_not_hide_drift);
    RUN(a_wrong_copy_that_moves_stays_undated_and_a_late_one_does_not);
    RUN(a_table_is_proven_as_of_the_last_run_before_its_oldest_undated_row);
    RUN(nothing_is_proven_but_by_a_whole_and_comparable_pending_run);
    RUN(a_run_that_stops_short_forgets_nothing);
    RUN(beyond_the_limit_the_oldest_are_kept);
    json_decref(stored);
    return DONE;
}
