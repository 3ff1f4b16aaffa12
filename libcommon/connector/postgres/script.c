/*
 * The frame of a script for psql.
 *
 * It is one transaction, and psql stops at the first error. REPEATABLE READ makes it an error when
 * a foreign key's action would reach a row that another client wrote after the script looked.
 *
 * Only a table's owner can hold off its triggers, so that is asked only where one would fire. On
 * a partition every trigger might, since an update can move a row there. What undoes the holding
 * off of triggers and foreign keys collects in the variable dd_restore.
 */
#include <stddef.h>

#include "libcommon/connector/postgres/dialect.h"
#include "libcommon/connector/postgres/hold_keys.sql.h"
#include "libcommon/connector/postgres/hold_triggers.sql.h"
#include "libcommon/connector/postgres/rules.sql.h"
#include "libcommon/connector/postgres/verify.sql.h"
#include "libcommon/core/memory.h"

static const char begin[] =
    "\\set ON_ERROR_STOP on\n"
    "\\set ON_ERROR_ROLLBACK off\n"
    "\\set QUIET on\n"
    "SET client_encoding = 'UTF8'; SET standard_conforming_strings = on; SET TimeZone = 'UTC';\n"
    "SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET extra_float_digits = 3;\n"
    "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL row_security = off; SET CONSTRAINTS ALL DEFERRED;\n"
    "\\set dd_done 0\n"
    "\\set dd_restore ''";

/* It keeps to the sequence's own steps, and is not undone by a rollback, so it comes last. */
static const char advance[] =
    "SELECT count(setval(seqrelid, greatest(seqmin, least(seqmax, next + div($3 - next, step) * step))::bigint)) AS dd_advanced\n"
    "FROM $1, pg_sequence, LATERAL (SELECT seqincrement, last_value::numeric + is_called::int * seqincrement) AS counter (step, next)\n"
    "WHERE seqrelid = $2::regclass AND ($3 - next) * step >= 0 \\gset";

static const char commit[] =
    "SET CONSTRAINTS ALL IMMEDIATE;\n"
    ":dd_restore\n"
    "$2"
    "COMMIT;\n"
    "SELECT format('%s rows repaired, %s skipped because the target had moved on', :dd_done, $1 - :dd_done) AS repair;";

static const char *const phrases[] = {
    [DD_SQL_RULES] = rules_sql,
    /* The hash of a text is that of its collation. That of a number would have only 32 bits. */
    [DD_SQL_LIKENESS] = ("(CASE WHEN pg_catalog.pg_typeof($1)::text ~ 'text|character'"
                         " THEN pg_catalog.hash_array_extended(ARRAY[$1], 0)::text"
                         " ELSE ($1)::text COLLATE \"C\" END)"),
    [DD_SQL_ONLY] = "ONLY $1",
    [DD_SQL_OVERRIDE] = "OVERRIDING SYSTEM VALUE",
    [DD_SQL_DELETE_SOME] =
        "DELETE FROM $1 WHERE (tableoid, ctid) IN (SELECT tableoid, ctid FROM $1 WHERE $2 LIMIT $3)",
    [DD_SQL_BEGIN] = begin,
    [DD_SQL_HOLD_KEYS] = hold_keys_sql,
    [DD_SQL_HOLD_TRIGGERS] = hold_triggers_sql,
    [DD_SQL_VERIFY] = verify_sql,
    [DD_SQL_UNCHECKED] = "\\if :dd_may_set\nSET LOCAL session_replication_role = replica;\n\\endif",
    [DD_SQL_CHECKED] = "\\if :dd_may_set\nSET LOCAL session_replication_role = :dd_role;\n\\endif",
    [DD_SQL_SET] = "SELECT quote_nullable($2) AS $1 \\gset",
    [DD_SQL_GET] = ":$1",
    [DD_SQL_TALLY] = "SELECT :dd_done + :ROW_COUNT AS dd_done \\gset",
    [DD_SQL_ADVANCE] = advance,
    [DD_SQL_COMMIT] = commit,
};

const char *pg_script_phrase(enum dd_phrase phrase)
{
    return phrase < DD_COUNT(phrases) ? phrases[phrase] : NULL;
}
