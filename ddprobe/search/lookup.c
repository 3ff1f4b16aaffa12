#include "ddprobe/search/lookup.h"

#include "ddprobe/scan/lanes.h"
#include "ddprobe/search/keysql.h"
#include "ddprobe/search/sighting.h"
#include "ddprobe/types/value.h"
#include "libcommon/core/json.h"

enum {
    SINGLE_KEYS = 2000,
    COMPOSITE_KEYS = 400,
    KEY_BYTES = 200000
};

struct lookup {
    const struct comparison *comparison;
    struct keyring *batch;
    json_t *const *values;
    const struct keyring *vanished; /* if set, only these are sought, and by their wire text */
    enum dd_side side;
    bool sent;
    struct dd_buf packed;
    int64_t rows;
};

bool lookup_is_full(const struct comparison *comparison, const struct keyring *batch)
{
    return batch->count >= (comparison->key_count == 1 ? SINGLE_KEYS : COMPOSITE_KEYS) ||
           batch->keys.length >= KEY_BYTES;
}

static json_t *values_of(const struct comparison *comparison, const char *const *cells)
{
    json_t *values = json_object();
    for (size_t i = 0; i < comparison->compared_count; i++)
        dd_json_set(values, comparison->fields[i].name,
                    value_display(&comparison->fields[i].rule, cells[i],
                                  VALUE_DISPLAY_BYTES / comparison->compared_count));
    return values;
}

static int take_row(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct lookup *lookup = context;
    const struct comparison *comparison = lookup->comparison;
    sighting_pack(&lookup->packed, comparison, cells);
    lookup->rows++;
    struct keyed *entry = keyring_find(lookup->batch, lookup->packed.data);
    if (!entry || (lookup->vanished && !keyring_find(lookup->vanished, lookup->packed.data)))
        return 0;
    keyring_note(lookup->batch, entry, lookup->side, sighting_hashes(lookup->packed.data));
    if (comparison->timestamp)
        entry->time[lookup->side] =
            value_instant(cells[comparison->timestamp - comparison->fields]);
    if (lookup->values)
        dd_json_set(lookup->values[lookup->side], lookup->packed.data,
                    values_of(comparison, cells));
    return 0;
}

static bool is_due(void *context, enum dd_side side)
{
    const struct lookup *lookup = context;
    return side == lookup->side && !lookup->sent;
}

static void send_lookup(void *context, struct lane *lane)
{
    struct lookup *lookup = context;
    const struct comparison *comparison = lookup->comparison;
    const struct keyring *vanished = lookup->vanished;
    dd_auto_free char *keys = keysql_condition(
        comparison, lane->side, vanished ? vanished : lookup->batch, vanished != NULL);
    dd_auto_buf sql = {0};
    sighting_select(&sql, comparison, lane->side, lookup->values != NULL);
    comparison_from(&sql, comparison, lane->side, keys,
                    vanished ? comparison->side[lane->side].window : NULL);
    dd_session_send(lane->session, &(struct dd_query){sql.data, comparison->compared_count,
                                                      take_row, .context = lookup});
    lookup->sent = true;
}

static int ask_both(struct comparison *comparison, const struct lookup *request,
                    int64_t fetched[DD_SIDES], struct dd_error *err)
{
    /* The target first, so that it can never be seen ahead of the source. */
    static const enum dd_side order[] = {DD_TARGET, DD_SOURCE};
    int failed = 0;
    for (size_t i = 0; i < DD_COUNT(order) && !failed; i++) {
        struct lookup lookup = *request;
        lookup.side = order[i];
        failed = lanes_run(comparison, &(struct errands){is_due, send_lookup, NULL, &lookup}, err);
        fetched[order[i]] += lookup.rows;
        dd_buf_free(&lookup.packed);
    }
    return failed;
}

static bool key_has_text(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->key_count; i++)
        if (comparison->fields[i].rule.form == FORM_TEXT)
            return true;
    return false;
}

/*
 * A key that is gone from both sides is excused. But an index of text hides rows once its collation
 * has changed, as after an upgrade of the C library, so such a key is sought again without it.
 */
int lookup_run(struct comparison *comparison, struct keyring *batch, json_t *const *values,
               int64_t fetched[DD_SIDES], struct dd_error *err)
{
    struct lookup request = {comparison, batch, .values = values};
    if (ask_both(comparison, &request, fetched, err))
        return -1;
    auto_keyring vanished = {0};
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->entries[i].rows[DD_SOURCE] && !batch->entries[i].rows[DD_TARGET])
            (void)keyring_add(&vanished, keyring_key(batch, &batch->entries[i]));
    request.vanished = &vanished;
    return vanished.count && key_has_text(comparison) ? ask_both(comparison, &request, fetched, err)
                                                      : 0;
}
