#include "ddprobe/columns/rule.h"

#include <string.h>

#include "ddprobe/columns/recipe.h"
#include "libcommon/value/cell.h"

/*
 * Each pair of families stands once, and holds in both directions. A family is a type that stands
 * for those that are alike as far as equality goes; see family_of().
 */
#define PAIR(one, other, as) [DD_TYPE_##one][DD_TYPE_##other] = DD_TYPE_##as
// clang-format off
static const enum dd_type table[DD_TYPE_NULL][DD_TYPE_NULL] = {
    PAIR(DECIMAL, DECIMAL, DECIMAL), PAIR(DECIMAL, FLOAT, FLOAT), PAIR(DECIMAL, BOOLEAN, BOOLEAN),
    PAIR(DECIMAL, BITS, DECIMAL), PAIR(DECIMAL, TEXT, DECIMAL),
    PAIR(FLOAT, FLOAT, FLOAT), PAIR(FLOAT, TEXT, FLOAT),
    PAIR(BOOLEAN, BOOLEAN, BOOLEAN), PAIR(BOOLEAN, BITS, BOOLEAN), PAIR(BOOLEAN, TEXT, BOOLEAN),
    PAIR(BITS, BITS, DECIMAL), PAIR(BITS, TEXT, TEXT),
    PAIR(TIMESTAMP, TIMESTAMP, TIMESTAMP), PAIR(TIMESTAMP, TEXT, TIMESTAMP),
    PAIR(TIME, TIME, TIME), PAIR(TIME, INTERVAL, INTERVAL), PAIR(TIME, TEXT, TIME),
    PAIR(INTERVAL, INTERVAL, INTERVAL), PAIR(INTERVAL, TEXT, INTERVAL),
    PAIR(UUID, UUID, UUID), PAIR(UUID, BINARY, UUID), PAIR(UUID, TEXT, UUID),
    PAIR(BINARY, BINARY, BINARY), PAIR(BINARY, TEXT, BINARY),
    PAIR(SPATIAL, SPATIAL, BINARY),
    PAIR(JSON, JSON, JSON), PAIR(JSON, ARRAY, JSON), PAIR(JSON, MAP, JSON), PAIR(JSON, TEXT, JSON),
    PAIR(ARRAY, ARRAY, JSON), PAIR(ARRAY, TEXT, JSON),
    PAIR(MAP, MAP, JSON), PAIR(MAP, TEXT, JSON),
    PAIR(OTHER, OTHER, TEXT), PAIR(OTHER, TEXT, TEXT),
    PAIR(TEXT, TEXT, TEXT),
};
// clang-format on

static enum dd_type look_up(enum dd_type one, enum dd_type other)
{
    return table[one][other] ? table[one][other] : table[other][one];
}

static enum dd_type family_of(const struct dd_column *column)
{
    if (column->json)
        return DD_TYPE_JSON;
    if (column->type == DD_TYPE_INTEGER)
        return DD_TYPE_DECIMAL;
    if (column->type == DD_TYPE_DATE)
        return DD_TYPE_TIMESTAMP;
    /* From these on, nothing is known of a value but what its engine prints. */
    return column->type >= DD_TYPE_TIMETZ ? DD_TYPE_OTHER : column->type;
}

/* A set, or JSON that its engine keeps as text, is still a text to what it cannot be more to. */
static enum dd_type family_against(const struct dd_column *own, const struct dd_column *other)
{
    const enum dd_type theirs = family_of(other);
    if (own->set && (theirs == DD_TYPE_JSON || theirs == DD_TYPE_ARRAY))
        return DD_TYPE_ARRAY;
    return own->json && !look_up(DD_TYPE_JSON, theirs) ? DD_TYPE_TEXT : family_of(own);
}

static bool is_pair(const enum dd_type families[DD_SIDES], enum dd_type one, enum dd_type other)
{
    return (families[DD_SOURCE] == one && families[DD_TARGET] == other) ||
           (families[DD_SOURCE] == other && families[DD_TARGET] == one);
}

/* The table, and the few pairs that depend on more than their families. */
static enum dd_type choose(const struct rule_inputs *in, const enum dd_type families[DD_SIDES])
{
    const struct dd_column *source = in->side[DD_SOURCE].column;
    const struct dd_column *target = in->side[DD_TARGET].column;
    if (in->is_timestamp && is_pair(families, DD_TYPE_TEXT, DD_TYPE_TEXT))
        return DD_TYPE_TIMESTAMP;
    if (in->unit && (is_pair(families, DD_TYPE_DECIMAL, DD_TYPE_TIMESTAMP) ||
                     is_pair(families, DD_TYPE_DECIMAL, DD_TYPE_TEXT)))
        return DD_TYPE_TIMESTAMP;
    /* Where their number varies, leading zeros are data. */
    if (is_pair(families, DD_TYPE_BITS, DD_TYPE_BITS) &&
        (!source->length || !target->length || source->length == target->length))
        return DD_TYPE_TEXT;
    if (is_pair(families, DD_TYPE_OTHER, DD_TYPE_OTHER) && !recipe_sides_alike(in) &&
        (source->type == DD_TYPE_OTHER || source->type != target->type))
        return DD_TYPE_OTHER;
    if (is_pair(families, DD_TYPE_DECIMAL, DD_TYPE_BOOLEAN) &&
        in->side[families[DD_SOURCE] == DD_TYPE_DECIMAL ? DD_SOURCE : DD_TARGET].column->scale)
        return DD_TYPE_OTHER;
    return look_up(families[DD_SOURCE], families[DD_TARGET]);
}

/* A date has a zone only against an instant: against a clock's reading, it is that clock's day. */
static const struct dd_zone *zone_of(const struct operand *own, const struct operand *other)
{
    const enum dd_type type = own->column->type;
    if (type == DD_TYPE_DATE)
        return other->column->type == DD_TYPE_TIMESTAMP && !other->column->zoneless ? own->zone
                                                                                    : NULL;
    const bool is_reading = type == DD_TYPE_TEXT || own->column->zoneless;
    return is_reading && other->column->type != DD_TYPE_DATE ? own->zone : NULL;
}

static void describe_side(struct rule_side *side, enum dd_type as, const struct operand *own,
                          const struct operand *other)
{
    const struct dd_column *column = own->column;
    side->type = column->type;
    side->is_bits = column->type == DD_TYPE_BITS;
    side->flag = as == DD_TYPE_BOOLEAN && column->flag && other->column->type == DD_TYPE_BOOLEAN;
    side->single = column->type == DD_TYPE_FLOAT ? column->single : other->column->single;
    side->places = own->column->rounded ? column->scale : -1;
    side->zone = as == DD_TYPE_TIMESTAMP ? zone_of(own, other) : NULL;
}

static bool has_time_of_day(const struct dd_column *column)
{
    return column->type != DD_TYPE_DATE && column->type != DD_TYPE_TEXT;
}

/* Everything that a value which holds no others needs, be it a column's or an array's. */
static void describe_scalars(struct rule *rule, enum dd_type as, const struct rule_inputs *in)
{
    const struct operand *source = &in->side[DD_SOURCE];
    const struct operand *target = &in->side[DD_TARGET];
    describe_side(&rule->side[DD_SOURCE], as, source, target);
    describe_side(&rule->side[DD_TARGET], as, target, source);
    rule->float_digits = as == DD_TYPE_FLOAT ? in->float_digits : 0;
    rule->through_text = rule->float_digits && source->column->single &&
                         source->loads_through_text && !target->column->single;
    rule->dates = as == DD_TYPE_TIMESTAMP && !has_time_of_day(source->column) &&
                  !has_time_of_day(target->column) &&
                  (source->column->type == DD_TYPE_DATE || target->column->type == DD_TYPE_DATE);
    rule->keeps_clock = rule->side[DD_SOURCE].zone == rule->side[DD_TARGET].zone &&
                        source->column->zoneless && target->column->zoneless;
    rule->milliseconds = (as == DD_TYPE_TIMESTAMP || as == DD_TYPE_TIME) && !rule->dates &&
                         in->tolerate[DD_TOLERATE_MILLISECONDS];
    rule->zero_date_as_null =
        as == DD_TYPE_TIMESTAMP && in->tolerate[DD_TOLERATE_ZERO_DATE_AS_NULL];
}

/* Whatever is not an array has texts for elements, as far as the table is concerned. */
static void describe_elements(struct rule *rule, const struct rule_inputs *in,
                              const enum dd_type families[DD_SIDES])
{
    static const struct dd_column text = {.name = "", .type = DD_TYPE_TEXT};
    struct rule_inputs inner = *in;

    enum dd_type elements[DD_SIDES];
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        inner.side[side].column =
            in->side[side].column->members ? in->side[side].column->members : &text;
        elements[side] = family_of(inner.side[side].column);
        rule->side[side].is_json = families[side] == DD_TYPE_JSON || families[side] == DD_TYPE_TEXT;
    }
    inner.is_timestamp = false;
    inner.unit = 0;
    inner.tolerate[DD_TOLERATE_ZERO_DATE_AS_NULL] = false;
    rule->elements_as = choose(&inner, elements);
    describe_scalars(rule, rule->elements_as, &inner);
    rule->side[DD_SOURCE].trims = inner.side[DD_SOURCE].column->padded;
    rule->side[DD_TARGET].trims =
        rule->side[DD_SOURCE].trims || inner.side[DD_TARGET].column->padded;
}

static enum notation notation_of(const struct dd_column *own, enum dd_type other)
{
    if (own->set)
        return NOTATION_SET;
    if (family_of(own) == DD_TYPE_TEXT && other == DD_TYPE_ARRAY)
        return NOTATION_ARRAY_TEXT;
    return family_of(own) == DD_TYPE_TEXT && other == DD_TYPE_MAP ? NOTATION_MAP_TEXT
                                                                  : NOTATION_JSON;
}

static void describe_documents(struct rule *rule, const struct rule_inputs *in,
                               const enum dd_type families[DD_SIDES])
{
    rule->any_order = in->side[DD_SOURCE].column->set || in->side[DD_TARGET].column->set;
    rule->side[DD_SOURCE].notation = notation_of(in->side[DD_SOURCE].column, families[DD_TARGET]);
    rule->side[DD_TARGET].notation = notation_of(in->side[DD_TARGET].column, families[DD_SOURCE]);
    if (families[DD_SOURCE] == DD_TYPE_ARRAY || families[DD_TARGET] == DD_TYPE_ARRAY)
        describe_elements(rule, in, families);
}

/*
 * A CHAR(n) source cannot tell padding from spaces, so then neither side's count. Against a CHAR(n)
 * target the source's do count, unless they fill it to just what the target holds.
 */
static void describe_padding(struct rule *rule, const struct rule_inputs *in)
{
    const struct operand *target = &in->side[DD_TARGET];
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rule->side[side].trims =
            in->side[side].column->type == DD_TYPE_TEXT &&
            (in->side[side].column->padded || in->side[DD_SOURCE].column->padded);
    struct rule_side *source = &rule->side[DD_SOURCE];
    if (rule->as == DD_TYPE_TEXT && !source->trims && target->column->keeps_padding)
        source->padded_length = target->column->length;
}

static enum dd_type form_of(const struct rule *rule, const enum dd_type families[DD_SIDES])
{
    if (rule->as == DD_TYPE_UUID && !is_pair(families, DD_TYPE_UUID, DD_TYPE_UUID))
        return is_pair(families, DD_TYPE_UUID, DD_TYPE_BINARY) ? DD_TYPE_BINARY : DD_TYPE_TEXT;
    const bool is_text = !dd_is_scalar(rule->as) || rule->spelling == SPELLED_HEX;
    return is_text ? DD_TYPE_TEXT : rule->as;
}

/* Most columns of most tables need nothing done to them. */
static enum dd_type type_needing_nothing(const struct rule *rule, const struct rule_side *side)
{
    if (side->trims || side->padded_length || side->empty_as_null || side->flag ||
        rule->milliseconds || rule_converts_zones(rule) || rule->spelling == SPELLED_HEX ||
        rule->as == DD_TYPE_FLOAT)
        return DD_TYPE_NULL;
    if (rule->as == DD_TYPE_DECIMAL || rule->as == DD_TYPE_BOOLEAN)
        return DD_TYPE_INTEGER;
    return rule->dates ? DD_TYPE_DATE : rule->as;
}

static void describe_columns(struct rule *rule, const struct rule_inputs *in,
                             const enum dd_type families[DD_SIDES])
{
    const int source_scale = in->side[DD_SOURCE].column->scale;
    const int target_scale = in->side[DD_TARGET].column->scale;
    const bool both_exact = is_pair(families, DD_TYPE_DECIMAL, DD_TYPE_DECIMAL);
    rule->form = form_of(rule, families);
    rule->scale = both_exact && source_scale == target_scale && source_scale > 0 ? source_scale : 0;
    rule->whole = both_exact && !source_scale && !target_scale;
    rule->rounded = is_pair(families, DD_TYPE_DECIMAL, DD_TYPE_FLOAT);
    rule->unit = families[DD_SOURCE] == DD_TYPE_DECIMAL || families[DD_TARGET] == DD_TYPE_DECIMAL
                     ? in->unit
                     : 0;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct operand *own = &in->side[side];
        const enum dd_type type = own->column->type;
        rule->side[side].cell_type = dd_cell_type_of(own->column);
        rule->side[side].empty_as_null = in->tolerate[DD_TOLERATE_EMPTY_AS_NULL] &&
                                         (type == DD_TYPE_TEXT || type == DD_TYPE_BINARY);
        rule->side[side].as_is = type_needing_nothing(rule, &rule->side[side]);
    }
}

bool rule_choose(const struct rule_inputs *inputs, struct rule *rule)
{
    const enum dd_type families[DD_SIDES] = {
        family_against(inputs->side[DD_SOURCE].column, inputs->side[DD_TARGET].column),
        family_against(inputs->side[DD_TARGET].column, inputs->side[DD_SOURCE].column),
    };
    *rule = (struct rule){.as = choose(inputs, families)};
    if (is_pair(families, DD_TYPE_BINARY, DD_TYPE_TEXT) && !inputs->text_is_bytes)
        rule->spelling = SPELLED_HEX;
    if (rule->as == DD_TYPE_JSON) {
        describe_documents(rule, inputs, families);
    } else {
        describe_scalars(rule, rule->as, inputs);
        describe_padding(rule, inputs);
    }
    describe_columns(rule, inputs, families);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rule->recipe[side] = recipe_for(rule, inputs, side);
    rule->wide = rule_is_narrow(rule);
    return rule->as != DD_TYPE_OTHER;
}

bool rule_between(const struct dd_column *source, const struct dd_column *target, bool same_engine,
                  const struct dd_definition *definition, struct rule *rule)
{

    struct rule_inputs inputs = {
        .side = {{.column = source}, {.column = target}},
        .same_engine = same_engine,
        .float_digits = definition->float_digits,
    };
    memcpy(inputs.tolerate, definition->tolerate, sizeof inputs.tolerate);
    return rule_choose(&inputs, rule);
}

int rule_unit_digits(const struct rule *rule)
{
    int digits = 0;
    for (int64_t unit = rule->unit; unit > 1; unit /= 10)
        digits++;
    return digits;
}

bool rule_converts_zones(const struct rule *rule)
{
    return !rule->keeps_clock && (rule->side[DD_SOURCE].zone || rule->side[DD_TARGET].zone);
}

bool rule_is_narrow(const struct rule *rule)
{
    return rule->recipe[DD_SOURCE].narrow || rule->recipe[DD_TARGET].narrow;
}

bool form_is_variable(enum dd_type form)
{
    return form == DD_TYPE_BINARY || form == DD_TYPE_TEXT;
}
