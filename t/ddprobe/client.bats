#!/usr/bin/env bats
# --hash client: it must give the answers of --hash server, and be chosen only where that cannot.
# shellcheck disable=SC2154,SC2034 # bats sets $stderr; lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

ALL_CHECKS=schema_compatibility,row_count,distinct_key_count,null_key_count,duplicate_key_count,min_key,max_key,row_checksum

setup_file() {
    servers_init
    pg_start pg "log_statement = all" "autovacuum = off"
    mariadb_start maria
}

setup() {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$(url pg "$db")
}

# pair ROWS [SQL]: the SQL changes t before it is copied.
pair() {
    orders pg "$db" t "$1"
    sql pg "$db" "${2:-} CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t; ANALYZE"
    forget_statements
}

forget_statements() { log_start=$(($(wc -l <"$DD_SERVERS/pg/log") + 1)); }
statements() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -cE "(execute|statement:).*$1"; }

# One row is changed, one is missing and one is extra.
damage() {
    sql pg "$db" "UPDATE u SET amount = -1 WHERE ts = '2026-01-01 00:00:07';
        UPDATE u SET id = $1, ts = '2026-01-01 02:00:00.5' WHERE ts = '2026-01-01 01:00:00'"
}

# What a run found, but for the digests, which each method computes in its own way.
findings() {
    field row '[.diff, .key, .columns, .source, .target]' | sort
    field result '.results[] | if .type == "row_checksum" then [.status] else [.type, .status, .source, .target] end'
}

# methods_agree STATUS OPTION...
methods_agree() {
    run "-$1" probe --rows --values --checks "$ALL_CHECKS" --hash server "${@:2}"
    local by_server
    by_server=$(findings)
    run "-$1" probe --rows --values --checks "$ALL_CHECKS" --hash client "${@:2}"
    assert_equal "$(findings)" "$by_server"
    assert_equal "$(field result .hash)" client
}

finds_three_cheaply() {
    methods_agree 1 "$@"
    assert_equal "$(field row .diff | sort | xargs)" 'changed extra missing'
    assert_equal "$(field result '.rows.fetched < 1500')" true
}

@test "between engines the methods agree on all eight checks, clean or damaged" {
    sql maria '' "CREATE DATABASE $db"
    orders maria "$db" t 9000
    orders pg "$db" u 9000
    SOURCE=$(url maria "$db")
    methods_agree 0
    assert_equal "$(field result .rows)" null
    damage 12345678
    finds_three_cheaply
    finds_three_cheaply --timestamp ts --from 2026-01-01 --to 2026-01-02
    methods_agree 0 --timestamp ts --from '2026-01-01 00:00:08' --to '2026-01-01 01:00:00'
}

@test "keys at both ends of 64 bits, and beyond them, fall into the right buckets" {
    pair 9000 "ALTER TABLE t ALTER id TYPE numeric(30) USING id - 4000;
        INSERT INTO t (id) VALUES (9223372036854775807), (-9223372036854775808), (1e25), (-1e25);"
    damage 1e26
    finds_three_cheaply
}

@test "a UUID key: hash classes are selected on the client, and ranges of time on the server" {
    pair 9000 "ALTER TABLE t ALTER id TYPE uuid USING md5(id::text)::uuid; CREATE INDEX ON t (ts);"
    damage 'gen_random_uuid()'
    finds_three_cheaply
    run -1 probe --hash client --timestamp ts --rows
    assert_equal "$(field row .diff | sort | xargs) $(field result '.rows.fetched < 1500')" 'changed extra missing true'
}

@test "keys that repeat or are NULL are counted alike, with no index and on several connections" {
    pair 9000 "ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL;
        INSERT INTO t SELECT * FROM t WHERE id % 1000 = 0; UPDATE t SET id = NULL WHERE id IN (5, 6, 7);
        UPDATE t SET customer = NULL WHERE id = 8; UPDATE t SET customer = '' WHERE id = 9;"
    methods_agree 1 --key id -j3
    assert_equal "$(field result '.results[2:7] | map(.source) | join(" ")')" '8997 3 9 1 9000'
    methods_agree 1 --key customer,id
    sql pg "$db" 'DELETE FROM u WHERE ctid = (SELECT min(ctid) FROM u WHERE id = 2000)'
    methods_agree 1 --key id
    assert_equal "$(field row '.key[0]')" 2000
}

@test "distinct keys that cannot be spooled are an ERROR" {
    sql pg "$db" 'CREATE VIEW t AS SELECT generate_series(1, 400000) AS id; CREATE VIEW u AS TABLE t'
    run -0 probe --hash client --key id --checks distinct_key_count
    assert_equal "$(field result '.results[-1].source')" 400000
    TMPDIR=/dev/null run -2 probe --hash client --key id --checks distinct_key_count
    assert_contains "$(field result .reason)" 'cannot create a temporary file'
}

@test "text that moves from one column to the next, or becomes NULL, changes the digest" {
    sql pg "$db" "CREATE TABLE t (id int PRIMARY KEY, a text, b text, n int);
        CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, 'ab', 'c', 0), (2, '', NULL, 0), (3, 'a', 'a', NULL), (4, 'x', 'y', 1), (5, 'y', 'x', 1);
        INSERT INTO u VALUES (1, 'a', 'bc', 0), (2, NULL, '', 0), (3, 'a', 'a', 0), (4, 'y', 'x', 1), (5, 'x', 'y', 1)"
    for id in 1 2 3 4,5; do
        run -1 probe --hash client --strict --where "id IN ($id)"
    done
}

@test "the chunks, their rests and their connections do not change the digest" {
    pair 12000 "$(printf 'ALTER TABLE t ADD c%d int;' {1..60})"
    run -0 probe --hash client
    (($(statements 'COPY.*"id" >= ') >= 2))
    assert_equal "$(statements 'FROM "[tu]".*GROUP BY')" 0
    digest=$(field result '.results[2].source')
    run -0 probe --hash client -j3 --duty 80
    assert_equal "$(field result '.results[2] | "\(.source) \(.target)"')" "$digest $digest"
}

@test "only the columns that the checks need are sent, and none for a count" {
    pair 3000
    run -0 probe --hash client --checks row_count
    assert_equal "$(field result '.results[-1].source') $(statements COPY)" '3000 0'
    run -0 probe --hash client --checks max_key
    assert_equal "$(statements COPY) $(statements 'COPY.*amount')" '2 0'
}

@test "--explain prints the plain SELECT that would be streamed" {
    pair 3
    run -0 probe --hash client --explain
    assert_equal "$(sql pg "$db" "$(field explain 'select(.side == "target") | .sql')" | head -n 1)" \
        '1|c1|0.25|2026-01-01 00:00:01'
}

@test "auto sends no row of a table that SQL can hash" {
    pair 100
    run -0 probe
    assert_equal "$(field result '[.hash, .notes // []]') $(statements '"customer", "amount"')" '["server",[]] 0'
}

@test "auto streams a table that SQL cannot hash and names the column; server refuses it" {
    pair 100 "ALTER TABLE t ADD doc json; UPDATE t SET doc = '{\"b\": 1.0, \"a\": []}';"
    sql pg "$db" 'ALTER TABLE u ALTER doc TYPE text'
    run -0 probe
    assert_equal "$(field result '[.hash, .rows, (.notes | length)]')" '["client",null,1]'
    assert_contains "$(field result '.notes[0]')" 'hashed on the client: column doc'
    assert_equal "$(statements '"customer", "amount"')" 2
    forget_statements
    run -2 probe --hash server
    assert_contains "$(field result .reason)" '--hash auto'
    assert_equal "$(statements '"customer", "amount"')" 0
    run -0 probe --exclude doc
    assert_equal "$(field result .hash)" server
}

sleepers_are() { (($(sql pg '' "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == $1)); }

# stalls_midway COMMAND...: runs it once both sides have sent some rows and wait. Sets $status.
stalls_midway() {
    ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u --hash client \
        --where 'id <> 900 OR pg_sleep(60) IS NOT NULL' >"$BATS_TEST_TMPDIR/out" 3>&- &
    probe_pid=$! status=0
    wait_until 30 sleepers_are 2
    "$@"
    wait "$probe_pid" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/out")
    wait_until 30 sleepers_are 0
}

interrupt() { kill -TERM "$probe_pid"; }

@test "a stream that is interrupted or cut is an ERROR, and leaves nothing running" {
    pair 1000
    stalls_midway interrupt
    assert_equal "$status $(field result '[.status, .interrupted]')" '2 ["ERROR",true]'
    stalls_midway sql pg '' "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert_equal "$status $(field result .status)" '2 ERROR'
}
