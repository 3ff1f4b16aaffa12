#!/usr/bin/env bats
# The odbc: connector keeps the promises of ddconnector.h through each real driver.

load ../lib/common
load ../lib/odbc

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
}

@test "through PostgreSQL's driver, in its Unicode and its ANSI version" {
    url=$(odbc_url pg postgres)
    conformance "$url" 'SELECT pg_sleep(30)' 'SELECT 1 / (9999 - i) FROM generate_series(1, 9999) AS i'
    conformance "${url/Unicode/ANSI}"
}

@test "through MariaDB's driver" {
    conformance "$(odbc_url maria "$(new_database maria)")" \
        'SELECT a FROM (SELECT 1 AS a UNION SELECT 2) AS t WHERE SLEEP(15 * a) = 0' \
        'SELECT (SELECT 1 UNION SELECT a) FROM (SELECT 1 AS a UNION SELECT 2) AS t'
}

@test "through SQLite's driver" {
    : >"$BATS_TEST_TMPDIR/empty"
    conformance "$(sqlite_url "$BATS_TEST_TMPDIR/empty")" \
        'SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)' \
        'SELECT abs(-9223372036854775807 - i) FROM (SELECT 0 AS i UNION SELECT 1)'
}
