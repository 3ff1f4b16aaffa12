#include "libcommon/connector/mysql/link.h"

#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"
#include "libcommon/core/text.h"
#include "libcommon/record/definition.h"

enum {
    OLDEST_MYSQL = 50708, /* the first with max_execution_time */
    OLDEST_MARIADB = 100600,
    MYSQL_WITH_NEW_NAMES = 50720,
    MARIADB_WITH_NEW_NAMES = 110101,
    WITH_CACHED_STATISTICS = 80003,
    LONGEST_TIMEOUT_SECONDS = 2000000, /* in milliseconds, just inside 31 bits */
    JOIN_WAS_CUT = 1260,
    PACKET_OVERFLOWED = 1301,
};

/* A server may ignore the charset of the handshake. */
static const char fixed_settings[] =
    "NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', autocommit = 1, sql_notes = 0,"
    " sql_auto_is_null = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615,"
    " group_concat_max_len = 4194304, lock_wait_timeout = " DD_LOCK_TIMEOUT_SECONDS
    ", innodb_lock_wait_timeout = " DD_LOCK_TIMEOUT_SECONDS;

static int command(const struct my_link *link, const char *sql, struct dd_error *err)
{
    return mysql_query(link->connection, sql) ? dd_mysql_fail(link->connection, err) : 0;
}

void my_link_close(struct my_link *link)
{
    mysql_close(link->connection);
    json_decref(link->settings);
    free(link);
}

/* Proxies give versions of their own, so a server is called too old only once it has failed. */
static int blame_version(const struct my_link *link, struct dd_error *err)
{
    if (link->version < (link->mariadb ? OLDEST_MARIADB : OLDEST_MYSQL))
        dd_hint(err, "the server is %s; ddtools needs MySQL 5.7.8 or MariaDB 10.6, or later",
                mysql_get_server_info(link->connection));
    return -1;
}

/*
 * A query's timeout does not reach a server that is blocked in sending rows to a suspended client,
 * and that keeps the table's metadata lock meanwhile. net_write_timeout does.
 */
static char *timeout_settings(const struct my_link *link, long seconds)
{
    const long bounded = MIN(seconds, LONGEST_TIMEOUT_SECONDS);
    if (link->mariadb)
        return dd_format("max_statement_time = %ld, net_write_timeout = %ld", bounded, bounded + 1);
    return dd_format("max_execution_time = %ld, net_write_timeout = %ld", bounded * 1000,
                     bounded + 1);
}

int my_set_timeout(struct my_link *link, long seconds, struct dd_error *err)
{
    if (link->timeout_seconds == seconds)
        return 0;
    dd_auto_free char *settings = timeout_settings(link, seconds);
    dd_auto_free char *sql = dd_format("SET %s", settings);
    if (command(link, sql, err))
        return blame_version(link, err);
    link->timeout_seconds = seconds;
    return 0;
}

/* By default MySQL 8 may give a table's size as it was a day ago, and the others keep few warnings.
 */
static int set_all(const struct my_link *link, bool new_names, struct dd_error *err)
{
    const bool caches_sizes = !link->mariadb && link->version >= WITH_CACHED_STATISTICS;
    const char *prefix = new_names ? "transaction" : "tx";
    dd_auto_free char *timeout = timeout_settings(link, link->timeout_seconds);
    dd_auto_free char *sql = dd_format(
        "SET %s, %s, SESSION %s_isolation = 'READ-COMMITTED', SESSION %s_read_only = 1, %s",
        fixed_settings, timeout, prefix, prefix,
        caches_sizes ? "information_schema_stats_expiry = 0" : "max_error_count = 1024");
    return command(link, sql, err);
}

/* Two variables have been renamed, and a proxy may give another version than its server's. */
static int set_up(struct my_link *link, struct dd_error *err)
{
    if (!(link->connection = dd_mysql_connect(link->settings, err)))
        return -1;
    link->id = mysql_thread_id(link->connection);
    link->version = mysql_get_server_version(link->connection);
    link->mariadb = mariadb_connection(link->connection) ||
                    dd_text_is(dd_json_text(link->settings, "engine"), "mariadb");
    link->timeout_seconds = DD_DEFAULT_TIMEOUT_SECONDS;
    const bool new_names =
        link->version >= (link->mariadb ? MARIADB_WITH_NEW_NAMES : MYSQL_WITH_NEW_NAMES);
    if (set_all(link, new_names, err) == 0)
        return 0;
    if (mysql_errno(link->connection) == ER_UNKNOWN_SYSTEM_VARIABLE &&
        set_all(link, !new_names, &(struct dd_error){0}) == 0)
        return 0;
    return blame_version(link, err);
}

char *my_quote(const struct my_link *link, const char *text)
{
    dd_auto_free char *escaped = dd_alloc(strlen(text) + 1, 2);
    (void)mysql_real_escape_string(link->connection, escaped, text, strlen(text)); /* a length */
    return dd_format("'%s'", escaped);
}

struct my_link *my_link_open(const struct dd_setting *settings, struct dd_error *err)
{
    struct my_link *link = dd_alloc(1, sizeof *link);
    link->settings = dd_settings_object(settings);
    if (set_up(link, err) == 0)
        return link;
    my_link_close(link);
    return NULL;
}

MYSQL_RES *my_start(const struct my_link *link, const char *sql, struct dd_error *err)
{
    dd_auto_free char *named = dd_format("/* %s */ %s", dd_program_name(), sql);
    if (command(link, named, err)) {
        blame_version(link, err);
        return NULL;
    }
    MYSQL_RES *result = mysql_use_result(link->connection);
    if (!result)
        dd_mysql_fail(link->connection, err);
    return result;
}

static int end_result(const struct my_link *link, MYSQL_RES *result, struct dd_error *err)
{
    int failed = mysql_errno(link->connection) ? dd_mysql_fail(link->connection, err) : 0;
    mysql_free_result(result);
    return failed;
}

static bool is_harmless(int64_t warning)
{
    /* Deprecations, loose comparisons in a filter, plans that the optimizer gave up, and bytes
       that no character has, which the dialect looks out for. */
    static const int64_t harmless[] = {1287, 1292, 1681, 1739, 1977, 3170, 3719, 3778};
    for (size_t i = 0; i < DD_COUNT(harmless); i++)
        if (warning == harmless[i])
            return true;
    return false;
}

/* Where other engines fail, this one warns and carries on with a NULL or a partial answer. */
static int check_warnings(const struct my_link *link, unsigned raised, struct dd_error *err)
{
    MYSQL_RES *warnings = my_start(link, "SHOW WARNINGS", err);
    if (!warnings)
        return -1;
    unsigned harmless = 0;
    int64_t harmful = 0;
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(warnings));) {
        int64_t code = 0;
        if (mysql_num_fields(warnings) != 3 || !dd_text_integer(row[1], &code))
            continue;
        if (is_harmless(code) || (code == JOIN_WAS_CUT && link->joins))
            harmless++;
        else
            harmful = code;
    }
    if (end_result(link, warnings, err))
        return -1;
    if (harmful == PACKET_OVERFLOWED) {
        dd_hint(err, "raise max_allowed_packet, or exclude the largest column");
        return dd_fail(err, "a row is larger than max_allowed_packet, so it cannot be hashed");
    }
    if (harmful)
        return dd_fail(err, "the query raised warning %d, so its answer cannot be trusted",
                       (int)harmful);
    if (harmless < raised)
        return dd_fail(err, "the query raised too many warnings to check them all");
    return 0;
}

int my_finish(const struct my_link *link, MYSQL_RES *result, struct dd_error *err)
{
    if (end_result(link, result, err))
        return -1;
    const unsigned raised = mysql_warning_count(link->connection);
    if (raised && check_warnings(link, raised, err))
        return -1;
    return link->holding ? command(link, "ROLLBACK TO SAVEPOINT dd", err) : 0;
}

/* Going back to the savepoint frees a table's metadata lock, but not the snapshot. */
int my_hold(struct my_link *link, struct dd_error *err)
{
    const long idle_seconds = MIN(link->timeout_seconds, LONGEST_TIMEOUT_SECONDS) + 1;
    dd_auto_free char *limit = dd_format("SET wait_timeout = %ld", idle_seconds);
    link->holding = true;
    if (command(link, limit, err) == 0 &&
        command(link, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", err) == 0 &&
        command(link, "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT", err) == 0 &&
        command(link, "SAVEPOINT dd", err) == 0)
        return 0;
    (void)my_release(link, &(struct dd_error){0}); /* the first failure is the one to tell */
    return -1;
}

int my_release(struct my_link *link, struct dd_error *err)
{
    link->holding = false;
    if (command(link, "ROLLBACK AND NO CHAIN NO RELEASE", err))
        return -1;
    return command(link, "SET wait_timeout = DEFAULT", err);
}

json_t *my_objects(const struct my_link *link, const char *sql, struct dd_error *err)
{
    MYSQL_RES *result = my_start(link, sql, err);
    if (!result)
        return NULL;
    json_auto_t *objects = json_array();
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    for (MYSQL_ROW row = NULL; (row = mysql_fetch_row(result));) {
        json_t *object = json_object();
        for (unsigned i = 0; i < mysql_num_fields(result); i++)
            if (row[i])
                dd_json_set_text(object, fields[i].name, row[i]);
        dd_json_append(objects, object);
    }
    return end_result(link, result, err) ? NULL : json_incref(objects);
}
