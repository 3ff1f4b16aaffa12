#include "libcommon/catalog/table.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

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
    free(table->identity);
    *table = (struct dd_table){0};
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
