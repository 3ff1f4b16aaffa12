/* What PostgreSQL's types are to us, from the rows of columns.sql. */
#ifndef DD_POSTGRES_TYPES_H
#define DD_POSTGRES_TYPES_H

#include "libcommon/connector/ddconnector.h"

/* Values of dd_column.variant. */
enum postgres_variant {
    PG_PLAIN,
    PG_LABEL,  /* reads as text, but neither compares nor sorts as text does */
    PG_CITEXT, /* a text whose operators ignore case */
    PG_BIT,
    PG_MONEY,
    PG_JSONB,
    PG_JSON, /* kept as it was written, so it may hold what jsonb cannot */
    PG_POINT,
    PG_HUGE, /* a numeric that can be too large or too small for a double */
};

/* Fills in a zeroed column from a row of columns.sql. Free its members even after a -1. */
int pg_read_column(const char *const *cells, size_t count, struct dd_column *column);
void pg_free_members(struct dd_column *column);

#endif
