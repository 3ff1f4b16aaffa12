#!/usr/bin/env bats
# Lag is not drift: a real logical replica, behind and catching up.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/looks
load ../lib/orders

setup_file() {
    servers_init
    pg_start source "wal_level = logical"
    pg_start replica "wal_retrieve_retry_interval = 50ms"
}

setup() {
    db=$(new_database source)
    sql replica '' "CREATE DATABASE $db"
    SOURCE=$(url source "$db") TARGET=$(url replica "$db")
    orders source "$db" t 3000
    orders replica "$db" t 0
    sql source "$db" "CREATE INDEX ON t (ts); CREATE PUBLICATION everything FOR TABLE t"
    sql replica "$db" "CREATE VIEW u AS SELECT * FROM t;
                       CREATE SUBSCRIPTION $db CONNECTION '$SOURCE' PUBLICATION everything"
    wait_until 60 is_streaming
}

teardown() {
    stop_writing
    sql replica "$db" "DROP SUBSCRIPTION $db"
}

is_streaming() { [[ $(sql replica "$db" "SELECT srsubstate FROM pg_subscription_rel") == r ]]; }
is_paused() { [[ -z $(sql replica "$db" "SELECT pid FROM pg_stat_subscription WHERE subname = '$db'") ]]; }
resume() { sql replica "$db" "ALTER SUBSCRIPTION $db ENABLE"; }

pause() {
    sql replica "$db" "ALTER SUBSCRIPTION $db DISABLE"
    wait_until 60 is_paused
}

# Inserts, updates and deletes, about fifty of each a second, sparing row 1.
keep_writing() {
    local i
    for ((i = 2; i < 3000; i++)); do
        echo "INSERT INTO t VALUES (10000 + $i, 'new', 1, now());
              UPDATE t SET amount = amount + 1, ts = now() WHERE id = $((i * 7 % 2998 + 2));
              DELETE FROM t WHERE id = $((i * 13 % 2998 + 2)); SELECT pg_sleep(0.02);"
    done >"$BATS_TEST_TMPDIR/writes.sql"
    PGTZ=UTC "$(pg_bin)/psql" -Xq "$SOURCE" -f "$BATS_TEST_TMPDIR/writes.sql" >/dev/null 2>&1 3>&- &
    writer=$!
}

stop_writing() { [[ -z ${writer:-} ]] || { kill "$writer" && wait "$writer"; } || true; }
written() { sql "$1" "$db" "SELECT count(*) FROM t WHERE customer = 'new'"; }
has_written() { (($(written "$1") > $2)); }

# Starts ddprobe against the paused replica, and resumes that once ddprobe is watching.
probe_while_catching_up() { after_first_look source "$db" resume --rows --timestamp ts --recheck 1s "$@"; }

@test "a paused replica under constant writes raises no alarm" {
    keep_writing
    pause
    wait_until 60 has_written source $(($(written replica) + 20))
    run -1 probe --timestamp ts --grace 1h --strict
    probe_while_catching_up --grace 1h --recheck-rounds 30
    assert_equal "$status $(differences)" '0 '
    assert_equal "$(field result '.rows | [.in_flight > 0, .reconciled > 0]')" '[true,true]'
    assert_contains "$(field result .reason)" 'excused as lag'
    for _ in 1 2 3; do
        run -0 probe --timestamp ts --grace 1h --recheck 1s --recheck-rounds 30
    done
}

@test "one row damaged by hand is found among the lagging ones" {
    keep_writing
    pause
    wait_until 60 has_written source $(($(written replica) + 20))
    sql replica "$db" "UPDATE t SET amount = -1 WHERE id = 1"
    # shellcheck disable=SC2317 # after_first_look calls it
    catch_up() { resume && wait_until 60 has_written replica "$(written source)"; }
    after_first_look source "$db" catch_up --rows --timestamp ts --grace 1h --recheck 6s
    assert_equal "$status $(differences)" '1 changed 1'
}

@test "a delete on its way is drift until it is rechecked" {
    pause
    sql source "$db" "DELETE FROM t WHERE id = 5"
    run -1 probe --rows
    assert_equal "$(differences)" 'extra 5'
    probe_while_catching_up --recheck-rounds 30
    assert_equal "$status $(field result .rows.reconciled)" '0 1'
}

@test "with no option, a row is waited for as long as the subscriber is at work on it" {
    sql replica "$db" "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
        CREATE TRIGGER slow AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION slow(); ALTER TABLE t ENABLE REPLICA TRIGGER slow"
    sql source "$db" "DELETE FROM t WHERE id = 5"
    run -0 probe
    sql replica "$db" "UPDATE t SET amount = -1 WHERE id = 1"
    run -1 probe
    refute_contains "$output" --settle
}

from_replica() { ddprobe --source "$TARGET" --target "$TARGET" --target-table copy --table "$@"; }

@test "a subscriber that has stopped is a stale source, for the tables that it fills" {
    sql replica "$db" "CREATE TABLE copy AS TABLE t; CREATE TABLE own AS TABLE t"
    run -0 from_replica t
    pause
    run -2 from_replica t
    assert_contains "$(field result .reason)" 'it has stopped'
    run -0 from_replica own
}

@test "so is one that runs, but is held up with changes to apply" {
    sql replica "$db" "CREATE TABLE copy AS TABLE t; CREATE TABLE hold AS SELECT;
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
            WHILE EXISTS (TABLE public.hold) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END';
        CREATE TRIGGER slow AFTER DELETE ON t FOR EACH ROW EXECUTE FUNCTION slow(); ALTER TABLE t ENABLE REPLICA TRIGGER slow"
    is_held() { [[ $(sql replica "$db" "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == 1 ]]; }
    sql source "$db" "DELETE FROM t WHERE id = 5"
    wait_until 60 is_held
    run from_replica t --settle 1s
    sql replica "$db" "DELETE FROM hold"
    assert_contains "$status $(field result .reason)" 'it has a backlog'
    run -1 from_replica t
}

@test "more lagging rows than the limit are still only lag" {
    pause
    sql source "$db" "UPDATE t SET amount = 0"
    probe_while_catching_up --limit 10 --recheck-rounds 30
    assert_equal "$status $(field result '.rows | [.reconciled, .truncated]')" '0 [2997,false]'
}

@test "lag never excuses a NULL or duplicate key check" {
    pause
    sql source "$db" "UPDATE t SET ts = now() WHERE id = 5"
    window=(--timestamp ts --to 2026-01-02)
    run -0 probe "${window[@]}" --checks row_count,null_key_count
    sql source "$db" "INSERT INTO t VALUES (0, NULL, 0, '2026-01-01')"
    sql replica "$db" "INSERT INTO t VALUES (0, NULL, 0, '2026-01-01')"
    run -1 probe "${window[@]}" --checks row_count,null_key_count --key id,customer
    assert_equal "$(field result '[.results[].status]')" '["PASS","FAIL"]'
}
