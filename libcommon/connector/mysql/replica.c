/*
 * A replica's status needs a grant that a reader often lacks. Its GTIDs and its primary's need
 * none, so a position is compared by GTID, and also by file and offset where both servers show
 * those. A position is a JSON object that only this file reads.
 */
#include "libcommon/connector/mysql/replica.h"

#include <inttypes.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    WITH_REPLICA_WORDS = 80022,
    WITH_BINARY_LOG_STATUS = 80200,
};

#define COMMON_FACTS                                                                               \
    "SELECT UNIX_TIMESTAMP() AS now, @@server_id AS id, @@read_only + 0 AS read_only,"             \
    " CONCAT_WS(' ', @@server_id, @@hostname, @@port, @@datadir) AS server"

static const char mysql_facts[] = COMMON_FACTS
    ", IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL) AS gtids,"
    " NULLIF(GTID_SUBTRACT(@@global.gtid_executed, CONCAT(@@server_uuid, ':1-9223372036854775806')), '') AS applied";

static const char mariadb_facts[] = COMMON_FACTS
    ", NULLIF(@@gtid_binlog_pos, '') AS gtids, NULLIF(@@gtid_slave_pos, '') AS applied,"
    " (SELECT NULLIF(VARIABLE_VALUE, '0') FROM information_schema.GLOBAL_STATUS"
    " WHERE VARIABLE_NAME = 'SLAVES_RUNNING') AS running";

/* What any role may know of the server. */
static json_t *read_facts(const struct my_link *link, struct dd_error *err)
{
    json_auto_t *rows = my_objects(link, link->mariadb ? mariadb_facts : mysql_facts, err);
    if (rows && json_array_size(rows) != 1)
        dd_fail(err, "the server does not say what it is");
    return json_incref(json_array_get(rows, 0));
}

/* Leaves `rows` NULL, without failing, if the role lacks the grant. */
static int show(const struct my_link *link, const char *sql, json_t **rows, struct dd_error *err)
{
    *rows = my_objects(link, sql, err);
    return *rows || mysql_errno(link->connection) == ER_SPECIFIC_ACCESS_DENIED_ERROR ? 0 : -1;
}

static int show_channels(const struct my_link *link, json_t **channels, struct dd_error *err)
{
    if (link->mariadb)
        return show(link, "SHOW ALL SLAVES STATUS", channels, err);
    return show(link,
                link->version < WITH_REPLICA_WORDS ? "SHOW SLAVE STATUS" : "SHOW REPLICA STATUS",
                channels, err);
}

static const char *field(const json_t *channel, const char *name, const char *former_name)
{
    return dd_json_text_or(channel, name, dd_json_text(channel, former_name));
}

static bool is_running(const json_t *channel)
{
    return dd_text_is(field(channel, "Replica_IO_Running", "Slave_IO_Running"), "Yes") &&
           dd_text_is(field(channel, "Replica_SQL_Running", "Slave_SQL_Running"), "Yes");
}

/* Seconds, or INT64_MAX if it has stopped. */
static int64_t lag_of(const json_t *channel)
{
    int64_t seconds = 0;
    const char *text = field(channel, "Seconds_Behind_Source", "Seconds_Behind_Master");
    return is_running(channel) && dd_text_integer(text, &seconds) ? seconds : INT64_MAX;
}

/* Without the grant, there are only signs. A primary that was once a replica shows some too. */
static void guess(const struct my_link *link, const json_t *facts, dd_row_sink *sink, void *context)
{
    const bool running = dd_json_text(facts, "running") != NULL;
    const char *const row[] = {
        running ? "unknown" : "doubtful",
        NULL,
        NULL,
        link->mariadb ? "REPLICA MONITOR" : "REPLICATION CLIENT",
    };
    if (running || dd_json_text(facts, "applied") ||
        !dd_text_is(dd_json_text(facts, "read_only"), "0"))
        sink(context, row, DD_COUNT(row));
}

/* A lag above zero is the age of the event being applied, so all that came before it is replayed.
 */
int my_ask_replica(const struct my_link *link, dd_row_sink *sink, void *context,
                   struct dd_error *err)
{
    json_auto_t *channels = NULL;
    json_auto_t *facts = read_facts(link, err);
    if (!facts || show_channels(link, &channels, err))
        return -1;
    if (!channels)
        guess(link, facts, sink, context);
    const json_t *slowest = json_array_get(channels, 0);
    if (!slowest)
        return 0;
    dd_json_each(channels, channel)
        if (lag_of(channel) > lag_of(slowest))
            slowest = channel;

    const int64_t lag = lag_of(slowest);
    int64_t now = 0;
    dd_auto_free char *replayed = NULL;
    if (dd_text_integer(dd_json_text(facts, "now"), &now) && lag > 0 && lag < now)
        replayed = dd_format("%" PRId64 "000000", now - lag - 1); /* both are whole seconds */
    const char *const row[] = {
        lag > 0 ? "behind" : "current",
        replayed,
        NULL,
        NULL,
    };
    sink(context, row, DD_COUNT(row));
    return 0;
}

int my_ask_position(const struct my_link *link, dd_row_sink *sink, void *context,
                    struct dd_error *err)
{
    const bool renamed = !link->mariadb && link->version >= WITH_BINARY_LOG_STATUS;
    json_auto_t *logs = NULL;
    json_auto_t *position = read_facts(link, err);
    if (!position ||
        show(link, renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", &logs, err))
        return -1;
    if (json_array_size(logs))
        dd_json_set(position, "log", json_incref(json_array_get(logs, 0)));
    dd_auto_buf text = {0};
    dd_json_dump(&text, position, 0);
    const char *const row[] = {text.data, logs ? NULL : "REPLICATION CLIENT"};
    sink(context, row, DD_COUNT(row));
    return 0;
}

enum answer {
    CANNOT_TELL,
    NOT_YET,
    REPLAYED,
};

/* A log file's name ends in a dot and its number. */
static bool read_place(const char *file, const char *offset, int64_t place[2])
{
    const char *dot = file ? strrchr(file, '.') : NULL;
    return dot && dd_text_integer(dot + 1, &place[0]) && dd_text_integer(offset, &place[1]);
}

/* Offsets mean something only to a replica that reads that very server's log. */
static enum answer compare_offsets(const json_t *position, const json_t *channels)
{
    const json_t *log = json_object_get(position, "log");
    int64_t wanted[2];
    int64_t done[2];
    if (!read_place(dd_json_text(log, "File"), dd_json_text(log, "Position"), wanted))
        return CANNOT_TELL;
    dd_json_each(channels, channel) {
        const char *id = field(channel, "Source_Server_Id", "Master_Server_Id");
        if (!id || !dd_text_is(dd_json_text(position, "id"), id) ||
            !read_place(field(channel, "Relay_Source_Log_File", "Relay_Master_Log_File"),
                        field(channel, "Exec_Source_Log_Pos", "Exec_Master_Log_Pos"), done))
            continue;
        return done[0] > wanted[0] || (done[0] == wanted[0] && done[1] >= wanted[1]) ? REPLAYED
                                                                                     : NOT_YET;
    }
    return CANNOT_TELL;
}

static int compare_gtids(const struct my_link *link, const json_t *position, const json_t *facts,
                         enum answer *answer, struct dd_error *err)
{
    const char *gtids = dd_json_text(position, "gtids");
    /* A replica that was set up by file and offset has no GTID until its first transaction. */
    const bool just_set_up = !dd_json_text(facts, "applied") && dd_json_text(facts, "running");
    if (!gtids || (link->mariadb ? just_set_up : !dd_json_text(facts, "gtids")))
        return 0;
    dd_auto_buf hex = {0};
    dd_hex_encode(&hex, gtids, strlen(gtids));
    dd_auto_free char *sql =
        link->mariadb
            ? dd_format("SELECT MASTER_GTID_WAIT(_ascii x'%s', 0) = 0 AS done", dd_buf_text(&hex))
            : dd_format("SELECT GTID_SUBSET(_ascii x'%s', @@global.gtid_executed) AS done",
                        dd_buf_text(&hex));
    json_auto_t *rows = my_objects(link, sql, err);
    *answer = dd_text_is(dd_json_text(json_array_get(rows, 0), "done"), "1") ? REPLAYED : NOT_YET;
    return rows ? 0 : -1;
}

int my_ask_replayed(const struct my_link *link, const char *position, dd_row_sink *sink,
                    void *context, struct dd_error *err)
{
    static const char *const cells[] = {[CANNOT_TELL] = NULL, [NOT_YET] = "0", [REPLAYED] = "1"};
    json_auto_t *wanted = json_loads(position, 0, NULL);
    json_auto_t *channels = NULL;
    json_auto_t *facts = read_facts(link, err);
    if (!facts || show_channels(link, &channels, err))
        return -1;
    enum answer answer = compare_offsets(wanted, channels);
    if (json_equal(json_object_get(wanted, "server"), json_object_get(facts, "server")))
        answer = REPLAYED;
    if (answer == CANNOT_TELL && compare_gtids(link, wanted, facts, &answer, err))
        return -1;
    sink(context, &cells[answer], 1);
    return 0;
}
