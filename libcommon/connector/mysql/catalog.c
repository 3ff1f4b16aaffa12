/* MySQL's catalog queries, and what its types are to us. */
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/core/text.h"

#define THE_TABLE " WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4"

static const char columns_query[] =
    "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COALESCE(NUMERIC_SCALE, DATETIME_PRECISION, 0),"
    " IS_NULLABLE, CHARACTER_SET_NAME,"
    " (SELECT TABLE_TYPE FROM information_schema.TABLES" THE_TABLE ")"
    " FROM information_schema.COLUMNS" THE_TABLE " ORDER BY ORDINAL_POSITION";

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

const char *dd_mysql_catalog_query(enum dd_phrase phrase, bool mariadb)
{
    if (phrase == DD_SQL_INDEXES)
        return mariadb ? INDEXES_QUERY("WHEN IGNORED = 'YES' THEN 'ignored'")
                       : INDEXES_QUERY("WHEN IS_VISIBLE = 'NO' THEN 'invisible'");
    return phrase == DD_SQL_COLUMNS ? columns_query : phrase == DD_SQL_SIZE ? size_query : NULL;
}

static const struct {
    const char *names;
    enum dd_type type;
    enum mysql_variant variant;
} known_types[] = {
    {" tinyint smallint mediumint int bigint ", DD_TYPE_INTEGER, MY_PLAIN},
    {" bit year ", DD_TYPE_INTEGER, MY_UNLIKE},
    {" decimal ", DD_TYPE_DECIMAL, MY_PLAIN},
    {" float double ", DD_TYPE_FLOAT, MY_PLAIN},
    {" char varchar tinytext text mediumtext longtext ", DD_TYPE_TEXT, MY_PLAIN},
    {" enum set ", DD_TYPE_TEXT, MY_UNLIKE},
    {" binary varbinary tinyblob blob mediumblob longblob ", DD_TYPE_BINARY, MY_PLAIN},
    {" uuid ", DD_TYPE_UUID, MY_PLAIN},
    {" date ", DD_TYPE_DATE, MY_PLAIN},
    {" time ", DD_TYPE_TIME, MY_PLAIN},
    {" datetime timestamp ", DD_TYPE_TIMESTAMP, MY_PLAIN},
    {" json inet4 inet6 ", DD_TYPE_OTHER, MY_PLAIN},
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

int dd_mysql_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t scale = 0;
    if (count != 7 || !cells[1] || !cells[2] || !dd_text_integer(cells[3], &scale))
        return -1;
    const char *type = cells[1];
    const char *declared = cells[2];
    column->variant = MY_BYTES; /* whatever else it is, its bytes can be compared */
    for (size_t i = 0; i < DD_COUNT(known_types); i++) {
        if (is_one_of(type, known_types[i].names)) {
            column->type = known_types[i].type;
            column->variant = (int)known_types[i].variant;
        }
    }
    if (column->type == DD_TYPE_TEXT)
        read_charset(column, cells[5]);
    else if (column->variant == MY_PLAIN &&
             (strstr(declared, " zerofill") || dd_text_is(cells[6], "VIEW")))
        column->variant = MY_LOOSE;
    column->name = cells[0];
    (void)snprintf(column->type_name, sizeof column->type_name, "%s", type);
    column->scale = (int)scale;
    column->not_null = dd_text_is(cells[4], "NO");
    column->padded = dd_text_is(type, "char");
    column->single = dd_text_is(type, "float");
    column->flag = strstr(declared, "tinyint(1)") == declared || dd_text_is(declared, "bit(1)");
    return 0;
}
