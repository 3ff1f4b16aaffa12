#include "libcommon/connector/odbc/quirks.h"

#include <string.h>

#include "libcommon/connector/mysql/unassigned.h"
#include "libcommon/core/memory.h"

/*
 * SQLite's driver ends a text at a zero character. It does pass on a blob whole, but takes a text
 * that is spelled X'...' for one.
 */
#define SQLITE_NO_FLOAT                                                                            \
    " WHEN instr($1, char(0)) OR $1 LIKE 'x''%' THEN CAST($1 AS BLOB) ELSE $1 END"

/* The check is slow, and these charsets leave nothing unassigned. */
#define MYSQL_TEXT                                                                                 \
    "IF(CHARSET($1) IN ('utf8mb4', 'utf8mb3', 'utf8', 'latin1'), " MY_CONVERTED                    \
    ", " MY_CHECKED_TEXT ")"

/* The driver's UTF-16 ends at a zero character, and it does not tell a column's charset. */
#define MYSQL_QUIRKS                                                                               \
    .setup = "SET time_zone = '+00:00'", .instant_type = "timestamp", .narrow_text = true,         \
    .ascii_constants = true, .text_cell = (MYSQL_TEXT)

static const struct dd_odbc_quirks known[] = {
    {.engine = "", .defaults = ""},
    {
        .engine = "PostgreSQL",
        .library = "psqlodbc",
        .defaults = "UseDeclareFetch=1;Fetch=2000",
        .setup = "SET LOCAL TimeZone = 'UTC'; SET LOCAL row_security = off",
        .replica_signs = "SELECT 1 WHERE pg_catalog.pg_is_in_recovery()",
        /* The driver turns infinity into the year 9999, and drops BC and a timestamp's offset. */
        .moment_cell = "{fn CONVERT($1, SQL_VARCHAR)}",
    },
    {.engine = "MariaDB",
     .library = "maodbc",
     .defaults = "",
     .replica_signs = "SELECT 1 FROM information_schema.GLOBAL_STATUS"
                      " WHERE VARIABLE_NAME = 'SLAVE_HEARTBEAT_PERIOD' AND VARIABLE_VALUE + 0 > 0",
     MYSQL_QUIRKS},
    {.engine = "MySQL",
     .library = "myodbc",
     .defaults = "",
     .replica_signs = "SELECT 1 FROM DUAL WHERE @@read_only",
     MYSQL_QUIRKS},
    {
        .engine = "SQLite",
        .library = "sqlite3odbc",
        .defaults = "NoCreat=1;StepAPI=1",
        /* The driver rounds a float to 15 digits. */
        .float_cell = "CASE WHEN typeof($1) = 'real' THEN printf('%!.20e', $1)" SQLITE_NO_FLOAT,
        .other_cell = "CASE WHEN typeof($1) = 'real' THEN quote($1)" SQLITE_NO_FLOAT,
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

const struct dd_odbc_quirks *dd_odbc_quirks_of_library(const char *path)
{
    size_t number = DD_COUNT(known) - 1;
    while (number && !strstr(path, known[number].library))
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
