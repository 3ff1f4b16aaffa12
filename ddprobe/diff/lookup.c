#include "ddprobe/diff/lookup.h"

#include <string.h>

#include "ddprobe/scan/draft.h"
#include "ddprobe/scan/pass.h"
#include "ddprobe/scan/spool.h"

/* What one statement through an index takes. */
enum {
    SINGLE_KEYS = 2000,
    COMPOSITE_KEYS = 400,
    KEY_BYTES = 200000
};

int noted_keys_add(struct noted_keys *list, const char *key, const void *note, size_t size,
                   struct dd_error *err)
{
    dd_auto_buf record = {0};
    dd_buf_add_bytes(&record, key, strlen(key) + 1);
    list->key_bytes += record.length;
    list->count++;
    dd_buf_add_bytes(&record, note, size);
    if (!list->spool)
        list->spool = spool_new(1);
    return spool_add(list->spool, 0, record.data, record.length, err);
}

struct visit {
    noted_key_visitor *visit;
    void *context;
};

static int unpack(void *context, const char *record, size_t length, struct dd_error *err)
{
    const struct visit *visit = context;
    const size_t key_size = strlen(record) + 1;
    return visit->visit(visit->context, record, record + key_size, length - key_size, err);
}

int noted_keys_each(const struct noted_keys *list, noted_key_visitor *visit, void *context,
                    struct dd_error *err)
{
    return list->spool ? spool_each(list->spool, 0, unpack, &(struct visit){visit, context}, err)
                       : 0;
}

struct noted_keys noted_keys_take(struct noted_keys *list)
{
    const struct noted_keys taken = *list;
    *list = (struct noted_keys){0};
    return taken;
}

void noted_keys_free(struct noted_keys *list)
{
    spool_free(&list->spool);
}

static int add_note(void *context, const char *key, const void *note, size_t size,
                    struct dd_error *err)
{
    return matcher_add_note(context, key, note, size, err);
}

struct matcher *noted_keys_matcher(const struct noted_keys *list, const struct reader *reader,
                                   size_t value_limit, struct dd_error *err)
{
    struct matcher *matcher = matcher_new(reader, value_limit);
    if (noted_keys_each(list, add_note, matcher, err))
        matcher_free(&matcher);
    return matcher;
}

/* An index on one part of several may lead to most of the table, unless the key is unique. */
static bool side_is_indexed(const struct scope *scope, enum dd_side side)
{
    const struct pairing *pairing = scope->pairing;
    if (pairing->key_count > 1 && !pairing->key_is_unique[side])
        return false;
    bool spares_partitions = !scope->side[side].partition_count;
    for (size_t i = 0; i < pairing->key_count; i++)
        spares_partitions |= partitions_go_by(scope, &scope->fields[i], side);
    for (size_t i = 0; spares_partitions && i < pairing->key_count; i++)
        if (scope_is_indexed(scope, &scope->fields[i], side) &&
            field_is_searchable(&scope->fields[i], side))
            return true;
    return false;
}

bool lookup_is_indexed(const struct scope *scope)
{
    return side_is_indexed(scope, DD_SOURCE) && side_is_indexed(scope, DD_TARGET);
}

static bool fill_a_statement(const struct scope *scope, size_t keys, size_t bytes)
{
    return keys >= (scope->pairing->key_count == 1 ? SINGLE_KEYS : COMPOSITE_KEYS) ||
           bytes >= KEY_BYTES;
}

bool lookup_is_due(const struct scope *scope, const struct noted_keys *list)
{
    return fill_a_statement(scope, (size_t)list->count, list->key_bytes) &&
           lookup_is_indexed(scope);
}

struct lookup {
    const struct reader *reader;
    struct matcher *matcher;
    enum dd_side side;
    struct key_list keys;
    bool sent;
};

static int take_row(void *context, const struct row *row, struct dd_error *err)
{
    const struct lookup *lookup = context;
    return matcher_add_row(lookup->matcher, lookup->side, row, NULL, err);
}

static void send_chunk(void *context, struct connection *connection, const struct chunk *chunk)
{
    struct lookup *lookup = context;
    const struct rows_request request = {
        .selection = {.keys = &lookup->keys, .chunk = chunk},
        .values = matcher_needs_values(lookup->matcher),
        .handle = take_row,
        .context = lookup,
    };
    draft_rows(lookup->reader, connection, &request);
}

static bool is_unsent(void *context, enum dd_side side)
{
    const struct lookup *lookup = context;
    return side == lookup->side && !lookup->sent;
}

static void send_whole(void *context, struct connection *connection)
{
    struct lookup *lookup = context;
    lookup->sent = true;
    send_chunk(lookup, connection, NULL);
}

static int send_again(void *context, struct connection *connection, struct dd_error *err)
{
    struct lookup *lookup = context;
    lookup->sent = false;
    return dd_session_recover(connection->session, err);
}

/* Asks for the keys that have been gathered, and forgets them. */
static int ask(struct lookup *lookup, struct dd_error *err)
{
    const struct task task = {
        .remains = is_unsent, .start = send_whole, .mend = send_again, .context = lookup};
    struct pass pass = {.send = send_chunk, .context = lookup};
    pass.sides[lookup->side] = true;
    lookup->sent = false;
    const int failed = lookup->keys.indexed
                           ? connections_run(lookup->reader->connections, &task, err)
                           : pass_run(lookup->reader, &pass, err);
    key_list_free(&lookup->keys);
    return failed;
}

static int gather(void *context, const char *key, const void *note, size_t size,
                  struct dd_error *err)
{
    (void)note;
    (void)size;
    struct lookup *lookup = context;
    struct key_list *keys = &lookup->keys;
    key_list_add(keys, key);
    return keys->indexed && fill_a_statement(lookup->reader->scope, keys->count, keys->keys.length)
               ? ask(lookup, err)
               : 0;
}

static int look_on_side(const struct reader *reader, const struct noted_keys *list,
                        struct matcher *matcher, enum dd_side side, struct dd_error *err)
{
    struct lookup lookup = {.reader = reader,
                            .matcher = matcher,
                            .side = side,
                            .keys.indexed = side_is_indexed(reader->scope, side)};
    int failed = noted_keys_each(list, gather, &lookup, err);
    if (!failed && lookup.keys.count)
        failed = ask(&lookup, err);
    key_list_free(&lookup.keys);
    return failed;
}

/* The target goes first, so that it is never seen ahead of the source. */
int lookup_run(const struct reader *reader, const struct noted_keys *list, struct matcher *matcher,
               struct dd_error *err)
{
    if (look_on_side(reader, list, matcher, DD_TARGET, err))
        return -1;
    return look_on_side(reader, list, matcher, DD_SOURCE, err);
}
