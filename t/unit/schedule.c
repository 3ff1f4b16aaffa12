#include "ddplan/schedule.h"
#include "t/unit/unit.h"

#define HOUR (3600 * DD_SECOND)

static struct schedule hourly(int current_hour)
{
    struct dd_error err = {0};
    struct schedule schedule = {.current = current_hour * HOUR};
    EXPECT_INT(dd_cron_parse("0 * * * *", &schedule.cron, &err), 0);
    return schedule;
}

static void due_slots_are_the_oldest_unattempted_since_the_first(void)
{
    enum {
        HOURS = 80
    };
    for (int round = 0; round < 500; round++) {
        struct span spans[HOURS];
        struct schedule schedule = hourly((int)unit_random(HOURS));
        dd_instant want[HOURS], due[CATCH_UP_LIMIT];
        size_t wanted = 0;
        uint64_t density = 1 + unit_random(9);
        schedule.attempted = spans;
        for (dd_instant slot = 0; slot < HOURS * HOUR; slot += HOUR)
            if (unit_random(10) < density)
                spans[schedule.span_count++] = (struct span){slot, slot + HOUR};
            else if (schedule.span_count && slot <= schedule.current && wanted < CATCH_UP_LIMIT)
                want[wanted++] = slot;
        if (!schedule.span_count)
            want[wanted++] = schedule.current;
        EXPECT_INT((int64_t)first_attempts(&schedule, due), (int64_t)wanted);
        EXPECT(memcmp(due, want, wanted * sizeof *due) == 0);
    }
}

static void a_retry_waits_for_the_next_fire_and_for_a_live_run(void)
{
    struct schedule schedule = hourly(5);
    struct slot slot = {.at = HOUR, .retryable = true, .retry_after = 5 * HOUR};
    EXPECT_INT(next_attempt(&schedule, MODE_DUE, &slot), TRIGGER_NONE);
    slot.retry_after--;
    EXPECT_INT(next_attempt(&schedule, MODE_DUE, &slot), TRIGGER_RETRY);
    EXPECT_INT(next_attempt(&schedule, MODE_FORCE, &slot), TRIGGER_NONE);
    slot.running = true;
    EXPECT_INT(next_attempt(&schedule, MODE_DUE, &slot), TRIGGER_NONE);
    slot.abandoned = true;
    EXPECT_INT(next_attempt(&schedule, MODE_FORCE, &slot), TRIGGER_RETRY);
}

static void a_retired_revision_is_only_remediated(void)
{
    struct schedule schedule = hourly(5);
    struct slot slot = {.at = 5 * HOUR, .abandoned = true};
    dd_instant due[CATCH_UP_LIMIT];
    schedule.retired = true;
    EXPECT(first_attempts(&schedule, due) == 0);
    EXPECT_INT(next_attempt(&schedule, MODE_DUE, &slot), TRIGGER_NONE);
    EXPECT_INT(next_attempt(&schedule, MODE_FORCE, &slot), TRIGGER_NONE);
    slot.to_remediate = true;
    EXPECT_INT(next_attempt(&schedule, MODE_BLOCKING, &slot), TRIGGER_REMEDIATION);
}

static void what_stays_pending_is_due_ever_less_often(void)
{
    struct schedule schedule = {.allowance_seconds = 3600};
    struct slot slot = {.pending = true, .pending_since = HOUR, .ended_at = HOUR};
    for (const int *hour = (const int[]){2, 3, 4, 0}; *hour; hour++) {
        schedule.now = *hour * HOUR - 1;
        EXPECT(!is_due_if_room(&schedule, &slot));
        slot.ended_at = ++schedule.now - HOUR;
        EXPECT(is_due_if_room(&schedule, &slot));
        slot.ended_at = schedule.now;
    }
    slot.ended_at = 21 * HOUR;
    schedule.now = 31 * HOUR - 1;
    EXPECT(!is_due_if_room(&schedule, &slot));
    schedule.now++;
    EXPECT(is_due_if_room(&schedule, &slot));
}

static void an_audit_ends_before_the_next_begins(void)
{
    struct slot parts[2] = {{.at = HOUR, .passed = true, .ended_at = 30 * HOUR}, {.is_due = true}};
    struct schedule schedule = {
        .now = 40 * HOUR + DD_SECOND,
        .audits = AUDITS_AUTO,
        .audit_period_seconds = 86400,
        .audit_slot = HOUR,
        .parts = parts,
        .part_count = DD_COUNT(parts),
    };
    EXPECT_INT(audit_round(&schedule, MODE_DUE).slot, HOUR);
    EXPECT(!audit_round(&schedule, MODE_AUDIT).is_new);
    parts[0].ended_at = 16 * HOUR; /* too long ago for an audit that somebody asks for */
    EXPECT(audit_round(&schedule, MODE_AUDIT).is_new);
    parts[1].is_due = false;
    EXPECT_INT(audit_round(&schedule, MODE_DUE).slot, 40 * HOUR);
    schedule.audit_period_seconds *= 2;
    EXPECT(!audit_round(&schedule, MODE_DUE).is_new);
}

int main(void)
{
    RUN(due_slots_are_the_oldest_unattempted_since_the_first);
    RUN(a_retry_waits_for_the_next_fire_and_for_a_live_run);
    RUN(a_retired_revision_is_only_remediated);
    RUN(what_stays_pending_is_due_ever_less_often);
    RUN(an_audit_ends_before_the_next_begins);
    return DONE;
}
