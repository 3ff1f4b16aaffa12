#!/usr/bin/env bats
# Repair SQL for random tables of every type, on every pair of engines; see t/lib/repair.py.

load ../lib/common
load ../lib/pairs
load ../lib/duckdb

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
    [[ ! ${DD_THOROUGH:-} ]] || mysql_start my
}

# The servers' engines, each with a new database.
servers() { echo "$(engine_for pg),$(engine_for maria)${DD_THOROUGH:+,$(engine_for my)}"; }
repair() { python3 -B "$DD_ROOT/t/lib/repair.py" "${DD_TRIALS:-1}" "$@"; }

@test "between the servers, the script repairs, and is safe to run twice or late" {
    repair "$(servers)" "$(servers)"
}

@test "and so it is to and from DuckDB" {
    needs_duckdb
    repair "$(servers),duckdb:$BATS_TEST_TMPDIR/source" "duckdb:$BATS_TEST_TMPDIR/target"
    repair "duckdb:$BATS_TEST_TMPDIR/source" "$(servers)"
}
