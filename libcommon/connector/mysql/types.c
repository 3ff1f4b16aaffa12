/* What MySQL's types are to us. */
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/core/text.h"

static const struct {
    const char *names;
    enum dd_type type;
    enum mysql_variant variant;
} known_types[] = {
    {.names = " tinyint smallint mediumint int bigint ", .type = DD_TYPE_INTEGER},
    {.names = " bit year ", .type = DD_TYPE_INTEGER, .variant = MY_UNLIKE},
    {.names = " decimal ", .type = DD_TYPE_DECIMAL},
    {.names = " float double ", .type = DD_TYPE_FLOAT},
    {.names = " char varchar tinytext text mediumtext longtext ", .type = DD_TYPE_TEXT},
    {.names = " enum set ", .type = DD_TYPE_TEXT, .variant = MY_UNLIKE},
    {.names = " binary varbinary tinyblob blob mediumblob longblob ", .type = DD_TYPE_BINARY},
    {.names = " uuid ", .type = DD_TYPE_UUID},
    {.names = " date ", .type = DD_TYPE_DATE},
    {.names = " time ", .type = DD_TYPE_TIME},
    {.names = " datetime timestamp ", .type = DD_TYPE_TIMESTAMP},
    {.names = " json ", .type = DD_TYPE_JSON},
    {.names = " inet4 inet6 ", .type = DD_TYPE_ADDRESS},
    {.names = " geometry point linestring polygon multipoint multilinestring multipolygon"
              " geometrycollection geomcollection ",
     .type = DD_TYPE_SPATIAL,
     .variant = MY_BYTES},
};

static bool is_one_of(const char *name, const char *names)
{
    dd_auto_free char *word = dd_format(" %s ", name);
    return strstr(names, word);
}

/* Comparing a column with a constant that its charset lacks is an error. */
static void read_charset(struct dd_column *column, const char *charset)
{
    column->unassigned = !charset || !is_one_of(charset, " utf8mb4 utf8mb3 utf8 latin1 ");
    if (!charset || dd_text_is(charset, "utf8mb4"))
        return;
    if (is_one_of(charset, " utf8 utf8mb3 "))
        column->last_character = 0xFFFF;
    else if (is_one_of(charset, " latin1 ascii "))
        column->last_character = dd_text_is(charset, "latin1") ? 0xFF : 0x7F;
    else /* two spellings of a character can become one in UTF-8 */
        column->variant = MY_UNLIKE;
}

static void read_limits(struct dd_column *column, const char *type, const char *const *cells)
{
    static const struct {
        const char *name;
        int bits;
    } integers[] = {
        {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
    int64_t limit = 0;
    if (!dd_text_integer(cells[MY_CELL_LENGTH], &limit))
        return;
    for (size_t i = 0; i < DD_COUNT(integers); i++)
        if (dd_text_is(type, integers[i].name))
            column->bits = integers[i].bits;
    if (column->bit_field) {
        column->bits = (int)limit;
        column->is_unsigned = true;
    } else if (column->type == DD_TYPE_INTEGER || column->type == DD_TYPE_DECIMAL) {
        column->precision = (int)limit;
        column->is_unsigned = strstr(cells[MY_CELL_DECLARED], " unsigned");
    } else if (column->type == DD_TYPE_BINARY || strstr(type, "char") || strstr(type, "text")) {
        column->max_length = limit;
        column->max_in_bytes = !strstr(type, "char");
    }
}

int my_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t scale = 0;
    if (count != MY_CELL_COUNT || !cells[MY_CELL_TYPE] || !cells[MY_CELL_DECLARED] ||
        !dd_text_integer(cells[MY_CELL_SCALE], &scale))
        return -1;
    const char *type = cells[MY_CELL_TYPE];
    const char *declared = cells[MY_CELL_DECLARED];
    column->variant = MY_BYTES; /* whatever else it is, its bytes can be compared */
    for (size_t i = 0; i < DD_COUNT(known_types); i++) {
        if (is_one_of(type, known_types[i].names)) {
            column->type = known_types[i].type;
            column->variant = (int)known_types[i].variant;
        }
    }
    if (column->type == DD_TYPE_TEXT)
        read_charset(column, cells[MY_CELL_CHARSET]);
    else if (column->variant == MY_PLAIN &&
             (strstr(declared, " zerofill") || dd_text_is(cells[MY_CELL_TABLE_TYPE], "VIEW")))
        column->variant = MY_LOOSE;
    column->name = cells[MY_CELL_NAME];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s", type);
    column->scale = (int)scale;
    column->not_null = dd_text_is(cells[MY_CELL_NULLABLE], "NO");
    column->padded = dd_text_is(type, "char");
    column->single = dd_text_is(type, "float");
    column->flag = strstr(declared, "tinyint(1)") == declared || dd_text_is(declared, "bit(1)");
    (void)snprintf(column->declared, sizeof column->declared, "%.*s",
                   (int)dd_text_prefix(declared, sizeof column->declared - 1), declared);
    column->json = column->type == DD_TYPE_TEXT && dd_text_is(cells[MY_CELL_IS_JSON], "1");
    column->drops_repeats = column->type == DD_TYPE_JSON;
    column->set = dd_text_is(type, "set");
    column->bit_field = dd_text_is(type, "bit");
    column->zoneless = dd_text_is(type, "datetime");
    column->rounded = column->type == DD_TYPE_FLOAT && strchr(declared, ',');
    int64_t length = 0;
    const bool is_fixed = column->padded || column->bit_field || dd_text_is(type, "binary");
    if (is_fixed && dd_text_integer(cells[MY_CELL_LENGTH], &length))
        column->length = (int)length;
    /* DEFAULT_GENERATED only says that the default is an expression. */
    const char *extra = cells[MY_CELL_EXTRA] ? cells[MY_CELL_EXTRA] : "";
    column->no_default =
        dd_text_is(cells[MY_CELL_NO_DEFAULT], "1") && !strstr(extra, "auto_increment");
    column->required = column->not_null;
    read_limits(column, type, cells);
    column->generated = strstr(extra, "VIRTUAL GENERATED") || strstr(extra, "STORED GENERATED");
    return 0;
}
