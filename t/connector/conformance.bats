#!/usr/bin/env bats
# Every connector keeps the promises of ddconnector.h. Snowflake's turn is in t/snowflake/sql.bats.

load ../lib/common
load ../lib/pairs
load ../lib/duckdb

setup_file() { start_sql_servers; }

# conforms SERVER SLOW-QUERY BROKEN-QUERY
conforms() {
    local db table=mysql
    [[ $(server_engine "$1") != postgres ]] || table=postgres
    db=$(new_database "$1")
    conformance "$(url "$1" "$db")" "$2" "$3"
    sql "$1" "$db" <"$BATS_TEST_DIRNAME/$table.sql"
    "$DD_BUILD/t/tools/conformance-table" "$(url "$1" "$db")" t
}

@test "PostgreSQL conforms" {
    conforms pg 'SELECT pg_sleep(30)' 'SELECT 1 / (9999 - i) FROM generate_series(1, 9999) AS i'
}

# Alone, a SLEEP that is stopped returns 1 without an error.
MY_SLOW='SELECT a FROM (SELECT 1 AS a UNION SELECT 2) AS t WHERE SLEEP(15 * a) = 0'
MY_BROKEN='SELECT (SELECT 1 UNION SELECT a) FROM (SELECT 1 AS a UNION SELECT 2) AS t'

@test "MariaDB conforms" { conforms maria "$MY_SLOW" "$MY_BROKEN"; }

@test "MySQL conforms" {
    need_tool mysql
    conforms my "$MY_SLOW" "$MY_BROKEN"
}

@test "DuckDB conforms" {
    needs_duckdb
    duckdb-sql "$BATS_TEST_TMPDIR/empty" </dev/null
    DD_CONNECTOR_PATH=$DD_BIN conformance "duckdb://$BATS_TEST_TMPDIR/empty?threads=1" \
        'SELECT count(*) FROM range(1000000000000) AS r(i) WHERE hash(i) = 7' \
        "SELECT if(i < 999999, i, error('late')) FROM range(1000000) AS r(i)"
}
