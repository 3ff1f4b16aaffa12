#!/usr/bin/env bats
# bats file_tags=slow
# The pipeline when the source goes away.
# shellcheck disable=SC2034,SC2154 # variables are shared with the libraries
VICTIM=data SOURCE_SERVER=data
load ../lib/common
load ../lib/outage

@test "a source that is down is one alert, and the work stays due" { from_the_start stop; }
@test "the source stops mid-run" { mid_run stop; }
@test "the source freezes mid-run" { mid_run freeze 5s; }
@test "the source restarts mid-run" { restart_unwatched; }

@test "a locked table is an ERROR that is retried" {
    source_sql 'BEGIN; LOCK orders; SELECT pg_sleep(300)' >/dev/null 2>&1 3>&- &
    locked() { [[ $(source_sql "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == 1 ]]; }
    wait_until 30 locked
    run_safely -2 ddrun --all --now "$(at 02)"
    source_sql "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert_equal "$(alerts)" 1
    assert_contains "$output" lock
    converge 02
}
