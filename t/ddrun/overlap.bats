#!/usr/bin/env bats
# bats file_tags=alone
# Invocations that overlap scan each window once.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() { servers_init && ledger_start 'max_connections = 300' && admit_reader backend; }

@test "16 overlapping runs scan each of 200 due windows once" {
    project_new orders{1..9}
    per_window=$(($(scans) / 10))
    # shellcheck disable=SC2016 # the inner shell expands it
    run_safely -0 sh -c 'seq 16 | xargs -P16 -I{} ddrun --all -j4 --now "$0"' "$(at 21)"
    assert_equal "$output$stderr" ''
    assert_equal "$(scans)" $((210 * per_window))
    assert_equal "$(ledger "SELECT count(*), min(status), max(status), max(attempt) FROM dd_runs")" '210|PASS|PASS|1'
    assert_equal "$(watermark | uniq -c | xargs)" '10 21 CONTIGUOUS'
    (($(ledger 'SELECT count(DISTINCT claimed_by) FROM dd_runs') > 5))
    assert_coverage_is_naive
    refute_contains "$(<"$DD_SERVERS/backend/log")" deadlock
}
