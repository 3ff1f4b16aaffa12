#include "ddprobe/structure/fit.h"

#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

static const struct fit no_fit = {OTHER, SHORT_MISSING};

static bool is_same_text(const char *one, const char *other)
{
    return one == other || dd_text_is(one, other);
}

static bool is_key(const struct item *item)
{
    return item->feature->kind == DD_PRIMARY_KEY || item->feature->kind == DD_UNIQUE_KEY;
}

bool item_is_index(const struct item *item)
{
    return is_key(item) || item->feature->kind == DD_INDEX;
}

/* The worst likeness of the source's parts to those in the same places of the target's. */
static enum likeness in_order(const struct expressions *source, const struct expressions *target,
                              bool one_dialect)
{
    enum likeness worst = source->count > target->count ? UNRELATED : EQUIVALENT;
    for (size_t i = 0; i < source->count && worst != UNRELATED; i++) {
        const enum likeness one =
            expression_likeness(&source->each[i], &target->each[i], one_dialect);
        worst = one < worst ? one : worst;
    }
    return worst;
}

static enum likeness as_wholes(const struct expressions *source, const struct expressions *target,
                               bool one_dialect)
{
    return source->count == target->count ? in_order(source, target, one_dialect) : UNRELATED;
}

/* Whether each of `some` is one of `all`, as far as can be told. */
static bool are_among(const struct expressions *some, const struct expressions *all,
                      bool one_dialect)
{
    for (size_t i = 0; i < some->count; i++) {
        bool found = false;
        for (size_t k = 0; k < all->count && !found; k++)
            found = expression_likeness(&some->each[i], &all->each[k], one_dialect) >= UNKNOWABLE;
        if (!found)
            return false;
    }
    return true;
}

static bool covers_included(const struct item *source, const struct item *target)
{
    for (size_t i = 0; i < source->included.count; i++) {
        const struct expressions column = {&source->included.each[i], 1};
        if (!are_among(&column, &target->included, true) &&
            !are_among(&column, &target->parts, true))
            return false;
    }
    return true;
}

static struct fit weaker(enum shortfall shortfall)
{
    return (struct fit){WEAKER, shortfall};
}

/* A key keeps rows apart whatever the order of its parts, and the better for having fewer. */
static struct fit fit_index(const struct item *source, const struct item *target, bool one_dialect)
{
    const struct dd_feature *was = source->feature, *is = target->feature;
    const bool as_many = source->parts.count == target->parts.count;
    const enum likeness order = in_order(&source->parts, &target->parts, one_dialect);
    bool serves = order >= UNKNOWABLE;
    if (is_key(source))
        serves = are_among(&target->parts, &source->parts, one_dialect);
    else if (was->method && is->method && !one_dialect)
        return expressions_share_columns(&source->parts, &target->parts) && (was->idle || !is->idle)
                   ? (struct fit){.grade = STANDS_IN}
                   : no_fit;
    if (!serves)
        return no_fit;

    enum shortfall shortfall = SHORT_OF_NOTHING;
    if (is_key(source) && !is_key(target))
        shortfall = SHORT_NOT_UNIQUE;
    else if (was->kind == DD_PRIMARY_KEY && (is->kind != DD_PRIMARY_KEY || !as_many))
        shortfall = SHORT_NOT_PRIMARY;
    else if (is->text && as_wholes(&source->text, &target->text, one_dialect) < UNKNOWABLE)
        shortfall = SHORT_PREDICATE;
    else if (is->idle && !was->idle)
        shortfall = SHORT_IDLE;
    else if (!is_same_text(was->method, is->method) ||
             (one_dialect && as_many && !is_same_text(was->options, is->options)))
        shortfall = SHORT_OPTIONS;
    else if (one_dialect && !covers_included(source, target))
        shortfall = SHORT_INCLUDED;
    if (shortfall)
        return as_many ? weaker(shortfall) : no_fit;
    if (!as_many || (was->text && !is->text))
        return (struct fit){.grade = WIDER};
    if (was->kind != is->kind)
        return (struct fit){.grade = IMPLIES};
    return (struct fit){.grade = !is_key(source) && order == UNKNOWABLE ? STANDS_IN : SAME};
}

static bool are_twins(const char *source, const char *target, const struct shapes *shapes)
{
    if (dd_text_is(source, target))
        return true;
    json_auto_t *sources = json_pack("[s?]", source);
    json_auto_t *targets = json_pack("[s?]", target);
    if (!source || !target || !sources || !targets)
        return false;
    json_auto_t *twins =
        dd_twins_find((struct dd_names){sources, shapes->side[DD_SOURCE].name_limit},
                      (struct dd_names){targets, shapes->side[DD_TARGET].name_limit});
    return json_object_size(twins) == 1;
}

/* Where the table's own schema has a new name, others may have too. */
static bool in_twin_schemas(const struct dd_feature *was, const struct dd_feature *is,
                            const struct shapes *shapes)
{
    if (!was->parent_schema || !is->parent_schema)
        return was->parent_schema == is->parent_schema;
    return are_twins(was->parent_schema, is->parent_schema, shapes) ||
           !are_twins(shapes->tables[DD_SOURCE].found_in, shapes->tables[DD_TARGET].found_in,
                      shapes);
}

/* Each of the source's columns must refer to the twin of what it did, in any order. */
static bool refer_alike(const struct item *source, const struct item *target,
                        const struct shapes *shapes)
{
    const struct dd_feature *was = source->feature, *is = target->feature;
    const bool to_itself = dd_text_is(was->parent, was->table) && dd_text_is(is->parent, is->table);
    if (source->parts.count != target->parts.count || !in_twin_schemas(was, is, shapes) ||
        !are_among(&source->parts, &target->parts, true) ||
        !(to_itself || are_twins(was->parent, is->parent, shapes)))
        return false;
    struct expressions sources DD_CLEANUP(expressions_free) =
        expressions_read(was->parent_parts, NULL);
    struct expressions targets DD_CLEANUP(expressions_free) =
        expressions_read(is->parent_parts, NULL);
    for (size_t i = 0; i < source->parts.count && i < sources.count; i++)
        for (size_t k = 0; k < target->parts.count && k < targets.count; k++)
            if (expression_likeness(&source->parts.each[i], &target->parts.each[k], true) ==
                    EQUIVALENT &&
                sources.each[i].count && targets.each[k].count &&
                !are_twins(sources.each[i].tokens->text, targets.each[k].tokens->text, shapes))
                return false;
    return true;
}

static struct fit fit_foreign_key(const struct item *source, const struct item *target,
                                  const struct shapes *shapes)
{
    const struct dd_feature *was = source->feature, *is = target->feature;
    if (!refer_alike(source, target, shapes))
        return no_fit;
    if (!is_same_text(was->on_delete, is->on_delete))
        return weaker(SHORT_ON_DELETE);
    if (!is_same_text(was->on_update, is->on_update))
        return weaker(SHORT_ON_UPDATE);
    if (shapes->one_dialect && !is_same_text(was->options, is->options))
        return weaker(SHORT_OPTIONS);
    return (struct fit){.grade = SAME};
}

static struct fit fit_text(const struct item *source, const struct item *target, bool one_dialect)
{
    const enum likeness likeness = as_wholes(&source->text, &target->text, one_dialect);
    if (likeness == EQUIVALENT)
        return (struct fit){.grade = SAME};
    if (likeness == UNKNOWABLE)
        return (struct fit){.grade = STANDS_IN};
    return likeness == CHANGED || source->parts.count ? weaker(SHORT_TEXT) : no_fit;
}

/* How far from 0 it can count. Without a limit of its own, that is as far as its column holds. */
static int64_t reach_of(const struct dd_feature *counter, const struct dd_table *table)
{
    int64_t limit = INT64_MAX;
    const struct dd_column *column = table ? feature_column(counter, table) : NULL;
    if (!dd_text_integer(counter->text, &limit) && column && column->bits && column->bits < 64)
        return (INT64_C(1) << (column->bits - 1)) - 1;
    return limit;
}

/* Whether it is far enough on is for counters.c to say. */
static struct fit fit_counter(const struct dd_feature *was, const struct dd_feature *is,
                              const struct shapes *shapes)
{
    if (shapes->one_dialect && !is_same_text(was->options, is->options))
        return weaker(SHORT_OPTIONS);
    if (shapes->one_dialect && is->text && reach_of(is, NULL) < reach_of(was, shapes->tables))
        return weaker(SHORT_LIMIT);
    return (struct fit){.grade = SAME};
}

/* Whether the check says no more than that the other item's column is never NULL. */
static bool says_not_null(const struct item *check, const struct item *not_null)
{
    static const char *const tokens[] = {"", "is", "not", "null", NULL};
    return check->feature->kind == DD_CONDITION && not_null->feature->kind == DD_NOT_NULL &&
           check->text.count == 1 && expression_is(check->text.each, tokens) &&
           expressions_share_columns(&check->text, &not_null->parts);
}

/* What one engine declares, another often does by other means. */
static bool implies(const struct item *source, const struct item *target, bool one_dialect)
{
    const enum dd_feature_kind was = source->feature->kind, is = target->feature->kind;
    if (says_not_null(source, target) || says_not_null(target, source))
        return true;
    return !one_dialect && was == DD_ON_UPDATE && is == DD_TRIGGER;
}

static struct fit fit_kind(const struct item *source, const struct item *target,
                           const struct shapes *shapes)
{
    const enum dd_feature_kind kind = source->feature->kind;
    const bool one_dialect = shapes->one_dialect;
    if (item_is_index(source) && item_is_index(target))
        return fit_index(source, target, one_dialect);
    if (kind != target->feature->kind)
        return implies(source, target, one_dialect) ? (struct fit){.grade = IMPLIES} : no_fit;
    if (kind == DD_FOREIGN_KEY)
        return fit_foreign_key(source, target, shapes);
    if (kind >= DD_TRIGGER) {
        if (!dd_text_is(source->name, target->name))
            return no_fit;
        if (kind == DD_SEQUENCE)
            return fit_counter(source->feature, target->feature, shapes);
        if (is_same_text(source->feature->text, target->feature->text))
            return (struct fit){.grade = SAME};
        return one_dialect ? no_fit : (struct fit){.grade = STANDS_IN};
    }
    if (as_wholes(&source->parts, &target->parts, true) != EQUIVALENT)
        return no_fit;
    if (kind == DD_COUNTER)
        return fit_counter(source->feature, target->feature, shapes);
    if (kind == DD_LABELS)
        return are_among(&source->text, &target->text, true) ? (struct fit){.grade = SAME}
                                                             : weaker(SHORT_TEXT);
    return fit_text(source, target, one_dialect);
}

struct fit item_fit(const struct item *source, const struct item *target,
                    const struct shapes *shapes)
{
    /* What the whole table has, each partition has too. */
    const char *partition = target->feature->partition;
    if (partition && !dd_text_is(partition, source->feature->partition))
        return no_fit;
    const struct fit found = fit_kind(source, target, shapes);
    if (found.grade >= WEAKER || !target->feature->idle || source->feature->idle)
        return found;
    return source->feature->kind == target->feature->kind ? weaker(SHORT_IDLE) : no_fit;
}

const struct dd_column *feature_column(const struct dd_feature *feature,
                                       const struct dd_table *table)
{
    json_auto_t *names = json_object();
    for (size_t i = 0; i < table->column_count; i++)
        dd_json_set_text(names, table->columns[i].name, table->columns[i].name);
    struct expressions parts DD_CLEANUP(expressions_free) = expressions_read(feature->parts, names);
    return parts.count && parts.each->count ? dd_table_column(table, parts.each->tokens->text)
                                            : NULL;
}
