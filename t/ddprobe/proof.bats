#!/usr/bin/env bats
# A PASS needs evidence: rows that vanish, rows that keep changing, and the watch.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/looks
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

# meanwhile STATEMENTS OPTION...: runs the statements once ddprobe has looked its suspects up.
meanwhile() {
    local statements=$1
    # shellcheck disable=SC2317 # after_first_look calls it
    change() { sql pg "$db" "$statements"; }
    after_first_look pg "$db" change --rows "${@:2}"
}

@test "rows that differ at every reading never pass against an empty table" {
    sql pg "$db" "CREATE VIEW t AS SELECT i id, now() seen, 0 n FROM generate_series(1, 1000) i;
        CREATE TABLE u (id int, seen timestamptz, n int)"
    run -1 probe --settle 0
    assert_equal "$(field result .rows.missing)" 1000
    run -1 probe --key id,seen --settle 1s
    run -1 probe --key id,seen,n --settle 0
    run -1 probe --checks row_count --settle 0
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --table u --target-table t --settle 0
}

@test "a keyless row that is missing never passes, however often it is updated" {
    pair 3000 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7"
    for _ in {1..10}; do
        run -1 probe --rows --settle 0
        assert_equal "$(field row '"\(.diff) \(.key[0])"')" 'missing 7'
    done
    run -1 probe --settle 1s
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --table u --target-table t --settle 0
    run -1 probe --key id,customer,amount,ts --settle 0
}

@test "nor among other rows that arrive on both sides" {
    pair 3000 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7;
          WITH new AS (INSERT INTO t SELECT nextval('beats') + 9999 FROM generate_series(1, 5) RETURNING *)
          INSERT INTO u SELECT * FROM new"
    for _ in {1..6}; do
        run probe --settle 0
        ((status == 1 || status == 2))
    done
}

@test "one update of a keyless row during a recheck excuses nothing, but its arrival does" {
    pair 100 "$KEYLESS"
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    meanwhile "UPDATE t SET amount = -1 WHERE id = 7" --recheck 1s --recheck-rounds 2
    assert_equal "$status $(field row '"\(.diff) \(.key[0]) \(.key[2])"')" '1 missing 7 -1.00'
    sql pg "$db" "INSERT INTO u (id) VALUES (0)"
    meanwhile "INSERT INTO u SELECT * FROM t WHERE id = 7; DELETE FROM u WHERE id = 0" --recheck 1s --recheck-rounds 60
    assert_equal "$status" 0
}

@test "a key that is gone from both sides passes only if its bucket has shrunk" {
    pair 100
    sql pg "$db" "DELETE FROM u WHERE id IN (7, 8)"
    meanwhile "DELETE FROM t WHERE id = 7; UPDATE t SET id = 800 WHERE id = 8" --recheck 1s --recheck-rounds 2
    assert_equal "$status" 1
    meanwhile "DELETE FROM t WHERE id = 800" --recheck 1s --recheck-rounds 60
    assert_equal "$status $(field result .rows.reconciled)" '0 1'
}

@test "only a grace excuses a hot row whose copy froze a year ago, or never arrived" {
    pair 3000 "CREATE INDEX ON t (ts); ALTER TABLE t ALTER id TYPE text;"
    keep "UPDATE t SET amount = amount + 1, ts = clock_timestamp() WHERE id = '7'"
    run -0 probe --timestamp ts --grace 1min
    assert_equal "$(field result '[.rows.in_flight, .rows.oldest_excused_seconds > 86400]')" '[1,true]'
    assert_contains "$(field result .reason)" 'the oldest copy among them was'
    run -1 probe --rows --timestamp ts --grace 1min --settle 1s
    assert_equal "$(differences)" 'changed 7'
    run -1 probe --timestamp ts --recheck 1s
    assert_contains "$(field result .reason)" 'wait longer with --settle'
    sql pg "$db" "DELETE FROM u WHERE id = '7'"
    run -1 probe --rows --timestamp ts --settle 0
    assert_equal "$(differences)" 'missing 7'
    run -1 probe --rows --timestamp ts --from 2026-01-01 --settle 0
    assert_equal "$(differences)" 'missing 7'
}

# trail EXPRESSION: row 7 of t keeps changing, and its copy gets that in place of its amount.
trail() {
    keep "UPDATE t SET amount = amount + 1 WHERE id = 7;
          UPDATE u SET amount = (SELECT $1 FROM t WHERE id = 7) WHERE id = 7"
}

@test "a copy that is always behind passes with no option, with a key or without" {
    pair 100
    # At first it is so far behind that no two statements can happen to see one version.
    sql pg "$db" 'CREATE TABLE behind AS SELECT 100000 AS beats'
    trail 'amount - (TABLE behind)'
    run -1 probe --settle 0
    run -1 probe --strict
    sql pg "$db" 'UPDATE behind SET beats = 20'
    run -0 probe
    assert_equal "$(field result .rows.reconciled)" 1
    sql pg "$db" "$KEYLESS"
    run -0 probe
}

@test "a copy that moves, but to the wrong values, is unproven and is named" {
    pair 100
    trail '-amount'
    run -2 probe --settle 2s --rows
    assert_equal "$(differences) $(field result '[.rows.unproven, .unproven_keys]')" 'unproven 7 [1,[["7"]]]'
    refute_contains "$(field result .reason)" 7
    run -2 probe --recheck 2s --format text
    assert_contains "$output" 'first unproven keys: "7"'
    sql pg "$db" "$KEYLESS"
    run -2 probe --settle 2s
}

@test "a static difference is not watched for long, and its FAIL does not blame lag" {
    pair 100
    sql pg "$db" "UPDATE u SET amount = -1 WHERE id = 7"
    before=$(lookups)
    run -1 probe --timestamp ts
    refute_contains "$output" --settle
    (($(lookups) - before <= 24))
}

# Each look lingers under a lock, and the server logs whether another look had it.
@test "the watch has one statement at a time running on the source, whatever the connections and jobs" {
    local name
    sql pg "$db" 'CREATE SCHEMA copy'
    for name in a b c; do
        orders pg "$db" $name 3000
        sql pg "$db" "CREATE TABLE copy.$name (LIKE $name INCLUDING ALL); INSERT INTO copy.$name TABLE $name;
            UPDATE copy.$name SET amount = -1 WHERE id % 3 = 0; ANALYZE copy.$name"
    done
    at_each_look pg "$db" "RAISE LOG 'a look in $db was %', CASE WHEN pg_try_advisory_xact_lock(1) THEN 'alone' ELSE 'in company' END;
        PERFORM pg_sleep(0.1)"
    for options in '--only a --connections 4' -j3; do
        # shellcheck disable=SC2086 # several words
        run -1 ddprobe --source "$SOURCE" --target "$TARGET" --schema public --target-schema copy --checks row_checksum \
            --limit 0 --settle 1s "${HOOK[@]}" $options
        assert_equal "$(field result .rows.changed | uniq)" 1000
        assert_equal "$options: $(grep -oP "LOG:  a look in $db was \K.*" "$DD_SERVERS/pg/log" | sort -u)" "$options: alone"
    done
}

@test "extra-rows counts the rows that only the target has, and tolerates nothing else" {
    pair 3000
    sql pg "$db" "DELETE FROM t WHERE id > 500"
    for option in --rows --strict; do
        run -0 probe --tolerate extra-rows "$option"
        assert_equal "$(differences)$(field result '[.rows.extra, .partial]')" '[2500,true]'
    done
    sql pg "$db" "DELETE FROM u WHERE id = 7"
    run -1 probe --tolerate extra-rows --rows
    assert_equal "$(differences)" 'missing 7'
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

@test "with a timestamp but no window or grace, a row stamped a moment ahead is compared" {
    local soon="now() AT TIME ZONE 'UTC' + interval '40s'"
    pair 10
    sql pg "$db" "INSERT INTO t (id, ts) VALUES (11, $soon)"
    run -1 probe --timestamp ts --settle 0
    run -0 probe --timestamp ts --to now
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
