/* The rules in C, where no server is needed: known answers, zones and amounts. */
#include <float.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "ddprobe/scan/server/samples.h"
#include "libcommon/value/cell.h"
#include "t/unit/unit.h"

#define MINUTE (60 * DD_SECOND)

/* The servers are held to the same answers, so one side may hash in SQL and the other in C. */
static void c_gives_the_known_answers(void)
{
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    dd_auto_buf room = {0};
    for (const struct sample *sample = samples; sample < samples + sample_count; sample++) {
        if (!sample->input)
            continue;
        const struct rule rule = sample_rule(sample);
        if (rule.recipe[DD_SOURCE].guards_digits && strlen(sample->input) > DBL_DIG + 1)
            continue; /* SQL leaves so long a number to C, and only keeps it apart. */
        struct dd_cell cell = {
            .type = DD_TYPE_TEXT, .bytes = sample->input, .length = strlen(sample->input)};
        dd_cell_convert(&cell, rule.side[DD_SOURCE].cell_type, &room);
        canonical_cell(&rule, DD_SOURCE, &cell, &workspace);
        dd_auto_buf text = {0};
        dd_cell_print(&text, &cell);
        EXPECT_TEXT(cell.type == DD_TYPE_NULL ? "NULL" : dd_buf_text(&text),
                    sample->canonical ? sample->canonical : "NULL");
    }
}

static dd_instant at(const char *text)
{
    struct dd_error err = {0};
    dd_instant instant = DD_NO_INSTANT;
    EXPECT_INT(dd_instant_parse(text, &instant, &err), 0);
    return instant;
}

static const struct dd_zone *zone_named(const char *name)
{
    struct dd_error err = {0};
    return dd_zone_find(name, &err);
}

static void expect_instant(const char *zone, const char *wall, const char *instant)
{
    EXPECT_TEXT(dd_instant_text(dd_zone_instant(zone_named(zone), at(wall))).text, instant);
}

static void readings_become_instants(void)
{
    expect_instant("Europe/Berlin", "2026-07-01 12:00:00", "2026-07-01T10:00:00Z");
    expect_instant("Europe/Berlin", "2026-10-25 02:30:00", "2026-10-25T01:30:00Z");
    expect_instant("Europe/Berlin", "2026-03-29 02:30:00", "2026-03-29T01:30:00Z");
    expect_instant("Europe/Berlin", "9000-07-01 12:00:00", "9000-07-01T10:00:00Z");
    expect_instant("-03:30", "2026-07-01 12:00:00", "2026-07-01T15:30:00Z");
    const char *const unknown[] = {"Europe", "Mars/Olympus", "+24", "+5", "../etc/passwd", ""};
    for (size_t i = 0; i < DD_COUNT(unknown); i++)
        EXPECT(!zone_named(unknown[i]));
}

/* Lord Howe Island moves its clocks by half an hour. */
static void borders_never_go_back(void)
{
    const char *const names[] = {"America/Los_Angeles", "Australia/Lord_Howe", "Europe/Dublin"};
    const dd_instant end = at("2027-01-01");
    for (size_t i = 0; i < DD_COUNT(names); i++) {
        const struct dd_zone *zone = zone_named(names[i]);
        int64_t faults = 0;
        for (dd_instant instant = at("2026-01-01"); instant < end; instant += 10 * MINUTE) {
            const dd_instant border = dd_zone_border(zone, instant);
            faults += border > dd_zone_border(zone, instant + 10 * MINUTE);
            faults += dd_zone_instant(zone, border) < instant;
            faults +=
                dd_zone_border(zone, dd_zone_latest(zone, instant)) != dd_zone_wall(zone, instant);
        }
        EXPECT_INT(faults, 0);
    }
}

static bool within(enum dd_type type, const char *amount, const char *source, const char *target)
{
    const struct dd_column column = {.type = type};
    struct rule rule;
    struct dd_error err = {0};
    return rule_between(&column, &column, true, &(struct dd_definition){0}, &rule) &&
           rule_set_within(&rule, amount, &err) == 0 && rule_equal(&rule, source, target);
}

static void amounts_are_exact_at_their_edge(void)
{
    EXPECT(within(DD_TYPE_DECIMAL, "1e-20", "1", "1.00000000000000000001"));
    EXPECT(!within(DD_TYPE_DECIMAL, "1e-20", "1", "1.000000000000000000011"));
    EXPECT(!within(DD_TYPE_DECIMAL, "1e9", "NaN", "1"));
    EXPECT(!within(DD_TYPE_DECIMAL, "1e9", NULL, "0"));
    EXPECT(!within(DD_TYPE_FLOAT, "1e308", "9218868437227405312", "9218868437227405311"));
    EXPECT(within(DD_TYPE_TIME, "1.5", "10:00:00", "10:00:01.5"));
    EXPECT(!within(DD_TYPE_TIME, "1500us", "10:00:00", "10:00:00.001501"));
    EXPECT(!within(DD_TYPE_TIME, "1us", "10:00:00", "10:00:00.000001001"));
    EXPECT(within(DD_TYPE_TIME, "1us", "10:00:00.000000001", "10:00:00.000001"));
    EXPECT(within(DD_TYPE_DATE, "1d", "2026-02-28", "2026-03-01"));
    EXPECT(!within(DD_TYPE_DATE, "23h", "2026-02-28", "2026-03-01"));
    EXPECT(!within(DD_TYPE_TIMESTAMP, "5200w", "infinity", "9999-12-31 00:00:00"));
}

static void expect_loose(const char *printed, const char *canonical)
{
    const struct dd_column variant = {.type = DD_TYPE_JSON, .loose_json = true};
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    struct dd_cell cell = {.type = DD_TYPE_TEXT, .bytes = printed, .length = strlen(printed)};
    struct rule rule;
    EXPECT(rule_between(&variant, &variant, true, &(struct dd_definition){0}, &rule));
    canonical_cell(&rule, DD_TARGET, &cell, &workspace);
    EXPECT_TEXT(cell.bytes, canonical);
}

static void loose_json_is_read_as_it_was_loaded(void)
{
    expect_loose("[8.199999999999999e-06,0.9700000000000001]", "[0.0000082, 0.9700000000000001]");
    expect_loose("[1,undefined,NaN,-Infinity]", "[1, null, \"NaN\", \"-Infinity\"]");
    expect_loose("[undefined,\"\\\"undefined\"]", "[null, \"\\\"undefined\"]");
}

static void nonsense_is_no_amount(void)
{
    const char *const amounts[] = {"-1", "1%", "1e999999", "NaN", "."};
    for (size_t i = 0; i < DD_COUNT(amounts); i++) {
        EXPECT(!within(DD_TYPE_DECIMAL, amounts[i], "1", "1"));
        EXPECT(!within(DD_TYPE_TIME, amounts[i], "10:00:00", "10:00:00"));
    }
}

int main(void)
{
    RUN(c_gives_the_known_answers);
    RUN(readings_become_instants);
    RUN(borders_never_go_back);
    RUN(amounts_are_exact_at_their_edge);
    RUN(loose_json_is_read_as_it_was_loaded);
    RUN(nonsense_is_no_amount);
    return DONE;
}
