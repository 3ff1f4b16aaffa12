/*
 * Keys, indexes and constraints are matched by what they do, since their names rarely survive a
 * move between engines. Triggers, views, routines and sequences are matched by name.
 *
 * Each of the source's features is graded against each of the target's, and the best grades are
 * settled first. A feature that is the same as one of the source's is spoken for, and so cannot
 * also stand in for another: of two checks on one column, the one that is left does not hide the
 * loss of the other, even between engines whose checks cannot be compared.
 */
#include "ddprobe/structure/match.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/catalog/twins.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* A column's token starts with one of these, and goes on with its name, the source's for twins. */
#define PAIRED '='
#define UNPAIRED '?'

struct items {
    struct item *each;
    size_t count;
};

static void settle(struct item *source, const struct items *targets, enum grade grade,
                   const struct shapes *shapes)
{
    for (struct item *target = targets->each; target < targets->each + targets->count; target++) {
        if (target->settled && grade > IMPLIES)
            continue;
        const struct fit found = item_fit(source, target, shapes);
        if (found.grade != grade)
            continue;
        source->settled = true;
        source->shortfall = found.shortfall;
        source->weaker = grade == WEAKER ? target : NULL;
        target->settled |= grade != IMPLIES && grade != WIDER;
        if (grade != SAME) /* twice the same is no gain */
            return;
    }
}

/* An object from each column's name to its token. */
static json_t *tokens_of_columns(const struct shapes *shapes, enum dd_side side)
{
    json_t *tokens = json_object();
    for (size_t i = 0; shapes->tables && i < shapes->tables[side].column_count; i++) {
        const char *name = shapes->tables[side].columns[i].name;
        dd_auto_free char *token = dd_format("%c%s", UNPAIRED, name);
        dd_json_set_text(tokens, name, token);
    }
    const char *name = NULL;
    json_t *twin = NULL;
    json_object_foreach((json_t *)shapes->twins, name, twin) {
        dd_auto_free char *token = dd_format("%c%s", PAIRED, name);
        dd_json_set_text(tokens, side == DD_SOURCE ? name : json_string_value(twin), token);
    }
    return tokens;
}

/* Whether the column of this token is declared otherwise than its twin. */
static bool is_retyped(const struct token *token, const struct shapes *shapes)
{
    const bool is_paired = token->kind == TOKEN_COLUMN && *token->text == PAIRED;
    const char *twin = is_paired ? dd_json_text(shapes->twins, token->text + 1) : NULL;
    return twin &&
           !dd_text_is(dd_table_column(&shapes->tables[DD_SOURCE], token->text + 1)->declared,
                       dd_table_column(&shapes->tables[DD_TARGET], twin)->declared);
}

/* A server adds casts of its own, so they say nothing once a column has another type. */
static struct expressions read_sql(const char *sql, const json_t *tokens,
                                   const struct shapes *shapes)
{
    struct expressions list = expressions_read(sql, tokens);
    for (struct expression *each = list.each; each < list.each + list.count; each++)
        for (size_t i = 0; i < each->count; i++)
            each->ignores_casts |= is_retyped(&each->tokens[i], shapes);
    return list;
}

static void assign_to_column(const struct item *item, const struct dd_table *table)
{
    struct expression *value = item->text.each;
    if (item->text.count != 1 || !value->count || !value->tokens[value->count - 1].casts)
        return;
    const struct dd_column *column = feature_column(item->feature, table);
    if (column)
        expression_assign(value, column->declared);
}

static struct items read_items(const struct shapes *shapes, enum dd_side side)
{
    const struct dd_features *features = &shapes->side[side];
    json_auto_t *tokens = tokens_of_columns(shapes, side);
    struct items items = {dd_alloc(features->count, sizeof *items.each), features->count};
    for (size_t i = 0; i < items.count; i++) {
        const struct dd_feature *feature = &features->each[i];
        items.each[i] = (struct item){
            .feature = feature,
            .name = feature->name,
            .parts = read_sql(feature->parts, tokens, shapes),
            .included = read_sql(feature->included, tokens, shapes),
            .text = read_sql(feature->kind < DD_TRIGGER ? feature->text : NULL, tokens, shapes),
        };
        if (shapes->tables && (feature->kind == DD_DEFAULT || feature->kind == DD_GENERATED))
            assign_to_column(&items.each[i], &shapes->tables[side]);
    }
    return items;
}

static void items_free(struct items *items)
{
    for (size_t i = 0; i < items->count; i++) {
        expressions_free(&items->each[i].parts);
        expressions_free(&items->each[i].included);
        expressions_free(&items->each[i].text);
    }
    free(items->each);
}

static json_t *distinct_names(const struct items *items)
{
    json_auto_t *seen = json_object();
    json_t *names = json_array();
    for (const struct item *item = items->each; item < items->each + items->count; item++) {
        if (item->feature->kind < DD_TRIGGER || json_object_get(seen, item->name))
            continue;
        dd_json_set(seen, item->name, json_true());
        dd_json_append(names, dd_json_string(item->name));
    }
    return names;
}

/* Returns the object that owns the new names. */
static json_t *take_twins_names(struct items *sources, const struct items *targets,
                                const struct shapes *shapes)
{
    json_auto_t *ours = distinct_names(sources);
    json_auto_t *theirs = distinct_names(targets);
    json_t *twins = dd_twins_find((struct dd_names){ours, shapes->side[DD_SOURCE].name_limit},
                                  (struct dd_names){theirs, shapes->side[DD_TARGET].name_limit});
    for (struct item *item = sources->each; item < sources->each + sources->count; item++)
        if (item->name)
            item->name = dd_json_text_or(twins, item->name, item->name);
    return twins;
}

/* Appends the item's columns to the array, and returns whether all of them have twins. */
static bool list_columns(const struct item *item, json_t *columns)
{
    const struct expressions *list = item->parts.count ? &item->parts : &item->text;
    bool all_paired = true;
    for (size_t i = 0; i < list->count; i++) {
        for (size_t k = 0; k < list->each[i].count; k++) {
            const struct token *token = &list->each[i].tokens[k];
            if (token->kind != TOKEN_COLUMN || dd_json_contains(columns, token->text + 1))
                continue;
            dd_json_append(columns, dd_json_string(token->text + 1));
            all_paired &= *token->text == PAIRED;
        }
    }
    return all_paired;
}

static bool counts_for_nothing(const struct item *item)
{
    static const char *const null[] = {"null", NULL};
    const bool is_null = item->text.count == 1 && expression_is(item->text.each, null);
    return item->feature->incidental || (item->feature->kind == DD_DEFAULT && is_null);
}

/* Whether the check says only that a column holds JSON, as the type of its twin does. */
static bool is_kept_by_type(const struct item *item, const struct shapes *shapes)
{
    static const char *const tokens[] = {"json_valid", "", NULL};
    if (item->text.count != 1 || !expression_is(item->text.each, tokens))
        return false;
    const char *twin = dd_json_text(shapes->twins, item->text.each->tokens[1].text + 1);
    const struct dd_column *column =
        twin ? dd_table_column(&shapes->tables[DD_TARGET], twin) : NULL;
    return column && column->type == DD_TYPE_JSON;
}

/* A loss that another finding tells of, that cannot be seen, or that takes nothing away, is none.
 */
static bool can_be_lost(const struct item *item, const struct shapes *shapes)
{
    const struct dd_feature *feature = item->feature;
    if (shapes->side[DD_TARGET].unseen[feature->kind] && !item->weaker)
        return false;
    if (counts_for_nothing(item) || is_kept_by_type(item, shapes))
        return false;
    if (feature->kind == DD_LABELS)
        return item->weaker != NULL;
    if (feature->kind == DD_EXTENSION)
        return shapes->one_dialect;
    return !(item_is_index(item) && feature->idle);
}

static void add_finding(json_t *findings, json_t *finding, json_t *columns)
{
    if (json_array_size(columns))
        dd_json_set(finding, "columns", json_incref(columns));
    dd_json_append(findings, finding);
}

void match_features(const struct shapes *shapes, json_t *findings)
{
    struct items sources DD_CLEANUP(items_free) = read_items(shapes, DD_SOURCE);
    struct items targets DD_CLEANUP(items_free) = read_items(shapes, DD_TARGET);
    json_t *names = take_twins_names(&sources, &targets, shapes);
    for (enum grade grade = SAME; grade < OTHER; grade++)
        for (struct item *source = sources.each; source < sources.each + sources.count; source++)
            if (!source->settled)
                settle(source, &targets, grade, shapes);
    json_decref(names);

    for (const struct item *item = sources.each; item < sources.each + sources.count; item++) {
        json_auto_t *columns = json_array();
        if ((item->settled && !item->weaker) || !list_columns(item, columns) ||
            !can_be_lost(item, shapes))
            continue;
        add_finding(findings,
                    item->weaker
                        ? finding_of_loss(item->feature, item->weaker->feature, item->shortfall)
                        : finding_of_loss(item->feature, NULL, SHORT_MISSING),
                    columns);
    }
    for (const struct item *item = targets.each; item < targets.each + targets.count; item++) {
        json_auto_t *columns = json_array();
        if (!item->settled && !counts_for_nothing(item) &&
            !shapes->side[DD_SOURCE].unseen[item->feature->kind] && list_columns(item, columns))
            add_finding(findings, finding_of_gain(item->feature), columns);
    }
}
