#!/usr/bin/env bats
# ddalert: delivery, to a local server that behaves as Slack and VictorOps do.
# shellcheck disable=SC2016,SC2154 # a quoted $ is meant as text, and bats sets $stderr

load ../lib/common
load ../lib/alerts

setup_file() { mock_start; }
teardown_file() { mock_stop; }
setup() { alerting_project; }

@test "the printed text goes to every handler, and to both Slack channels" {
    edit '1i slack_alert_channel: "#shop"'
    run -1 ddalert "$failure"
    assert_equal "$(sent slack .body.channel | sort | paste -s)" $'#data\t#shop'
    assert_equal "$(sent slack 'select(.body.channel == "#shop").body.text')" "$output"
    assert_equal "$(sent victorops .body.state_message)" "$output"
    assert_equal "$(sent victorops '[.path, .body.message_type]')" \
        "[\"/$BATS_TEST_NUMBER/victorops/well/canary-key/team\",\"CRITICAL\"]"
    assert_equal "$(sent webhook .body.text)" "$output"
    assert_equal "$(sent webhook '.body | [.kind, .status, .check, .window_end, .attempt]')" \
        '["alert","FAIL","dwh/shop/public/orders","2026-07-29T11:00:00Z",1]'
}

@test "by default alerts are not grouped, an error goes once, and one channel gets one copy" {
    edit '1i slack_alert_channel: "#data"'
    cat "$DD_ROOT"/t/samples/results.ndjson{,} >records
    run -2 ddalert <records
    assert_equal "$(counts)" '3 3 3'
    assert_equal "$(sent webhook '.body.program // empty')" ddplan
}

@test "--dry-run and send_alert: false send nothing, and keep the exit status" {
    run -1 ddalert --dry-run "$failure"
    assert_contains "$output" 'data-diff FAIL'
    edit '1i send_alert: False'
    run -1 ddalert "$failure" "$(result '.status = "PASS" | .trigger = "RETRY"')"
    assert_equal "$(counts)" '0 0 0'
    run -1 ddalert "$(result '.tap_id = "deleted"')"
    assert_equal "$(counts)" '1 1 1'
}

@test "an unconfirmed FAIL and an inspection are printed, and not sent" {
    run -1 ddalert < <(result '.unconfirmed = true, .inspect = true')
    assert_equal "$(grep -c '^data-diff FAIL' <<<"$output") $(grep -c '^  unconfirmed' <<<"$output")" '2 1'
    retry='.trigger = "RETRY" | .previous_status = "FAIL" | .previous_reason = .reason'
    run -0 ddalert "$(result "$retry"' | .unannounced = true | .status = "PASS"')"
    assert_equal "$(counts)" '0 0 0'
    run -1 ddalert < <(result "$retry"' | .confirming = true, .unannounced = true, .reason = "other counts"')
    assert_equal "$(counts)" '2 2 2'
}

@test "data_diff_channel takes the place of channel" {
    edit 's/channel: "#data"/&, data_diff_channel: "#diffs"/' config.yml
    run -1 ddalert "$failure"
    assert_equal "$(sent slack .body.channel)" '#diffs'
}

@test "a retry that fails as before is printed, and not sent" {
    retry='.trigger = "RETRY" | .status = "ERROR" | .previous_status = "ERROR" | .previous_reason = .reason'
    run -2 ddalert "$(result "$retry")"
    assert_contains "$output" 'data-diff ERROR'
    assert_equal "$(counts)" '0 0 0'
    run -2 ddalert < <(result "$retry"' | .reason = "new", .status = "FAIL", .trigger = "MANUAL"')
    assert_equal "$(counts)" '3 3 3'
}

@test "a passing retry or remediation closes its window's incident, and nothing else does" {
    run -1 ddalert < <(result '., .window_start = "2026-07-29T09:00:00Z"')
    run -0 ddalert < <(result '.status = "PASS" | .run_id = "other" | .window_end = "2026-07-29 12:00+01" |
        .trigger = ("SCHEDULED", "MANUAL", "RETRY", "REMEDIATION")')
    assert_equal "$output" ''
    assert_equal "$(counts)" '2 4 2'
    id=data-diff/dwh/shop/public/orders/2026-07-29T
    assert_equal "$(sent victorops '.body | .message_type + " " + .entity_id')" \
        "CRITICAL ${id}10:00:00Z/2026-07-29T11:00:00Z
CRITICAL ${id}09:00:00Z/2026-07-29T11:00:00Z
RECOVERY ${id}10:00:00Z/2026-07-29T11:00:00Z
RECOVERY ${id}10:00:00Z/2026-07-29T11:00:00Z"
}

@test "a PASS that was not recorded closes no incident" {
    run -0 ddalert < <(result '.status = "PASS" | .trigger = "REMEDIATION" | del(.run_id), .error = "refused"')
    assert_equal "$(counts)" '0 0 0'
}

@test "an outage is sent once, goes by its tap's settings, and hides behind no unsent alert" {
    lost() { result ".status = \"ERROR\" | .outage = \"$1\" | ${2:-.}"; }
    down() { echo "{\"v\":1,\"kind\":\"error\",\"program\":\"$1\",\"message\":\"down\",\"outage\":\"$2\"}"; }
    run -2 ddalert "$(lost tap:shop)" "$(down ddprobe tap:shop)" "$(lost tap:shop)" \
        "$(down ddplan backend)" "$(down ddrecord backend)"
    assert_equal "$(counts)" '3 3 3'
    run -2 ddalert "$(lost tap:shop '.trigger = "RETRY" | .previous_status = .status | .previous_reason = .reason')" \
        "$(down ddprobe tap:shop)"
    assert_equal "$(counts)" '4 4 4'
    edit '1i send_alert: false'
    run -2 ddalert "$(down ddpreflight tap:shop)"
    assert_equal "$(counts)" '4 4 4'
    run -2 ddalert "$(lost target:dwh)" "$(down ddprobe target:dwh)"
    assert_equal "$(counts)" '5 5 5'
}

@test "keys go to standard output only" {
    run -1 ddalert '{"v":1,"kind":"row","check":"t","diff":"extra","key":["private-row"]}' \
        "$(result '.results += [{type: "min_key", status: "FAIL", source: "private-min", target: "b"}] |
            .reason = "min_key: source private-min, target b" | .notes = ["private-note"]')"
    assert_contains "$output" private-row
    assert_contains "$output" private-min
    assert_equal "$(counts)" '1 1 1'
    refute_contains "$(<"$log")" private
    assert_equal "$(sent webhook .body.reason)" 'row_count: source 1204, target 1201; min_key: source and target differ'
}

@test "Slack gets no mention or markup, and at most 4,000 characters with the commands intact" {
    run -1 ddalert < <(result '.check = "<!channel> *a* & <@U1>" | .reason = "é<&" * 20000')
    text=$(sent slack .body.text)
    assert_contains "$text" 'data-diff FAIL &lt;!channel&gt; *a* &amp; &lt;@U1&gt;'
    assert_contains "$text" $'…\n  inspect ddplan'
    assert_equal "$(sent slack '.body | [.mrkdwn, .link_names, (.text | length <= 4000, test("[<>]"))]')" \
        '[false,false,true,false]'
}

@test "ok:false under HTTP 200 is a failure, of that channel alone" {
    edit '1i slack_alert_channel: "#nowhere"'
    run -2 --separate-stderr ddalert "$failure"
    assert_contains "$stderr" 'ddalert: cannot send dwh/shop/public/orders to slack #nowhere: channel_not_found'
    assert_equal "$(counts)" '2 1 1'
}

@test "429 is retried after Retry-After, and other passing faults after a pause" {
    handlers busy flaky flaky
    run -1 ddalert "$failure"
    assert_equal "$(counts)" '2 2 2'
    assert_equal "$(sent slack .time | jq -s '.[1] - .[0] >= 1')" true
}

@test "Slack's own passing errors are retried" {
    handlers hiccup well well
    run -1 ddalert "$failure"
    assert_equal "$(counts)" '2 1 1'
}

@test "retries are bounded, a dead handler stops no other, and no message holds a secret" {
    handlers banned down well
    run -2 --separate-stderr ddalert "$failure" "$failure" "$failure"
    assert_equal "$(counts)" '1 5 3'
    assert_contains "$stderr" 'to slack #data: told to wait for over 30 seconds: HTTP status 429'
    assert_equal "$(grep -c 'to victorops: HTTP status 503' <<<"$stderr")" 3
    refute_contains "$output$stderr" canary
}

@test "a server that hangs, or is not there, is given up on" {
    handlers hang well well
    edit "/webhook/s|:$port/|:$deaf_port/|" config.yml
    run -2 --separate-stderr ddalert --timeout 3s "$failure" "$failure"
    assert_contains "$stderr" 'to slack #data: Timeout was reached'
    assert_contains "$stderr" 'to slack #data: not tried'
    assert_equal "$(grep -c 'to webhook: .*onnect' <<<"$stderr")" 2
    assert_contains "$(sent victorops .body.message_type)" $'CRITICAL\nCRITICAL'
    refute_contains "$stderr" canary
}

@test "a refusal is not retried, a redirect is not followed, and a reply is not quoted" {
    handlers echo echo moved
    run -2 ddalert "$failure"
    assert_equal "$(counts)" '1 1 1'
    assert_equal "$(grep -c 'cannot send' <<<"$output")" 3
    refute_contains "$output" canary
}

@test "a faulty handler or tap file does not silence the rest" {
    edit "s/xoxb-canary/\"{{ env_var['UNSET'] }}\"/; s|url: \"http\(.*hook\)|url: \"file\1|" config.yml
    echo '}{' >>p/tap_shop.yml
    run -3 ddalert "$failure"
    assert_contains "$output" 'cannot send to slack: p/config.yml:2: token: the environment variable UNSET'
    assert_contains "$output" 'cannot send to webhook: p/config.yml:4: url: expected a URL'
    assert_contains "$output" 'cannot read the alert settings: p/tap_shop.yml:24'
    assert_equal "$(counts)" '0 1 0'
    run -3 ddalert -C nowhere "$failure"
    assert_contains "$output" 'data-diff FAIL'
}

@test "a token cannot add a header, and Slack needs a channel" {
    edit 's/xoxb-canary/"a\\r\\nX: canary"/' config.yml
    refused 'p/config.yml:2: token: expected ASCII without spaces'
    handlers well well well
    edit 's/"#data"/~/' config.yml
    run -2 ddalert "$failure"
    assert_contains "$output" 'to slack: it has no channel'
}

@test "a bad config is itself sent, and so is an alert that cannot be printed" {
    with 'strict: maybe'
    run -3 sh -c 'ddconf | ddalert'
    assert_equal "$(sent webhook .body.reason)" 'p/tap_shop.yml:24: strict: expected true or false'
    run -2 sh -c 'ddalert "$1" "$1" >/dev/full' sh "$failure"
    assert_equal "$(counts)" '3 3 3'
}
