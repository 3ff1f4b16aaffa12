/* DuckDB's SQL, for version 1.3 and later. */
#ifndef DD_DUCKDB_DIALECT_H
#define DD_DUCKDB_DIALECT_H

#include "ddconnector.h"

extern const struct dd_dialect duck_dialect, duck_parquet_dialect;

/* Values of dd_column.variant. */
enum duck_variant {
    DUCK_PLAIN,
    DUCK_ENUM,     /* reads as text, but neither compares nor sorts as text does */
    DUCK_FRACTION, /* a decimal with no room for a digit before the point */
    DUCK_OPAQUE,   /* equal values may be written differently, or unequal ones alike */
};

/* A quoted name or text, which the caller frees; NULL when out of memory. */
char *duck_enclose(const char *text, char quote);

/*
 * Fills in a zeroed column from its type as DESCRIBE gives it, which is overwritten and borrowed.
 * False when out of memory. Free the members either way.
 */
bool duck_read_type(char *type, struct dd_column *column);
void duck_free_members(const struct dd_column *column);

#endif
