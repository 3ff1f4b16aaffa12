#!/usr/bin/env bats
# bats file_tags=slow
# The pipeline when the target goes away.
# shellcheck disable=SC2034,SC2154 # variables are shared with the libraries
VICTIM=data TARGET_SERVER=data
load ../lib/common
load ../lib/outage

@test "a target that is down is one alert, and the work stays due" { from_the_start stop; }
@test "the target stops mid-run" { mid_run stop; }
@test "the target freezes mid-run" { mid_run freeze 5s; }
@test "the target restarts mid-run" { mid_run restart; }

@test "a timeout is an ERROR that is retried" {
    pace 300
    run_safely -2 ddrun --all --now "$(at 02)" --timeout 1s
    assert_equal "$(alerts) $(statuses)" '1 PASS ERROR'
    assert_contains "$output" timeout
    wait_until 30 queries_running 0
    converge 02
}
