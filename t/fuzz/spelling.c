/*
 * Any text against a column of each type, which takes it through the readers of dates, times,
 * intervals, numbers and UUIDs. Its wire text must be safe, and its canonical text must stay so.
 */
#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "libcommon/value/cell.h"
#include "t/fuzz/fuzz.h"

#define ARRAY_OF(element)                                                                          \
    {                                                                                              \
        .type = DD_TYPE_ARRAY, .members = &(const struct dd_column){.type = (element)},            \
        .member_count = 1                                                                          \
    }

static const struct dd_column others[] = {
    {.type = DD_TYPE_DECIMAL},   {.type = DD_TYPE_BOOLEAN}, {.type = DD_TYPE_FLOAT, .single = true},
    {.type = DD_TYPE_DATE},      {.type = DD_TYPE_TIME},    {.type = DD_TYPE_TIMESTAMP},
    {.type = DD_TYPE_UUID},      {.type = DD_TYPE_BINARY},  {.type = DD_TYPE_INTERVAL},
    ARRAY_OF(DD_TYPE_TIMESTAMP), ARRAY_OF(DD_TYPE_FLOAT),   ARRAY_OF(DD_TYPE_BOOLEAN),
};

static void try_rule(const struct rule *rule, const uint8_t *data, size_t size)
{
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    struct dd_cell cell = {
        .type = DD_TYPE_TEXT, .bytes = size ? (const char *)data : "", .length = size};
    canonical_cell(rule, DD_TARGET, &cell, &workspace);
    if (cell.type == DD_TYPE_NULL)
        return;
    dd_auto_buf wire = {0};
    dd_auto_buf once = {0};
    dd_auto_buf twice = {0};
    canonical_add_wire(&wire, rule, &cell);
    REQUIRE(strcspn(dd_buf_text(&wire), "|~") == wire.length);
    json_decref(value_display(rule, dd_buf_text(&wire), 100));
    if (rule->as == DD_TYPE_TIMESTAMP)
        REQUIRE(canonical_instant(rule, &cell) == rule_instant(rule, wire.data));
    /* A float's canonical text is its bits, and a zone would move a time once more. */
    if (*dd_buf_text(&wire) == VALUE_UNREADABLE || rule->as == DD_TYPE_FLOAT ||
        rule_converts_zones(rule))
        return;
    dd_cell_print(&once, &cell);
    cell =
        (struct dd_cell){.type = DD_TYPE_TEXT, .bytes = dd_buf_text(&once), .length = once.length};
    canonical_cell(rule, DD_TARGET, &cell, &workspace);
    dd_cell_print(&twice, &cell);
    REQUIRE(once.length == twice.length &&
            !memcmp(dd_buf_text(&once), dd_buf_text(&twice), once.length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dd_column text = {.type = DD_TYPE_TEXT};

    struct dd_error err = {0};
    const struct dd_zone *zone = dd_zone_find("America/St_Johns", &err);
    REQUIRE(zone);
    for (size_t i = 0; i < 2 * DD_COUNT(others); i++) {
        const bool lenient = i % 2;
        const struct rule_inputs inputs = {
            .side[DD_SOURCE] = {.column = &others[i / 2]},
            .side[DD_TARGET] = {.column = &text, .zone = lenient ? zone : NULL},
            .tolerate = {lenient, lenient, lenient},
            .spelling = SPELLED_HEX,
        };
        struct rule rule DD_CLEANUP(rule_free);
        REQUIRE(rule_choose(&inputs, &rule));
        try_rule(&rule, data, size);
    }
    return 0;
}
