/*
 * Each side is asked once for a batch of keys, and without an index all keys are one batch. The
 * rows are packed into a spool, in bins by their key's hash, so that a key's rows from both sides
 * can be brought together in bounded memory. A packed record is a tag, the key, and then either
 * the key's note or a row's hidings and cells.
 */
#include "ddprobe/repair/reread.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ddprobe/repair/values.h"
#include "ddprobe/scan/pass.h"
#include "ddprobe/scan/spool.h"
#include "libcommon/connector/sql.h"

enum {
    BINS = 1024,
    GROUP_BYTES = 2 * 1024 * 1024, /* of the bins that are in memory together */
    FILTER_BITS = 1 << 23,
    TAG_NOTE = DD_SIDES, /* any other tag is a side */
};

struct packed {
    char *bytes;
    size_t length;
    int64_t copies;
};

struct rereading {
    const struct subject *subject;
    const struct reader *reader;
    key_rows_visitor *visit;
    void *context;

    struct key_list keys;
    unsigned char *filter; /* a bit for each key's hash, since a condition may select other rows */
    enum dd_side side;     /* the one being read */
    pthread_mutex_t lock;  /* of the spool */
    struct spool *spool;
    struct packed *loaded;
    size_t loaded_count;
};

static uint64_t hash_of(const char *key)
{
    return XXH3_64bits(key, strlen(key));
}

static bool holds_bytes(enum dd_cell_type type)
{
    return type == DD_CELL_DECIMAL || type == DD_CELL_UUID || type == DD_CELL_BYTES ||
           type == DD_CELL_TEXT;
}

static void pack_cell(struct dd_buf *out, const struct dd_cell *cell)
{
    const bool is_long = holds_bytes(cell->type);
    const int64_t number = is_long ? (int64_t)cell->length : cell->integer;
    dd_buf_add_char(out, (char)cell->type);
    if (cell->type != DD_CELL_NULL)
        dd_buf_add_bytes(out, &number, sizeof number);
    if (is_long && cell->length)
        dd_buf_add_bytes(out, cell->bytes, cell->length);
}

static struct dd_cell unpack_cell(const char **at)
{
    struct dd_cell cell = {.type = (enum dd_cell_type) * (*at)++};
    if (cell.type == DD_CELL_NULL)
        return cell;
    memcpy(&cell.integer, *at, sizeof cell.integer);
    *at += sizeof cell.integer;
    if (holds_bytes(cell.type)) {
        cell.length = (size_t)cell.integer;
        cell.bytes = *at;
        *at += cell.length;
    }
    return cell;
}

static void free_wires(char **wires, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(wires[i]);
    free((void *)wires);
}

static char **wires_of(const struct subject *subject, enum dd_side side,
                       const struct dd_cell *cells, size_t count)
{
    char **wires = (char **)dd_alloc(count, sizeof *wires);
    for (size_t i = 0; i < count; i++)
        wires[i] = wire_of_cell(&subject->pairs[i]->rule, side, cells[i]);
    return wires;
}

static int take_row(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    struct rereading *rereading = context;
    const struct subject *subject = rereading->subject;
    const size_t key_count = subject->scope->pairing->key_count;
    dd_auto_buf record = {0};
    dd_buf_add_char(&record, (char)rereading->side);
    char **key = wires_of(subject, rereading->side, cells, key_count);
    key_join(&record, (const char *const *)key, key_count);
    free_wires(key, key_count);
    const uint64_t hash = hash_of(record.data + 1);
    if (!(rereading->filter[hash % FILTER_BITS / 8] >> hash % 8 & 1))
        return 0;
    if (cells[subject->count].type != DD_CELL_INTEGER)
        return dd_fail(err, "the connector gave no number for a CASE");

    dd_buf_add_char(&record, '\0');
    dd_buf_add_char(&record, (char)cells[subject->count].integer);
    for (size_t i = 0; i < subject->count; i++)
        pack_cell(&record, &cells[i]);
    (void)pthread_mutex_lock(&rereading->lock);
    const int failed = spool_add(rereading->spool, hash % BINS, record.data, record.length, err);
    (void)pthread_mutex_unlock(&rereading->lock);
    return failed;
}

static void add_hiding(struct dd_buf *sum, const char *visible, enum hiding hiding)
{
    if (visible)
        dd_buf_addf(sum, " + CASE WHEN (%s) THEN 0 ELSE %d END", visible, hiding);
}

/* What to select for the sum of a row's hidings. */
static char *hidings_cell(const struct scope *scope, const struct connection *connection)
{
    static const struct dd_column integer = {.name = "", .type = DD_TYPE_INTEGER};
    dd_auto_buf live = {0};
    for (size_t i = 0; connection->side == DD_TARGET && i < scope->marks.count; i++) {
        dd_auto_free char *condition = mark_condition(&scope->marks.each[i], connection->session);
        dd_buf_separate(&live, " AND ");
        dd_buf_add(&live, condition);
    }
    dd_auto_buf sum = {0};
    dd_buf_add(&sum, "(0");
    add_hiding(&sum, scope->definition->where, HIDDEN_BY_WHERE);
    add_hiding(&sum, live.data, HIDDEN_BY_MARK);
    add_hiding(&sum, scope->definition->side_where[connection->side], HIDDEN_BY_SIDE_WHERE);
    dd_buf_add(&sum, ")");
    return dd_sql(connection->session->dialect, DD_SQL_CELL, &integer, sum.data);
}

static void send_chunk(void *context, struct connection *connection, const struct chunk *chunk)
{
    struct rereading *rereading = context;
    const struct subject *subject = rereading->subject;
    const enum dd_side side = connection->side;
    dd_auto_buf sql = {0};
    dd_auto_free enum dd_cell_type *types = dd_alloc(subject->count + 1, sizeof *types);
    for (size_t i = 0; i < subject->count; i++) {
        const struct column_pair *pair = subject->pairs[i];
        dd_auto_free char *name = dd_sql_name(connection->session, pair->column[side]->name);
        dd_auto_free char *cell =
            dd_sql(connection->session->dialect, DD_SQL_CELL, pair->column[side], name);
        dd_buf_addf(&sql, "%s%s, ", i ? "" : "SELECT ", cell ? cell : name);
        types[i] = pair->rule.side[side].cell_type;
    }
    dd_auto_free char *hidings = hidings_cell(subject->scope, connection);
    dd_buf_add(&sql, hidings);
    types[subject->count] = DD_CELL_INTEGER;

    struct scope unfiltered = *subject->scope;
    unfiltered.side[side].filter = NULL;
    const struct wording wording = {
        .scope = &unfiltered, .side = side, .session = connection->session};
    selection_add_from(&sql, &wording,
                       &(struct selection){.keys = &rereading->keys, .chunk = chunk});
    const struct dd_query query = {
        .sql = sql.data,
        .width = subject->count + 1,
        .types = types,
        .handle_cells = take_row,
        .context = rereading,
    };
    dd_session_send(connection->session, &query);
}

static int read_side(struct rereading *rereading, enum dd_side side, struct dd_error *err)
{
    struct connection *first = &rereading->reader->connections->each[side];
    struct pass pass = {.send = send_chunk, .context = rereading};
    pass.sides[side] = true;
    rereading->side = side;
    if (!rereading->keys.indexed)
        return pass_run(rereading->reader, &pass, err);
    send_chunk(rereading, first, NULL);
    return dd_sessions_wait_all(&first->session, 1, err);
}

static bool is_same(const struct packed *packed, const char *bytes, size_t length)
{
    return packed->length == length && memcmp(packed->bytes, bytes, length) == 0;
}

static int load(void *context, const char *record, size_t length, struct dd_error *err)
{
    (void)err;
    struct rereading *rereading = context;
    const size_t count = rereading->loaded_count;
    if (count && is_same(&rereading->loaded[count - 1], record, length)) {
        rereading->loaded[count - 1].copies++;
        return 0;
    }
    if (!(count & (count - 1))) /* it is 0 or a power of two */
        rereading->loaded = dd_resize(rereading->loaded, 2 * count + 1, sizeof *rereading->loaded);
    rereading->loaded[rereading->loaded_count++] = (struct packed){
        .bytes = memcpy(dd_alloc(length, 1), record, length), .length = length, .copies = 1};
    return 0;
}

static int by_key_then_bytes(const void *left, const void *right)
{
    const struct packed *one = left;
    const struct packed *other = right;
    const int order = strverscmp(one->bytes + 1, other->bytes + 1);
    if (order)
        return order;
    if (one->length != other->length)
        return one->length < other->length ? -1 : 1;
    return memcmp(one->bytes, other->bytes, one->length);
}

static struct stored_row unpack_row(const struct subject *subject, enum dd_side side,
                                    const char *at)
{
    struct stored_row row = {.hidden = (unsigned char)*at++,
                             .cells = dd_alloc(subject->count, sizeof *row.cells)};
    for (size_t i = 0; i < subject->count; i++)
        row.cells[i] = unpack_cell(&at);
    row.wires = wires_of(subject, side, row.cells, subject->count);
    return row;
}

/* Takes the sorted records of one key. Without a note, it only shared a hash with a wanted one. */
static int visit_key(const struct rereading *rereading, const struct packed *records, size_t count,
                     struct dd_error *err)
{
    const struct subject *subject = rereading->subject;
    struct key_rows rows = {.key = records->bytes + 1};
    const size_t start = 1 + strlen(rows.key) + 1;
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        rows.rows[side] = dd_alloc(count, sizeof *rows.rows[side]);
    for (size_t i = 0; i < count; i++) {
        const struct packed *record = &records[i];
        const enum dd_side side = (enum dd_side)record->bytes[0];
        if (record->bytes[0] == TAG_NOTE) {
            rows.note = record->bytes + start;
            continue;
        }
        if (!i || !is_same(record - 1, record->bytes, record->length))
            rows.rows[side][rows.count[side]++] = unpack_row(subject, side, record->bytes + start);
        rows.rows[side][rows.count[side] - 1].copies += record->copies;
    }
    const int failed = rows.note ? rereading->visit(rereading->context, &rows, err) : 0;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        for (size_t i = 0; i < rows.count[side]; i++) {
            free(rows.rows[side][i].cells);
            free_wires(rows.rows[side][i].wires, subject->count);
        }
        free(rows.rows[side]);
    }
    return failed;
}

static void unload(struct rereading *rereading)
{
    while (rereading->loaded_count)
        free(rereading->loaded[--rereading->loaded_count].bytes);
}

static int visit_loaded(struct rereading *rereading, struct dd_error *err)
{
    const struct packed *loaded = rereading->loaded;
    const size_t count = rereading->loaded_count;
    if (count)
        qsort(rereading->loaded, count, sizeof *loaded, by_key_then_bytes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(loaded[end].bytes + 1, loaded[first].bytes + 1) == 0)
            end++;
        if (visit_key(rereading, loaded + first, end - first, err))
            return -1;
    }
    unload(rereading);
    return connections_poll_signals(rereading->reader->connections, err);
}

static int visit_bins(struct rereading *rereading, struct dd_error *err)
{
    uint64_t bytes = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        bytes += spool_bytes(rereading->spool, bin);
        if (spool_each(rereading->spool, bin, load, rereading, err))
            return -1;
        if (bytes < GROUP_BYTES && bin < BINS - 1)
            continue;
        if (visit_loaded(rereading, err))
            return -1;
        bytes = 0;
    }
    return 0;
}

static int want_key(void *context, const char *key, const void *note, size_t size,
                    struct dd_error *err)
{
    struct rereading *rereading = context;
    const uint64_t hash = hash_of(key);
    rereading->filter[hash % FILTER_BITS / 8] |= 1U << hash % 8;
    key_list_add(&rereading->keys, key);
    dd_auto_buf record = {0};
    dd_buf_add_char(&record, TAG_NOTE);
    dd_buf_add_bytes(&record, key, strlen(key) + 1);
    dd_buf_add_bytes(&record, note, size);
    return spool_add(rereading->spool, hash % BINS, record.data, record.length, err);
}

/* The target goes first, so that no value is written over one that is newer than the source's. */
static int finish_batch(struct rereading *rereading, struct dd_error *err)
{
    if (read_side(rereading, DD_TARGET, err) || read_side(rereading, DD_SOURCE, err) ||
        visit_bins(rereading, err))
        return -1;
    key_list_free(&rereading->keys);
    spool_free(&rereading->spool);
    rereading->spool = spool_new(BINS);
    return 0;
}

static int add_to_batch(void *context, const char *key, const void *note, size_t size,
                        struct dd_error *err)
{
    struct rereading *rereading = context;
    const struct key_list *keys = &rereading->keys;
    if (want_key(rereading, key, note, size, err))
        return -1;
    const struct noted_keys so_far = {.count = (int64_t)keys->count,
                                      .key_bytes = keys->keys.length};
    return lookup_is_due(rereading->subject->scope, &so_far) ? finish_batch(rereading, err) : 0;
}

static void rereading_free(struct rereading *rereading)
{
    unload(rereading);
    free(rereading->loaded);
    free(rereading->filter);
    key_list_free(&rereading->keys);
    spool_free(&rereading->spool);
}

int reread_keys(const struct subject *subject, const struct reader *reader,
                const struct noted_keys *keys, key_rows_visitor *visit, void *context,
                struct dd_error *err)
{
    struct rereading rereading DD_CLEANUP(rereading_free) = {
        .subject = subject,
        .reader = reader,
        .visit = visit,
        .context = context,
        .keys.indexed = lookup_is_indexed(subject->scope),
        .filter = dd_alloc(FILTER_BITS / 8, 1),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .spool = spool_new(BINS),
    };
    if (noted_keys_each(keys, add_to_batch, &rereading, err))
        return -1;
    return rereading.keys.count ? finish_batch(&rereading, err) : 0;
}
