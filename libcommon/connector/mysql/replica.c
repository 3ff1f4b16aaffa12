/*
 * A replica's status needs a grant that a reader often lacks. Its GTIDs and its primary's need
 * none, so a position is compared by GTID, and also by file and offset where both servers show
 * those. A position is a JSON object that only this file reads.
 */
#include "libcommon/connector/mysql/replica.h"

#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>

#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

// clang-format off
#define COMMON_FACTS \
    "SELECT UNIX_TIMESTAMP() AS now, @@server_id AS id, @@read_only + 0 AS read_only," \
    " CONCAT_WS(' ', @@server_id, @@hostname, @@port, @@datadir) AS server"
#define STATUS(name, label) ", MAX(IF(VARIABLE_NAME = '" name "', VARIABLE_VALUE, NULL)) AS " label
#define GALERA_FACTS \
    STATUS("wsrep_provider_name", "galera") STATUS("wsrep_ready", "galera_ready") \
    STATUS("wsrep_cluster_status", "galera_quorum") STATUS("wsrep_local_recv_queue", "galera_queue")
#define WRITES(names) ", SUM(IF(VARIABLE_NAME IN (" names "), VARIABLE_VALUE, 0)) AS writes"

static const char mysql_facts[] = COMMON_FACTS
    ", IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL) AS gtids,"
    " NULLIF(GTID_SUBTRACT(@@global.gtid_executed, CONCAT(@@server_uuid, ':1-9223372036854775806')), '') AS applied,"
    " (SELECT NULLIF(VARIABLE_VALUE, '') FROM performance_schema.global_variables"
    " WHERE VARIABLE_NAME = 'group_replication_group_name') AS `group`,"
    " (SELECT VARIABLE_VALUE FROM performance_schema.global_variables"
    " WHERE VARIABLE_NAME = 'group_replication_single_primary_mode') AS single_primary"
    GALERA_FACTS WRITES("'Innodb_rows_inserted', 'Innodb_rows_deleted', 'Handler_update'")
    " FROM performance_schema.global_status";

static const char mariadb_facts[] = COMMON_FACTS
    ", NULLIF(@@gtid_binlog_pos, '') AS gtids, NULLIF(@@gtid_slave_pos, '') AS applied"
    STATUS("SLAVES_RUNNING", "running") STATUS("SLAVE_HEARTBEAT_PERIOD", "heartbeat")
    GALERA_FACTS WRITES("'HANDLER_WRITE', 'HANDLER_DELETE', 'HANDLER_UPDATE'")
    " FROM information_schema.GLOBAL_STATUS";
// clang-format on

/* A member has a backlog while it has received what it has not applied. */
static const char group_facts[] =
    "SELECT MAX(IF(MEMBER_ID = @@server_uuid, MEMBER_STATE, NULL)) AS state,"
    " 2 * SUM(MEMBER_STATE = 'UNREACHABLE') < COUNT(*) AS quorum,"
    " (SELECT GTID_SUBSET(RECEIVED_TRANSACTION_SET, @@global.gtid_executed)"
    " FROM performance_schema.replication_connection_status"
    " WHERE CHANNEL_NAME = 'group_replication_applier') AS applied_all,"
    " (SELECT ROUND(MIN(NULLIF(UNIX_TIMESTAMP(APPLYING_TRANSACTION_ORIGINAL_COMMIT_TIMESTAMP), 0)) * 1000000)"
    " FROM performance_schema.replication_applier_status_by_worker"
    " WHERE CHANNEL_NAME = 'group_replication_applier') AS applying"
    " FROM performance_schema.replication_group_members";

/* What any role may know of the server. */
static json_t *read_facts(const struct my_link *link, struct dd_error *err)
{
    json_auto_t *rows = my_objects(link, link->mariadb ? mariadb_facts : mysql_facts, err);
    if (rows && json_array_size(rows) != 1)
        dd_fail(err, "the server does not say what it is");
    return json_incref(json_array_get(rows, 0));
}

/*
 * Leaves `rows` NULL, without failing, if the role lacks the grant. A proxy may announce another
 * version than its server's, so a statement's `other` spelling is simply tried when it is refused.
 */
static int show(const struct my_link *link, const char *sql, const char *other, json_t **rows,
                struct dd_error *err)
{
    *rows = my_objects(link, sql, err);
    if (!*rows && other && mysql_errno(link->connection) == ER_PARSE_ERROR)
        *rows = my_objects(link, other, err);
    const unsigned code = mysql_errno(link->connection);
    const bool denied =
        code == ER_SPECIFIC_ACCESS_DENIED_ERROR || code == ER_TABLEACCESS_DENIED_ERROR;
    return *rows || denied ? 0 : -1;
}

static int show_channels(const struct my_link *link, json_t **channels, struct dd_error *err)
{
    if (link->mariadb)
        return show(link, "SHOW ALL SLAVES STATUS", NULL, channels, err);
    return show(link, "SHOW REPLICA STATUS", "SHOW SLAVE STATUS", channels, err);
}

static bool is_set(const json_t *facts, const char *name)
{
    const char *value = dd_json_text(facts, name);
    return value && strtod(value, NULL) != 0;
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

/*
 * Without the grant, there are only signs. A primary that was once a replica shows some too.
 * MariaDB has a heartbeat once it has an upstream server, but MySQL may show nothing but read_only.
 */
static void guess(const struct my_link *link, const json_t *facts, struct dd_replication *found)
{
    if (is_set(facts, "running"))
        found->state = DD_REPLICA_UNKNOWN;
    else if (dd_json_text(facts, "applied") ||
             is_set(facts, link->mariadb ? "heartbeat" : "read_only"))
        found->state = DD_REPLICA_DOUBTFUL;
    else
        return;
    found->grant = link->mariadb ? "REPLICA MONITOR" : "REPLICATION CLIENT";
}

/* A lag above zero is the age of the event being applied, so all before that is replayed. */
static void judge(const json_t *facts, const json_t *channels, struct dd_replication *found)
{
    int64_t lag = 0;
    dd_json_each(channels, channel)
        if (lag_of(channel) > lag)
            lag = lag_of(channel);
    if (lag == INT64_MAX)
        found->state = DD_REPLICA_STOPPED;
    else if (json_array_size(channels))
        found->state = lag > 0 ? DD_REPLICA_BEHIND : DD_REPLICA_CURRENT;
    int64_t now = 0;
    if (dd_text_integer(dd_json_text(facts, "now"), &now) && lag > 0 && lag < now)
        found->last_commit = (now - lag - 1) * 1000000; /* both are whole seconds */
}

static void judge_galera(const json_t *facts, struct dd_replication *found)
{
    if (!dd_text_is(dd_json_text(facts, "galera_ready"), "ON") ||
        !dd_text_is(dd_json_text(facts, "galera_quorum"), "Primary"))
        found->state = DD_REPLICA_STOPPED;
    else
        found->state = is_set(facts, "galera_queue") ? DD_REPLICA_BEHIND : DD_REPLICA_CURRENT;
}

static int judge_group(const struct my_link *link, const json_t *facts,
                       struct dd_replication *found, struct dd_error *err)
{
    /* The only member that takes writes is the primary, whoever's transactions it once applied. */
    if (dd_text_is(dd_json_text(facts, "single_primary"), "ON") && !is_set(facts, "read_only")) {
        found->state = DD_REPLICA_NONE;
        return 0;
    }
    json_auto_t *rows = NULL;
    if (show(link, group_facts, NULL, &rows, err))
        return -1;
    const json_t *member = json_array_get(rows, 0);
    const char *state = dd_json_text_or(member, "state", "OFFLINE");
    if (!rows) {
        found->state = DD_REPLICA_UNKNOWN;
        found->grant = "SELECT ON performance_schema.*";
    } else if (dd_text_is(state, "RECOVERING")) {
        found->state = DD_REPLICA_BEHIND;
    } else if (dd_text_is(state, "ONLINE") && is_set(member, "quorum")) {
        found->state = is_set(member, "applied_all") ? DD_REPLICA_CURRENT : DD_REPLICA_BEHIND;
        if (dd_text_integer(dd_json_text(member, "applying"), &found->last_commit))
            found->last_commit--;
    } else if (!dd_text_is(state, "OFFLINE") || is_set(facts, "read_only")) {
        found->state = DD_REPLICA_STOPPED; /* One that left and takes writes is its own primary. */
    }
    return 0;
}

static int write_position(const struct my_link *link, json_t *facts, struct dd_buf *text,
                          struct dd_replication *found, struct dd_error *err)
{
    json_auto_t *logs = NULL;
    if (show(link, "SHOW MASTER STATUS", "SHOW BINARY LOG STATUS", &logs, err))
        return -1;
    if (json_array_size(logs))
        dd_json_set(facts, "log", json_incref(json_array_get(logs, 0)));
    dd_json_dump(text, facts, 0);
    found->position = text->data;
    return 0;
}

/* A log file's name ends in a dot and its number. */
static bool read_place(const char *file, const char *offset, int64_t place[2])
{
    const char *dot = file ? strrchr(file, '.') : NULL;
    return dot && dd_text_integer(dot + 1, &place[0]) && dd_text_integer(offset, &place[1]);
}

/* Offsets mean something only to a replica that reads that very server's log. */
static enum dd_applied compare_offsets(const json_t *position, const json_t *channels)
{
    const json_t *log = json_object_get(position, "log");
    int64_t wanted[2];
    int64_t done[2];
    if (!read_place(dd_json_text(log, "File"), dd_json_text(log, "Position"), wanted))
        return DD_APPLIED_UNKNOWN;
    dd_json_each(channels, channel) {
        const char *id = field(channel, "Source_Server_Id", "Master_Server_Id");
        if (!id || !dd_text_is(dd_json_text(position, "id"), id) ||
            !read_place(field(channel, "Relay_Source_Log_File", "Relay_Master_Log_File"),
                        field(channel, "Exec_Source_Log_Pos", "Exec_Master_Log_Pos"), done))
            continue;
        return done[0] > wanted[0] || (done[0] == wanted[0] && done[1] >= wanted[1])
                   ? DD_APPLIED
                   : DD_APPLIED_NOT_YET;
    }
    return DD_APPLIED_UNKNOWN;
}

static int compare_gtids(const struct my_link *link, const json_t *position, const json_t *facts,
                         enum dd_applied *answer, struct dd_error *err)
{
    const char *gtids = dd_json_text(position, "gtids");
    /* A replica that was set up by file and offset has no GTID until its first transaction. */
    const bool just_set_up = !dd_json_text(facts, "applied") && is_set(facts, "running");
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
    *answer = dd_text_is(dd_json_text(json_array_get(rows, 0), "done"), "1") ? DD_APPLIED
                                                                             : DD_APPLIED_NOT_YET;
    return rows ? 0 : -1;
}

static int compare(const struct my_link *link, const char *position, const json_t *facts,
                   const json_t *channels, enum dd_applied *answer, struct dd_error *err)
{
    json_auto_t *wanted = json_loads(position, 0, NULL);
    *answer = compare_offsets(wanted, channels);
    if (json_equal(json_object_get(wanted, "server"), json_object_get(facts, "server")))
        *answer = DD_APPLIED;
    return *answer == DD_APPLIED_UNKNOWN ? compare_gtids(link, wanted, facts, answer, err) : 0;
}

int my_ask_replication(const struct my_link *link, const struct dd_question *question,
                       struct dd_error *err)
{
    struct dd_replication found = {.last_commit = -1, .last_heard = -1};
    dd_auto_buf position = {0};
    json_auto_t *channels = NULL;
    json_auto_t *facts = read_facts(link, err);
    if (!facts || show_channels(link, &channels, err))
        return -1;
    found.activity = dd_json_text(facts, "writes");
    if (channels)
        judge(facts, channels, &found);
    else
        guess(link, facts, &found);
    /* A cluster's own writes look like signs of an upstream server, and are judged apart. */
    const bool has_upstream = json_array_size(channels) || is_set(facts, "running");
    if (!has_upstream && *dd_json_text_or(facts, "galera", ""))
        judge_galera(facts, &found);
    if (!has_upstream && dd_json_text(facts, "group") && judge_group(link, facts, &found, err))
        return -1;
    if (question->text && compare(link, question->text, facts, channels, &found.applied, err))
        return -1;
    if (question->wants_position && write_position(link, facts, &position, &found, err))
        return -1;
    dd_tell(question, (struct dd_fact){DD_FACT_REPLICATION, .replication = found});
    return 0;
}
