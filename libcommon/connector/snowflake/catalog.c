/* Reads what SHOW says of columns and keys. */
#include <stdio.h>

#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    COLUMN_NAME = 2,
    COLUMN_TYPE = 3,
    KEY_COLUMN = 4,
    KEY_SEQUENCE = 5,
    SCALE_LIMIT = 38
};

static const struct known_type {
    const char *reported, *declared;
    enum dd_type type;
} known_types[] = {
    {"FIXED", "NUMBER", DD_TYPE_DECIMAL},
    {"REAL", "FLOAT", DD_TYPE_FLOAT},
    {"TEXT", "VARCHAR", DD_TYPE_TEXT},
    {"UUID", "UUID", DD_TYPE_UUID},
    {"BINARY", "BINARY", DD_TYPE_BINARY},
    {"BOOLEAN", "BOOLEAN", DD_TYPE_BOOLEAN},
    {"DATE", "DATE", DD_TYPE_DATE},
    {"TIME", "TIME", DD_TYPE_TIME},
    {"TIMESTAMP_NTZ", "TIMESTAMP_NTZ", DD_TYPE_TIMESTAMP},
    {"TIMESTAMP_LTZ", "TIMESTAMP_LTZ", DD_TYPE_TIMESTAMP},
    {"TIMESTAMP_TZ", "TIMESTAMP_TZ", DD_TYPE_TIMESTAMP},
};

static struct known_type find_type(const char *reported)
{
    for (size_t i = 0; i < DD_COUNT(known_types); i++)
        if (dd_text_is(reported, known_types[i].reported))
            return known_types[i];
    return (struct known_type){reported, reported, DD_TYPE_OTHER};
}

/* No column is marked not_null, since nothing here tells a view from a table. */
int dd_snowflake_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    json_auto_t *details =
        count > COLUMN_TYPE && cells[COLUMN_TYPE] ? json_loads(cells[COLUMN_TYPE], 0, NULL) : NULL;
    const struct known_type known = find_type(dd_json_text(details, "type"));
    const bool has_scale = known.type == DD_TYPE_DECIMAL || known.type == DD_TYPE_TIME ||
                           known.type == DD_TYPE_TIMESTAMP;
    const int64_t scale = has_scale ? dd_json_integer(details, "scale", -1) : 0;
    if (!known.reported || scale < 0 || scale > SCALE_LIMIT)
        return -1;
    column->name = cells[COLUMN_NAME];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s", known.declared);
    column->type = known.type == DD_TYPE_DECIMAL && scale == 0 ? DD_TYPE_INTEGER : known.type;
    column->scale = (int)scale;
    column->variant = dd_text_is(known.reported, "TIMESTAMP_LTZ") ? SF_LOCAL_ZONE : SF_PLAIN;
    column->zoned = column->variant == SF_LOCAL_ZONE || dd_text_is(known.reported, "TIMESTAMP_TZ");
    return 0;
}

int dd_snowflake_read_index(const char *const *cells, size_t count, struct dd_index_part *part)
{
    int64_t position = 0;
    if (count <= KEY_SEQUENCE || !dd_text_integer(cells[KEY_SEQUENCE], &position))
        return -1;
    *part = (struct dd_index_part){
        .index = "PRIMARY KEY",
        .position = (int)position,
        .column = cells[KEY_COLUMN],
        .problem = "declared, but neither enforced nor indexed",
        .primary = true,
    };
    return 0;
}
