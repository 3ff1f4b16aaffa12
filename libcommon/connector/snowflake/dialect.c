#include "libcommon/connector/snowflake/dialect.h"

#include <stdio.h>
#include <string.h>

#include "libcommon/connector/odbc/words.h"
#include "libcommon/core/text.h"

#define WITHOUT_ZEROS(text) "RTRIM(RTRIM(" text ", '0'), '.')"
/* A year before 1 is printed without its era. */
#define WITH_ERA(text, value) "(" text " || IFF(YEAR(" value ") < 1, ' BC', ''))"
#define TIME_TEXT(digits) WITHOUT_ZEROS("TO_CHAR($1, 'HH24:MI:SS.FF" digits "')")
#define STAMP_TEXT(value, digits)                                                                  \
    WITH_ERA(WITHOUT_ZEROS("TO_CHAR(" value ", 'YYYY-MM-DD HH24:MI:SS.FF" digits "')"), value)
#define IN_UTC "CONVERT_TIMEZONE('UTC', $1)"

static const char *nanoseconds_text(const struct dd_column *column)
{
    if (column->type == DD_TYPE_TIME)
        return TIME_TEXT("9");
    return column->zoned ? STAMP_TEXT(IN_UTC, "9") : STAMP_TEXT("$1", "9");
}

static const char *microseconds_text(const struct dd_column *column)
{
    if (column->type == DD_TYPE_TIME)
        return TIME_TEXT("6");
    return column->zoned ? STAMP_TEXT(IN_UTC, "6") : STAMP_TEXT("$1", "6");
}

static const char *milliseconds_text(const struct dd_column *column)
{
    if (column->type == DD_TYPE_TIME)
        return TIME_TEXT("3");
    return column->zoned ? STAMP_TEXT(IN_UTC, "3") : STAMP_TEXT("$1", "3");
}

static const char *text_of(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        return "TO_CHAR($1)";
    case DD_TYPE_TEXT:
        return "COLLATE($1, '')";
    case DD_TYPE_UUID:
        return "LOWER(($1)::VARCHAR)";
    case DD_TYPE_BINARY:
        return "HEX_ENCODE($1, 0)";
    case DD_TYPE_BOOLEAN:
        return "(CASE WHEN $1 THEN '1' WHEN NOT $1 THEN '0' END)";
    case DD_TYPE_DATE:
        return WITH_ERA("TO_CHAR($1, 'YYYY-MM-DD')", "$1");
    case DD_TYPE_TIME:
    case DD_TYPE_TIMESTAMP:
        return nanoseconds_text(column);
    default: /* the order of an object's keys is unpredictable */
        return NULL;
    }
}

static const char *moment_for(const struct dd_column *column)
{
    if (!column->zoned)
        return "($1)::TIMESTAMP_NTZ";
    return column->variant == SF_LOCAL_ZONE ? "($1)::TIMESTAMP_LTZ" : "($1)::TIMESTAMP_TZ";
}

static const char *literal_for(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL: /* the other side's number may have more than 38 digits */
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "TRY_TO_NUMBER('$1', 38, %d)", column->scale);
        return scratch;
    case DD_TYPE_TEXT:
        return "$1";
    case DD_TYPE_UUID:
        return "($1)::UUID";
    case DD_TYPE_BINARY:
        return "TO_BINARY($1, 'HEX')";
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP: /* constants are made to the microsecond */
        return column->scale > 6 ? NULL : moment_for(column);
    default:
        return NULL;
    }
}

static const char *sample_of(const struct dd_column *column)
{
    static const char *const samples[] = {
        [DD_TYPE_INTEGER] = "($1)::NUMBER(38, 0)",
        [DD_TYPE_DECIMAL] = "($1)::NUMBER(30, 4)",
        [DD_TYPE_FLOAT] = "($1)::FLOAT",
        [DD_TYPE_TEXT] = "($1)::VARCHAR",
        [DD_TYPE_BINARY] = "TO_BINARY($1, 'HEX')",
        [DD_TYPE_BOOLEAN] = "($1)::BOOLEAN",
        [DD_TYPE_DATE] = "($1)::DATE",
        [DD_TYPE_TIME] = "($1)::TIME",
    };
    if (column->type == DD_TYPE_TIMESTAMP)
        return moment_for(column);
    return column->single || column->type >= DD_COUNT(samples) ? NULL : samples[column->type];
}

#define JSON_TEXT "TO_JSON(($1)::VARIANT)"
/* The driver passes bytes on whatever its locale and its own encoding are. */
#define AS_BYTES(text) "TO_BINARY(" text ", 'UTF-8')"

/*
 * These use as little SQL as they can, since a stream is what ddprobe falls back on when the SQL
 * for hashing fails its self-test. The driver gives timestamps in the session's zone, which is UTC.
 */
static const char *cell_of(const struct dd_column *column)
{
    if (column->type == DD_TYPE_JSON)
        return AS_BYTES(JSON_TEXT);
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
    case DD_TYPE_FLOAT:
    case DD_TYPE_BINARY:
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return "$1";
    case DD_TYPE_TEXT:
        return AS_BYTES("$1");
    case DD_TYPE_TIME: /* ODBC's times have no fraction */
        return "TO_CHAR($1, 'HH24:MI:SS.FF9')";
    default:
        return text_of(column);
    }
}

static const char *constant_for(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    if (column->type == DD_TYPE_JSON && dd_text_is(column->type_name, "MAP"))
        return NULL; /* its cast would have to spell out the types of its keys and values */
    if (column->type == DD_TYPE_JSON) {
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "PARSE_JSON($1)::%s", column->type_name);
        return scratch;
    }
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "($1)::NUMBER(38, %d)", column->scale);
        return scratch;
    case DD_TYPE_FLOAT:
        return "REPLACE($1, 'Infinity', 'inf')::FLOAT";
    case DD_TYPE_TEXT:
        return "$1";
    case DD_TYPE_BINARY:
        return "TO_BINARY($1, 'HEX')";
    case DD_TYPE_UUID:
    case DD_TYPE_BOOLEAN:
    case DD_TYPE_DATE:
    case DD_TYPE_TIME:
    case DD_TYPE_TIMESTAMP:
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "($1)::%s", column->type_name);
        return scratch;
    default:
        return NULL;
    }
}

/*
 * There is no way to read a double's bits, so they are computed. The nearest power of two leaves
 * a ratio on either side of 1, and the ratios below 1 lie twice as densely. The 52 bits become a
 * NUMBER in two halves, since a FLOAT is promised only 15 digits.
 *
 * Snowflake may evaluate a branch of a CASE that it does not take. So zero, which has no logarithm,
 * and infinity and NaN, which cannot be cast to NUMBER, become NULL before any arithmetic.
 */
#define SIZE "NULLIF(NULLIF(NULLIF(ABS($1), 0), 'inf'::FLOAT), 'NaN'::FLOAT)"
#define TWOS "GREATEST(-1022, LEAST(1023, ROUND(LOG(2, " SIZE "))))"
#define HALVES                                                                                     \
    "((ABS($1) / POWER(2, " TWOS ") - 1)"                                                          \
    " * IFF(ABS($1) < POWER(2, " TWOS ") AND " TWOS " > -1022, 134217728, 67108864))"
#define TENS "GREATEST(-307, FLOOR(LOG(10, " SIZE ")))"
#define WHOLE(value) "(" value ")::NUMBER(38, 0)"
#define TOKEN(infinity, magnitude)                                                                 \
    "(CASE WHEN $1 = 0 THEN '0' WHEN $1 = 'NaN'::FLOAT THEN 'NaN' ELSE IFF($1 < 0, '-', '')"       \
    " || IFF(ABS($1) = 'inf'::FLOAT, '" infinity "', TO_CHAR(" magnitude ")) END)"

/* clang-format off */
static const char double_bits[] = TOKEN("9218868437227405312",
    WHOLE(TWOS " + 1023") " * 4503599627370496"
    " + " WHOLE("FLOOR(" HALVES ")") " * 67108864"
    " + " WHOLE("(" HALVES " - FLOOR(" HALVES ")) * 67108864"));
static const char double_digits[] = TOKEN("Infinity",
    WHOLE(TENS " + 307") " * 9 * $2"
    " + " WHOLE("FLOOR(ABS($1) / POWER(10, " TENS ") * $2 + '0.500001'::FLOAT)"));
/* clang-format on */

static const char *const fixed_phrases[] = {
    [DD_SQL_MIDNIGHT_TEXT] = (WITH_ERA("TO_CHAR($1, 'YYYY-MM-DD') || ' 00:00:00'", "$1")),
    [DD_SQL_DOUBLE_BITS] = double_bits,
    [DD_SQL_DOUBLE_DIGITS] = double_digits,
    [DD_SQL_TRIM_ZEROS] = (WITHOUT_ZEROS("$1")),
    [DD_SQL_DIGITS] = "LENGTH(LTRIM(RTRIM(REPLACE($1, '.', ''), '0'), '-0'))",
    [DD_SQL_TRIM_SPACES] = "RTRIM($1, ' ')",
    [DD_SQL_LOWER] = "LOWER($1)",
    [DD_SQL_EMPTY_AS_NULL] = "NULLIF($1, '')",
    [DD_SQL_LENGTH] = "TO_CHAR(COALESCE(OCTET_LENGTH($1), -1))",
    [DD_SQL_HEX] = "HEX_ENCODE($1, 0)",
    [DD_SQL_BYTE_ORDER] = "COLLATE($1, 'utf8')",
    [DD_SQL_HASH] = "TO_NUMBER(LEFT(SHA2($1, 256), 15), 'XXXXXXXXXXXXXXX')",
    [DD_SQL_JOIN] = "CONCAT_WS('|', $1)",
    [DD_SQL_SUM] = "SUM($1)",
    /* Division rounds, so it is left nothing to round. */
    [DD_SQL_QUOTIENT] = (WHOLE("($1 - MOD($1, $2)) / $2")),
    [DD_SQL_UUID_TEXT] =
        ("IFF(REGEXP_LIKE($1, '[0-9a-fA-F]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-"
         "[0-9a-fA-F]{12}'), REGEXP_REPLACE(LOWER(REPLACE($1, '-', '')),"
         " '(.{8})(.{4})(.{4})(.{4})(.{12})', '\\\\1-\\\\2-\\\\3-\\\\4-\\\\5'), $1)"),
    [DD_SQL_BEGIN] = ("ALTER SESSION SET " DD_SNOWFLAKE_PLAIN_MEANINGS ",\n"
                      "  TRANSACTION_ABORT_ON_ERROR = TRUE;\nSET dd_done = 0;\nBEGIN;"),
    [DD_SQL_SET] = "SET $1 = (SELECT $2);",
    [DD_SQL_GET] = "$$1",
    [DD_SQL_COMMIT] = ("SELECT $dd_done || ' rows repaired, ' || ($1 - $dd_done)\n"
                       "  || ' skipped because the target had moved on' AS repair;\n$2COMMIT;"),
    [DD_SQL_UNHEX] = "HEX_DECODE_STRING($1)",
};

static const char *phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                             const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    (void)dialect;
    switch (phrase) {
    case DD_SQL_CELL:
        return cell_of(column);
    case DD_SQL_PORTABLE_TEXT:
        return column->type == DD_TYPE_JSON ? JSON_TEXT : NULL;
    case DD_SQL_CONSTANT:
        return constant_for(column, scratch);
    case DD_SQL_IDENTICAL:
        return column->type == DD_TYPE_TEXT ? "(COLLATE($1, 'utf8') = $2)" : "($1 = $2)";
    case DD_SQL_TEXT:
        return text_of(column);
    case DD_SQL_MICROS_TEXT:
        return microseconds_text(column);
    case DD_SQL_MILLIS_TEXT:
        return milliseconds_text(column);
    case DD_SQL_DOUBLE: /* from text, since a NUMBER's own conversion need not be the nearest */
        return column->type == DD_TYPE_FLOAT ? "$1" : "TO_CHAR($1)::FLOAT";
    case DD_SQL_EPOCH:
        return column->type == DD_TYPE_DATE ? "DATE_PART(EPOCH_SECOND, ($1)::TIMESTAMP_NTZ)"
                                            : "DATE_PART(EPOCH_SECOND, $1)";
    case DD_SQL_MOMENT:
        return moment_for(column);
    case DD_SQL_LITERAL:
        return literal_for(column, scratch);
    case DD_SQL_SAMPLE:
        return sample_of(column);
    default:
        return phrase < DD_COUNT(fixed_phrases) ? fixed_phrases[phrase] : NULL;
    }
}

const struct dd_dialect dd_snowflake_dialect = {
    .folding = DD_FOLD_UPPER,
    .template_marks = (const char *const[]){"&", "<%", "{{", "{%", "{#", NULL},
    .name_limit = 255,
    .phrase = phrase_of,
};

char *dd_snowflake_quote_name(const char *name)
{
    return dd_odbc_enclose(name, '"');
}

char *dd_snowflake_quote_text(const char *text)
{
    if (dd_odbc_is_plain_text(text))
        return dd_format("'%s'", text);
    dd_auto_buf hex = {0};
    dd_hex_encode(&hex, text, strlen(text));
    return dd_format("HEX_DECODE_STRING('%s')", hex.data);
}
