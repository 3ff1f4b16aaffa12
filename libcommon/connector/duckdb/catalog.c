/* DuckDB's catalog queries, and what its types are to us. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dialect.h"

/* Names match without regard to case, but only that of ASCII letters. */
#define FOLDED(name)                                                                               \
    "translate(" name ", 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')"
#define SAME(one, other) FOLDED(one) " = " FOLDED(other)
#define THE_TABLE                                                                                  \
    " WHERE database_name = current_database()"                                                    \
    " AND " SAME("schema_name", "coalesce($3, current_schema())") " AND " SAME("table_name", "$4")

static const char keys_query[] =
    "SELECT constraint_type || ' ' || constraint_index,"
    " generate_subscripts(constraint_column_names, 1), unnest(constraint_column_names)"
    " FROM duckdb_constraints()" THE_TABLE " AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')"
    " ORDER BY 1, 2";

const char *duck_catalog_query(enum dd_phrase phrase)
{
    if (phrase == DD_SQL_COLUMNS)
        return "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM $1)";
    if (phrase == DD_SQL_SIZE)
        return "SELECT estimated_size, 0 FROM duckdb_tables()" THE_TABLE;
    return phrase == DD_SQL_INDEXES ? keys_query : NULL;
}

static const struct {
    const char *name;
    enum dd_type type;
    int scale;
} known_types[] = {
    {"TINYINT", DD_TYPE_INTEGER, 0},
    {"SMALLINT", DD_TYPE_INTEGER, 0},
    {"INTEGER", DD_TYPE_INTEGER, 0},
    {"BIGINT", DD_TYPE_INTEGER, 0},
    {"HUGEINT", DD_TYPE_INTEGER, 0},
    {"UTINYINT", DD_TYPE_INTEGER, 0},
    {"USMALLINT", DD_TYPE_INTEGER, 0},
    {"UINTEGER", DD_TYPE_INTEGER, 0},
    {"UBIGINT", DD_TYPE_INTEGER, 0},
    {"UHUGEINT", DD_TYPE_INTEGER, 0},
    {"FLOAT", DD_TYPE_FLOAT, 0},
    {"DOUBLE", DD_TYPE_FLOAT, 0},
    {"VARCHAR", DD_TYPE_TEXT, 0},
    {"UUID", DD_TYPE_UUID, 0},
    {"BLOB", DD_TYPE_BINARY, 0},
    {"BOOLEAN", DD_TYPE_BOOLEAN, 0},
    {"DATE", DD_TYPE_DATE, 0},
    {"TIME", DD_TYPE_TIME, 6},
    {"TIME_NS", DD_TYPE_TIME, 9},
    {"TIMESTAMP_S", DD_TYPE_TIMESTAMP, 0},
    {"TIMESTAMP_MS", DD_TYPE_TIMESTAMP, 3},
    {"TIMESTAMP", DD_TYPE_TIMESTAMP, 6},
    {"TIMESTAMP_NS", DD_TYPE_TIMESTAMP, 9},
    {"TIMESTAMP WITH TIME ZONE", DD_TYPE_TIMESTAMP, 6},
};

/* What follows "NAME(" in a type that is not an array of such; else NULL. */
static const char *parameters_of(const char *type, const char *name)
{
    const size_t length = strlen(name);
    bool matches = strncmp(type, name, length) == 0 && type[length] == '(';
    return matches && type[strlen(type) - 1] == ')' ? type + length + 1 : NULL;
}

static void read_other_type(const char *type, struct dd_column *column)
{
    const char *digits = parameters_of(type, "DECIMAL");
    if (digits) {
        char *comma = NULL;
        long precision = strtol(digits, &comma, 10);
        column->type = DD_TYPE_DECIMAL;
        column->scale = (int)strtol(comma + 1, NULL, 10);
        column->variant = precision == column->scale ? DUCK_FRACTION : DUCK_PLAIN;
    } else if (parameters_of(type, "ENUM")) {
        column->type = DD_TYPE_TEXT;
        column->variant = DUCK_ENUM;
    } else if (strstr(type, "JSON") || strstr(type, "UNION(") || strstr(type, "VARIANT")) {
        column->variant = DUCK_OPAQUE;
    }
}

/* No column is marked not_null: DESCRIBE says so even of a view's outer join. */
int duck_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    if (count != 2 || !cells[1])
        return -1;
    const char *type = cells[1];
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++) {
        if (strcmp(type, known_types[i].name) == 0) {
            column->type = known_types[i].type;
            column->scale = known_types[i].scale;
        }
    }
    if (column->type == DD_TYPE_OTHER)
        read_other_type(type, column);
    column->name = cells[0];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s",
                   column->variant == DUCK_ENUM ? "ENUM" : type);
    column->single = strcmp(type, "FLOAT") == 0;
    column->zoned = strcmp(type, "TIMESTAMP WITH TIME ZONE") == 0;
    return 0;
}

int duck_read_index(const char *const *cells, size_t count, struct dd_index_part *part)
{
    if (count != 3 || !cells[0] || !cells[1])
        return -1;
    *part = (struct dd_index_part){
        .index = cells[0],
        .position = (int)strtol(cells[1], NULL, 10),
        .column = cells[2],
        .problem = "for single keys only",
        .primary = cells[0][0] == 'P',
        .unique = true,
    };
    return 0;
}
