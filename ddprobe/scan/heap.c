/*
 * A damaged index hides rows from every chunk that is read through it. So the table's pages are
 * counted too, which is cheap. If that gives another number, as it will on a busy table, each row
 * on them is looked up in the index. One statement sees both, so no change can confuse it.
 *
 * A part's rows may lie on any page. Each part therefore looks up the rows on its own share of the
 * pages, whichever part they belong to.
 */
#include "ddprobe/scan/heap.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ddprobe/scan/pass.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"

struct counting {
    const struct scope *scope;
    char *condition[DD_SIDES]; /* for the rows that count; NULL for all */
    int64_t rows[DD_SIDES];
    int64_t answers[DD_SIDES][CONNECTIONS_LIMIT];
};

static void counting_free(struct counting *counting)
{
    free(counting->condition[DD_SOURCE]);
    free(counting->condition[DD_TARGET]);
}

static void send_count(void *context, struct connection *connection, const struct chunk *chunk)
{
    struct counting *counting = context;
    const enum dd_side side = connection->side;
    const struct wording wording = {
        .scope = counting->scope, .side = side, .session = connection->session};
    const struct selection selection = {
        .in_window = !counting->condition[side], .chunk = chunk, .also = counting->condition[side]};
    selection_send_count(&wording, &selection, connection->session,
                         &counting->answers[side][connection->number]);
}

static int add_count(void *context, struct connection *connection, const struct chunk *chunk,
                     struct chunk_outcome outcome, struct dd_error *err)
{
    (void)chunk;
    (void)outcome;
    struct counting *counting = context;
    const int64_t rows = counting->answers[connection->side][connection->number];
    counting->rows[connection->side] += rows;
    return rows < 0 ? dd_fail(err, "%s: a count had no answer", connection->session->label) : 0;
}

static void forget_count(void *context, enum dd_side side)
{
    struct counting *counting = context;
    counting->rows[side] = 0;
}

/* A look-up is quick only through columns that tell rows apart. */
static bool can_check(const struct scope *scope, const struct cut *cut, enum dd_side side)
{
    const struct scope_side *own = &scope->side[side];
    if (!cut->column_count || own->table->partitions > 1 ||
        !dd_sql_has(own->session->dialect, DD_SQL_NOT_INDEXED, NULL))
        return false;
    json_auto_t *names = json_array();
    for (size_t i = 0; i < cut->column_count; i++)
        dd_json_append(names, dd_json_string(cut->columns[i]->name));
    bool has_key = scope->pairing->key_count && !scope->pairing->key_is_row;
    for (size_t i = 0; i < scope->pairing->key_count; i++)
        has_key &= dd_json_contains(names, scope->fields[i].side[side].column->name);
    return has_key || dd_table_is_unique_on(own->table, names);
}

static char *not_indexed(const struct scope_side *side, const struct cut *cut)
{
    dd_auto_buf same = {0};
    struct dd_buf sql = {0};
    for (size_t i = 0; i < cut->column_count; i++) {
        dd_auto_free char *name = dd_sql_name(side->session, cut->columns[i]->name);
        dd_buf_separate(&same, " AND ");
        dd_buf_addf(&same, "dd_indexed.%s = %s.%s", name, side->table->sql, name);
        dd_buf_addf(&sql, "%s IS NOT NULL AND ", name);
    }
    dd_auto_free char *absent =
        dd_sql(side->session->dialect, DD_SQL_NOT_INDEXED, NULL, side->table->sql, same.data);
    dd_buf_add(&sql, absent);
    return sql.data;
}

int heap_check(const struct reader *reader, const struct scan *scan, struct dd_error *err)
{
    const struct scope *scope = reader->scope;
    struct counting counting DD_CLEANUP(counting_free) = {.scope = scope};
    struct pass pass = {.pages = scope->part.name ? &scope->part.pages : &(struct share){0, 1},
                        .send = send_count,
                        .finish = add_count,
                        .forget = forget_count,
                        .context = &counting};
    for (enum dd_side side = 0; side < DD_SIDES; side++)
        pass.sides[side] = !scope_is_windowed(scope) && can_check(scope, &scan->cuts[side], side);
    if (!scope->part.name && pass_run(reader, &pass, err))
        return -1;

    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        pass.sides[side] &= scope->part.name || counting.rows[side] != scan->totals[side].all.rows;
        counting.rows[side] = 0;
        if (pass.sides[side])
            counting.condition[side] = not_indexed(&scope->side[side], &scan->cuts[side]);
    }
    if (pass_run(reader, &pass, err))
        return -1;
    for (enum dd_side side = 0; side < DD_SIDES; side++) {
        if (!counting.rows[side])
            continue;
        dd_hint(err, "the index is damaged: rebuild it");
        return dd_fail(err, "%s: the index of %s on %s lacks %" PRId64 " of its rows",
                       scope->side[side].session->label, scope->side[side].table->sql,
                       scan->cuts[side].columns[0]->name, counting.rows[side]);
    }
    return 0;
}
