#include "ddprobe/standby.h"

#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    PATIENCE_SECONDS = 300
};

/* Leaves `seconds` as it is for a source that is current. */
static int ask_replayed(struct dd_session *source, int64_t *seconds, struct dd_error *err)
{
    dd_auto_free char *sql = dd_sql(source->dialect, DD_SQL_REPLAYED, NULL, NULL);
    dd_auto_free char *answer = NULL;
    if (sql && dd_session_row(source, sql, &answer, 1, err))
        return -1;
    return !answer || dd_text_integer(answer, seconds) ? 0
                                                       : dd_fail(err, "the answer is no number");
}

enum readiness standby_readiness(struct dd_session *source, dd_instant window_end,
                                 struct dd_error *err)
{
    int64_t replayed = INT64_MAX;
    if (ask_replayed(source, &replayed, err)) {
        dd_wrap(err, "cannot tell whether the source is a standby that is behind");
        return READINESS_UNKNOWN;
    }
    if (replayed >= window_end / DD_SECOND)
        return READY;
    dd_hint(err, "later windows stay due until it catches up");
    dd_fail(err, "%s is a standby that is behind: it has replayed %s%s", source->label,
            replayed > 0 ? "only through " : "nothing since it started",
            replayed > 0 ? dd_instant_text(replayed * DD_SECOND).text : "");
    dd_blame(err, source->label);
    return dd_now() - window_end < PATIENCE_SECONDS * DD_SECOND ? READY_SOON : READY_LATE;
}
