#include "libcommon/connector/postgres/types.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/core/json.h"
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
    CELL_MEMBERS,
    CELL_ENCODING,
    CELL_NO_DEFAULT,
    CELL_REQUIRED,
    CELL_COUNT,
};

enum {
    MODIFIER_OFFSET = 4 /* added to a length or a precision */
};

static const struct known_type {
    const char *name;
    enum dd_type type;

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
    {.name = "json", .type = DD_TYPE_JSON, .variant = PG_JSON},
    {.name = "jsonb", .type = DD_TYPE_JSON, .variant = PG_JSONB},
    {.name = "array", .type = DD_TYPE_ARRAY},
    {.name = "composite", .type = DD_TYPE_COMPOSITE},
    {.name = "hstore", .type = DD_TYPE_MAP},
    {.name = "bit", .type = DD_TYPE_BITS},
    {.name = "varbit", .type = DD_TYPE_BITS},
    {.name = "point", .type = DD_TYPE_SPATIAL, .variant = PG_POINT},
    {.name = "geometry", .type = DD_TYPE_SPATIAL},
    {.name = "geography", .type = DD_TYPE_SPATIAL},
    {.name = "interval", .type = DD_TYPE_INTERVAL},
    {.name = "timetz", .type = DD_TYPE_TIMETZ},
    {.name = "inet", .type = DD_TYPE_ADDRESS},
    {.name = "cidr", .type = DD_TYPE_ADDRESS},
    {.name = "macaddr", .type = DD_TYPE_ADDRESS},
    {.name = "macaddr8", .type = DD_TYPE_ADDRESS},
    {.name = "range", .type = DD_TYPE_RANGE},
    {.name = "xml", .type = DD_TYPE_XML},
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

static bool may_exceed_double(int64_t modifier)
{
    if (modifier < 0)
        return true;
    const int scale = numeric_scale(modifier);
    return ((modifier - MODIFIER_OFFSET) >> 16) - scale > DBL_MAX_10_EXP || scale > -DBL_MIN_10_EXP;
}

static void set_limits(struct dd_column *column, const char *type, int64_t modifier)
{
    static const struct {
        const char *name;
        int bits, digits;
    } integers[] = {{"int2", 16, 5}, {"int4", 32, 10}, {"int8", 64, 19}};
    for (size_t i = 0; i < DD_COUNT(integers); i++) {
        if (dd_text_is(type, integers[i].name)) {
            column->bits = integers[i].bits;
            column->precision = integers[i].digits;
        }
    }
    if (modifier < MODIFIER_OFFSET)
        return;
    if (dd_text_is(type, "numeric")) /* a negative scale adds zeros */
        column->precision =
            (int)((modifier - MODIFIER_OFFSET) >> 16) - MIN(numeric_scale(modifier), 0);
    else if (dd_text_is(type, "varchar") || dd_text_is(type, "bpchar"))
        column->max_length = modifier - MODIFIER_OFFSET;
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
    set_limits(column, type, modifier);
    column->drops_repeats = known.variant == PG_JSONB;
    column->padded = dd_text_is(type, "bpchar");
    column->single = dd_text_is(type, "float4");
    column->zoned = dd_text_is(type, "timestamptz");
    column->zoneless = dd_text_is(type, "timestamp");
    if (dd_text_is(type, "numeric") && may_exceed_double(modifier))
        column->variant = PG_HUGE;
}

/* A member reaches us inside a text, where money and shapes are only what they print. */
static void read_member(struct dd_column *member, const json_t *listed)
{
    const char *type = dd_json_text_or(listed, "type", "");
    const struct known_type known = find_type(type);
    member->name = dd_strdup(dd_json_text_or(listed, "name", ""));
    (void)snprintf(member->type_name, sizeof member->type_name, "%s", type);
    if (known.variant != PG_MONEY && known.type != DD_TYPE_SPATIAL)
        set_type(member, type, dd_json_integer(listed, "modifier", -1));
}

/* The list has each member before its own members, and gives its depth. `*at` moves along it. */
static void read_members(struct dd_column *column, const json_t *list, size_t *at, int64_t depth)
{
    struct dd_column *members = NULL;
    size_t count = 0;
    while (dd_json_integer(json_array_get(list, *at), "depth", 0) == depth) {
        members = dd_resize(members, count + 1, sizeof *members);
        members[count] = (struct dd_column){0};
        read_member(&members[count], json_array_get(list, (*at)++));
        read_members(&members[count++], list, at, depth + 1);
    }
    column->members = members;
    column->member_count = count;
    if (!count && (column->type == DD_TYPE_ARRAY || column->type == DD_TYPE_COMPOSITE))
        column->type = DD_TYPE_OTHER;
    else if (column->type == DD_TYPE_ARRAY)
        column->drops_repeats = members->drops_repeats;
}

void pg_free_members(struct dd_column *column)
{
    struct dd_column *members = (struct dd_column *)column->members;
    for (size_t i = 0; i < column->member_count; i++) {
        pg_free_members(&members[i]);
        free((char *)members[i].name);
    }
    free(members);
}

int pg_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t modifier = 0;
    if (count != CELL_COUNT || !cells[CELL_TYPE_NAME] || !cells[CELL_DECLARED] ||
        !dd_text_integer(cells[CELL_MODIFIER], &modifier))
        return -1;
    const char *type = cells[CELL_TYPE];
    set_type(column, type, modifier);
    if (dd_text_is(type, "bit") && modifier == 1) {
        column->type = DD_TYPE_BOOLEAN;
        column->variant = PG_BIT;
        column->bit_field = true;
    }
    json_auto_t *members = cells[CELL_MEMBERS] ? json_loads(cells[CELL_MEMBERS], 0, NULL) : NULL;
    read_members(column, members, &(size_t){0}, 1);
    if (column->padded && modifier > MODIFIER_OFFSET)
        column->length = (int)modifier - MODIFIER_OFFSET;
    else if (dd_text_is(type, "bit") && modifier > 0)
        column->length = (int)modifier;
    column->name = cells[CELL_NAME];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s",
                   column->variant == PG_JSON ? "jsonb" : cells[CELL_TYPE_NAME]);
    (void)snprintf(column->declared, sizeof column->declared, "%.*s",
                   (int)dd_text_prefix(cells[CELL_DECLARED], sizeof column->declared - 1),
                   cells[CELL_DECLARED]);
    column->raw = column->type == DD_TYPE_TEXT && dd_text_is(cells[CELL_ENCODING], "SQL_ASCII");
    column->keeps_padding = column->padded;
    column->required = dd_text_is(cells[CELL_REQUIRED], "1");
    column->not_null = dd_text_is(cells[CELL_NOT_NULL], "1");
    column->generated = dd_text_is(cells[CELL_GENERATED], "1");
    column->identity = dd_text_is(cells[CELL_IDENTITY], "1");
    column->no_default = dd_text_is(cells[CELL_NO_DEFAULT], "1");
    return 0;
}
