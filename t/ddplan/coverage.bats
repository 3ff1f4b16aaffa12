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
    assert_equal "$output" "CHECK                  STATUS      FROM                  VERIFIED THROUGH      AGE      AUDIT  UNRESOLVED  PROBLEM
dwh/shop/public/gap    BLOCKED     2020-01-01T09:00:00Z  2020-01-01T10:00:00Z  2h30min  -      0           a gap that no finished window covers; windows only
dwh/shop/public/late   STALE       2020-01-01T07:00:00Z  2020-01-01T08:00:00Z  4h30min  -      0           stale by 1h30min; windows only
dwh/shop/public/neu    PENDING     -                     -                     -        -      0           no run has finished; windows only
dwh/shop/public/stuck  BLOCKED     2020-01-01T10:00:00Z  2020-01-01T11:00:00Z  1h30min  -      1           FAIL in run $failed; windows only
dwh/shop/public/fine   CONTIGUOUS  2020-01-01T11:00:00Z  2020-01-01T12:00:00Z  30min    -      0           windows only"
}

@test "the note about a replica that cannot be judged lasts until a run is without it" {
    import orders
    job 10 | verdict PASS '.replica_note = "grant it this"' | ddrecord
    record 11 ERROR
    run -1 ddplan --coverage --format text
    assert_contains "$output" '; grant it this'
    record 11 PASS
    run -0 ddplan --coverage --now "$(at 11)"
    assert_equal "$(field coverage .replica_note)" null
}

@test "a first window over the overlap claims nothing before it" {
    import orders '.initial_full_scan = "overlap"'
    job 10 | verdict PASS ".overlap_start = \"$(at 03)\"" | ddrecord
    record 11 PASS
    run -0 ddplan --coverage --now "$(at 11)"
    assert_equal "$(field coverage '"\(.coverage_start) \(.verified_through)"')" "$(at 03) $(at 11)"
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

# What each check's windows and parts have come to.
effective_attempts() {
    ledger "SELECT coalesce(json_object_agg(check_id || ' ' || CASE WHEN audit THEN part_id::text ELSE dd_time(scheduled_for) END,
                to_jsonb(e) || (
                    SELECT jsonb_build_object('attempt', max(attempt), 'last_pending', dd_time(max(as_of) FILTER (WHERE status = 'PENDING')))
                    FROM dd_runs r WHERE (r.check_id, r.audit, r.part_id, r.scheduled_for) = (e.check_id, e.audit, e.part_id, e.scheduled_for))), '{}')
            FROM dd_effective_attempts e JOIN dd_current_coverage USING (check_id)"
}

# random_round NUMBER: one step per check. It is an attempt at a window or a part with a random status,
# or the acceptance of a FAIL. One ddplan gives the jobs, and random-step.jq makes the steps of them.
random_round() {
    local statuses=(PASS PASS PASS PASS PENDING PENDING PENDING FAIL FAIL ERROR) choices=''
    for _ in {0..11}; do
        choices+="{\"hour\": $((RANDOM % 8)), \"status\": \"${statuses[RANDOM % 10]}\",
            \"audit\": $((RANDOM % 6)), \"part\": $((RANDOM % 6)), \"accept\": $((RANDOM % 2))},"
    done
    ddplan --audit --now "$(at 10)" 2>/dev/null |
        TZ=UTC jq -cs --argjson latest "$(effective_attempts)" --argjson choices "[${choices%,}]" \
            --arg now "$(date -ud "2020-01-02 + $1 min" +%FT%TZ)" -f "$DD_ROOT/t/lib/random-step.jq" |
        verdict PASS '.status = .wanted' | ddrecord
}

@test "property: in any order of arrival the state equals a naive recomputation" {
    RANDOM=${DD_SEED:-1}
    for ((trial = 0; trial < ${DD_COVERAGE_TRIALS:-1}; trial++)); do
        for name in {0..11}; do # windows of 30 minutes to 3 hours: gapped, touching and overlapping
            shape=".window_end_seconds = $((RANDOM % 3 * 900)) | .limit = $trial |
                .window_start_seconds = .window_end_seconds + [1800, 3600, 3600, 5400, 7200, 10800][$((RANDOM % 6))] |
                .initial_full_scan = ($((RANDOM % 4)) == 0) | .confirm_after_seconds = $((RANDOM % 2))"
            ((name < 10)) || shape="$AUDITS_ONLY | .limit = $trial"
            definition "$name" "$shape" >>"$BATS_TEST_TMPDIR/project$trial"
        done
        with_manifest <"$BATS_TEST_TMPDIR/project$trial" | ddrecord import
        for round in {1..28}; do
            if ((round == 20)); then # a new revision of every third check, which inherits
                jq -c 'if (.source_table | tonumber) % 3 == 2 then .row_limit = 1 | .strict = (.source_table < "5") | .config_hash += "x" else . end' \
                    "$BATS_TEST_TMPDIR/project$trial" | with_manifest | ddrecord import
            fi
            random_round $((trial * 100 + round)) >"$BATS_TEST_TMPDIR/recorded" || true
            assert_equal "$(grep -c '"coverage"' "$BATS_TEST_TMPDIR/recorded")" 12
            assert_coverage_is_naive
        done
    done
    assert_equal "$(ledger "SELECT count(DISTINCT coverage_status) FROM dd_coverage_events WHERE coverage_status <> 'PENDING'")" 2
    assert_equal "$(ledger 'SELECT count(DISTINCT audit) FROM dd_remediation_history')" 2
    assert_equal "$(ledger 'SELECT count(DISTINCT audit) FROM dd_acceptances JOIN dd_runs USING (run_id)')" 2
    assert_equal "$(ledger "SELECT count(DISTINCT audit) FROM dd_runs WHERE details ? 'proven_as_of'")" 2
    assert_equal "$(ledger 'SELECT count(*) > 12 FROM dd_parts WHERE axis IS NOT NULL')" t
}
