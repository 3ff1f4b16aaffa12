/* PostgreSQL's SQL, for version 13 and later. */
#ifndef DD_POSTGRES_DIALECT_H
#define DD_POSTGRES_DIALECT_H

#include "libcommon/connector/ddconnector.h"

extern const struct dd_dialect dd_postgres_dialect;
/* For a database whose encoding is not UTF-8. */
extern const struct dd_dialect dd_postgres_recoding_dialect;
/* For one that is SQL_ASCII, whose texts are whatever bytes their writers sent. */
extern const struct dd_dialect dd_postgres_bytes_dialect;

/*
 * Copies a phrase, if not NULL, with pg_catalog before every function whose name is in lower case.
 * Unqualified, a closer match of the arguments in any schema of the search_path would win.
 */
const char *pg_qualify(const char *phrase, char scratch[DD_SCRATCH_SIZE]);
/* The phrases that only a repair needs; NULL for any other. */
const char *pg_script_phrase(enum dd_phrase phrase);

#endif
