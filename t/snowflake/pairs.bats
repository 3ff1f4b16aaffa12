#!/usr/bin/env bats
# bats file_tags=slow
# The shared cases and property tests, into Snowflake and out of it. This runs on a live account too.

load ../lib/common
load ../lib/pairs
load ../lib/partners
load ../lib/snowflake

setup_file() {
    servers_init
    snowflake_start
    SNOWFLAKE=$(snowflake_engine)
    export SNOWFLAKE
    start_partners "$SNOWFLAKE"
}

@test "the cases hold from PostgreSQL to Snowflake" { cases run "$POSTGRES" "$SNOWFLAKE" 1/5; }
@test "the cases hold from Snowflake to PostgreSQL" { cases run "$SNOWFLAKE" "$POSTGRES" 2/5; }

@test "the cases hold from MySQL to Snowflake" {
    for mysql in ${MYSQLS//,/ }; do cases run "$mysql" "$SNOWFLAKE" 3/5; done
}

@test "the rows reported are the rows damaged, and the digest alone agrees" {
    property tables "${DD_TRIALS:-3}" "$SERVERS,$SNOWFLAKE" "$SNOWFLAKE"
}

@test "doubles agree, and one changed bit is caught" {
    property doubles "${DD_DOUBLES:-10000}" "$SERVERS" "$SNOWFLAKE"
}

@test "every statement parses in sqlglot" { assert_statements_parse; }
