#include "ddprobe/compare/replica.h"

#include <stdio.h>
#include <sys/param.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/core/text.h"

enum {
    /* By default, every engine drops an upstream server that has been silent for this long. So a
       replica that does not say it is further behind is taken to be within it. */
    SILENCE_SECONDS = 60
};

enum {
    CELL_STATE,
    CELL_LAST_COMMIT,
    CELL_LAST_HEARD,
    CELL_GRANT,
    CELL_COUNT
};

struct answer {
    struct replica *replica;
    bool garbled;
};

static bool read_state(const char *word, enum replica_state *state)
{
    static const char *const words[] = {
        [REPLICA_DOUBTFUL] = "doubtful",
        [REPLICA_UNKNOWN] = "unknown",
        [REPLICA_CURRENT] = "current",
        [REPLICA_BEHIND] = "behind",
    };
    for (*state = REPLICA_DOUBTFUL; *state < DD_COUNT(words); ++*state)
        if (dd_text_is(word, words[*state]))
            return true;
    return false;
}

static bool read_time(const char *text, dd_instant *time)
{
    return !text || dd_text_integer(text, time);
}

static void take_row(void *context, const char *const *cells, size_t count)
{
    struct answer *answer = context;
    struct replica *replica = answer->replica;
    if (count != CELL_COUNT || !read_state(cells[CELL_STATE], &replica->state) ||
        !read_time(cells[CELL_LAST_COMMIT], &replica->last_commit) ||
        !read_time(cells[CELL_LAST_HEARD], &replica->last_heard))
        answer->garbled = true;
    else if (cells[CELL_GRANT])
        (void)snprintf(replica->grant, sizeof replica->grant, "%s", cells[CELL_GRANT]);
}

static dd_instant replayed_through(const struct replica *replica, dd_instant asked_at)
{
    if (replica->state == REPLICA_NONE || replica->state == REPLICA_DOUBTFUL)
        return DD_NO_INSTANT;
    if (replica->state == REPLICA_BEHIND && replica->last_commit != DD_NO_INSTANT)
        return replica->last_commit;
    return MAX(replica->last_commit, asked_at - SILENCE_SECONDS * DD_SECOND);
}

int replica_look(struct dd_session *session, struct replica *replica, struct dd_error *err)
{
    *replica = (struct replica){.last_commit = DD_NO_INSTANT, .last_heard = DD_NO_INSTANT};
    const dd_instant asked_at = dd_now();
    struct answer answer = {.replica = replica};
    if (dd_ask(session, &(struct dd_question){.topic = DD_ASK_REPLICA}, take_row, &answer, err) < 0)
        return -1;
    if (answer.garbled)
        return dd_fail(err, "%s: its answer about replication makes no sense", session->label);
    replica->replayed_through = replayed_through(replica, asked_at);
    return 0;
}
