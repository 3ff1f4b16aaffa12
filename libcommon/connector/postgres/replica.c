#include "libcommon/connector/postgres/replica.h"

#include "libcommon/connector/postgres/catalog.h"
#include "libcommon/connector/postgres/position.sql.h"
#include "libcommon/connector/postgres/replayed.sql.h"
#include "libcommon/connector/postgres/replica.sql.h"
#include "libcommon/core/text.h"

enum {
    CELL_STATE,
    CELL_LAST_COMMIT,
    CELL_LAST_HEARD,
    CELL_GRANT,
    CELL_POSITION,
    CELL_APPLIED,
    CELL_COUNT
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

static bool read_replication(const struct dd_question *question, size_t table,
                             const char *const *cells, size_t count)
{
    if (count != CELL_COUNT)
        return false;
    struct dd_replication found = {.state = state_of(cells[CELL_STATE]),
                                   .grant = cells[CELL_GRANT],
                                   .position = cells[CELL_POSITION]};
    if (!dd_read_count(cells[CELL_LAST_COMMIT], &found.last_commit) ||
        !dd_read_count(cells[CELL_LAST_HEARD], &found.last_heard))
        return false;
    if (cells[CELL_APPLIED])
        found.applied = dd_text_is(cells[CELL_APPLIED], "1") ? DD_APPLIED : DD_APPLIED_NOT_YET;
    dd_tell(question, (struct dd_fact){DD_FACT_REPLICATION, table, .replication = found});
    return true;
}

int pg_ask_replication(struct pg_link *link, const struct dd_question *question,
                       struct dd_fault *fault)
{
    dd_auto_free char *sql = dd_format(
        "SELECT standby.*, (\n%s\n), (\n%s\n) FROM (SELECT) AS always LEFT JOIN (\n%s\n) AS standby ON true",
        question->wants_position ? position_sql : "NULL", question->text ? replayed_sql : "NULL",
        replica_sql);
    const struct pg_query query = {.sql = sql,
                                   .read = read_replication,
                                   .has_parameter = question->text != NULL,
                                   .parameter = question->text};
    return pg_ask_tables(link, question, &query, 1, fault);
}
