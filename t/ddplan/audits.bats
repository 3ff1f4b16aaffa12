#!/usr/bin/env bats
# Planning and recording audits, and what they do to the gate.
# shellcheck disable=SC2154 # bats sets $stderr
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

TWICE_A_DAY='.audit_frequency = "0 3,15 * * *"'

# finish HOUR STATUS: records every audit that is due, and prints it.
finish() { ddplan --all --now "$(at "$1")" | jq -c 'select(.audit)' | verdict "$2" | ddrecord || true; }

@test "only the latest missed audit is due, beside the window of the same slot" {
    import orders "$TWICE_A_DAY"
    assert_equal "$(plan 03)" '03:1:SCHEDULED audit03:1:SCHEDULED'
    ddplan --all --now "$(at 03)" | verdict PASS | ddrecord
    assert_equal "$(plan 03)" ''
    run -0 ddplan --all --now 2020-01-05T16:00:00Z
    assert_equal "$(field job 'select(.audit) | [.scheduled_for, has("window_start"), has("window_end")]')" \
        '["2020-01-05T15:00:00Z",false,false]'
    run -0 ddplan --history
    assert_equal "$(field result '[.audit, has("window_start")]' | xargs)" '[null,true] [true,false]'
    before=$(ledger_dump)
    ddrecord <<<"$output"
    assert_equal "$(ledger_dump)" "$before"
}

@test "a failed audit closes the gate until a later one passes" {
    import orders "$TWICE_A_DAY"
    record 10 PASS
    failed=$(finish 10 FAIL | jq -r .run_id)
    run -1 ddplan --coverage
    assert_equal "$(field coverage '[.coverage_status, .verified_through, .audit_status, .audited_at, .blocking_run_id] | join(" ")')" \
        "BLOCKED $(at 10) FAIL $(at 10) $failed"
    record 11 PASS
    run -1 ddplan --coverage --format text
    assert_contains "$output" "FAIL in audit $failed"
    assert_equal "$(finish 14 PASS)" ''
    assert_equal "$(finish 15 PASS | jq -r '"\(.previous_status) \(.coverage.coverage_status)"')" 'FAIL CONTIGUOUS'
}

@test "--audit needs no schedule, and stands in for the audit that was missed" {
    import orders
    record 10 PASS && audit 10 FAIL
    assert_equal "$(watermark) $(plan 10 --audit)" '10 BLOCKED audit10:2:MANUAL'
    import orders "$TWICE_A_DAY"' | .limit = 1'
    audit 10:20 PASS
    assert_equal "$(plan 10:30)" 10:1:SCHEDULED
}

@test "--max-audit-age closes the gate, and the gauges say why" {
    import orders
    record 10 PASS
    run -1 ddplan --coverage --max-audit-age 2h --format text
    assert_contains "$output" 'never audited'
    audit 10 PASS
    run -0 ddplan --coverage --max-audit-age 2h --now "$(at 12)"
    run -1 ddplan --coverage --max-audit-age 2h --now "$(at 12:01)" --format text
    assert_contains "$output" 'PASS 2h1min ago  0           audit overdue by 1min'
    run -1 ddplan --coverage --max-audit-age 2h --now "$(at 13)" --format prometheus
    promtool check metrics <<<"$output"
    assert_equal "$(sed -n 's/^ddtools_\(audit.*\|coverage_ok\){.*}/\1/p' <<<"$output" | xargs)" \
        "coverage_ok 0 audit_ok 1 audited_at_timestamp_seconds $(date -d "$(at 10)" +%s) audit_age_seconds 10800"
}

@test "a table with no timestamp is verified through the start of its last audit that passed" {
    import orders "$AUDITS_ONLY"
    assert_equal "$(plan 04)" audit03:1:SCHEDULED
    finish 04 PASS
    assert_equal "$(watermark)" '04 CONTIGUOUS'
    finish 16 FAIL
    assert_equal "$(watermark)" '04 BLOCKED'
    audit 18 PASS ".started_at = \"$(at 19)\" | .proven_as_of = \"$(at 16)\""
    assert_equal "$(watermark)" '16 CONTIGUOUS'
    run -0 --separate-stderr ddplan --all --force
    assert_equal "$output" ''
    assert_contains "$stderr" 'has no window to force'
}

@test "an audit is remediated, inspected and swept like a window" {
    import orders "$AUDITS_ONLY"
    first=$(audit 04 FAIL) && audit 05 ERROR
    assert_equal "$(ddplan --inspect "$first" | jq -c '[.audit, .run_id, has("window_end")]')" '[true,null,false]'
    assert_equal "$(plan 06 --blocking --remediation-ref X)" audit05:2:REMEDIATION
    assert_equal "$(ddplan --run-id "$first" --remediation-ref X | claim)" claimed
    assert_equal "$(plan 16)" ''
    assert_contains "$(ddplan --audit | claim)" 'is still running'
    run -2 ddplan --all --now "$(at 16)" --stale-after 0
    assert_equal "$(jq -r '"\(.kind):\(.audit):\(.status // .trigger)"' <<<"$output" | xargs)" 'result:true:ERROR job:true:SCHEDULED'
    run -2 ddrecord < <(tac <<<"$output" | verdict PASS)
    assert_equal "$(watermark) $(ledger 'SELECT audit, remediation_status FROM dd_remediation_history')" '16 CONTIGUOUS t|ERROR'
}

@test "an old PASS that is recorded late does not open the gate" {
    import orders "$AUDITS_ONLY"
    earlier_slot=$(ddplan --audit --now "$(at 02)" | verdict PASS)
    earlier_scan=$(ddplan --audit --now "$(at 04)" | verdict PASS ".started_at = \"$(at 04)\"")
    finish 05 FAIL
    run -0 ddrecord "$earlier_slot" "$earlier_scan"
    assert_equal "$(field result '"\(.status): \(.reason)"' | uniq)" 'SKIPPED: a later audit has replaced it'
    run -1 ddplan --coverage
}

@test "without the earlier fingerprints, excused rows do not end a failure" {
    import orders
    audit 09 PASS '.rows = {in_flight: 1}' && audit 10 FAIL
    run -2 ddrecord < <(ddplan --audit | verdict PASS '.rows = {in_flight: 1}')
    assert_contains "$output" 'needs ddprobe --claim'
}

@test "a window cannot be passed off as an audit, nor an audit as a window" {
    import orders
    run -2 ddrecord < <(job 10 | verdict PASS '.audit = true')
    assert_contains "$output" 'window differs'
    run -2 ddrecord < <(ddplan --audit --now "$(at 10)" | verdict PASS 'del(.audit)')
    assert_contains "$output" 'window differs'
}

# cut STATUS TO [AHEAD]: records the first job that is due at 10:00, as having ended at TO.
cut() {
    ddplan --all --now "$(at 10)" | head -1 |
        verdict "$1" ".part += {axis: \"id\", to: \"$2\", rows: 5, ahead: [${3-}]}" | ddrecord >/dev/null || true
}
parts() { ddplan --now "$(at "$1")" "${@:2}" | jq -r '"\(.part.from // "")-\(.part.to // "")"' | xargs; }

@test "a table is proven when its parts cover it, as of the earliest" {
    import orders "$AUDITS_ONLY"
    cut PASS 10 '"20"'
    assert_equal "$(parts 10 --all), $(parts 16 --all), $(parts 11 --audit)" '10-20 20-, 10-20 20-, 10-20 20-'
    run -1 ddplan --coverage --now "$(at 10)"
    assert_equal "$(field coverage .reason)" 'no audit has proven the table yet (1 of its parts done)'
    finish 12 PASS
    assert_equal "$(watermark), $(parts 14 --all), $(parts 15 --all)" '10 CONTIGUOUS, , -10 10-20 20-'
}

@test "a failure stays with every piece of its part, and only the last to pass ends the incident" {
    import orders "$AUDITS_ONLY"
    failed=$(audit 02 FAIL)
    cut PASS 10 '"20"'
    assert_equal "$(ddplan --blocking | jq -r .run_id)" "$failed"
    assert_equal "$(parts 11 --run-id "$failed" --remediation-ref X)" '-10 10-20 20-'
    assert_equal "$(finish 11 PASS | jq -r '"\(.previous_status):\(.unannounced)"' | xargs)" 'FAIL:true FAIL:null'
    assert_equal "$(watermark)" '10 CONTIGUOUS'
}

@test "a result on another axis joins the parts, and hides no failure" {
    import orders "$AUDITS_ONLY"
    cut PASS 10 '"20"' && cut FAIL 20
    ddplan --all --now "$(at 10)" | verdict PASS '.part = {axis: "other", to: "15"}' | ddrecord
    run -1 ddplan --coverage --now "$(at 10)"
    assert_equal "$(field coverage .blocking_status) $(parts 10 --all)" 'FAIL 15-'
    ddplan --blocking --accept --remediation-ref X | ddrecord
    run -1 ddplan --coverage --now "$(at 10)"
    assert_equal "$(field coverage .blocking_status) $(parts 10 --all)" 'null 15-'
}

@test "scheduled parts get a minute for each source, and yield sooner to a window" {
    { definition a "$AUDITS_ONLY" && definition b "$AUDITS_ONLY" && definition c "$AUDITS_ONLY"' | .tap_id = "crm"'; } |
        with_manifest | ddrecord import
    mapfile -t jobs < <(ddplan --all --now "$(at 10)") # c, a and b
    claim <<<"${jobs[1]}"
    ledger "UPDATE dd_runs SET started_at = now() - interval '61s'"
    assert_contains "$(claim <<<"${jobs[2]}")" 'have had their time'
    assert_contains "$(jq -c ".yield_at = \"$(at 11)\"" <<<"${jobs[0]}" | claim)" 'have had their time'
    assert_equal "$(claim <<<"${jobs[0]}") $(ddplan --all --now "$(at 10)" | claim)" 'claimed claimed'
}
