#include "ddprobe/scan/snapshot.h"

#include <stdio.h>
#include <stdlib.h>

#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"

#define STALL_SECONDS 0.5

/* Either question is answered by one fact, or by none. */
struct answer {
    bool given;
    char name[128];
    bool fragile;
    int64_t pages;
};

static void take_answer(void *context, const struct dd_fact *fact)
{
    struct answer *answer = context;
    const char *name = NULL;
    if (fact->kind == DD_FACT_SNAPSHOT) {
        name = fact->snapshot.name;
        answer->fragile = fact->snapshot.fragile;
    } else if (fact->kind == DD_FACT_STORAGE) {
        name = fact->storage.name;
        answer->pages = fact->storage.pages;
    } else {
        return;
    }
    answer->given = true;
    (void)snprintf(answer->name, sizeof answer->name, "%s", name ? name : "");
}

/* A proxy or a role may refuse snapshots, and then the table is read in some other way. */
static int hold(const struct snapshot *snapshot, struct connection *connection, const char *name,
                struct answer *answer, struct dd_error *err)
{
    const struct dd_question question = {
        .topic = DD_ASK_HOLD, .text = name, .sink = take_answer, .context = answer};
    struct dd_error refusal = {0};
    const int status = dd_ask(connection->session, snapshot->table, question, &refusal);
    connection->session->holding = status == 0 && answer->given;
    if (connection->session->worker)
        return 0;
    *err = refusal;
    return -1;
}

int snapshot_take(struct snapshot *snapshot, struct dd_error *err)
{
    struct connection *first = &snapshot->connections->each[snapshot->side];
    struct answer answer = {0};
    if (hold(snapshot, first, NULL, &answer, err))
        return -1;
    snapshot->held = first->session->holding;
    (void)snprintf(snapshot->name, sizeof snapshot->name, "%s", answer.name);
    snapshot->fragile = answer.fragile;
    return 0;
}

int snapshot_share(const struct snapshot *snapshot, struct dd_error *err)
{
    struct connections *connections = snapshot->connections;
    for (size_t i = snapshot->side + DD_SIDES; snapshot->name[0] && i < connections->count;
         i += DD_SIDES)
        if (hold(snapshot, &connections->each[i], snapshot->name, &(struct answer){0}, err))
            return -1;
    return 0;
}

static int ask_pages(const struct snapshot *snapshot, struct answer *answer, struct dd_error *err)
{
    const struct dd_question question = {
        .topic = DD_ASK_STORAGE, .sink = take_answer, .context = answer};
    struct dd_session *session = snapshot->connections->each[snapshot->side].session;
    return dd_ask(session, snapshot->table, question, err) < 0 ? -1 : 0;
}

int snapshot_count_pages(struct snapshot *snapshot, struct dd_error *err)
{
    struct answer answer = {0};
    if (ask_pages(snapshot, &answer, err))
        return -1;
    snapshot->pages = answer.pages < 0 ? 0 : answer.pages;
    (void)snprintf(snapshot->storage, sizeof snapshot->storage, "%s", answer.name);
    return 0;
}

static int check_storage(const struct snapshot *snapshot, struct dd_error *err)
{
    struct answer answer = {0};
    if (ask_pages(snapshot, &answer, err))
        return -1;
    if (answer.given && dd_text_is(answer.name, snapshot->storage))
        return 0;
    dd_hint(err, "run it again");
    return dd_fail(
        err, "%s: %s, or a partition of it, was rewritten or dropped while it was being read",
        snapshot->connections->each[snapshot->side].session->label, snapshot->table->sql);
}

static int let_go(struct dd_session *session, struct dd_error *err)
{
    if (!session->holding)
        return 0;
    session->holding = false; /* From here on, a new link would do as well. */
    return dd_ask(session, NULL, (struct dd_question){.topic = DD_ASK_RELEASE}, err) < 0 ? -1 : 0;
}

static int look_at_replay(struct snapshot *snapshot, struct dd_session *session,
                          struct dd_error *err)
{
    dd_auto_free char *sql = dd_sql(session->dialect, DD_SQL_SNAPSHOT_MARKS, NULL, NULL);
    char *cells[2] = {NULL};
    const int failed = sql ? dd_session_row(session, sql, cells, DD_COUNT(cells), err) : 0;
    snapshot->yielded = cells[0] && dd_text_is(cells[1], snapshot->replayed);
    snapshot->held = !snapshot->yielded;
    snapshot->replayed_at = dd_clock();
    (void)snprintf(snapshot->mark, sizeof snapshot->mark, "%s", cells[0] ? cells[0] : "");
    (void)snprintf(snapshot->replayed, sizeof snapshot->replayed, "%s", cells[1] ? cells[1] : "");
    free(cells[0]);
    free(cells[1]);
    return failed;
}

int snapshot_mind_replay(struct snapshot *snapshot, struct connection *connection,
                         struct dd_error *err)
{
    struct connections *connections = snapshot->connections;
    if (snapshot->held && snapshot->fragile && snapshot->pages &&
        dd_clock() > snapshot->replayed_at + STALL_SECONDS &&
        look_at_replay(snapshot, connection->session, err))
        return -1;
    for (size_t i = snapshot->side; snapshot->yielded && i < connections->count; i += DD_SIDES)
        if (!connections->each[i].awaited && !dd_session_busy(connections->each[i].session) &&
            let_go(connections->each[i].session, err))
            return -1;
    return 0;
}

int snapshot_release(struct snapshot *snapshot, struct dd_error *err)
{
    struct connections *connections = snapshot->connections;
    if ((snapshot->held || snapshot->yielded) && snapshot->pages && check_storage(snapshot, err))
        return -1;
    for (size_t i = snapshot->side; i < connections->count; i += DD_SIDES)
        if (let_go(connections->each[i].session, err))
            return -1;
    snapshot->held = false;
    return 0;
}
