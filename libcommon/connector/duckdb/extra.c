/* The phrases of the extension: what is streamed, the text of lists, and constants for repairs. */
#include <stdio.h>
#include <string.h>

#include "dialect.h"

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
        return fill_in(scratch, "('\"' || $1 || '\"')", duck_text_of(element));
    case DD_TYPE_TIMESTAMP:
        return fill_in(scratch, "('\"' || regexp_replace($1, ' ', 'T') || '\"')",
                       duck_text_of(element));
    default:
        return is_named(element, "JSON") ? "($1)::VARCHAR" : NULL;
    }
}

/* For a BLOB[]: '[' || array_to_string([coalesce('"' || hex(e) || '"', 'null') FOR e IN $1] ... */
static const char *list_text(const struct dd_detail *detail, char scratch[DD_SCRATCH_SIZE])
{
    static const char list[] =
        "('[' || array_to_string([coalesce(%s, 'null') FOR %s IN $1], ',') || ']')";
    const char *text = element_json(&detail->element, scratch);
    if (!text)
        return "to_json($1)::VARCHAR";
    for (int depth = 0; text && depth < detail->variant; depth++) {
        char name[32];
        char inner[DD_SCRATCH_SIZE];
        (void)snprintf(name, sizeof name, "dd_%d", depth);
        const bool fits = fill_in(inner, text, name) &&
                          snprintf(scratch, DD_SCRATCH_SIZE, list, inner, name) < DD_SCRATCH_SIZE;
        text = fits ? scratch : NULL;
    }
    return text;
}

static const char *text_of_kind(const struct dd_column *column, const struct dd_detail *detail,
                                char scratch[DD_SCRATCH_SIZE])
{
    switch (detail->kind) {
    case DD_KIND_JSON:
        return is_named(column, "JSON") ? "($1)::VARCHAR" : "to_json($1)::VARCHAR";
    case DD_KIND_ARRAY:
        return list_text(detail, scratch);
    case DD_KIND_SPATIAL:
        return "('00000000' || lower(hex(st_aswkb($1))))";
    case DD_KIND_BITS:
    case DD_KIND_INTERVAL:
    case DD_KIND_TIMETZ:
        return "($1)::VARCHAR";
    default:
        return NULL;
    }
}

/* It must come out as one of the types that rows.c reads from vectors, or else as text. */
static const char *cell_of(const struct dd_column *column, const struct dd_detail *detail,
                           char scratch[DD_SCRATCH_SIZE])
{
    if (detail->kind != DD_KIND_PLAIN)
        return text_of_kind(column, detail, scratch);
    switch (column->type) {
    case DD_TYPE_INTEGER:
        if (is_named(column, "UBIGINT") || strstr(column->type_name, "HUGEINT"))
            return duck_text_of(column);
        return "($1)::BIGINT";
    case DD_TYPE_BOOLEAN:
        return "($1)::INTEGER";
    case DD_TYPE_TEXT:
        return "($1)::VARCHAR";
    case DD_TYPE_TIME:
        return duck_has_nanoseconds(column) ? duck_text_of(column) : "$1";
    case DD_TYPE_TIMESTAMP:
        return column->scale < 6 ? "($1)::TIMESTAMP" : "$1";
    case DD_TYPE_FLOAT:
    case DD_TYPE_UUID:
    case DD_TYPE_BINARY:
    case DD_TYPE_DATE:
        return "$1";
    default:
        return duck_text_of(column);
    }
}

/* JSON's numbers would be read through doubles, so a list of numbers is read as a list's text. */
static const char *list_constant(const struct dd_detail *detail)
{
    const enum dd_type type = detail->element.type;
    if (type == DD_TYPE_INTEGER || type == DD_TYPE_DECIMAL || type == DD_TYPE_FLOAT ||
        type == DD_TYPE_BOOLEAN)
        return "$1";
    if (detail->variant > 1 || type == DD_TYPE_OTHER)
        return NULL;
    if (type == DD_TYPE_BINARY)
        return "[unhex(ltrim(dd_0, '\\x')) FOR dd_0 IN ($1)::JSON::VARCHAR[]]";
    return "($1)::JSON::VARCHAR[]";
}

/* DuckDB reads a bare literal as whatever type it is assigned to. */
static const char *constant_for(const struct dd_column *column, const struct dd_detail *detail)
{
    if (detail->kind == DD_KIND_ARRAY)
        return list_constant(detail);
    if (detail->kind == DD_KIND_SPATIAL)
        return "st_geomfromwkb(unhex(substr($1, 9)))";
    if (detail->kind == DD_KIND_JSON)
        return is_named(column, "JSON") ? "$1" : NULL;
    switch (column->type) {
    case DD_TYPE_BINARY:
        return "unhex($1)";
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return "regexp_replace($1, '^(\\S+)(.*) BC$', '\\1 (BC)\\2')";
    default:
        return duck_text_of(column) ? "$1" : NULL;
    }
}

/* DuckDB's = follows a collation, and takes a month for 30 days; a value's text does neither. */
static const char *identical_for(const struct dd_column *column)
{
    if (duck_has_nanoseconds(column))
        return "(" DUCK_CUT("($1)::VARCHAR", "5") " = cast_to_type($2, $1)::VARCHAR)";
    if (column->type == DD_TYPE_TEXT || column->type == DD_TYPE_OTHER)
        return "(encode(($1)::VARCHAR) = encode(cast_to_type($2, $1)::VARCHAR))";
    return "($1 = cast_to_type($2, $1))";
}

const char *duck_extra_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                              const struct dd_column *column, const struct dd_detail *detail,
                              char scratch[DD_SCRATCH_SIZE])
{
    const bool is_parquet = dialect == &duck_parquet_dialect; /* no catalog, and no repairs */
    switch (phrase) {
    case DD_EXTRA_CELL:
        return cell_of(column, detail, scratch);
    case DD_EXTRA_TEXT:
        return text_of_kind(column, detail, scratch);
    case DD_EXTRA_UUID_TEXT:
        return "if(regexp_full_match($1, '[0-9a-fA-F]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-"
               "[0-9a-fA-F]{12}'), TRY_CAST($1 AS UUID)::VARCHAR, $1)";
    case DD_EXTRA_DESCRIBE:
        return duck_extra_query(phrase);
    case DD_EXTRA_TABLES:
    case DD_EXTRA_NEXT_VALUES:
        return is_parquet ? NULL : duck_extra_query(phrase);
    case DD_EXTRA_PREAMBLE:
        return is_parquet ? NULL : "SET TimeZone = 'UTC';";
    case DD_EXTRA_CONSTANT:
        return is_parquet ? NULL : constant_for(column, detail);
    case DD_EXTRA_IDENTICAL:
        return is_parquet ? NULL : identical_for(column);
    case DD_EXTRA_DELETE_SOME:
        return "DELETE FROM $1 WHERE rowid IN (SELECT rowid FROM $1 WHERE $2 LIMIT $3)";
    case DD_EXTRA_UNHEX:
        return "decode(unhex($1))";
    default:
        return NULL;
    }
}
