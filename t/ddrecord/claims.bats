#!/usr/bin/env bats
# Claims: one attempt at a time for each slot, its signs of life, and the stale sweep.
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

@test "one claim wins a slot; a superseded job loses; an unpreflighted one is refused" {
    import orders
    first=$(job 10) rival=$(job 10) late=$(job 11)
    run -3 "$DD_BUILD/t/tools/claim" <<<"$first"
    assert_equal "$(claim <<<"$first")" claimed
    assert_equal "$(claim <<<"$first"$'\n'"$rival" | uniq)" 'attempt 1 was already claimed'
    assert_contains "$(job 10 | claim)" 'has claimed the slot'
    assert_equal "$(plan 10)" ''
    run -2 claim < <(jq -c '.where = "false"' <<<"$late")
    import orders '.strict = true'
    assert_contains "$(claim <<<"$late")" superseded
    run -0 ddrecord "$(verdict PASS <<<"$first")"
    assert_equal "$(ledger 'SELECT status FROM dd_runs')" PASS
    run -2 claim --alive <<<"$first"
}

@test "a claim is abandoned after 4 timeouts and 30 minutes of silence, or 2 minutes if its process here is gone" {
    import orders '.statement_timeout_seconds = 600'
    job 10 | claim
    run -0 ddplan --all --now "$(at 11)"
    ledger "UPDATE dd_runs SET last_sign_of_life = now() - interval '2 min'"
    run -2 ddplan --all --now "$(at 11)"
    ledger "UPDATE dd_runs SET last_sign_of_life = now() - interval '69 min', claimed_by = '$HOSTNAME:$$'"
    run -0 ddplan --all --now "$(at 11)"
    ledger "UPDATE dd_runs SET claimed_by = 'another-$HOSTNAME:99999999'"
    run -0 ddplan --all --now "$(at 11)"
    ledger "UPDATE dd_runs SET last_sign_of_life = now() - interval '70 min'"
    run -2 ddplan --all --now "$(at 11)"
    assert_equal "$(jq -r '"\(.kind):\(.attempt):\(.status // .trigger)"' <<<"$output" | xargs)" \
        'result:1:ERROR job:2:RETRY job:1:SCHEDULED'
    run -2 ddrecord < <(verdict PASS <<<"$output")
    assert_equal "$(watermark)" '11 CONTIGUOUS'
}

@test "the retry does not lose to the dead claim when it arrives first" {
    import orders
    dead=$(job 10)
    claim <<<"$dead"
    run -2 ddplan --all --now "$(at 10)" --stale-after 0
    obituary=${lines[0]} retry=${lines[1]}
    assert_equal "$(claim <<<"$retry")" claimed
    run -2 ddrecord "$obituary" "$(verdict PASS <<<"$retry")"
    assert_equal "$(field error .message)" ''
    run -2 ddrecord "$(verdict PASS <<<"$dead")"
    assert_equal "$(ledger 'SELECT status FROM dd_runs ORDER BY attempt' | xargs)" 'ERROR PASS'
}

@test "a run that shows life after all is left alone" {
    import orders
    slow=$(job 10)
    claim <<<"$slow"
    run -2 ddplan --all --now "$(at 10)" --stale-after 0
    obituary=${lines[0]} retry=${lines[1]}
    claim --alive <<<"$slow"
    assert_contains "$(claim <<<"$retry")" 'has claimed the slot'
    run -0 ddrecord "$obituary" "$(verdict PASS <<<"$slow")" "$obituary" "$(verdict PASS <<<"$retry")"
    assert_equal "$(field result .status | xargs)" 'SKIPPED PASS SKIPPED SKIPPED'
}

@test "an abandoned remediation of a retired revision is retired too" {
    import orders
    failed=$(record 10 FAIL)
    import orders '.strict = true'
    ddplan --run-id "$failed" --remediation-ref X | claim
    run -2 ddplan --all --now "$(at 10)" --stale-after 0
    assert_equal "$(jq -r '"\(.kind):\(.revision):\(.trigger)"' <<<"$output" | xargs)" 'result:1:REMEDIATION job:2:SCHEDULED'
    run -2 ddplan --run-id "$failed" --remediation-ref Y --stale-after 0
    run -2 ddrecord < <(verdict PASS <<<"$output")
    assert_equal "$(ledger 'SELECT remediation_status FROM dd_remediation_history ORDER BY remediation_attempt' | xargs)" 'ERROR PASS'
}
