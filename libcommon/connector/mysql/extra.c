/* The extension's phrases. */
#include <stdio.h>

#include "libcommon/connector/mysql/dialect.h"

/* Most values are sent as they print, which is all but canonical. A FLOAT prints only six digits.
 */
static const char *cell_of(const struct dd_dialect *dialect, const struct dd_column *column,
                           const struct dd_detail *detail, char scratch[DD_SCRATCH_SIZE])
{
    if (column->type == DD_TYPE_FLOAT)
        return "($1 * 1e0)";
    if (column->variant == MY_PLAIN || column->type == DD_TYPE_BINARY ||
        detail->kind == DD_KIND_SPATIAL)
        return "$1";
    return dialect->phrase(DD_SQL_TEXT, column, scratch);
}

/* Against a quoted number, a DECIMAL would be compared as a double and a BIT as its bytes. */
static const char *constant_of(const struct dd_column *column, const struct dd_detail *detail,
                               char scratch[DD_SCRATCH_SIZE])
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "CAST($1 AS DECIMAL(65, %d))", column->scale);
        return scratch;
    case DD_TYPE_FLOAT:
        return "($1 + 0e0)";
    case DD_TYPE_BINARY:
        return "UNHEX($1)";
    case DD_TYPE_OTHER:
        if (column->variant == MY_BYTES)
            return "UNHEX($1)";
        return detail->kind == DD_KIND_JSON ? "CAST($1 AS JSON)" : "$1";
    default:
        return "$1";
    }
}

static const char *identical(const struct dd_column *column)
{
    if (column->type == DD_TYPE_TEXT)
        return "(CAST(CONVERT($1 USING utf8mb4) AS BINARY) = CAST($2 AS BINARY))";
    if (column->type == DD_TYPE_FLOAT)
        return "($1 * 1e0 = $2)";
    if (column->variant == MY_BYTES)
        return "(HEX($1) = HEX($2))";
    return column->type == DD_TYPE_INTEGER ? "($1 + 0 = $2)" : "($1 = $2)";
}

/* The pattern has no $, which would also match before a final newline. */
static const char uuid_text[] =
    "IF((LENGTH($1) = 32 OR LENGTH($1) = 36 AND $1 LIKE '________-____-____-____-____________')"
    " AND LENGTH(REPLACE($1, '-', '')) = 32 AND CHAR_LENGTH($1) = LENGTH($1)"
    " AND $1 NOT REGEXP '[^0-9a-fA-F-]',"
    " LOWER(INSERT(INSERT(INSERT(INSERT(REPLACE($1, '-', ''), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')), $1)";

static const char preamble[] =
    "SET NAMES utf8mb4; SET time_zone = '+00:00',"
    " sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO';";

const char *my_extra_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                            const struct dd_column *column, const struct dd_detail *detail,
                            char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_EXTRA_CELL:
        return cell_of(dialect, column, detail, scratch);
    case DD_EXTRA_TEXT:
        return detail->kind == DD_KIND_SPATIAL ? "LOWER(HEX($1))" : NULL;
    case DD_EXTRA_UUID_TEXT:
        return uuid_text;
    case DD_EXTRA_PREAMBLE:
        return preamble;
    case DD_EXTRA_CONSTANT:
        return constant_of(column, detail, scratch);
    case DD_EXTRA_IDENTICAL:
        return identical(column);
    case DD_EXTRA_DELETE_SOME:
        return "DELETE FROM $1 WHERE $2 LIMIT $3";
    case DD_EXTRA_UNHEX:
        return "CONVERT(UNHEX($1) USING utf8mb4)";
    default:
        return my_extra_query(phrase);
    }
}
