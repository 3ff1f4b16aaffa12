#include "libcommon/connector/odbc/quirks.h"

#include <string.h>

#include "libcommon/core/memory.h"

static const struct dd_odbc_quirks known[] = {
    {.engine = "", .defaults = ""},
    {
        .engine = "PostgreSQL",
        .defaults = "UseDeclareFetch=1;Fetch=2000",
        /* The driver turns infinity into the year 9999, and drops BC and a timestamp's offset. */
        .moment_cell = "{fn CONVERT($1, SQL_VARCHAR)}",
    },
    /* The driver's UTF-16 ends at a zero character, and it does not tell a column's charset. */
    {.engine = "MariaDB", .defaults = "", .narrow_text = true, .ascii_constants = true},
    {.engine = "MySQL", .defaults = "", .narrow_text = true, .ascii_constants = true},
    {
        .engine = "SQLite",
        .defaults = "NoCreat=1;StepAPI=1",
        /* The driver rounds a float to 15 digits, and ends a text at a zero character. It does
           pass on a blob whole, but takes a text that is spelled X'...' for one. */
        .float_cell = "CASE typeof($1) WHEN 'real' THEN printf('%!.20e', $1) ELSE $1 END",
        .exact_cell = "CASE typeof($1) WHEN 'real' THEN quote($1) ELSE $1 END",
        .text_cell = "CASE WHEN typeof($1) = 'real' THEN quote($1)"
                     " WHEN instr($1, char(0)) OR $1 LIKE 'x''%' THEN CAST($1 AS BLOB) ELSE $1 END",
        .untyped = true,
        .safe_messages = true,
    },
};

const struct dd_odbc_quirks *dd_odbc_quirks_of(const char *engine_or_driver)
{
    size_t number = DD_COUNT(known) - 1;
    while (number && !strcasestr(engine_or_driver, known[number].engine))
        number--;
    return &known[number];
}

const struct dd_odbc_quirks *dd_odbc_quirks_at(int number)
{
    return &known[number > 0 && (size_t)number < DD_COUNT(known) ? number : 0];
}

int dd_odbc_quirks_number(const struct dd_odbc_quirks *quirks)
{
    return (int)(quirks - known);
}
