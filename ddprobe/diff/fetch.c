#include "ddprobe/diff/fetch.h"

#include <string.h>

#include "ddprobe/diff/spool.h"

enum {
    STATEMENT_RANGES = 200,
    STATEMENT_CELLS = 1000000, /* rows times columns */
    BINS_LIMIT = 256,
    PAIRING_BYTES = 8 * 1024 * 1024, /* of rows, paired in memory at one time */
};

struct side_fetch {
    const struct scope *scope;
    struct cursor next;
    struct spool *spool;
    size_t bins;
    struct dd_buf packed;
    int64_t rows;
};

struct fetch {
    const struct reader *reader;
    const struct span *span;
    struct side_fetch side[DD_SIDES];
};

static struct cursor settle(struct cursor cursor)
{
    while (cursor.region && cursor.index == cursor.region->count)
        cursor = (struct cursor){cursor.region->next, 0};
    return cursor;
}

static struct cursor advance(struct cursor cursor)
{
    return settle((struct cursor){cursor.region, cursor.index + 1});
}

static bool same_place(struct cursor one, struct cursor other)
{
    return one.region == other.region && one.index == other.index;
}

struct span span_from(struct cursor from, int64_t rows)
{
    struct span span = {settle(from), settle(from), 0};
    for (; span.to.region && span.rows < rows; span.to = advance(span.to))
        span.rows += span.to.region->rows[span.to.index];
    return span;
}

/* The table places keys by their hash's low bits, so bins and passes go by the high ones. */
static size_t share_of(const char *key, int shift, size_t shares)
{
    return shares == 1 ? 0 : (size_t)(key_table_hash(key) >> shift & 0xFFFF) % shares;
}

/* A row is spooled as its key, a NUL, and its digests. */
static int take_row(void *context, const struct row *row, struct dd_error *err)
{
    struct side_fetch *own = context;
    const struct pairing *pairing = own->scope->pairing;
    dd_buf_truncate(&own->packed, 0);
    key_join(&own->packed, row->key, pairing->key_count);
    dd_buf_add_char(&own->packed, '\0');
    dd_buf_add_bytes(&own->packed, row->digests,
                     (pairing->compared_count - pairing->key_count) * sizeof *row->digests);
    own->rows++;
    return spool_add(own->spool, share_of(own->packed.data, 48, own->bins), own->packed.data,
                     own->packed.length, err);
}

static bool buckets_remain(void *context, enum dd_side side)
{
    const struct fetch *fetch = context;
    return !same_place(fetch->side[side].next, fetch->span->to);
}

/* Takes the buckets for one statement: a few through an index, or all for a single scan. */
static size_t take_buckets(struct fetch *fetch, enum dd_side side)
{
    struct side_fetch *own = &fetch->side[side];
    const struct cursor first = own->next;
    const struct region *region = first.region;
    const bool indexed = selection_is_indexed(own->scope, &region->layout, side);
    int64_t cells = 0;
    size_t count = 0;
    for (size_t ranges = 0; buckets_remain(fetch, side) && own->next.region == region &&
                            (!indexed || (ranges < STATEMENT_RANGES && cells < STATEMENT_CELLS));
         own->next = advance(own->next), count++) {
        size_t at = own->next.index;
        ranges += !count || region->buckets[at] != region->buckets[at - 1] + 1;
        cells += region->rows[at] * (int64_t)own->scope->pairing->compared_count;
    }
    return count;
}

static void start_statement(void *context, struct connection *connection)
{
    struct fetch *fetch = context;
    struct side_fetch *own = &fetch->side[connection->side];
    if (connection->number != 0)
        return;
    const struct cursor first = own->next;
    const struct bucket_set set = {
        .within = first.region->within,
        .layout = &first.region->layout,
        .buckets = first.region->buckets + first.index,
        .count = take_buckets(fetch, connection->side),
    };
    const struct rows_request request = {
        .selection = {.in_window = true, .buckets = &set}, .handle = take_row, .context = own};
    fetch->reader->method[connection->side]->rows(fetch->reader, connection, &request);
}

struct matching {
    struct key_table table;
    enum dd_side side;
    size_t pass, passes;
};

static int pair_row(void *context, const char *packed, size_t length, struct dd_error *err)
{
    (void)length;
    (void)err;
    struct matching *matching = context;
    if (share_of(packed, 32, matching->passes) == matching->pass)
        key_table_note(&matching->table, key_table_add(&matching->table, packed), matching->side,
                       packed + strlen(packed) + 1);
    return 0;
}

static int pair_bin(const struct fetch *fetch, size_t bin, struct matching *matching,
                    suspect_visitor *visit, void *context, struct dd_error *err)
{
    const struct side_fetch *readers = fetch->side;
    struct key_table *table = &matching->table;
    uint64_t bytes =
        spool_bytes(readers[DD_SOURCE].spool, bin) + spool_bytes(readers[DD_TARGET].spool, bin);
    matching->passes = bytes / PAIRING_BYTES + 1;
    int outcome = 0;
    for (matching->pass = 0; matching->pass < matching->passes && !outcome; matching->pass++) {
        key_table_clear(table);
        for (matching->side = 0; matching->side < DD_SIDES; matching->side++)
            if (spool_each(readers[matching->side].spool, bin, pair_row, matching, err))
                return -1;
        for (size_t i = 0; i < table->count && !outcome; i++)
            if (!key_agrees(&table->entries[i]))
                outcome = visit(context, table, &table->entries[i], err);
    }
    return outcome;
}

static size_t bins_for(const struct scope *scope, int64_t rows)
{
    uint64_t bins =
        (uint64_t)rows * DD_SIDES * (24 + 8 * scope->pairing->compared_count) / PAIRING_BYTES;
    return bins < BINS_LIMIT ? bins + 1 : BINS_LIMIT;
}

int fetch_suspects(const struct reader *reader, const struct span *span, int64_t fetched[DD_SIDES],
                   suspect_visitor *visit, void *context, struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    const size_t bins = bins_for(scope, span->rows);
    struct fetch fetch = {.reader = reader, .span = span};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        fetch.side[side] = (struct side_fetch){scope, span->from, spool_new(bins), .bins = bins};
    int outcome = connections_run(
        reader->connections, &(struct task){buckets_remain, start_statement, NULL, &fetch}, err);

    struct matching matching = {.table.width =
                                    scope->pairing->compared_count - scope->pairing->key_count};
    for (size_t bin = 0; bin < bins && !outcome; bin++)
        outcome = connections_poll_signals(reader->connections, err)
                      ? -1
                      : pair_bin(&fetch, bin, &matching, visit, context, err);

    key_table_free(&matching.table);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        fetched[side] += fetch.side[side].rows;
        spool_free(&fetch.side[side].spool);
        dd_buf_free(&fetch.side[side].packed);
    }
    return outcome;
}
