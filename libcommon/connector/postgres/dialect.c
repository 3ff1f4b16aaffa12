/*
 * In these phrases a function in lower case is one of pg_catalog's, as pg_qualify() makes sure, and
 * what only looks like a function is in upper case. Each operator's operands are of exactly the
 * types that a built-in one takes, so that no other can be a closer match.
 */
#include "libcommon/connector/postgres/dialect.h"

#include <stdio.h>
#include <string.h>

#include "libcommon/connector/postgres/partitions.sql.h"
#include "libcommon/connector/postgres/types.h"
#include "libcommon/core/memory.h"

#define JSONB "($1)::jsonb::text"
#define JSONB_LACKS(pattern) JSONB " COLLATE \"C\" !~ '" pattern "'"
#define IN_STRING "\"(?:[^\"\\\\]|\\\\.)*"
#define LAST_ZEROS "([.][0-9]*[1-9])0+(?![0-9])|[.]0+(?![0-9])"

/*
 * jsonb keeps 1.50 as it was written, so such zeros are removed, but not from strings. Matching
 * every string to step over it is slow. It is done only where a string holds such zeros itself.
 */
// clang-format off
#define JSONB_CASES \
    " WHEN " JSONB_LACKS("[.][0-9]*0([],}]|$)") " THEN " JSONB \
    " WHEN " JSONB_LACKS("^(?:[^\"]|" IN_STRING "\")*" IN_STRING "[.][0-9]*0(?![0-9])") \
    " THEN regexp_replace(" JSONB ", '" LAST_ZEROS "', '\\1', 'g')" \
    " ELSE regexp_replace(" JSONB ", '(" IN_STRING "\")|" LAST_ZEROS "', '\\1\\2', 'g') END)"
// clang-format on

/* What jsonb would refuse stays as it was written: NUL, half a surrogate pair, a huge exponent. */
static const char json_text[] =
    "(CASE WHEN ($1)::text COLLATE \"C\" ~* '\\\\u0000|\\\\ud[89ab]..(?!\\\\ud[c-f])"
    "|(?<!\\\\ud[89ab]..)\\\\ud[c-f]|[0-9]e[+-]?[0-9]{5,}\\s*([],}]|$)' THEN ($1)::text" JSONB_CASES;

static const char *text_of(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_DECIMAL:
        return column->scale < 0 ? "trim_scale(($1)::numeric)::text" : "($1)::text";
    case DD_TYPE_TEXT: /* a cast would drop the padding */
        return column->padded ? "textin(bpcharout($1))" : "(($1)::text COLLATE \"default\")";
    case DD_TYPE_BINARY:
        return "encode($1, 'hex')";
    case DD_TYPE_BOOLEAN:
        return "($1)::int::text";
    case DD_TYPE_TIMESTAMP:
        return column->zoned ? "($1)::timestamp::text" : "($1)::text";
    default:
        if (column->variant == PG_JSON)
            return json_text;
        return column->variant == PG_JSONB ? "(CASE" JSONB_CASES : "($1)::text";
    }
}

/* concat_ws() prints a value itself, and skips whichever of two arguments is NULL. */
static const char *bare_text(const struct dd_column *column)
{
    const enum dd_type type = column->type;
    const bool prints_alike = type == DD_TYPE_INTEGER || type == DD_TYPE_DATE ||
                              (type == DD_TYPE_DECIMAL && column->scale >= 0) ||
                              (type == DD_TYPE_TIMESTAMP && !column->zoned);
    if (!prints_alike || column->variant != PG_PLAIN)
        return NULL;
    return column->not_null ? "$1" : "$1, CASE WHEN $1 IS NULL THEN '' END";
}

static const char *literal_for(const struct dd_column *column)
{
    if (column->variant != PG_PLAIN && column->variant != PG_CITEXT && column->variant != PG_HUGE)
        return NULL;
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_DECIMAL:
    case DD_TYPE_TEXT:
    case DD_TYPE_UUID:
    case DD_TYPE_TIMESTAMP:
        return "$1";
    case DD_TYPE_DATE:
        return "($1)::timestamp";
    case DD_TYPE_BINARY:
        return "decode($1, 'hex')";
    default:
        return NULL;
    }
}

static const char *sample_of(const struct dd_column *column)
{
    static const char *const samples[] = {
        [DD_TYPE_INTEGER] = "($1)::bigint",  [DD_TYPE_DECIMAL] = "($1)::numeric(30, 4)",
        [DD_TYPE_FLOAT] = "($1)::float8",    [DD_TYPE_TEXT] = "($1)::text",
        [DD_TYPE_UUID] = "($1)::uuid",       [DD_TYPE_BINARY] = "decode($1, 'hex')",
        [DD_TYPE_BOOLEAN] = "($1)::boolean", [DD_TYPE_DATE] = "($1)::date",
        [DD_TYPE_TIME] = "($1)::time",       [DD_TYPE_TIMESTAMP] = "($1)::timestamp",
    };
    if (column->scale > 6 || column->type >= DD_COUNT(samples))
        return NULL;
    if (column->zoned)
        return "($1)::timestamptz";
    return column->single ? "($1)::float4" : samples[column->type];
}

#define NULL_FLAG(value) "CASE WHEN " value " IS NULL THEN 1::bigint ELSE 0 END"
#define CHAIN_BYTES(bytes) "hashtextextended(COALESCE(" bytes "::text, '') COLLATE \"C\", $2)"

/*
 * The hashes for numeric, bigint and timestamp are blind to some changes. So an integer goes whole
 * into the seed, and a timestamp as its eight bytes, which is cheaper than printing it.
 */
static const char *chain_of(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
        return "hashint4extended(($1 IS NULL)::int, ($2)::bigint # COALESCE($1, 0)::bigint)";
    case DD_TYPE_TIMESTAMP:
        return column->zoned ? CHAIN_BYTES("timestamptz_send($1)")
                             : CHAIN_BYTES("timestamp_send($1)");
    case DD_TYPE_UUID:
        return "uuid_hash_extended(COALESCE($1, '00000000-0000-0000-0000-000000000000'),"
               " ($2)::bigint # " NULL_FLAG("$1") ")";
    default:
        return NULL;
    }
}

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

/* JSON has no bounds. They come before it, unless they all start at 1. */
#define BOUNDS "CASE WHEN array_dims($1) ~ '\\[(?!1:)' THEN array_dims($1) || '=' ELSE '' END"

/* In JSON, SQL's NULL would pass for null, and a dimension for an element that is an array. */
static const char json_array_text[] =
    "(CASE WHEN array_ndims($1) > 1 THEN ($1)::text"
    " WHEN array_position(($1)::text[], NULL) IS NOT NULL THEN ($1)::text"
    " ELSE " BOUNDS " || to_json($1)::text END)";

/* An element that JSON has no form for goes by its text, since its own cast to JSON may round. */
static const char *array_text(const struct dd_column *column)
{
    if (column->members->type == DD_TYPE_JSON)
        return json_array_text;
    if (dd_is_scalar(column->members->type) || column->members->type == DD_TYPE_MAP)
        return "(" BOUNDS " || to_json($1)::text)";
    return "(" BOUNDS " || to_json(($1)::text::text[])::text)";
}

static const char *portable_text(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_JSON:
    case DD_TYPE_XML:
        return "($1)::text";
    case DD_TYPE_ARRAY:
        return array_text(column);
    case DD_TYPE_MAP:
        return "($1)::json::text";
    case DD_TYPE_SPATIAL:
        return column->variant == PG_POINT ? point_text : geometry_text;
    case DD_TYPE_ADDRESS: /* a cast would add /32 */
        return "NULLIF(format('%s', $1), '')";
    case DD_TYPE_TEXT:
        if (!column->raw)
            return NULL;
        return column->padded ? "encode(convert_to(textin(bpcharout($1)), 'SQL_ASCII'), 'hex')"
                              : "encode(convert_to(($1)::text, 'SQL_ASCII'), 'hex')";
    default:
        return NULL;
    }
}

/* Whatever binary.c cannot decode is selected as text. */
static const char *cell_of(const struct dd_dialect *dialect, const struct dd_column *column,
                           char scratch[DD_SCRATCH_SIZE])
{
    if (column->variant == PG_MONEY)
        return "($1)::numeric";
    if (column->variant == PG_BIT)
        return "($1)::int";
    if (column->type == DD_TYPE_SPATIAL)
        return portable_text(column);
    if (dd_is_scalar(column->type) && column->type != DD_TYPE_TEXT)
        return "$1";

    const char *text = column->type == DD_TYPE_TEXT ? NULL : portable_text(column);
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
static const char *constant_of(const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (column->type) {
    case DD_TYPE_ARRAY:
        /* The type's name goes into a phrase, where these would be taken for something else. */
        if (strpbrk(column->declared, "$'\"") || column->members->type == DD_TYPE_MAP)
            return NULL;
        /* The elements come from the JSON, and then its bounds go before their text. */
        (void)snprintf(scratch, DD_SCRATCH_SIZE,
                       "(SELECT (COALESCE(substring(t FROM '^[][0-9:-]+='), '') || v::text)::%s"
                       " FROM (SELECT ($1)::text) AS s (t), json_to_record(json_build_object('v',"
                       " regexp_replace(t, '^[][0-9:-]+=', '')::json)) AS r (v %s))",
                       column->declared, column->declared);
        return scratch;
    case DD_TYPE_MAP:
        return "(SELECT hstore(COALESCE(array_agg(key), '{}'), COALESCE(array_agg(value), '{}'))"
               " FROM json_each_text(($1)::json))";
    case DD_TYPE_SPATIAL:
        return column->variant == PG_POINT
                   ? NULL
                   : "(substr($1, 9, 8) || translate(substr($1, 17, 1), '048c', '26ae')"
                     " || substr($1, 18, 1) || substr($1, 1, 8) || substr($1, 19))::geometry";
    case DD_TYPE_JSON: /* these two are often DD_SQL_UNHEX's text, which needs a cast */
        return column->variant == PG_JSONB ? "($1)::jsonb" : "($1)::json";
    case DD_TYPE_XML:
        return "($1)::xml";
    case DD_TYPE_TEXT:
        if (!column->raw)
            return "$1";
        return column->variant == PG_LABEL ? NULL : "convert_from(decode($1, 'hex'), 'SQL_ASCII')";
    default:
        if (column->variant == PG_MONEY)
            return "($1)::numeric::money";
        return column->type == DD_TYPE_BINARY ? "decode($1, 'hex')" : "$1";
    }
}

static const char *identical(const struct dd_column *column)
{
    if (column->padded)
        return "($1 COLLATE \"C\" = $2)";
    if (column->type == DD_TYPE_TEXT)
        return "(($1)::text COLLATE \"C\" = $2)";
    if (dd_is_scalar(column->type) || column->variant == PG_JSONB)
        return "($1 = $2)";
    if (column->type == DD_TYPE_JSON)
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

#define FIRST_60_BITS(bytes) "('x' || encode(substr(" bytes ", 1, 8), 'hex'))::bit(60)::bigint"
#define HASH_OF(bytes) FIRST_60_BITS("sha256(" bytes ")")
#define EXPONENT "GREATEST(-307, floor(log(abs($1))))"

/*
 * Counting the rows first is cheap, and so no text of over 32 MB is ever built. Chance takes the
 * place of a row that is too long.
 */
#define JOINED_HASH(hash)                                                                          \
    "(CASE WHEN count(*) <= 8192 THEN (SELECT " hash                                               \
    " FROM (SELECT $1 AS dd_row $3 ORDER BY $2 OFFSET 0) AS dd_rows) END)"
#define JOINED_ROWS                                                                                \
    "string_agg(CASE WHEN octet_length(dd_row) < 4096 THEN dd_row"                                 \
    " ELSE concat(random(), clock_timestamp()) END, '|')"

static const char *value_at(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_UUID:
        return "rpad(lpad(to_hex($1), 15, '0'), 32, '0')::uuid";
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return column->zoned ? "to_timestamp(($1)::float8)"
                             : "to_timestamp(($1)::float8)::timestamp";
    default:
        return "$1";
    }
}

static const char snapshot_marks[] =
    "SELECT txid_snapshot_xmin(txid_current_snapshot()) % 4294967296,"
    " NULLIF(pg_last_wal_replay_lsn(), pg_last_wal_receive_lsn())";

static const char *const fixed_phrases[] = {
    [DD_SQL_MIDNIGHT_TEXT] = "($1)::timestamp::text",
    [DD_SQL_LOADED_DOUBLE] = "($1)::text::float8",
    [DD_SQL_EPOCH] = "floor(date_part('epoch', $1))::bigint",
    [DD_SQL_DOUBLE_BITS] =
        ("(CASE WHEN $1 = 'NaN' THEN 'NaN' ELSE (sign($1)::int"
         " * ('x' || encode(float8send(abs($1)), 'hex'))::bit(64)::bigint)::text END)"),
    [DD_SQL_DOUBLE_DIGITS] =
        "(CASE WHEN $1 = '0' THEN '0' WHEN abs($1) >= 'Infinity' THEN ($1)::text"
        " ELSE (sign($1)::int * ((" EXPONENT "::bigint + 307) * 9 * $2"
        " + floor(abs($1) / power(10::float8, " EXPONENT
        ") * ($2)::float8 + 0.500001::float8)::bigint))::text"
        " END)",
    [DD_SQL_TRIM_ZEROS] = "rtrim(rtrim($1, '0'), '.')",
    /* A double keeps fewer digits of the very smallest numbers. */
    [DD_SQL_DIGITS] = ("(CASE WHEN length($1) > 300 THEN 300"
                       " ELSE length(btrim(translate($1, '-.', ''), '0')) END)"),
    [DD_SQL_TRIM_SPACES] = "rtrim($1, ' ')",
    [DD_SQL_LOWER] = "translate($1, 'ABCDEF', 'abcdef')",
    [DD_SQL_EMPTY_AS_NULL] = "NULLIF($1, '')",
    [DD_SQL_LENGTH] = "COALESCE(octet_length($1), -1)",
    [DD_SQL_HEX] = "encode(textsend($1), 'hex')",
    [DD_SQL_BYTE_ORDER] = "($1 COLLATE \"C\")",
    [DD_SQL_HASH] = (HASH_OF("textsend($1)")),
    [DD_SQL_JOIN] = "concat_ws('|', $1)",
    [DD_SQL_SUM] = "sum($1)",
    [DD_SQL_JOINED_HASH] = (JOINED_HASH(HASH_OF("textsend(" JOINED_ROWS ")"))),
    [DD_SQL_CHAIN_TEXT] =
        ("hashtextextended(COALESCE($1, '') COLLATE \"C\", ($2)::bigint # " NULL_FLAG("$3") ")"),
    [DD_SQL_CREATE_INDEX] = "CREATE INDEX CONCURRENTLY ON $1 ($2)",
    [DD_SQL_ANALYZE] = "ANALYZE $1",
    [DD_SQL_FOR_EACH] =
        ("SELECT one.* FROM generate_series($1::bigint, $2) AS dd_each (label), LATERAL ($3) AS one"),
    [DD_SQL_UUID_TEXT] = uuid_text,
    [DD_SQL_PAGE_RANGE] = "(ctid >= '($1,0)' AND ctid < '($2,0)')",
    [DD_SQL_SNAPSHOT_MARKS] = snapshot_marks,
    [DD_SQL_WRITTEN_SINCE] = "age(xmin) BETWEEN -1000000000 AND age($1::xid)",
    [DD_SQL_UNHEX] = "convert_from(decode($1, 'hex'), 'UTF8')",
};

static const char *plain_phrase(const struct dd_dialect *dialect, enum dd_phrase phrase,
                                const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_SQL_CELL:
        return cell_of(dialect, column, scratch);
    case DD_SQL_PORTABLE_TEXT:
        return portable_text(column);
    case DD_SQL_BEYOND_DOUBLE:
        return column->variant == PG_HUGE ? beyond_double : NULL;
    case DD_SQL_IDENTICAL:
        return identical(column);
    case DD_SQL_TEXT:
        return text_of(column);
    case DD_SQL_MILLIS_TEXT:
        return column->type == DD_TYPE_TIME
                   ? "(CASE WHEN ($1)::time = '24:00' THEN $1"
                     " ELSE date_trunc('milliseconds', ($1)::interval)::time END)::text"
                   : "date_trunc('milliseconds', ($1)::timestamp)::text";
    case DD_SQL_DOUBLE:
        return column->variant == PG_MONEY ? "($1)::numeric::float8" : "($1)::float8";
    case DD_SQL_BARE_TEXT:
        return bare_text(column);
    case DD_SQL_UUID_HEAD:
        return column->type == DD_TYPE_UUID ? FIRST_60_BITS("uuid_send($1)") : NULL;
    case DD_SQL_VALUE_AT:
        return value_at(column);
    case DD_SQL_QUOTIENT:
        return column->type == DD_TYPE_DECIMAL ? "div($1, $2)" : "($1 OPERATOR(pg_catalog./) $2)";
    case DD_SQL_MOMENT:
        return column->zoned ? "($1)::timestamptz" : "($1)::timestamp";
    case DD_SQL_LITERAL:
        return literal_for(column);
    case DD_SQL_CHAIN_VALUE:
        return chain_of(column);
    case DD_SQL_SAMPLE:
        return sample_of(column);
    default:
        return phrase < DD_COUNT(fixed_phrases) ? fixed_phrases[phrase] : NULL;
    }
}

const char *pg_qualify(const char *phrase, char scratch[DD_SCRATCH_SIZE])
{
    static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    size_t used = 0;
    bool quoted = false;
    for (const char *at = phrase; at && *at;) {
        const size_t name = strspn(at, name_characters);
        const bool is_call = name && at[name] == '(' && !quoted && (at == phrase || at[-1] != ':');
        const size_t length = name ? name : 1;
        used += (size_t)snprintf(scratch + used, DD_SCRATCH_SIZE - used, "%s%.*s",
                                 is_call ? "pg_catalog." : "", (int)length, at);
        if (used >= DD_SCRATCH_SIZE)
            return NULL;
        quoted ^= *at == '\'';
        at += length;
    }
    return phrase ? scratch : NULL;
}

static const char *phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                             const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    char composed[DD_SCRATCH_SIZE];
    if (pg_script_phrase(phrase))
        return pg_script_phrase(phrase);
    if (phrase == DD_SQL_PARTITIONS) /* It names pg_catalog itself. */
        return partitions_sql;
    /* People read constants and run them as themselves, so those are left as they are. */
    if (phrase == DD_SQL_CONSTANT)
        return constant_of(column, scratch);
    return pg_qualify(plain_phrase(dialect, phrase, column, composed), scratch);
}

/* textsend() converts to the client's UTF-8, but a length or a native hash would not. */
static const char *recoding_phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                                      const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    if (phrase == DD_SQL_CHAIN_TEXT || phrase == DD_SQL_CHAIN_VALUE)
        return NULL;
    if (phrase == DD_SQL_LENGTH)
        return pg_qualify("COALESCE(octet_length(textsend($1)), -1)", scratch);
    /* A constant that the encoding lacks would be an error. */
    if ((phrase == DD_SQL_LITERAL || phrase == DD_SQL_SAMPLE) && column->type == DD_TYPE_TEXT)
        return NULL;
    return phrase_of(dialect, phrase, column, scratch);
}

/* textsend() would refuse bytes that are not UTF-8; this conversion leaves them as they are. */
static const char *bytes_phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                                   const struct dd_column *column, char scratch[DD_SCRATCH_SIZE])
{
    switch (phrase) {
    case DD_SQL_LENGTH:
        return phrase_of(dialect, phrase, column, scratch);
    case DD_SQL_HEX:
        return pg_qualify("encode(convert_to($1, 'SQL_ASCII'), 'hex')", scratch);
    case DD_SQL_JOINED_HASH:
        return pg_qualify(JOINED_HASH(HASH_OF("convert_to(" JOINED_ROWS ", 'SQL_ASCII')")),
                          scratch);
    case DD_SQL_HASH:
        return pg_qualify(HASH_OF("convert_to($1, 'SQL_ASCII')"), scratch);
    default:
        return recoding_phrase_of(dialect, phrase, column, scratch);
    }
}

const struct dd_dialect dd_postgres_dialect = {
    .folding = DD_FOLD_LOWER,
    .name_limit = 63,
    .phrase = phrase_of,
};

const struct dd_dialect dd_postgres_recoding_dialect = {
    .folding = DD_FOLD_LOWER,
    .name_limit = 63,
    .phrase = recoding_phrase_of,
};

const struct dd_dialect dd_postgres_bytes_dialect = {
    .folding = DD_FOLD_LOWER,
    .name_limit = 63,
    .phrase = bytes_phrase_of,
};
