/*
 * A driver reports a type that it does not know as text or as bytes, so the engine's own name for
 * the type is consulted too. Sizes, scales and NOT NULL are not relied on, since drivers guess.
 */
#include "libcommon/connector/odbc/dialect.h"

#include <sqlext.h>
#include <stdio.h>
#include <string.h>

#include "libcommon/connector/odbc/quirks.h"
#include "libcommon/core/text.h"

/* SQL Server's additions to ODBC's types. */
enum {
    SQL_SS_TIME2 = -154,
    SQL_SS_TIMESTAMPOFFSET = -155
};

static enum dd_type type_by_number(int64_t number)
{
    switch (number) {
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return DD_TYPE_INTEGER;
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return DD_TYPE_DECIMAL;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return DD_TYPE_FLOAT;
    case SQL_CHAR:
    case SQL_VARCHAR:
    case SQL_LONGVARCHAR:
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR:
        return DD_TYPE_TEXT;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return DD_TYPE_BINARY;
    case SQL_GUID:
        return DD_TYPE_UUID;
    case SQL_BIT:
        return DD_TYPE_BOOLEAN;
    case SQL_TYPE_DATE:
        return DD_TYPE_DATE;
    case SQL_TYPE_TIME:
    case SQL_SS_TIME2:
        return DD_TYPE_TIME;
    case SQL_TYPE_TIMESTAMP:
    case SQL_SS_TIMESTAMPOFFSET:
        return DD_TYPE_TIMESTAMP;
    default:
        return DD_TYPE_OTHER;
    }
}

/* Only the whole first word counts, since a user's own type may be called `decision`. */
static bool is_named(const struct dd_column *column, const char *word)
{
    return strcspn(column->type_name, " (") == strlen(word) &&
           strncasecmp(column->type_name, word, strlen(word)) == 0;
}

static bool is_moment(enum dd_type type)
{
    return type == DD_TYPE_DATE || type == DD_TYPE_TIME || type == DD_TYPE_TIMESTAMP;
}

/* Some drivers describe these as doubles, and would round them to one. */
static bool is_named_exact(const struct dd_column *column)
{
    return (is_named(column, "number") || is_named(column, "numeric") || is_named(column, "dec") ||
            is_named(column, "decimal") || is_named(column, "decfloat")) &&
           !strchr(column->type_name, '[');
}

static enum dd_type type_of(const struct dd_column *column, int64_t number, const char *digits)
{
    const enum dd_type type = type_by_number(number);
    const bool untyped = dd_odbc_quirks_at(column->variant)->untyped;
    if (is_named_exact(column) && (untyped || type == DD_TYPE_FLOAT || type == DD_TYPE_TEXT))
        return DD_TYPE_DECIMAL;
    if (untyped)
        return is_moment(type) ? DD_TYPE_TEXT : type;
    if (is_named(column, "bool") || is_named(column, "boolean"))
        return DD_TYPE_BOOLEAN;
    if (is_named(column, "uuid"))
        return DD_TYPE_UUID;
    if (is_named(column, "json") || is_named(column, "jsonb"))
        return DD_TYPE_JSON;
    if (type == DD_TYPE_FLOAT && is_named(column, "money"))
        return DD_TYPE_OTHER;
    return type == DD_TYPE_DECIMAL && dd_text_is(digits, "0") ? DD_TYPE_INTEGER : type;
}

int dd_odbc_read_column(const char *const *cells, size_t count, struct dd_column *column)
{
    int64_t number = 0;
    int64_t variant = 0;
    if (count != DD_ODBC_COLUMN_CELLS || !dd_text_integer(cells[DD_ODBC_TYPE], &number) ||
        !dd_text_integer(cells[DD_ODBC_QUIRKS], &variant))
        return -1;
    const char *type_name = cells[DD_ODBC_TYPE_NAME] ? cells[DD_ODBC_TYPE_NAME] : "";
    (void)snprintf(column->type_name, sizeof column->type_name, "%.*s",
                   (int)dd_text_prefix(type_name, sizeof column->type_name - 1), type_name);
    column->name = cells[DD_ODBC_NAME];
    column->variant = (int)variant;
    const struct dd_odbc_quirks *quirks = dd_odbc_quirks_at(column->variant);
    column->type = type_of(column, number, cells[DD_ODBC_DIGITS]);
    if (column->type == DD_TYPE_DECIMAL)
        column->scale = -1;
    else if (column->type == DD_TYPE_TIME || column->type == DD_TYPE_TIMESTAMP)
        column->scale = 6;
    column->single = column->type == DD_TYPE_FLOAT && number == SQL_REAL;
    column->drops_repeats = column->type == DD_TYPE_JSON &&
                            (is_named(column, "jsonb") || dd_text_is(quirks->engine, "MySQL"));
    column->padded = (number == SQL_CHAR || number == SQL_WCHAR) && strcasestr(type_name, "char");
    column->keeps_padding = column->padded && dd_text_is(quirks->engine, "PostgreSQL");
    column->zoned = number == SQL_SS_TIMESTAMPOFFSET ||
                    (quirks->moment_cell && is_named(column, "timestamptz"));
    column->last_character = quirks->ascii_constants ? 0x7F : 0;
    column->unassigned = column->type == DD_TYPE_TEXT && quirks->text_cell;
    column->untyped = quirks->untyped;
    column->zoneless = column->type == DD_TYPE_TIMESTAMP && !column->zoned &&
                       !(quirks->instant_type && is_named(column, quirks->instant_type));
    int64_t size = 0;
    if (column->padded && dd_text_integer(cells[DD_ODBC_SIZE], &size))
        column->length = (int)size;
    return 0;
}

/* What a driver merely presents as text may have no = or <, or other ones than text has. */
static bool compares_as_text(const struct dd_column *column)
{
    return strcasestr(column->type_name, "char") || is_named(column, "text") ||
           is_named(column, "string");
}

/* A time may have more digits than are read, so no constant is sure to equal it. */
static const char *literal_for(const struct dd_column *column)
{
    switch (column->type) {
    case DD_TYPE_INTEGER:
    case DD_TYPE_UUID:
        return "$1";
    case DD_TYPE_DECIMAL:
        return dd_odbc_quirks_at(column->variant)->untyped ? NULL : "$1";
    case DD_TYPE_TEXT:
        return compares_as_text(column) ? "$1" : NULL;
    case DD_TYPE_BINARY:
        return "{bytes $1}";
    case DD_TYPE_DATE:
        return "{stamp $1}";
    default:
        return NULL;
    }
}

static const char *quirky_cell(const struct dd_column *column)
{
    const struct dd_odbc_quirks *quirks = dd_odbc_quirks_at(column->variant);
    switch (column->type) {
    case DD_TYPE_DATE:
    case DD_TYPE_TIMESTAMP:
        return quirks->moment_cell;
    case DD_TYPE_FLOAT:
        return quirks->float_cell;
    case DD_TYPE_TEXT:
        return quirks->text_cell ? quirks->text_cell : quirks->other_cell;
    default:
        return quirks->other_cell;
    }
}

static const char *cell_of(const struct dd_column *column)
{
    if (quirky_cell(column))
        return quirky_cell(column);
    /* Some engines print a four-byte float with six digits, so it is widened first. */
    return column->single ? "($1 * 1e0)" : "$1";
}

static const char *phrase_of(const struct dd_dialect *dialect, enum dd_phrase phrase,
                             const struct dd_column *column,
                             char scratch[DD_SCRATCH_SIZE]) /* NOLINT(*-non-const-parameter) */
{
    (void)dialect;
    (void)scratch;
    switch (phrase) {
    case DD_SQL_CELL:
        return cell_of(column);
    case DD_SQL_MOMENT:
        return column->zoned ? "{utc $1}" : "{stamp $1}";
    case DD_SQL_LITERAL:
        return literal_for(column);
    case DD_SQL_CREATE_INDEX:
        return "CREATE INDEX by_time ON $1 ($2)";
    case DD_SQL_EVERY_COLUMN:
        return "SELECT * FROM $1 WHERE 1 = 0";
    default:
        return NULL;
    }
}

const struct dd_dialect dd_odbc_dialects[3] = {
    [DD_FOLD_NONE] = {.folding = DD_FOLD_NONE, .phrase = phrase_of},
    [DD_FOLD_LOWER] = {.folding = DD_FOLD_LOWER, .phrase = phrase_of},
    [DD_FOLD_UPPER] = {.folding = DD_FOLD_UPPER, .phrase = phrase_of},
};
