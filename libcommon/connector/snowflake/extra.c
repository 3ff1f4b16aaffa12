/* The phrases of the extension: what is streamed, the text of documents, and constants for repairs.
 */
#include <stdio.h>

#include "libcommon/connector/snowflake/dialect.h"
#include "libcommon/core/text.h"

#define JSON_TEXT "TO_JSON(($1)::VARIANT)"
/* The driver passes bytes on whatever its locale and its own encoding are. */
#define AS_BYTES(text) "TO_BINARY(" text ", 'UTF-8')"

/*
 * These use as little SQL as they can, since a stream is what ddprobe falls back on when the SQL
 * for hashing fails its self-test. The driver gives timestamps in the session's zone, which is UTC.
 */
static const char *cell_of(const struct dd_column *column, const struct dd_detail *detail)
{
    if (detail->kind == DD_KIND_JSON)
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
        return dd_snowflake_text_of(column);
    }
}

static const char *constant_for(const struct dd_column *column, const struct dd_detail *detail,
                                char scratch[DD_SCRATCH_SIZE])
{
    if (detail->kind == DD_KIND_JSON && dd_text_is(column->type_name, "MAP"))
        return NULL; /* its cast would have to spell out the types of its keys and values */
    if (detail->kind == DD_KIND_JSON) {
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

/* A constant has only the microseconds of a time that may have nanoseconds. */
static const char *identical_for(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_TEXT:
        return "(COLLATE($1, 'utf8') = $2)";
    case DD_TYPE_TIME:
        return "(TO_CHAR($1, 'HH24:MI:SS.FF6') = TO_CHAR($2, 'HH24:MI:SS.FF6'))";
    case DD_TYPE_TIMESTAMP:
        return "($1 >= $2 AND $1 < DATEADD(MICROSECOND, 1, $2))";
    default:
        return "($1 = $2)";
    }
}

const char *dd_snowflake_extra_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                                      const struct dd_column *column,
                                      const struct dd_detail *detail, char scratch[DD_SCRATCH_SIZE])
{
    (void)dialect;
    switch (phrase) {
    case DD_EXTRA_CELL:
        return cell_of(column, detail);
    case DD_EXTRA_TEXT:
        return detail->kind == DD_KIND_JSON ? JSON_TEXT : NULL;
    case DD_EXTRA_UUID_TEXT:
        return "IFF(REGEXP_LIKE($1, '[0-9a-fA-F]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-"
               "[0-9a-fA-F]{12}'), REGEXP_REPLACE(LOWER(REPLACE($1, '-', '')),"
               " '(.{8})(.{4})(.{4})(.{4})(.{12})', '\\\\1-\\\\2-\\\\3-\\\\4-\\\\5'), $1)";
    case DD_EXTRA_PREAMBLE:
        return "ALTER SESSION SET " DD_SNOWFLAKE_PLAIN_MEANINGS ";";
    case DD_EXTRA_CONSTANT:
        return constant_for(column, detail, scratch);
    case DD_EXTRA_IDENTICAL:
        return identical_for(column);
    case DD_EXTRA_UNHEX:
        return "HEX_DECODE_STRING($1)";
    default:
        return NULL;
    }
}
