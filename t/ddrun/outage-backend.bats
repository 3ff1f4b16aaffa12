#!/usr/bin/env bats
# bats file_tags=slow
# The pipeline when the backend goes away.
# shellcheck disable=SC2034,SC2154 # variables are shared with the libraries
VICTIM=backend SOURCE_SERVER=data TARGET_SERVER=data
load ../lib/common
load ../lib/outage

@test "a backend that is down is one alert, and the work stays due" { from_the_start stop; }
@test "the backend stops mid-run" { mid_run stop; }
@test "the backend freezes mid-run" { mid_run freeze; }
@test "a frozen backend is one alert" { from_the_start freeze; }

@test "a backend that stops after planning is one error, and nothing is scanned" {
    jobs=$(ddplan --all --now "$(at 09)" | ddpreflight)
    stop
    run_safely -2 ddprobe --claim <<<"$jobs"
    revive
    assert_equal "$(field error .outage) $(field result .status)" 'backend '
    converge 09
}

@test "the backend restarts mid-run, and is connected to again" {
    restart_unwatched
    assert_equal "$(statuses)" 'PASS PASS PASS PASS PASS PASS PASS PASS PASS'
}

@test "a full disk under any stage is exit 2, and loses no slot" {
    stages="ddplan --all --now $(at 06)"
    for next in '' '| ddpreflight' '| ddprobe --claim' '| ddrecord'; do
        stages+=" $next"
        run_safely -2 sh -c "$stages >/dev/full"
        assert_contains "$stderr" 'No space left on device'
    done
    run_safely -2 sh -c "ddrun --all --force --now +1d >/dev/full"
    converge 06
}
