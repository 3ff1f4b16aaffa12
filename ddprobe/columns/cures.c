/* A canonical value has lost nothing, so it can be read again by a more tolerant rule. */
#include "ddprobe/columns/cures.h"

#include <string.h>

#include "ddprobe/columns/canonical.h"
#include "ddprobe/columns/choice.h"
#include "ddprobe/columns/value.h"
#include "libcommon/core/text.h"

unsigned cures_possible(const struct column_pair *pair, bool one_is_null)
{
    const unsigned make_null =
        1U << DD_TOLERATE_EMPTY_AS_NULL | 1U << DD_TOLERATE_ZERO_DATE_AS_NULL;
    unsigned possible = pair->rule.tolerable & (one_is_null ? make_null : ~make_null);
    for (enum dd_tolerance each = 0; each < DD_TOLERANCE_COUNT; each++)
        possible &= ~((unsigned)pair->inputs.tolerate[each] << each);
    return possible;
}

/* The wire text under the other rule, which is kept in `out`; or NULL for NULL. */
static const char *read_again(const struct rule *rule, enum dd_side side, const char *wire,
                              struct dd_buf *out)
{
    int64_t token = 0;
    if (!wire || (rule->as == DD_TYPE_FLOAT && dd_text_integer(wire, &token)))
        return wire;
    const char *hex = wire + (*wire == VALUE_UNREADABLE);
    dd_auto_buf text = {0};
    if (hex == wire && rule->form != DD_TYPE_TEXT)
        dd_buf_add(&text, wire);
    else if (!dd_hex_decode(&text, hex, strlen(hex)))
        return wire;
    struct dd_cell cell = {
        .type = DD_TYPE_TEXT, .bytes = dd_buf_text(&text), .length = text.length};
    if (rule->as == DD_TYPE_FLOAT && hex == wire)
        cell.type = DD_TYPE_DECIMAL;
    struct workspace workspace DD_CLEANUP(workspace_free) = {0};
    canonical_convert(rule, side, &cell, &workspace);
    if (cell.type == DD_TYPE_NULL)
        return NULL;
    canonical_add_wire(out, rule, &cell);
    return dd_buf_text(out);
}

static bool is_cure(const struct column_pair *pair, const char *const wires[DD_SIDES],
                    enum dd_tolerance tolerance)
{
    struct rule_inputs inputs = pair->inputs;
    inputs.tolerate[tolerance] = true;
    inputs.side[DD_SOURCE].zone = inputs.side[DD_TARGET].zone = NULL; /* they are applied already */
    struct rule rule DD_CLEANUP(rule_free) = {0};
    dd_auto_buf source = {0};
    dd_auto_buf target = {0};
    return rule_choose(&inputs, &rule) &&
           rule_equal(&rule, read_again(&rule, DD_SOURCE, wires[DD_SOURCE], &source),
                      read_again(&rule, DD_TARGET, wires[DD_TARGET], &target));
}

unsigned cures_of(const struct column_pair *pair, const char *const wires[DD_SIDES],
                  unsigned candidates)
{
    unsigned cures = 0;
    if (rule_equal(&pair->rule, wires[DD_SOURCE], wires[DD_TARGET]))
        return 0; /* they differ past the cut */
    for (enum dd_tolerance each = 0; each < DD_TOLERANCE_COUNT; each++)
        if (candidates >> each & 1 && is_cure(pair, wires, each))
            cures |= 1U << each;
    return cures;
}

const char *cures_mildest(unsigned cures)
{
    if (cures >> DD_TOLERATE_MICROSECONDS & 1)
        return dd_tolerance_names[DD_TOLERATE_MICROSECONDS];
    return cures ? dd_tolerance_names[__builtin_ctz(cures)] : NULL;
}
