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

/* Keeps one more digit of a fraction than `inner`, less its trailing zeros. A cast would round. */
#define CUT(text, inner) "regexp_replace(" text ", '(?:([.]\\d{0," inner "}[1-9])|[.])\\d*', '\\1')"

#define JOINED_HASH(order)                                                                         \
    "if(bool_and(coalesce(strlen($1) < 4096, false)), ('0x' || left(sha256("                       \
    "string_agg(if(strlen($1) < 4096, $1, NULL), '|'" order ")), 15))::BIGINT, NULL)"

static bool has_nanoseconds(const struct dd_column *column)
{
    return (column->type == DD_TYPE_TIME || column->type == DD_TYPE_TIMESTAMP) && column->scale > 6;
}

static const char *text_of(const struct dd_column *column)
{
    if (has_nanoseconds(column))
        return column->zoned ? "replace(($1)::VARCHAR, '+00', '')" : "($1)::VARCHAR";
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
    case DD_TYPE_JSON:
    case DD_TYPE_ARRAY:
    case DD_TYPE_COMPOSITE:
    case DD_TYPE_BITS:
    case DD_TYPE_SPATIAL:
    case DD_TYPE_INTERVAL:
    case DD_TYPE_TIMETZ:
        return column->variant == DUCK_OPAQUE ? NULL : "($1)::VARCHAR";
    default: /* a type of a later version, whose canonical text is not known here */
        return NULL;
    }
}

/* A constant beyond the years that nanoseconds can count would be an error. */
static const char *moment_for(const struct dd_column *column)
{
    if (has_nanoseconds(column) && !column->zoned)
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
        return has_nanoseconds(column) ? NULL : moment_for(column);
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
    if (has_nanoseconds(column))
        return "($1)::TIMESTAMP_NS";
    if (column->zoned)
        return "($1)::TIMESTAMPTZ";
    if (column->single)
        return "($1)::FLOAT";
    return column->type < sizeof samples / sizeof *samples ? samples[column->type] : NULL;
}

/* Writes `phrase` to `out` with `argument` in the place of $1. NULL if it does not fit. */
static const char *fill_in(char out[DD_SCRATCH_SIZE], const char *phrase, const char *argument)
{
    char whole[DD_SCRATCH_SIZE] = "";
    size_t length = 0;
    while (*phrase && length < sizeof whole) {
        const bool is_argument = strncmp(phrase, "$1", 2) == 0;
        length +=
            (size_t)snprintf(whole + length, sizeof whole - length, "%.*s",
                             is_argument ? DD_SCRATCH_SIZE : 1, is_argument ? argument : phrase);
        phrase += is_argument ? 2 : 1;
    }
    return length < sizeof whole ? memcpy(out, whole, length + 1) : NULL;
}

static bool is_named(const struct dd_column *column, const char *type)
{
    return strcmp(column->type_name, type) == 0;
}

/* The JSON of the element $1, where to_json() of the whole list would get it wrong; else NULL. */
static const char *element_json(const struct dd_column *element, char scratch[DD_SCRATCH_SIZE])
{
    switch (element->type) {
    case DD_TYPE_FLOAT:
        return "if(isfinite($1), to_json($1)::VARCHAR, '\"' || to_json($1) || '\"')";
    case DD_TYPE_BINARY:
    case DD_TYPE_DATE:
    case DD_TYPE_TIME:
        return fill_in(scratch, "('\"' || $1 || '\"')", text_of(element));
    case DD_TYPE_TIMESTAMP:
        return fill_in(scratch, "('\"' || regexp_replace($1, ' ', 'T') || '\"')", text_of(element));
    default:
        return is_named(element, "JSON") ? "($1)::VARCHAR" : NULL;
    }
}

/* For a BLOB[]: '[' || array_to_string([coalesce('"' || hex(e) || '"', 'null') FOR e IN $1] ... */
static const char *list_text(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    static const char list[] =
        "('[' || array_to_string([coalesce(%s, 'null') FOR %s IN $1], ',') || ']')";
    const char *text = element_json(column->members, scratch);
    if (!text)
        return "to_json($1)::VARCHAR";
    for (int depth = 0; text && depth < column->dimensions; depth++) {
        char name[32];
        char inner[DD_SCRATCH_SIZE];
        (void)snprintf(name, sizeof name, "dd_%d", depth);
        const bool fits = fill_in(inner, text, name) &&
                          snprintf(scratch, DD_SCRATCH_SIZE, list, inner, name) < DD_SCRATCH_SIZE;
        text = fits ? scratch : NULL;
    }
    return text;
}

static const char *portable_text(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (column->type) {
    case DD_TYPE_JSON:
        return is_named(column, "JSON") ? "($1)::VARCHAR" : "to_json($1)::VARCHAR";
    case DD_TYPE_COMPOSITE:
        return "to_json($1)::VARCHAR";
    case DD_TYPE_ARRAY:
        return list_text(column, scratch);
    case DD_TYPE_SPATIAL:
        return "('00000000' || lower(hex(st_aswkb($1))))";
    case DD_TYPE_BITS:
    case DD_TYPE_INTERVAL:
    case DD_TYPE_TIMETZ:
        return "($1)::VARCHAR";
    default:
        return NULL;
    }
}

/* It must come out as one of the types that rows.c reads from vectors, or else as text. */
static const char *cell_of(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    if (column->type != DD_TYPE_OTHER && !dd_is_scalar(column->type))
        return portable_text(column, scratch);
    switch (column->type) {
    case DD_TYPE_INTEGER:
        if (is_named(column, "UBIGINT") || strstr(column->type_name, "HUGEINT"))
            return text_of(column);
        return "($1)::BIGINT";
    case DD_TYPE_BOOLEAN:
        return "($1)::INTEGER";
    case DD_TYPE_TEXT:
        return "($1)::VARCHAR";
    case DD_TYPE_TIME:
        return has_nanoseconds(column) ? text_of(column) : "$1";
    case DD_TYPE_TIMESTAMP:
        if (has_nanoseconds(column))
            return text_of(column);
        return column->scale < 6 ? "($1)::TIMESTAMP" : "$1";
    case DD_TYPE_FLOAT:
    case DD_TYPE_UUID:
    case DD_TYPE_BINARY:
    case DD_TYPE_DATE:
        return "$1";
    default:
        return text_of(column);
    }
}

/* JSON's numbers would be read through doubles, so a list of numbers is read as a list's text. */
static const char *list_constant(const struct dd_column *column)
{
    const enum dd_type type = column->members->type;
    if (type == DD_TYPE_INTEGER || type == DD_TYPE_DECIMAL || type == DD_TYPE_FLOAT ||
        type == DD_TYPE_BOOLEAN)
        return "$1";
    if (column->dimensions > 1 || !dd_is_scalar(type))
        return NULL;
    if (type == DD_TYPE_BINARY)
        return "[unhex(ltrim(dd_0, '\\x')) FOR dd_0 IN ($1)::JSON::VARCHAR[]]";
    return "($1)::JSON::VARCHAR[]";
}

/* DuckDB reads a bare literal as whatever type it is assigned to. */
static const char *constant_for(const struct dd_column *column)
{
    if (column->type == DD_TYPE_ARRAY)
        return list_constant(column);
    if (column->type == DD_TYPE_SPATIAL)
        return "st_geomfromwkb(unhex(substr($1, 9)))";
    if (column->type == DD_TYPE_JSON || column->type == DD_TYPE_COMPOSITE)
        return is_named(column, "JSON") ? "$1" : NULL;
    switch (column->type) {
    case DD_TYPE_BINARY:
        return "unhex($1)";
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return "regexp_replace($1, '^(\\S+)(.*) BC$', '\\1 (BC)\\2')";
    default:
        return text_of(column) ? "$1" : NULL;
    }
}

/* DuckDB's = follows a collation, and takes a month for 30 days; a value's text does neither. */
static const char *identical_for(const struct dd_column *column)
{
    if (column->type == DD_TYPE_TEXT || !dd_is_scalar(column->type))
        return "(encode(($1)::VARCHAR) = encode(cast_to_type($2, $1)::VARCHAR))";
    return "($1 = cast_to_type($2, $1))";
}

/* There is no chained hash: DuckDB's own is built for speed, and is blind to some changes. */
#define QUOTED(name) "'\"' || replace(" name ", '\"', '\"\"') || '\"'"

/* A foreign key stays within its schema. */
static const char rules[] = "WITH listed AS (SELECT *, " QUOTED(
    "schema_name") " || '.' AS place,"
                   " place || " QUOTED(
                       "table_name") " AS owner, lower(table_name) = lower($4) AS is_own,"
                                     " list_transform(constraint_column_names, lambda n: " QUOTED(
                                         "n") ") AS own,"
                                              " list_transform(referenced_column_names, lambda n: " QUOTED(
                                                  "n") ") AS referenced"
                                                       " FROM duckdb_constraints() WHERE database_name = current_database()"
                                                       " AND lower(schema_name) = lower(coalesce($3, current_schema())))"
                                                       " SELECT 'unique', constraint_name, owner, unnest(own), NULL, owner, unnest(own), 1"
                                                       " FROM listed WHERE is_own AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') UNION ALL"
                                                       " SELECT 'parent', constraint_name, owner, unnest(own), NULL,"
                                                       " place || " QUOTED(
                                                           "referenced_table") ", unnest(referenced), 0"
                                                                               " FROM listed WHERE is_own AND constraint_type = 'FOREIGN KEY' UNION ALL"
                                                                               " SELECT 'children', constraint_name, owner, unnest(referenced), NULL, owner, unnest(own), 0"
                                                                               " FROM listed WHERE lower(referenced_table) = lower($4) UNION ALL"
                                                                               " SELECT 'check', 'the check ' || constraint_name, owner, expression, NULL, NULL, NULL, 0"
                                                                               " FROM listed WHERE is_own AND constraint_type = 'CHECK' UNION ALL"
                                                                               " SELECT 'counter', column_name, " QUOTED("s.schema_name") " || '.' || " QUOTED(
                                                                                   "sequence_name") ","
                                                                                                    " NULL, NULL, NULL, (start_value - 1)::VARCHAR, 0"
                                                                                                    " FROM duckdb_columns() AS c JOIN duckdb_sequences() AS s USING (schema_oid)"
                                                                                                    " WHERE c.database_name = current_database() AND lower(table_name) = lower($4)"
                                                                                                    " AND lower(c.schema_name) = lower(coalesce($3, current_schema())) AND increment_by = 1"
                                                                                                    " AND replace(column_default, chr(39), '') IN ('nextval(' || sequence_name || ')',"
                                                                                                    " 'nextval(' || s.schema_name || '.' || sequence_name || ')')";

static const char *const fixed_phrases[] = {
    [DD_SQL_MIDNIGHT_TEXT] = ERA_LAST("($1)::TIMESTAMP"),
    [DD_SQL_DOUBLE_BITS] = "if(isnan($1), 'NaN', (sign($1) * abs($1)::BIT::BIGINT)::VARCHAR)",
    [DD_SQL_DOUBLE_DIGITS] =
        "(CASE WHEN $1 = 0 THEN '0' WHEN isnan($1) THEN 'NaN'"
        " WHEN isinf($1) THEN if($1 < 0, '-Infinity', 'Infinity')"
        " ELSE (sign($1) * ((" TENS "::BIGINT + 307) * 9 * $2"
        " + floor(abs($1) / pow(10, " TENS ") * $2 + 0.500001e0)::BIGINT))::VARCHAR END)",
    [DD_SQL_TRIM_ZEROS] = "rtrim(rtrim($1, '0'), '.')",
    [DD_SQL_DIGITS] = "strlen(trim(replace(replace($1, '-', ''), '.', ''), '0'))",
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
    [DD_SQL_UUID_TEXT] =
        ("if(regexp_full_match($1, '[0-9a-fA-F]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-"
         "[0-9a-fA-F]{12}'), TRY_CAST($1 AS UUID)::VARCHAR, $1)"),
    [DD_SQL_DELETE_SOME] = "DELETE FROM $1 WHERE rowid IN (SELECT rowid FROM $1 WHERE $2 LIMIT $3)",
    [DD_SQL_UNHEX] = "decode(unhex($1))",
    [DD_SQL_LIKENESS] = "hash($1)::VARCHAR",
    [DD_SQL_RULES] = rules,
    /* The client goes on after an error, and only some errors end the transaction. */
    [DD_SQL_BEGIN] = "SET TimeZone = 'UTC'; SET VARIABLE dd_done = 0;\nBEGIN;",
    [DD_SQL_SET] = ("RESET VARIABLE dd_next; SET VARIABLE dd_next = $2;\n"
                    "SET VARIABLE $1 = getvariable('dd_next');"),
    [DD_SQL_GET] = "getvariable('$1')",
    /* A sequence can be neither read nor set, but only drawn from. */
    [DD_SQL_ADVANCE] =
        ("SET VARIABLE dd_next = nextval($2);\n"
         "SET VARIABLE dd_next = (SELECT max(nextval($2)) FROM range(greatest($3 - getvariable('dd_next'), 0)));"),
    [DD_SQL_COMMIT] =
        ("SELECT CASE WHEN getvariable('dd_done') IS NULL THEN error('nothing was repaired: a statement failed')\n"
         "  ELSE getvariable('dd_done') || ' rows repaired, ' || ($1 - getvariable('dd_done'))\n"
         "  || ' skipped because the target had moved on' END AS repair;\n$2COMMIT;"),
};

static const char *phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                             const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    (void)dialect;
    switch (phrase) {
    case DD_SQL_CELL:
        return cell_of(column, scratch);
    case DD_SQL_PORTABLE_TEXT:
        return portable_text(column, scratch);
    case DD_SQL_CONSTANT:
        return constant_for(column);
    case DD_SQL_IDENTICAL:
        return identical_for(column);
    case DD_SQL_TEXT:
        return text_of(column);
    case DD_SQL_MILLIS_TEXT:
    case DD_SQL_MICROS_TEXT:
        if (!text_of(column))
            return NULL;
        (void)snprintf(scratch, DD_SCRATCH_SIZE, CUT("%s", "%d"), text_of(column),
                       phrase == DD_SQL_MILLIS_TEXT ? 2 : 5);
        return scratch;
    case DD_SQL_DOUBLE: /* from text, since a DECIMAL's own conversion can round the wrong way */
        return column->type == DD_TYPE_FLOAT ? "($1)::DOUBLE" : "($1)::VARCHAR::DOUBLE";
    case DD_SQL_EPOCH:
        return has_nanoseconds(column) ? "(epoch_ns($1) // 1000000000)"
                                       : "(epoch_us($1) // 1000000)";
    case DD_SQL_JOINED_HASH: /* Sorting would add a third, even to rows that are in order. */
        return column->sorted ? JOINED_HASH("") : JOINED_HASH(" ORDER BY $2");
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
};

/* No statement can repair a Parquet file. */
static const char *parquet_phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                                     const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_SQL_BEGIN:
    case DD_SQL_CONSTANT:
    case DD_SQL_IDENTICAL:
        return NULL;
    default:
        return phrase_of(dialect, phrase, column, scratch);
    }
}

const struct dd_dialect duck_parquet_dialect = {
    .folding = DD_FOLD_NONE,
    .phrase = parquet_phrase_of,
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
