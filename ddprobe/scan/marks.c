#include "ddprobe/scan/marks.h"

#include "libcommon/connector/sql.h"

static const struct known_mark {
    const char *name;
    enum live_value live;
    bool overwritten; /* its loader sets it even if the source has a column of that name */
} known[MARKS_LIMIT] = {
    {.name = "_sdc_deleted_at", .live = LIVE_NULL, .overwritten = true}, /* Singer, PipelineWise */
    {.name = "_ab_cdc_deleted_at", .live = LIVE_NULL},                   /* Airbyte */
    {.name = "_fivetran_deleted", .live = LIVE_FALSE},
    {.name = "_fivetran_active", .live = LIVE_TRUE}, /* history mode */
    {.name = "_peerdb_is_deleted", .live = LIVE_FALSE},
    {.name = "__deleted", .live = LIVE_FALSE},          /* Debezium */
    {.name = "_dlt_valid_to", .live = LIVE_OPEN_ENDED}, /* dlt's scd2 */
    {.name = "_sling_deleted_at", .live = LIVE_NULL},
    {.name = "_sling_synced_op", .live = LIVE_UNLESS_D}, /* its change capture */
    {.name = "__artie_delete", .live = LIVE_FALSE},
};

/* Between two copies, both of which have the mark, it is a column like any other. */
static bool is_compared(const struct dd_definition *definition, const struct pairing *pairing,
                        const struct dd_column *column)
{
    for (size_t i = 0; i < pairing->compared_count; i++)
        if (pairing->pairs[i].column[DD_TARGET] == column)
            return definition->checks[DD_CHECK_CHECKSUM];
    return false;
}

static bool can_hold(const struct dd_column *column, enum live_value live)
{
    const enum dd_type type = column->type;
    if (live == LIVE_NULL || type == DD_TYPE_TEXT)
        return true;
    if (live == LIVE_OPEN_ENDED)
        return type == DD_TYPE_TIMESTAMP || type == DD_TYPE_DATE;
    return live != LIVE_UNLESS_D &&
           (type == DD_TYPE_BOOLEAN || type == DD_TYPE_INTEGER || type == DD_TYPE_DECIMAL);
}

struct marks marks_find(const struct dd_definition *definition, const struct pairing *pairing,
                        const struct dd_table tables[DD_SIDES])
{
    const struct dd_table *target = &tables[DD_TARGET];
    struct marks marks = {0};
    for (const struct known_mark *each = known; each < known + MARKS_LIMIT; each++) {
        const struct dd_column *column = dd_table_column(target, each->name);
        if (column && can_hold(column, each->live) &&
            (each->overwritten || !dd_table_column(&tables[DD_SOURCE], each->name)) &&
            !is_compared(definition, pairing, column))
            marks.each[marks.count++] = (struct mark){
                .column = column,
                .live = each->live,
                .in_words = column->type == DD_TYPE_TEXT || column->untyped,
            };
    }
    return marks;
}

static char *open_end(const struct mark *mark, const struct dd_session *session)
{
    /* Without the hyphen, SQLite would compare it as a number, which every text exceeds. */
    dd_auto_free char *year =
        dd_sql_text(session, mark->in_words ? "9999-" : "9999-01-01 00:00:00");
    if (mark->in_words)
        return dd_strdup(year);
    return dd_sql(session->dialect, DD_SQL_MOMENT, mark->column, year);
}

/* Not every engine has TRUE and FALSE, but each reads '1' and '0' as a boolean. */
char *mark_condition(const struct mark *mark, const struct dd_session *session)
{
    dd_auto_free char *name = dd_sql_name(session, mark->column->name);
    const enum dd_type type = mark->column->type;
    const bool is_true = mark->live == LIVE_TRUE;
    if (mark->live == LIVE_NULL)
        return dd_format(mark->in_words ? "COALESCE(%s, '') = ''" : "%s IS NULL", name);
    if (mark->live == LIVE_UNLESS_D)
        return dd_format("(%s IS NULL OR %s <> 'D')", name, name);
    if (mark->live == LIVE_OPEN_ENDED) {
        dd_auto_free char *end = open_end(mark, session);
        return dd_format("(%s IS NULL OR %s >= %s)", name, name, end);
    }
    if (mark->in_words)
        return dd_format("(%s IS NULL OR LOWER(%s) NOT IN (%s))", name, name,
                         is_true ? "'false', 'f', '0'" : "'true', 't', '1'");
    return dd_format("(%s IS NULL OR %s %s %s)", name, name, is_true ? "<>" : "=",
                     type == DD_TYPE_BOOLEAN ? "'0'" : "0");
}

char *mark_note(const struct mark *mark)
{
    static const char *const dead[] = {[LIVE_NULL] = "set",
                                       [LIVE_FALSE] = "true",
                                       [LIVE_TRUE] = "false",
                                       [LIVE_OPEN_ENDED] = "before the year 9999",
                                       [LIVE_UNLESS_D] = "D"};
    return dd_format("target rows whose %s is %s count as deleted", mark->column->name,
                     dead[mark->live]);
}
