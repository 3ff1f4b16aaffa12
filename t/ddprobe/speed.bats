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

# Only a pass of single rows has a statement that starts with a bucket's label and count.
hashed_rows_singly() { grep -qaE 'ddprobe \*/ SELECT CASE WHEN [^*]* END, COUNT' "$DD_SERVERS"/to_maria/*.sent; }
joined_buckets() { relay_saw to_maria ', COUNT(*), CAST(CONV(LEFT(SHA2(INSERT('; }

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

# uuid_orders ROWS: stored in the key's order on both sides, as after a migration.
uuid_orders() {
    sql maria "$db" "CREATE TABLE t (id binary(16) PRIMARY KEY, v int);
        INSERT INTO t SELECT UNHEX(MD5(seq)), seq FROM seq_1_to_$1 ORDER BY 1;
        INSERT INTO t VALUES (REPEAT(x'00', 16), 0), (REPEAT(x'ff', 16), 0); ANALYZE TABLE t"
    sql pg "$db" "CREATE TABLE u (id uuid PRIMARY KEY, v int);
        INSERT INTO u SELECT md5(i::text)::uuid, i FROM generate_series(1, $1) i ORDER BY 1;
        INSERT INTO u VALUES (repeat('0', 32)::uuid, 0), (repeat('f', 32)::uuid, 0); ANALYZE u"
}

@test "so does a UUID that both sides order alike, up to the least and the greatest, and in parts too" {
    uuid_orders 90000
    passes_by_joined_hash_alone
    passes_by_joined_hash_alone --part-rows 30000
    (($(field part .status | wc -l) > 1))
    sql pg "$db" "UPDATE u SET v = -1 WHERE v IN (0, 1); DELETE FROM u WHERE v = 2;
        INSERT INTO u VALUES ('80000000-0000-0000-0000-000000000000', 0)"
    local wrong='changed 00000000-0000-0000-0000-000000000000,changed c4ca4238-a0b9-2382-0dcc-509a6f75849b'
    wrong+=',changed ffffffff-ffff-ffff-ffff-ffffffffffff,extra 80000000-0000-0000-0000-000000000000'
    finds "$wrong,missing c81e728d-9d4c-2f63-6f06-7f89cc14862c"
}

@test "a UUID that may be shorter, or is text, is hashed row by row" {
    sql pg "$db" 'CREATE TABLE u (id uuid PRIMARY KEY, v int); INSERT INTO u SELECT md5(i::text)::uuid, i FROM generate_series(1, 3000) i; ANALYZE u'
    for key in 'varbinary(16) = UNHEX(MD5(seq))' 'char(32) = MD5(seq)'; do
        sql maria "$db" "CREATE OR REPLACE TABLE t (id ${key% = *} PRIMARY KEY, v int); INSERT INTO t SELECT ${key#* = }, seq FROM seq_1_to_3000; ANALYZE TABLE t"
        counted 0 probe
        ! joined_buckets || fail "$key was joined"
    done
}

# window_of_orders ROWS START: three a second, and the later ones have the lower keys.
window_of_orders() {
    sql maria "$db" "CREATE TABLE t (id int PRIMARY KEY, v int, ts datetime(6), KEY (ts));
        INSERT INTO t SELECT -seq, 1, timestamp '$2' + INTERVAL seq DIV 6 * 2000001 MICROSECOND FROM seq_1_to_$1; ANALYZE TABLE t"
    sql pg "$db" "CREATE TABLE u (id int PRIMARY KEY, v int, ts timestamptz); CREATE INDEX ON u (ts);
        INSERT INTO u SELECT -i, 1, timestamp '$2' + i / 6 * interval '2.000001s' FROM generate_series(1, $1) i; ANALYZE u"
    WINDOW=(--timestamp ts --from "${2/ /T}Z" --to 2026-03-02T00:00:00Z)
}

@test "a large window is joined along its timestamp, and a small one is not" {
    window_of_orders 90000 '2026-01-01 00:00:00'
    passes_by_joined_hash_alone "${WINDOW[@]}"
    passes_by_joined_hash_alone --timestamp ts --from 2026-01-01T00:10:00.5Z --to 2026-01-01T08:00:00.5Z -j2
    counted 0 probe --timestamp ts --from 2026-01-01T01:00:00Z --to 2026-01-01T02:00:00Z
    ! joined_buckets || fail 'a small window was joined'
    assert_equal "$(field result '.results[1].source')" 10800
    sql pg "$db" "UPDATE u SET v = 2 WHERE id IN (-1, -90000); DELETE FROM u WHERE id = -50000;
        UPDATE u SET ts = ts + interval '1h' WHERE id = -7; INSERT INTO u VALUES (1, 1, '2026-02-01')"
    finds 'changed -1,changed -7,changed -90000,extra 1,missing -50000' "${WINDOW[@]}"
}

@test "a window that lags in every bucket is not hashed a second time" {
    window_of_orders 20000 '2026-01-01 00:00:00'
    sql maria "$db" "UPDATE t SET ts = '2026-03-03' WHERE id % 300 = 0"
    counted 0 probe "${WINDOW[@]}"
    joined_buckets
    assert_equal "$(field result .rows.in_flight)" 66
    ! hashed_rows_singly || fail 'some buckets were hashed again'
}

@test "a window is not joined if nearly all its rows would share a bucket, or it starts with a bulk load" {
    window_of_orders 20000 '2026-01-01 00:00:00'
    sql maria "$db" "INSERT INTO t VALUES (1, 1, '2026-03-01')"
    sql pg "$db" "INSERT INTO u VALUES (1, 1, '2026-03-01')"
    counted 0 probe "${WINDOW[@]}"
    ! joined_buckets || fail 'it was joined up to a late row'
    sql maria "$db" 'DELETE FROM t WHERE id = 1'
    sql pg "$db" 'DELETE FROM u WHERE id = 1'
    sql maria "$db" "UPDATE t SET ts = '2026-01-01' WHERE id > -17000"
    sql pg "$db" "UPDATE u SET ts = '2026-01-01' WHERE id > -17000"
    counted 0 probe "${WINDOW[@]}"
    ! joined_buckets || fail 'it was joined'
}

@test "a filter's subquery is not run again for each bucket" {
    orders maria "$db" t 20000
    orders pg "$db" u 20000
    sql maria "$db" 'CREATE TABLE wanted AS SELECT seq AS id FROM seq_1_to_9000'
    sql pg "$db" 'CREATE TABLE wanted AS SELECT generate_series(1, 9000) AS id'
    counted 0 probe --where 'id IN (Select id FROM wanted)'
    ! joined_buckets || fail 'it was joined'
    ! relay_saw to_pg 'dd_each' || fail 'PostgreSQL could not make a join of it'
    counted 0 probe --source-expr 'amount=amount + (SELECT 0)'
    ! joined_buckets || fail 'an expression was joined'
}

@test "PostgreSQL reads no table once for each bucket, whatever the database's settings" {
    orders maria "$db" t 20000
    orders pg "$db" u 20000
    sql pg "$db" "ALTER DATABASE $db SET enable_indexscan = off; ALTER DATABASE $db SET enable_bitmapscan = off"
    passes_by_joined_hash_alone
    scans() { sql pg "$db" "SELECT $1 FROM pg_stat_user_tables WHERE relname = 'u'"; }
    has_reported() { (($(scans 'seq_scan + idx_scan') > 10)); }
    wait_until 30 has_reported
    (($(scans seq_scan) < 10))
}

@test "a joined chunk that times out is read in smaller ones, which still find a bad row" {
    window_of_orders 50000 '2026-01-01 00:00:00'
    sql pg "$db" 'UPDATE u SET v = 2 WHERE id = -12345'
    counted 1 probe "${WINDOW[@]}" --rows --retry 60s --timeout 1s --settle 0 --target-where 'id % 100 <> 0 OR pg_sleep(0.002) IS NOT NULL'
    joined_buckets
    relay_saw to_pg 'due to statement timeout'
    assert_equal "$(differences) $(field result '.results[1].target')" 'changed -12345 50000'
}

# MySQL takes some 150 bytes of memory for each byte of a statement, and the SQL for a float is long.
@test "no statement grows with the product of buckets and columns" {
    local floats
    window_of_orders 70000 '2026-01-01 00:00:00'
    sql maria "$db" "INSERT INTO t VALUES (1, 1, '2026-01-01 13:00:00'); SET GLOBAL max_allowed_packet = 600 * 1024"
    sql pg "$db" "INSERT INTO u VALUES (1, 1, '2026-01-01 13:00:00')"
    for floats in '1 2 3 4 5' '6 7 8 9 10 11 12'; do
        # shellcheck disable=SC2086 # several words
        floats=$(printf ', ADD f%d double precision' $floats)
        sql maria "$db" "ALTER TABLE t ${floats#,}"
        sql pg "$db" "ALTER TABLE u ${floats#,}"
        counted 0 probe "${WINDOW[@]}" --retry 0s
        if [[ $floats == *f12* ]]; then ! joined_buckets || fail 'it was joined'; else joined_buckets; fi
    done
}

@test "an impossible date within a joined range is a row like any other" {
    window_of_orders 20000 '2026-02-28 23:00:00'
    passes_by_joined_hash_alone "${WINDOW[@]}"
    sql maria "$db" "SET sql_mode = ALLOW_INVALID_DATES; INSERT INTO t VALUES (1, 1, '2026-02-30 12:00:00')"
    finds 'missing 1' "${WINDOW[@]}"
}

# DD_TRIALS sets the number of trials, and DD_SEED their damage.
@test "random damage to either side of a joined window is found exactly" {
    window_of_orders 50000 '2026-01-31 22:00:00'
    RANDOM=${DD_SEED:-1}
    local trial id expected
    for ((trial = 0; trial < ${DD_TRIALS:-2}; trial++)); do
        local on_source='' on_target='' picked=0 stride=$((trial % 2 ? 2000 : 30000))
        expected=()
        for ((id = -1 - RANDOM % stride; id >= -50000; id -= 1 + RANDOM % stride)); do
            picked+=,$id
            case $((RANDOM % 5)) in
            0) on_source+="DELETE FROM t WHERE id = $id;" expected+=("extra $id") ;;
            1) on_target+="DELETE FROM u WHERE id = $id;" expected+=("missing $id") ;;
            2) on_source+="UPDATE t SET v = NULL WHERE id = $id;" expected+=("changed $id") ;;
            3) on_target+="UPDATE u SET ts = ts + interval '1us' WHERE id = $id;" expected+=("changed $id") ;;
            4) on_source+="UPDATE t SET ts = ts + INTERVAL 1 + $RANDOM SECOND WHERE id = $id;" expected+=("changed $id") ;;
            esac
        done
        sql maria "$db" "CREATE OR REPLACE TABLE was AS SELECT * FROM t WHERE id IN ($picked); $on_source"
        sql pg "$db" "DROP TABLE IF EXISTS was; CREATE TABLE was AS SELECT * FROM u WHERE id IN ($picked); $on_target"
        finds "$(printf '%s\n' "${expected[@]}" | sort | paste -sd,)" "${WINDOW[@]}" --settle 0
        sql maria "$db" 'REPLACE INTO t SELECT * FROM was'
        sql pg "$db" "DELETE FROM u WHERE id IN ($picked); INSERT INTO u TABLE was"
    done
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

@test "DuckDB sorts no rows that seem to be in order, and if they are not, that only costs time" {
    needs_duckdb
    sql maria "$db" 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT seq, 1 FROM seq_1_to_130000; ANALYZE TABLE t'
    TARGET="duckdb://$BATS_TEST_TMPDIR/db?threads=1"
    duckdb-sql "$BATS_TEST_TMPDIR/db" <<<'CREATE TABLE u AS SELECT if(i IN (5, 6), 11 - i, i) AS id, 1 AS v FROM range(1, 130001) AS s(i)'
    counted 0 probe --strict
    joined_buckets
    hashed_rows_singly
}

@test "a small table costs 8 round trips at most, and each further one of a schema about 1" {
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
    for relay in to_maria to_pg; do (($(relay_round_trips $relay) <= ${two[$relay]} + 10 + 2)); done
}

@test "a column that the role cannot see is an error, also where tables are asked for together" {
    sql maria "$db" "CREATE TABLE t1 (id int PRIMARY KEY); CREATE TABLE t2 (id int PRIMARY KEY, v int);
        CREATE USER $db; GRANT SELECT ON t1 TO $db; GRANT SELECT (id) ON t2 TO $db"
    sql pg "$db" 'CREATE TABLE t1 (id int PRIMARY KEY); CREATE TABLE t2 (id int PRIMARY KEY, v int)'
    run -2 ddprobe --source "$(url maria "$db" "$db")" --target "$TARGET" --table t1 --table t2
    assert_equal "$(field result '"\(.source_table) \(.status)"' | paste -sd,)" 't1 PASS,t2 ERROR'
    assert_contains "$output" 'grant SELECT on the whole table'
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
