#!/usr/bin/env bats
# A PASS needs evidence: rows that vanish, rows that keep changing, and --settle.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg "autovacuum = off" "log_min_duration_statement = 0"
}

setup() {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$(url pg "$db")
}

teardown() { sql pg '' "DROP DATABASE $db WITH (FORCE)"; }

# pair ROWS [STATEMENTS]: the statements change t before it is copied.
pair() {
    orders pg "$db" t "$1"
    sql pg "$db" "${2:-} CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t; ANALYZE"
}

KEYLESS='ALTER TABLE t DROP CONSTRAINT t_pkey;'

# keep STATEMENTS: runs them every 5 ms until the test ends.
keep() {
    sql pg "$db" "CREATE SEQUENCE IF NOT EXISTS beats"
    sql pg "$db" "DO \$\$ BEGIN LOOP $1; PERFORM nextval('beats'); COMMIT; PERFORM pg_sleep(0.005); END LOOP; END \$\$" \
        >/dev/null 2>&1 3>&- &
    wait_until 30 is_beating
}

is_beating() { (($(sql pg "$db" 'SELECT last_value FROM beats') > 2)); }

lookups() { grep -c 'execute.*"id" IN (' "$DD_SERVERS/pg/log" || true; }
has_looked_up() { (($(lookups) >= $1 + 2)); }

# meanwhile STATEMENTS OPTION...: runs the statements once ddprobe has looked its suspects up.
meanwhile() {
    local before prober
    before=$(lookups)
    probe --rows "${@:2}" >"$BATS_TEST_TMPDIR/out" 3>&- &
    prober=$!
    wait_until 30 has_looked_up "$before"
    sql pg "$db" "$1"
    status=0
    wait "$prober" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/out")
}

@test "rows that differ at every reading never pass against an empty table" {
    sql pg "$db" "CREATE VIEW t AS SELECT i id, now() seen, 0 n FROM generate_series(1, 1000) i;
        CREATE TABLE u (id int, seen timestamptz, n int)"
    run -1 probe
    assert_equal "$(field result .rows.missing)" 1000
    run -1 probe --key id,seen
    run -1 probe --key id,seen,n
    run -1 probe --checks row_count
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --table u --target-table t
}

@test "a keyless row that is missing never passes, however often it is updated" {
    pair 3000 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7"
    for _ in {1..10}; do
        run -1 probe --rows
        assert_equal "$(field row '"\(.diff) \(.key[0])"')" 'missing 7'
    done
    run -1 probe --settle 1s
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --table u --target-table t
    run -1 probe --key id,customer,amount,ts
}

@test "nor among other rows that arrive on both sides" {
    pair 3000 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7;
          WITH new AS (INSERT INTO t SELECT nextval('beats') + 9999 FROM generate_series(1, 5) RETURNING *)
          INSERT INTO u SELECT * FROM new"
    for _ in {1..6}; do
        run probe
        ((status == 1 || status == 2))
    done
}

@test "one update of a keyless row during a recheck excuses nothing, but its arrival does" {
    pair 100 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    meanwhile "UPDATE t SET amount = -1 WHERE id = 7" --recheck 1s --recheck-rounds 3
    assert_equal "$status $(field row '"\(.diff) \(.key[0]) \(.key[2])"')" '1 missing 7 -1.00'
    sql pg "$db" "INSERT INTO u (id) VALUES (0)"
    meanwhile "INSERT INTO u SELECT * FROM t WHERE id = 7; DELETE FROM u WHERE id = 0" --recheck 1s --recheck-rounds 60
    assert_equal "$status" 0
}

@test "a key that is gone from both sides passes only if its bucket has shrunk" {
    pair 100
    sql pg "$db" "DELETE FROM u WHERE id IN (7, 8)"
    meanwhile "DELETE FROM t WHERE id = 7; UPDATE t SET id = 800 WHERE id = 8" --recheck 1s --recheck-rounds 60
    assert_equal "$status" 1
    meanwhile "DELETE FROM t WHERE id = 800" --recheck 1s --recheck-rounds 60
    assert_equal "$status $(field result .rows.reconciled)" '0 1'
}

@test "--settle catches a hot row whose copy froze a year ago, or never arrived" {
    pair 3000 "CREATE INDEX ON t (ts); ALTER TABLE t ALTER id TYPE text;"
    keep "UPDATE t SET amount = amount + 1, ts = clock_timestamp() WHERE id = '7'"
    run -0 probe --timestamp ts --grace 1min
    assert_equal "$(field result '[.rows.in_flight, .rows.oldest_excused_seconds > 86400]')" '[1,true]'
    assert_contains "$(field result .reason)" 'the oldest copy among them was'
    run -1 probe --rows --timestamp ts --grace 1min --settle 1s
    assert_equal "$(differences)" 'changed 7'
    sql pg "$db" "DELETE FROM u WHERE id = '7'"
    run -1 probe --rows --timestamp ts --settle 1s
    assert_equal "$(differences)" 'missing 7'
}

@test "--settle passes a copy that is always behind, but not one of its columns that stays wrong" {
    pair 100
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7;
          UPDATE u SET amount = (SELECT amount - 10000.5 FROM t WHERE id = 7) WHERE id = 7"
    run -0 probe --settle 1h
    assert_equal "$(field result .rows.reconciled)" 1
    run -1 probe --recheck 0s
    sql pg "$db" "UPDATE u SET customer = 'wrong' WHERE id = 7"
    run -1 probe --settle 1s
}

@test "--settle ends as soon as the copy catches up" {
    pair 100
    sql pg "$db" "UPDATE t SET amount = -1 WHERE id = 7; DELETE FROM t WHERE id = 8"
    meanwhile "UPDATE t SET amount = -2 WHERE id = 7; UPDATE u SET amount = -1 WHERE id = 7; DELETE FROM u WHERE id = 8" \
        --settle 1h
    assert_equal "$status $(field result .rows.reconciled)" '0 2'
}

@test "a copy that moves while the source stands still is drift" {
    pair 100
    keep "UPDATE u SET amount = amount + 1 WHERE id = 7"
    run -1 probe --rows --settle 1s
    assert_equal "$(differences)" 'changed 7'
}

@test "rows that differ only within a tolerance are a plain PASS, even with --strict" {
    pair 2000
    sql pg "$db" "UPDATE u SET amount = amount + 0.01"
    for strict in --strict --rows; do
        run -0 probe --within amount=0.01 "$strict"
        assert_equal "$(field result '[.reason, .rows]')" '[null,null]'
    done
    sql pg "$db" "UPDATE u SET amount = amount + 0.01 WHERE id = 7; UPDATE u SET amount = NULL WHERE id = 8"
    run -1 probe --within amount=0.01 --strict --rows
    assert_equal "$(differences)" 'changed 7,changed 8'
}

@test "a column that the target lacks is an ERROR, and the rows that differ in the others are named" {
    pair 2000
    sql pg "$db" "ALTER TABLE t ADD added int"
    run -2 probe --rows --checks row_checksum
    sql pg "$db" "UPDATE u SET amount = -1 WHERE id = 7"
    run -2 probe --rows --checks row_checksum
    assert_equal "$(differences)" 'changed 7'
}

@test "a standby as the source is excused the rows that are stamped after what it has replayed" {
    pair 100
    server_new standby postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -h "$DD_SERVERS/pg" -p "$(server_port pg)" \
        -U postgres -D "$DD_SERVERS/standby/data"
    pg_configure standby
    server_up standby
    sql standby '' 'SELECT FROM pg_wal_replay_pause()'
    window=(--timestamp ts --from 2026-01-01 --to 2026-01-02)
    sql pg "$db" 'UPDATE u SET amount = -1, ts = now() WHERE id = 7'
    run -1 probe "${window[@]}"
    SOURCE=$(url standby "$db")
    run -0 probe "${window[@]}"
    assert_equal "$(field result .rows.in_flight)" 1
    sql pg "$db" "UPDATE u SET ts = now() - interval '1h' WHERE id = 7"
    run -1 probe "${window[@]}"
}

@test "with a timestamp but no window or grace, a row stamped a moment ahead is compared" {
    local soon="now() AT TIME ZONE 'UTC' + interval '40s'"
    pair 10
    sql pg "$db" "INSERT INTO t (id, ts) VALUES (11, $soon)"
    run -1 probe --timestamp ts --strict
    run -0 probe --timestamp ts
    assert_equal "$(field result .rows.in_flight)" 1
    sql pg "$db" "INSERT INTO u (id, ts) VALUES (12, $soon)"
    run -1 probe --timestamp ts --rows
    assert_equal "$(differences)" 'extra 12'
}

@test "in an array of JSON, NULL is not null, and a dimension is not a JSON array" {
    sql pg "$db" "CREATE TABLE t (id int PRIMARY KEY, v jsonb[]); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, '{NULL}'), (2, '{{1,2}}'), (3, '{NULL,1}'), (4, '{1.50}'), (5, '{{1,2}}');
        INSERT INTO u VALUES (1, '{\"null\"}'), (2, '{\"[1,2]\"}'), (3, '{NULL,1}'), (4, '{1.5}'), (5, '{{1,2}}')"
    for hash in server client; do
        run -1 probe --rows --hash "$hash"
        assert_equal "$(differences)" 'changed 1,changed 2'
    done
}
