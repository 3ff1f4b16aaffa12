/* DuckDB's SQL, for version 1.3 and later. */
#ifndef DD_DUCKDB_DIALECT_H
#define DD_DUCKDB_DIALECT_H

#include "ddconnector.h"

extern const struct dd_dialect duck_dialect, duck_parquet_dialect;

/* Values of dd_column.variant. A list's dd_detail.variant is how deeply it is nested. */
enum duck_variant {
    DUCK_PLAIN,
    DUCK_ENUM,     /* reads as text, but neither compares nor sorts as text does */
    DUCK_FRACTION, /* a decimal with no room for a digit before the point */
    DUCK_OPAQUE,   /* equal values may be written differently, or unequal ones alike */
};

/* Keeps one more digit of a fraction than `inner`, less its trailing zeros. A cast would round. */
#define DUCK_CUT(text, inner)                                                                      \
    "regexp_replace(" text ", '(?:([.]\\d{0," inner "}[1-9])|[.])\\d*', '\\1')"

/* dialect.c: the phrases of ABI 1. */
bool duck_has_nanoseconds(const struct dd_column *column);
const char *duck_text_of(const struct dd_column *column);
/* A quoted name or text, which the caller frees; NULL when out of memory. */
char *duck_enclose(const char *text, char quote);

/* extra.c: the phrases of the extension. */
const char *duck_extra_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                              const struct dd_column *column, const struct dd_detail *detail,
                              char scratch[DD_SCRATCH_SIZE]);

/* catalog.c: the queries, NULL for any other phrase, and the readers of their rows. */
const char *duck_catalog_query(enum dd_phrase phrase);
const char *duck_extra_query(enum dd_extra phrase);
int duck_read_column(const char *const *cells, size_t count, struct dd_column *column);
int duck_read_detail(const char *const *cells, size_t count, const struct dd_column *column,
                     struct dd_detail *detail);
int duck_read_index(const char *const *cells, size_t count, struct dd_index_part *part);

#endif
