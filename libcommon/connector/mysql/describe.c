#include "libcommon/connector/mysql/describe.h"

#include <string.h>

#include "libcommon/connector/mysql/dialect.h"

enum {
    UNFIXED_DECIMALS = 31 /* or more */
};

/* MariaDB sends its own types, and JSON, as text with a label. */
static bool has_label(const MYSQL_FIELD *field, enum mariadb_field_attr_t attribute,
                      const char *label)
{
    MARIADB_CONST_STRING found = {0};
    return mariadb_field_attr(&found, field, attribute) == 0 && found.length == strlen(label) &&
           memcmp(found.str, label, found.length) == 0;
}

static const char *string_type(const MYSQL_FIELD *field)
{
    if (has_label(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME, "uuid"))
        return "uuid";
    if (field->flags & SET_FLAG)
        return "set";
    if (field->flags & ENUM_FLAG)
        return "enum";
    return field->charsetnr == MY_BINARY_CHARSET && field->type != MYSQL_TYPE_NULL ? "varbinary"
                                                                                   : "varchar";
}

static const char *type_of(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return "bigint";
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return "decimal";
    case MYSQL_TYPE_FLOAT:
        return "float";
    case MYSQL_TYPE_DOUBLE:
        return "double";
    case MYSQL_TYPE_BIT:
        return "bit";
    case MYSQL_TYPE_YEAR:
        return "year";
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
        return "date";
    case MYSQL_TYPE_TIME:
        return "time";
    case MYSQL_TYPE_DATETIME:
        return "datetime";
    case MYSQL_TYPE_TIMESTAMP:
        return "timestamp";
    case MYSQL_TYPE_JSON:
        return "json";
    case MYSQL_TYPE_GEOMETRY:
        return "geometry";
    default:
        return string_type(field);
    }
}

/* An expression may print other digits than it declares, as a view's column may. */
static void describe_field(const MYSQL_FIELD *field, const struct dd_question *question)
{
    dd_auto_free char *scale = dd_format("%u", field->decimals);
    const bool fixed = field->decimals < UNFIXED_DECIMALS || field->type == MYSQL_TYPE_NEWDECIMAL;
    const char *const row[MY_CELL_COUNT] = {
        [MY_CELL_NAME] = field->name,
        [MY_CELL_TYPE] = type_of(field),
        [MY_CELL_DECLARED] = type_of(field),
        [MY_CELL_SCALE] = fixed ? scale : "0",
        [MY_CELL_TABLE_TYPE] = "VIEW",
        [MY_CELL_CHARSET] = "unknown", /* only the one that it is sent in is told */
        [MY_CELL_IS_JSON] = has_label(field, MARIADB_FIELD_ATTR_FORMAT_NAME, "json") ? "1" : "0",
    };
    struct dd_column column = {0};
    if (my_read_column(row, MY_CELL_COUNT, &column) == 0)
        dd_tell(question, (struct dd_fact){DD_FACT_COLUMN, .column = &column});
}

int my_describe(const struct my_link *link, const struct dd_question *question,
                struct dd_error *err)
{
    MYSQL_RES *result = my_start(link, question->text, err);
    if (!result)
        return -1;
    for (unsigned i = 0; i < mysql_num_fields(result); i++)
        describe_field(mysql_fetch_field_direct(result, i), question);
    while (mysql_fetch_row(result))
        continue;
    return my_finish(link, result, err);
}
