/* The MySQL and MariaDB connector's table of functions. */
#include <mysqld_error.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/mysql/catalog.h"
#include "libcommon/connector/mysql/describe.h"
#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/connector/mysql/features.h"
#include "libcommon/connector/mysql/grants.h"
#include "libcommon/connector/mysql/replica.h"
#include "libcommon/core/buf.h"

enum {
    WITH_FLOAT_CASTS = 80017,
    MARIADB_TIMEOUT = 1969,
    MYSQL_TIMEOUT = 3024,
};

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    struct dd_error err = {0};
    struct my_link *link = my_link_open(settings, &err);
    if (!link)
        dd_fault_from(fault, &err);
    else if (link->mariadb)
        engine->dialect = &dd_mariadb_dialect;
    else if (link->version < WITH_FLOAT_CASTS)
        engine->dialect = &dd_old_mysql_dialect;
    else
        engine->dialect = &dd_mysql_dialect;
    return link;
}

static void link_close(void *link)
{
    my_link_close(link);
}

static int report(const struct my_link *link, const struct dd_error *err, struct dd_fault *fault)
{
    const unsigned code = mysql_errno(link->connection);
    if (mysql_ping(link->connection))
        fault->cause = DD_FAULT_CONNECTION;
    else if (code == MARIADB_TIMEOUT || code == MYSQL_TIMEOUT)
        fault->cause = DD_FAULT_TIMEOUT;
    else if (code == ER_LOCK_WAIT_TIMEOUT || code == ER_LOCK_DEADLOCK ||
             code == ER_QUERY_INTERRUPTED)
        fault->cause = DD_FAULT_BUSY;
    return dd_fault_from(fault, err);
}

/* Each cell points into the library's own buffer. Only binary strings are not sent as text. */
static void send_cells(MYSQL_RES *result, const struct dd_statement *statement)
{
    const size_t width = mysql_num_fields(result);
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    dd_auto_free struct dd_cell *cells = dd_alloc(width, sizeof *cells);
    dd_auto_free enum dd_type *types = dd_alloc(width, sizeof *types);
    for (size_t i = 0; i < width; i++) {
        const bool wants_bytes = i < statement->width && statement->types[i] == DD_TYPE_BINARY;
        types[i] =
            wants_bytes && fields[i].charsetnr == MY_BINARY_CHARSET ? DD_TYPE_BINARY : DD_TYPE_TEXT;
    }
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(result));) {
        const unsigned long *lengths = mysql_fetch_lengths(result);
        for (size_t i = 0; i < width; i++)
            cells[i] = (struct dd_cell){
                .type = row[i] ? types[i] : DD_TYPE_NULL, .bytes = row[i], .length = lengths[i]};
        statement->sink(statement->context, cells, width);
    }
}

static int link_run(void *handle, const struct dd_statement *statement, struct dd_fault *fault)
{
    struct my_link *link = handle;
    struct dd_error err = {0};
    MYSQL_RES *result = my_set_timeout(link, statement->timeout_seconds, &err)
                            ? NULL
                            : my_start(link, statement->sql, &err);
    if (!result)
        return report(link, &err, fault);
    send_cells(result, statement);
    link->joins = statement->joins;
    const int failed = my_finish(link, result, &err);
    link->joins = false;
    return failed ? report(link, &err, fault) : 0;
}

static char *quote_text(void *link, const char *text)
{
    return my_quote(link, text);
}

/* Only InnoDB is known to keep a snapshot, and no other link can share one. */
static int hold(struct my_link *link, const struct dd_question *question, struct dd_error *err)
{
    if (question->text || !question->table_count)
        return 0;
    dd_auto_free char *table = my_tables_condition(link, question);
    dd_auto_free char *sql =
        dd_format("SELECT 1 FROM information_schema.TABLES WHERE %s AND ENGINE = 'InnoDB'", table);
    json_auto_t *found = my_objects(link, sql, err);
    if (!found || (json_array_size(found) && my_hold(link, err)))
        return -1;
    if (link->holding)
        dd_tell(question, (struct dd_fact){.kind = DD_FACT_SNAPSHOT});
    return 0;
}

static int answer(struct my_link *link, const struct dd_question *question, struct dd_error *err)
{
    switch (question->topic) {
    case DD_ASK_TABLE:
        return my_ask_table(link, question, err);
    case DD_ASK_SCHEMA:
        return my_ask_schema(link, question, err);
    case DD_ASK_DATABASE:
        return my_ask_database(link, question, err);
    case DD_ASK_GRANT:
        return my_ask_grant(link, question, err);
    case DD_ASK_FEATURES:
        return my_ask_features(link, question, err);
    case DD_ASK_DESCRIBE:
        return my_describe(link, question, err);
    case DD_ASK_ZONE:
        return my_ask_zone(link, question, err);
    case DD_ASK_REPLICATION:
        return my_ask_replication(link, question, err);
    case DD_ASK_HOLD:
        return hold(link, question, err);
    case DD_ASK_RELEASE:
        return my_release(link, err);
    case DD_ASK_NOTHING:
        return mysql_ping(link->connection) ? dd_mysql_fail(link->connection, err) : 0;
    default:
        return DD_UNANSWERED;
    }
}

static int link_ask(void *link, const struct dd_question *question, struct dd_fault *fault)
{
    struct dd_error err = {0};
    int status = my_set_timeout(link, question->timeout_seconds, &err);
    if (status == 0)
        status = answer(link, question, &err);
    return status < 0 ? report(link, &err, fault) : status;
}

static void link_cancel(void *handle)
{
    const struct my_link *link = handle;
    struct dd_error err = {0};
    dd_auto_free char *kill = dd_format("KILL QUERY %lu", link->id);
    MYSQL *second = dd_mysql_connect(link->settings, &err);
    if (second)
        (void)mysql_query(second, kill); /* the timeout is the fallback */
    mysql_close(second);
}

static char *quote_name(void *handle, const char *name)
{
    (void)handle;
    return dd_quoted(name, '`');
}

const struct dd_connector dd_mysql_connector = {
    .abi = DD_CONNECTOR_ABI,
    .connect = link_connect,
    .run = link_run,
    .ask = link_ask,
    .cancel = link_cancel,
    .close = link_close,
    .quote_name = quote_name,
    .quote_text = quote_text,
};
