#include "ddprobe/structure/remarks.h"

#include <stdlib.h>
#include <string.h>

#include "ddprobe/columns/value.h"
#include "libcommon/catalog/ask.h"
#include "libcommon/connector/sql.h"
#include "libcommon/core/json.h"
#include "libcommon/core/text.h"
#include "libcommon/settings/url.h"

static struct dd_session *session_of(const struct run *run, enum dd_side side)
{
    return run->connections->each[side].session;
}

/* Through an index the greatest value costs next to nothing, and otherwise a pass. */
static bool has_cheap_maximum(const struct dd_table *table, const struct dd_column *column)
{
    return column && column->type == DD_TYPE_INTEGER && dd_table_index(table, column->name);
}

static void add_if_behind(struct dd_buf *sentence, struct dd_session *session,
                          const struct dd_table *table, const char *column, const char *next)
{
    struct dd_error ignored = {0};
    dd_auto_free char *name = dd_sql_name(session, column);
    dd_auto_free char *sql = dd_format("SELECT MAX(%s) FROM %s", name, table->sql);
    dd_auto_free char *greatest = NULL;
    if (dd_session_row(session, sql, &greatest, 1, &ignored) || !greatest ||
        !value_is_decimal(greatest) || value_compare(DD_TYPE_DECIMAL, next, greatest) > 0)
        return;
    /* Notes reach the backend and alerts, so neither number is given: they are keys. */
    dd_buf_separate(sentence, " ");
    dd_buf_addf(sentence,
                "The target's sequence or auto-increment for %s is behind the column's "
                "greatest value; advance it before anything inserts there.",
                column);
}

char *remark_on_counters(const struct run *run)
{
    struct dd_session *session = session_of(run, DD_TARGET);
    const struct dd_table *table = &run->tables[DD_TARGET];
    bool may_have_one = false;
    for (size_t i = 0; i < table->column_count; i++)
        may_have_one |=
            !table->columns[i].no_default && has_cheap_maximum(table, &table->columns[i]);
    /* It matters before a cut-over. A scheduled run or a window must stay as cheap as it is. */
    if (!may_have_one || run->job->run_id || run->job->window_start != DD_NO_INSTANT ||
        run->job->window_end != DD_NO_INSTANT || session->traits & DD_BILLS_SCANS)
        return NULL;

    struct dd_error ignored = {0};
    struct dd_buf sentence = {0};
    json_auto_t *values = json_object();
    if (!session->worker || dd_ask_counters(session, table, values, &ignored))
        return NULL;
    const char *column = NULL;
    json_t *next = NULL;
    json_object_foreach(values, column, next)
        if (session->worker && has_cheap_maximum(table, dd_table_column(table, column)) &&
            value_is_decimal(dd_json_text(next, "next")))
            add_if_behind(&sentence, session, table, column, dd_json_text(next, "next"));
    return sentence.data;
}
