/* The small part of Snowflake's SQL that is used; ddtools-connections(7) lists it. */
#ifndef DD_SNOWFLAKE_DIALECT_H
#define DD_SNOWFLAKE_DIALECT_H

#include "libcommon/connector/ddconnector.h"

/* Unlike INFORMATION_SCHEMA, SHOW needs no warehouse. */
#define DD_SNOWFLAKE_SHOW_COLUMNS "SHOW COLUMNS IN "
#define DD_SNOWFLAKE_SHOW_KEYS "SHOW PRIMARY KEYS IN TABLE "

extern const struct dd_dialect dd_snowflake_dialect;

/* Values of dd_column.variant. */
enum snowflake_variant {
    SF_PLAIN,
    SF_LOCAL_ZONE, /* TIMESTAMP_LTZ */
};

int dd_snowflake_read_column(const char *const *cells, size_t count, struct dd_column *column);
int dd_snowflake_read_index(const char *const *cells, size_t count, struct dd_index_part *part);

/* The caller frees these. A text's SQL is ASCII, whatever it holds. */
char *dd_snowflake_quote_name(const char *name);
char *dd_snowflake_quote_text(const char *text);

#endif
