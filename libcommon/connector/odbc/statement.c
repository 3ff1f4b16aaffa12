#include "libcommon/connector/odbc/statement.h"

#include <stdlib.h>
#include <string.h>

#include "libcommon/connector/builtin.h"
#include "libcommon/connector/odbc/words.h"
#include "libcommon/core/text.h"
#include "libcommon/time/instant.h"
#include "libcommon/value/times.h"

struct dd_odbc_parameter {
    SQLSMALLINT c_type, sql_type, digits;
    struct dd_buf value;
    SQLLEN length;
};

char *dd_odbc_quote_text(const char *text)
{
    dd_auto_free char *quoted = dd_odbc_enclose(text, '\'');
    return dd_odbc_is_plain_text(text) ? dd_strdup(quoted) : dd_format("{text %s}", quoted);
}

/* What follows the quoted text or name that starts at `open`; NULL if it is not closed. */
static const char *skip_quoted(const char *open, struct dd_buf *contents)
{
    for (const char *at = open + 1; *at; at++) {
        if (*at == *open && *++at != *open)
            return at;
        dd_buf_add_char(contents, *at);
    }
    return NULL;
}

static struct dd_odbc_parameter *add_parameter(struct dd_odbc_statement *statement,
                                               SQLSMALLINT c_type, SQLSMALLINT sql_type)
{
    statement->parameters =
        dd_resize(statement->parameters, statement->count + 1, sizeof *statement->parameters);
    struct dd_odbc_parameter *added = &statement->parameters[statement->count++];
    *added = (struct dd_odbc_parameter){.c_type = c_type, .sql_type = sql_type};
    dd_buf_add_char(&statement->sql, '?');
    return added;
}

static int add_text(struct dd_odbc_statement *statement, const char *text, struct dd_fault *fault)
{
    if (statement->odbc->narrow_text) {
        dd_buf_add(&add_parameter(statement, SQL_C_CHAR, SQL_VARCHAR)->value, text);
        return 0;
    }
    struct dd_buf *wide = &add_parameter(statement, SQL_C_WCHAR, SQL_WVARCHAR)->value;
    if (dd_odbc_widen(statement->odbc, text, wide, fault))
        return -1;
    dd_buf_truncate(wide, wide->length - sizeof(SQLWCHAR));
    return 0;
}

static int add_bytes(struct dd_odbc_statement *statement, const char *hex, struct dd_fault *fault)
{
    struct dd_buf *bytes = &add_parameter(statement, SQL_C_BINARY, SQL_VARBINARY)->value;
    return dd_hex_decode(bytes, hex, strlen(hex)) ? 0 : dd_fault_say(fault, "bytes are not in hex");
}

/* ODBC's own {ts} will not do: SQL Server takes it for a datetime, which has no microseconds. */
static int add_stamp(struct dd_odbc_statement *statement, const char *text, struct dd_fault *fault)
{
    struct moment moment;
    if (!moment_read(text, strlen(text), &moment) || !moment.is_real)
        return dd_fault_say(fault, "a timestamp cannot be sent through ODBC");
    const int64_t seconds = moment.time.microseconds / DD_SECOND;
    const SQL_TIMESTAMP_STRUCT stamp = {
        .year = (SQLSMALLINT)moment.date.year,
        .month = (SQLUSMALLINT)moment.date.month,
        .day = (SQLUSMALLINT)moment.date.day,
        .hour = (SQLUSMALLINT)(seconds / 3600),
        .minute = (SQLUSMALLINT)(seconds / 60 % 60),
        .second = (SQLUSMALLINT)(seconds % 60),
        .fraction = (SQLUINTEGER)(moment.time.microseconds % DD_SECOND * 1000),
    };
    struct dd_odbc_parameter *added =
        add_parameter(statement, SQL_C_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP);
    added->digits = 6;
    dd_buf_add_bytes(&added->value, &stamp, sizeof stamp);
    return 0;
}

static int add_utc(struct dd_odbc_statement *statement, const char *text, struct dd_fault *fault)
{
    (void)fault;
    dd_auto_free char *with_offset = dd_format("%s +00:00", text);
    dd_auto_free char *quoted = dd_odbc_enclose(with_offset, '\'');
    dd_buf_add(&statement->sql, quoted);
    return 0;
}

static const struct escape {
    const char *opening;
    int (*add)(struct dd_odbc_statement *statement, const char *text, struct dd_fault *fault);
} escapes[] = {
    {"{text '", add_text},
    {"{bytes '", add_bytes},
    {"{stamp '", add_stamp},
    {"{utc '", add_utc},
};

static const struct escape *escape_at(const char *sql)
{
    for (size_t i = 0; *sql == '{' && i < DD_COUNT(escapes); i++)
        if (strncmp(sql, escapes[i].opening, strlen(escapes[i].opening)) == 0)
            return &escapes[i];
    return NULL;
}

/* Takes one escape, quoted text or character. Returns what follows it, or NULL. */
static const char *take_token(struct dd_odbc_statement *statement, const char *at,
                              struct dd_fault *fault)
{
    const struct escape *escape = escape_at(at);
    dd_auto_buf contents = {0};
    const char *end = at + 1;
    if (escape || strchr("'\"`", *at))
        end = skip_quoted(escape ? strchr(at, '\'') : at, &contents);
    if (!end || *at == ';' || (escape && *end != '}')) {
        dd_fault_say(fault, "only one statement at a time, with its quotes closed, is sent");
        return NULL;
    }
    if (escape)
        return escape->add(statement, dd_buf_text(&contents), fault) ? NULL : end + 1;
    dd_buf_add_bytes(&statement->sql, at, (size_t)(end - at));
    return end;
}

static int bind_parameter(const struct dd_odbc_statement *statement, size_t index,
                          struct dd_fault *fault)
{
    struct dd_odbc_parameter *parameter = &statement->parameters[index];
    SQLULEN size = parameter->value.length;
    if (parameter->c_type == SQL_C_TYPE_TIMESTAMP)
        size = strlen("2026-07-29 10:00:00.123456");
    else if (parameter->c_type == SQL_C_WCHAR)
        size /= sizeof(SQLWCHAR);
    parameter->length = (SQLLEN)parameter->value.length;
    const SQLRETURN outcome = SQLBindParameter(
        statement->odbc->statement, (SQLUSMALLINT)(index + 1), SQL_PARAM_INPUT, parameter->c_type,
        parameter->sql_type, size ? size : 1, parameter->digits,
        (SQLPOINTER)dd_buf_text(&parameter->value), parameter->length, &parameter->length);
    return dd_odbc_check(statement->odbc, outcome, fault);
}

int dd_odbc_statement_run(struct dd_odbc_statement *statement, struct dd_odbc *odbc,
                          const char *sql, struct dd_fault *fault)
{
    statement->odbc = odbc;
    if (strncmp(sql, "SELECT", strlen("SELECT")) != 0)
        return dd_fault_say(fault, "only SELECT is sent through ODBC");
    while (*sql)
        if (!(sql = take_token(statement, sql, fault)))
            return -1;
    if (statement->count > INT16_MAX)
        return dd_fault_say(fault, "the statement has more parameters than ODBC can take");
    for (size_t i = 0; i < statement->count; i++)
        if (bind_parameter(statement, i, fault))
            return -1;
    return dd_odbc_execute(odbc, statement->sql.data, fault);
}

void dd_odbc_statement_free(struct dd_odbc_statement *statement)
{
    if (statement->count) /* if it fails, so does the next statement */
        (void)SQLFreeStmt(statement->odbc->statement, SQL_RESET_PARAMS);
    for (size_t i = 0; i < statement->count; i++)
        dd_buf_free(&statement->parameters[i].value);
    free(statement->parameters);
    dd_buf_free(&statement->sql);
    *statement = (struct dd_odbc_statement){0};
}
