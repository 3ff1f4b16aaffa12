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
 * From a column's name and type, and whether it is generated, is NOT NULL and has no default. It
 * fills in zeroed structures, which borrow from `cells`; -1 rejects.
 */
int duck_read_column(const char *const *cells, size_t count, struct dd_column *column,
                     struct dd_column *element);

#endif
