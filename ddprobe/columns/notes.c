#include "ddprobe/columns/notes.h"

#include <inttypes.h>

#include "libcommon/core/json.h"

typedef bool pair_test(const struct column_pair *pair);

static bool has_source_expression(const struct column_pair *pair)
{
    return pair->expression[DD_SOURCE];
}

static bool has_target_expression(const struct column_pair *pair)
{
    return pair->expression[DD_TARGET];
}

static bool takes_empty_as_null(const struct column_pair *pair)
{
    return pair->rule.side[DD_SOURCE].empty_as_null || pair->rule.side[DD_TARGET].empty_as_null;
}

static bool takes_zero_date_as_null(const struct column_pair *pair)
{
    return pair->rule.zero_date_as_null;
}

static bool cuts_to_milliseconds(const struct column_pair *pair)
{
    return pair->rule.milliseconds;
}

static bool rounds_digits(const struct column_pair *pair)
{
    return pair->rule.float_digits;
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
    dd_auto_free char *note = dd_format("%s: %s", what, dd_buf_text(&names));
    if (names.length)
        dd_json_append(pairing->notes, dd_json_string(note));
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

static void warn_of_idle_zone(struct pairing *pairing, enum dd_side side)
{
    for (size_t i = 0; i < pairing->count; i++)
        if (pairing->pairs[i].rule.side[side].zone)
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
    note_columns(pairing, "read through an expression on the source", has_source_expression);
    note_columns(pairing, "read through an expression on the target", has_target_expression);
    note_columns(pairing, "an empty value counts as NULL", takes_empty_as_null);
    note_columns(pairing, "a zero date counts as NULL", takes_zero_date_as_null);
    note_columns(pairing, "compared to the millisecond", cuts_to_milliseconds);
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
