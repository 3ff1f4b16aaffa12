#include "ddprobe/columns/rule.h"

#include <string.h>

#include "ddprobe/columns/recipe.h"
#include "libcommon/value/cell.h"

/* Types that are alike as far as equality goes. */
enum family {
    EXACT,
    FLOAT,
    BOOLEAN,
    BITS,
    MOMENT,
    TIME,
    INTERVAL,
    UUID,
    BINARY,
    SPATIAL,
    JSON,
    ARRAY,
    SET,
    MAP,
    PRINTED, /* all the rest, known only by what the engine prints */
    TEXT,
    FAMILY_COUNT,
};

/* Each pair stands once, under the family that comes first above. It holds in both directions. */
static const enum compared_as table[FAMILY_COUNT][FAMILY_COUNT] = {
    [EXACT] = {[EXACT] = AS_NUMBER,
               [FLOAT] = AS_FLOAT,
               [BOOLEAN] = AS_TRUTH,
               [BITS] = AS_NUMBER,
               [TEXT] = AS_NUMBER},
    [FLOAT] = {[FLOAT] = AS_FLOAT, [TEXT] = AS_FLOAT},
    [BOOLEAN] = {[BOOLEAN] = AS_TRUTH, [BITS] = AS_TRUTH, [TEXT] = AS_TRUTH},
    [BITS] = {[BITS] = AS_NUMBER, [TEXT] = AS_TEXT},
    [MOMENT] = {[MOMENT] = AS_MOMENT, [TEXT] = AS_MOMENT},
    [TIME] = {[TIME] = AS_TIME, [INTERVAL] = AS_INTERVAL, [TEXT] = AS_TIME},
    [INTERVAL] = {[INTERVAL] = AS_INTERVAL, [TEXT] = AS_INTERVAL},
    [UUID] = {[UUID] = AS_UUID, [BINARY] = AS_UUID, [TEXT] = AS_UUID},
    [BINARY] = {[BINARY] = AS_BYTES, [TEXT] = AS_HEX},
    [SPATIAL] = {[SPATIAL] = AS_BYTES},
    [JSON] = {[JSON] = AS_DOCUMENT,
              [ARRAY] = AS_DOCUMENT,
              [SET] = AS_DOCUMENT,
              [MAP] = AS_DOCUMENT,
              [TEXT] = AS_DOCUMENT},
    [ARRAY] = {[ARRAY] = AS_DOCUMENT, [SET] = AS_DOCUMENT, [TEXT] = AS_DOCUMENT},
    [SET] = {[SET] = AS_TEXT, [TEXT] = AS_TEXT},
    [MAP] = {[MAP] = AS_DOCUMENT, [TEXT] = AS_DOCUMENT},
    [PRINTED] = {[PRINTED] = AS_TEXT, [TEXT] = AS_TEXT},
    [TEXT] = {[TEXT] = AS_TEXT},
};

static enum family family_of(const struct operand *operand)
{
    static const enum family of_type[] = {
        [DD_TYPE_OTHER] = PRINTED,   [DD_TYPE_INTEGER] = EXACT,     [DD_TYPE_DECIMAL] = EXACT,
        [DD_TYPE_FLOAT] = FLOAT,     [DD_TYPE_TEXT] = TEXT,         [DD_TYPE_UUID] = UUID,
        [DD_TYPE_BINARY] = BINARY,   [DD_TYPE_BOOLEAN] = BOOLEAN,   [DD_TYPE_DATE] = MOMENT,
        [DD_TYPE_TIME] = TIME,       [DD_TYPE_TIMESTAMP] = MOMENT,  [DD_TYPE_JSON] = JSON,
        [DD_TYPE_ARRAY] = ARRAY,     [DD_TYPE_MAP] = MAP,           [DD_TYPE_BITS] = BITS,
        [DD_TYPE_SPATIAL] = SPATIAL, [DD_TYPE_INTERVAL] = INTERVAL,
    };
    const struct dd_column *column = operand->column;
    if (column->json)
        return JSON;
    if (column->set)
        return SET;
    return column->type < DD_COUNT(of_type) ? of_type[column->type] : PRINTED;
}

static enum compared_as look_up(enum family one, enum family other)
{
    return one < other ? table[one][other] : table[other][one];
}

/* A SET, or JSON that its engine keeps as text, is still a text to whatever it cannot be more to.
 */
static enum family family_against(const struct operand *own, const struct operand *other)
{
    const enum family family = family_of(own);
    return own->column->type == DD_TYPE_TEXT && !look_up(family, family_of(other)) ? TEXT : family;
}

static bool is_pair(const enum family families[DD_SIDES], enum family one, enum family other)
{
    return (families[DD_SOURCE] == one && families[DD_TARGET] == other) ||
           (families[DD_SOURCE] == other && families[DD_TARGET] == one);
}

/* The table, and the few pairs that depend on more than their families. */
static enum compared_as choose(const struct rule_inputs *in, const enum family families[DD_SIDES])
{
    const struct dd_column *source = in->side[DD_SOURCE].column;
    const struct dd_column *target = in->side[DD_TARGET].column;
    if (in->is_timestamp && is_pair(families, TEXT, TEXT))
        return AS_MOMENT;
    if (in->unit && (is_pair(families, EXACT, MOMENT) || is_pair(families, EXACT, TEXT)))
        return AS_MOMENT;
    if (is_pair(families, BINARY, TEXT) && in->text_is_bytes)
        return AS_BYTES;
    /* Where their number varies, leading zeros are data. */
    if (is_pair(families, BITS, BITS) &&
        (!source->length || !target->length || source->length == target->length))
        return AS_TEXT;
    if (is_pair(families, PRINTED, PRINTED) && !recipe_sides_alike(in) &&
        (source->type == DD_TYPE_OTHER || source->type != target->type))
        return AS_NOTHING;
    if (is_pair(families, EXACT, BOOLEAN) &&
        in->side[families[DD_SOURCE] == EXACT ? DD_SOURCE : DD_TARGET].column->scale)
        return AS_NOTHING;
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

static void describe_side(struct rule_side *side, enum compared_as as, const struct operand *own,
                          const struct operand *other)
{
    const struct dd_column *column = own->column;
    side->type = column->type;
    side->is_bits = family_of(own) == BITS;
    side->flag = as == AS_TRUTH && column->flag && other->column->type == DD_TYPE_BOOLEAN;
    side->single = column->type == DD_TYPE_FLOAT ? column->single : other->column->single;
    side->places = own->column->rounded ? column->scale : -1;
    side->zone = as == AS_MOMENT ? zone_of(own, other) : NULL;
}

static bool has_time_of_day(const struct dd_column *column)
{
    return column->type != DD_TYPE_DATE && column->type != DD_TYPE_TEXT;
}

/* Everything that a value which holds no others needs, be it a column's or an array's. */
static void describe_scalars(struct rule *rule, enum compared_as as, const struct rule_inputs *in)
{
    const struct operand *source = &in->side[DD_SOURCE];
    const struct operand *target = &in->side[DD_TARGET];
    describe_side(&rule->side[DD_SOURCE], as, source, target);
    describe_side(&rule->side[DD_TARGET], as, target, source);
    rule->float_digits = as == AS_FLOAT ? in->float_digits : 0;
    rule->through_text = rule->float_digits && source->column->single &&
                         source->loads_through_text && !target->column->single;
    rule->dates = as == AS_MOMENT && !has_time_of_day(source->column) &&
                  !has_time_of_day(target->column) &&
                  (source->column->type == DD_TYPE_DATE || target->column->type == DD_TYPE_DATE);
    rule->keeps_clock = rule->side[DD_SOURCE].zone == rule->side[DD_TARGET].zone &&
                        source->column->zoneless && target->column->zoneless;
    rule->milliseconds = (as == AS_MOMENT || as == AS_TIME) && !rule->dates &&
                         in->tolerate[DD_TOLERATE_MILLISECONDS];
    rule->zero_date_as_null = as == AS_MOMENT && in->tolerate[DD_TOLERATE_ZERO_DATE_AS_NULL];
}

/* Whatever is not an array has texts for elements, as far as the table is concerned. */
static void describe_elements(struct rule *rule, const struct rule_inputs *in,
                              const enum family families[DD_SIDES])
{
    static const struct dd_column text = {.name = "", .type = DD_TYPE_TEXT};
    struct rule_inputs inner = *in;

    enum family elements[DD_SIDES];
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        inner.side[side].column = families[side] == ARRAY ? in->side[side].column->members : &text;
        elements[side] = family_of(&inner.side[side]);
        rule->side[side].is_json = families[side] == JSON || families[side] == TEXT;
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

static enum notation notation_of(enum family own, enum family other)
{
    if (own == SET)
        return NOTATION_SET;
    if (own == TEXT && other == ARRAY)
        return NOTATION_ARRAY_TEXT;
    return own == TEXT && other == MAP ? NOTATION_MAP_TEXT : NOTATION_JSON;
}

static void describe_documents(struct rule *rule, const struct rule_inputs *in,
                               const enum family families[DD_SIDES])
{
    rule->any_order = families[DD_SOURCE] == SET || families[DD_TARGET] == SET;
    rule->side[DD_SOURCE].notation = notation_of(families[DD_SOURCE], families[DD_TARGET]);
    rule->side[DD_TARGET].notation = notation_of(families[DD_TARGET], families[DD_SOURCE]);
    if (families[DD_SOURCE] == ARRAY || families[DD_TARGET] == ARRAY)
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
    if (rule->as == AS_TEXT && !source->trims && target->column->keeps_padding)
        source->padded_length = target->column->length;
}

static enum form form_of(enum compared_as as, const enum family families[DD_SIDES])
{
    switch (as) {
    case AS_NUMBER:
        return FORM_NUMBER;
    case AS_FLOAT:
        return FORM_FLOAT;
    case AS_MOMENT:
        return FORM_MOMENT;
    case AS_TRUTH:
    case AS_TIME:
        return FORM_WORD;
    case AS_BYTES:
        return FORM_BINARY;
    case AS_UUID:
        if (is_pair(families, UUID, UUID))
            return FORM_WORD;
        return is_pair(families, UUID, BINARY) ? FORM_BINARY : FORM_TEXT;
    default:
        return FORM_TEXT;
    }
}

/* Most columns of most tables need nothing done to them. */
static enum dd_cell_type type_needing_nothing(const struct rule *rule, const struct rule_side *side)
{
    static const enum dd_cell_type canonical[] = {
        [AS_NUMBER] = DD_CELL_INTEGER,   [AS_TRUTH] = DD_CELL_INTEGER,
        [AS_MOMENT] = DD_CELL_TIMESTAMP, [AS_TIME] = DD_CELL_TIME,
        [AS_UUID] = DD_CELL_UUID,        [AS_TEXT] = DD_CELL_TEXT,
        [AS_BYTES] = DD_CELL_BYTES,      [AS_DOCUMENT] = DD_CELL_NULL,
    };
    if (side->trims || side->padded_length || side->empty_as_null || side->flag ||
        rule->milliseconds || rule_converts_zones(rule))
        return DD_CELL_NULL;
    return rule->dates ? DD_CELL_DATE : canonical[rule->as];
}

static void describe_columns(struct rule *rule, const struct rule_inputs *in,
                             const enum family families[DD_SIDES])
{
    const int source_scale = in->side[DD_SOURCE].column->scale;
    const int target_scale = in->side[DD_TARGET].column->scale;
    const bool both_exact = is_pair(families, EXACT, EXACT);
    rule->form = form_of(rule->as, families);
    rule->scale = both_exact && source_scale == target_scale && source_scale > 0 ? source_scale : 0;
    rule->whole = both_exact && !source_scale && !target_scale;
    rule->rounded = is_pair(families, EXACT, FLOAT);
    rule->unit = families[DD_SOURCE] == EXACT || families[DD_TARGET] == EXACT ? in->unit : 0;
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
    const enum family families[DD_SIDES] = {
        family_against(&inputs->side[DD_SOURCE], &inputs->side[DD_TARGET]),
        family_against(&inputs->side[DD_TARGET], &inputs->side[DD_SOURCE]),
    };
    *rule = (struct rule){.as = choose(inputs, families)};
    if (rule->as == AS_DOCUMENT) {
        describe_documents(rule, inputs, families);
    } else {
        describe_scalars(rule, rule->as, inputs);
        describe_padding(rule, inputs);
    }
    describe_columns(rule, inputs, families);
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rule->recipe[side] = recipe_for(rule, inputs, side);
    rule->wide = rule_is_narrow(rule);
    return rule->as != AS_NOTHING;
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

bool form_is_variable(enum form form)
{
    return form == FORM_BINARY || form == FORM_TEXT;
}
