/* What DuckDB's types are to us. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dialect.h"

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
    {"TIMESTAMPTZ_NS", DD_TYPE_TIMESTAMP, 9},
    {"BIT", DD_TYPE_BITS, 0},
    {"GEOMETRY", DD_TYPE_SPATIAL, 0},
    {"INTERVAL", DD_TYPE_INTERVAL, 0},
    {"TIME WITH TIME ZONE", DD_TYPE_TIMETZ, 0},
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
        column->precision = (int)precision;
        column->scale = (int)strtol(comma + 1, NULL, 10);
        column->variant = precision == column->scale ? DUCK_FRACTION : DUCK_PLAIN;
    } else if (parameters_of(type, "ENUM")) {
        column->type = DD_TYPE_TEXT;
        column->variant = DUCK_ENUM;
    } else if (parameters_of(type, "GEOMETRY")) {
        column->type = DD_TYPE_SPATIAL;
    } else if (parameters_of(type, "STRUCT")) {
        column->type = DD_TYPE_COMPOSITE;
        column->loose_json = true;
    } else if (strstr(type, "JSON") || strstr(type, "UNION(") || strstr(type, "VARIANT")) {
        /* Inside a map, to_json() would round JSON's numbers and drop a union's type. */
        column->type = strcmp(type, "JSON") == 0 ? DD_TYPE_JSON : DD_TYPE_OTHER;
        column->variant = DUCK_OPAQUE;
    } else if (parameters_of(type, "MAP")) {
        column->type = DD_TYPE_JSON;
        column->loose_json = true;
    }
}

static void read_limits(const char *type, struct dd_column *column)
{
    static const struct {
        const char *name;
        int bits, digits;
    } integers[] = {{"TINYINT", 8, 3},
                    {"SMALLINT", 16, 5},
                    {"INTEGER", 32, 10},
                    {"BIGINT", 64, 19},
                    {"HUGEINT", 128, 39}};
    column->is_unsigned = column->type == DD_TYPE_INTEGER && type[0] == 'U';
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++) {
        if (strcmp(type + column->is_unsigned, integers[i].name) == 0) {
            column->bits = integers[i].bits;
            column->precision = integers[i].digits + (column->is_unsigned && column->bits == 64);
        }
    }
}

static void read_type(const char *type, struct dd_column *column)
{
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++) {
        if (strcmp(type, known_types[i].name) == 0) {
            column->type = known_types[i].type;
            column->scale = known_types[i].scale;
        }
    }
    if (column->type == DD_TYPE_OTHER)
        read_other_type(type, column);
    (void)snprintf(column->type_name, sizeof column->type_name, "%s",
                   column->variant == DUCK_ENUM ? "ENUM" : type);
    read_limits(type, column);
    column->single = strcmp(type, "FLOAT") == 0;
    column->zoned =
        strcmp(type, "TIMESTAMP WITH TIME ZONE") == 0 || strcmp(type, "TIMESTAMPTZ_NS") == 0;
    column->zoneless = column->type == DD_TYPE_TIMESTAMP && !column->zoned;
}

static void make_opaque(struct dd_column *column)
{
    column->type = DD_TYPE_OTHER;
    column->variant = DUCK_OPAQUE;
}

/* NULL when out of memory. */
static struct dd_column *add_member(struct dd_column *column, const char *name)
{
    struct dd_column *members =
        realloc((void *)column->members, (column->member_count + 1) * sizeof *members);
    if (!members)
        return NULL;
    column->members = members;
    members[column->member_count] = (struct dd_column){.name = name};
    return &members[column->member_count++];
}

/* Ends the text at the first `stop` that is outside quotes and parentheses; returns what follows.
 */
static char *cut_at(char *text, char stop)
{
    char quote = 0;
    for (int depth = 0; *text; text++) {
        if (quote || *text == '"' || *text == '\'') {
            if (!quote || quote == *text)
                quote = (char)(quote ^ *text);
        } else if (*text == stop && !depth) {
            *text = '\0';
            return text + 1 + (text[1] == ' ');
        } else {
            depth += (*text == '(') - (*text == ')');
        }
    }
    return text;
}

static char *unquoted(char *name)
{
    if (*name != '"')
        return name;
    char *out = name;
    for (const char *at = name + 1; *at && (*at != '"' || *++at == '"'); at++)
        *out++ = *at;
    *out = '\0';
    return name;
}

/* As inside a map, JSON or a union among the fields would not come out exactly. */
static bool read_fields(char *fields, struct dd_column *column)
{
    fields[strlen(fields) - 1] = '\0';
    for (char *next = NULL; *fields; fields = next) {
        next = cut_at(fields, ',');
        char *type = cut_at(fields, ' ');
        struct dd_column *field = add_member(column, unquoted(fields));
        if (!field || !duck_read_type(type, field))
            return false;
        if (field->variant == DUCK_OPAQUE)
            make_opaque(column);
    }
    return true;
}

/* A list's type is its element's, followed by [] or [SIZE] for each level of nesting. */
bool duck_read_type(char *type, struct dd_column *column)
{
    read_type(type, column);
    if (column->type == DD_TYPE_COMPOSITE)
        return read_fields(type + strlen("STRUCT("), column);
    for (char *open = NULL; (open = strrchr(type, '[')) && type[strlen(type) - 1] == ']';
         column->dimensions++)
        *open = '\0';
    if (!column->dimensions)
        return true;
    struct dd_column *element = add_member(column, "");
    if (!element || !duck_read_type(type, element))
        return false;
    column->type = DD_TYPE_ARRAY;
    column->variant = element->variant == DUCK_OPAQUE ? DUCK_OPAQUE : DUCK_PLAIN;
    column->loose_json = element->loose_json || element->variant == DUCK_FRACTION;
    if (element->variant == DUCK_OPAQUE && element->type != DD_TYPE_JSON)
        make_opaque(column);
    return true;
}

void duck_free_members(const struct dd_column *column)
{
    for (size_t i = 0; i < column->member_count; i++)
        duck_free_members(&column->members[i]);
    free((void *)column->members);
}
