#!/usr/bin/env bats
# What makes a comparison cheap, by counts and not by the clock: one hash for a whole bucket, which
# must hide nothing, and few round trips.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/duckdb
load ../lib/orders
load ../lib/relay

setup_file() {
    servers_init
    pg_start pg 'autovacuum = off'
    mariadb_start maria
    relay_start to_pg pg --keep
    relay_start to_maria maria --keep
}

setup() {
    db=b$BATS_TEST_NUMBER
    sql pg '' "CREATE DATABASE $db"
    sql maria '' "CREATE DATABASE $db"
    SOURCE=$(url to_maria "$db") TARGET=$(url to_pg "$db")
}

teardown() { sql maria '' 'SET GLOBAL max_allowed_packet = DEFAULT'; }

# counted STATUS COMMAND...
counted() {
    relay_reset to_pg
    relay_reset to_maria
    run "-$1" "${@:2}"
}

# Only a pass of single rows has a statement that starts with a bucket's label.
hashed_rows_singly() { grep -qaF 'ddprobe */ SELECT CASE WHEN `' "$DD_SERVERS"/to_maria/*.sent; }
joined_buckets() { relay_saw to_maria "GROUP_CONCAT(IFNULL(CONCAT_WS('|', \`"; }

passes_by_joined_hash_alone() {
    counted 0 probe "$@"
    joined_buckets
    ! hashed_rows_singly || fail 'some buckets were hashed again'
    assert_equal "$(field result .rows)" null
}

# finds DIFFERENCES OPTION...: with --strict too, which judges by the digests alone.
finds() {
    counted 1 probe --rows "${@:2}"
    joined_buckets
    assert_equal "$(differences)" "$1"
    run -1 probe --strict "${@:2}"
}

@test "equal tables agree by one hash a bucket, across chunks, and a few bad rows are named" {
    orders maria "$db" t 60000
    orders pg "$db" u 60000
    sql pg "$db" 'UPDATE u SET amount = amount WHERE id % 100 = 0' # out of order on its pages
    passes_by_joined_hash_alone
    passes_by_joined_hash_alone -j2 --checks row_checksum,min_key,max_key,distinct_key_count
    passes_by_joined_hash_alone --where 'amount > 100'
    sql pg "$db" "DELETE FROM u WHERE id = 1; UPDATE u SET customer = NULL WHERE id = 30000;
        INSERT INTO u (id) VALUES (-5), (60001), (1e12)"
    finds 'changed 30000,extra -5,extra 1000000000000,extra 60001,missing 1'
}

@test "so do keys that are far apart, or have two columns" {
    sql maria "$db" "CREATE TABLE t (a bigint, b int, v int, PRIMARY KEY (a, b));
        INSERT INTO t SELECT seq DIV 3 * 1000003, seq % 3, seq FROM seq_1_to_70000; ANALYZE TABLE t"
    sql pg "$db" "CREATE TABLE u (a bigint, b int, v int, PRIMARY KEY (a, b));
        INSERT INTO u SELECT i / 3 * 1000003::bigint, i % 3, i FROM generate_series(1, 70000) i; ANALYZE u"
    passes_by_joined_hash_alone
    sql pg "$db" 'UPDATE u SET v = 0 WHERE v = 69999'
    finds 'changed 23333069999/0'
}

@test "so does a key that ends in a time" {
    sql maria "$db" "CREATE TABLE t (a int, b datetime, v int, PRIMARY KEY (a, b));
        INSERT INTO t SELECT seq DIV 3, timestamp '2026-01-01 00:00:00' - INTERVAL seq HOUR, seq FROM seq_1_to_5000; ANALYZE TABLE t"
    sql pg "$db" "CREATE TABLE u (a int, b timestamp, v int, PRIMARY KEY (a, b));
        INSERT INTO u SELECT i / 3, timestamp '2026-01-01' - i * interval '1h', i FROM generate_series(1, 5000) i; ANALYZE u"
    passes_by_joined_hash_alone
    sql pg "$db" 'UPDATE u SET v = 0 WHERE v = 24'
    finds 'changed 8/2025-12-31T00:00:00Z'
}

@test "neither NULLs nor texts that imitate the separator can hide in a joined text" {
    local columns='id int PRIMARY KEY, a varchar(40), n int, b varchar(40)'
    sql maria "$db" "CREATE TABLE t ($columns COLLATE utf8mb4_bin); ALTER TABLE t MODIFY a varchar(40) COLLATE utf8mb4_unicode_ci;
        INSERT INTO t SELECT seq, IF(seq % 2, NULL, 'é|😀'), NULL, '' FROM seq_1_to_3000; ANALYZE TABLE t"
    sql pg "$db" "CREATE TABLE u ($columns); INSERT INTO u SELECT i, CASE WHEN i % 2 = 0 THEN 'é|😀' END, NULL, ''
        FROM generate_series(1, 3000) i; ANALYZE u"
    passes_by_joined_hash_alone
    local pair
    for pair in "NULL, NULL, 'x' = 'x', NULL, NULL" "NULL, NULL, '' = '', NULL, NULL" "'-1', NULL, NULL = NULL, -1, NULL" \
        "'x|', NULL, 'y' = 'x', NULL, '|y'" "NULL, NULL, '2|ab' = NULL, 4, 'ab'"; do
        sql maria "$db" "REPLACE INTO t VALUES (7, ${pair% = *})"
        sql pg "$db" "UPDATE u SET (a, n, b) = (${pair#* = }) WHERE id = 7"
        finds 'changed 7' --checks row_checksum
    done
    # A text that swallows the next row, while another row makes up the count.
    sql maria "$db" "REPLACE INTO t VALUES (7, NULL, NULL, 'x'), (8, NULL, NULL, NULL); DELETE FROM t WHERE id = 9"
    sql pg "$db" "UPDATE u SET (a, n, b) = (NULL, NULL, 'x|8|-1||-1') WHERE id = 7; DELETE FROM u WHERE id = 8"
    finds 'changed 7,extra 9,missing 8' --checks row_checksum
}

@test "a repeated key is found, and so is a NULL one" {
    orders maria "$db" t 3000
    orders pg "$db" u 3000
    sql pg "$db" 'ALTER TABLE u DROP CONSTRAINT u_pkey, ALTER id DROP NOT NULL; CREATE INDEX ON u (id);
        INSERT INTO u SELECT i + 3000 FROM generate_series(1, 9000) i; ANALYZE u'
    sql maria "$db" 'INSERT INTO t (id) SELECT seq FROM seq_3001_to_12000; ANALYZE TABLE t'
    passes_by_joined_hash_alone
    sql pg "$db" 'INSERT INTO u SELECT * FROM u WHERE id = 7; DELETE FROM u WHERE id = 8'
    finds 'duplicate 7,missing 8' --checks row_checksum
    sql pg "$db" 'UPDATE u SET id = NULL WHERE id = 9'
    finds 'duplicate 7,extra ,missing 8,missing 9' --checks row_checksum
}

# cut_on_both_sides ROWS LENGTH: the long texts are in a table whose statistics do not show them.
cut_on_both_sides() {
    TARGET=$SOURCE
    sql maria "$db" "CREATE TABLE t (id int PRIMARY KEY, v text) STATS_AUTO_RECALC = 0; CREATE TABLE u LIKE t;
        INSERT INTO t SELECT seq, '' FROM seq_1_to_$1; INSERT INTO u SELECT * FROM t; ANALYZE TABLE t, u;
        UPDATE t SET v = REPEAT('é', $2); UPDATE u SET v = REPEAT('é', $2)"
    counted 0 probe --strict
    joined_buckets
    hashed_rows_singly
    sql maria "$db" "UPDATE u SET v = CONCAT(REPEAT('é', $2 - 1), 'è') WHERE id = $1 - 1"
    finds "changed $(($1 - 1))"
}

@test "a text that group_concat_max_len cuts alike on both sides does not agree" {
    cut_on_both_sides 1500 1600
}

@test "nor does one that max_allowed_packet cuts" {
    sql maria '' 'SET GLOBAL max_allowed_packet = 131072'
    cut_on_both_sides 1500 100
}

@test "PostgreSQL joins no row that is too long, and such a row is still compared" {
    orders maria "$db" t 20000
    orders pg "$db" u 20000
    sql maria "$db" "UPDATE t SET customer = REPEAT('x', 5000) WHERE id = 7"
    sql pg "$db" "UPDATE u SET customer = REPEAT('x', 5000) WHERE id = 7"
    counted 0 probe --strict
    hashed_rows_singly
    sql pg "$db" "UPDATE u SET customer = REPEAT('x', 4999) || 'y' WHERE id = 7"
    finds 'changed 7'
}

@test "nor does it join a bucket that an outlying key has made huge" {
    orders maria "$db" t 20000
    orders pg "$db" u 20000
    sql maria "$db" 'INSERT INTO t (id) VALUES (1e15)'
    sql pg "$db" 'INSERT INTO u (id) VALUES (1e15)'
    counted 0 probe --strict
    hashed_rows_singly
    sql pg "$db" 'UPDATE u SET amount = 0 WHERE id = 19999'
    finds 'changed 19999'
}

@test "DuckDB joins in steps, even where rows have moved to the end" {
    needs_duckdb
    orders maria "$db" t 70000
    duckdb-sql "$BATS_TEST_TMPDIR/db" <<<"CREATE TABLE u AS SELECT i AS id, 'c' || i % 97 AS customer,
        (i % 1000 / 4)::decimal(10,2) AS amount, timestamp '2026-01-01' + i * interval '1s' AS ts
        FROM generate_series(1, 70000) AS s(i) ORDER BY i % 100 = 0, i"
    TARGET=duckdb:$BATS_TEST_TMPDIR/db
    passes_by_joined_hash_alone
    duckdb-sql "$BATS_TEST_TMPDIR/db" <<<'UPDATE u SET amount = 1 WHERE id = 69000; INSERT INTO u (id) VALUES (0)'
    finds 'changed 69000,extra 0'
}

@test "a small table costs 8 round trips at most, and each further one of a schema 2" {
    local n relay
    for n in {1..12}; do echo "CREATE TABLE t$n (id int PRIMARY KEY); INSERT INTO t$n VALUES (1);"; done >"$BATS_TEST_TMPDIR/sql"
    sql maria "$db" <"$BATS_TEST_TMPDIR/sql"
    sql pg "$db" <"$BATS_TEST_TMPDIR/sql"
    compare() { ddprobe --source "$SOURCE" --target "$TARGET" -j1 "$@"; }
    counted 0 compare --table t1
    (($(relay_round_trips to_maria) <= 8 && $(relay_round_trips to_pg) <= 8))
    local -A two
    counted 0 compare --schema "$db" --target-schema public --only 't[12]'
    for relay in to_maria to_pg; do two[$relay]=$(relay_round_trips $relay); done
    counted 0 compare --schema "$db" --target-schema public
    for relay in to_maria to_pg; do (($(relay_round_trips $relay) <= ${two[$relay]} + 10 * 2)); done
}

@test "a table that is locked costs the tables that are read along with it nothing" {
    local n locker
    for n in 1 2 3; do sql pg "$db" "CREATE TABLE t$n (id int PRIMARY KEY); CREATE TABLE child$n () INHERITS (t$n)"; done
    sql pg "$db" 'CREATE SCHEMA copy; CREATE TABLE copy.t1 (LIKE t1); CREATE TABLE copy.t2 (LIKE t2); CREATE TABLE copy.t3 (LIKE t3)'
    sql pg "$db" 'BEGIN; LOCK ONLY t2; SELECT pg_sleep(600)' >/dev/null 2>&1 3>&- &
    locker="FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    is_locked() { [[ $(sql pg "$db" "SELECT count(*) $locker") == 1 ]]; }
    wait_until 30 is_locked
    run -2 ddprobe --source "$TARGET" --target "$TARGET" --schema public --target-schema copy --only 't*' \
        --checks row_count -j1 --retry 0s
    sql pg "$db" "SELECT pg_terminate_backend(pid) $locker"
    assert_equal "$(field result '"\(.source_table) \(.status)"' | paste -sd,)" 't1 PASS,t2 ERROR,t3 PASS'
}
