#include "libcommon/connector/postgres/types.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#include "libcommon/core/text.h"

enum {
    CELL_NAME,
    CELL_TYPE,
    CELL_TYPE_NAME,
    CELL_MODIFIER,
    CELL_NOT_NULL,
    CELL_DECLARED,
    CELL_GENERATED,
    CELL_IDENTITY,
    CELL_ELEMENT,
    CELL_ENCODING,
    CELL_NO_DEFAULT,
    CELL_COUNT,
};

enum {
    MODIFIER_OFFSET = 4 /* added to a length or a precision */
};

static const struct known_type {
    const char *name;
    enum dd_type type;
    enum dd_kind kind;
    enum postgres_variant variant;
} known_types[] = {
    {.name = "int2", .type = DD_TYPE_INTEGER},
    {.name = "int4", .type = DD_TYPE_INTEGER},
    {.name = "int8", .type = DD_TYPE_INTEGER},
    {.name = "numeric", .type = DD_TYPE_DECIMAL},
    {.name = "money", .type = DD_TYPE_DECIMAL, .variant = PG_MONEY},
    {.name = "float4", .type = DD_TYPE_FLOAT},
    {.name = "float8", .type = DD_TYPE_FLOAT},
    {.name = "text", .type = DD_TYPE_TEXT},
    {.name = "varchar", .type = DD_TYPE_TEXT},
    {.name = "bpchar", .type = DD_TYPE_TEXT},
    {.name = "citext", .type = DD_TYPE_TEXT, .variant = PG_CITEXT},
    {.name = "name", .type = DD_TYPE_TEXT, .variant = PG_LABEL},
    {.name = "char", .type = DD_TYPE_TEXT, .variant = PG_LABEL},
    {.name = "enum", .type = DD_TYPE_TEXT, .variant = PG_LABEL},
    {.name = "uuid", .type = DD_TYPE_UUID},
    {.name = "bytea", .type = DD_TYPE_BINARY},
    {.name = "bool", .type = DD_TYPE_BOOLEAN},
    {.name = "date", .type = DD_TYPE_DATE},
    {.name = "time", .type = DD_TYPE_TIME},
    {.name = "timestamp", .type = DD_TYPE_TIMESTAMP},
    {.name = "timestamptz", .type = DD_TYPE_TIMESTAMP},
    {.name = "json", .kind = DD_KIND_JSON, .variant = PG_JSON},
    {.name = "jsonb", .kind = DD_KIND_JSON, .variant = PG_JSONB},
    {.name = "array", .kind = DD_KIND_ARRAY},
    {.name = "hstore", .kind = DD_KIND_MAP},
    {.name = "bit", .kind = DD_KIND_BITS},
    {.name = "varbit", .kind = DD_KIND_BITS},
    {.name = "point", .kind = DD_KIND_SPATIAL, .variant = PG_POINT},
    {.name = "geometry", .kind = DD_KIND_SPATIAL},
    {.name = "geography", .kind = DD_KIND_SPATIAL},
    {.name = "interval", .kind = DD_KIND_INTERVAL},
    {.name = "timetz", .kind = DD_KIND_TIMETZ},
    {.name = "inet", .kind = DD_KIND_ADDRESS},
    {.name = "cidr", .kind = DD_KIND_ADDRESS},
    {.name = "macaddr", .kind = DD_KIND_ADDRESS},
    {.name = "macaddr8", .kind = DD_KIND_ADDRESS},
    {.name = "range", .kind = DD_KIND_RANGE},
    {.name = "xml", .kind = DD_KIND_XML},
};

static struct known_type find_type(const char *name)
{
    for (size_t i = 0; i < DD_COUNT(known_types); i++)
        if (dd_text_is(name, known_types[i].name))
            return known_types[i];
    return (struct known_type){.type = DD_TYPE_OTHER};
}

/* The modifier's low 11 bits, signed. Its precision is in the high 16. */
static int numeric_scale(int64_t modifier)
{
    return (int)(((modifier - MODIFIER_OFFSET) & 0x7FF) ^ 0x400) - 0x400;
}

static void set_type(struct dd_column *column, const char *type, int64_t modifier)
{
    const struct known_type known = find_type(type);
    column->type = known.type;
    column->variant = (int)known.variant;
    if (column->type == DD_TYPE_DECIMAL && modifier < 0)
        column->scale = -1;
    else if (column->type == DD_TYPE_DECIMAL && numeric_scale(modifier) > 0)
        column->scale = numeric_scale(modifier);
    else if (column->type == DD_TYPE_TIME || column->type == DD_TYPE_TIMESTAMP)
        column->scale = modifier < 0 ? 6 : (int)modifier;
    column->padded = dd_text_is(type, "bpchar");
    column->single = dd_text_is(type, "float4");
    column->zoned = dd_text_is(type, "timestamptz");
}

int pg_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t modifier = 0;
    if (count != CELL_COUNT || !cells[CELL_TYPE_NAME] ||
        !dd_text_integer(cells[CELL_MODIFIER], &modifier))
        return -1;
    set_type(column, cells[CELL_TYPE], modifier);
    if (dd_text_is(cells[CELL_TYPE], "bit") && modifier == 1) {
        column->type = DD_TYPE_BOOLEAN;
        column->variant = PG_BIT;
    }
    column->name = cells[CELL_NAME];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s",
                   column->variant == PG_JSON ? "jsonb" : cells[CELL_TYPE_NAME]);
    column->not_null = dd_text_is(cells[CELL_NOT_NULL], "1");
    return 0;
}

/* An element reaches us in JSON, where money and shapes are only the text that they print. */
static void read_element(struct dd_detail *detail, const char *type, int64_t modifier)
{
    const struct known_type known = find_type(type);
    (void)snprintf(detail->element.type_name, sizeof detail->element.type_name, "%s",
                   type ? type : "");
    if (known.variant == PG_MONEY || known.kind == DD_KIND_SPATIAL || known.kind == DD_KIND_ARRAY)
        return;
    set_type(&detail->element, type, modifier);
    detail->element_kind = known.kind;
}

static bool may_exceed_double(int64_t modifier)
{
    if (modifier < 0)
        return true;
    const int scale = numeric_scale(modifier);
    return ((modifier - MODIFIER_OFFSET) >> 16) - scale > DBL_MAX_10_EXP || scale > -DBL_MIN_10_EXP;
}

int pg_read_detail(const char *const *cells, size_t count, const struct dd_column *column,
                   struct dd_detail *detail)
{
    int64_t modifier = 0;
    if (count != CELL_COUNT || !cells[CELL_DECLARED] ||
        !dd_text_integer(cells[CELL_MODIFIER], &modifier))
        return -1;
    const char *type = cells[CELL_TYPE];
    (void)snprintf(detail->declared, sizeof detail->declared, "%.*s",
                   (int)dd_text_prefix(cells[CELL_DECLARED], sizeof detail->declared - 1),
                   cells[CELL_DECLARED]);
    detail->kind = find_type(type).kind;
    if (column->type == DD_TYPE_TEXT && dd_text_is(cells[CELL_ENCODING], "SQL_ASCII"))
        detail->kind = DD_KIND_BYTES;
    if (detail->kind == DD_KIND_ARRAY)
        read_element(detail, cells[CELL_ELEMENT], modifier);
    if (column->padded && modifier > MODIFIER_OFFSET)
        detail->length = (int)modifier - MODIFIER_OFFSET;
    else if (dd_text_is(type, "bit") && modifier > 0)
        detail->length = (int)modifier;
    if (dd_text_is(type, "numeric") && may_exceed_double(modifier))
        detail->variant = PG_BEYOND_DOUBLE;
    detail->keeps_padding = column->padded;
    detail->zoneless = dd_text_is(type, "timestamp");
    detail->generated = dd_text_is(cells[CELL_GENERATED], "1");
    detail->identity = dd_text_is(cells[CELL_IDENTITY], "1");
    detail->no_default = dd_text_is(cells[CELL_NO_DEFAULT], "1");
    return 0;
}
