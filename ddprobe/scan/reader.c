#include "ddprobe/scan/reader.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include "ddprobe/scan/client/client.h"
#include "ddprobe/scan/server/selftest.h"
#include "ddprobe/scan/server/server.h"
#include "libcommon/core/json.h"
#include "libcommon/core/program.h"

enum {
    LONG_SCAN_SECONDS = 10
};

static const struct method server_method = {
    .name = "server",
    .totals = server_totals,
    .rows = server_rows,
    .explain = server_totals_sql,
};

static const struct method client_method = {
    .name = "client",
    .totals = client_totals,
    .rows = client_rows,
    .explain = client_totals_sql,
};

static bool streams(const struct reader *reader, enum dd_side side)
{
    return reader->method[side] == &client_method;
}

/* Tests a side's connections for its method. Returns 1, and says why, if one cannot hash in SQL. */
static int test_side(const struct reader *reader, enum dd_side side, struct dd_buf *why,
                     struct dd_error *err)
{
    int outcome = 0;
    for (size_t i = side; i < reader->connections->count && !outcome; i += DD_SIDES) {
        struct dd_session *session = reader->connections->each[i].session;
        outcome = streams(reader, side) ? self_test_for_streaming(reader->scope, session, err)
                                        : server_objection(reader->scope, session, side, why, err);
    }
    return outcome;
}

static int refuse_sql(const struct dd_buf *why, struct dd_error *err)
{
    return dd_fail(err, "%s; --hash auto would read the rows instead", dd_buf_text(why));
}

static int start_streaming(struct reader *reader, enum dd_side side, struct dd_error *err)
{
    reader->method[side] = &client_method;
    return test_side(reader, side, NULL, err);
}

/* Only a side that cannot hash in SQL streams unasked, so no working set-up starts to ship rows. */
static int choose_method(struct reader *reader, enum dd_side side, struct dd_buf *first_reason,
                         struct dd_error *err)
{
    dd_auto_buf why = {0};
    const enum dd_hashing asked = reader->scope->definition->hash;
    reader->method[side] = asked == DD_HASH_CLIENT ? &client_method : &server_method;
    const int objection = test_side(reader, side, &why, err);
    if (objection <= 0)
        return objection;
    if (asked == DD_HASH_SERVER)
        return refuse_sql(&why, err);
    if (!first_reason->length)
        dd_buf_add(first_reason, dd_buf_text(&why));
    return start_streaming(reader, side, err);
}

/*
 * Under a narrow rule, a server hashes its own spelling of a value, and the search digests the
 * value itself. A streamed side can repeat neither, so the other must stream too.
 */
static int follow_other_side(struct reader *reader, enum dd_side side, struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    if (streams(reader, side) || !streams(reader, side == DD_SOURCE ? DD_TARGET : DD_SOURCE))
        return 0;
    for (size_t i = 0; i < scope->pairing->compared_count; i++)
        if (rule_is_narrow(&scope->fields[i].rule))
            return start_streaming(reader, side, err);
    return 0;
}

/* One note serves both sides, since the first reason is enough to act on. */
static void note_streaming(struct reader *reader, const struct dd_buf *why)
{
    if (!why->length)
        return;
    const char *whose = "both sides'";
    if (streams(reader, DD_SOURCE) != streams(reader, DD_TARGET))
        whose = streams(reader, DD_SOURCE) ? "the source's" : "the target's";
    dd_auto_free char *note = dd_format("%s rows were hashed on the client: %s", whose, why->data);
    dd_json_append(reader->notes, dd_json_string(note));
}

static enum digest choose_digest(const struct reader *reader)
{
    const struct connections *connections = reader->connections;
    if (streams(reader, DD_SOURCE) != streams(reader, DD_TARGET))
        return DIGEST_PORTABLE;
    for (size_t i = 0; i < connections->count && !streams(reader, DD_SOURCE); i++)
        if (!self_test_hashes_alike(connections->each[0].session, connections->each[i].session))
            return DIGEST_PORTABLE;
    return DIGEST_NATIVE;
}

int reader_make(struct reader *reader, const struct scope *scope, struct connections *connections,
                struct dd_error *err)
{
    *reader = (struct reader){.scope = scope, .connections = connections, .notes = json_array()};
    dd_auto_buf why = {0};
    if (choose_method(reader, DD_SOURCE, &why, err) ||
        choose_method(reader, DD_TARGET, &why, err) || follow_other_side(reader, DD_SOURCE, err) ||
        follow_other_side(reader, DD_TARGET, err))
        return -1;
    note_streaming(reader, &why);
    reader->digest = reader->row_digest = choose_digest(reader);
    return 0;
}

void reader_free(struct reader *reader)
{
    json_decref(reader->notes);
}

struct reader reader_on_one_connection(const struct reader *reader, struct connections *storage)
{
    *storage = *reader->connections;
    storage->count = DD_SIDES;
    struct reader narrowed = *reader;
    narrowed.connections = storage;
    return narrowed;
}

const char *reader_name(const struct reader *reader)
{
    return reader->method[streams(reader, DD_TARGET) ? DD_TARGET : DD_SOURCE]->name;
}

/* Once in a process, and only to a person who has not chosen a method. */
void reader_hint_at_client(const struct reader *reader, const struct totals totals[DD_SIDES])
{
    static atomic_flag hinted = ATOMIC_FLAG_INIT;
    const struct scope *scope = reader->scope;
    const double seconds = fmax(totals[DD_SOURCE].seconds, totals[DD_TARGET].seconds);
    if (seconds < LONG_SCAN_SECONDS || !totals[DD_SOURCE].all.digest || !isatty(STDERR_FILENO))
        return;
    if (scope->definition->hash != DD_HASH_AUTO || streams(reader, DD_SOURCE) ||
        streams(reader, DD_TARGET) ||
        scope->side[DD_SOURCE].session->dialect == scope->side[DD_TARGET].session->dialect)
        return;
    if (!atomic_flag_test_and_set(&hinted))
        dd_say("hint: between engines --hash client is usually faster, but it sends every row "
               "over the network");
}

int reader_pause(const struct reader *reader, double seconds, struct dd_error *err)
{
    if (connections_pause(reader->connections, seconds, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        dd_auto_buf why = {0};
        const int objection = test_side(reader, side, &why, err);
        if (objection)
            return objection < 0 ? -1 : refuse_sql(&why, err);
    }
    return 0;
}
