#include "libcommon/connector/mysql/dialect.h"

#include <stdio.h>

#include "libcommon/connector/mysql/unassigned.h"
#include "libcommon/core/memory.h"

#define WITHOUT_ZEROS(text) "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " text "))"
#define FULL_TIME "CONCAT(CAST($1 AS TIME(6)))"
#define FULL_TIMESTAMP "CONCAT(CAST($1 AS DATETIME(6)))"
#define TO_MILLISECONDS(full) WITHOUT_ZEROS("LEFT(" full ", LENGTH(" full ") - 3)")

static const char *text_of(const struct dd_column *column)
{
    if (column->unassigned)
        return MY_CHECKED_TEXT;
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        return column->variant == MY_PLAIN ? "CONCAT($1)" : "CONCAT($1 + 0)";
    case DD_TYPE_BINARY:
        return "LOWER(HEX($1))";
    case DD_TYPE_DATE:
        return "CONCAT($1)";
    case DD_TYPE_TIME:
    case DD_TYPE_TIMESTAMP:
        if (column->variant == MY_PLAIN)
            return column->scale ? WITHOUT_ZEROS("CONCAT($1)") : "CONCAT($1)";
        return column->type == DD_TYPE_TIME ? WITHOUT_ZEROS(FULL_TIME)
                                            : WITHOUT_ZEROS(FULL_TIMESTAMP);
    default:
        return column->variant == MY_BYTES ? "HEX($1)" : MY_CONVERTED;
    }
}

static const char *literal_for(const struct dd_column *column)
{
    if (column->variant == MY_UNLIKE || !dd_is_scalar(column->type) ||
        column->type == DD_TYPE_FLOAT || column->type == DD_TYPE_TIME)
        return NULL;
    if (column->type == DD_TYPE_DATE || column->type == DD_TYPE_TIMESTAMP)
        return "CAST($1 AS DATETIME(6))";
    return column->type == DD_TYPE_BINARY ? "UNHEX($1)" : "$1";
}

static const char *sample_of(const struct dd_dialect *dialect, const struct dd_column *column)
{
    static const char *const samples[] = {
        [DD_TYPE_INTEGER] = "CAST($1 AS SIGNED)", [DD_TYPE_DECIMAL] = "CAST($1 AS DECIMAL(30, 4))",
        [DD_TYPE_FLOAT] = "($1 + 0e0)",           [DD_TYPE_TEXT] = "$1",
        [DD_TYPE_BINARY] = "UNHEX($1)",           [DD_TYPE_DATE] = "CAST($1 AS DATE)",
        [DD_TYPE_TIME] = "CAST($1 AS TIME(6))",   [DD_TYPE_TIMESTAMP] = "CAST($1 AS DATETIME(6))",
    };
    if (column->zoned || column->scale > 6 || column->type >= DD_COUNT(samples))
        return NULL;
    /* A float of undeclared scale is asked for to hold NaN or an infinity, which none here can. */
    if (column->type == DD_TYPE_FLOAT &&
        (column->scale < 0 || (column->single && dialect == &dd_old_mysql_dialect)))
        return NULL;
    return column->single ? "CAST($1 AS FLOAT)" : samples[column->type];
}

/* Most values are sent as they print, which is all but canonical. A FLOAT prints only six digits.
 */
static const char *cell_of(const struct dd_column *column)
{
    if (column->type == DD_TYPE_FLOAT)
        return "($1 * 1e0)";
    if ((column->variant == MY_PLAIN && !column->unassigned) || column->type == DD_TYPE_BINARY ||
        column->type == DD_TYPE_SPATIAL)
        return "$1";
    return text_of(column);
}

/* Against a quoted number, a DECIMAL would be compared as a double and a BIT as its bytes. */
static const char *constant_of(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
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
    case DD_TYPE_JSON:
        return "CAST($1 AS JSON)";
    default:
        return column->variant == MY_BYTES ? "UNHEX($1)" : "$1";
    }
}

static const char *identical(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    if (column->unassigned) {
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "(CAST(%s AS BINARY) = CAST($2 AS BINARY))",
                       MY_CHECKED_TEXT);
        return scratch;
    }
    if (column->type == DD_TYPE_TEXT)
        return "(CAST(CONVERT($1 USING utf8mb4) AS BINARY) = CAST($2 AS BINARY))";
    if (column->type == DD_TYPE_FLOAT)
        return "($1 * 1e0 = $2)";
    if (column->variant == MY_BYTES)
        return "(HEX($1) = HEX($2))";
    return column->type == DD_TYPE_INTEGER ? "($1 + 0 = $2)" : "($1 = $2)";
}

#define DASHED(hex)                                                                                \
    "INSERT(INSERT(INSERT(INSERT(" hex ", 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"

/*
 * A text with a dash and no capital is either canonical already or no UUID. The pattern has no $,
 * which would also match before a final newline.
 */
static const char uuid_text[] =
    "(CASE WHEN $2 LIKE '________-%' AND CAST(LOWER($2) AS BINARY) = CAST($2 AS BINARY) THEN $1"
    " WHEN (LENGTH($1) = 32 OR LENGTH($1) = 36 AND $1 LIKE '________-____-____-____-____________')"
    " AND LENGTH(REPLACE($1, '-', '')) = 32 AND CHAR_LENGTH($1) = LENGTH($1)"
    " AND $1 NOT REGEXP '[^0-9a-fA-F-]' THEN LOWER(" DASHED(
        "REPLACE($1, '-', '')") ") ELSE $1 END)";

/*
 * There is no way to read a double's bits, so they are computed. The nearest power of two leaves
 * a ratio on either side of 1, and the ratios below 1 lie twice as densely.
 */
#define TWOS "GREATEST(-1022, LEAST(1023, ROUND(LOG2(ABS($1)))))"
#define TENS "GREATEST(-307, FLOOR(LOG10(ABS($1))))"

/*
 * GROUP_CONCAT cuts its text at either of two limits, and skips NULLs. So chance goes into a text
 * that comes near a limit, and takes the place of a NULL. Sorting would cost more than the hash
 * saves, and a range of the primary key is read in order anyway.
 */
static const char joined_hash[] =
    "CAST(CONV(LEFT(SHA2(INSERT(CAST(GROUP_CONCAT(IFNULL($1, RAND()) SEPARATOR '|') AS BINARY),"
    " GREATEST(LEAST(@@group_concat_max_len, @@max_allowed_packet), 65) - 64, 36,"
    " CAST(UUID() AS BINARY)), 256), 15), 16, 10) AS SIGNED)";

static const char *bare_text(const struct dd_column *column)
{
    if (column->variant != MY_PLAIN)
        return NULL;
    if (column->type == DD_TYPE_TEXT)
        return column->last_character || column->unassigned ? NULL : "$1";
    if (column->type != DD_TYPE_INTEGER && column->type != DD_TYPE_DECIMAL &&
        column->type != DD_TYPE_DATE && (column->type != DD_TYPE_TIMESTAMP || column->scale))
        return NULL;
    return column->not_null ? "$1" : "IFNULL($1, '')";
}

static const char *const fixed_phrases[] = {
    [DD_SQL_MIDNIGHT_TEXT] = "CONCAT($1, ' 00:00:00')",
    [DD_SQL_TRUTH_TEXT] = "CONCAT($1 + 0 <> 0)",
    /* February 30 would count as a day in March, but sort before it. */
    [DD_SQL_EPOCH] =
        ("IF(MONTH($1) = 0 OR DAY($1) = 0 OR (DAY($1) > 28 AND DAY($1) > DAY(LAST_DAY($1))), NULL,"
         " TIMESTAMPDIFF(SECOND, TIMESTAMP '1970-01-01 00:00:00', $1))"),
    [DD_SQL_DOUBLE_BITS] =
        ("IF($1 = 0, '0', CONCAT(SIGN($1) * (CAST(" TWOS " + 1023 AS SIGNED) * 4503599627370496"
         " + CAST((ABS($1) / POW(2, " TWOS ") - 1) * 4503599627370496e0"
         " * IF(ABS($1) < POW(2, " TWOS ") AND " TWOS " > -1022, 2, 1) AS SIGNED))))"),
    [DD_SQL_DOUBLE_DIGITS] =
        ("IF($1 = 0, '0', CONCAT(SIGN($1) * (CAST(" TENS " + 307 AS SIGNED) * 9 * $2"
         " + CAST(FLOOR(ABS($1) / POW(10, " TENS ") * $2 + 0.500001e0) AS SIGNED))))"),
    [DD_SQL_TRIM_ZEROS] = (WITHOUT_ZEROS("$1")),
    [DD_SQL_DIGITS] = "LENGTH(TRIM(BOTH '0' FROM REPLACE(REPLACE($1, '-', ''), '.', '')))",
    [DD_SQL_TRIM_SPACES] = "RTRIM($1)",
    [DD_SQL_LOWER] = "LOWER($1)",
    [DD_SQL_EMPTY_AS_NULL] = "IF(LENGTH($1) = 0, NULL, $1)",
    [DD_SQL_ZERO_DATE_AS_NULL] = "IF(LOCATE('-00', $1) > 0, NULL, $1)",
    [DD_SQL_LENGTH] = "IFNULL(LENGTH($1), -1)",
    [DD_SQL_HEX] = "LOWER(HEX($1))",
    [DD_SQL_BYTE_ORDER] = "CAST($1 AS BINARY)",
    [DD_SQL_HASH] = "CAST(CONV(LEFT(SHA2($1, 256), 15), 16, 10) AS SIGNED)",
    [DD_SQL_JOIN] = "CONCAT_WS('|', $1)",
    /* SUM would skip a NULL hash; this makes the sum negative instead, and so NULL. */
    [DD_SQL_SUM] = "NULLIF(GREATEST(SUM(IFNULL($1, -1000000000000000000000000000000000)), -1), -1)",
    [DD_SQL_JOINED_HASH] = joined_hash,
    [DD_SQL_QUOTIENT] = "($1 DIV $2)",
    [DD_SQL_MOMENT] = "CAST($1 AS DATETIME(6))",
    [DD_SQL_CREATE_INDEX] = "CREATE INDEX dd_timestamp ON $1 ($2) ALGORITHM=INPLACE LOCK=NONE",
    [DD_SQL_EVERY_COLUMN] = "SELECT * FROM $1 LIMIT 0",
    [DD_SQL_ANALYZE] = "ANALYZE TABLE $1",
    [DD_SQL_UNHEX] = "_utf8mb4 X$1",
};

static const char *phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                             const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_SQL_WHOLE_TABLE: /* SELECT * passes over an INVISIBLE column, which MariaDB checks */
        return dialect == &dd_mysql_dialect ? "SHOW CREATE TABLE $1" : NULL;
    case DD_SQL_CELL:
        return cell_of(column);
    case DD_SQL_PORTABLE_TEXT:
        return column->type == DD_TYPE_SPATIAL ? "LOWER(HEX($1))" : NULL;
    case DD_SQL_CONSTANT:
        return constant_of(column, scratch);
    case DD_SQL_IDENTICAL:
        return identical(column, scratch);
    case DD_SQL_TEXT:
        return text_of(column);
    case DD_SQL_MILLIS_TEXT:
        return column->type == DD_TYPE_TIME ? TO_MILLISECONDS(FULL_TIME)
                                            : TO_MILLISECONDS(FULL_TIMESTAMP);
    case DD_SQL_DOUBLE: /* from text, since a DECIMAL's own conversion can round the wrong way */
        return column->type == DD_TYPE_FLOAT ? "($1 * 1e0)" : "(CONCAT($1 + 0) + 0e0)";
    case DD_SQL_UUID_TEXT: /* The text of bytes is their hex. */
        if (column->type != DD_TYPE_BINARY)
            return uuid_text;
        return column->length == 16 ? DASHED("$1") : "IF(LENGTH($1) = 32, " DASHED("$1") ", $1)";
    case DD_SQL_UUID_HEAD: /* MariaDB's own UUID sorts by its last bytes. */
        return column->type == DD_TYPE_BINARY && column->length == 16
                   ? "CAST(CONV(LEFT(HEX($1), 15), 16, 10) AS SIGNED)"
                   : NULL;
    case DD_SQL_BARE_TEXT:
        return bare_text(column);
    case DD_SQL_LITERAL:
        return literal_for(column);
    case DD_SQL_SAMPLE:
        return sample_of(dialect, column);
    default:
        if (phrase < DD_COUNT(fixed_phrases) && fixed_phrases[phrase])
            return fixed_phrases[phrase];
        return my_script_phrase(dialect, phrase);
    }
}

const struct dd_dialect dd_mysql_dialect = {
    .folding = DD_FOLD_NONE,
    .name_limit = 64,
    .phrase = phrase_of,
};

const struct dd_dialect dd_old_mysql_dialect = {
    .folding = DD_FOLD_NONE,
    .name_limit = 64,
    .phrase = phrase_of,
};

const struct dd_dialect dd_mariadb_dialect = {
    .folding = DD_FOLD_NONE,
    .name_limit = 64,
    .phrase = phrase_of,
};
