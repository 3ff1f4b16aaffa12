#include "ddprobe/search/fetch.h"

#include "ddprobe/scan/buckets.h"
#include "ddprobe/scan/lanes.h"
#include "ddprobe/search/sighting.h"
#include "ddprobe/search/spool.h"

enum {
    STATEMENT_RANGES = 200,
    STATEMENT_CELLS = 1000000, /* rows times columns */
    BINS_LIMIT = 256,
    PAIRING_BYTES = 8 * 1024 * 1024, /* of sightings, paired in memory at one time */
};

struct reader {
    const struct comparison *comparison;
    struct cursor next;
    struct spool *spool;
    size_t bins;
    struct dd_buf packed;
    int64_t rows;
};

struct fetch {
    const struct stretch *stretch;
    struct reader reader[DD_SIDES];
};

static struct cursor settle(struct cursor cursor)
{
    while (cursor.area && cursor.index == cursor.area->count)
        cursor = (struct cursor){cursor.area->next, 0};
    return cursor;
}

static struct cursor advance(struct cursor cursor)
{
    return settle((struct cursor){cursor.area, cursor.index + 1});
}

static bool same_place(struct cursor one, struct cursor other)
{
    return one.area == other.area && one.index == other.index;
}

struct stretch stretch_from(struct cursor from, int64_t rows)
{
    struct stretch stretch = {settle(from), settle(from), 0};
    for (; stretch.to.area && stretch.rows < rows; stretch.to = advance(stretch.to))
        stretch.rows += stretch.to.area->rows[stretch.to.index];
    return stretch;
}

/* The keyring places keys by their hash's low bits, so bins and passes go by the high ones. */
static size_t share_of(const char *key, int shift, size_t shares)
{
    return shares == 1 ? 0 : (size_t)(keyring_hash(key) >> shift & 0xFFFF) % shares;
}

static int take_sighting(void *context, const char *const *cells, struct dd_error *err)
{
    struct reader *reader = context;
    sighting_pack(&reader->packed, reader->comparison, cells);
    reader->rows++;
    return spool_add(reader->spool, share_of(reader->packed.data, 48, reader->bins),
                     reader->packed.data, reader->packed.length, err);
}

static bool buckets_remain(void *context, enum dd_side side)
{
    const struct fetch *fetch = context;
    return !same_place(fetch->reader[side].next, fetch->stretch->to);
}

/* Takes the slots for one statement: a few through an index, or all for a single scan. */
static size_t take_slots(struct fetch *fetch, enum dd_side side)
{
    struct reader *reader = &fetch->reader[side];
    const struct cursor first = reader->next;
    const struct area *area = first.area;
    const bool indexed = buckets_are_indexed(reader->comparison, &area->grid, side);
    int64_t cells = 0;
    size_t count = 0;
    for (size_t ranges = 0; buckets_remain(fetch, side) && reader->next.area == area &&
                            (!indexed || (ranges < STATEMENT_RANGES && cells < STATEMENT_CELLS));
         reader->next = advance(reader->next), count++) {
        size_t at = reader->next.index;
        ranges += !count || area->slots[at] != area->slots[at - 1] + 1;
        cells += area->rows[at] * (int64_t)reader->comparison->compared_count;
    }
    return count;
}

static void start_statement(void *context, struct lane *lane)
{
    struct fetch *fetch = context;
    struct reader *reader = &fetch->reader[lane->side];
    const struct comparison *comparison = reader->comparison;
    if (lane->number != 0)
        return;
    const struct cursor first = reader->next;
    const size_t count = take_slots(fetch, lane->side);
    dd_auto_free char *buckets = buckets_condition(comparison, &first.area->grid, lane->side,
                                                   first.area->slots + first.index, count);
    dd_auto_buf sql = {0};
    sighting_select(&sql, comparison, lane->side, false);
    comparison_from(&sql, comparison, lane->side, comparison->side[lane->side].window,
                    first.area->within[lane->side], buckets);
    dd_session_send(lane->session, &(struct dd_query){sql.data, comparison->compared_count,
                                                      take_sighting, .context = reader});
}

struct pairing {
    struct keyring keyring;
    enum dd_side side;
    size_t pass, passes;
};

static int pair_sighting(void *context, const char *packed, size_t length, struct dd_error *err)
{
    (void)length;
    (void)err;
    struct pairing *pairing = context;
    if (share_of(packed, 32, pairing->passes) == pairing->pass)
        keyring_note(&pairing->keyring, keyring_add(&pairing->keyring, packed), pairing->side,
                     sighting_hashes(packed));
    return 0;
}

static int pair_bin(const struct fetch *fetch, size_t bin, struct pairing *pairing,
                    suspect_visitor *visit, void *context, struct dd_error *err)
{
    const struct reader *readers = fetch->reader;
    struct keyring *keyring = &pairing->keyring;
    uint64_t bytes =
        spool_bytes(readers[DD_SOURCE].spool, bin) + spool_bytes(readers[DD_TARGET].spool, bin);
    pairing->passes = bytes / PAIRING_BYTES + 1;
    int outcome = 0;
    for (pairing->pass = 0; pairing->pass < pairing->passes && !outcome; pairing->pass++) {
        keyring_clear(keyring);
        for (pairing->side = 0; pairing->side < DD_SIDES; pairing->side++)
            if (spool_each(readers[pairing->side].spool, bin, pair_sighting, pairing, err))
                return -1;
        for (size_t i = 0; i < keyring->count && !outcome; i++)
            if (!keyed_agrees(&keyring->entries[i]))
                outcome = visit(context, keyring, &keyring->entries[i], err);
    }
    return outcome;
}

static size_t bins_for(const struct comparison *comparison, int64_t rows)
{
    uint64_t bins =
        (uint64_t)rows * DD_SIDES * (24 + 8 * comparison->compared_count) / PAIRING_BYTES;
    return bins < BINS_LIMIT ? bins + 1 : BINS_LIMIT;
}

int fetch_suspects(struct comparison *comparison, const struct stretch *stretch,
                   int64_t fetched[DD_SIDES], suspect_visitor *visit, void *context,
                   struct dd_error *err)
{
    const size_t bins = bins_for(comparison, stretch->rows);
    struct fetch fetch = {.stretch = stretch};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        fetch.reader[side] =
            (struct reader){comparison, stretch->from, spool_new(bins), .bins = bins};
    int outcome = lanes_run(comparison,
                            &(struct errands){buckets_remain, start_statement, NULL, &fetch}, err);

    struct pairing pairing = {.keyring.width = sighting_width(comparison)};
    for (size_t bin = 0; bin < bins && !outcome; bin++)
        outcome = lanes_breathe(comparison, err)
                      ? -1
                      : pair_bin(&fetch, bin, &pairing, visit, context, err);

    keyring_free(&pairing.keyring);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        fetched[side] += fetch.reader[side].rows;
        spool_free(&fetch.reader[side].spool);
        dd_buf_free(&fetch.reader[side].packed);
    }
    return outcome;
}
