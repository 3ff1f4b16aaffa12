# The shared cases and property tests, into Snowflake and out of it.

load lib/common
load lib/pairs
load lib/snowflake

setup_file() {
    servers_init
    snowflake_start
    pg_start pg
    mariadb_start maria
    PG=$(engine_for pg) MARIA=$(engine_for maria) SNOWFLAKE=$(snowflake_engine)
    export PG MARIA SNOWFLAKE
    cases load "$PG" "$MARIA" "$SNOWFLAKE"
}

@test "the cases, PostgreSQL to Snowflake" { cases run "$PG" "$SNOWFLAKE"; }
@test "the cases, MariaDB to Snowflake" { cases run "$MARIA" "$SNOWFLAKE"; }
@test "the cases, Snowflake to PostgreSQL" { cases run "$SNOWFLAKE" "$PG"; }

@test "random tables: the rows reported are the rows damaged" {
    property tables "${DD_TRIALS:-12}" "$PG,$MARIA,$SNOWFLAKE" "$SNOWFLAKE"
}

@test "random doubles agree to the last bit" {
    property doubles "${DD_DOUBLES:-20000}" "$PG,$MARIA" "$SNOWFLAKE"
}

@test "every statement parses in sqlglot" { assert_statements_parse; }
