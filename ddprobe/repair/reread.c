/*
 * Each side is asked once for a batch of keys, and without an index all keys are one batch. A
 * grouper brings each key's rows together. A packed row is its hidings and then its cells.
 */
#include "ddprobe/repair/reread.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/repair/values.h"
#include "ddprobe/scan/grouper.h"
#include "ddprobe/scan/pass.h"
#include "libcommon/connector/sql.h"

/* A key's distinct rows are kept one after another, each of these before its packed bytes. */
struct packed {
    size_t length;
    int64_t copies;
};

struct rereading {
    const struct subject *subject;
    const struct reader *reader;
    key_rows_visitor *visit;
    void *context;

    struct key_list keys;
    enum dd_side side; /* the one being read */
    struct grouper *grouper;
};

static void pack_cell(struct dd_buf *out, const struct dd_cell *cell)
{
    const bool is_long = dd_cell_has_bytes(cell);
    const int64_t number = is_long ? (int64_t)cell->length : cell->integer;
    dd_buf_add_char(out, (char)cell->type);
    if (cell->type != DD_TYPE_NULL)
        dd_buf_add_bytes(out, &number, sizeof number);
    if (is_long && cell->length)
        dd_buf_add_bytes(out, cell->bytes, cell->length);
}

static struct dd_cell unpack_cell(const char **at)
{
    struct dd_cell cell = {.type = (enum dd_type) * (*at)++};
    if (cell.type == DD_TYPE_NULL)
        return cell;
    memcpy(&cell.integer, *at, sizeof cell.integer);
    *at += sizeof cell.integer;
    if (dd_cell_has_bytes(&cell)) {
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

void stored_row_pack(struct dd_buf *out, const struct subject *subject, unsigned hidden,
                     const struct dd_cell *cells)
{
    dd_buf_add_char(out, (char)hidden);
    for (size_t i = 0; i < subject->count; i++)
        pack_cell(out, &cells[i]);
}

struct stored_row stored_row_unpack(const struct subject *subject, enum dd_side side,
                                    const char *packed)
{
    const char *at = packed;
    struct stored_row row = {.hidden = (unsigned char)*at++,
                             .cells = dd_alloc(subject->count, sizeof *row.cells)};
    for (size_t i = 0; i < subject->count; i++)
        row.cells[i] = unpack_cell(&at);
    row.wires = wires_of(subject, side, row.cells, subject->count);
    return row;
}

void stored_row_free(const struct subject *subject, struct stored_row *row)
{
    free(row->cells);
    free_wires(row->wires, subject->count);
}

static int take_row(void *context, const struct dd_cell *cells, struct dd_error *err)
{
    struct rereading *rereading = context;
    const struct subject *subject = rereading->subject;
    const size_t key_count = subject->scope->pairing->key_count;
    dd_auto_buf key = {0};
    char **wires = wires_of(subject, rereading->side, cells, key_count);
    key_join(&key, (const char *const *)wires, key_count);
    free_wires(wires, key_count);
    if (!grouper_wants(rereading->grouper, key.data))
        return 0;
    if (cells[subject->count].type != DD_TYPE_INTEGER)
        return dd_fail(err, "the connector gave no number for a CASE");

    dd_auto_buf record = {0};
    stored_row_pack(&record, subject, (unsigned)cells[subject->count].integer, cells);
    return grouper_add(rereading->grouper, key.data, rereading->side, record.data, record.length,
                       err);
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
    dd_auto_free enum dd_type *types = dd_alloc(subject->count + 1, sizeof *types);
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
    types[subject->count] = DD_TYPE_INTEGER;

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

static void fold_row(void *context, enum dd_side side, struct dd_buf *kept, const char *record,
                     size_t length)
{
    (void)context;
    (void)side;
    struct packed packed;
    for (size_t at = 0; at < kept->length; at += sizeof packed + packed.length) {
        memcpy(&packed, kept->data + at, sizeof packed);
        if (packed.length == length &&
            memcmp(kept->data + at + sizeof packed, record, length) == 0) {
            packed.copies++;
            memcpy(kept->data + at, &packed, sizeof packed);
            return;
        }
    }
    dd_buf_add_bytes(kept, &(struct packed){length, 1}, sizeof packed);
    dd_buf_add_bytes(kept, record, length);
}

static int visit_key(void *context, const struct group *group, struct dd_error *err)
{
    const struct rereading *rereading = context;
    const struct subject *subject = rereading->subject;
    struct key_rows rows = {.key = group->key, .note = group->note};
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        const struct dd_buf *kept = &group->kept[side];
        rows.rows[side] = dd_alloc(kept->length / sizeof(struct packed), sizeof *rows.rows[side]);
        struct packed packed;
        for (size_t at = 0; at < kept->length; at += sizeof packed + packed.length) {
            memcpy(&packed, kept->data + at, sizeof packed);
            struct stored_row *row = &rows.rows[side][rows.count[side]++];
            *row = stored_row_unpack(subject, side, kept->data + at + sizeof packed);
            row->copies = packed.copies;
        }
    }
    const int failed = rereading->visit(rereading->context, &rows, err);
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        for (size_t i = 0; i < rows.count[side]; i++)
            stored_row_free(subject, &rows.rows[side][i]);
        free(rows.rows[side]);
    }
    return failed;
}

/* The target goes first, so that no value is written over one that is newer than the source's. */
static int finish_batch(struct rereading *rereading, struct dd_error *err)
{
    const struct grouping grouping = {fold_row, visit_key, rereading,
                                      rereading->reader->connections, .sorted = true};
    if (read_side(rereading, DD_TARGET, err) || read_side(rereading, DD_SOURCE, err) ||
        grouper_each(rereading->grouper, &grouping, err))
        return -1;
    key_list_free(&rereading->keys);
    grouper_free(&rereading->grouper);
    rereading->grouper = grouper_new();
    return 0;
}

static int add_to_batch(void *context, const char *key, const void *note, size_t size,
                        struct dd_error *err)
{
    struct rereading *rereading = context;
    struct key_list *keys = &rereading->keys;
    key_list_add(keys, key);
    if (grouper_note(rereading->grouper, key, note, size, err))
        return -1;
    const struct noted_keys so_far = {.count = (int64_t)keys->count,
                                      .key_bytes = keys->keys.length};
    return lookup_is_due(rereading->subject->scope, &so_far) ? finish_batch(rereading, err) : 0;
}

static void rereading_free(struct rereading *rereading)
{
    key_list_free(&rereading->keys);
    grouper_free(&rereading->grouper);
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
        .grouper = grouper_new(),
    };
    if (noted_keys_each(keys, add_to_batch, &rereading, err))
        return -1;
    return rereading.keys.count ? finish_batch(&rereading, err) : 0;
}
