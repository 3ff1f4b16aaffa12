/* What a Parquet file says only in the Arrow schema that its writer left in the footer. */
#ifndef DD_DUCKDB_ARROW_H
#define DD_DUCKDB_ARROW_H

#include <stddef.h>

/* How many of the column's units make a second, if it is a duration; else 0. */
int arrow_duration(const unsigned char *schema, size_t length, const char *column);

#endif
