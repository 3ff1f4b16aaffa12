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

# The VictorOps messages, by their type and the end of their id.
pages() { sent victorops '.body | .message_type[:1] + ":" + (.entity_id | sub("^data-diff/(dwh/shop/public/)?"; ""))' | xargs; }

@test "a stall that many runs meet, some at once, is one page and one recovery" {
    group_by check
    windows 't\(1, 2)' 3 | xargs -d '\n' -n1 -P6 ddalert >/dev/null || true
    run -1 ddalert < <(windows 't\(1, 2)' 1 '.audit = true | del(.window_start, .window_end)')
    assert_equal "$(counts)" '2 2 2'
    run -0 ddalert < <(windows 't\(1, 2)' 1 "$UNBLOCKS")
    assert_equal "$(counts)" '4 4 4'
    run -1 ddalert < <(windows t1 1)
    assert_equal "$(counts)" '5 5 5'
}

@test "an incident ends under the name that it began with, whatever group says by then" {
    regroup() { edit '/^  group:/d' config.yml && group_by "$1"; }
    run -1 ddalert < <(windows w 1)
    regroup check
    run -1 ddalert < <(windows c 1)
    regroup tap
    run -1 ddalert < <(windows '\("c", "t")' 2)
    regroup window
    run -0 ddalert < <(windows '\("w", "c", "t")' 1 "$UNBLOCKS")
    window=w/1970-01-01T00:00:00Z/1970-01-01T01:00:00Z
    assert_equal "$(pages | tr ' ' '\n' | LC_ALL=C sort | xargs)" "C:c C:tap:shop C:$window R:c R:tap:shop R:$window"
    assert_equal "$(ls "$DD_ALERT_SPOOL")" ''
}

@test "drift is told once, even if its incident began with an error" {
    group_by check
    for status in ERROR ERROR FAIL FAIL ERROR; do run ddalert < <(windows orders 1 ".status = \"$status\""); done
    assert_equal "$(sent webhook .body.status | xargs)" 'ERROR FAIL'
}

@test "a table that another user mended pages again when it fails again" {
    group_by tap
    run -1 ddalert < <(windows '\("a", "b")' 1)
    as_other() { DD_ALERT_SPOOL=$PWD/other ddalert; }
    run -0 as_other < <(windows a 1 "$UNBLOCKS | .was_failing = true | .tap_failing = true")
    assert_equal "$(pages)" C:tap:shop
    run -0 as_other < <(windows b 1 "$UNBLOCKS | .was_failing = true | .tap_failing = false")
    run -1 ddalert < <(windows a 1 '.was_failing = false | .tap_failing = false')
    run -1 ddalert < <(windows b 1 '.was_failing = false | .tap_failing = true')
    assert_equal "$(pages)" 'C:tap:shop R:tap:shop C:tap:shop'
}

@test "an outage is one page, and one recovery when its connection gives a verdict" {
    group_by check
    outage() { jq -nc --arg program "$1" '{v: 1, kind: "error", $program, message: "down", exit: 2, outage: "tap:shop"}'; }
    passed() { windows orders 1 "$UNBLOCKS | .trigger = \"SCHEDULED\" | .source_connection = \"$1\""; }
    for program in ddpreflight ddprobe; do run -2 ddalert "$(outage "$program")"; done
    run -0 ddalert "$(passed tap:crm)"
    assert_equal "$(pages)" C:outage/tap:shop
    for _ in 1 2; do run -0 ddalert "$(passed tap:shop)"; done
    run -2 ddalert "$(outage ddprobe)"
    touch -d '25 hours ago' "$DD_ALERT_SPOOL"/*/open-*
    run -2 ddalert "$(outage ddprobe)"
    assert_equal "$(pages) $(counts)" 'C:outage/tap:shop R:outage/tap:shop C:outage/tap:shop C:outage/tap:shop 4 4 4'
}

@test "the failed parts of an audit are one alert for each table, with no grouping" {
    part() { windows '*' 1 "del(.window_start, .window_end) | .audit = true | .part_id = $1 | .member.source_table = \"$2\" | .was_failing = $3"; }
    run -1 ddalert <<<"$(part 1 a false && part 2 a true && part 3 b true)"
    run -1 ddalert "$(part 4 b true)"
    assert_equal "$(sent slack '.body.text | split("\n")[1]' | xargs) $(pages)" 'table a table b C:* C:*'
}

@test "a gate that closes and opens is an incident of its own, and PENDING is none" {
    gate() { jq -nc "{v: 1, kind: \"gate\", check: \"dwh/shop/public/orders\", tap_id: \"shop\", reason: \"stale\", ok: $1, announced: $2}"; }
    run -0 ddalert "$(gate false false)" "$(windows orders 1 '.status = "PENDING"')"
    assert_equal "$output$(counts)" '0 0 0'
    run -0 ddalert "$(gate false true)"
    assert_equal "$output" $'data-diff CLOSED dwh/shop/public/orders\n  reason  stale'
    group_by check
    run -1 ddalert "$(windows orders 1)" "$(gate true true)"
    run -0 ddalert "$(windows orders 1 "$UNBLOCKS | .status = \"PENDING\"")"
    assert_equal "$(pages)" 'C:orders/gate C:orders R:orders/gate'
    run -0 ddalert "$(windows orders 1 "$UNBLOCKS | .status = \"PENDING\" | .proven_as_of = \"2026-01-01\"")"
    assert_equal "$(pages)" 'C:orders/gate C:orders R:orders/gate R:orders'
}

@test "a usage error pages nobody, but a config that stops the checks does" {
    run -123 xargs -n1 ddrun <<<'{"v":1,"kind":"job","check":"a b"}'
    assert_contains "$output" "xargs needs -d"
    run -3 ddrun --audit --check absent
    run -3 ddrun --audit --hash nowhere
    assert_equal "$(counts)" '0 0 0'
    run -3 ddrun --all
    assert_equal "$(counts)" '1 1 1'
}

@test "a misspelled group is refused by ddconf, and costs no alert" {
    group_by checks
    refused "did you mean 'check'"
    run -1 ddalert < <(windows orders 2)
    assert_equal "$(counts)" '2 2 2'
}
