#include "libcommon/connector/sql.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/core/buf.h"
#include "libcommon/value/cell.h"

char *dd_sql_name(const struct dd_session *session, const char *name)
{
    char *quoted = session->connector->quote_name(dd_worker_link(session->worker), name);
    if (!quoted)
        dd_out_of_memory();
    return quoted;
}

char *dd_sql_text(const struct dd_session *session, const char *text)
{
    char *quoted = session->connector->quote_text(dd_worker_link(session->worker), text);
    if (!quoted)
        dd_out_of_memory();
    return quoted;
}

static const struct dd_column no_column = {.name = "", .type = DD_TYPE_INTEGER};

bool dd_sql_has(const struct dd_dialect *dialect, enum dd_phrase phrase,
                const struct dd_column *column)
{
    char scratch[DD_SCRATCH_SIZE];
    return dialect->phrase(dialect, phrase, column ? column : &no_column, scratch) != NULL;
}

static char *fill_in(const char *at, const char *const arguments[4])
{
    dd_auto_buf sql = {0};
    while (at && *at) {
        if (at[0] == '$' && at[1] >= '1' && at[1] <= '4') {
            if (!arguments[at[1] - '1'])
                return NULL;
            dd_buf_add(&sql, arguments[at[1] - '1']);
            at += 2;
        } else {
            size_t plain = 1 + strcspn(at + 1, "$");
            dd_buf_add_bytes(&sql, at, plain);
            at += plain;
        }
    }
    return at ? dd_buf_detach(&sql) : NULL;
}

char *dd_sql_expand(const struct dd_dialect *dialect, enum dd_phrase phrase,
                    const struct dd_column *column, const char *const arguments[4])
{
    char scratch[DD_SCRATCH_SIZE];
    return fill_in(dialect->phrase(dialect, phrase, column ? column : &no_column, scratch),
                   arguments);
}

char *dd_sql_cell_as_text(const struct dd_session *session, const struct dd_column *column,
                          const char *value)
{
    if (column->type == DD_TYPE_FLOAT) {
        dd_auto_free char *widened = dd_sql(session->dialect, DD_SQL_DOUBLE, column, value);
        return dd_sql(session->dialect, DD_SQL_DOUBLE_BITS, column, widened);
    }
    char *text = dd_sql(session->dialect, DD_SQL_PORTABLE_TEXT, column, value);
    if (!text)
        text = dd_sql(session->dialect, DD_SQL_TEXT, column, value);
    if (dd_cell_type_of(column) != DD_TYPE_TEXT)
        return text;
    char *hex = dd_sql(session->dialect, DD_SQL_HEX, column, text); /* a NUL would end it early */
    free(text);
    return hex;
}
