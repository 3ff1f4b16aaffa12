#!/usr/bin/env bats
# ddplan: what is due, remediation, and the listings.
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

@test "a revision that never ran is due for its latest slot, with the definition's window" {
    import orders '.window_start_seconds = 7200 | .window_end_seconds = 600'
    run -0 ddplan --all --now '2020-01-01 11:59+01:00'
    assert_equal "$(field job '[.scheduled_for, .window_start, .window_end, .attempt, .trigger, .revision] | join(" ")')" \
        "$(at 10) $(at 08) 2020-01-01T09:50:00Z 1 SCHEDULED 1"
    [[ $(field job .run_id) =~ ^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$ ]]
}

@test "without --now the backend's clock decides, and planning writes nothing" {
    import orders '.frequency = "@yearly"'
    before=$(ledger_dump)
    year=$(date -u +%Y)
    run -0 ddplan --all
    slot=$(field job .scheduled_for)
    assert_contains "$year-01-01T00:00:00Z $(date -u +%Y)-01-01T00:00:00Z" "${slot:-none}" # the year may turn
    assert_equal "$(ledger_dump)" "$before"
    verdict PASS <<<"$output" | ddrecord
    run -0 ddplan --all
    [[ -z $output || ${slot%%-*} != "$(date -u +%Y)" ]]
}

@test "holes are due, oldest first, and a FAIL waits for a person" {
    import orders
    record 10 PASS && record 12 FAIL && record 15 PASS
    assert_equal "$(plan 16)" '11:1:SCHEDULED 13:1:SCHEDULED 14:1:SCHEDULED 16:1:SCHEDULED'
    assert_equal "$(plan 13)" '11:1:SCHEDULED 13:1:SCHEDULED'
    assert_equal "$(plan 09)" ''
}

@test "catching up takes 24 slots per check at a time" {
    { definition a && definition b; } | with_manifest | ddrecord import
    record 00 PASS
    run -0 ddplan --all --now 2020-01-02T06:00:00Z
    assert_equal "$(field job .source_table | uniq -c | xargs)" '24 a 24 b'
    assert_equal "$(field job .scheduled_for | sed -n '1p; 24p' | xargs)" "$(at 01) 2020-01-02T00:00:00Z"
    verdict PASS <<<"$output" | ddrecord >/dev/null
    assert_equal "$(ddplan --all --now 2020-01-02T06:00:00Z | wc -l)" 12
}

fail_due() { ddplan --all --now "$1" | jq -c "select(.scheduled_for == \"$(at 10)\")" | verdict ERROR "${2:-.}" | ddrecord || true; }

@test "an ERROR is retried at once, then once per interval, five attempts in all" {
    import orders
    record 10 ERROR
    run -0 ddplan --all --now "$(at 10)"
    assert_equal "$(field job '[.attempt, .trigger, .window_start, .previous_status, .previous_reason] | join(" ")')" \
        "2 RETRY $(at 09) ERROR made ERROR"
    fail_due "$(at 10)"
    assert_equal "$(ddplan --all --now 2020-01-01T10:59:59Z)" ''
    for hour in 11 12 13; do
        assert_contains "$(plan $hour)" "10:$((hour - 8)):RETRY"
        fail_due "$(at $hour)"
        refute_contains "$(plan $hour)" RETRY
    done
    refute_contains "$(plan 23)" RETRY
}

@test "interrupted attempts use up no retry" {
    import orders
    for _ in 1 2 3 4 5 6; do fail_due "$(at 10)" '.interrupted = true'; done
    assert_equal "$(plan 10)" 10:7:RETRY
    fail_due "$(at 10)"
    assert_equal "$(plan 10)" 10:8:RETRY
}

@test "--force makes another attempt at the current slot only" {
    import orders
    record 10 PASS
    assert_equal "$(plan 10 --force)" 10:2:MANUAL
    assert_equal "$(plan 13 --force)" 13:1:MANUAL
}

@test "--force goes back before the first slot only with --backfill" {
    import orders
    record 10 PASS && record 12 PASS
    run -3 ddplan --all --force --now "$(at 09:59)"
    assert_equal "$(field job .run_id)$(field error .hint)" 'add --backfill to move the watermark back, and make every slot since then due'
    assert_equal "$(plan 10 --force) $(plan 11 --force) $(plan 09 --force --backfill)" '10:2:MANUAL 11:1:MANUAL 09:1:MANUAL'
}

@test "a run is named by any prefix that no other shares" {
    import orders
    for hour in 10 11; do
        job $hour | verdict FAIL ".run_id = \"abcd0000-00$hour-4000-8000-000000000000\"" | ddrecord || true
    done
    assert_equal "$(ddplan --inspect ABCD0000-0011 | jq -r .window_end)" "$(at 11)"
    assert_equal "$(ddplan --run-id abcd00000010 --remediation-ref X | jq -r .rerun_of_run_id)" abcd0000-0010-4000-8000-000000000000
    run -3 ddplan --inspect abcd0000-001
    assert_contains "$output" 'more than one run starts with abcd0000-001'
    run -3 ddplan --inspect abce
    assert_contains "$output" 'there is no run abce'
}

@test "--blocking without a reference lists them, and plans nothing" {
    import orders
    record 10 PASS
    run -0 ddplan --blocking
    assert_equal "$output" ''
    failed=$(record 11 FAIL)
    run -1 ddplan --blocking
    assert_equal "$(jq -r '[.kind, .run_id, .inspect] | join(" ")' <<<"$output")" "result $failed true"
    run -1 ddplan --blocking --format text
    assert_equal "$output" "FAIL     $(at 10) $(at 11)  #1  MANUAL       $failed  dwh/shop/public/orders: made FAIL"
    run -3 ddplan --blocking --tap none
}

@test "a remediation repeats the failed run's revision and window, even once superseded" {
    import orders
    failed=$(record 10 FAIL)
    import orders '.window_start_seconds = 7200'
    run -0 ddplan --run-id "$failed" --remediation-ref "JIRA-1 'x'"
    assert_equal "$(field job '[.revision, .attempt, .trigger, .window_start, .rerun_of_run_id] | join(" ")')" \
        "1 2 REMEDIATION $(at 09) $failed"
    verdict PASS <<<"$output" | ddrecord
    assert_equal "$(ledger 'SELECT full_check_name, failed_run_id, failed_status, window_start, window_end,
        remediation_status, remediation_reference, recovered FROM dd_remediation_history')" \
        "dwh/shop/public/orders|$failed|FAIL|2020-01-01 09:00:00+00|2020-01-01 10:00:00+00|PASS|JIRA-1 'x'|t"
}

@test "only a failed run is remediated" {
    import orders
    run -3 ddplan --run-id "$(record 10 PASS)" --remediation-ref X
    assert_contains "$output" 'is PASS; only a FAIL or an ERROR'
    run -3 ddplan --run-id 00000000-0000-0000-0000-000000000000 --remediation-ref X
    assert_contains "$output" 'there is no run 0000'
}

@test "--blocking remediates every unresolved slot that is selected" {
    import orders
    record 10 FAIL && record 11 PASS && record 12 ERROR && record 13 FAIL && record 13 PASS
    assert_equal "$(plan 20 --blocking --remediation-ref X)" '10:2:REMEDIATION 12:2:REMEDIATION'
    import orders '.strict = true' && audit 14 PASS
    assert_equal "$(plan 20 --blocking --remediation-ref X)" ''
    assert_equal "$(plan 20 --blocking --remediation-ref X --include-versioned)" '10:2:REMEDIATION 12:2:REMEDIATION'
}

@test "--inspect gives a job that cannot be recorded" {
    import orders
    run -0 ddplan --inspect "$(record 10 FAIL)"
    assert_equal "$(field job '[has("run_id"), .inspect, .window_start, .window_end] | join(" ")')" "false true $(at 09) $(at 10)"
    before=$(ledger_dump)
    verdict PASS <<<"$output" | ddrecord
    assert_equal "$(ledger_dump)" "$before"
}

@test "initial_full_scan: the first window is all history, and so is its retry" {
    import orders '.initial_full_scan = true'
    rival=$(job 11)
    run -2 ddrecord "$(job 10 | verdict PASS ".window_start = \"$(at 09)\"")"
    record 10 ERROR
    run -0 ddrecord "$(verdict PASS <<<"$rival")"
    assert_equal "$(field result .status)" SKIPPED
    run -0 ddplan --all --now "$(at 11)"
    assert_equal "$(field job .window_start | xargs)" "null $(at 10)"
    verdict PASS <<<"$output" | ddrecord
    assert_equal "$(ledger 'SELECT coverage_start FROM dd_current_coverage') $(watermark)" '-infinity 11 CONTIGUOUS'
}

@test "selection is by target, tap or the tail of a name, and a miss is exit 3" {
    { definition orders && definition old_orders && definition orders '.tap_id = "crm" | .target_id = "lake"'; } |
        with_manifest | ddrecord import
    names() { ddplan "$@" | jq -r .check | xargs; }
    assert_equal "$(names --target lake)" lake/crm/public/orders
    assert_equal "$(names --tap shop --check orders)" dwh/shop/public/orders
    assert_equal "$(names --check public/orders)" 'dwh/shop/public/orders lake/crm/public/orders'
    assert_equal "$(names --check dwh/shop/public/old_orders)" dwh/shop/public/old_orders
    for mode in --audit --force --list --history --coverage; do
        run -3 ddplan $mode --tap "sho'p"
        assert_equal "$(field error .message)" "no check matches --tap 'sho'p'"
    done
}

@test "a backend with no check is no green gate" {
    run -3 ddplan --all
    run -3 ddplan --coverage
    assert_contains "$output" 'holds no check'
}

@test "--list prints current definitions, and retired ones on request" {
    import orders && import orders '.strict = true'
    run -0 ddplan --list
    assert_equal "$(field definition '[.revision, .current, .strict] | join(" ")')" '2 true true'
    run -0 ddplan --list --include-versioned --format text
    assert_equal "${lines[1]}" 'dwh/shop/public/orders  1         retired  0 * * * *  -1h to -0s  row_count  off'
}

@test "--history prints results as they were recorded, past one page" {
    import orders '.frequency = "* * * * *"'
    sent=$(job 00 | verdict FAIL '.preflight = {status: "PASS", findings: ["é"]} | .rows = {missing: 2, truncated: false} |
        .results[0] += {target_seconds: 1.25, error: null}')
    run -1 ddrecord "$sent"
    run -1 ddplan --history
    assert_equal "$(field result 'del(.started_at, .finished_at)' | jq -S .)" "$(jq -S 'del(.planned_at)' <<<"$sent")"
    job 01 | TZ=UTC jq -c 'range(1100) as $n | .run_id = "00000000-0000-4000-8000-00000000\(1000 + $n)" |
        (.scheduled_for, .window_start, .window_end) |= (fromdate + 60 * $n | todate)' | verdict PASS | ddrecord >/dev/null
    run -1 ddplan --history --format text
    assert_equal "${#lines[@]}" 1101
    assert_contains "${lines[0]}" 'dwh/shop/public/orders: made FAIL'
}

@test "a backend that does not answer is given up on, at the deadline or on a signal" {
    import orders
    ledger 'BEGIN; LOCK dd_checks; SELECT pg_sleep(60)' >/dev/null 2>&1 3>&- &
    waiting() { [[ $(ledger "SELECT count(*) FROM pg_stat_activity WHERE wait_event = '$1'") == 1 ]]; }
    wait_until 30 waiting PgSleep
    DD_BACKEND_TIMEOUT=1s run -2 ddplan --all
    assert_contains "$(field error .message)" 'cannot use the backend'
    wait_until 30 eval '! waiting relation'
    ddplan --all >"$BATS_TEST_TMPDIR/out" 3>&- &
    wait_until 30 waiting relation
    kill -TERM $!
    wait $! || assert_equal $? 2
    ledger "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert_contains "$(<"$BATS_TEST_TMPDIR/out")" 'stopped by SIGTERM'
}

@test "usage errors are exit 3, with an error record" {
    uuid=00000000-0000-0000-0000-000000000000
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086 # split into words
        run -3 ddplan $arguments
        assert_contains "$(field error .message)" "$message"
    done <<END
|nothing is selected
--force|nothing is selected
--all orders|no arguments
--list --history|do not go together
--run-id $uuid|needs --remediation-ref
--all --blocking --remediation-ref=|needs --remediation-ref
--all --remediation-ref X|needs --run-id or --blocking
--inspect 12x|not a UUID
--inspect=|not a UUID
--all --accept|needs --run-id or --blocking
--blocking --accept|needs --remediation-ref
--all --backfill|needs --force
--all --max-audit-age 1h|needs --coverage
--audit --force|do not go together
--all --max-age 1h|needs --coverage
--all --include-versioned|needs --list
--list --format prometheus|needs --coverage
--all --now yesterday|is not a time
END
    DD_BACKEND=mysql://u@127.0.0.1:1/x run -3 ddplan --all
    DD_BACKEND_TIMEOUT=0 run -3 ddplan --all
}

@test "planning joins no check with every other" {
    definition t '.audit_frequency = "auto"' | jq -c 'range(300) as $n | .check += "\($n)"' | with_manifest | ddrecord import >/dev/null
    run -0 ledger "ANALYZE; PREPARE plan (jsonb) AS $(<"$DD_ROOT/ddplan/sql/plan.sql");
        EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE plan ('{\"mode\": \"due\"}')"
    assert_equal "$(jq '.[0].Plan."Actual Rows"' <<<"$output")" 600
    (($(jq '[.. | objects | (."Rows Removed by Join Filter" // 0) * (."Actual Loops" // 0)] | add' <<<"$output") < 3000))
}
