/* What one audit's fingerprints tell the next, and above all what they must not excuse. */
#include "ddprobe/history/fingerprints.h"
#include "libcommon/core/json.h"
#include "t/unit/unit.h"

#define MINUTE (60 * DD_SECOND)
#define AUDIT struct fingerprints DD_CLEANUP(fingerprints_free)

enum {
    ALLOWANCE_SECONDS = 600
};

static struct dd_column column = {.name = "id", .type_name = "integer"};
static struct column_pair pair = {.column = {&column, &column}};
static const struct pairing pairing = {.pairs = &pair, .count = 1, .key_count = 1};
static json_t *stored;

/* An audit at that minute, which follows whatever was stored last. */
static struct fingerprints begin(int minute, bool confirming)
{
    struct dd_error err = {0};
    struct fingerprints audit = {0};
    json_auto_t *recalled = json_object();
    dd_json_set_text(recalled, "now", dd_instant_text(minute * MINUTE).text);
    if (minute)
        dd_json_set(recalled, "earlier", json_incref(stored));
    if (confirming)
        dd_json_set_text(stored, "confirms", dd_instant_text(0).text);
    EXPECT_INT(fingerprints_open(&audit, recalled, ALLOWANCE_SECONDS, &err), 0);
    return audit;
}

static void finish(struct fingerprints *audit, bool saw_all)
{
    json_decref(stored);
    stored = fingerprints_close(audit, saw_all, audit->now);
}

/* Each side holds that version of the row, where 0 is none and a higher one is newer. */
static enum recurrence see(struct fingerprints *audit, enum finding finding, const char *key,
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
    enum recurrence recurrence = RECURRENCE_NONE;
    EXPECT_INT(fingerprints_see(audit, &difference, &recurrence, &err), 0);
    return recurrence;
}

static void a_copy_is_stuck_once_it_has_not_moved_for_the_allowance(void)
{
    const int minutes[] = {0, 6, 10, 11};
    for (int i = 0; i < 4; i++) {
        AUDIT audit = begin(minutes[i], false);
        const enum recurrence frozen = i == 3 ? RECURRENCE_STUCK : RECURRENCE_NONE;
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "frozen", 10 + i, 1), frozen);
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "absent", 10 + i, 0), frozen);
        EXPECT_INT(see(&audit, FOUND_IN_FLIGHT, "moving", 10 + i, 1 + i), RECURRENCE_NONE);
        finish(&audit, true);
    }
}

static void a_copy_that_was_ahead_has_its_whole_allowance(void)
{
    AUDIT first = begin(0, false);
    see(&first, FOUND_IN_FLIGHT, "newer", 1, 2);
    see(&first, FOUND_IN_FLIGHT, "inserted", 0, 2);
    finish(&first, true);
    AUDIT second = begin(60, false);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "newer", 3, 2), RECURRENCE_NONE);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "inserted", 3, 2), RECURRENCE_NONE);
}

static void touching_the_source_does_not_hide_drift(void)
{
    AUDIT first = begin(0, false);
    see(&first, FOUND_CHANGED, "k", 2, 1);
    finish(&first, true);
    AUDIT second = begin(1, false);
    EXPECT_INT(see(&second, FOUND_IN_FLIGHT, "k", 3, 1), RECURRENCE_STUCK);
}

static void fail_first(bool saw_all)
{
    AUDIT first = begin(0, false);
    see(&first, FOUND_CHANGED, "k", 5, 1);
    finish(&first, saw_all);
}

static void a_confirmation_excuses_only_what_is_new(void)
{
    fail_first(true);
    AUDIT audit = begin(1, true);
    EXPECT_INT(see(&audit, FOUND_EXTRA, "other", 0, 1), RECURRENCE_NEW);
    EXPECT_INT(see(&audit, FOUND_CHANGED, "k", 6, 5), RECURRENCE_NEW);
    EXPECT_INT(see(&audit, FOUND_CHANGED, "k", 6, 1), RECURRENCE_NONE);
    EXPECT_INT(see(&audit, FOUND_CHANGED, "k", 5, 2), RECURRENCE_NONE);
    EXPECT_INT(see(&audit, FOUND_DUPLICATE, "twice", 1, 1), RECURRENCE_NONE);
}

static void nothing_is_new_unless_a_whole_and_comparable_fail_is_confirmed(void)
{
    for (int doubt = 0; doubt < 3; doubt++) {
        fail_first(doubt != 0);
        AUDIT audit = begin(1, doubt != 1);
        column.scale = doubt == 2;
        EXPECT_INT(see(&audit, FOUND_EXTRA, "other", 0, 1), RECURRENCE_NONE);
        column.scale = 0;
    }
}

static void an_audit_that_stops_short_forgets_nothing(void)
{
    for (int saw_all = 0; saw_all < 2; saw_all++) {
        fail_first(true);
        AUDIT second = begin(1, false);
        finish(&second, saw_all);
        AUDIT third = begin(2, false);
        EXPECT_INT(see(&third, FOUND_IN_FLIGHT, "k", 9, 1),
                   saw_all ? RECURRENCE_NONE : RECURRENCE_STUCK);
    }
}

static void beyond_the_limit_the_oldest_are_kept(void)
{
    fail_first(true);
    AUDIT flood = begin(1, false);
    for (int i = 0; i <= 2 * FINGERPRINT_LIMIT; i++) {
        dd_auto_free char *key = dd_format("%d", i);
        see(&flood, FOUND_IN_FLIGHT, key, 2, 1);
    }
    see(&flood, FOUND_IN_FLIGHT, "k", 9, 1);
    finish(&flood, true);
    EXPECT(json_is_false(json_object_get(stored, "complete")));
    AUDIT next = begin(2, false);
    EXPECT_INT((int64_t)next.earlier.count, FINGERPRINT_LIMIT);
    EXPECT_INT(see(&next, FOUND_IN_FLIGHT, "k", 10, 1), RECURRENCE_STUCK);
}

int main(void)
{
    RUN(a_copy_is_stuck_once_it_has_not_moved_for_the_allowance);
    RUN(a_copy_that_was_ahead_has_its_whole_allowance);
    RUN(touching_the_source_does_not_hide_drift);
    RUN(a_confirmation_excuses_only_what_is_new);
    RUN(nothing_is_new_unless_a_whole_and_comparable_fail_is_confirmed);
    RUN(an_audit_that_stops_short_forgets_nothing);
    RUN(beyond_the_limit_the_oldest_are_kept);
    json_decref(stored);
    return DONE;
}
