#include "libcommon/catalog/table.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/url.h"

static struct dd_column copy_column(const struct dd_column *column) /* NOLINT(misc-no-recursion) */
{
    struct dd_column copy = *column;
    struct dd_column *members =
        column->member_count ? dd_alloc(column->member_count, sizeof *members) : NULL;
    for (size_t i = 0; i < column->member_count; i++)
        members[i] = copy_column(&column->members[i]);
    copy.members = members;
    copy.name = dd_strdup(column->name ? column->name : "");
    if (!copy.declared[0])
        memcpy(copy.declared, copy.type_name, sizeof copy.declared);
    return copy;
}

static void free_column(const struct dd_column *column) /* NOLINT(misc-no-recursion) */
{
    for (size_t i = 0; i < column->member_count; i++)
        free_column(&column->members[i]);
    free((struct dd_column *)column->members);
    free((char *)column->name);
}

void dd_table_add_column(struct dd_table *table, const struct dd_column *column)
{
    table->columns = dd_resize(table->columns, table->column_count + 1, sizeof *column);
    table->columns[table->column_count++] = copy_column(column);
}

void dd_table_free(struct dd_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        free_column(&table->columns[i]);
    for (size_t i = 0; i < table->index_count; i++) {
        free(table->indexes[i].name);
        free(table->indexes[i].problem);
        json_decref(table->indexes[i].columns);
    }
    free(table->database);
    free(table->schema);
    free(table->name);
    free(table->columns);

    free(table->indexes);
    free(table->sql);
    free(table->found_in);
    free(table->instance);
    free(table->origin);
    free(table->asked_as);
    json_decref(table->ordered);
    *table = (struct dd_table){.agenda = table->agenda};
}

const struct dd_column *dd_table_column(const struct dd_table *table, const char *name)
{
    const struct dd_column *alike = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (strcmp(table->columns[i].name, name) == 0)
            return &table->columns[i];
        if (dd_text_same_but_case(table->columns[i].name, name)) {
            alike = &table->columns[i];
            matches++;
        }
    }
    return matches == 1 ? alike : NULL;
}

bool dd_index_leads_with(const struct dd_index *index, const char *column)
{
    return dd_text_is(json_string_value(json_array_get(index->columns, 0)), column);
}

const struct dd_index *dd_table_index(const struct dd_table *table, const char *column)
{
    const struct dd_index *best = NULL;
    for (size_t i = 0; i < table->index_count; i++) {
        const struct dd_index *index = &table->indexes[i];
        if (!index->problem && dd_index_leads_with(index, column) && (!best || index->in_order))
            best = index;
    }
    return best;
}

const json_t *dd_table_primary_key(const struct dd_table *table)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].primary)
            return table->indexes[i].columns;
    return NULL;
}

static bool is_subset(const json_t *some, const json_t *all)
{
    dd_json_each(some, name)
        if (!dd_json_contains(all, json_string_value(name)))
            return false;
    return true;
}

bool dd_table_is_unique_on(const struct dd_table *table, const json_t *columns)
{
    for (size_t i = 0; i < table->index_count; i++)
        if (table->indexes[i].unique && is_subset(table->indexes[i].columns, columns))
            return true;
    return false;
}

const struct dd_column *dd_index_can_cut(const struct dd_table *table, const struct dd_index *index,
                                         size_t position, const struct dd_session *session)
{
    const char *name = json_string_value(json_array_get(index->columns, position));
    const struct dd_column *column = name ? dd_table_column(table, name) : NULL;
    if (!column || index->problem ||
        session->traits & (DD_CANNOT_HASH | DD_PLAIN_SQL | DD_BILLS_SCANS))
        return NULL;
    return dd_sql_has(session->dialect, DD_SQL_LITERAL, column) ? column : NULL;
}

/* Each spelling of this machine counts as one. */
static const char *setting_of(const struct dd_session *session, const char *key)
{
    const char *value = dd_json_text_or(session->settings, key, "");
    const bool is_loopback = dd_text_is(value, "127.0.0.1") || dd_text_is(value, "::1");
    return dd_text_is(key, "host") && is_loopback ? "localhost" : value;
}

/* Two roles, or two ways to secure the link, still reach the same database. */
static bool differ_in_place(const struct dd_session *one, const struct dd_session *other)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(one->settings, key, value)
        if (!dd_text_is(key, "user") && !dd_text_is(key, "scheme") && !dd_setting_is_secret(key) &&
            strncmp(key, "ssl", 3) != 0 &&
            !dd_text_is(setting_of(one, key), setting_of(other, key)))
            return true;
    return false;
}

static bool are_alike(const char *one, const char *other)
{
    return one == other || (other && dd_text_is(one, other));
}

/* Where an engine gives no identity, only the settings can tell. */
bool dd_tables_are_one(const struct dd_table tables[DD_SIDES],
                       struct dd_session *const sessions[DD_SIDES])
{
    const struct dd_table *source = &tables[DD_SOURCE];
    const struct dd_table *target = &tables[DD_TARGET];
    if (!are_alike(source->name, target->name) || !are_alike(source->found_in, target->found_in) ||
        sessions[DD_SOURCE]->connector != sessions[DD_TARGET]->connector)
        return false;
    if (source->instance && target->instance)
        return dd_text_is(source->instance, target->instance);
    return are_alike(source->database, target->database) &&
           !differ_in_place(sessions[DD_SOURCE], sessions[DD_TARGET]) &&
           !differ_in_place(sessions[DD_TARGET], sessions[DD_SOURCE]);
}
