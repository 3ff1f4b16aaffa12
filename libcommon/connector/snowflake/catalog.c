/* Reads what SHOW and DESCRIBE say of columns and keys. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    COLUMN_NAME = 2,
    COLUMN_TYPE = 3,
    COLUMN_KIND = 6,
    DESCRIBED_CELLS = 2, /* the name and the type, to which the driver cuts DESCRIBE's rows */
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
    {"VARIANT", "VARIANT", DD_TYPE_JSON},
    {"OBJECT", "OBJECT", DD_TYPE_JSON},
    {"ARRAY", "ARRAY", DD_TYPE_JSON},
    {"MAP", "MAP", DD_TYPE_JSON},
};

static struct known_type find_type(const char *name)
{
    for (size_t i = 0; i < DD_COUNT(known_types); i++)
        if (dd_text_is(name, known_types[i].reported) || dd_text_is(name, known_types[i].declared))
            return known_types[i];
    return (struct known_type){name, name, DD_TYPE_OTHER};
}

static int read_type(const char *name, int64_t scale, struct dd_column *column)
{
    const struct known_type known = find_type(name);
    if (known.type != DD_TYPE_DECIMAL && known.type != DD_TYPE_TIME &&
        known.type != DD_TYPE_TIMESTAMP)
        scale = 0;
    if (!name || scale < 0 || scale > SCALE_LIMIT)
        return -1;
    (void)snprintf(column->type_name, sizeof column->type_name, "%s", known.declared);
    column->type = known.type == DD_TYPE_DECIMAL && scale == 0 ? DD_TYPE_INTEGER : known.type;
    column->scale = (int)scale;
    column->variant = dd_text_is(name, "TIMESTAMP_LTZ") ? SF_LOCAL_ZONE : SF_PLAIN;
    column->zoned = column->variant == SF_LOCAL_ZONE || dd_text_is(name, "TIMESTAMP_TZ");
    column->drops_repeats = column->loose_json = column->type == DD_TYPE_JSON;
    column->zoneless = column->type == DD_TYPE_TIMESTAMP && !column->zoned;
    return 0;
}

/* Such as NUMBER(38,0) or TIME(9): the scale is the last number in the parentheses. */
static int read_declared_type(const char *declared, struct dd_column *column)
{
    dd_auto_free char *name = dd_strndup(declared, strcspn(declared, "( "));
    const char *last = strrchr(declared, strchr(declared, ',') ? ',' : '(');
    return read_type(name, last ? strtol(last + 1, NULL, 10) : -1, column);
}

static json_t *shown_type(const char *const *cells, size_t count)
{
    return count > COLUMN_TYPE && cells[COLUMN_TYPE] ? json_loads(cells[COLUMN_TYPE], 0, NULL)
                                                     : NULL;
}

/* No column is marked not_null, since nothing here tells a view from a table. */
int dd_snowflake_read_column(const char *const *cells, size_t count, struct dd_column *column)
{

    if (count == DESCRIBED_CELLS) {
        column->name = cells[0];
        return cells[1] ? read_declared_type(cells[1], column) : -1;
    }
    json_auto_t *type = shown_type(cells, count);
    column->name = type ? cells[COLUMN_NAME] : NULL;
    column->generated = count > COLUMN_KIND && dd_text_is(cells[COLUMN_KIND], "VIRTUAL_COLUMN");
    if (read_type(dd_json_text(type, "type"), dd_json_integer(type, "scale", -1), column))
        return -1;
    if (dd_text_is(dd_json_text(type, "type"), "FIXED")) {
        column->precision = (int)dd_json_integer(type, "precision", SCALE_LIMIT);
        (void)snprintf(column->declared, sizeof column->declared, "NUMBER(%d,%d)",
                       column->precision, column->scale);
    }
    column->max_length = dd_json_integer(type, "length", 0);
    column->max_in_bytes = column->type == DD_TYPE_BINARY;
    column->required = json_is_false(json_object_get(type, "nullable"));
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
