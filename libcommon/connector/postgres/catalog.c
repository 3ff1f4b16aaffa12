/* PostgreSQL's catalog queries, and what its types are to us. */
#include <stdio.h>

#include "libcommon/connector/postgres/columns.sql.h"
#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/indexes.sql.h"
#include "libcommon/connector/postgres/ordered.sql.h"
#include "libcommon/connector/postgres/replayed.sql.h"
#include "libcommon/connector/postgres/size.sql.h"
#include "libcommon/core/text.h"

static const struct known_type {
    const char *name;
    enum dd_type type;
    enum postgres_variant variant;
} known_types[] = {
    {"int2", DD_TYPE_INTEGER, PG_PLAIN},
    {"int4", DD_TYPE_INTEGER, PG_PLAIN},
    {"int8", DD_TYPE_INTEGER, PG_PLAIN},
    {"numeric", DD_TYPE_DECIMAL, PG_PLAIN},
    {"money", DD_TYPE_DECIMAL, PG_MONEY},
    {"float4", DD_TYPE_FLOAT, PG_PLAIN},
    {"float8", DD_TYPE_FLOAT, PG_PLAIN},
    {"text", DD_TYPE_TEXT, PG_PLAIN},
    {"varchar", DD_TYPE_TEXT, PG_PLAIN},
    {"bpchar", DD_TYPE_TEXT, PG_PLAIN},
    {"citext", DD_TYPE_TEXT, PG_PLAIN},
    {"name", DD_TYPE_TEXT, PG_LABEL},
    {"char", DD_TYPE_TEXT, PG_LABEL},
    {"enum", DD_TYPE_TEXT, PG_LABEL},
    {"uuid", DD_TYPE_UUID, PG_PLAIN},
    {"bytea", DD_TYPE_BINARY, PG_PLAIN},
    {"bool", DD_TYPE_BOOLEAN, PG_PLAIN},
    {"date", DD_TYPE_DATE, PG_PLAIN},
    {"time", DD_TYPE_TIME, PG_PLAIN},
    {"timestamp", DD_TYPE_TIMESTAMP, PG_PLAIN},
    {"timestamptz", DD_TYPE_TIMESTAMP, PG_PLAIN},
    {"json", DD_TYPE_OTHER, PG_JSON},
    {"jsonb", DD_TYPE_OTHER, PG_JSON},
    {"xml", DD_TYPE_OTHER, PG_OPAQUE},
};

const char *dd_postgres_catalog_query(enum dd_phrase phrase)
{
    static const char *const queries[] = {
        [DD_SQL_COLUMNS] = columns_sql,   [DD_SQL_INDEXES] = indexes_sql,
        [DD_SQL_SIZE] = size_sql,         [DD_SQL_ORDERED_COLUMNS] = ordered_sql,
        [DD_SQL_REPLAYED] = replayed_sql,
    };
    return phrase < DD_COUNT(queries) ? queries[phrase] : NULL;
}

/* The low 11 bits of the modifier less 4, signed; a negative scale prints as none. */
static int numeric_scale(int64_t modifier)
{
    if (modifier < 0)
        return -1;
    int scale = (int)(((modifier - 4) & 0x7FF) ^ 0x400) - 0x400;
    return scale < 0 ? 0 : scale;
}

int dd_postgres_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t modifier = 0;
    if (count != 5 || !cells[2] || !dd_text_integer(cells[3], &modifier))
        return -1;
    const char *type = cells[1];
    for (size_t i = 0; i < DD_COUNT(known_types); i++) {
        if (dd_text_is(type, known_types[i].name)) {
            column->type = known_types[i].type;
            column->variant = (int)known_types[i].variant;
        }
    }
    if (dd_text_is(type, "bit") && modifier == 1) {
        column->type = DD_TYPE_BOOLEAN;
        column->variant = PG_BIT;
    }
    column->name = cells[0];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s",
                   column->variant == PG_JSON ? "jsonb" : cells[2]);
    column->scale = column->type == DD_TYPE_DECIMAL ? numeric_scale(modifier) : 0;
    column->padded = dd_text_is(type, "bpchar");
    column->single = dd_text_is(type, "float4");
    column->zoned = dd_text_is(type, "timestamptz");
    column->not_null = dd_text_is(cells[4], "1");
    return 0;
}
