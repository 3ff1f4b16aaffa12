#!/usr/bin/env bats
# Every reason that closes the gate under a plain config, and who is told.
# shellcheck disable=SC2154 # bats sets $stderr
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

PLAIN='del(.audit_frequency, .retry_failed_seconds)'

# when TIME: an hour of the first day, or DAY/HOUR.
when() { if [[ $1 == */* ]]; then echo "2020-01-${1%/*}T${1#*/}:00:00Z"; else at "$1"; fi; }
# gate TIME [OPTION...]: "open", or why not.
gate() { ddplan --coverage --now "$(when "$1")" "${@:2}" | jq -r 'if .ok then "open" else .reason end'; }
# due TIME STATUS [JQ]: records all that is due, and prints what ddrecord passes on.
due() { ddplan --all --now "$(when "$1")" | verdict "${@:2}" | ddrecord || true; }
# told TIME: the news of gates after all that is due has passed.
told() { due "$1" PASS | jq -r 'select(.kind == "gate") | "\(.announced) \(.ok)"'; }
audits_due() { ddplan --all --now "$(when "$1")" | grep -c '"audit":true' || true; }
operate() { definition orders "$PLAIN" | jq -c "$1" | with_manifest | ddrecord import >/dev/null; }

@test "a new check is audited at once, after all the windows, and is closed until that has passed" {
    { definition a "$PLAIN" && definition b "$PLAIN"; } | with_manifest | ddrecord import
    assert_equal "$(plan 10:20)" '10:1:SCHEDULED 10:1:SCHEDULED audit10:1:SCHEDULED audit10:1:SCHEDULED'
    record 10 PASS
    assert_equal "$(gate 10 --check a)" 'no audit has proven the table yet'
    due 10 PASS
    assert_equal "$(gate 10 | xargs) $(audits_due 02/09) $(audits_due 02/10)" 'open open 0 2'
}

@test "audits come less often than daily where that would take over 1% of the source's time" {
    { definition a "$PLAIN" && definition b "$PLAIN" && definition c "$PLAIN"' | .tap_id = "small"'; } | with_manifest | ddrecord import
    due 10 PASS '.results[].source_seconds = 864'
    assert_equal "$(audits_due 03/09) $(audits_due 03/10)" '1 3'
    assert_equal "$(gate 06/09 --check a --max-age 9d), $(gate 06/11 --check a --max-age 9d)" 'open, audit overdue by 1h'
}

@test "a watermark is stale when two slots have been missed, unless --max-age says otherwise" {
    import orders '.window_start_seconds = 7200 | .window_end_seconds = 3600'
    record 10 PASS
    assert_equal "$(gate 13:30), $(gate 13:31), $(gate 09/10 --max-age 9d)" 'open, stale by 1min, open'
    assert_equal "$(gate 10 --max-age 30min)" 'stale by 30min'
}

@test "a check that compares neither counts nor checksums never opens it, and says so once" {
    import orders "$PLAIN"' | .checks = ["null_key_count"]'
    due 10 PASS
    assert_contains "$(gate 10)" 'verifies no rows'
    assert_equal "$(told 10), $(told 10)" 'true false, '
}

@test "a config that points a side elsewhere closes it until an audit passes, even by way of a revision" {
    operate '.target_place = "a"' && due 10 PASS
    operate . && operate '.target_place = "a" | .source_place = "s"'
    assert_equal "$(gate 10)" open
    running=$(ddplan --audit --now "$(at 10:05)") && claim <<<"$running"
    operate '.target_place = "b"'
    verdict PASS <<<"$running" | ddrecord
    assert_contains "$(gate 10)" 'is now another database'
    assert_equal "$(told 10:10)$(gate 10)" open
    operate '.target_place = "c" | .audit_frequency = "off" | .limit = 1 | .config_hash = "x"'
    assert_equal "$(told 10:20), $(told 10:30)" 'true false, '
    audit 10:40 PASS
    assert_equal "$(told 10:50), $(told 10:50)" 'true true, '
}

@test "so does a server that is not the one that was audited" {
    operate . && due 10 PASS '.target_server = "a"'
    due 11 PASS && due 12 PASS '.target_server = "a" | .source_server = "s"'
    assert_equal "$(gate 12) $(audits_due 12)" 'open 0'
    due 13 PASS '.target_server = "b"'
    assert_contains "$(gate 13)" 'is now another database'
    due 13 PASS '.target_server = "c"'
    assert_equal "$(gate 13) $(audits_due 13)" 'open 0'
}

@test "the tables of a tap that could not be read are closed, imported or not, until it can be" {
    operate . && due 10 PASS
    with_manifest </dev/null | jq -c '.unread_taps = ["shop"] | .unread_checks = ["dwh/shop/public/new"]' | ddrecord import
    assert_equal "$(gate 10 | grep -c "could not read its tap's file")" 2
    assert_equal "$(told 10 | xargs), $(told 10)" 'true false true false, '
    operate .
    assert_equal "$(gate 10) $(told 10)" 'open true true'
}

@test "a check that catches up after a pause alerts nobody" {
    import orders && record 10 PASS
    assert_equal "$(told 20)$(gate 20)" open
    slow=$(ddplan --all --now "$(at 23)" | head -1) && claim <<<"$slow"
    assert_equal "$(told 23)$(told 23) $(gate 23)" ' a gap that no finished window covers; stale by 30min'
}

@test "a gate that no window can open is told of, though every invocation has one to run" {
    {
        definition gapped '.window_start_seconds = 60'
        definition moved '.target_place = "a"'
    } | tee "$BATS_TEST_TMPDIR/project" | with_manifest | ddrecord import
    due 10 PASS && due 11 PASS
    sed 's/"target_place":"a"/"target_place":"b"/' "$BATS_TEST_TMPDIR/project" | with_manifest | ddrecord import
    assert_equal "$(told 12 | xargs), $(told 13)" 'true false true false, '
}

@test "a FAIL is retried for three days by default, in a check without windows too" {
    { definition a "$PLAIN" && definition b "$AUDITS_ONLY | $PLAIN"; } | with_manifest | ddrecord import
    due 10 FAIL
    assert_equal "$(plan 10:59), $(plan 11)" ', 10:2:RETRY 11:1:SCHEDULED audit10:2:RETRY audit10:2:RETRY'
    assert_equal "$(ledger "SELECT DISTINCT extract(epoch FROM dd_retry_failed(c))::int FROM dd_checks c")" $((3 * 86400))
}

@test "PENDING moves no watermark, leaves the gate as it is, and is due again after the allowance" {
    import orders '.window_start_seconds = 3 * 3600 | .window_end_seconds = 1200'
    due 10 PENDING
    assert_contains "$(gate 10)" 'no window has passed; pending since'
    assert_equal "$(plan 10:19), $(plan 10:20)" ', 10:2:RETRY'
    assert_equal "$(due 10:20 PASS | jq -c '[.unannounced, .previous_status]') $(watermark)" '[true,null] 09 CONTIGUOUS'
    run -0 ddrecord < <(job 11 | verdict PENDING)
    run -0 ddalert <<<"$output"
    assert_equal "$output$(gate 11) $(watermark) $(ddplan --blocking)" 'open 09 CONTIGUOUS '
    assert_contains "$(gate 13)" 'rows that no timestamp can date keep changing'
    assert_equal "$(due 13 PENDING | jq -r 'select(.kind == "gate") | .ok')" false
}

@test "a PENDING proves an earlier one, but not across a FAIL, and never ends a FAIL by itself" {
    import orders "$AUDITS_ONLY | .grace_seconds = 600"
    proving() { audit "$1" PENDING ".proven_as_of = \"$(at "$2")\"" >/dev/null; }
    audit 04 PENDING && proving 05 04
    assert_equal "$(watermark) $(gate 05) $(plan 06)" '04 CONTIGUOUS open '
    audit 06 FAIL && proving 07 05
    assert_equal "$(watermark) $(plan 07:10)" '04 BLOCKED audit07:2:RETRY'
    proving 08 05
    assert_equal "$(watermark)" '04 BLOCKED'
    run -0 ddrecord < <(ddplan --all --now "$(at 09)" | verdict PENDING ".proven_as_of = \"$(at 08)\"")
    assert_equal "$(watermark) $(field result .previous_status)" '08 CONTIGUOUS FAIL'
}

@test "a FAIL whose confirmation stays PENDING does not keep the gate closed in silence" {
    import orders "$AUDITS_ONLY | .grace_seconds = 600 | .confirm_after_seconds = 60"
    due 03 PASS && due 15 FAIL && due 15:01 PENDING
    gate_news() { due "$1" PENDING | jq -r 'select(.kind == "gate") | .ok'; }
    assert_equal "$(gate_news 16), $(gate_news 02/12), $(gate_news 02/13)" ', false, '
}

@test "nor does one that a new revision overtakes, but one that was sent is not told twice" {
    for seconds in 60 0; do
        ledger_new
        import orders ".confirm_after_seconds = $seconds" && due 10 FAIL
        import orders '.limit = 1'
        news+="$(told 11), "
    done
    assert_equal "$news" 'true false, , '
}

@test "a window reaches back to the newest stamp that was compared, and its retry as far" {
    import orders
    stamps() { ddplan --all --now "$(at "$1")" "${@:2}" | jq -r '.last_stamp[11:16]' | xargs; }
    due 10 PASS ".source_newest = \"$(at 04:40)\""
    assert_equal "$(stamps 12)" '04:40 11:00'
    due 11 FAIL ".source_newest = \"$(at 11:20)\""
    assert_equal "$(stamps 12), $(stamps 11 --force)" '11:00, 04:40'
    run -2 ddrecord < <(job 11 | verdict PASS 'del(.last_stamp)')
    assert_contains "$output" 'window differs'
}
