#include "ddprobe/diff/lookup.h"

#include "ddprobe/columns/value.h"
#include "ddprobe/scan/connections.h"
#include "ddprobe/scan/keys.h"
#include "libcommon/core/json.h"

enum {
    SINGLE_KEYS = 2000,
    COMPOSITE_KEYS = 400,
    KEY_BYTES = 200000
};

struct lookup {
    const struct reader *reader;
    struct key_table *batch;
    json_t *const *values;
    const struct key_table *vanished; /* if set, only these are sought, and by their wire text */
    enum dd_side side;
    bool sent;
    struct dd_buf packed;
    int64_t rows;
};

bool lookup_is_full(const struct scope *scope, const struct key_table *batch)
{
    return batch->count >= (scope->pairing->key_count == 1 ? SINGLE_KEYS : COMPOSITE_KEYS) ||
           batch->keys.length >= KEY_BYTES;
}

static json_t *values_of(const struct scope *scope, const char *const *cells)
{
    json_t *values = json_object();
    for (size_t i = 0; i < scope->pairing->compared_count; i++)
        dd_json_set(values, scope->fields[i].name,
                    value_display(&scope->fields[i].rule, cells[i],
                                  VALUE_DISPLAY_BYTES / scope->pairing->compared_count));
    return values;
}

static int take_row(void *context, const struct row *row, struct dd_error *err)
{
    (void)err;
    struct lookup *lookup = context;
    const struct scope *scope = lookup->reader->scope;
    dd_buf_truncate(&lookup->packed, 0);
    key_join(&lookup->packed, row->key, scope->pairing->key_count);
    lookup->rows++;
    struct key_entry *entry = key_table_find(lookup->batch, lookup->packed.data);
    if (!entry || (lookup->vanished && !key_table_find(lookup->vanished, lookup->packed.data)))
        return 0;
    key_table_note(lookup->batch, entry, lookup->side, row->digests);
    entry->time[lookup->side] = row->time;
    if (lookup->values)
        dd_json_set(lookup->values[lookup->side], lookup->packed.data,
                    values_of(scope, row->values));
    return 0;
}

static bool is_due(void *context, enum dd_side side)
{
    const struct lookup *lookup = context;
    return side == lookup->side && !lookup->sent;
}

static void send_lookup(void *context, struct connection *connection)
{
    struct lookup *lookup = context;
    const struct key_table *sought = lookup->vanished ? lookup->vanished : lookup->batch;
    const struct key_list keys = {
        .keys = sought->keys, .count = sought->count, .by_wire = lookup->vanished != NULL};
    const struct rows_request request = {
        .selection = {.in_window = keys.by_wire, .keys = &keys},
        .values = lookup->values != NULL,
        .handle = take_row,
        .context = lookup,
    };
    lookup->reader->method[connection->side]->rows(lookup->reader, connection, &request);
    lookup->sent = true;
}

static int ask_both(const struct reader *reader, const struct lookup *request,
                    int64_t fetched[DD_SIDES], struct dd_error *err)
{
    /* The target first, so that it can never be seen ahead of the source. */
    static const enum dd_side order[] = {DD_TARGET, DD_SOURCE};
    int failed = 0;
    for (size_t i = 0; i < DD_COUNT(order) && !failed; i++) {
        struct lookup lookup = *request;
        lookup.side = order[i];
        failed = connections_run(reader->connections,
                                 &(struct task){is_due, send_lookup, NULL, &lookup}, err);
        fetched[order[i]] += lookup.rows;
        dd_buf_free(&lookup.packed);
    }
    return failed;
}

static bool key_has_text(const struct scope *scope)
{
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        if (scope->fields[i].rule.form == FORM_TEXT)
            return true;
    return false;
}

/*
 * A key that is gone from both sides is excused. But an index of text hides rows once its collation
 * has changed, as after an upgrade of the C library, so such a key is sought again without it.
 */
int lookup_run(const struct reader *reader, struct key_table *batch, json_t *const *values,
               int64_t fetched[DD_SIDES], struct dd_error *err)
{
    struct lookup request = {reader, batch, .values = values};
    if (ask_both(reader, &request, fetched, err))
        return -1;
    auto_key_table vanished = {0};
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->entries[i].rows[DD_SOURCE] && !batch->entries[i].rows[DD_TARGET])
            (void)key_table_add(&vanished, key_table_key(batch, &batch->entries[i]));
    request.vanished = &vanished;
    return vanished.count && key_has_text(reader->scope) ? ask_both(reader, &request, fetched, err)
                                                         : 0;
}
