#!/usr/bin/env bats
# bats file_tags=slow
# Takes over a minute, nearly all of it asleep.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() { servers_init && ledger_start && admit_reader backend; }

@test "a long scan gives a sign of life after a minute, and so keeps its claim" {
    project_new
    pace 300
    launch ddrun --all --now "$(at 02)"
    wait_until 30 queries_running 1
    # shellcheck disable=SC2317 # wait_until calls it
    is_stale() { sleep 1 && [[ $(plan 02 --stale-after 20s) == 02:2:RETRY ]]; }
    sleep 20
    wait_until 30 is_stale

    has_given_sign() {
        sleep 1
        [[ $(ledger "SELECT count(*) FROM dd_runs WHERE last_sign_of_life > started_at + '59 s'") == 1 ]]
    }
    wait_until 90 has_given_sign
    assert_equal "$(plan 02 --stale-after 20s)" ''
    assert_equal "$(statuses)" 'PASS RUNNING'
    kill "$SESSION"
    land
    refute_contains "$stderr" 'sign of life'
}
