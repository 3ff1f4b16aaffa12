/* Runs queries through Snowflake's ODBC driver, of either generation. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/cells.h"
#include "libcommon/connector/odbc/fetch.h"
#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/connector/snowflake/faults.h"
#include "libcommon/connector/snowflake/login.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/pem.h"

/* Unlike INFORMATION_SCHEMA, SHOW needs no warehouse. */
#define SHOW_COLUMNS "SHOW COLUMNS IN "
#define SHOW_KEYS "SHOW PRIMARY KEYS IN TABLE "
#define SHOW_TABLES "SHOW TABLES IN SCHEMA"
#define DESCRIBE_LAST "DESCRIBE RESULT LAST_QUERY_ID()"

struct link {
    struct dd_odbc odbc;
    struct dd_pem key;
    long timeout_seconds;
};

/*
 * Every parameter with which an account or a user could change an answer, or cut it short. With
 * the last two, a client that is suspended or gone leaves no transaction and no query behind.
 */
static const char setup_format[] =
    "ALTER SESSION SET " DD_SNOWFLAKE_PLAIN_MEANINGS ", QUERY_TAG = '%s', ROWS_PER_RESULTSET = 0,"
    " MULTI_STATEMENT_COUNT = 1, ODBC_TREAT_DECIMAL_AS_INT = FALSE, AUTOCOMMIT = TRUE,"
    " ABORT_DETACHED_QUERY = TRUE";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void link_close(void *handle)
{
    struct link *link = handle;
    dd_odbc_close(&link->odbc);
    dd_pem_close(&link->key);
    free(link);
}

static char *word_login(struct link *link, const json_t *settings, struct dd_error *err)
{
    if (dd_pem_open(&link->key, dd_json_text(settings, "private_key"), err))
        return NULL;
    if (link->key.path && access(link->key.path, R_OK)) { /* the "path" could be the key itself */
        dd_fail(err, "cannot read the file that private_key names: %s", strerror(errno));
        return NULL;
    }
    const bool is_named = dd_json_text(settings, "driver") || dd_json_text(settings, "dsn");
    const char *driver = is_named ? NULL : dd_snowflake_find_driver(&link->odbc);
    char *login = dd_snowflake_login(settings, driver, link->key.path, err);
    if (!login || is_named || driver)
        return login;
    free(login);
    dd_hint(err, DD_SNOWFLAKE_INSTALL_HINT);
    dd_fail(err, "no Snowflake ODBC driver is registered with unixODBC");
    return NULL;
}

static int set_up(struct link *link, const json_t *settings, struct dd_fault *fault)
{
    struct dd_error err = {0};
    if (dd_odbc_start(&link->odbc, dd_snowflake_fault, fault))
        return -1;
    dd_auto_free char *login = word_login(link, settings, &err);
    if (!login)
        return dd_fault_from(fault, &err);
    if (dd_odbc_connect(&link->odbc, login, !dd_odbc_is_ascii(login), fault))
        return -1;
    dd_auto_free char *setup = dd_format(setup_format, dd_program_name());
    return dd_odbc_command(&link->odbc, setup, fault);
}

static void *link_connect(const struct dd_setting *settings, struct dd_engine *engine,
                          struct dd_fault *fault)
{
    *engine = (struct dd_engine){.dialect = &dd_snowflake_dialect, .traits = DD_BILLS_SCANS};
    json_auto_t *object = dd_settings_object(settings);
    struct link *link = dd_alloc(1, sizeof *link);
    if (set_up(link, object, fault) == 0)
        return link;
    link_close(link);
    return NULL;
}

static int set_timeout(struct link *link, long seconds, struct dd_fault *fault)
{
    const long longest = 7L * 24 * 60 * 60;
    if (link->timeout_seconds == seconds)
        return 0;
    dd_auto_free char *sql = dd_format("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = %ld",
                                       seconds > longest ? longest : seconds);
    if (dd_odbc_command(&link->odbc, sql, fault))
        return -1;
    link->timeout_seconds = seconds;
    return 0;
}

/* Snowflake has no read-only session, so nothing that could write is sent. */
static int start_query(struct link *link, const char *sql, long timeout_seconds,
                       struct dd_fault *fault)
{
    if (!starts_with(sql, "SELECT ") && !starts_with(sql, "SHOW ") &&
        strcmp(sql, DESCRIBE_LAST) != 0)
        return dd_fault_say(fault, "only SELECT and SHOW are sent to Snowflake");
    if (set_timeout(link, timeout_seconds, fault))
        return -1;
    return dd_odbc_execute(&link->odbc, sql, fault);
}

static int query_texts(struct link *link, const char *sql, long timeout_seconds, dd_row_sink *sink,
                       void *context, struct dd_fault *fault)
{
    const bool lists_names = !starts_with(sql, "SELECT ");
    int failed = start_query(link, sql, timeout_seconds, fault);
    if (!failed)
        failed = dd_odbc_fetch_text(&link->odbc, lists_names, sink, context, fault);
    dd_odbc_finish(&link->odbc);
    const bool lists_nothing = fault->cause == DD_FAULT_ABSENT &&
                               (starts_with(sql, SHOW_KEYS) || starts_with(sql, SHOW_TABLES));
    if (!lists_nothing)
        return failed;
    *fault = (struct dd_fault){0};
    return 0;
}

static int link_run(void *handle, const struct dd_statement *statement, struct dd_fault *fault)
{
    static const struct dd_odbc_cell_options options = {.text_as_bytes = true, .in_blocks = true};
    struct link *link = handle;
    if (!statement->types)
        return query_texts(link, statement->sql, statement->timeout_seconds, dd_send_texts,
                           (void *)statement, fault);
    int failed = start_query(link, statement->sql, statement->timeout_seconds, fault);
    if (!failed)
        failed = dd_odbc_stream_cells(&link->odbc, options, statement, fault);
    dd_odbc_finish(&link->odbc);
    return failed;
}

struct reading {
    const struct dd_question *question;
    dd_row_reader *read;
    bool garbled;
};

static void read_row(void *context, const char *const *cells, size_t count)
{
    struct reading *reading = context;
    reading->garbled |= !reading->read(reading->question, 0, cells, count);
}

static int show(struct link *link, const struct dd_question *question, const char *command,
                const char *subject, dd_row_reader *read, struct dd_fault *fault)
{
    struct reading reading = {.question = question, .read = read};
    dd_auto_free char *sql = dd_format("%s%s", command, subject);
    if (query_texts(link, sql, question->timeout_seconds, read_row, &reading, fault))
        return -1;
    return reading.garbled ? dd_fault_garbled(fault) : 0;
}

static bool read_column(const struct dd_question *question, size_t table, const char *const *cells,
                        size_t count)
{
    struct dd_column column = {0};
    if (dd_snowflake_read_column(cells, count, &column))
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_COLUMN, table, .column = &column});
    return true;
}

/* No size is told: counting the rows of a view would wake a warehouse. */
static bool read_shown_column(const struct dd_question *question, size_t table,
                              const char *const *cells, size_t count)
{
    if (count < 3)
        return false;
    const struct dd_relation relation = {
        .name = cells[0], .schema = cells[1], .rows = -1, .bytes = -1};
    dd_tell(question, (struct dd_fact){DD_FACT_RELATION, table, .relation = relation});
    return read_column(question, table, cells, count);
}

static bool read_described(const struct dd_question *question, size_t table,
                           const char *const *cells, size_t count)
{
    return count >= 2 && read_column(question, table, cells, 2);
}

static bool read_key_part(const struct dd_question *question, size_t table,
                          const char *const *cells, size_t count)
{
    struct dd_index_part part = {0};
    if (dd_snowflake_read_index(cells, count, &part))
        return false;
    dd_tell(question, (struct dd_fact){DD_FACT_INDEX_PART, table, .index_part = part});
    return true;
}

static bool read_relation(const struct dd_question *question, size_t table,
                          const char *const *cells, size_t count)
{
    enum {
        NAME = 1,
        SCHEMA = 3,
        ROWS = 7
    };
    struct dd_relation relation = {.bytes = -1};
    if (count <= ROWS || !dd_read_count(cells[ROWS], &relation.rows))
        return false;
    relation.schema = cells[SCHEMA];
    relation.name = cells[NAME];
    dd_tell(question, (struct dd_fact){DD_FACT_RELATION, table, .relation = relation});
    return true;
}

static int ask_table(struct link *link, const struct dd_question *question, struct dd_fault *fault)
{
    const char *table = question->tables->sql;
    if (show(link, question, SHOW_COLUMNS, table, read_shown_column, fault))
        return -1;
    return show(link, question, SHOW_KEYS, table, read_key_part, fault);
}

static int ask_schema(struct link *link, const struct dd_question *question, struct dd_fault *fault)
{
    dd_auto_free char *schema = question->text ? dd_snowflake_quote_name(question->text) : NULL;
    return show(link, question, SHOW_TABLES " ", schema ? schema : "", read_relation, fault);
}

static int ask_describe(struct link *link, const struct dd_question *question,
                        struct dd_fault *fault)
{
    const int failed = start_query(link, question->text, question->timeout_seconds, fault);
    dd_odbc_finish(&link->odbc);
    return failed ? -1 : show(link, question, DESCRIBE_LAST, "", read_described, fault);
}

static int link_ask(void *link, const struct dd_question *question, struct dd_fault *fault)
{
    switch (question->topic) {
    case DD_ASK_TABLE:
        return ask_table(link, question, fault);
    case DD_ASK_SCHEMA:
        return ask_schema(link, question, fault);
    case DD_ASK_DESCRIBE:
        return ask_describe(link, question, fault);
    default:
        return DD_UNANSWERED;
    }
}

static void link_cancel(void *handle)
{
    struct link *link = handle;
    dd_odbc_cancel(&link->odbc);
}

static char *quote_name(void *handle, const char *name)
{
    (void)handle;
    return dd_snowflake_quote_name(name);
}

static char *quote_text(void *handle, const char *text)
{
    (void)handle;
    return dd_snowflake_quote_text(text);
}

const struct dd_connector dd_snowflake_connector = {
    .abi = DD_CONNECTOR_ABI,
    .connect = link_connect,
    .run = link_run,
    .ask = link_ask,
    .cancel = link_cancel,
    .close = link_close,
    .quote_name = quote_name,
    .quote_text = quote_text,
};
