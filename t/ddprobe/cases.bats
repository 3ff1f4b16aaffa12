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
    cases run "$POSTGRES" "$MARIADB"
}

@test "the cases hold from PostgreSQL to MySQL" {
    need_tool mysql
    cases run "$POSTGRES" "$MYSQL"
}

@test "the cases hold from MariaDB to PostgreSQL, as command lines" {
    cases commands "$MARIADB" "$POSTGRES"
}

@test "the cases hold from MariaDB to MariaDB" {
    cases run "$MARIADB" "$MARIADB"
}

@test "the cases hold from MariaDB to MySQL" {
    need_tool mysql
    cases run "$MARIADB" "$MYSQL"
}

@test "the cases hold from MySQL to PostgreSQL" {
    need_tool mysql
    cases run "$MYSQL" "$POSTGRES"
}

@test "the cases hold from MySQL to MariaDB" {
    need_tool mysql
    cases run "$MYSQL" "$MARIADB"
}

@test "the cases hold from MySQL to MySQL" {
    need_tool mysql
    cases run "$MYSQL" "$MYSQL"
}
