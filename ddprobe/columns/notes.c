#include "ddprobe/columns/notes.h"

#include <inttypes.h>

#include "libcommon/catalog/listing.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

typedef bool pair_test(const struct column_pair *pair);

static bool has_source_expression(const struct column_pair *pair)
{
    return pair->expression[DD_SOURCE];
}

static bool has_target_expression(const struct column_pair *pair)
{
    return pair->expression[DD_TARGET];
}

static bool rounds_digits(const struct column_pair *pair)
{
    const struct rule *rule = &pair->rule;
    bool rounds = rule->float_digits;
    for (size_t i = 0; i < rule->member_count; i++)
        rounds |= rounds_digits(&(struct column_pair){.rule = rule->members[i]});
    return rounds;
}

static void add_note(struct pairing *pairing, const char *what, const struct dd_buf *names)
{
    dd_auto_free char *note = dd_format("%s: %s", what, dd_buf_text(names));
    if (names->length)
        dd_json_append(pairing->notes, dd_json_string(note));
}

/* Adds "what: a, b", if the test holds for any compared column. */
static void note_columns(struct pairing *pairing, const char *what, pair_test *test)
{
    dd_auto_buf names = {0};
    for (size_t i = 0; i < pairing->compared_count; i++) {
        if (test(&pairing->pairs[i])) {
            dd_buf_separate(&names, ", ");
            dd_buf_add(&names, pairing->pairs[i].name);
        }
    }
    add_note(pairing, what, &names);
}

static void note_tolerances(struct pairing *pairing)
{
    static const char *const effects[] = {
        [DD_TOLERATE_EMPTY_AS_NULL] = "an empty value counts as NULL",
        [DD_TOLERATE_ZERO_DATE_AS_NULL] = "a zero date counts as NULL",
        [DD_TOLERATE_MILLISECONDS] = "compared to the millisecond",
        [DD_TOLERATE_MICROSECONDS] = "compared to the microsecond",
        [DD_TOLERATE_FLOAT_ROUNDING] = "compared as the nearest float",
        [DD_TOLERATE_TRUTHY] = "any number but 0 counts as true",
    };
    for (size_t loss = 0; loss < DD_COUNT(effects); loss++) {
        dd_auto_buf names = {0};
        for (size_t i = 0; i < pairing->compared_count; i++) {
            const struct column_pair *pair = &pairing->pairs[i];
            if (pair->inputs.tolerate[loss] && pair->rule.tolerable >> loss & 1) {
                dd_buf_separate(&names, ", ");
                dd_buf_add(&names, pair->name);
            }
        }
        add_note(pairing, effects[loss], &names);
    }
}

static void note_amounts(struct pairing *pairing)
{
    for (size_t i = 0; i < pairing->compared_count; i++) {
        const struct column_pair *pair = &pairing->pairs[i];
        if (!pair->rule.within)
            continue;
        dd_auto_free char *note =
            dd_format("%s may differ by up to %s", pair->name, pair->rule.within);
        dd_json_append(pairing->notes, dd_json_string(note));
    }
}

static bool uses_zone(const struct rule *rule, enum dd_side side)
{
    bool uses = rule->side[side].zone;
    for (size_t i = 0; i < rule->member_count; i++)
        uses |= uses_zone(&rule->members[i], side);
    return uses;
}

static void warn_of_idle_zone(struct pairing *pairing, enum dd_side side)
{
    for (size_t i = 0; i < pairing->count; i++)
        if (uses_zone(&pairing->pairs[i].rule, side))
            return;
    dd_auto_free char *warning =
        dd_format("--%s-zone is not used, as no compared column of the %s is a zoneless timestamp",
                  dd_side_names[side], dd_side_names[side]);
    dd_json_append(pairing->warnings, dd_json_string(warning));
}

void notes_on_rules(struct pairing *pairing, const struct dd_definition *definition)
{
    dd_auto_free char *digits =
        dd_format("rounded to %" PRId64 " significant digits", definition->float_digits);
    if (!dd_text_is(definition->check, DD_LARGE_OBJECTS)) { /* Their expression is our own. */
        note_columns(pairing, "read through an expression on the source", has_source_expression);
        note_columns(pairing, "read through an expression on the target", has_target_expression);
    }
    note_tolerances(pairing);
    note_columns(pairing, digits, rounds_digits);
    note_amounts(pairing);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        if (definition->zone[side])
            warn_of_idle_zone(pairing, side);
    if (definition->timestamp_unit && pairing->timestamp && !pairing->timestamp->rule.unit)
        dd_json_append(
            pairing->warnings,
            dd_json_string("--timestamp-unit is not used, as the timestamp is no number"));
}
