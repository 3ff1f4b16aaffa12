#include "libcommon/connector/sql.h"

#include <string.h>

#include "libcommon/core/buf.h"

char *dd_sql_name(const struct dd_session *session, const char *name)
{
    char *quoted = session->connector->driver.quote_name(dd_worker_link(session->worker), name);
    if (!quoted)
        dd_out_of_memory();
    return quoted;
}

char *dd_sql_text(const struct dd_session *session, const char *text)
{
    char *quoted = session->connector->driver.quote_text(dd_worker_link(session->worker), text);
    if (!quoted)
        dd_out_of_memory();
    return quoted;
}

static const struct dd_column no_column = {.name = "", .type = DD_TYPE_INTEGER};

bool dd_sql_has(const struct dd_dialect *dialect, enum dd_phrase phrase,
                const struct dd_column *column)
{
    char scratch[DD_SCRATCH_SIZE];
    return dialect->phrase(phrase, column ? column : &no_column, scratch) != NULL;
}

char *dd_sql_expand(const struct dd_dialect *dialect, enum dd_phrase phrase,
                    const struct dd_column *column, const char *const arguments[4])
{
    char scratch[DD_SCRATCH_SIZE];
    const char *at = dialect->phrase(phrase, column ? column : &no_column, scratch);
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
