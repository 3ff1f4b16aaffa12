#include "ddprobe/columns/recipe.h"

#include <float.h>
#include <string.h>

/* One side of a rule, and its recipe so far. */
struct draft {
    struct recipe recipe;
    const struct rule *rule;
    const struct rule_inputs *inputs;
    enum dd_side side;
    const struct rule_side *traits;
    const struct dd_column *own, *other;
};

static void add_step(struct draft *draft, enum step step)
{
    draft->recipe.steps[draft->recipe.step_count++] = step;
}

static void add_lossy_step(struct draft *draft, enum step step)
{
    add_step(draft, step);
    draft->recipe.plain = false;
}

static void make_narrow(struct draft *draft)
{
    draft->recipe.narrow = true;
    draft->recipe.plain = false;
}

static bool types_alike(const struct dd_column *one, const struct dd_column *other)
{
    bool alike = one->type == other->type && strcmp(one->type_name, other->type_name) == 0 &&
                 one->member_count == other->member_count && one->duration == other->duration;
    for (size_t i = 0; alike && one->type == DD_TYPE_COMPOSITE && i < one->member_count; i++)
        alike = strcmp(one->members[i].name, other->members[i].name) == 0;
    for (size_t i = 0; alike && i < one->member_count; i++)
        alike = types_alike(&one->members[i], &other->members[i]);
    return alike;
}

bool recipe_sides_alike(const struct rule_inputs *inputs)
{
    return inputs->same_engine &&
           types_alike(inputs->side[DD_SOURCE].column, inputs->side[DD_TARGET].column);
}

/* No SQL here parses anything: text that spells a number or a time is left to C. */
static bool needs_parsing(const struct dd_column *column)
{
    return column->type == DD_TYPE_TEXT || !dd_is_scalar(column->type);
}

static void plan_number(struct draft *draft)
{
    if (needs_parsing(draft->own))
        return;
    if (draft->traits->flag)
        add_lossy_step(draft, STEP_TRUTH_TEXT);
    else
        add_step(draft, STEP_TEXT);
    if (draft->own->scale > 0 && !draft->rule->scale)
        add_step(draft, STEP_TRIM_ZEROS);
}

/*
 * SQL can neither round to four bytes nor try two spellings. So it widens a four-byte float in the
 * way that the other side most likely holds it, and leaves the rest to C. Nor can it tell
 * whether a double keeps a number of over 15 digits, so it leaves those to C too.
 */
static void plan_float(struct draft *draft)
{
    if (needs_parsing(draft->own))
        return;
    const struct rule_side *sides = draft->rule->side;
    const struct dd_column *other = draft->other;
    const bool has_fractions = other->type == DD_TYPE_DECIMAL && other->scale;
    const bool was_loaded =
        other->type == DD_TYPE_FLOAT && !other->single && draft->side == DD_SOURCE;
    const bool through_text =
        draft->own->single &&
        (draft->rule->float_digits ? draft->rule->through_text : was_loaded || has_fractions);
    add_lossy_step(draft, through_text ? STEP_LOADED_FLOAT_TOKEN : STEP_FLOAT_TOKEN);
    const int precision = draft->own->precision;
    if (draft->own->type != DD_TYPE_FLOAT &&
        (!precision || precision > DBL_DIG || draft->own->scale > -DBL_MIN_10_EXP) &&
        !draft->rule->float_digits) {
        draft->recipe.guards_digits = !draft->rule->rounded;
        make_narrow(draft);
    }
    const bool has_single = sides[DD_SOURCE].single || sides[DD_TARGET].single;
    if ((has_single && (through_text || !draft->own->single)) || sides[DD_SOURCE].places >= 0 ||
        sides[DD_TARGET].places >= 0)
        make_narrow(draft);
}

static void plan_time(struct draft *draft)
{
    const struct rule *rule = draft->rule;
    const enum dd_type type = draft->own->type;
    const bool converts_zones = rule_converts_zones(rule);
    if ((type != DD_TYPE_DATE && type != DD_TYPE_TIME && type != DD_TYPE_TIMESTAMP) ||
        (converts_zones && draft->traits->zone))
        return;
    if (type == DD_TYPE_DATE)
        add_step(draft, rule->dates ? STEP_TEXT : STEP_MIDNIGHT_TEXT);
    else if (rule->cuts_to > 1)
        add_lossy_step(draft, STEP_MILLIS_TEXT);
    else if (rule->cuts_to && draft->own->scale > 6)
        add_lossy_step(draft, STEP_MICROS_TEXT);
    else
        add_step(draft, STEP_TEXT);
    if (rule->zero_date_as_null)
        add_step(draft, STEP_ZERO_DATE_AS_NULL);
    if (converts_zones) /* two instants may be one reading of the other side's clock */
        make_narrow(draft);
}

static void plan_text(struct draft *draft)
{
    if (!dd_is_scalar(draft->own->type))
        add_lossy_step(draft, STEP_KIND_TEXT);
    else
        add_step(draft, STEP_TEXT);
    if (draft->traits->trims) {
        add_step(draft, STEP_TRIM_SPACES);
        draft->recipe.plain = draft->own->padded; /* CHAR's own = ignores padding too */
    }
    if (draft->traits->padded_length)
        make_narrow(draft);
    if (draft->traits->empty_as_null)
        add_step(draft, STEP_EMPTY_AS_NULL);
}

static void plan_uuid(struct draft *draft)
{
    const bool can_read = draft->inputs->side[draft->side].reads_uuids;
    const enum dd_type type = draft->own->type;
    if (type == DD_TYPE_BINARY && !can_read)
        return;
    plan_text(draft);
    if (type == DD_TYPE_BINARY)
        add_step(draft, STEP_UUID_TEXT);
    else if (type == DD_TYPE_TEXT && can_read)
        add_lossy_step(draft, STEP_UUID_TEXT);
    else if (type == DD_TYPE_TEXT)
        make_narrow(draft);
}

static void plan_binary(struct draft *draft)
{
    if (needs_parsing(draft->own) && draft->rule->spelling > SPELLED_HEX)
        return;
    plan_text(draft);
    if (draft->own->type == DD_TYPE_TEXT && draft->rule->spelling == SPELLED_HEX)
        add_lossy_step(draft, STEP_LOWER);
    else if (draft->own->type == DD_TYPE_TEXT)
        add_step(draft, STEP_HEX);
}

/* Documents that are written alike are equal, and between like columns most are written alike. */
static void plan_document(struct draft *draft)
{
    const struct rule *rule = draft->rule;
    const bool both_text = draft->own->type == DD_TYPE_TEXT && draft->other->type == DD_TYPE_TEXT;
    if (!(both_text || recipe_sides_alike(draft->inputs)) || rule_converts_zones(rule) ||
        rule->side[DD_SOURCE].notation != rule->side[DD_TARGET].notation)
        return;
    /* An engine's own text of JSON may drop a repeated key. */
    add_step(draft,
             draft->own->type == DD_TYPE_JSON && !rule->drops_repeats ? STEP_KIND_TEXT : STEP_TEXT);
    if (draft->traits->empty_as_null)
        add_step(draft, STEP_EMPTY_AS_NULL);
    make_narrow(draft);
}

struct recipe recipe_for(const struct rule *rule, const struct rule_inputs *inputs,
                         enum dd_side side)
{
    static void (*const planners[DD_TYPE_NULL])(struct draft *) = {
        [DD_TYPE_DECIMAL] = plan_number,    [DD_TYPE_BOOLEAN] = plan_number,
        [DD_TYPE_FLOAT] = plan_float,       [DD_TYPE_TIMESTAMP] = plan_time,
        [DD_TYPE_TIME] = plan_time,         [DD_TYPE_UUID] = plan_uuid,
        [DD_TYPE_TEXT] = plan_text,         [DD_TYPE_BINARY] = plan_binary,
        [DD_TYPE_INTERVAL] = plan_document, [DD_TYPE_JSON] = plan_document,
    };
    struct draft draft = {
        .recipe.plain = true,
        .rule = rule,
        .inputs = inputs,
        .side = side,
        .traits = &rule->side[side],
        .own = inputs->side[side].column,
        .other = inputs->side[side == DD_SOURCE ? DD_TARGET : DD_SOURCE].column,
    };
    if (planners[rule->as])
        planners[rule->as](&draft);
    draft.recipe.plain &= draft.recipe.step_count > 0;
    draft.recipe.makes_null = draft.traits->empty_as_null || rule->zero_date_as_null;
    return draft.recipe;
}
