#!/usr/bin/env bats
# What becomes of a failure: retries, confirmation, acceptance, and a new revision.
# shellcheck disable=SC2154 # bats sets $stderr
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

# operate JQ: imports orders with these operating settings, which make no revision.
operate() { definition orders | jq -c "$1" | with_manifest | ddrecord import >/dev/null; }

# again HOUR STATUS: records what is due at the slot of 10:00, and prints the flags that ddalert goes by.
again() {
    ddplan --all --now "$(at "$1")" | jq -c "select(.scheduled_for == \"$(at 10)\")" | verdict "$2" | ddrecord |
        jq -r '[.previous_status // empty, (("confirming", "unannounced", "unconfirmed") as $flag | select(.[$flag]) | $flag)] | join(" ")'
}

retries() { plan "$@" | grep -oE '[a-z0-9:]*RETRY' | xargs; }

@test "retry_failed: once per fire for that long, and a pass heals" {
    import orders
    record 10 FAIL
    assert_equal "$(retries 11)" ''
    operate '.retry_failed_seconds = 3 * 3600'
    assert_equal "$(retries 10:59) | $(retries 11)" ' | 10:2:RETRY'
    assert_equal "$(again 11 FAIL)" FAIL
    assert_equal "$(retries 11:59) | $(retries 12:59) | $(retries 13)" ' | 10:3:RETRY | '
    assert_equal "$(again 12 PASS) $(watermark)" 'FAIL 10 CONTIGUOUS'
}

@test "retries take the oldest first, in the room that new windows leave" {
    operate '.retry_failed_seconds = 7 * 86400'
    record 00 FAIL
    for _ in 1 2; do ddplan --all --now 2020-01-02T05:00:00Z | verdict FAIL | ddrecord >/dev/null || true; done
    run -0 ddplan --all --now 2020-01-02T09:00:00Z
    assert_equal "$(field job .trigger | uniq -c | xargs)" '20 RETRY 4 SCHEDULED'
    assert_equal "$(field job .scheduled_for | sed -n '1p; 20p' | xargs)" "$(at 00) $(at 19)"
}

@test "the backend takes no retry of a FAIL that nothing allows" {
    operate '.retry_failed_seconds = 86400'
    record 10 FAIL
    retry=$(ddplan --all --now "$(at 11)" | head -1)
    import orders
    assert_equal "$(claim <<<"$retry")" 'the slot no longer needs a retry'
}

@test "a failed audit is retried ever less often" {
    operate '.retry_failed_seconds = 86400'
    audit 10 FAIL
    record 00 PASS
    for hour in 11 12 13 14 15 16 17 18; do
        ddplan --all --now "$(at $hour)" | jq -c 'select(.audit)' | verdict FAIL | ddrecord >/dev/null || true
    done
    assert_equal "$(ledger "SELECT to_char(planned_at, 'HH24') FROM dd_runs WHERE audit ORDER BY attempt" | xargs)" '10 11 12 14 18'
}

@test "confirm_after: the first FAIL blocks but is held back, and the second is not" {
    operate '.confirm_after_seconds = 5400 | .retry_failed_seconds = 86400'
    assert_equal "$(again 10 FAIL) $(watermark)" 'unconfirmed 09 BLOCKED'
    assert_equal "$(retries 11:29)" ''
    assert_equal "$(again 11:30 FAIL)" 'FAIL confirming unannounced'
    assert_equal "$(again 12 FAIL)" FAIL
    assert_equal "$(again 13 PASS)" FAIL
    assert_equal "$(job 10 | verdict FAIL | ddrecord | jq .unconfirmed)" true
    assert_equal "$(again 12 PASS) $(watermark)" 'FAIL confirming unannounced 10 CONTIGUOUS'
}

@test "an ERROR in between neither confirms a FAIL nor loses it" {
    operate '.confirm_after_seconds = 600'
    again 10 FAIL
    assert_equal "$(again 10:10 ERROR)" 'FAIL confirming unannounced'
    assert_equal "$(again 10:11 FAIL)" 'ERROR confirming'
    assert_equal "$(retries 23)" ''
}

@test "by the real clock, the wait runs from the end of the FAIL" {
    operate '.confirm_after_seconds = 86400'
    record 10 FAIL
    assert_equal "$(ddplan --all | grep -c RETRY)" 0
    operate .
    assert_equal "$(ddplan --all | grep -c RETRY)" 1
}

@test "a new audit waits for the confirmation of the last, and then makes it" {
    import orders "$AUDITS_ONLY | .confirm_after_seconds = 7200"
    audit 14 FAIL
    assert_equal "$(plan 15:59) | $(plan 16)" ' | audit15:1:SCHEDULED'
    run -1 ddrecord < <(ddplan --all --now "$(at 16)" | verdict FAIL)
    assert_equal "$(field result '[.confirming, .unconfirmed]')" '[true,null]'
}

@test "only the backend holds an alert back" {
    import orders
    run -1 ddrecord < <(job 10 | verdict FAIL '.unconfirmed = true')
    assert_equal "$(field result .unconfirmed)" null
}

@test "--accept: it stays a FAIL, the watermark moves on, and it is counted for ever" {
    operate '.retry_failed_seconds = 86400'
    first=$(record 10 FAIL) && last=$(record 10 FAIL) && record 11 PASS
    acceptance=$(ddplan --run-id "$first" --accept --remediation-ref "OPS-7 'x'")
    run -0 ddrecord "$acceptance" "$acceptance"
    assert_equal "$(field acceptance '"\(.run_id) \(.coverage.coverage_status)"' | uniq)" "$last CONTIGUOUS"
    assert_equal "$(watermark) $(plan 12)" '11 CONTIGUOUS 12:1:SCHEDULED'
    assert_equal "$(ddplan --history | jq -r 'select(.accepted) | "\(.status) \(.accepted_reference)"')" "FAIL OPS-7 'x'"
    run -3 ddplan --run-id "$first" --accept --remediation-ref X
    record 10 FAIL
    assert_equal "$(watermark)" '09 BLOCKED'
    import orders '.strict = true'
    assert_equal "$(ddplan --coverage | jq .accepted)" 1
}

@test "an ERROR, a PASS and a FAIL that has been overtaken are not accepted" {
    import orders
    run -3 ddplan --run-id "$(record 09 PASS)" --accept --remediation-ref X
    record 10 FAIL && erred=$(record 11 ERROR)
    run -2 --separate-stderr ddplan --blocking --accept --remediation-ref X
    assert_contains "$stderr" "run $erred is an ERROR"
    acceptance=$output
    run -2 ddrecord < <(jq -c ".run_id = \"$erred\"" <<<"$acceptance")
    assert_contains "$output" 'only a FAIL can be accepted'
    run -2 ddrecord < <(jq -c '.remediation_reference = " "' <<<"$acceptance")
    job 10 | claim
    run -2 ddrecord "$acceptance"
    assert_contains "$(field acceptance .error)" 'has followed it, and is RUNNING'
    assert_equal "$(watermark)" '09 BLOCKED'
}

@test "no new revision launders a failure, whatever it compares" {
    import orders
    failed=$(record 10 FAIL)
    run -0 ddrecord import < <(definition orders '.statement_timeout_seconds = 1200' | with_manifest)
    assert_contains "$output" 'stays BLOCKED until'
    record 12 PASS
    run -1 ddplan --coverage --format text
    assert_contains "$output" "BLOCKED  $(at 11)  $(at 12)"
    assert_contains "$output" "1           FAIL in run $failed; revision 1 has unresolved failures"
    import orders '.where = "id > 7"' && record 12 PASS
    run -1 ddplan --coverage --now "$(at 12)"
    import orders '.frequency = "0 */2 * * *" | .window_start_seconds = 7200' && record 12 PASS
    run -1 ddplan --coverage --now "$(at 12)"
    run -0 ddrecord < <(ddplan --blocking --remediation-ref X | verdict PASS)
    assert_equal "$(field result '[.revision, .coverage.coverage_status]')" '[1,"CONTIGUOUS"]'
    run -0 ddplan --coverage --now "$(at 12)"
}

@test "an audit that passes afterwards clears what was inherited, and no other does" {
    import orders
    audit 09 PASS && failed=$(record 10 FAIL)
    import orders '.row_limit = 5' && record 12 PASS
    audit 12 FAIL && ddplan --run-id "$(audit 13 FAIL)" --accept --remediation-ref X | ddrecord
    run -1 ddplan --coverage --now "$(at 12)"
    audit 14 PASS
    run -0 ddplan --coverage --now "$(at 12)"
    assert_equal "$(plan 15 --blocking --remediation-ref X)" ''
    ddplan --run-id "$failed" --remediation-ref X | verdict FAIL | ddrecord || true
    run -1 ddplan --coverage --now "$(at 12)"
}

@test "a job names the source's latest timestamp before its cutoff that the target has not reached" {
    import orders
    saw() { job "$1" | verdict "$2" ".source_newest = \"$(at "$3")\" | .target_newest = \"$(at "$4")\"" | ddrecord || true; }
    seen() { job "$1" | jq -r '[.source_seen, .target_seen] | map(.[11:16]? // "-") | join(" ")'; }
    saw 10 PASS 10:05 10:05
    assert_equal "$(seen 11)" '- -'
    saw 11 PASS 11:05 10:30 && saw 12 FAIL 12:00 10:30
    assert_equal "$(seen 11), $(seen 12), $(seen 13)" '- -, 11:05 10:30, 12:00 10:30'
    import orders '.limit = 1'
    assert_equal "$(seen 13)" '12:00 10:30'
    ddplan --blocking --accept --remediation-ref X | ddrecord
    assert_equal "$(seen 13)" '- -'
}
