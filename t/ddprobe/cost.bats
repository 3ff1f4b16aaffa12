#!/usr/bin/env bats
# What tables of an awkward shape cost: rows fetched, statements, and locks.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg 'autovacuum = off' 'log_statement = all'
}

setup() {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$SOURCE
    log_start=$(wc -l <"$DD_SERVERS/pg/log")
}

q() { sql pg "$db" "$1"; }
copy() { q 'CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t; ANALYZE t, u'; }
statements() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -cE "$1"; }

@test "with ids in distant ranges, the rows fetched follow the faults, with an index or without" {
    q 'CREATE TABLE t (id bigint PRIMARY KEY, n int);
        INSERT INTO t SELECT i / 6000 * 1000000000000 + i, 0 FROM generate_series(0::bigint, 119999) i'
    copy
    q 'UPDATE u SET n = 1 WHERE id % 1000000 % 6000 = 77'
    for step in SELECT 'ALTER TABLE u DROP CONSTRAINT u_pkey'; do
        q "$step" >/dev/null
        run -1 probe --settle 0
        assert_equal "$(field result '[.rows.changed, .rows.fetched < 20 * 300]')" '[20,true]'
    done

    q 'UPDATE u SET n = 2; ALTER TABLE u ADD PRIMARY KEY (id)'
    log_start=$(wc -l <"$DD_SERVERS/pg/log")
    run -1 probe --settle 0 --limit 0
    assert_equal "$(field result .rows.changed)" 120000
    (($(statements 'MIN\(') <= 5))
}

@test "the values of a table with 1,500 columns are shown" {
    q "CREATE TABLE t (id int PRIMARY KEY $(printf ', c%d text' {1..1500})); INSERT INTO t (id, c7) VALUES (1, '~'), (2, '')"
    copy
    q "UPDATE u SET c7 = NULL, c1500 = '0|~'"
    run -1 probe --settle 0 --values
    assert_equal "$(field row '[.source.c7, .target.c7, .source.c1500, .target.c1500]' | paste -sd' ')" \
        '["~",null,null,"0|~"] ["",null,null,"0|~"]'
}

@test "TimescaleDB's chunks are never cut by pages, and Citus is asked to pass the settings on" {
    q "CREATE TABLE t (id int $(printf ', c%d int' {1..60})); CREATE TABLE chunk () INHERITS (t);
        INSERT INTO chunk SELECT generate_series(1, 5000); CREATE VIEW u AS TABLE t; ANALYZE t, chunk"
    run -0 probe
    by_pages=$(statements 'ctid >=')
    assert_equal "$((by_pages > 0)) $(statements 'SET LOCAL')" '1 0'
    q "INSERT INTO pg_extension VALUES (4000000000, 'timescaledb', 10, 2200, false, '2');
        ALTER DATABASE $db SET citus.propagate_set_commands = none"
    run -0 probe
    assert_equal "$(statements 'ctid >=')" "$by_pages"
    assert_contains "$(tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -o 'SET LOCAL.*' | head -n 4 | paste -sd' ')" \
        "propagate_set_commands = 'local' SET LOCAL lock_timeout = '2s' SET LOCAL row_security = 'off' SET LOCAL TimeZone = 'UTC'"
}
