#include "ddprobe/columns/rule.h"

#include <string.h>

bool form_is_variable(enum form form)
{
    return form == FORM_BINARY || form == FORM_TEXT;
}

static bool is_exact(const struct dd_column *column)
{
    return column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL;
}

static bool is_moment(const struct dd_column *column)
{
    return column->type == DD_TYPE_DATE || column->type == DD_TYPE_TIMESTAMP;
}

static bool is_truth(const struct dd_column *column)
{
    return column->type == DD_TYPE_BOOLEAN || (is_exact(column) && column->scale == 0);
}

static bool is_stringy(const struct dd_column *column)
{
    return column->type == DD_TYPE_TEXT || column->type == DD_TYPE_UUID;
}

/* False when there is no form that both can take. */
static bool choose_form(const struct dd_column *source, const struct dd_column *target,
                        bool same_dialect, enum form *form)
{
    bool same = source->type == target->type;
    bool has_text = source->type == DD_TYPE_TEXT || target->type == DD_TYPE_TEXT;
    bool has_binary = source->type == DD_TYPE_BINARY || target->type == DD_TYPE_BINARY;
    bool same_other = same && source->type == DD_TYPE_OTHER && same_dialect &&
                      strcmp(source->type_name, target->type_name) == 0;

    if (is_exact(source) && is_exact(target))
        *form = FORM_NUMBER;
    else if (target->type == DD_TYPE_FLOAT && (same || is_exact(source)))
        *form = FORM_FLOAT;
    else if (is_moment(source) && is_moment(target))
        *form = FORM_MOMENT;
    else if ((is_truth(source) && is_truth(target)) ||
             (same && (source->type == DD_TYPE_TIME || source->type == DD_TYPE_UUID)))
        *form = FORM_WORD;
    else if (same && has_binary)
        *form = FORM_BINARY;
    else if ((is_stringy(source) && is_stringy(target)) || (has_text && has_binary) || same_other)
        *form = FORM_TEXT;
    else
        return false;
    return true;
}

static void add_step(struct recipe *recipe, enum dd_phrase step)
{
    recipe->steps[recipe->step_count++] = step;
}

static void add_lossy_step(struct recipe *recipe, enum dd_phrase step)
{
    add_step(recipe, step);
    recipe->plain = false;
}

static void add_tolerance(struct recipe *recipe, enum dd_phrase step)
{
    add_step(recipe, step);
    recipe->makes_null = true;
}

struct sides {
    const struct dd_column *own, *other, *source;
    const struct dd_definition *definition;
};

static void plan_number(struct recipe *recipe, const struct sides *pair)
{
    add_step(recipe, DD_SQL_TEXT);
    if (pair->own->scale > 0 && pair->own->scale != pair->other->scale)
        add_step(recipe, DD_SQL_TRIM_ZEROS);
}

static void plan_float(struct recipe *recipe, const struct sides *pair)
{
    bool widened_by_loader = pair->own == pair->source && pair->own->single && !pair->other->single;
    add_lossy_step(recipe, widened_by_loader ? DD_SQL_LOADED_DOUBLE : DD_SQL_DOUBLE);
    add_step(recipe, pair->definition->float_digits ? DD_SQL_DOUBLE_DIGITS : DD_SQL_DOUBLE_BITS);
}

static void plan_time_or_word(struct recipe *recipe, const struct sides *pair)
{
    const bool *tolerate = pair->definition->tolerate;
    const enum dd_type type = pair->own->type;
    if (pair->own->flag)
        add_lossy_step(recipe, DD_SQL_TRUTH_TEXT);
    else if (type == DD_TYPE_DATE && pair->other->type == DD_TYPE_TIMESTAMP)
        add_step(recipe, DD_SQL_MIDNIGHT_TEXT);
    else if ((type == DD_TYPE_TIME || type == DD_TYPE_TIMESTAMP) &&
             tolerate[DD_TOLERATE_MILLISECONDS])
        add_lossy_step(recipe, DD_SQL_MILLIS_TEXT);
    else
        add_step(recipe, DD_SQL_TEXT);
    if (is_moment(pair->own) && tolerate[DD_TOLERATE_ZERO_DATE_AS_NULL])
        add_tolerance(recipe, DD_SQL_ZERO_DATE_AS_NULL);
}

static void plan_text(struct recipe *recipe, const struct sides *pair)
{
    add_step(recipe, DD_SQL_TEXT);
    if (pair->own->type == DD_TYPE_OTHER) {
        recipe->plain = false;
        return;
    }
    if (pair->source->padded && pair->own->type == DD_TYPE_TEXT) {
        add_step(recipe, DD_SQL_TRIM_SPACES);
        recipe->plain = pair->own->padded; /* CHAR's own = ignores padding too */
    }
    if (pair->own->type == DD_TYPE_TEXT && pair->other->type == DD_TYPE_BINARY)
        add_lossy_step(recipe, DD_SQL_LOWER);
    if (pair->definition->tolerate[DD_TOLERATE_EMPTY_AS_NULL])
        add_tolerance(recipe, DD_SQL_EMPTY_AS_NULL);
}

bool rule_between(const struct dd_column *source, const struct dd_column *target, bool same_dialect,
                  const struct dd_definition *definition, struct rule *rule)
{
    static void (*const planners[])(struct recipe *, const struct sides *) = {
        [FORM_NUMBER] = plan_number,       [FORM_FLOAT] = plan_float,
        [FORM_MOMENT] = plan_time_or_word, [FORM_WORD] = plan_time_or_word,
        [FORM_BINARY] = plan_text,         [FORM_TEXT] = plan_text,
    };
    *rule = (struct rule){.recipe = {{.plain = true}, {.plain = true}}};
    if (!choose_form(source, target, same_dialect, &rule->form))
        return false;
    planners[rule->form](&rule->recipe[DD_SOURCE],
                         &(struct sides){source, target, source, definition});
    planners[rule->form](&rule->recipe[DD_TARGET],
                         &(struct sides){target, source, source, definition});
    rule->float_digits = rule->form == FORM_FLOAT ? definition->float_digits : 0;
    rule->whole = rule->form == FORM_NUMBER && source->scale == 0 && target->scale == 0;
    rule->rounded = rule->form == FORM_FLOAT && is_exact(source);
    return true;
}
