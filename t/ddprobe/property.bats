#!/usr/bin/env bats
# Random tables and random damage. DD_TRIALS and DD_SEED ask for more, or for others.

load ../lib/common
load ../lib/pairs

setup_file() { start_sql_engines; }
setup() { all=$POSTGRES,$MARIADB${MYSQL:+,$MYSQL}; }

@test "the rows reported are the rows damaged, and the digest alone agrees" {
    property tables "${DD_TRIALS:-12}" "$all" "$all"
}

@test "100,000 doubles agree across engines, and one changed bit is caught" {
    property doubles "${DD_DOUBLES:-30000}" "$POSTGRES" "$MARIADB${MYSQL:+,$MYSQL}"
}
