/* The SQL of MySQL 8 and later, and of MariaDB 10.6 and later. */
#ifndef DD_MYSQL_DIALECT_H
#define DD_MYSQL_DIALECT_H

#include "libcommon/connector/ddconnector.h"

extern const struct dd_dialect dd_mysql_dialect;
extern const struct dd_dialect dd_mariadb_dialect;

/* Values of dd_column.variant. */
enum mysql_variant {
    MY_PLAIN,
    MY_UNLIKE, /* prints, compares or sorts unlike its kind: BIT, YEAR, ENUM, rare charsets */
    MY_LOOSE, /* may print more or fewer digits than it declares: ZEROFILL, and any view's column */
    MY_BYTES, /* geometry and the like */
};

/* The three catalog queries; NULL for any other phrase. */
const char *dd_mysql_catalog_query(enum dd_phrase phrase, bool mariadb);
int dd_mysql_read_column(const char *const *cells, size_t count, struct dd_column *column);

#endif
