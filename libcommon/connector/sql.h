/* Wording SQL in a session's dialect. Every function returns text that the caller frees. */
#ifndef DD_SQL_H
#define DD_SQL_H

#include "libcommon/connector/session.h"

/* Quoting needs a connected session that is not busy. */
char *dd_sql_name(const struct dd_session *session, const char *name);
char *dd_sql_text(const struct dd_session *session, const char *text);

/* The phrase with its arguments put in, or NULL if the dialect lacks it. `column` may be NULL. */
#define dd_sql(dialect, phrase, column, ...)                                                       \
    dd_sql_expand(dialect, phrase, column, (const char *const[4]){__VA_ARGS__})
char *dd_sql_expand(const struct dd_dialect *dialect, enum dd_phrase phrase,
                    const struct dd_column *column, const char *const arguments[4]);
bool dd_sql_has(const struct dd_dialect *dialect, enum dd_phrase phrase,
                const struct dd_column *column);

/* What a query without `types` selects for `value`, as dd_cells_from_row() reads it; or NULL. */
char *dd_sql_cell_as_text(const struct dd_session *session, const struct dd_column *column,
                          const char *value);

#endif
