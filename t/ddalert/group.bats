#!/usr/bin/env bats
# ddalert: alert_handlers.group, which makes one alert of a check's or a tap's failures.
# shellcheck disable=SC2016,SC2154 # a quoted $ is for jq, and the library sets $log and others

load ../lib/common
load ../lib/alerts

setup_file() { mock_start; }
teardown_file() { mock_stop; }
setup() { alerting_project; }

group_by() { echo "  group: $1" >>p/config.yml; }

# windows TABLE HOURS [FILTER]: failed windows of an hour each, which block the table.
windows() {
    result "range($2) as \$hour | .check = \"dwh/shop/public/$1\" | .rows = {missing: 2} |
        .window_start = (\$hour * 3600 | todate) | .window_end = (\$hour * 3600 + 3600 | todate) |
        .coverage = {coverage_status: \"BLOCKED\"} | ${3:-.}"
}

HEALS='.status = "PASS" | .trigger = "RETRY" | .rows = {}'
UNBLOCKS="$HEALS | .coverage.coverage_status = \"CONTIGUOUS\""

@test "a day's stall is one alert, with the span, the totals and one command" {
    group_by check
    run -2 ddalert < <(windows orders 20 '.behind_seconds = $hour * 3600' && windows orders 1 '.status = "ERROR" | .rows = {}')
    assert_equal "$(grep -c ^data-diff <<<"$output") $(counts)" '21 1 1 1'
    assert_equal "$(sent slack .body.text)" 'data-diff FAIL dwh/shop/public/orders
  found   the copy is 19h behind; 40 missing
  runs    20 failed, 1 error
  window  1970-01-01T00:00:00+00:00 → 1970-01-01T20:00:00+00:00
  run_id  2bd3e725-38fc-48c1-b565-b4f20e5bc7dd
  reason  row_count: source 1204, target 1201
  inspect ddplan --inspect 2bd3e725-38fc-48c1-b565-b4f20e5bc7dd | ddprobe --rows
  rerun   ddrun --check dwh/shop/public/orders --blocking --remediation-ref TICKET'
}

@test "one recovery follows, once nothing blocks the check" {
    group_by check
    run -1 ddalert < <(windows orders 3 && windows users 1)
    run -0 ddalert < <(windows orders 2 "$HEALS")
    assert_equal "$(counts)" '2 2 2'
    run -0 ddalert < <(windows orders 1 "$UNBLOCKS")
    run -0 ddalert < <(windows orders 1 "$UNBLOCKS | .trigger = \"SCHEDULED\"")
    run -0 ddalert < <(windows users 1 '.kind = "acceptance" | .accepted = true | .coverage = {}')
    assert_equal "$(sent victorops '.body | .message_type + " " + .entity_id[26:]' | xargs)" \
        'CRITICAL orders CRITICAL users RECOVERY orders RECOVERY users'
    assert_equal "$(sent slack '.body.text | split(" ")[1]' | xargs)" 'FAIL FAIL PASS ACCEPTED'
    assert_equal "$(ls "$DD_ALERT_SPOOL")" ''
}

@test "fifty tables of a tap are one alert, which recovers with the last of them" {
    group_by tap
    run -2 ddalert < <(windows 't\(range(50))' 2 && windows a 1 '.tap_id = "crm"' && tail -n 1 "$DD_ROOT/t/samples/results.ndjson")
    assert_equal "$(sent webhook '.body | [.check // .program, .group.failed, .group.checks]' | xargs)" \
        '[tap:shop,100,50] [tap:crm,1,1] [ddplan,null,null]'
    assert_contains "$(sent slack .body.text)" 'public/t9, and 40 more'
    assert_contains "$(sent slack .body.text)" 'ddrun --tap shop --blocking'
    run -0 ddalert < <(windows 't\(range(49))' 1 "$UNBLOCKS")
    assert_equal "$(counts)" '3 3 3'
    run -0 ddalert < <(windows t49 1 "$UNBLOCKS")
    assert_equal "$(sent victorops '.body | select(.message_type == "RECOVERY").entity_id')" data-diff/tap:shop
}

@test "a group that is held when ddalert is killed is sent by the next one" {
    group_by check
    mkfifo pipe
    ddalert <pipe >out 3>&- &
    exec 5>pipe
    windows orders 3 '.reason = "hour \($hour)"' >&5
    wait_until 60 grep -q 'hour 2' out
    run -0 ddalert </dev/null
    assert_equal "$(counts)" '0 0 0'
    kill -KILL $!
    wait $! || true
    run -0 ddalert </dev/null
    assert_equal "$(sent webhook .body.group.failed)" 3
}

@test "an incident from before grouping was turned off recovers once" {
    group_by check
    run -1 ddalert < <(windows orders 1)
    edit '$d' config.yml
    for _ in 1 2; do run -0 ddalert < <(windows orders 1 "$UNBLOCKS | .trigger = \"SCHEDULED\""); done
    assert_equal "$(sent victorops .body.message_type | xargs)" 'CRITICAL RECOVERY'
}

@test "a misspelled group is refused by ddconf, and costs no alert" {
    group_by checks
    refused "did you mean 'check'"
    run -1 ddalert < <(windows orders 2)
    assert_equal "$(counts)" '2 2 2'
}
