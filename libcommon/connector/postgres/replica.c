/*
 * A position is a JSON object that only this file reads: the log's length, and whose log it is. A
 * standby can be held only to the log of its own origin. A subscriber does not show a reader who
 * its publisher is, so that is taken on trust.
 */
#include "libcommon/connector/postgres/replica.h"

#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/position.sql.h"
#include "libcommon/connector/postgres/replica.sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"

enum {
    CELL_STATE,
    CELL_LAST_COMMIT,
    CELL_LAST_HEARD,
    CELL_GRANT,
    CELL_IS_STANDBY,
    CELL_APPLIED,
    CELL_ACTIVITY,
    CELL_POSITION,
    CELL_COUNT
};

struct asking {
    struct dd_question question; /* first, so that a reader can find the rest */
    const struct pg_link *link;
};

static enum dd_replica_state state_of(const char *word)
{
    if (!word)
        return DD_REPLICA_NONE;
    if (dd_text_is(word, "current"))
        return DD_REPLICA_CURRENT;
    if (dd_text_is(word, "behind"))
        return DD_REPLICA_BEHIND;
    return dd_text_is(word, "stopped") ? DD_REPLICA_STOPPED : DD_REPLICA_UNKNOWN;
}

static enum dd_applied has_applied(const struct pg_link *link, const char *position,
                                   const char *const *cells)
{
    json_auto_t *wanted = json_loads(position, 0, NULL);
    const char *origin = dd_json_text(wanted, "origin");
    int64_t length = 0, applied = -1;
    if (!dd_text_integer(dd_json_text(wanted, "length"), &length))
        return DD_APPLIED_UNKNOWN;
    if (!cells[CELL_STATE]) {
        const bool is_that_server = dd_text_is(dd_json_text(wanted, "instance"), link->instance);
        return is_that_server ? DD_APPLIED : DD_APPLIED_UNKNOWN;
    }
    const bool is_standby = dd_text_is(cells[CELL_IS_STANDBY], "1");
    if (is_standby && origin && link->origin && !dd_text_is(origin, link->origin))
        return DD_APPLIED_UNKNOWN;
    const bool has_come = dd_text_integer(cells[CELL_APPLIED], &applied) && applied >= length;
    return has_come ? DD_APPLIED : DD_APPLIED_NOT_YET;
}

static bool read_replication(const struct dd_question *question, size_t table,
                             const char *const *cells, size_t count)
{
    const struct pg_link *link = ((const struct asking *)question)->link;
    if (count != CELL_COUNT)
        return false;
    struct dd_replication found = {.state = state_of(cells[CELL_STATE]),
                                   .grant = cells[CELL_GRANT],
                                   .activity = cells[CELL_ACTIVITY]};
    if (!dd_read_count(cells[CELL_LAST_COMMIT], &found.last_commit) ||
        !dd_read_count(cells[CELL_LAST_HEARD], &found.last_heard))
        return false;
    if (question->text)
        found.applied = has_applied(link, question->text, cells);

    dd_auto_buf text = {0};
    if (cells[CELL_POSITION]) {
        json_auto_t *position = json_object();
        dd_json_set_text(position, "length", cells[CELL_POSITION]);
        dd_json_set_text(position, "origin", link->origin);
        dd_json_set_text(position, "instance", link->instance);
        dd_json_dump(&text, position, 0);
        found.position = text.data;
    }
    dd_tell(question, (struct dd_fact){DD_FACT_REPLICATION, table, .replication = found});
    return true;
}

/* Reading can add to the log, whereas only a write changes which transactions have ended. */
int pg_ask_replication(struct pg_link *link, const struct dd_question *question,
                       struct dd_fault *fault)
{
    dd_auto_free char *sql =
        dd_format("SELECT state, (date_part('epoch', last_commit) * 1000000)::bigint,"
                  " (date_part('epoch', last_heard) * 1000000)::bigint, lacks, is_standby::int,"
                  " applied, txid_current_snapshot()::text, (\n%s\n)"
                  " FROM (SELECT) AS always LEFT JOIN (\n%s\n) AS feed ON true",
                  question->wants_position ? position_sql : "NULL", replica_sql);
    const struct asking asking = {*question, link};
    const struct pg_query query = {.sql = sql, .read = read_replication};
    return pg_ask_tables(link, &asking.question, &query, 1, fault);
}
