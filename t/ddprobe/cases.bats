#!/usr/bin/env bats
# Every case of t/cases, on every pair of PostgreSQL, MariaDB and MySQL.

load ../lib/common
load ../lib/pairs

setup_file() {
    start_sql_engines
    cases load "$POSTGRES" "$MARIADB" ${MYSQL:+"$MYSQL"}
}

@test "the cases hold from PostgreSQL to PostgreSQL" {
    cases run "$POSTGRES" "$POSTGRES"
}

@test "the cases hold from PostgreSQL to MariaDB" {
    cases run "$POSTGRES" "$MARIADB" 1/3
}

@test "the cases hold from PostgreSQL to MySQL" {
    need_tool mysql
    cases run "$POSTGRES" "$MYSQL" 2/3
}

@test "the cases hold from MariaDB to PostgreSQL, as records and as command lines" {
    cases run "$MARIADB" "$POSTGRES"
    cases commands "$MARIADB" "$POSTGRES" 1/5
}

@test "the cases hold from MariaDB to MariaDB" {
    cases run "$MARIADB" "$MARIADB" 2/3
}

@test "the cases hold from MariaDB to MySQL" {
    need_tool mysql
    cases run "$MARIADB" "$MYSQL" 3/3
}

@test "the cases hold from MySQL to PostgreSQL" {
    need_tool mysql
    cases run "$MYSQL" "$POSTGRES" 2/3
}

@test "the cases hold from MySQL to MariaDB" {
    need_tool mysql
    cases run "$MYSQL" "$MARIADB" 3/3
}

@test "the cases hold from MySQL to MySQL" {
    need_tool mysql
    cases run "$MYSQL" "$MYSQL" 1/3
}
