/* The SQL of MySQL 5.7 and later, and of MariaDB 10.6 and later. */
#ifndef DD_MYSQL_DIALECT_H
#define DD_MYSQL_DIALECT_H

#include "libcommon/connector/ddconnector.h"

extern const struct dd_dialect dd_mysql_dialect;
extern const struct dd_dialect dd_old_mysql_dialect; /* before 8.0.17 */
extern const struct dd_dialect dd_mariadb_dialect;

/* Values of dd_column.variant. */
enum mysql_variant {
    MY_PLAIN,
    MY_UNLIKE, /* prints, compares or sorts unlike its kind: BIT, YEAR, ENUM, rare charsets */
    MY_LOOSE, /* may print more or fewer digits than it declares: ZEROFILL, and any view's column */
    MY_BYTES, /* geometry and the like */
};

/* The cells of a row that describes a column. */
enum {
    MY_CELL_NAME,
    MY_CELL_TYPE,
    MY_CELL_DECLARED,
    MY_CELL_SCALE,
    MY_CELL_NULLABLE,
    MY_CELL_CHARSET,
    MY_CELL_TABLE_TYPE,
    MY_CELL_LENGTH,
    MY_CELL_EXTRA,
    MY_CELL_IS_JSON,
    MY_CELL_NO_DEFAULT,
    MY_CELL_COUNT,
};

/* Fills in a zeroed structure, which borrows from `cells`; -1 rejects. */
int my_read_column(const char *const *cells, size_t count, struct dd_column *column);
/* The phrases that only a repair needs; NULL for any other. */
const char *my_script_phrase(const struct dd_dialect *dialect, enum dd_phrase phrase);

#endif
