#!/usr/bin/env bats
# ddrecord: storing results whole or not at all, and migrating.
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start log_statement=all; }
setup() { ledger_new; }

@test "empty input and records that are not stored open no connection" {
    export DD_BACKEND=postgres://app@127.0.0.1:1/none
    run -0 ddrecord </dev/null
    input='{"v":1,"kind":"novel","x":[1]}
{"v":1,"kind":"row","key":["7"]}
{"v":1,"kind":"result","status":"PASS","run_id":null}
{"v":1,"kind":"result","status":"SKIPPED","run_id":"x"}'
    run -1 ddrecord <<<"$input"
    assert_equal "$output" "$input"
    run -3 ddrecord improt
    run -3 ddrecord migrate now
    run -3 ddrecord --format text
}

@test "a malformed line is named, and the others are stored" {
    import orders
    run -2 ddrecord < <(echo '{"v":1,' && job 10 | verdict PASS)
    assert_contains "$(field error .message)" 'line 1'
    assert_equal "$(watermark)" '10 CONTIGUOUS'
}

@test "replaying a stream, in any order, or the history, changes nothing" {
    import orders
    for step in 10:PASS 11:ERROR 11:FAIL 12:PASS 11:PASS 10:FAIL; do
        job "${step%:*}" | verdict "${step#*:}" | tee -a "$BATS_TEST_TMPDIR/saved" | ddrecord || true
    done
    before=$(ledger_dump)
    run -2 ddrecord < <(cat "$BATS_TEST_TMPDIR/saved" && tac "$BATS_TEST_TMPDIR/saved" && ddplan --history)
    assert_equal "$(field error .message)" ''
    assert_equal "$(field result .coverage.coverage_status | uniq -c | xargs)" '18 BLOCKED'
    assert_equal "$(ledger_dump)" "$before"
}

@test "a finished attempt is never overwritten" {
    import orders
    first=$(job 10) rival=$(job 10)
    run -1 ddrecord "$(verdict FAIL <<<"$first")"
    before=$(ledger_dump)
    run -2 ddrecord "$(verdict PASS <<<"$first")"
    assert_contains "$(field error .message)" 'already finished as FAIL'
    run -0 ddrecord "$(verdict PASS <<<"$rival")" "$(verdict FAIL <<<"$rival")"
    assert_equal "$(field result '"\(.status): \(.reason)"' | uniq)" 'SKIPPED: attempt 1 was already claimed'
    assert_equal "$(ledger_dump)" "$before"
}

@test "input that cannot be read is not empty input, in any filter" {
    for program in ddpreflight ddprobe ddrecord ddalert; do
        run -2 "$program" <"$BATS_TEST_TMPDIR"
        assert_contains "$output" 'cannot read standard input'
    done
}

@test "with no backend configured, a result is passed on with an error" {
    import orders
    result=$(job 10 | verdict PASS)
    run -3 env -u DD_BACKEND -u DD_CONFIG ddrecord "$result"
    assert_equal "$(field result '[.status, has("error"), has("coverage")]')" '["PASS",true,false]'
}

@test "drift that cannot be stored is not skipped in silence" {
    import orders
    rival=$(job 10)
    record 10 PASS
    run -2 ddrecord "$(verdict FAIL <<<"$rival")"
    assert_equal "$(field result .status)" FAIL
}

@test "an edited result is refused with exit 2, and still passed on" {
    import orders '.checks += ["row_checksum"]'
    taken=$(record 09 PASS) result=$(job 10 | verdict PASS) before=$(ledger_dump)
    while IFS='#' read -r edit message; do
        run -2 ddrecord "$(jq -c "$edit" <<<"$result")"
        assert_contains "$(field error .message)" "$message"
        assert_contains "$(field result .error)" "$message"
    done <<END
.where = "id < 0"#definition differs
.target_table = "other"#definition differs
.config_hash = "x"#definition differs
.revision = 2#definition differs
.window_start = "2020-01-01T09:30:00Z"#window differs
.window_start = null#window differs
.window_end = "$(at 11)"#window differs
del(.window_end)#window differs
.window_end = 7#must be a time
(.scheduled_for, .window_start, .window_end) |= (fromdate + 60 | todate)#no slot
(.scheduled_for, .window_start, .window_end) |= sub("2020"; "2999")#in the future
.started_at = .window_start#before its window had ended
.check_id = .run_id#not in this backend
.run_id = "$taken"#belongs to another attempt
.run_id = 7#must be UUIDs
.attempt = 3#is not next
.attempt = "1"#must be a number
.attempt = 1e12#cannot be stored
.trigger = "RETRY"#is not next
.trigger = "WHIM"#trigger must be
.trigger = "REMEDIATION" | .rerun_of_run_id = "$taken" | .remediation_reference = "X"#needs a reference and a failed run
.status = "pass"#status must be
.results = []#do not support
del(.results)#do not support
.results |= .[:1]#do not support
.results[1].status = "FAIL"#do not support
.results[1].status = "SKIPPED"#do not support
.results += [{type: "min_key", status: "ERROR"}]#do not support
.results[0].type = "luck"#unknown type
.preflight = {status: "BLOCKED"}#do not support
.interrupted = true#do not support
END
    assert_equal "$(ledger_dump)" "$before"
}

@test "no key reaches the backend, not even its log" {
    import orders '.checks += ["min_key", "max_key"]'
    run -1 ddrecord '{"v":1,"kind":"row","key":["key-4711"]}' \
        "$(job 10 | verdict FAIL '.results[1:][] += {source: "key-4711", target: "key-4711"} |
            .rows = {missing: 3, first: "key-4711"} | .extra = "key-4711"')"
    assert_equal "$(field result '.results[1].source')" key-4711
    assert_equal "$(ledger 'SELECT row_counts FROM dd_runs; SELECT count(*), max(source_value) FROM dd_results')" $'{"missing": 3}\n3|7'
    refute_contains "$(ledger_dump && cat "$DD_SERVERS/backend/log")" key-4711
}

@test "a blocked preflight is stored with its evidence" {
    import orders
    run -2 ddrecord "$(job 10 | verdict ERROR '.results = [] | .preflight = {status: "BLOCKED", table_rows: 200000,
        row_limit: 100000, has_leading_index: false, indexes: [{name: "pk"}], more: 1}')"
    assert_equal "$(ledger "SELECT status, table_rows, row_limit, has_leading_index, evidence->'indexes', evidence->'more' FROM dd_preflights")" \
        'BLOCKED|200000|100000|f|[{"name": "pk"}]|1'
}

@test "a result, its effective attempt and its coverage are committed together or not at all" {
    import orders
    result=$(job 10 | verdict PASS '.preflight = {status: "PASS"}') before=$(ledger_dump)
    for table in runs preflights results effective_attempts coverage_state coverage_events; do
        ledger "CREATE TRIGGER fault AFTER INSERT OR UPDATE ON dd_$table EXECUTE FUNCTION dd_refuse_edit()"
        run -2 ddrecord "$result"
        assert_equal "$(ledger_dump)" "$before"
        ledger "DROP TRIGGER fault ON dd_$table"
    done
    run -0 ddrecord "$result"
}

@test "a signalled ddrecord drains its input" {
    import orders
    mkfifo "$BATS_TEST_TMPDIR/in"
    ddrecord <"$BATS_TEST_TMPDIR/in" >"$BATS_TEST_TMPDIR/out" 3>&- &
    {
        job 10 | verdict PASS
        wait_until 30 test -s "$BATS_TEST_TMPDIR/out"
        kill -TERM $!
        job 11 | verdict PASS
    } >"$BATS_TEST_TMPDIR/in"
    wait $!
    assert_equal "$(watermark)" '11 CONTIGUOUS'
}

@test "on a full disk, results that are waiting are still stored" {
    import orders
    { job 10 && job 11; } | verdict PASS >"$BATS_TEST_TMPDIR/in"
    run -2 sh -c 'ddrecord >/dev/full' <"$BATS_TEST_TMPDIR/in"
    assert_equal "$output" 'ddrecord: cannot write to standard output: No space left on device'
    assert_equal "$(watermark)" '11 CONTIGUOUS'
}

@test "a result that the backend cannot take waits, without its keys, and closes the gate meanwhile" {
    import orders '.checks += ["min_key"] | .confirm_after_seconds = 60'
    record 09 ERROR
    results=$(job 10 | verdict FAIL '.results[1].source = "key-4711" | .unproven_keys = ["key-4711"]' &&
        ddplan --all --now "$(at 09)" | verdict PASS)
    ledger 'REVOKE EXECUTE ON FUNCTION dd_finish FROM app'
    run -2 ddrecord <<<"$results"
    assert_contains "$output" '2 results wait for the backend'
    refute_contains "$(cat "$DD_ALERT_SPOOL"/*/*)" key-4711
    assert_contains "$(ddplan --coverage)" 'which waits to be stored'
    ledger 'GRANT EXECUTE ON FUNCTION dd_finish TO app'
    run -0 ddrecord </dev/null
    assert_equal "$(field result '"\(.status) \(.trigger) \(.error)"') $(ls "$DD_ALERT_SPOOL")" 'PASS RETRY null '
    assert_equal "$(watermark) $(ledger "SELECT unconfirmed FROM dd_runs WHERE status = 'FAIL'")" '09 BLOCKED f'
}

@test "prune removes old passing runs, and changes no watermark, failure, acceptance or remediation" {
    import orders
    record 02 PASS && audit 02 PASS && audit 03 PASS
    ddplan --all --now "$(at 12)" | verdict PASS 'if .scheduled_for[11:13] | IN("05", "06", "10") then .status = "FAIL" else . end' | ddrecord || true
    ddplan --blocking --accept --remediation-ref X | sed -n 1p | ddrecord
    ddplan --blocking --remediation-ref Y | sed -n 1p | verdict PASS | ddrecord
    state() { ledger 'TABLE dd_current_coverage; TABLE dd_remediation_history; TABLE dd_acceptances' && plan 13 && { ddplan --blocking || (($? == 1)); }; }
    before=$(state)
    DD_BACKEND=$(url backend "$LEDGER" app) run -2 ddrecord prune --before "$(at 04)"
    run -0 ddrecord prune --before "$(at 04)" --format text
    assert_equal "$output" '2 runs removed'
    run -0 ddrecord prune --before now
    assert_equal "$(state)" "$before"
    assert_equal "$(ddplan --history | jq -r '.scheduled_for[11:13]' | xargs)" '02 03 05 06 06 09 10 11 12'
    assert_equal "$(ddplan --history --since "$(at 10)" | jq -r '.scheduled_for[11:13]' | xargs)" '10 11 12'
    record 00 PASS && record 01 PASS && record 10 PASS && record 07 PASS
    assert_equal "$(watermark)" '12 CONTIGUOUS'
    run -3 ddrecord prune
}
