#!/usr/bin/env bats
# A source that is a standby must not vouch for a window that it has not replayed.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() { servers_init && ledger_start 'autovacuum = off' && admit_reader backend; }

# The tap reads a new standby, and fires every minute.
follow() {
    project_new
    start=$EPOCHSECONDS
    standby=standby$BATS_TEST_NUMBER
    server_new "$standby" postgres
    echo 'local replication all trust' >>"$DD_SERVERS/backend/data/pg_hba.conf"
    source_sql 'SELECT FROM pg_reload_conf()'
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -h "$DD_SERVERS/backend" -p "$(server_port backend)" \
        -U postgres -D "$DD_SERVERS/$standby/data"
    pg_configure "$standby"
    server_up "$standby"
    sed -i "s/^db_conn: {/&replica_port: $(server_port "$standby"), /; s/\"0 \*/\"* */" "$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import >/dev/null
    wait_until 30 is_current
}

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
    run_safely -0 ddprobe --claim "$job"
    assert_contains "$(field result '"\(.status) \(.reason)"')" 'SKIPPED tap:shop is a standby that is behind'
    assert_equal "$(statuses)" 'PASS PASS PASS'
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

@test "a source that will not say whether it is behind vouches for nothing" {
    project_new
    source_sql 'REVOKE EXECUTE ON FUNCTION pg_is_in_recovery FROM PUBLIC'
    run_safely -2 ddrun --all --now "$(at 04)"
    assert_contains "$output" 'cannot tell whether the source is a standby'
    assert_equal "$(alerts) $(statuses)" '1 PASS'
    source_sql 'GRANT EXECUTE ON FUNCTION pg_is_in_recovery TO PUBLIC'
    converge 04
}
