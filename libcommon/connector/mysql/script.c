/*
 * The frame of a script for the mysql and mariadb clients.
 *
 * A client may go on after an error, as it does under `source`. So each statement is followed by
 * one that makes @dd_done NULL if it failed, and the script then ends with ROLLBACK. SERIALIZABLE
 * makes every test lock the rows that it saw.
 *
 * Any account may turn off foreign keys for its session, but nothing holds off a trigger. The
 * script then stops by giving sql_mode the reason as its value, since only a stored program can
 * raise an error of its own.
 */
#include <stddef.h>

#include "libcommon/connector/mysql/checks.sql.h"
#include "libcommon/connector/mysql/dialect.h"
#include "libcommon/connector/mysql/rules.sql.h"
#include "libcommon/connector/mysql/verify.sql.h"
#include "libcommon/core/memory.h"

#define RUN_CHOSEN "PREPARE dd_chosen FROM @dd_chosen; EXECUTE dd_chosen;"
#define NOTICE "SET @dd_done = @dd_done + 0 * NULLIF(ROW_COUNT(), -1);"

static const char begin[] =
    "SET NAMES utf8mb4; SET time_zone = '+00:00', foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0,\n"
    "  sql_auto_is_null = 0, sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO';\n"
    "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE; SET autocommit = 0, @dd_done = 0;\n"
    "START TRANSACTION;";

/* ALTER TABLE commits, so it comes after the transaction. Run late, it could set a counter back. */
static const char advance[] =
    "/*!80000 SET information_schema_stats_expiry = 0 */;\n"
    "SET @dd_chosen = COALESCE((SELECT CASE WHEN TABLE_TYPE = 'SEQUENCE' THEN CONCAT('DO SETVAL(', $2, ', $3)')\n"
    "  WHEN $3 >= AUTO_INCREMENT THEN CONCAT('ALTER TABLE ', $2, ' AUTO_INCREMENT = ', $3 + 1) END\n"
    "  FROM information_schema.TABLES WHERE @dd_done IS NOT NULL\n"
    "  AND CONCAT('`', REPLACE(TABLE_SCHEMA, '`', '``'), '`.`', REPLACE(TABLE_NAME, '`', '``'), '`') = CAST($2 AS BINARY)),\n"
    "  'DO 0');\n" RUN_CHOSEN;

static const char commit[] =
    "SET @dd_chosen = IF(@dd_done IS NULL, 'ROLLBACK', 'COMMIT');\n" RUN_CHOSEN "\n"
    "SET autocommit = 1;\n"
    "$2"
    "SELECT COALESCE(CONCAT(@dd_done, ' rows repaired, ', $1 - @dd_done, ' skipped because the target had moved on'),\n"
    "  'nothing was repaired: a statement failed') AS repair;";

static const char *const phrases[] = {
    [DD_SQL_RULES] = rules_sql,
    [DD_SQL_LIKENESS] = "HEX(WEIGHT_STRING(IF(CONCAT($1) = RTRIM($1), RTRIM($1), CONCAT($1))))",
    /* A statement may read its own table only through a derived one, which a LIMIT keeps apart. */
    [DD_SQL_ROWS_OF] = "(SELECT 1 FROM $1 WHERE $2 LIMIT 2147483647) AS seen",
    [DD_SQL_DELETE_SOME] = "DELETE FROM $1 WHERE $2 LIMIT $3",
    [DD_SQL_BEGIN] = begin,
    [DD_SQL_VERIFY] = verify_sql,
    [DD_SQL_UNCHECKED] = "SET foreign_key_checks = 0;",
    [DD_SQL_CHECKED] = "SET foreign_key_checks = 1;",
    [DD_SQL_SET] = ("SET @$1 = $2;\n" NOTICE),
    [DD_SQL_NOTICE] = NOTICE,
    [DD_SQL_GET] = "@$1",
    [DD_SQL_TALLY] = "SET @dd_done = @dd_done + NULLIF(ROW_COUNT(), -1);",
    [DD_SQL_ADVANCE] = advance,
    [DD_SQL_COMMIT] = commit,
};

const char *my_script_phrase(const struct dd_dialect *dialect, enum dd_phrase phrase)
{
    if (phrase == DD_SQL_CHECKS && dialect != &dd_old_mysql_dialect)
        return checks_sql;
    return phrase < DD_COUNT(phrases) ? phrases[phrase] : NULL;
}
