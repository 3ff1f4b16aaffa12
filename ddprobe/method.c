#include "ddprobe/method.h"

#include "ddprobe/server/selftest.h"
#include "ddprobe/server/server.h"

static const struct method server_method = {
    .name = "server",
    .totals = server_totals,
    .rows = server_rows,
    .explain = server_totals_sql,
};

static int test_servers(const struct scope *scope, const struct connections *connections,
                        struct dd_error *err)
{
    dd_auto_buf why = {0};
    for (const struct connection *each = connections->each;
         each < connections->each + connections->count; each++) {
        const int outcome = server_objection(scope, each->session, each->side, &why, err);
        if (outcome)
            return outcome < 0 ? -1 : dd_fail(err, "%s", why.data);
    }
    return 0;
}

static enum digest choose_digest(const struct connections *connections)
{
    for (size_t i = 0; i < connections->count; i++)
        if (!self_test_hashes_alike(connections->each[0].session, connections->each[i].session))
            return DIGEST_PORTABLE;
    return DIGEST_NATIVE;
}

int reader_make(struct reader *reader, const struct scope *scope, struct connections *connections,
                struct dd_error *err)
{
    if (test_servers(scope, connections, err))
        return -1;
    *reader = (struct reader){
        .scope = scope,
        .connections = connections,
        .method = {&server_method, &server_method},
        .digest = choose_digest(connections),
    };
    return 0;
}

int reader_pause(const struct reader *reader, double seconds, struct dd_error *err)
{
    if (connections_pause(reader->connections, seconds, err))
        return -1;
    return test_servers(reader->scope, reader->connections, err);
}
