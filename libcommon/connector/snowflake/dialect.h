/* The small part of Snowflake's SQL that is used. */
#ifndef DD_SNOWFLAKE_DIALECT_H
#define DD_SNOWFLAKE_DIALECT_H

#include "libcommon/connector/ddconnector.h"

/* The session's parameters under which names and constants mean what they say. */
#define DD_SNOWFLAKE_PLAIN_MEANINGS                                                                \
    "TIMEZONE = 'UTC', QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE, DATE_INPUT_FORMAT = 'AUTO',"        \
    " TIME_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO'"

extern const struct dd_dialect dd_snowflake_dialect;

/* Values of dd_column.variant. */
enum snowflake_variant {
    SF_PLAIN,
    SF_LOCAL_ZONE, /* TIMESTAMP_LTZ */
};

/* catalog.c. A column's row is from SHOW COLUMNS or from DESCRIBE RESULT. */
int dd_snowflake_read_column(const char *const *cells, size_t count, struct dd_column *column);
int dd_snowflake_read_index(const char *const *cells, size_t count, struct dd_index_part *part);

/* The caller frees these. A text's SQL is ASCII, whatever it holds. */
char *dd_snowflake_quote_name(const char *name);
char *dd_snowflake_quote_text(const char *text);

#endif
