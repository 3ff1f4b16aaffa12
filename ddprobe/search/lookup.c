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
    if (!entry)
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
    dd_auto_free char *keys = keysql_condition(comparison, lane->side, lookup->batch);
    dd_auto_buf sql = {0};
    sighting_select(&sql, comparison, lane->side, lookup->values != NULL);
    comparison_from(&sql, comparison, lane->side, keys);
    dd_session_send(lane->session, &(struct dd_query){sql.data, comparison->compared_count,
                                                      take_row, .context = lookup});
    lookup->sent = true;
}

int lookup_run(struct comparison *comparison, struct keyring *batch, json_t *const *values,
               int64_t fetched[DD_SIDES], struct dd_error *err)
{
    /* The target first, so that it can never be seen ahead of the source. */
    static const enum dd_side order[] = {DD_TARGET, DD_SOURCE};
    int failed = 0;
    for (size_t i = 0; i < DD_COUNT(order) && !failed; i++) {
        struct lookup lookup = {comparison, batch, values, .side = order[i]};
        failed = lanes_run(comparison, &(struct errands){is_due, send_lookup, NULL, &lookup}, err);
        fetched[order[i]] += lookup.rows;
        dd_buf_free(&lookup.packed);
    }
    return failed;
}
