#!/usr/bin/env bats
# The watermark, against a naive reading of the history.
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

@test "the watermark stops at a FAIL, and a remediation moves it on" {
    import orders
    record 11 PASS
    assert_equal "$(watermark)" '11 CONTIGUOUS'
    failed=$(record 12 FAIL)
    assert_equal "$(watermark)" '11 BLOCKED'
    run -0 ddrecord "$(job 13 | verdict PASS)"
    assert_equal "$(field result '.coverage | [.coverage_start, .verified_through, .coverage_status, .blocking_run_id] | join(" ")')" \
        "$(at 10) $(at 11) BLOCKED $failed"
    ddplan --run-id "$failed" --remediation-ref T-1 | verdict PASS | ddrecord
    assert_equal "$(watermark)" '13 CONTIGUOUS'
    assert_equal "$(ledger "SELECT previous_status, coverage_status, extract(hour FROM verified_through)
        FROM dd_coverage_events ORDER BY event_id" | xargs)" 'PENDING|CONTIGUOUS|11 CONTIGUOUS|BLOCKED|11 BLOCKED|CONTIGUOUS|13'
}

@test "it moves back to the start of a failed window that passing ones overlap" {
    import orders '.window_start_seconds = 3 * 3600'
    record 10 PASS && record 11 PASS && record 12 PASS
    record 11 ERROR
    assert_equal "$(watermark)" '08 BLOCKED'
}

@test "a gap blocks with no blocking run, and a failed first window verifies nothing" {
    import orders
    record 10 PASS && record 12 FAIL
    assert_equal "$(watermark) $(ledger 'SELECT blocking_run_id IS NULL FROM dd_current_coverage')" '10 BLOCKED t'
    record 09 FAIL
    assert_equal "$(watermark) $(ledger 'SELECT verified_at IS NULL FROM dd_current_coverage')" '08 BLOCKED t'
}

@test "a schema-only check never advances it" {
    import orders '.checks = ["schema_compatibility"]'
    record 10 PASS && record 11 PASS
    assert_equal "$(watermark)" '09 BLOCKED'
    run -1 ddplan --coverage --format text
    assert_contains "$output" 'verifies no rows'
}

@test "--coverage is a gate" {
    import orders
    run -1 ddplan --coverage
    assert_equal "$(field coverage .coverage_status)" PENDING
    record 10 PASS
    run -0 ddplan --coverage --max-age 2h --now "$(at 12)"
    for column in $(ledger "SELECT attname FROM pg_attribute WHERE attrelid = 'dd_current_coverage'::regclass"); do
        assert_equal "$(field coverage "has(\"$column\")")" true
    done
    run -1 ddplan --coverage --max-age 2h --now 2020-01-01T12:00:01Z
    record 11 ERROR
    run -1 ddplan --coverage
}

@test "the table puts what is wrong first, and says by how much" {
    for name in fine gap late neu stuck; do definition $name; done | with_manifest | ddrecord import
    pass() { job "$2" --check "$1" | verdict PASS | ddrecord; }
    pass fine 12 && pass gap 10 && pass gap 12 && pass late 08 && pass stuck 11
    failed=$(job 12 --check stuck | verdict FAIL | ddrecord | jq -r .run_id)
    run -1 ddplan --coverage --format text --max-age 3h --now 2020-01-01T12:30:10Z
    assert_equal "$output" "CHECK                  STATUS      VERIFIED THROUGH      AGE      PROBLEM
dwh/shop/public/gap    BLOCKED     2020-01-01T10:00:00Z  2h30min  a gap that no finished window covers
dwh/shop/public/late   STALE       2020-01-01T08:00:00Z  4h30min  stale by 1h30min
dwh/shop/public/neu    PENDING     -                     -        no run has finished
dwh/shop/public/stuck  BLOCKED     2020-01-01T11:00:00Z  1h30min  FAIL in run $failed
dwh/shop/public/fine   CONTIGUOUS  2020-01-01T12:00:00Z  30min"
}

@test "promtool accepts the metrics, and odd names stay text" {
    { definition $'a"b\\c\nd\e[31mé' && definition orders; } | with_manifest | ddrecord import
    job 10 --check orders | verdict PASS | ddrecord
    run -1 ddplan --coverage --format prometheus --now "$(at 11)"
    promtool check metrics <<<"$output"
    labels='{check="dwh/shop/public/orders",target="dwh",tap="shop"}'
    assert_contains "$output" "ddtools_verified_through_timestamp_seconds$labels $(date -d "$(at 10)" +%s)"
    assert_contains "$output" "ddtools_coverage_age_seconds$labels 3600"
    assert_contains "$output" "ddtools_coverage_ok$labels 1"
    assert_contains "$output" 'ddtools_coverage_ok{check="dwh/shop/public/a\"b\\c\nd'
    run -1 ddplan --coverage --format text
    refute_contains "$output" $'\e'
    assert_equal "${#lines[@]}" 3
}

# One attempt per check, at a random hour and with a random status: a remediation where the slot has
# failed, else a manual one. One ddplan gives the jobs, and jq moves them to their hours.
random_round() {
    local statuses=(PASS PASS PASS PASS FAIL ERROR) choices=''
    for _ in {0..11}; do choices+="{hour: $((RANDOM % 8)), status: \"${statuses[RANDOM % 6]}\"},"; done
    job 10 | TZ=UTC jq -c --argjson latest "$(ledger "SELECT coalesce(json_object_agg(check_id || ' ' || dd_time(scheduled_for), e), '{}')
            FROM dd_effective_attempts e JOIN dd_current_coverage USING (check_id)")" "[${choices%,}]"'[.source_table | tonumber] as $choice |
        .check_id as $id | .wanted = $choice.status |
        (.scheduled_for, .window_end) |= (fromdate + 3600 * $choice.hour | todate) |
        $latest["\($id) \(.scheduled_for)"] as $before | .attempt = $before.attempt + 1 |
        .window_start = ((.scheduled_for | fromdate) - .window_start_seconds | todate) |
        if $before.window_start == "-infinity" or (.initial_full_scan and all($latest[]; .check_id != $id))
        then .window_start = null else . end |
        if ($before.status // "PASS") == "PASS" then .
        else .trigger = "REMEDIATION" | .rerun_of_run_id = $before.run_id | .remediation_reference = "R" end' |
        verdict PASS '.status = .wanted' | ddrecord
}

@test "property: in any order of arrival the state equals a naive recomputation" {
    RANDOM=${DD_SEED:-1}
    for ((trial = 0; trial < ${DD_COVERAGE_TRIALS:-1}; trial++)); do
        for name in {0..11}; do # windows of 30 minutes to 3 hours: gapped, touching and overlapping
            shape=".window_end_seconds = $((RANDOM % 3 * 900)) | .limit = $trial |
                .window_start_seconds = .window_end_seconds + [1800, 3600, 3600, 5400, 7200, 10800][$((RANDOM % 6))] |
                .initial_full_scan = ($((RANDOM % 4)) == 0)"
            definition "$name" "$shape" >>"$BATS_TEST_TMPDIR/project$trial"
        done
        with_manifest <"$BATS_TEST_TMPDIR/project$trial" | ddrecord import
        for _ in {1..24}; do
            random_round >"$BATS_TEST_TMPDIR/recorded" || true
            assert_equal "$(grep -c '"coverage"' "$BATS_TEST_TMPDIR/recorded")" 12
            assert_coverage_is_naive
        done
    done
    assert_equal "$(ledger 'SELECT count(DISTINCT coverage_status) FROM dd_coverage_events')" 2
    (($(ledger 'SELECT count(*) FROM dd_remediation_history') > 0))
}
