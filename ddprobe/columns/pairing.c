#include "ddprobe/columns/pairing.h"

#include <stdlib.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

/* What a pairing is made from. */
struct inputs {
    const struct dd_definition *definition;
    const struct dd_table *tables;
    const struct dd_dialect *const *dialects;
};

/* A name as the source spells it, or as given if the source lacks it. */
static const char *resolve(const struct inputs *in, const char *name)
{
    const struct dd_column *column = dd_table_column(&in->tables[DD_SOURCE], name);
    return column ? column->name : name;
}

static void add_name(json_t *names, const char *name)
{
    if (name && !dd_json_contains(names, name))
        dd_json_append(names, dd_json_string(name));
}

static void add_resolved(json_t *names, const struct inputs *in, const json_t *wanted)
{
    dd_json_each(wanted, name)
        if (json_is_string(name))
            add_name(names, resolve(in, json_string_value(name)));
}

static json_t *compared_names(const struct inputs *in)
{
    const struct dd_table *source = &in->tables[DD_SOURCE];
    json_auto_t *wanted = json_array();
    json_auto_t *excluded = json_array();
    for (size_t i = 0; in->definition->all_columns && i < source->column_count; i++)
        dd_json_append(wanted, dd_json_string(source->columns[i].name));
    add_resolved(wanted, in, in->definition->compare_columns);
    add_resolved(excluded, in, in->definition->exclude_columns);

    json_t *names = json_array();
    dd_json_each(wanted, name)
        if (!dd_json_contains(excluded, json_string_value(name)))
            dd_json_append(names, json_incref(name));
    return names;
}

static const struct dd_column *target_column(const struct inputs *in, const char *name)
{
    const struct dd_table *target = &in->tables[DD_TARGET];
    const char *from = NULL;
    json_t *to = NULL;
    json_object_foreach((json_t *)in->definition->column_map, from, to)
        if (resolve(in, from) == name)
            return dd_table_column(target, json_string_value(to));

    /* If the source has both "id" and "ID", a lone "id" in the target stands for only one. */
    const struct dd_column *column = dd_table_column(target, name);
    const struct dd_column *owner =
        column ? dd_table_column(&in->tables[DD_SOURCE], column->name) : NULL;
    return !owner || owner->name == name ? column : NULL;
}

/* Whether that side's dialect has every phrase that the rule needs. */
static bool dialect_can_apply(const struct column_pair *pair, enum dd_side side,
                              const struct dd_dialect *dialect)
{
    const struct recipe *recipe = &pair->rule.recipe[side];
    for (size_t i = 0; i < recipe->step_count; i++) {
        const enum dd_phrase step = recipe->steps[i];
        const enum dd_phrase fallback = step == DD_SQL_LOADED_DOUBLE ? DD_SQL_DOUBLE : step;
        if (step != DD_SQL_ZERO_DATE_AS_NULL && !dd_sql_has(dialect, step, pair->column[side]) &&
            !dd_sql_has(dialect, fallback, pair->column[side]))
            return false;
    }
    return pair->rule.form != FORM_TEXT || dd_sql_has(dialect, DD_SQL_HEX, NULL);
}

static bool choose_rule(struct column_pair *pair, const struct inputs *in)
{
    const bool same_dialect = in->dialects[DD_SOURCE] == in->dialects[DD_TARGET];
    return rule_between(pair->column[DD_SOURCE], pair->column[DD_TARGET], same_dialect,
                        in->definition, &pair->rule) &&
           dialect_can_apply(pair, DD_SOURCE, in->dialects[DD_SOURCE]) &&
           dialect_can_apply(pair, DD_TARGET, in->dialects[DD_TARGET]);
}

/* Appends the pair, or notes why there is none and returns NULL. */
static const struct column_pair *add_pair(struct pairing *pairing, const struct inputs *in,
                                          const char *name)
{
    struct schema_faults *faults = &pairing->faults;
    const struct dd_column *source = dd_table_column(&in->tables[DD_SOURCE], name);
    const struct dd_column *target = target_column(in, source ? source->name : name);
    faults->selected++;
    faults->found[DD_SOURCE] += source != NULL;
    faults->found[DD_TARGET] += target != NULL;
    if (!source || !target) {
        dd_buf_separate(&faults->absent, ", ");
        dd_buf_addf(&faults->absent, "column %s is absent from the %s", name,
                    dd_side_names[source ? DD_TARGET : DD_SOURCE]);
        return NULL;
    }
    struct column_pair *pair = &pairing->pairs[pairing->count];
    *pair = (struct column_pair){.name = source->name, .column = {source, target}};
    if (choose_rule(pair, in)) {
        pairing->count++;
        return pair;
    }
    dd_buf_separate(&faults->incompatible, ", ");
    dd_buf_addf(&faults->incompatible, "column %s cannot be compared (%s against %s)", name,
                source->type_name, target->type_name);
    return NULL;
}

static bool key_is_unique(const struct pairing *pairing, const struct dd_table *table,
                          enum dd_side side)
{
    json_auto_t *names = json_array();
    for (size_t i = 0; i < pairing->key_count; i++)
        if (pairing->pairs[i].rule.recipe[side].plain)
            dd_json_append(names, dd_json_string(pairing->pairs[i].column[side]->name));
    return dd_table_is_unique_on(table, names);
}

/* Empty for a table without a key. */
static json_t *key_names(const struct inputs *in)
{
    json_t *names = json_array();
    add_resolved(names, in, in->definition->key_columns);
    if (!json_array_size(names))
        add_resolved(names, in, dd_table_primary_key(&in->tables[DD_SOURCE]));
    return names;
}

struct pairing pairing_make(const struct dd_definition *definition,
                            const struct dd_table tables[DD_SIDES],
                            const struct dd_dialect *const dialects[DD_SIDES])
{
    const struct inputs in = {.definition = definition, .tables = tables, .dialects = dialects};
    const char *timestamp =
        definition->timestamp_column ? resolve(&in, definition->timestamp_column) : NULL;
    json_auto_t *compared = compared_names(&in);
    json_auto_t *names = key_names(&in);
    struct pairing pairing = {.key_is_row = !json_array_size(names)};
    if (pairing.key_is_row) {
        add_resolved(names, &in, compared);
        add_name(names, timestamp);
    }
    const size_t keys = json_array_size(names);
    add_name(names, timestamp);
    const size_t essential = json_array_size(names);
    add_resolved(names, &in, compared);

    pairing.pairs = dd_alloc(json_array_size(names), sizeof *pairing.pairs);
    dd_json_each(names, name) {
        const struct column_pair *pair = add_pair(&pairing, &in, json_string_value(name));
        pairing.faults.in_key |= !pair && name_at < keys;
        if (pair && pair->name == timestamp)
            pairing.timestamp = pair;
        if (name_at < essential || definition->checks[DD_CHECK_CHECKSUM])
            pairing.compared_count = pairing.count;
    }
    pairing.faults.in_key |= keys == 0;
    pairing.faults.in_timestamp = timestamp && !pairing.timestamp;
    pairing.key_count = pairing.faults.in_key ? 0 : keys;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        pairing.key_is_unique[side] = key_is_unique(&pairing, &tables[side], side);
    return pairing;
}

void pairing_free(struct pairing *pairing)
{
    free(pairing->pairs);
    dd_buf_free(&pairing->faults.absent);
    dd_buf_free(&pairing->faults.incompatible);
}
