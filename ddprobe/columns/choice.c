#include "ddprobe/columns/choice.h"

#include <stdlib.h>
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
    PAIR(SPATIAL, SPATIAL, BINARY), PAIR(SPATIAL, BINARY, SPATIAL),
    PAIR(JSON, JSON, JSON), PAIR(JSON, ARRAY, JSON), PAIR(JSON, MAP, JSON), PAIR(JSON, TEXT, JSON),
    PAIR(ARRAY, ARRAY, JSON), PAIR(ARRAY, TEXT, JSON),
    PAIR(COMPOSITE, COMPOSITE, JSON), PAIR(COMPOSITE, JSON, JSON), PAIR(COMPOSITE, TEXT, JSON),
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

/*
 * A set, or JSON that its engine keeps as text, is still a text to what it cannot be more to.
 * Likewise a duration is still its count to a plain number, and a time in UTC is a plain time.
 */
static enum dd_type family_against(const struct dd_column *own, const struct dd_column *other)
{
    const enum dd_type theirs = family_of(other);
    if (own->duration && (theirs != DD_TYPE_DECIMAL || other->duration) && theirs != DD_TYPE_FLOAT)
        return DD_TYPE_INTERVAL;
    if (own->type == DD_TYPE_TIMETZ && theirs == DD_TYPE_TIME)
        return DD_TYPE_TIME;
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

/* Whether the user allows a loss, which the rule could suffer if `applies`. */
static bool allows(struct rule *rule, const struct rule_inputs *in, enum dd_tolerance loss,
                   bool applies)
{
    rule->tolerable |= (unsigned)applies << loss;
    return applies && in->tolerate[loss];
}

static void describe_side(struct rule *rule, const struct rule_inputs *in, enum dd_side which)
{
    const struct operand *own = &in->side[which];
    const struct operand *other = &in->side[which == DD_SOURCE ? DD_TARGET : DD_SOURCE];
    const struct dd_column *column = own->column;
    rule->side[which] = (struct rule_side){
        .cell_type = dd_cell_type_of(column),
        .empty_as_null = allows(
            rule, in, DD_TOLERATE_EMPTY_AS_NULL,
            !in->is_member && (column->type == DD_TYPE_TEXT || column->type == DD_TYPE_BINARY)),
        .loose_json = column->loose_json || own->loose_json,
        .in_json = own->in_json,
        .type = column->type,
        .is_bits = column->type == DD_TYPE_BITS,
        .length = column->length,
        .flag = allows(rule, in, DD_TOLERATE_TRUTHY,
                       column->flag && other->column->type == DD_TYPE_BOOLEAN),
        .single = column->type == DD_TYPE_FLOAT ? column->single : other->column->single,
        .places = column->rounded ? column->scale : -1,
        .duration = column->duration,
        .zone = rule->as == DD_TYPE_TIMESTAMP ? zone_of(own, other) : NULL,
    };
}

static bool has_time_of_day(const struct dd_column *column)
{
    return column->type != DD_TYPE_DATE && column->type != DD_TYPE_TEXT;
}

static bool has_nanoseconds(const struct dd_column *column)
{
    return column->scale > 6 || column->cut || column->type == DD_TYPE_TEXT ||
           column->type == DD_TYPE_DECIMAL || column->duration > DD_SECOND;
}

static void describe_times(struct rule *rule, const struct rule_inputs *in)
{
    const struct dd_column *source = in->side[DD_SOURCE].column;
    const struct dd_column *target = in->side[DD_TARGET].column;
    const bool is_moment = rule->as == DD_TYPE_TIMESTAMP;
    rule->dates = is_moment && !has_time_of_day(source) && !has_time_of_day(target) &&
                  (source->type == DD_TYPE_DATE || target->type == DD_TYPE_DATE);
    rule->keeps_clock = rule->side[DD_SOURCE].zone == rule->side[DD_TARGET].zone &&
                        source->zoneless && target->zoneless;
    rule->zero_date_as_null =
        allows(rule, in, DD_TOLERATE_ZERO_DATE_AS_NULL, is_moment && !in->is_member);
    if (allows(rule, in, DD_TOLERATE_MICROSECONDS,
               has_nanoseconds(source) || has_nanoseconds(target)))
        rule->cuts_to = 1;
    if (allows(rule, in, DD_TOLERATE_MILLISECONDS, rule->as != DD_TYPE_INTERVAL && !rule->dates))
        rule->cuts_to = DD_SECOND / 1000;
    rule->is_blind = (source->cut || target->cut) && !rule->cuts_to;
}

static void describe_floats(struct rule *rule, const struct rule_inputs *in)
{
    const struct operand *source = &in->side[DD_SOURCE];
    const struct dd_column *target = in->side[DD_TARGET].column;
    rule->float_digits = in->float_digits;
    rule->through_text = rule->float_digits && source->column->single &&
                         source->loads_through_text && !target->single;
    rule->rounded = allows(rule, in, DD_TOLERATE_FLOAT_ROUNDING,
                           source->column->type != target->type && !rule->float_digits);
}

/* What a document has in the place of `field`, or of an element. In JSON that is any text. */
static struct operand member_of(struct operand outer, const char *field)
{
    static const struct dd_column text = {.name = "", .type = DD_TYPE_TEXT};
    const struct dd_column *column = outer.column;
    outer.loose_json |= column->loose_json;
    outer.in_json = !column->members && !column->set;
    outer.column = &text;
    for (size_t i = 0; column->members && i < column->member_count; i++)
        if (!field || strcmp(column->members[i].name, field) == 0)
            outer.column = &column->members[i];
    return outer;
}

static void describe_members(struct rule *rule, const struct rule_inputs *in,
                             const struct dd_column *record)
{
    rule->member_count = record ? record->member_count : 1;
    rule->members = dd_alloc(rule->member_count, sizeof *rule->members);
    for (size_t i = 0; i < rule->member_count; i++) {
        const char *field = record ? record->members[i].name : NULL;
        struct rule_inputs inner = *in;
        inner.is_member = true;
        inner.is_timestamp = false;
        inner.unit = 0;
        for (enum dd_side side = 0; side < DD_SIDES; side++)
            inner.side[side] = member_of(in->side[side], field);
        (void)rule_choose(&inner, &rule->members[i]); /* with none, it is compared as written */
        rule->members[i].field = field;
        rule->tolerable |= rule->members[i].tolerable;
        rule->is_blind |= rule->members[i].is_blind;
    }
}

/* The engine's own text of an array of JSON says what JSON cannot, so it must not be taken apart.
 */
static enum notation notation_of(const struct dd_column *own, const struct dd_column *other)
{
    if (own->set)
        return NOTATION_SET;
    if (own->type == DD_TYPE_ARRAY && own->members->type == DD_TYPE_JSON)
        return NOTATION_JSON;
    switch (family_of(own) == DD_TYPE_TEXT ? other->type : own->type) {
    case DD_TYPE_ARRAY:
        return NOTATION_ARRAY_TEXT;
    case DD_TYPE_MAP:
        return NOTATION_MAP_TEXT;
    case DD_TYPE_COMPOSITE:
        return NOTATION_RECORD_TEXT;
    default:
        return NOTATION_JSON;
    }
}

static void describe_documents(struct rule *rule, const struct rule_inputs *in)
{
    const struct dd_column *record = NULL;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct dd_column *own = in->side[side].column;
        const struct dd_column *other = in->side[side == DD_SOURCE ? DD_TARGET : DD_SOURCE].column;
        rule->side[side].notation = notation_of(own, other);
        rule->side[side].record = own->type == DD_TYPE_COMPOSITE ? own : other;
        rule->any_order |= own->set;
        rule->is_array |= own->type == DD_TYPE_ARRAY;
        rule->drops_repeats |= own->drops_repeats;
        if (own->type == DD_TYPE_COMPOSITE)
            record = own;
    }
    if (rule->is_array || record)
        describe_members(rule, in, record);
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
    if (rule->as == DD_TYPE_TEXT && !in->is_member && !source->trims &&
        target->column->keeps_padding)
        source->padded_length = target->column->length;
}

static enum dd_type form_of(const struct rule *rule, const enum dd_type families[DD_SIDES])
{
    if (rule->as == DD_TYPE_UUID && !is_pair(families, DD_TYPE_UUID, DD_TYPE_UUID))
        return is_pair(families, DD_TYPE_UUID, DD_TYPE_BINARY) ? DD_TYPE_BINARY : DD_TYPE_TEXT;
    if (rule->as == DD_TYPE_SPATIAL)
        return DD_TYPE_BINARY;
    const bool is_text = !dd_is_scalar(rule->as) || rule->spelling == SPELLED_HEX;
    return is_text ? DD_TYPE_TEXT : rule->as;
}

/* Most columns of most tables need nothing done to them. */
static enum dd_type type_needing_nothing(const struct rule *rule, const struct rule_side *side)
{
    if (side->trims || side->padded_length || side->empty_as_null || side->flag ||
        side->only_nulls || rule->cuts_to > 1 || rule_converts_zones(rule) || rule->spelling ||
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
    rule->unit = families[DD_SOURCE] == DD_TYPE_DECIMAL || families[DD_TARGET] == DD_TYPE_DECIMAL
                     ? in->unit
                     : 0;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rule->side[side].as_is = type_needing_nothing(rule, &rule->side[side]);
}

/* A column of only NULLs takes on the type of the other side, which is compared with itself. */
static bool choose_for_nulls(const struct rule_inputs *inputs, struct rule *rule)
{
    const enum dd_side side = inputs->side[DD_SOURCE].column->only_nulls ? DD_SOURCE : DD_TARGET;
    const struct dd_column *column = inputs->side[side].column;
    if (!column->only_nulls)
        return false;
    struct rule_inputs alike = *inputs;
    alike.side[side] = inputs->side[side == DD_SOURCE ? DD_TARGET : DD_SOURCE];
    alike.same_engine = true;
    const bool found = rule_choose(&alike, rule);
    rule->side[side] = (struct rule_side){.cell_type = dd_cell_type_of(column),
                                          .as_is = DD_TYPE_NULL,
                                          .only_nulls = true,
                                          .places = -1};
    rule->recipe[side] = (struct recipe){0};
    return found;
}

bool rule_choose(const struct rule_inputs *inputs, struct rule *rule)
{
    const enum dd_type families[DD_SIDES] = {
        family_against(inputs->side[DD_SOURCE].column, inputs->side[DD_TARGET].column),
        family_against(inputs->side[DD_TARGET].column, inputs->side[DD_SOURCE].column),
    };
    *rule = (struct rule){.as = choose(inputs, families)};
    if (rule->as == DD_TYPE_OTHER)
        return choose_for_nulls(inputs, rule);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        describe_side(rule, inputs, side);
    if (rule->as == DD_TYPE_JSON)
        describe_documents(rule, inputs);
    else
        describe_padding(rule, inputs);
    if (rule->as == DD_TYPE_FLOAT)
        describe_floats(rule, inputs);
    if (rule->as == DD_TYPE_TIMESTAMP || rule->as == DD_TYPE_TIME || rule->as == DD_TYPE_INTERVAL)
        describe_times(rule, inputs);
    if (rule->as == DD_TYPE_BINARY && inputs->is_member)
        rule->spelling = SPELLED_HEX;
    else if (is_pair(families, DD_TYPE_BINARY, DD_TYPE_TEXT))
        rule->spelling = inputs->spelling;
    describe_columns(rule, inputs, families);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rule->recipe[side] = recipe_for(rule, inputs, side);
    rule->wide = rule_is_narrow(rule);
    return true;
}

bool rule_between(const struct dd_column *source, const struct dd_column *target, bool same_engine,
                  const struct dd_definition *definition, struct rule *rule)
{
    struct rule_inputs inputs = {
        .side = {{.column = source}, {.column = target}},
        .same_engine = same_engine,
        .spelling = SPELLED_HEX,
        .float_digits = definition->float_digits,
    };
    memcpy(inputs.tolerate, definition->tolerate, sizeof inputs.tolerate);
    const bool found = rule_choose(&inputs, rule);
    rule_free(rule);
    return found;
}
