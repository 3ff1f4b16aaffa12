#!/usr/bin/env bats
# Repair SQL for random tables of every type, on every pair of engines (t/lib/repair.py), and for
# random schemas with keys, triggers and counters (t/lib/repair_schemas.py).

load ../lib/common
load ../lib/pairs
load ../lib/duckdb

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
    [[ ! -d $DD_TOOLS/mysql ]] || mysql_start my
}

# The servers' engines, each with a new database.
servers() { echo "$(engine_for pg),$(engine_for maria)${DD_THOROUGH:+,$(engine_for my)}"; }
repair() { python3 -B "$DD_ROOT/t/lib/repair.py" "${DD_TRIALS:-1}" "$@"; }

@test "between the servers, the script repairs, and is safe to run twice or late" {
    repair "$(servers)" "$(servers)"
}

# schemas TRIALS SERVER: $DD_TRIALS asks for more, and then the share of refusals is shown.
schemas() {
    run -0 python3 -B "$DD_ROOT/t/lib/repair_schemas.py" "${DD_TRIALS:-$1}" pg "$2"
    [[ ! ${DD_TRIALS:-} ]] || echo "# $output" >&3
}

@test "in a random schema, it converges at once and harms nothing, on PostgreSQL" { schemas 12 pg; }
@test "on MariaDB" { schemas 6 maria; }
@test "and on MySQL" {
    need_tool mysql
    schemas 4 my
}

@test "the script repairs to and from DuckDB" {
    needs_duckdb
    repair "$(servers),duckdb:$BATS_TEST_TMPDIR/source" "duckdb:$BATS_TEST_TMPDIR/target"
    repair "duckdb:$BATS_TEST_TMPDIR/source" "$(servers)"
}
