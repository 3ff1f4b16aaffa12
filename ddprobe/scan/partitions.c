#include "ddprobe/scan/partitions.h"

#include "ddprobe/scan/axis.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/text.h"

enum {
    FEW_PARTITIONS = 100,
    SLICE_LOCKS = 128, /* one for each table and each index */
};

struct listing {
    struct scope_side *side;
    const struct dd_column *column;
    bool unusable;
};

/* They come in order, so one that was heard before a blip is not taken again. */
static int take_partition(void *context, const char *const *cells, struct dd_error *err)
{
    (void)err;
    struct listing *listing = context;
    struct scope_side *side = listing->side;
    struct partition partition = {0};
    listing->column = cells[0] ? dd_table_column(side->table, cells[0]) : NULL;
    listing->unusable |= !listing->column || !dd_text_integer(cells[1], &partition.from) ||
                         !dd_text_integer(cells[2], &partition.tables);
    const size_t count = side->partition_count;
    if (count && partition.from <= side->partitions[count - 1].from)
        return 0;
    if (!(count & (count - 1))) /* it is 0 or a power of two */
        side->partitions = dd_resize(side->partitions, 2 * count + 1, sizeof partition);
    side->partitions[side->partition_count++] = partition;
    return 0;
}

int partitions_read(struct scope *scope, enum dd_side side, struct dd_session *session,
                    struct dd_error *err)
{
    struct scope_side *own = &scope->side[side];
    if (own->table->partitions <= FEW_PARTITIONS)
        return 0;
    dd_auto_free char *name = dd_sql_text(session, own->table->sql);
    dd_auto_free char *sql = dd_sql(session->dialect, DD_SQL_PARTITIONS, NULL, name);
    struct listing listing = {.side = own};
    const struct dd_query query = {
        .sql = sql, .width = 3, .handle = take_partition, .context = &listing, .repeatable = true};
    if (sql && dd_session_run(session, &query, err))
        return -1;
    if (listing.unusable || !listing.column ||
        !axis_bind(&own->partitioned_by, side, session, listing.column))
        own->partition_count = 0;
    return 0;
}

bool partitions_go_by(const struct scope *scope, const struct field *field, enum dd_side side)
{
    const struct scope_side *own = &scope->side[side];
    return field && own->partition_count &&
           field->side[side].column == own->partitioned_by.side[side].column;
}

struct slice_range partitions_reached(const struct scope *scope, enum dd_side side, bool in_window)
{
    const struct scope_side *own = &scope->side[side];
    struct dd_part range = DD_WHOLE_TABLE;
    if (in_window && partitions_go_by(scope, scope->part.axis, side))
        range = scope->part.range;
    /* This only chooses where to cut, so a zone's offset does no harm. */
    if (in_window && scope_is_windowed(scope) && partitions_go_by(scope, scope->timestamp, side)) {
        const int64_t unit = scope->timestamp->rule.unit ? scope->timestamp->rule.unit : DD_SECOND;
        range.from = scope->start / unit;
        range.to = scope->end == DD_NO_INSTANT ? DD_OPEN_END : scope->end / unit + 1;
    }
    struct slice_range reached = {0};
    while (reached.first + 1 < own->partition_count &&
           own->partitions[reached.first + 1].from <= range.from)
        reached.first++;
    int64_t tables = 0;
    for (reached.end = reached.first;
         reached.end < own->partition_count && own->partitions[reached.end].from < range.to;
         reached.end++)
        tables += own->partitions[reached.end].tables;
    return tables > FEW_PARTITIONS ? reached : (struct slice_range){0};
}

bool partitions_are_many(const struct scope *scope, enum dd_side side)
{
    return partitions_reached(scope, side, true).end > 0;
}

char *partitions_take_slice(const struct wording *wording, struct slice_range *left, bool is_first,
                            int64_t *tables)
{
    const struct scope_side *own = &wording->scope->side[wording->side];
    const int64_t room = SLICE_LOCKS / (int64_t)(own->table->index_count + 1);
    const int64_t from = is_first ? DD_OPEN_START : own->partitions[left->first].from;
    *tables = 0;
    do
        *tables += own->partitions[left->first++].tables;
    while (left->first < left->end && *tables + own->partitions[left->first].tables <= room);
    return axis_range(wording, &own->partitioned_by, from,
                      left->first < left->end ? own->partitions[left->first].from : DD_OPEN_END);
}
