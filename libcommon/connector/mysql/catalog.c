/*
 * A link takes one statement at a time, and some proxies lose a second that is sent ahead. So all
 * that is asked of some tables is one UNION. Each of its rows has the part that it belongs to, its
 * table, two cells that order it, and then the part's own cells, padded with NULLs.
 */
#include "libcommon/connector/mysql/catalog.h"

#include <string.h>

#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/connector/mysql/grants.h"
#include "libcommon/core/text.h"

enum part {
    PART_RELATION,
    PART_COLUMN,
    PART_INDEX
};

enum {
    CELL_PART,
    CELL_TABLE,
    CELL_GROUP,
    CELL_POSITION,
    CELL_OWN,
    INDEX_CELLS = 7
};

/* The cells of a relation. */
enum {
    RELATION_SCHEMA,
    RELATION_NAME,
    RELATION_TYPE,
    RELATION_ROWS,
    RELATION_GUESSED,
    RELATION_BYTES,
    RELATION_INSTANCE,
    RELATION_ORIGIN,
    RELATION_HIDES_NOTHING,
    RELATION_CELLS
};

/* No rows in more than one page means no statistics: then a dense 250 rows a page. */
#define UNMEASURED "COALESCE(TABLE_ROWS, 0) = 0 AND DATA_LENGTH > 16384"

/* In MariaDB, JSON is a LONGTEXT with a check. */
static const char has_json_check[] =
    "IF(DATA_TYPE = 'longtext', CAST(CONCAT(TABLE_NAME, '.json_valid(`', REPLACE(COLUMN_NAME, '`', '``'), '`)') AS BINARY)"
    " IN (SELECT CAST(CONCAT(TABLE_NAME, '.', CHECK_CLAUSE) AS BINARY)"
    " FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = %s), 0)";

/* Without the conversion, the collations of a UNION's parts may clash. */
static void add_part(struct dd_buf *sql, enum part part, const char *order,
                     const char *const cells[MY_CELL_COUNT], const char *view,
                     const char *condition)
{
    dd_buf_separate(sql, " UNION ALL ");
    dd_buf_addf(sql, "SELECT %d, CAST(TABLE_NAME AS BINARY), %s", part, order);
    for (size_t i = 0; i < MY_CELL_COUNT; i++)
        dd_buf_addf(sql, ", CONVERT(%s USING utf8mb4)", cells[i] ? cells[i] : "NULL");
    dd_buf_addf(sql, " FROM information_schema.%s WHERE TABLE_SCHEMA = %s", view, condition);
}

/* A server's start, in seconds, is in the upper bits of UUID_SHORT(). It tells a clone apart. */
static void add_relations(struct dd_buf *sql, const struct my_link *link, const char *condition,
                          bool hides_nothing)
{
    const char *const cells[MY_CELL_COUNT] = {
        [RELATION_SCHEMA] = "TABLE_SCHEMA",
        [RELATION_NAME] = "TABLE_NAME",
        [RELATION_TYPE] = "TABLE_TYPE",
        [RELATION_ROWS] = ("IF(TABLE_TYPE = 'VIEW', NULL, IF(" UNMEASURED
                           ", DATA_LENGTH DIV 16384 * 250, TABLE_ROWS))"),
        [RELATION_GUESSED] = ("(" UNMEASURED ")"),
        [RELATION_BYTES] = "DATA_LENGTH",
        [RELATION_INSTANCE] =
            "CONCAT_WS(' ', @@server_id, @@hostname, @@port, @@datadir, UUID_SHORT() >> 24)",
        [RELATION_ORIGIN] = link->mariadb ? "@@server_id" : "@@server_uuid",
        [RELATION_HIDES_NOTHING] = hides_nothing ? "1" : "0",
    };
    add_part(sql, PART_RELATION, "NULL, 0", cells, "TABLES", condition);
}

static void add_columns(struct dd_buf *sql, const struct my_link *link, const char *condition)
{
    dd_auto_free char *is_json = dd_format(has_json_check, condition);
    const char *const cells[MY_CELL_COUNT] = {
        [MY_CELL_NAME] = "COLUMN_NAME",
        [MY_CELL_TYPE] = "DATA_TYPE",
        [MY_CELL_DECLARED] = "COLUMN_TYPE",
        [MY_CELL_SCALE] = "COALESCE(NUMERIC_SCALE, DATETIME_PRECISION, 0)",
        [MY_CELL_NULLABLE] = "IS_NULLABLE",
        [MY_CELL_CHARSET] = "CHARACTER_SET_NAME",
        [MY_CELL_LENGTH] = "COALESCE(CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION)",
        [MY_CELL_EXTRA] = "EXTRA",
        [MY_CELL_IS_JSON] = link->mariadb ? is_json : "0",
        [MY_CELL_NO_DEFAULT] = link->mariadb ? "(COALESCE(COLUMN_DEFAULT, 'NULL') = 'NULL')"
                                             : "(COLUMN_DEFAULT IS NULL)",
    };
    add_part(sql, PART_COLUMN, "NULL, ORDINAL_POSITION", cells, "COLUMNS", condition);
}

static void add_indexes(struct dd_buf *sql, const struct my_link *link, const char *condition)
{
    /* A server of any earlier version skips such a comment. */
    const char *hidden = link->mariadb ? "WHEN IGNORED = 'YES' THEN 'ignored'"
                                       : "/*!80000 WHEN IS_VISIBLE = 'NO' THEN 'invisible' */";
    dd_auto_free char *problem = dd_format(
        "CASE WHEN SEQ_IN_INDEX > 1 THEN NULL WHEN COLUMN_NAME IS NULL THEN 'expression'"
        " WHEN INDEX_TYPE <> 'BTREE' THEN LOWER(INDEX_TYPE) WHEN SUB_PART IS NOT NULL THEN 'prefix'"
        " WHEN COMMENT = 'disabled' THEN 'disabled' %s END",
        hidden);
    const char *const cells[MY_CELL_COUNT] = {
        "INDEX_NAME",
        "SEQ_IN_INDEX",
        "COLUMN_NAME",
        problem,
        "(INDEX_NAME = 'PRIMARY')",
        "(NON_UNIQUE = 0 AND COMMENT = '')",
        "0",
    };
    add_part(sql, PART_INDEX, "CONVERT(INDEX_NAME USING utf8mb4), SEQ_IN_INDEX", cells,
             "STATISTICS", condition);
}

static char *schema_of(const struct my_link *link, const char *schema)
{
    return schema ? my_quote(link, schema) : dd_strdup("DATABASE()");
}

/* What follows "TABLE_SCHEMA = ". For a single name the server does not list the schema. */
static char *schema_and_names(const struct my_link *link, const struct dd_question *question)
{
    dd_auto_free char *schema = schema_of(link, question->tables->schema);
    dd_auto_buf names = {0};
    for (size_t i = 0; i < question->table_count; i++) {
        dd_auto_free char *name = my_quote(link, question->tables[i].table);
        dd_buf_separate(&names, ", ");
        dd_buf_add(&names, name);
    }
    return dd_format("%s AND TABLE_NAME %s (%s)", schema, question->table_count > 1 ? "IN" : "=",
                     names.data);
}

char *my_tables_condition(const struct my_link *link, const struct dd_question *question)
{
    dd_auto_free char *rest = schema_and_names(link, question);
    return dd_format("TABLE_SCHEMA = %s", rest);
}

static bool read_relation(const struct dd_question *question, size_t table,
                          const char *const *cells, size_t count)
{
    if (count < RELATION_INSTANCE)
        return false;
    struct dd_relation relation = {
        .schema = cells[RELATION_SCHEMA],
        .name = cells[RELATION_NAME],
        .kind = dd_text_is(cells[RELATION_TYPE], "VIEW") ? DD_VIEW : DD_BASE_TABLE,
        .rows_guessed = dd_text_is(cells[RELATION_GUESSED], "1"),
        .hides_nothing = count == RELATION_CELLS && dd_text_is(cells[RELATION_HIDES_NOTHING], "1"),
    };
    if (!dd_read_count(cells[RELATION_ROWS], &relation.rows) ||
        !dd_read_count(cells[RELATION_BYTES], &relation.bytes))
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_RELATION, table, .relation = relation});
    return true;
}

/* A list of names may match without regard to case, and a single one matches as a query would. */
static bool find_table(const struct dd_question *question, const char *name, size_t *table)
{
    const struct dd_name *tables = question->tables;
    for (*table = 0; *table < question->table_count; ++*table) {
        const char *schema = tables[*table].schema;
        if (question->table_count == 1 ||
            (dd_text_is(name, tables[*table].table) &&
             (schema == tables->schema || dd_text_is(schema, tables->schema))))
            return true;
    }
    return false;
}

/* The relations come first, so `is_view` is known by the time of the columns. */
static bool read_part(const struct dd_question *question, const char *const *row, bool *is_view)
{
    const char *cells[MY_CELL_COUNT];
    memcpy((void *)cells, (const void *)(row + CELL_OWN), sizeof cells);
    int64_t part = 0;
    size_t table = 0;
    if (!dd_text_integer(row[CELL_PART], &part))
        return false;
    if (!find_table(question, row[CELL_TABLE], &table))
        return true;
    if (part == PART_INDEX)
        return dd_read_index_part(question, table, cells, INDEX_CELLS);
    if (part == PART_RELATION) {
        const struct dd_identity identity = {.instance = cells[RELATION_INSTANCE],
                                             .origin = cells[RELATION_ORIGIN]};
        dd_tell(question, (struct dd_fact){DD_FACT_IDENTITY, table, .identity = identity});
        is_view[table] = dd_text_is(cells[RELATION_TYPE], "VIEW");
        return read_relation(question, table, cells, RELATION_CELLS);
    }
    struct dd_column column = {0};
    cells[MY_CELL_TABLE_TYPE] = is_view[table] ? "VIEW" : NULL;
    if (my_read_column(cells, MY_CELL_COUNT, &column))
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_COLUMN, table, .column = &column});
    return true;
}

static int finish(const struct my_link *link, MYSQL_RES *result, bool sound, struct dd_error *err)
{
    if (my_finish(link, result, err))
        return -1;
    return sound ? 0 : dd_fail(err, "the catalog's answer makes no sense");
}

int my_ask_table(const struct my_link *link, const struct dd_question *question,
                 struct dd_error *err)
{
    dd_auto_free char *condition = schema_and_names(link, question);
    /* One statement about the schema spares each of several tables one of its own. */
    const int reads_schema =
        question->table_count > 1 ? my_reads_schema(link, question->tables->schema, err) : 0;
    if (reads_schema < 0)
        return -1;
    dd_auto_buf sql = {0};
    add_relations(&sql, link, condition, reads_schema);
    add_columns(&sql, link, condition);
    add_indexes(&sql, link, condition);
    dd_buf_add(&sql, " ORDER BY 1, 2, 3, 4");
    MYSQL_RES *result = my_start(link, sql.data, err);
    if (!result)
        return -1;
    dd_auto_free bool *is_view = dd_alloc(question->table_count, sizeof *is_view);
    bool sound = mysql_num_fields(result) == CELL_OWN + MY_CELL_COUNT;
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(result));)
        sound = sound && read_part(question, (const char *const *)row, is_view);
    return finish(link, result, sound, err);
}

int my_read_rows(const struct my_link *link, const struct dd_question *question, const char *sql,
                 dd_row_reader *read, struct dd_error *err)
{
    MYSQL_RES *result = my_start(link, sql, err);
    if (!result)
        return -1;
    bool sound = true;
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(result));)
        sound = sound && read(question, 0, (const char *const *)row, mysql_num_fields(result));
    return finish(link, result, sound, err);
}

/* A view's rows are not asked for, since a view that no longer works would then raise a warning. */
int my_ask_schema(const struct my_link *link, const struct dd_question *question,
                  struct dd_error *err)
{
    dd_auto_free char *schema = schema_of(link, question->text);
    dd_auto_free char *sql =
        dd_format("SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, TABLE_ROWS, 0, DATA_LENGTH"
                  " FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s"
                  " AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')"
                  " UNION ALL SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, NULL, 0, NULL"
                  " FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_TYPE = 'VIEW'",
                  schema, schema);
    return my_read_rows(link, question, sql, read_relation, err);
}

int my_ask_zone(const struct my_link *link, const struct dd_question *question,
                struct dd_error *err)
{
    static const char sql[] =
        "SELECT IF(@@global.time_zone = 'SYSTEM', @@system_time_zone, @@global.time_zone)";
    return my_read_rows(link, question, sql, dd_read_zone, err);
}
