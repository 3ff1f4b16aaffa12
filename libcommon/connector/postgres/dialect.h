/* PostgreSQL's SQL, for version 13 and later. */
#ifndef DD_POSTGRES_DIALECT_H
#define DD_POSTGRES_DIALECT_H

#include "libcommon/connector/ddconnector.h"

extern const struct dd_dialect dd_postgres_dialect;
/* For a database whose encoding is not UTF-8. */
extern const struct dd_dialect dd_postgres_recoding_dialect;

/* Values of dd_column.variant. */
enum postgres_variant {
    PG_PLAIN,
    PG_LABEL, /* reads as text, but neither compares nor sorts as text does */
    PG_BIT,
    PG_MONEY,
    PG_JSON,
    PG_OPAQUE, /* equal values may be written differently */
};

/* The catalog queries; NULL for any other phrase. */
const char *dd_postgres_catalog_query(enum dd_phrase phrase);
int dd_postgres_read_column(const char *const *cells, size_t count, struct dd_column *column);

#endif
