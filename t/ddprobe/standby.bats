#!/usr/bin/env bats
# A source that is a standby must not vouch for anything that it has not replayed.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() { servers_init && ledger_start 'autovacuum = off' && admit_reader backend; }

# clone NAME UPSTREAM: a new standby.
clone() {
    server_new "$1" postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -h "$DD_SERVERS/$2" -p "$(server_port "$2")" \
        -U postgres -D "$DD_SERVERS/$1/data"
    pg_configure "$1"
    server_up "$1"
}

# read_from NAME: the tap reads that standby.
read_from() {
    standby=$1
    sed -i "s/^db_conn: {\(replica_port: [0-9]*, \)\?/db_conn: {replica_port: $(server_port "$1"), /" "$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import >/dev/null
    wait_until 30 is_current
}

# The tap reads a new standby, and fires every minute.
follow() {
    project_new
    start=$EPOCHSECONDS
    sed -i 's/"0 \*/"* */' "$DD_CONFIG/tap_shop.yml"
    echo 'local replication all trust' >>"$DD_SERVERS/$SOURCE_SERVER/data/pg_hba.conf"
    source_sql 'SELECT FROM pg_reload_conf()'
    clone "standby$BATS_TEST_NUMBER" "$SOURCE_SERVER"
    read_from "standby$BATS_TEST_NUMBER"
}

name_primary() { sed -i 's/^db_conn: {.*password: [^}]*/&, replica_host: 127.0.0.1/' "$DD_CONFIG/tap_shop.yml"; }

minute() { date -ud "@$((start + $1 * 60))" +%FT%TZ; }

is_current() {
    [[ $(sql "$standby" '' "SELECT pg_last_wal_replay_lsn() >= '$(source_sql 'SELECT pg_current_wal_lsn()')'") == t ]]
}

has_backlog() { [[ $(sql "$standby" '' 'SELECT pg_last_wal_replay_lsn() < pg_last_wal_receive_lsn()') == t ]]; }
has_tried_to_stream() { [[ $(sql "$standby" '' 'SELECT pg_last_wal_receive_lsn()') ]]; }

# Restarted after a restartpoint, it knows of no commit at all.
forget_commits() {
    source_sql CHECKPOINT
    wait_until 30 is_current
    sql "$standby" '' CHECKPOINT
    server_down "$standby"
    server_up "$standby"
}

@test "a paused standby vouches for what it has replayed, and later windows stay due" {
    follow
    sql "$standby" '' 'SELECT FROM pg_wal_replay_pause()'
    run_safely -0 ddrun --all --now "$(minute -10)"
    wait_until 30 has_backlog
    run_safely -0 ddrun --all --now "$(minute -9)"
    assert_equal "$(statuses)" 'PASS PASS PASS'

    job=$(ddplan --all --force --now "$(minute 5)" | ddpreflight)
    run_safely -2 ddprobe --claim "$job"
    run_safely -0 ddprobe --claim "$(jq -c '.trigger = "SCHEDULED"' <<<"$job")"
    assert_contains "$(field result '"\(.status) \(.reason)"')" 'SKIPPED tap:shop is a standby that is behind'
    assert_equal "$(statuses)" 'PASS PASS PASS'
}

@test "by hand, a standby that is behind passes nothing and writes no repair, unless that is tolerated" {
    follow
    source_sql 'CREATE TABLE copy (LIKE orders INCLUDING ALL); INSERT INTO copy TABLE orders; GRANT SELECT ON copy TO reader'
    wait_until 30 is_current
    by_hand() {
        ddprobe --source "$(url "$standby" "$SOURCE_DB" "reader:$CANARY")" --target "$(url "$SOURCE_SERVER" "$SOURCE_DB" "reader:$CANARY")" \
            --table orders "$@"
    }
    run -0 by_hand
    sql "$standby" '' 'SELECT FROM pg_wal_replay_pause()'
    source_sql "INSERT INTO orders VALUES (999, 1, 'new', now())"
    wait_until 30 has_backlog
    run -2 by_hand --target-table copy
    assert_contains "$(field result .reason)" 'is a standby that is behind: it has stopped'
    run -2 by_hand --repair-sql
    refute_contains "$output" DELETE
    run -0 by_hand --target-table copy --tolerate stale-source
    assert_equal "$(field result .partial)" true

    # It has replayed this window, but may lack what the copy shows since.
    window=(--timestamp updated_at --from 2020-01-01 --to 2020-01-02)
    source_sql "UPDATE orders SET amount = -1, updated_at = now() AT TIME ZONE 'UTC' WHERE id = 7"
    run -0 by_hand "${window[@]}"
    assert_equal "$(field result .rows.in_flight)" 1
    source_sql 'DELETE FROM orders WHERE id = 8'
    run -2 by_hand "${window[@]}" --rows
    assert_equal "$(field row '"\(.diff) \(.key[0])"')" 'unproven 8'
}

@test "one table on both sides is a mistake, however the URLs are spelled" {
    project_new
    source=$(url "$SOURCE_SERVER" "$SOURCE_DB" "reader:$CANARY")
    itself() { ddprobe --source "$source" --target "${source/127.0.0.1/localhost}?connect_timeout=5" "$@"; }
    run -3 itself --table orders --target-table public.orders
    assert_contains "$(field result .reason)" 'the same table'
    run -3 itself --schema public
    run -1 itself --table orders --target-where 'id > 1' --settle 0
    run -0 itself --table orders --source-expr 'status=lower(status)'
}

@test "a standby that is cut off is one alert, and the work is done once it streams again" {
    follow
    run_safely -0 ddrun --all --now "$(minute -20)"
    source=$(sql "$standby" '' 'SHOW primary_conninfo')
    sql "$standby" '' "ALTER SYSTEM SET primary_conninfo = 'host=$DD_SERVERS/nowhere'"
    forget_commits
    wait_until 30 has_tried_to_stream
    run_safely -2 ddrun --all --now "$(minute -17)"
    assert_equal "$(alerts) $(grep -c behind <<<"$stderr") $(statuses)" '1 1 PASS PASS'

    sql "$standby" '' "ALTER SYSTEM SET primary_conninfo = \$\$$source\$\$; SELECT FROM pg_reload_conf()"
    wait_until 30 is_current
    run_safely -0 ddrun --all --now "$(minute -17)"
    refute_contains "$(ddplan --all --now "$(minute -17)")" job
}

# Probes a job that needs all that was committed until this second.
try_now() {
    local now
    now=$(date -u +%FT%T.%6NZ)
    [[ ${job:-} ]] || job=$(ddplan --all --force --now "$(minute -2)")
    run_safely -0 ddprobe --settle 0 "$(jq -c --arg now "$now" '.window_end = $now | .trigger = "SCHEDULED"' <<<"$job")"
    output=$(field result '"\(.status) \(.reason // "")"')
}

is_streaming() { [[ $(sql "$1" '' 'SELECT status FROM pg_stat_wal_receiver') == streaming ]]; }

@test "an idle primary starves no standby, and a stalled or cut-off one vouches for nothing" {
    pg_start idle 'autovacuum = off'
    admit_reader idle
    SOURCE_SERVER=idle
    follow
    middle=$standby
    clone leaf "$middle"
    read_from leaf
    wait_until 30 is_streaming leaf
    try_now
    assert_contains "$output" 'SKIPPED tap:shop is a standby that is behind: it has not heard'
    run -0 ddprobe "$job"

    source_sql 'GRANT pg_read_all_stats TO reader'
    wait_until 30 is_current
    sender=$(sql "$middle" '' 'SELECT pid FROM pg_stat_replication')
    kill -STOP "$sender"
    try_now
    kill -CONT "$sender"
    assert_contains "$output" 'SKIPPED tap:shop is a standby that is behind: it has not heard'

    name_primary
    try_now
    assert_equal "$output" 'PASS '

    sql "$middle" '' "ALTER SYSTEM SET primary_conninfo = ''; SELECT FROM pg_reload_conf()"
    wait_until 30 eval "! is_streaming $middle"
    source_sql "INSERT INTO orders VALUES (999, 1, 'new', now())"
    try_now
    assert_contains "$output" 'SKIPPED tap:shop is a standby that is behind: it has not applied all that its primary'
    server_down idle
    try_now
    assert_contains "$output" 'SKIPPED tap:shop is a standby that is behind'
    assert_contains "$output" 'cannot connect to the primary of tap:shop'
}

@test "a source that will not say whether it is behind vouches for nothing" {
    project_new
    source_sql 'REVOKE EXECUTE ON FUNCTION pg_is_in_recovery FROM PUBLIC'
    run_safely -2 ddrun --all --now "$(at 04)"
    assert_contains "$output" 'cannot tell whether the source is a standby'
    assert_equal "$(alerts) $(statuses)" '1 PASS'
    source_sql 'GRANT EXECUTE ON FUNCTION pg_is_in_recovery TO PUBLIC'
    converge 04
}
