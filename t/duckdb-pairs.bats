# The shared cases and property tests, with DuckDB on either side.

load lib/common
load lib/pairs
load lib/duckdb

setup_file() {
    has_duckdb || return 0
    servers_init
    pg_start pg
    mariadb_start maria
    PG=$(engine_for pg) MARIA=$(engine_for maria) DUCKDB=$(duckdb_engine)
    export PG MARIA DUCKDB
    cases load "$PG" "$MARIA" "$DUCKDB"
}

setup() { needs_duckdb; }

@test "the cases, PostgreSQL to DuckDB" { cases run "$PG" "$DUCKDB"; }
@test "the cases, MariaDB to DuckDB" { cases run "$MARIA" "$DUCKDB"; }
@test "the cases, DuckDB to PostgreSQL" { cases run "$DUCKDB" "$PG"; }
@test "the cases, DuckDB to MariaDB" { cases run "$DUCKDB" "$MARIA"; }
@test "the cases, DuckDB to DuckDB" { cases run "$DUCKDB" "$DUCKDB"; }

@test "random tables: the rows reported are the rows damaged" {
    property tables "${DD_TRIALS:-12}" "$PG,$MARIA,$DUCKDB,$DUCKDB" "$PG,$MARIA,$DUCKDB,$DUCKDB"
}

@test "random doubles agree to the last bit" {
    property doubles "${DD_DOUBLES:-20000}" "$PG,$MARIA" "$DUCKDB"
}
