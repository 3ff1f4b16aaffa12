#include "ddprobe/scan/pass.h"

static bool side_remains(void *context, enum dd_side side)
{
    const struct pass *left = context;
    return left->sides[side];
}

static void send_side(void *context, struct connection *connection)
{
    struct pass *left = context;
    left->sides[connection->side] = false;
    left->send(left->context, connection, NULL);
}

int pass_run(const struct reader *reader, const struct pass *pass, struct dd_error *err)
{
    struct pass left = *pass;
    const struct task task = {.remains = side_remains, .start = send_side, .context = &left};
    return connections_run(reader->connections, &task, err);
}
