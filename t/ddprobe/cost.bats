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

# daily TABLE COLUMNS: 300 days of 20 rows, a partition to a day, and some rows in the default one.
daily() {
    q "CREATE TABLE $1 ($2) PARTITION BY RANGE (day); CREATE TABLE $1_other PARTITION OF $1 DEFAULT;
        SELECT format('CREATE TABLE $1_%s PARTITION OF $1 FOR VALUES FROM (%L) TO (%L)',
            i, date '2025-12-31' + i, date '2026-01-01' + i) FROM generate_series(1, 300) i \\gexec
        INSERT INTO $1 SELECT i, date '2025-12-30' + i / 20, 0 FROM generate_series(0, 6099) i; ANALYZE $1"
}

@test "hundreds of partitions are locked a few at a time, and no row is missed between them" {
    q "CREATE FUNCTION few_locks() RETURNS bool LANGUAGE sql
        AS 'SELECT 1 / (count(*) < 250)::int = 1 FROM pg_locks WHERE pid = pg_backend_pid()'"
    daily t 'id int, day date, n int, PRIMARY KEY (id, day)'
    daily keyless 'id int, day date, n int'
    q 'CREATE TABLE u (LIKE t INCLUDING ALL); CREATE INDEX ON u (day); INSERT INTO u SELECT * FROM t WHERE id % 1525 > 0;
        UPDATE u SET n = 1 WHERE id = 6099; ANALYZE u'
    few=(--settle 0 --where '(SELECT few_locks())')
    for options in '' '--part-rows 2500' '--key id'; do
        # shellcheck disable=SC2086 # several words
        run -1 probe "${few[@]}" $options
        assert_equal "$(field result '[.results[1].source, .rows.missing, .rows.changed]')" '["6100",4,1]'
        [[ $options != --part* ]] || assert_equal "$(field result .parts)" 3
    done
    run -0 probe "${few[@]}" --target-table keyless
    assert_equal "$(field result '.results[1].target')" 6100
    run -0 probe "${few[@]}" --target-table keyless --timestamp day --from 2026-02-01 --to 2026-08-01
    assert_equal "$(field result '.results[1].target')" $((181 * 20))
    assert_equal "$(statements 'MIN\("(id|day)"\).*FROM .*"(t|keyless)"')" 0
}

@test "wide rows make small chunks" {
    q "CREATE TABLE t (id int PRIMARY KEY, body text); ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t SELECT i, repeat('x', 200000) FROM generate_series(1, 100) i; CREATE VIEW u AS TABLE t; VACUUM ANALYZE t"
    run -0 probe --checks row_count
    (($(statements 'execute.*COUNT.*FROM "t" WHERE .*"id" [<>]') >= 2))
}

# hide TABLE ROW: puts the row on the table's pages, and in none of its indexes.
hide() {
    local indexes="indrelid = '$1'::regclass OR indrelid IN (SELECT relid FROM pg_partition_tree('$1'))"
    q "UPDATE pg_index SET indisready = false WHERE $indexes; INSERT INTO $1 VALUES ($2);
        UPDATE pg_index SET indisready = true WHERE $indexes"
}

# lacks TABLE COLUMN OPTION...
lacks() {
    run -2 probe --settle 0 "${@:3}"
    assert_contains "$(field result .reason)" "the index of \"$1\" on $2 lacks 1 of its rows"
}

@test "a row that is missing from an index is an ERROR, whole or in parts, and a busy table is none" {
    q "CREATE TABLE t (id int PRIMARY KEY $(printf ', c%d int' {1..60})); INSERT INTO t SELECT generate_series(1, 12000)"
    copy
    run -0 probe --part-rows 6000
    hide u 7000
    q "ALTER DATABASE $db SET enable_seqscan = off"
    lacks u id
    lacks u id --part-rows 6000
    lacks u id --part-rows 11000

    q 'DELETE FROM u WHERE ctid = (SELECT max(ctid) FROM u)'
    run -0 probe --where "id > 0 AND (SELECT current_query() NOT LIKE '%COUNT(*) FROM \"_\" WHERE ((ctid%')"
    (($(statements 'execute.*dd_indexed') > 0))
}

@test "so it is where the scan sees that row and only the search would not, and a row that is just lost is a FAIL" {
    q "CREATE TABLE t (id int, code text, PRIMARY KEY (id, code)); INSERT INTO t SELECT i, 'a' FROM generate_series(1, 9000) i"
    copy
    hide t "7000, 'b'"
    lacks t id
    lacks t id --checks row_count
    q "DELETE FROM t WHERE code = 'b' OR id % 1000 = 0"
    run -1 probe --settle 0
}

@test "so it is in a partition, of a few or of hundreds" {
    q "CREATE TABLE t (id int PRIMARY KEY $(printf ', c%d int' {1..60})); INSERT INTO t SELECT generate_series(0, 5999); ANALYZE t"
    for rows in 3000 50; do
        q "DROP TABLE IF EXISTS u; CREATE TABLE u (LIKE t INCLUDING ALL) PARTITION BY RANGE (id);
            SELECT format('CREATE TABLE u%s PARTITION OF u FOR VALUES FROM (%s) TO (%s)', i, i, i + $rows)
                FROM generate_series(0, 5999, $rows) i \\gexec
            INSERT INTO u TABLE t; ANALYZE u"
        run -0 probe --part-rows 3000
        hide u 4000
        lacks u id
        lacks u id --part-rows 3000
    done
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
