/* MySQL's catalog queries, and what its types are to us. */
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/core/text.h"

#define THE_TABLE " WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4"

#define COLUMNS_QUERY(is_json)                                                                     \
    "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COALESCE(NUMERIC_SCALE, DATETIME_PRECISION, 0),"  \
    " IS_NULLABLE, CHARACTER_SET_NAME,"                                                            \
    " (SELECT TABLE_TYPE FROM information_schema.TABLES" THE_TABLE "),"                            \
    " COALESCE(CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION), EXTRA, " is_json                      \
    " FROM information_schema.COLUMNS" THE_TABLE " ORDER BY ORDINAL_POSITION"

/* MariaDB's JSON is a LONGTEXT with a check. */
#define HAS_JSON_CHECK                                                                             \
    "IF(DATA_TYPE = 'longtext', CONCAT('json_valid(`', REPLACE(COLUMN_NAME, '`', '``'), '`)') IN"  \
    " (SELECT CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS"                              \
    " WHERE CONSTRAINT_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4), 0)"

#define INDEXES_QUERY(hidden)                                                                      \
    "SELECT INDEX_NAME, SEQ_IN_INDEX, COLUMN_NAME,"                                                \
    " CASE WHEN SEQ_IN_INDEX > 1 THEN NULL WHEN COLUMN_NAME IS NULL THEN 'expression'"             \
    " WHEN INDEX_TYPE <> 'BTREE' THEN LOWER(INDEX_TYPE) WHEN SUB_PART IS NOT NULL THEN 'prefix'"   \
    " WHEN COMMENT = 'disabled' THEN 'disabled' " hidden " END,"                                   \
    " INDEX_NAME = 'PRIMARY', NON_UNIQUE = 0 AND COMMENT = '', 0"                                  \
    " FROM information_schema.STATISTICS" THE_TABLE " ORDER BY INDEX_NAME, SEQ_IN_INDEX"

/* No rows in more than one page means no statistics: then a dense 250 rows a page. */
#define UNMEASURED "COALESCE(TABLE_ROWS, 0) = 0 AND DATA_LENGTH > 16384"
static const char size_query[] =
    "SELECT IF(TABLE_TYPE = 'VIEW', NULL, IF(" UNMEASURED ", DATA_LENGTH DIV 16384 * 250,"
    " TABLE_ROWS)), " UNMEASURED " FROM information_schema.TABLES" THE_TABLE;

static const char tables_query[] =
    "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS FROM information_schema.TABLES"
    " WHERE TABLE_SCHEMA = COALESCE($3, DATABASE())"
    " AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY TABLE_NAME";

static const char next_values_query[] =
    "SELECT COLUMN_NAME, (SELECT AUTO_INCREMENT FROM information_schema.TABLES" THE_TABLE ")"
    " FROM information_schema.COLUMNS" THE_TABLE " AND EXTRA LIKE '%auto_increment%'";

const char *my_catalog_query(const struct dd_dialect *dialect, enum dd_phrase phrase)
{
    switch (phrase) {
    case DD_SQL_COLUMNS:
        return dialect == &dd_mariadb_dialect ? COLUMNS_QUERY(HAS_JSON_CHECK) : COLUMNS_QUERY("0");
    case DD_SQL_INDEXES:
        if (dialect == &dd_mariadb_dialect)
            return INDEXES_QUERY("WHEN IGNORED = 'YES' THEN 'ignored'");
        /* A server of any earlier version skips such a comment. */
        return INDEXES_QUERY("/*!80000 WHEN IS_VISIBLE = 'NO' THEN 'invisible' */");
    case DD_SQL_SIZE:
        return size_query;
    case DD_SQL_TABLES:
        return tables_query;
    case DD_SQL_NEXT_VALUES:
        return next_values_query;
    case DD_SQL_ZONE:
        return "SELECT IF(@@global.time_zone = 'SYSTEM', @@system_time_zone, @@global.time_zone)";
    default:
        return NULL;
    }
}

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
    if (!charset || dd_text_is(charset, "utf8mb4"))
        return;
    if (is_one_of(charset, " utf8 utf8mb3 "))
        column->last_character = 0xFFFF;
    else if (is_one_of(charset, " latin1 ascii "))
        column->last_character = dd_text_is(charset, "latin1") ? 0xFF : 0x7F;
    else /* two spellings of a character can become one in UTF-8 */
        column->variant = MY_UNLIKE;
}

int my_read_column(const char *const *cells, size_t count, struct dd_column *column,
                   struct dd_column *element)
{
    (void)element;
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
    column->set = dd_text_is(type, "set");
    column->bit_field = dd_text_is(type, "bit");
    column->zoneless = dd_text_is(type, "datetime");
    column->rounded = column->type == DD_TYPE_FLOAT && strchr(declared, ',');
    int64_t length = 0;
    if ((column->padded || column->bit_field) && dd_text_integer(cells[MY_CELL_LENGTH], &length))
        column->length = (int)length;
    /* DEFAULT_GENERATED only says that the default is an expression. */
    const char *extra = cells[MY_CELL_EXTRA] ? cells[MY_CELL_EXTRA] : "";
    column->generated = strstr(extra, "VIRTUAL GENERATED") || strstr(extra, "STORED GENERATED");
    return 0;
}
