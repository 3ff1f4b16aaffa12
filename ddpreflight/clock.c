#include "ddpreflight/clock.h"

#include <strings.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

/* More than clocks disagree by, and less than any zone is ahead of UTC. */
enum {
    FUTURE_SECONDS = 300
};

static bool is_utc(const char *zone)
{
    static const char *const names[] = {"UTC",    "Etc/UTC", "GMT",  "Etc/GMT",   "UCT", "Etc/UCT",
                                        "+00:00", "UTC0",    "Zulu", "Universal", "GMT0"};
    for (size_t i = 0; i < DD_COUNT(names); i++)
        if (strcasecmp(zone, names[i]) == 0)
            return true;
    return false;
}

int clock_local_zone(struct dd_session *session, char **zone, struct dd_error *err)
{
    dd_auto_free char *name = NULL;
    if (dd_ask_zone(session, &name, err) == 0 && name && !is_utc(name))
        *zone = dd_strdup(name);
    return session->worker ? 0 : -1;
}

/* The lower bound keeps the statement off the partitions of the past. */
int clock_has_future_rows(struct dd_session *session, const struct dd_table *table,
                          const struct dd_column *timestamp, bool *found, struct dd_error *err)
{
    dd_auto_free char *column = dd_sql_name(session, timestamp->name);
    dd_auto_free char *literal = dd_sql_text(
        session, dd_instant_sql((dd_now() / DD_SECOND + FUTURE_SECONDS) * DD_SECOND).text);
    dd_auto_free char *future = dd_sql(session->dialect, DD_SQL_MOMENT, timestamp, literal);
    if (!future)
        return 0;
    dd_auto_free char *sql =
        dd_format("SELECT CASE WHEN MAX(%s) IS NULL THEN 0 ELSE 1 END FROM %s WHERE %s >= %s",
                  column, table->sql, column, future);
    dd_auto_free char *answer = NULL;
    *found = dd_session_row(session, sql, &answer, 1, err) == 0 && dd_text_is(answer, "1");
    return session->worker ? 0 : -1;
}
