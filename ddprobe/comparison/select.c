/* Which columns are compared with which. */
#include <stdlib.h>

#include "ddprobe/comparison/comparison.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

/* A name as the source spells it, or as given if the source lacks it. */
static const char *resolve(const struct comparison *comparison, const char *name)
{
    const struct dd_column *column = dd_table_column(comparison->side[DD_SOURCE].table, name);
    return column ? column->name : name;
}

static void add_name(json_t *names, const char *name)
{
    if (name && !dd_json_contains(names, name))
        dd_json_append(names, dd_json_string(name));
}

static void add_resolved(json_t *names, const struct comparison *comparison, const json_t *wanted)
{
    dd_json_each(wanted, name)
        if (json_is_string(name))
            add_name(names, resolve(comparison, json_string_value(name)));
}

static json_t *compared_names(const struct comparison *comparison)
{
    const struct dd_definition *definition = &comparison->job->definition;
    const struct dd_table *source = comparison->side[DD_SOURCE].table;
    json_auto_t *wanted = json_array();
    json_auto_t *excluded = json_array();
    for (size_t i = 0; definition->all_columns && i < source->column_count; i++)
        dd_json_append(wanted, dd_json_string(source->columns[i].name));
    add_resolved(wanted, comparison, definition->compare_columns);
    add_resolved(excluded, comparison, definition->exclude_columns);

    json_t *names = json_array();
    dd_json_each(wanted, name)
        if (!dd_json_contains(excluded, json_string_value(name)))
            dd_json_append(names, json_incref(name));
    return names;
}

static const struct dd_column *target_column(const struct comparison *comparison, const char *name)
{
    const struct dd_table *target = comparison->side[DD_TARGET].table;
    const char *from = NULL;
    json_t *to = NULL;
    json_object_foreach((json_t *)comparison->job->definition.column_map, from, to)
        if (resolve(comparison, from) == name)
            return dd_table_column(target, json_string_value(to));

    /* If the source has both "id" and "ID", a lone "id" in the target stands for only one. */
    const struct dd_column *column = dd_table_column(target, name);
    const struct dd_column *owner =
        column ? dd_table_column(comparison->side[DD_SOURCE].table, column->name) : NULL;
    return !owner || owner->name == name ? column : NULL;
}

static bool bind(struct field *field, const struct comparison *comparison)
{
    const struct side *sides = comparison->side;
    bool same_dialect = sides[DD_SOURCE].session->dialect == sides[DD_TARGET].session->dialect;
    bool bound = rule_between(field->side[DD_SOURCE].column, field->side[DD_TARGET].column,
                              same_dialect, &comparison->job->definition, &field->rule);
    for (enum dd_side side = 0; bound && side < DD_SIDES; side++) {
        dd_auto_free char *raw = dd_sql_name(sides[side].session, field->side[side].column->name);
        bound = field_bind(field, side, sides[side].session->dialect, raw);
    }
    return bound;
}

/* Appends the field, or notes why there is none and returns NULL. */
static const struct field *add_field(struct comparison *comparison, const char *name)
{
    struct schema_faults *faults = &comparison->faults;
    const struct dd_column *source = dd_table_column(comparison->side[DD_SOURCE].table, name);
    const struct dd_column *target = target_column(comparison, source ? source->name : name);
    faults->selected++;
    faults->found[DD_SOURCE] += source != NULL;
    faults->found[DD_TARGET] += target != NULL;
    if (!source || !target) {
        dd_buf_separate(&faults->absent, ", ");
        dd_buf_addf(&faults->absent, "column %s is absent from the %s", name,
                    dd_side_names[source ? DD_TARGET : DD_SOURCE]);
        return NULL;
    }
    struct field *field = &comparison->fields[comparison->field_count];
    *field = (struct field){.name = source->name, .side = {{.column = source}, {.column = target}}};
    if (bind(field, comparison)) {
        comparison->field_count++;
        return field;
    }
    field_free(field);
    dd_buf_separate(&faults->incompatible, ", ");
    dd_buf_addf(&faults->incompatible, "column %s cannot be compared (%s against %s)", name,
                source->type_name, target->type_name);
    return NULL;
}

static bool key_is_unique(const struct comparison *comparison, enum dd_side side)
{
    json_auto_t *names = json_array();
    for (size_t i = 0; i < comparison->key_count; i++)
        if (comparison->fields[i].rule.recipe[side].plain)
            dd_json_append(names, dd_json_string(comparison->fields[i].side[side].column->name));
    return dd_table_is_unique_on(comparison->side[side].table, names);
}

static json_t *key_names(const struct comparison *comparison, const json_t *compared,
                         const char *timestamp)
{
    json_t *names = json_array();
    add_resolved(names, comparison, comparison->job->definition.key_columns);
    if (!json_array_size(names))
        add_resolved(names, comparison, dd_table_primary_key(comparison->side[DD_SOURCE].table));
    if (!json_array_size(names)) {
        add_resolved(names, comparison, compared);
        add_name(names, timestamp);
    }
    return names;
}

void comparison_select(struct comparison *comparison)
{
    const struct dd_definition *definition = &comparison->job->definition;
    const char *timestamp =
        definition->timestamp_column ? resolve(comparison, definition->timestamp_column) : NULL;
    json_auto_t *compared = compared_names(comparison);
    json_auto_t *names = key_names(comparison, compared, timestamp);
    size_t keys = json_array_size(names);
    add_name(names, timestamp);
    size_t essential = json_array_size(names);
    add_resolved(names, comparison, compared);

    comparison->fields = dd_alloc(json_array_size(names), sizeof *comparison->fields);
    dd_json_each(names, name) {
        const struct field *field = add_field(comparison, json_string_value(name));
        comparison->faults.in_key |= !field && name_at < keys;
        if (field && field->name == timestamp)
            comparison->timestamp = field;
        if (name_at < essential || definition->checks[DD_CHECK_CHECKSUM])
            comparison->compared_count = comparison->field_count;
    }
    comparison->faults.in_key |= keys == 0;
    comparison->faults.in_timestamp = timestamp && !comparison->timestamp;
    comparison->key_count = comparison->faults.in_key ? 0 : keys;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        comparison->side[side].key_is_unique = key_is_unique(comparison, side);
}
