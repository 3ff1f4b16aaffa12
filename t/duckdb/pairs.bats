#!/usr/bin/env bats
# bats file_tags=slow
# The shared cases and property tests, with DuckDB on either side.

load ../lib/common
load ../lib/pairs
load ../lib/partners
load ../lib/duckdb

# DuckDB allocates so often that ASan's full bookkeeping doubles the time. engine.bats keeps it.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}quarantine_size_mb=2:malloc_context_size=4

setup_file() {
    has_duckdb || return 0
    servers_init
    export DUCKDB=duckdb:$BATS_FILE_TMPDIR/cases.duckdb
    start_partners "$DUCKDB"
}

setup() { needs_duckdb; }

@test "the cases hold from PostgreSQL to DuckDB" { cases run "$POSTGRES" "$DUCKDB" 1/13; }
@test "the cases hold from DuckDB to PostgreSQL" { cases run "$DUCKDB" "$POSTGRES" 2/13; }
@test "the cases hold from DuckDB to DuckDB" { cases run "$DUCKDB" "$DUCKDB" 3/13; }

@test "the cases hold between MySQL and DuckDB" {
    for mysql in ${MYSQLS//,/ }; do
        cases run "$mysql" "$DUCKDB" 4/13
        cases run "$DUCKDB" "$mysql" 5/13
    done
}

@test "the rows reported are the rows damaged, and the digest alone agrees" {
    property tables "${DD_TRIALS:-2}" "$SERVERS,$DUCKDB" "$DUCKDB"
    DD_SEED=$((${DD_SEED:-1} + ${DD_TRIALS:-2})) property tables "${DD_TRIALS:-2}" "$DUCKDB" "$SERVERS"
}

@test "doubles agree, and one changed bit is caught" {
    property doubles "${DD_DOUBLES:-10000}" "$SERVERS" "$DUCKDB"
}
