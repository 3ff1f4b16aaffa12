#!/usr/bin/env bats
# What a comparison costs its servers, by their own counts: locks, sessions and rows per statement.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg 'autovacuum = off' 'log_statement = all'
    mariadb_start maria slow_query_log=1 log_output=TABLE long_query_time=0
}

teardown() { [[ -z ${prober:-} ]] || kill -KILL "$prober" 2>/dev/null || true; }

# on SERVER: a new database, whose function gate() waits while the gate is closed.
on() {
    server=$1 db=$(new_database "$1")
    SOURCE=$(url "$1" "$db") TARGET=$SOURCE
    log_start=$(wc -l <"$DD_SERVERS/pg/log")
    if [[ $1 == pg ]]; then
        q "CREATE FUNCTION gate() RETURNS bool LANGUAGE plpgsql AS 'BEGIN
            WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN true; END'"
    else
        q $'DELIMITER //\n'"CREATE FUNCTION gate() RETURNS bool DETERMINISTIC BEGIN
            WHILE IS_USED_LOCK('$db') DO DO SLEEP(0.05); END WHILE; RETURN true; END"
    fi
}

q() { sql "$server" "$db" "$1"; }
answers() { [[ $(q "$1") == "$2" ]]; }
statements() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -cE "$1"; }

# keep SQL: runs it in a session that then sleeps, with its locks, until let_go.
keep() {
    if [[ $server == pg ]]; then
        q "BEGIN; $1; SELECT pg_sleep(600)" >/dev/null 2>&1 3>&- &
        keeper="SELECT pid FROM pg_stat_activity WHERE datname = '$db' AND query LIKE 'SELECT pg_sleep(600)%'"
    else
        q "$1; SELECT SLEEP(600)" >/dev/null 2>&1 3>&- &
        keeper="SELECT ID FROM information_schema.PROCESSLIST WHERE DB = '$db' AND INFO = 'SELECT SLEEP(600)'"
    fi
    wait_until 30 answers "SELECT COUNT(*) FROM ($keeper) AS k" 1
}

let_go() {
    if [[ $server == pg ]]; then q "SELECT FROM pg_terminate_backend(($keeper))"; else q "KILL $(q "$keeper")"; fi
}

# sessions CONDITION: a query for how many of ddprobe's meet it.
sessions() {
    echo "SELECT count(*) FROM pg_stat_activity WHERE datname = '$db' AND application_name = 'ddprobe' AND $1"
}

# probe_at_gate OPTION...: starts a comparison, and returns once both sides are in their first chunk.
probe_at_gate() {
    local waiting filter='(SELECT gate())'
    if [[ $server == pg ]]; then
        keep 'SELECT pg_advisory_lock(1)'
        waiting=$(sessions "wait_event = 'PgSleep'")
    else
        keep "SELECT GET_LOCK('$db', 0)"
        filter='gate() OR ts IS NULL'
        waiting="SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = '$db' AND INFO LIKE 'DO SLEEP%'"
    fi
    ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u --where "$filter" "$@" \
        >"$BATS_TEST_TMPDIR/out" 3>&- &
    prober=$!
    wait_until 30 answers "SELECT ($waiting) >= 2 AND true" "$([[ $server == pg ]] && echo t || echo 1)"
}

# probe_ends STATUS: opens the gate, and leaves the records in $output.
probe_ends() {
    local status=0
    let_go
    wait "$prober" || status=$?
    prober='' output=$(<"$BATS_TEST_TMPDIR/out")
    assert_equal "$status" "$1"
}

# Enough columns that a chunk is a few thousand rows.
padding() { printf ', c%d int' $(seq "${1:-60}"); }

# Equal tables keyed by a random UUID. The first page has room, into which an updated row moves.
scattered() {
    q "CREATE TABLE t (id uuid PRIMARY KEY, n int, ts timestamp $(padding));
        INSERT INTO t SELECT md5(i::text)::uuid, i, '2026-01-01' FROM generate_series(1, 12000) i;
        DELETE FROM t WHERE n < 50; CREATE TABLE u AS TABLE t; VACUUM (ANALYZE, INDEX_CLEANUP ON) t, u"
}

# partitioned TABLE INDEX: forty days of 500 rows, a partition to a day.
partitioned() {
    echo "CREATE TABLE $1 (id bigint, ts timestamp $(padding 20), PRIMARY KEY (id, ts)) PARTITION BY RANGE (ts); $2;
        SELECT format('CREATE TABLE $1_%s PARTITION OF $1 FOR VALUES FROM (%L) TO (%L)',
            i, date '2025-12-31' + i, date '2026-01-01' + i) FROM generate_series(1, 40) i \\gexec
        INSERT INTO $1 SELECT i, timestamp '2026-01-01' + i * interval '172.8s' FROM generate_series(0, 19999) i;
        ANALYZE $1;"
}

@test "a window locks only its own partitions, and succeeds while another is locked exclusively" {
    on pg
    q "$(partitioned t 'CREATE INDEX ON t (ts)') $(partitioned u SELECT)"
    window=(--timestamp ts --from 2026-01-15 --to 2026-01-16)
    probe_at_gate "${window[@]}"
    assert_equal "$(q "SELECT string_agg(DISTINCT relname, ' ') FROM pg_locks JOIN pg_class ON oid = relation
        WHERE relkind = 'r' AND relname ~ '^[tu]_'")" 't_15 u_15'
    probe_ends 0

    keep 'LOCK t_11, t_40, u_11, u_40'
    run -0 probe "${window[@]}"
    run -0 ddprobe --source "$SOURCE" --target "$TARGET" --table u --target-table t "${window[@]}"
    run -0 --separate-stderr ddpreflight "$(definition)"
    assert_equal "$(jq -c '.preflight | [.status, .table_rows, .has_leading_index]' <<<"$output")" '["PASS",20000,true]'
    run -2 probe --timestamp ts --from 2026-01-11 --to 2026-01-12
    let_go
}

@test "a table with a random key or none is read by pages, with one digest however it is cut" {
    on pg
    scattered
    run -0 probe --strict
    digest=$(field result '.results[2].source')
    (($(statements 'FROM "t".*ctid >=') >= 2 && $(statements 'FROM "u".*ctid >=') >= 2))
    run -0 probe --strict -j3
    assert_equal "$(field result '.results[2].source') $(statements 'SET TRANSACTION SNAPSHOT')" "$digest 4"

    q 'UPDATE u SET c9 = 1 WHERE n = 11000; DELETE FROM u WHERE n = 60'
    run -1 probe --rows
    assert_equal "$(field result '[.rows.missing, .rows.changed]')" '[1,1]'
    assert_equal "$(tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep 'FROM "u"' | grep -vc 'ctid >=')" 0
}

@test "a lost row that moves to a page already read is still missed in the copy" {
    on pg
    scattered
    q 'DELETE FROM u WHERE n = 11000'
    probe_at_gate --strict
    assert_equal "$(q "UPDATE t SET n = n WHERE n = 11000 RETURNING ctid < '(1,0)'")" t
    probe_ends 1
    assert_equal "$(field result '.results[1] | [.source, .target]')" '["11951","11950"]'
}

@test "a rewrite gets its lock between two chunks, and makes the run an ERROR" {
    on pg
    scattered
    probe_at_gate
    q 'VACUUM FULL t' 3>&- &
    wait_until 30 answers "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted" 1
    probe_ends 2
    assert_contains "$(field result .reason)" 'was rewritten'
}

@test "the server lets go of a ddprobe that is suspended or killed" {
    on pg
    scattered
    probe_at_gate --timeout 5s
    kill -STOP "$prober"
    let_go
    wait_until 30 answers "$(sessions "state <> 'idle'")" 0
    kill -KILL "$prober"

    probe_at_gate
    kill -KILL "$prober"
    wait_until 30 answers "$(sessions true)" 0
    let_go
}

@test "a rest that is longer than the timeout does not cost the snapshot" {
    on pg
    scattered
    run -0 probe --strict --timeout 2s --duty 10 --where '(SELECT pg_sleep(0.4) IS NOT NULL)'
}

@test "functions and operators in the search_path serve the filter, but never ddprobe's own SQL" {
    on pg
    q "CREATE SCHEMA app; ALTER DATABASE $db SET search_path = app, pg_catalog;
        CREATE TABLE app.t AS SELECT i AS id, 'a' AS note FROM generate_series(1, 3) i;
        CREATE TABLE app.u AS SELECT id, CASE WHEN id > 1 THEN 'b' ELSE note END AS note FROM app.t;
        CREATE FUNCTION app.wanted(int) RETURNS bool RETURN \$1 < 3;
        CREATE FUNCTION app.hashtextextended(text, bigint) RETURNS bigint RETURN 7;
        CREATE FUNCTION app.to_regclass(text) RETURNS regclass RETURN NULL::regclass"
    expect() {
        run -1 probe --key id --rows --where 'wanted(id)'
        assert_equal "$(differences)" 'changed 2'
        run -0 probe --explain
        assert_contains "$output" hashtextextended
    }
    expect
    q "CREATE FUNCTION app.zero(bigint, bigint) RETURNS bigint RETURN 0;
        CREATE OPERATOR app.# (FUNCTION = app.zero, LEFTARG = bigint, RIGHTARG = bigint);
        CREATE AGGREGATE app.sum(bigint) (SFUNC = app.zero, STYPE = bigint)"
    expect
}

@test "MariaDB: one tenant's rows are cut along the rest of the key" {
    on maria
    q "CREATE TABLE t (tenant varchar(9), id binary(16), ts datetime $(padding), PRIMARY KEY (tenant, id));
        INSERT INTO t (tenant, id) SELECT CASE WHEN seq < 9 THEN 'a' WHEN seq > 14000 THEN 'z' WHEN seq % 2 THEN 'big' ELSE 'BIG' END,
            UNHEX(MD5(seq)) FROM seq_1_to_15000;
        CREATE TABLE u AS SELECT * FROM t; ANALYZE TABLE t, u" >/dev/null
    run -0 probe --strict
    assert_equal "$(field result '.results[1].source')" 15000
    (($(q "SELECT COUNT(*) FROM mysql.slow_log WHERE db = '$db' AND rows_examined < 13000
        AND sql_text LIKE '%SUM%\`tenant\` = % AND \`id\` %'") >= 2))
}

@test "MariaDB: a lost row that moves along the only index is still missed in the copy" {
    on maria
    q "CREATE TABLE t (n int, ts datetime $(padding 250), KEY (n)); INSERT INTO t (n) SELECT seq FROM seq_1_to_20000;
        CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t WHERE n <> 19000; ANALYZE TABLE t, u" >/dev/null
    probe_at_gate --strict
    q 'UPDATE t SET n = 0 WHERE n = 19000'
    probe_ends 1
    assert_equal "$(field result '.results[1] | [.source, .target]')" '["20000","19999"]'
    (($(q "SELECT COUNT(*) FROM mysql.slow_log WHERE db = '$db' AND sql_text LIKE '%FROM \`t\`%AS border'") >= 2))

    [[ ${DD_THOROUGH:-} ]] || return 0
    probe_at_gate --timeout 3s
    kill -STOP "$prober"
    wait_until 30 answers "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = '$db'" 2
    let_go
}

@test "input that never ends a record is refused" {
    run -3 --separate-stderr timeout 60 ddprobe </dev/zero
    assert_contains "$stderr" 'line 1: the record is over the limit of 1 MiB'
    run -3 timeout 60 ddprobe < <(echo '{' && yes "$(printf '%999s' 1)")
}
