/* Runs queries through libmariadb, in a session that is read-only throughout. */
#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/mysql/connect.h"
#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"

struct link {
    MYSQL *connection;
    json_t *settings; /* a cancel needs a second connection */
    unsigned long id;
    long timeout_seconds;
    bool mariadb;
};

static const char *const session_setup[] = {
    "SET time_zone = '+00:00', sql_mode = '', autocommit = 1, sql_notes = 0,"
    " sql_auto_is_null = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615,"
    " lock_wait_timeout = " DD_LOCK_TIMEOUT_SECONDS
    ", innodb_lock_wait_timeout = " DD_LOCK_TIMEOUT_SECONDS,
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY",
};

static int command(const struct link *link, const char *sql, struct dd_error *err)
{
    return mysql_query(link->connection, sql) ? dd_mysql_fail(link->connection, err) : 0;
}

static void link_close(void *handle)
{
    struct link *link = handle;
    mysql_close(link->connection);
    json_decref(link->settings);
    free(link);
}

static int set_up(struct link *link, struct dd_error *err)
{
    if (!(link->connection = dd_mysql_connect(link->settings, err)))
        return -1;
    link->id = mysql_thread_id(link->connection);
    link->mariadb =
        mariadb_connection(link->connection) ||
        dd_text_is(json_string_value(json_object_get(link->settings, "engine")), "mariadb");
    for (size_t i = 0; i < DD_COUNT(session_setup); i++)
        if (command(link, session_setup[i], err))
            return -1;
    /* By default a table's size may be a day old. */
    return link->mariadb ? 0 : command(link, "SET information_schema_stats_expiry = 0", err);
}

static void *link_connect(const struct dd_setting *settings, struct dd_fault *fault)
{
    struct dd_error err = {0};
    struct link *link = dd_alloc(1, sizeof *link);
    link->settings = dd_settings_object(settings);
    if (set_up(link, &err) == 0)
        return link;
    link_close(link);
    dd_fault_from(fault, &err);
    return NULL;
}

static const struct dd_dialect *link_dialect(void *handle)
{
    const struct link *link = handle;
    return link->mariadb ? &dd_mariadb_dialect : &dd_mysql_dialect;
}

static int set_timeout(struct link *link, long seconds, struct dd_error *err)
{
    enum {
        LONGEST = 4000000
    }; /* in milliseconds, just inside 32 bits */
    if (link->timeout_seconds == seconds)
        return 0;
    long bounded = seconds > LONGEST ? LONGEST : seconds;
    dd_auto_free char *sql = link->mariadb ? dd_format("SET max_statement_time = %ld", bounded)
                                           : dd_format("SET max_execution_time = %ld000", bounded);
    if (command(link, sql, err))
        return -1;
    link->timeout_seconds = seconds;
    return 0;
}

static int stream(const struct link *link, const char *sql, dd_row_sink *sink, void *context,
                  struct dd_error *err)
{
    if (command(link, sql, err))
        return -1;
    MYSQL_RES *result = mysql_use_result(link->connection);
    if (!result)
        return dd_mysql_fail(link->connection, err);
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(result));)
        sink(context, (const char *const *)row, mysql_num_fields(result));
    int failed = mysql_errno(link->connection) ? dd_mysql_fail(link->connection, err) : 0;
    mysql_free_result(result);
    return failed;
}

struct warnings {
    unsigned harmless;
    int64_t harmful_code;
};

static void weigh_warning(void *context, const char *const *cells, size_t count)
{
    /* Deprecations, loose comparisons in a filter, and plans that the optimizer gave up. */
    static const int64_t harmless[] = {1287, 1292, 1681, 1739, 3170, 3719, 3778};
    struct warnings *warnings = context;
    int64_t code = 0;
    if (count != 3 || !dd_text_integer(cells[1], &code))
        return;
    for (size_t i = 0; i < DD_COUNT(harmless); i++) {
        if (code == harmless[i]) {
            warnings->harmless++;
            return;
        }
    }
    warnings->harmful_code = code;
}

/* Where other engines fail, this one warns and carries on with a NULL or a partial answer. */
static int check_warnings(const struct link *link, struct dd_error *err)
{
    enum {
        PACKET_OVERFLOWED = 1301
    };
    unsigned raised = mysql_warning_count(link->connection);
    struct warnings warnings = {0};
    if (raised && stream(link, "SHOW WARNINGS", weigh_warning, &warnings, err))
        return -1;
    if (warnings.harmful_code == PACKET_OVERFLOWED) {
        dd_hint(err, "raise max_allowed_packet, or exclude the largest column");
        return dd_fail(err, "a row is larger than max_allowed_packet, so it cannot be hashed");
    }
    if (warnings.harmful_code)
        return dd_fail(err, "the query raised warning %d, so its answer cannot be trusted",
                       (int)warnings.harmful_code);
    if (warnings.harmless < raised)
        return dd_fail(err, "the query raised too many warnings to check them all");
    return 0;
}

static int link_query(void *handle, const char *sql, long timeout_seconds, dd_row_sink *sink,
                      void *context, struct dd_fault *fault)
{
    struct link *link = handle;
    struct dd_error err = {0};
    dd_auto_free char *named = dd_format("/* %s */ %s", dd_program_name(), sql);
    if (set_timeout(link, timeout_seconds, &err) == 0 &&
        stream(link, named, sink, context, &err) == 0 && check_warnings(link, &err) == 0)
        return 0;
    if (mysql_ping(link->connection))
        fault->cause = DD_FAULT_CONNECTION;
    return dd_fault_from(fault, &err);
}

static void link_cancel(void *handle)
{
    const struct link *link = handle;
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
    struct dd_buf quoted = {0};
    dd_buf_add_char(&quoted, '`');
    for (; *name; name++)
        dd_buf_add_bytes(&quoted, *name == '`' ? "``" : name, *name == '`' ? 2 : 1);
    dd_buf_add_char(&quoted, '`');
    return dd_buf_detach(&quoted);
}

static char *quote_text(void *handle, const char *text)
{
    const struct link *link = handle;
    dd_auto_free char *escaped = dd_alloc(strlen(text) + 1, 2);
    (void)mysql_real_escape_string(link->connection, escaped, text, strlen(text)); /* a length */
    return dd_format("'%s'", escaped);
}

const struct dd_connector dd_mysql_connector = {
    DD_CONNECTOR_ABI,
    .driver = {link_connect, link_dialect, link_query, link_cancel, link_close, quote_name,
               quote_text},
};

const struct dd_extension dd_mysql_extension = {.size = sizeof(struct dd_extension)};
