/* The extension's phrases. They keep to the rules at the top of dialect.c. */
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/types.h"

/* The eight bytes of a double in hex, the least significant first. */
#define LITTLE_ENDIAN_HEX(value)                                                                   \
    "regexp_replace(encode(float8send(" value "), 'hex'), '(..)(..)(..)(..)(..)(..)(..)(..)',"     \
    " '\\8\\7\\6\\5\\4\\3\\2\\1')"

static const char point_text[] = "('000000000101000000' || " LITTLE_ENDIAN_HEX(
    "($1)[0]") " || " LITTLE_ENDIAN_HEX("($1)[1]") ")";

/*
 * PostGIS prints extended WKB, in which a flag in the ninth digit says that an SRID follows the
 * type. The SRID moves to the front, and the flag is cleared.
 */
static const char geometry_text[] =
    "lower(CASE WHEN substr(($1)::text, 9, 1) IN ('2', '6', 'A', 'E')"
    " THEN substr(($1)::text, 11, 8) || substr(($1)::text, 1, 8)"
    " || translate(substr(($1)::text, 9, 1), '26AE', '048C') || substr(($1)::text, 10, 1)"
    " || substr(($1)::text, 19) ELSE '00000000' || ($1)::text END COLLATE \"C\")";

/* In JSON, SQL's NULL would pass for null, and a dimension for an element that is an array. */
static const char json_array_text[] =
    "(CASE WHEN array_ndims($1) > 1 THEN ($1)::text"
    " WHEN array_position(($1)::text[], NULL) IS NOT NULL THEN ($1)::text"
    " ELSE to_json($1)::text END)";

/* An element that JSON has no form for goes by its text, since its own cast to JSON may round. */
static const char *array_text(const struct dd_detail *detail)
{
    if (detail->element_kind == DD_KIND_JSON)
        return json_array_text;
    const bool in_json =
        detail->element.type != DD_TYPE_OTHER || detail->element_kind == DD_KIND_MAP;
    return in_json ? "to_json($1)::text" : "to_json(($1)::text::text[])::text";
}

static const char *kind_text(const struct dd_column *column, const struct dd_detail *detail)
{
    switch (detail->kind) {
    case DD_KIND_JSON:
    case DD_KIND_XML:
        return "($1)::text";
    case DD_KIND_ARRAY:
        return array_text(detail);
    case DD_KIND_MAP:
        return "($1)::json::text";
    case DD_KIND_SPATIAL:
        return column->variant == PG_POINT ? point_text : geometry_text;
    case DD_KIND_ADDRESS: /* a cast would add /32 */
        return "NULLIF(format('%s', $1), '')";
    case DD_KIND_BYTES:
        return column->padded ? "encode(convert_to(textin(bpcharout($1)), 'SQL_ASCII'), 'hex')"
                              : "encode(convert_to(($1)::text, 'SQL_ASCII'), 'hex')";
    default:
        return NULL;
    }
}

/* Whatever binary.c cannot decode is selected as text. */
static const char *cell_of(const struct dd_dialect *dialect, const struct dd_column *column,
                           const struct dd_detail *detail, char scratch[DD_SCRATCH_SIZE])
{
    if (column->variant == PG_MONEY)
        return "($1)::numeric";
    if (column->variant == PG_BIT)
        return "($1)::int";
    if (detail->kind == DD_KIND_SPATIAL)
        return kind_text(column, detail);
    if (column->type != DD_TYPE_OTHER && column->type != DD_TYPE_TEXT)
        return "$1";

    const char *text = column->type == DD_TYPE_OTHER ? kind_text(column, detail) : NULL;
    if (dialect == &dd_postgres_bytes_dialect) {
        if (!text)
            text = column->padded ? "textin(bpcharout($1))" : "($1)::text";
        (void)snprintf(scratch, DD_SCRATCH_SIZE, "convert_to(%s, 'SQL_ASCII')", text);
        return scratch;
    }
    if (text)
        return text;
    return column->type == DD_TYPE_TEXT && column->variant == PG_PLAIN ? "$1" : "($1)::text";
}

/* A literal is left without a type where it can be, since a cast would cut a long text short. */
static const char *constant_of(const struct dd_column *column, const struct dd_detail *detail,
                               char scratch[DD_SCRATCH_SIZE])
{
    switch (detail->kind) {
    case DD_KIND_ARRAY:
        /* The type's name goes into a phrase, where these would be taken for something else. */
        if (strpbrk(detail->declared, "$'\"") || detail->element_kind == DD_KIND_MAP)
            return NULL;
        (void)snprintf(
            scratch, DD_SCRATCH_SIZE,
            "(SELECT v FROM json_to_record(json_build_object('v', ($1)::json)) AS r (v %s))",
            detail->declared);
        return scratch;
    case DD_KIND_MAP:
        return "(SELECT hstore(COALESCE(array_agg(key), '{}'), COALESCE(array_agg(value), '{}'))"
               " FROM json_each_text(($1)::json))";
    case DD_KIND_SPATIAL:
        return column->variant == PG_POINT
                   ? NULL
                   : "(substr($1, 9, 8) || translate(substr($1, 17, 1), '048c', '26ae')"
                     " || substr($1, 18, 1) || substr($1, 1, 8) || substr($1, 19))::geometry";
    case DD_KIND_JSON: /* these two are often DD_EXTRA_UNHEX's text, which needs a cast */
        return column->variant == PG_JSONB ? "($1)::jsonb" : "($1)::json";
    case DD_KIND_XML:
        return "($1)::xml";
    case DD_KIND_BYTES:
        return column->variant == PG_LABEL ? NULL : "convert_from(decode($1, 'hex'), 'SQL_ASCII')";
    default:
        if (column->variant == PG_MONEY)
            return "($1)::numeric::money";
        return column->type == DD_TYPE_BINARY ? "decode($1, 'hex')" : "$1";
    }
}

static const char *identical(const struct dd_column *column, const struct dd_detail *detail)
{
    if (column->padded)
        return "($1 COLLATE \"C\" = $2)";
    if (column->type == DD_TYPE_TEXT)
        return "(($1)::text COLLATE \"C\" = $2)";
    if (column->type != DD_TYPE_OTHER || column->variant == PG_JSONB)
        return "($1 = $2)";
    if (detail->kind == DD_KIND_JSON)
        return "(($1)::text = ($2)::text OR ($1)::jsonb = ($2)::jsonb)";
    /* The CASE gives the constant the column's type, which may have no = at all. */
    return "(($1)::text COLLATE \"C\" = (CASE WHEN true THEN $2 ELSE $1 END)::text)";
}

static const char uuid_text[] =
    "(CASE WHEN ($1)::text COLLATE \"C\" ~ '^([0-9a-fA-F]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$'"
    " THEN ($1)::text::uuid::text ELSE $1 END)";

/* The limits are half way from the greatest double to the next, and from the least one to zero. */
static const char beyond_double[] =
    "(CASE WHEN ($1)::text IN ('NaN', 'Infinity', '-Infinity') THEN false"
    " WHEN abs($1) >= '1' THEN abs($1) >= power(2::numeric, 1024) - power(2::numeric, 970)"
    " ELSE abs($1) > '0' AND abs($1) * power(2::numeric, 1075) <= '1' END)";

static const char preamble[] =
    "SET client_encoding = 'UTF8'; SET standard_conforming_strings = on; SET TimeZone = 'UTC';"
    " SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET extra_float_digits = 3;";

static const char *plain_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                                const struct dd_column *column, const struct dd_detail *detail,
                                char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_EXTRA_CELL:
        return cell_of(dialect, column, detail, scratch);
    case DD_EXTRA_TEXT:
        return kind_text(column, detail);
    case DD_EXTRA_UUID_TEXT:
        return uuid_text;
    case DD_EXTRA_BEYOND_DOUBLE:
        return detail->variant == PG_BEYOND_DOUBLE ? beyond_double : NULL;
    case DD_EXTRA_PREAMBLE:
        return preamble;
    case DD_EXTRA_IDENTICAL:
        return identical(column, detail);
    case DD_EXTRA_OVERRIDE:
        return "OVERRIDING SYSTEM VALUE";
    case DD_EXTRA_DELETE_SOME:
        return "DELETE FROM $1 WHERE (tableoid, ctid) IN (SELECT tableoid, ctid FROM $1 WHERE $2 LIMIT $3)";
    case DD_EXTRA_UNHEX:
        return "convert_from(decode($1, 'hex'), 'UTF8')";
    case DD_EXTRA_PAGE_RANGE:
        return "(ctid >= '($1,0)' AND ctid < '($2,0)')";
    default:
        return NULL;
    }
}

const char *pg_extra_phrase(const struct dd_dialect *dialect, enum dd_extra phrase,
                            const struct dd_column *column, const struct dd_detail *detail,
                            char scratch[DD_SCRATCH_SIZE])
{
    char composed[DD_SCRATCH_SIZE];
    /* People read constants and run them as themselves, so those are left as they are. */
    if (phrase == DD_EXTRA_CONSTANT)
        return constant_of(column, detail, scratch);
    return pg_qualify(plain_phrase(dialect, phrase, column, detail, composed), scratch);
}
