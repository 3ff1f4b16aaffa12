/*
 * A catalog call can answer for more than was asked: names may match in any case, and a table with
 * no schema may match in every schema. So each answer is gathered whole, and then sifted.
 */
#include "libcommon/connector/odbc/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/dialect.h"
#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/connector/odbc/statement.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

/* Places in the rows of the catalog calls. All of them start with the same three. */
enum {
    CATALOG = 0,
    SCHEMA = 1,
    TABLE = 2,
    TABLE_TYPE = 3,
    COLUMN_NAME = 3,
    COLUMN_TYPE = 4,
    COLUMN_TYPE_NAME = 5,
    COLUMN_SIZE = 6,
    COLUMN_DIGITS = 8,
    KEY_COLUMN = 3,
    KEY_POSITION = 4,
    INDEX_NAME = 5,
    INDEX_TYPE = 6,
    INDEX_POSITION = 7,
    INDEX_COLUMN = 8,
    INDEX_ROWS = 10,
    INDEX_FILTER = 12,
};

enum call {
    TABLES,
    COLUMNS,
    PRIMARY_KEYS,
    STATISTICS
};

struct asking {
    struct dd_odbc_link *link;
    const struct dd_question *question;
    struct dd_name name; /* of the table, or only of the schema */
    bool *garbled;
    struct dd_fault *fault;
};

static const char *cell(const json_t *row, size_t place)
{
    return json_string_value(json_array_get(row, place));
}

static void gather_row(void *context, const char *const *cells, size_t count)
{
    json_t *row = json_array();
    for (size_t i = 0; i < count; i++)
        dd_json_append(row, dd_json_string(cells[i]));
    dd_json_append(context, row);
}

/* Leaves `out` without data for a NULL name. */
static int word_name(const struct asking *asking, const char *name, bool is_pattern,
                     struct dd_buf *out)
{
    const char escape = asking->link->escape;
    dd_auto_buf escaped = {0};
    for (const char *at = name; at && *at; at++) {
        if (is_pattern && escape && (*at == '_' || *at == '%' || *at == escape))
            dd_buf_add_char(&escaped, escape);
        dd_buf_add_char(&escaped, *at);
    }
    return name ? dd_odbc_widen(&asking->link->odbc, dd_buf_text(&escaped), out, asking->fault) : 0;
}

/* Where an engine has no schemas, as MySQL has none, the name before the table's is a catalog. */
static const char *catalog_of(const struct asking *asking)
{
    const struct dd_odbc_link *link = asking->link;
    const char *given = link->has_schemas ? asking->name.database : asking->name.schema;
    if (!link->has_catalogs)
        return NULL;
    if (given)
        return given;
    return *link->catalog ? link->catalog : NULL;
}

static const char *schema_of(const struct asking *asking)
{
    return asking->link->has_schemas ? asking->name.schema : NULL;
}

#define NAME(wide) (SQLWCHAR *)(wide)->data, (wide)->data ? SQL_NTS : 0

static SQLRETURN make_call(SQLHSTMT statement, enum call call, const struct dd_buf *catalog,
                           const struct dd_buf *schema, const struct dd_buf *table)
{
    switch (call) {
    case TABLES:
        return SQLTablesW(statement, NAME(catalog), NAME(schema), NAME(table), NULL, 0);
    case COLUMNS:
        return SQLColumnsW(statement, NAME(catalog), NAME(schema), NAME(table), NULL, 0);
    case PRIMARY_KEYS:
        return SQLPrimaryKeysW(statement, NAME(catalog), NAME(schema), NAME(table));
    default:
        return SQLStatisticsW(statement, NAME(catalog), NAME(schema), NAME(table), SQL_INDEX_ALL,
                              SQL_QUICK);
    }
}

static int gather(const struct asking *asking, enum call call, json_t *rows)
{
    struct dd_odbc *odbc = &asking->link->odbc;
    const bool takes_patterns = call == TABLES || call == COLUMNS;
    dd_auto_buf catalog = {0};
    dd_auto_buf schema = {0};
    dd_auto_buf table = {0};
    if (word_name(asking, catalog_of(asking), false, &catalog) ||
        word_name(asking, schema_of(asking), takes_patterns, &schema) ||
        word_name(asking, call == TABLES ? "%" : asking->name.table, call == COLUMNS, &table) ||
        dd_odbc_begin_wait(odbc, asking->fault))
        return -1;
    const SQLRETURN outcome = make_call(odbc->statement, call, &catalog, &schema, &table);
    const int failed = dd_odbc_end_wait(odbc, outcome, asking->fault) ||
                       dd_odbc_fetch_text(odbc, true, gather_row, rows, asking->fault);
    dd_odbc_finish(odbc);
    return -failed;
}

/* Keeps the rows with exactly this name, or if there are none, those with it in another case. */
static void sift(json_t *rows, size_t place, const char *name)
{
    bool has_exact = false;
    dd_json_each(rows, row)
        has_exact |= dd_text_is(cell(row, place), name);
    for (size_t i = json_array_size(rows); name && i--;) {
        const char *found = cell(json_array_get(rows, i), place);
        if (found && !(has_exact ? dd_text_is(found, name) : dd_text_same_but_case(found, name)))
            (void)json_array_remove(rows, i); /* it fails only for an index out of range */
    }
}

static int look_up(const struct asking *asking, enum call call, json_t *rows)
{
    if (gather(asking, call, rows))
        return -1;
    sift(rows, CATALOG, catalog_of(asking));
    sift(rows, SCHEMA, schema_of(asking));
    sift(rows, TABLE, asking->name.table);
    return 0;
}

static void send_column(const struct asking *asking, const char *row[DD_ODBC_COLUMN_CELLS])
{
    dd_auto_free char *quirks = dd_format("%d", dd_odbc_quirks_number(asking->link->quirks));
    row[DD_ODBC_QUIRKS] = quirks;
    struct dd_column column = {0};
    if (dd_odbc_read_column(row, DD_ODBC_COLUMN_CELLS, &column))
        *asking->garbled = true;
    else
        dd_tell(asking->question, (struct dd_fact){DD_FACT_COLUMN, .column = &column});
}

/* Sends the column, unless it is among `listed`, which are rows of SQLColumns or NULL. */
static int describe_column(const struct asking *asking, SQLUSMALLINT place, const json_t *listed)
{
    const struct dd_odbc *odbc = &asking->link->odbc;
    char name[1024] = "";
    char type_name[256] = "";
    SQLSMALLINT type = 0;
    SQLULEN size = 0;
    if (dd_odbc_check(odbc,
                      SQLDescribeCol(odbc->statement, place, (SQLCHAR *)name, sizeof name, NULL,
                                     &type, &size, NULL, NULL),
                      asking->fault) ||
        dd_odbc_check(odbc,
                      SQLColAttribute(odbc->statement, place, SQL_DESC_TYPE_NAME, type_name,
                                      sizeof type_name, NULL, NULL),
                      asking->fault))
        return -1;
    dd_json_each(listed, row)
        if (dd_text_is(cell(row, COLUMN_NAME), name))
            return 0;
    dd_auto_free char *type_text = dd_format("%d", type);
    dd_auto_free char *size_text = dd_format("%" PRIu64, (uint64_t)size);
    send_column(asking, (const char *[DD_ODBC_COLUMN_CELLS]){
                            [DD_ODBC_NAME] = name,
                            [DD_ODBC_TYPE] = type_text,
                            [DD_ODBC_TYPE_NAME] = type_name,
                            [DD_ODBC_SIZE] = size_text,
                        });
    return 0;
}

static int describe_query(const struct asking *asking, const char *sql, const json_t *listed)
{
    struct dd_odbc *odbc = &asking->link->odbc;
    struct dd_odbc_statement statement DD_CLEANUP(dd_odbc_statement_free) = {0};
    SQLSMALLINT width = 0;
    if (dd_odbc_statement_run(&statement, odbc, sql, asking->fault) ||
        dd_odbc_check(odbc, SQLNumResultCols(odbc->statement, &width), asking->fault))
        return -1;
    if ((size_t)width <= json_array_size(listed))
        return 0;
    for (int place = 1; place <= width; place++)
        if (describe_column(asking, (SQLUSMALLINT)place, listed))
            return -1;
    return 0;
}

/* After a call that the driver may refuse, only a lost link or a cancellation is a failure. */
static int forgive(const struct asking *asking)
{
    if (asking->fault->cause == DD_FAULT_CONNECTION || asking->link->odbc.cancelled)
        return -1;
    return dd_odbc_link_finish(asking->link, 0, asking->fault);
}

/* A catalog may omit columns, as SQLite's does generated ones. A role may be unable to read all. */
static int add_unlisted_columns(const struct asking *asking, const json_t *listed)
{
    dd_auto_free char *sql = dd_format("SELECT * FROM %s WHERE 1 = 0", asking->name.sql);
    return describe_query(asking, sql, listed) ? forgive(asking) : 0;
}

static int ask_columns(const struct asking *asking, json_t *rows)
{
    if (look_up(asking, COLUMNS, rows))
        return -1;
    const json_t *first_schema = json_array_get(json_array_get(rows, 0), SCHEMA);
    dd_json_each(rows, row)
        if (!json_equal(json_array_get(row, SCHEMA), first_schema))
            return dd_fault_say(asking->fault,
                                "several schemas have a table of that name; write SCHEMA.TABLE");
    dd_json_each(rows, row)
        send_column(asking, (const char *[DD_ODBC_COLUMN_CELLS]){
                                [DD_ODBC_NAME] = cell(row, COLUMN_NAME),
                                [DD_ODBC_TYPE] = cell(row, COLUMN_TYPE),
                                [DD_ODBC_TYPE_NAME] = cell(row, COLUMN_TYPE_NAME),
                                [DD_ODBC_SIZE] = cell(row, COLUMN_SIZE),
                                [DD_ODBC_DIGITS] = cell(row, COLUMN_DIGITS),
                            });
    return json_array_size(rows) ? add_unlisted_columns(asking, rows) : 0;
}

/* These two calls are optional, and some drivers refuse them for a view. */
static int look_up_if_possible(const struct asking *asking, enum call call, json_t *rows)
{
    if (look_up(asking, call, rows) == 0)
        return 0;
    (void)json_array_clear(rows); /* it fails only for what is no array */
    return forgive(asking);
}

static const char *problem_of(const json_t *part)
{
    if (cell(part, INDEX_FILTER) && *cell(part, INDEX_FILTER))
        return "partial";
    return dd_text_is(cell(part, INDEX_TYPE), "2") ? "hash" : NULL;
}

static bool has_index_on(const json_t *parts, const char *column)
{
    dd_json_each(parts, part)
        if (dd_text_is(cell(part, INDEX_POSITION), "1") && !problem_of(part) &&
            dd_text_is(cell(part, INDEX_COLUMN), column))
            return true;
    return false;
}

/* Nothing is called unique: warehouses do not enforce keys, and drivers hide an index's filter. */
static int ask_indexes(const struct asking *asking, json_t *parts)
{
    json_auto_t *key = json_array();
    if (look_up_if_possible(asking, PRIMARY_KEYS, key) ||
        look_up_if_possible(asking, STATISTICS, parts))
        return -1;
    dd_json_each(key, part) {
        const char *position = cell(part, KEY_POSITION);
        const char *column = cell(part, KEY_COLUMN);
        const bool is_usable = !dd_text_is(position, "1") || has_index_on(parts, column);
        const char *const row[] = {
            "PRIMARY KEY", position, column, is_usable ? NULL : "not indexed", "1", "0", "0"};
        *asking->garbled |= !dd_read_index_part(asking->question, 0, row, DD_COUNT(row));
    }
    dd_json_each(parts, part) {
        const char *const row[] = {cell(part, INDEX_NAME),
                                   cell(part, INDEX_POSITION),
                                   cell(part, INDEX_COLUMN),
                                   problem_of(part),
                                   "0",
                                   "0",
                                   "0"};
        if (row[0] && row[1] && !dd_text_is(cell(part, INDEX_TYPE), "0"))
            *asking->garbled |= !dd_read_index_part(asking->question, 0, row, DD_COUNT(row));
    }
    return 0;
}

/* A driver gives the table's rows, or each index's distinct values, or neither. */
static int64_t estimate_rows(const json_t *parts)
{
    int64_t most = 0;
    dd_json_each(parts, part) {
        int64_t rows = 0;
        if (dd_text_integer(cell(part, INDEX_ROWS), &rows) && rows > most)
            most = rows;
    }
    return most ? most : -1;
}

static struct dd_relation relation_of(const struct asking *asking, const json_t *row)
{
    return (struct dd_relation){
        .schema = asking->link->has_schemas ? cell(row, SCHEMA) : asking->name.schema,
        .name = cell(row, TABLE),
        .rows = -1,
        .bytes = -1,
    };
}

static int ask_table(const struct asking *asking)
{
    json_auto_t *columns = json_array();
    json_auto_t *parts = json_array();
    if (ask_columns(asking, columns))
        return -1;
    if (!json_array_size(columns))
        return 0;
    if (ask_indexes(asking, parts))
        return -1;
    struct dd_relation relation = relation_of(asking, json_array_get(columns, 0));
    relation.rows = estimate_rows(parts);
    dd_tell(asking->question, (struct dd_fact){DD_FACT_RELATION, .relation = relation});
    return 0;
}

/* Drivers invent types of table. One that is listed wrongly does less harm than one left out. */
static bool is_base_table(const char *type)
{
    static const char *const others[] = {"VIEW",    "SYSTEM TABLE", "TEMPORARY", "ALIAS",
                                         "SYNONYM", "SEQUENCE",     "INDEX"};
    for (size_t i = 0; type && i < DD_COUNT(others); i++)
        if (strcasestr(type, others[i]))
            return false;
    return true;
}

static int ask_schema(const struct asking *asking)
{
    json_auto_t *rows = json_array();
    if (look_up(asking, TABLES, rows))
        return -1;
    dd_json_each(rows, row) {
        struct dd_relation relation = relation_of(asking, row);
        if (dd_text_is(cell(row, TABLE_TYPE), "VIEW"))
            relation.kind = DD_VIEW;
        else if (!is_base_table(cell(row, TABLE_TYPE)))
            continue;
        dd_tell(asking->question, (struct dd_fact){DD_FACT_RELATION, .relation = relation});
    }
    return 0;
}

static int ask_replication(const struct asking *asking)
{
    struct dd_odbc *odbc = &asking->link->odbc;
    json_auto_t *signs = json_array();
    if (dd_odbc_execute(odbc, asking->link->quirks->replica_signs, asking->fault) ||
        dd_odbc_fetch_text(odbc, true, gather_row, signs, asking->fault))
        return -1;
    const struct dd_replication found = {
        .state = json_array_size(signs) ? DD_REPLICA_DOUBTFUL : DD_REPLICA_NONE,
        .last_commit = -1,
        .last_heard = -1,
    };
    dd_tell(asking->question, (struct dd_fact){DD_FACT_REPLICATION, .replication = found});
    return 0;
}

int dd_odbc_ask(struct dd_odbc_link *link, const struct dd_question *question,
                struct dd_fault *fault)
{
    bool garbled = false;
    struct asking asking = {
        .link = link, .question = question, .garbled = &garbled, .fault = fault};
    int status = DD_UNANSWERED;
    if (question->topic == DD_ASK_TABLE) {
        asking.name = question->tables[0];
        status = ask_table(&asking);
    } else if (question->topic == DD_ASK_SCHEMA) {
        asking.name.schema = question->text;
        status = ask_schema(&asking);
    } else if (question->topic == DD_ASK_DESCRIBE) {
        status = describe_query(&asking, question->text, NULL);
    } else if (question->topic == DD_ASK_REPLICATION && link->quirks->replica_signs) {
        status = ask_replication(&asking);
    }
    return status == 0 && garbled ? dd_fault_garbled(fault) : status;
}
