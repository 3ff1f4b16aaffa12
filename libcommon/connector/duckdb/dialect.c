#include "dialect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* DuckDB writes the era between the date and the time. */
#define ERA_LAST(value)                                                                            \
    "(CASE WHEN $1 >= '0001-01-01' OR NOT isfinite($1) THEN " value "::VARCHAR"                    \
    " ELSE replace(" value "::VARCHAR, ' (BC)', '') || ' BC' END)"
/* Several times faster than a cast, which goes through ICU's calendar. */
#define IN_UTC "coalesce(make_timestamp(epoch_us($1)), ($1)::TIMESTAMP)"
#define TENS "greatest(-307, floor(log10(abs($1))))"

bool duck_has_nanoseconds(const struct dd_column *column)
{
    return (column->type == DD_TYPE_TIME || column->type == DD_TYPE_TIMESTAMP) && column->scale > 6;
}

const char *duck_text_of(const struct dd_column *column)
{
    if (duck_has_nanoseconds(column))
        return DUCK_CUT("($1)::VARCHAR", "5");
    switch (column->type) {
    case DD_TYPE_DECIMAL:
        return column->variant == DUCK_FRACTION
                   ? "replace(replace(($1)::VARCHAR, '0.', '.'), '.', '0.')"
                   : "($1)::VARCHAR";
    case DD_TYPE_TEXT:
        return "(($1)::VARCHAR COLLATE \"binary\")";
    case DD_TYPE_BINARY:
        return "lower(hex($1))";
    case DD_TYPE_BOOLEAN:
        return "($1)::TINYINT::VARCHAR";
    case DD_TYPE_DATE:
        return ERA_LAST("($1)");
    case DD_TYPE_TIMESTAMP:
        return column->zoned ? ERA_LAST(IN_UTC) : ERA_LAST("($1)");
    case DD_TYPE_INTEGER:
    case DD_TYPE_FLOAT:
    case DD_TYPE_UUID:
    case DD_TYPE_TIME:
    case DD_TYPE_OTHER:
        return column->variant == DUCK_OPAQUE ? NULL : "($1)::VARCHAR";
    default: /* a type of a later version, whose canonical text is not known here */
        return NULL;
    }
}

/* A constant beyond the years that nanoseconds can count would be an error. */
static const char *moment_for(const struct dd_column *column)
{
    if (duck_has_nanoseconds(column))
        return "greatest(TIMESTAMP '1677-09-22', least(TIMESTAMP '2262-04-11 23:47:16.854775',"
               " ($1)::TIMESTAMP))::TIMESTAMP_NS";
    return column->zoned ? "($1)::TIMESTAMPTZ" : "($1)::TIMESTAMP";
}

/* The columns that are made up for DD_SQL_SAMPLE have no type name. */
static const char *number_type(const struct dd_column *column)
{
    if (*column->type_name)
        return column->type_name;
    return column->type == DD_TYPE_INTEGER ? "BIGINT" : "DECIMAL(30, 4)";
}

static const char *literal_for(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL: /* one long number would turn a whole list into doubles */
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "TRY_CAST('$1' AS %s)", number_type(column));
        return scratch;
    case DD_TYPE_TEXT:
        return column->variant == DUCK_ENUM ? NULL : "$1";
    case DD_TYPE_UUID:
        return "($1)::UUID";
    case DD_TYPE_BINARY:
        return "unhex($1)";
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return duck_has_nanoseconds(column) ? NULL : moment_for(column);
    default:
        return NULL;
    }
}

static const char *sample_of(const struct dd_column *column)
{
    static const char *const samples[] = {
        [DD_TYPE_INTEGER] = "($1)::BIGINT",  [DD_TYPE_DECIMAL] = "($1)::DECIMAL(30, 4)",
        [DD_TYPE_FLOAT] = "($1)::DOUBLE",    [DD_TYPE_TEXT] = "($1)::VARCHAR",
        [DD_TYPE_UUID] = "($1)::UUID",       [DD_TYPE_BINARY] = "unhex($1)",
        [DD_TYPE_BOOLEAN] = "($1)::BOOLEAN", [DD_TYPE_DATE] = "($1)::DATE",
        [DD_TYPE_TIME] = "($1)::TIME",       [DD_TYPE_TIMESTAMP] = "($1)::TIMESTAMP",
    };
    if (duck_has_nanoseconds(column))
        return "($1)::TIMESTAMP_NS";
    if (column->zoned)
        return "($1)::TIMESTAMPTZ";
    if (column->single)
        return "($1)::FLOAT";
    return column->type < sizeof samples / sizeof *samples ? samples[column->type] : NULL;
}

/* There is no chained hash: DuckDB's own is built for speed, and is blind to some changes. */
static const char *const fixed_phrases[] = {
    [DD_SQL_MIDNIGHT_TEXT] = ERA_LAST("($1)::TIMESTAMP"),
    [DD_SQL_DOUBLE_BITS] = "if(isnan($1), 'NaN', (sign($1) * abs($1)::BIT::BIGINT)::VARCHAR)",
    [DD_SQL_DOUBLE_DIGITS] =
        "(CASE WHEN $1 = 0 THEN '0' WHEN isnan($1) THEN 'NaN'"
        " WHEN isinf($1) THEN if($1 < 0, '-Infinity', 'Infinity')"
        " ELSE (sign($1) * ((" TENS "::BIGINT + 307) * 9 * $2"
        " + floor(abs($1) / pow(10, " TENS ") * $2 + 0.500001e0)::BIGINT))::VARCHAR END)",
    [DD_SQL_TRIM_ZEROS] = "rtrim(rtrim($1, '0'), '.')",
    [DD_SQL_TRIM_SPACES] = "rtrim($1, ' ')",
    [DD_SQL_LOWER] = "lower($1)",
    [DD_SQL_EMPTY_AS_NULL] = "nullif($1, '')",
    [DD_SQL_LENGTH] = "coalesce(strlen($1), -1)::VARCHAR",
    [DD_SQL_HEX] = "lower(hex($1))",
    [DD_SQL_BYTE_ORDER] = "($1 COLLATE \"binary\")",
    [DD_SQL_HASH] = "('0x' || left(sha256($1), 15))::BIGINT",
    [DD_SQL_JOIN] = "concat_ws('|', $1)",
    [DD_SQL_SUM] = "sum($1)",
    [DD_SQL_QUOTIENT] = "(($1)::BIGINT // $2)",
};

static const char *phrase_of(enum dd_phrase phrase, const struct dd_column *column,
                             char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_SQL_COLUMNS:
    case DD_SQL_INDEXES:
    case DD_SQL_SIZE:
        return duck_catalog_query(phrase);
    case DD_SQL_TEXT:
        return duck_text_of(column);
    case DD_SQL_MILLIS_TEXT:
        if (!duck_text_of(column))
            return NULL;
        (void)snprintf(scratch, DD_SCRATCH_SIZE, DUCK_CUT("%s", "2"), duck_text_of(column));
        return scratch;
    case DD_SQL_DOUBLE: /* from text, since a DECIMAL's own conversion can round the wrong way */
        return column->type == DD_TYPE_FLOAT ? "($1)::DOUBLE" : "($1)::VARCHAR::DOUBLE";
    case DD_SQL_EPOCH:
        return duck_has_nanoseconds(column) ? "(epoch_ns($1) // 1000000000)"
                                            : "(epoch_us($1) // 1000000)";
    case DD_SQL_MOMENT:
        return moment_for(column);
    case DD_SQL_LITERAL:
        return literal_for(column, scratch);
    case DD_SQL_SAMPLE:
        return sample_of(column);
    default:
        return phrase < sizeof fixed_phrases / sizeof *fixed_phrases ? fixed_phrases[phrase] : NULL;
    }
}

const struct dd_dialect duck_dialect = {
    .folding = DD_FOLD_NONE,
    .phrase = phrase_of,
    .read_column = duck_read_column,
    .read_index = duck_read_index,
};

/* Parquet files have no keys, and their footers count their rows. */
static const char *parquet_phrase_of(enum dd_phrase phrase, const struct dd_column *column,
                                     char scratch[DD_SCRATCH_SIZE])
{
    if (phrase == DD_SQL_SIZE)
        return "SELECT count(*), 0 FROM $1";
    return phrase == DD_SQL_INDEXES ? NULL : phrase_of(phrase, column, scratch);
}

const struct dd_dialect duck_parquet_dialect = {
    .folding = DD_FOLD_NONE,
    .phrase = parquet_phrase_of,
    .read_column = duck_read_column,
    .read_index = duck_read_index,
};

char *duck_enclose(const char *text, char quote)
{
    char *quoted = malloc(2 * strlen(text) + 3);
    char *end = quoted;
    if (!quoted)
        return NULL;
    for (*end++ = quote; *text; *end++ = *text++)
        if (*text == quote)
            *end++ = quote;
    *end++ = quote;
    *end = '\0';
    return quoted;
}
