#!/usr/bin/env bats
# ddalert: what it prints, its exit status, and the forms of input that all the filters share.
# shellcheck disable=SC2016,SC2154 # a quoted $ is meant as text, and bats sets $stderr

load ../lib/common
load ../lib/conf

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sample=$DD_ROOT/t/samples/results.ndjson
    failure=$(head -n 1 "$sample")
}

result() { jq -c "$1" <<<"$failure"; }

@test "a FAIL is one alert, with the commands that follow from it" {
    run -1 ddalert "$failure"
    assert_equal "$output" 'data-diff FAIL dwh/shop/public/orders
  window  2026-07-29T10:00:00+00:00 → 2026-07-29T11:00:00+00:00
  run_id  2bd3e725-38fc-48c1-b565-b4f20e5bc7dd
  reason  row_count: source 1204, target 1201
  inspect ddplan --inspect 2bd3e725-38fc-48c1-b565-b4f20e5bc7dd | ddprobe --rows
  rerun   ddrun --run-id 2bd3e725-38fc-48c1-b565-b4f20e5bc7dd --remediation-ref TICKET'
}

@test "a healthy run prints nothing, and needs no config" {
    run -0 ddalert -C nowhere < <(result '.status = ("PASS", "SKIPPED"), .kind = ("job", "summary", "new") | .notes = ["n"]')
    assert_equal "$output" ''
    run -0 ddalert </dev/null
    assert_equal "$output" ''
}

@test "the highest status wins, and a status that is not known is an ERROR" {
    run -2 ddalert < <(result '.status = ("ERROR", "FAIL", "PASS")')
    assert_equal "$(grep -c ^data-diff <<<"$output")" 2
    run -2 ddalert '{"v":1,"kind":"result","status":"pass","window_end":5}'
    assert_equal "$output" 'data-diff ERROR (unnamed)'
}

@test "each distinct error is one alert" {
    run -3 ddalert < <(jq -nc '{v: 1, kind: "error", program: "ddplan"} +
        ({message: "a", exit: 3, hint: "h"}, {message: ("b", "a", "b"), exit: 2})')
    assert_equal "$output" 'data-diff ERROR ddplan
  reason  a
  hint    h
data-diff ERROR ddplan
  reason  b'
}

@test "an audit's alert has rows and keys, and no commands" {
    run -1 ddalert '{"v":1,"kind":"row","check":"t","diff":"changed","key":["7",null],"columns":["a","b"]}' \
        "$(result 'del(.run_id, .window_start, .reason) | .rows = {changed: 1, extra: 0, truncated: true} |
            .results += [{type: "max_key", status: "FAIL", source: "9", target: null}] |
            .coverage = {coverage_status: "BLOCKED", verified_through: "2026-07-29"}')"
    assert_equal "$output" 'changed   t  key 7, NULL  columns a, b
data-diff FAIL dwh/shop/public/orders
  found   1 changed, and the search stopped there
  window  all history → 2026-07-29T11:00:00+00:00
  reason  row_count: source 1204, target 1201; max_key: source and target differ
  keys    max_key: source 9, target NULL
  blocked verified only through 2026-07-29T00:00:00+00:00'
}

@test "what was found comes before the total that tripped, and lag comes first of all" {
    run -1 ddalert "$(result '.rows = {changed: 1, in_flight: 2} | .notes = ["a mark was used"]')"
    assert_equal "${lines[1]}|${lines[-2]}|${lines[-1]}" '  found   1 changed|  excused 2 in flight|  note    a mark was used'
    for change in '.behind_seconds = 7200' '.reason = "the copy is 2h behind; " + .reason'; do
        run -1 ddalert "$(result ".rows = {missing: 3} | $change")"
        assert_equal "${lines[1]}|${lines[4]}" '  found   the copy is 2h behind; 3 missing|  reason  row_count: source 1204, target 1201'
    done
}

@test "where windows overlap, the command reruns all that block the check" {
    rerun() { ddalert "$(result ".frequency = \"0 * * * *\" | .scheduled_for = .window_end | $1")" | sed -n 's/^  rerun   //p'; }
    assert_equal "$(rerun '.window_start_seconds = 3601')" 'ddrun --check dwh/shop/public/orders --blocking --remediation-ref TICKET'
    assert_contains "$(rerun '.window_start_seconds = 3600')" 'ddrun --run-id 2bd3'
    assert_contains "$(rerun '.window_start_seconds = 7200 | .check = "a b$c"')" "--check 'a b\$c' --blocking"
    assert_contains "$(rerun '.window_start_seconds = 7200 | .check = "a\u0027; reboot"')" 'ddrun --run-id 2bd3'
}

@test "--summary ends with one line, and tells what a PASS left out" {
    closing() { ddalert --summary < <(result "$1") 2>&1 >/dev/null || true; }
    blocked='.coverage = {coverage_status: "BLOCKED", blocking_run_id: "abc"}'
    assert_equal "$(closing ".rerun_of_run_id = \"x\" | $blocked | .status = (\"PASS\", \"FAIL\", \"PASS\")")" \
        'ddalert: 2 recovered, 1 still fails; blocked by run abc; to rerun all that block: ddrun --check dwh/shop/public/orders --blocking --remediation-ref TICKET'
    assert_equal "$(closing "($blocked), .coverage = {} | .kind = \"acceptance\"")" 'ddalert: 2 accepted'
    assert_equal "$(closing "$blocked | .check = (\"a\", \"b\")")" 'ddalert: 2 failed; 2 checks are blocked: see ddplan --blocking'
    assert_equal "$(closing '.status = "PASS" | .error = "refused"')" 'ddalert: 1 could not be recorded'
    assert_equal "$(closing '.status = "PASS" | .notes = ["n"], {v, kind: "summary", tables: 1}')" \
        $'ddalert: note: dwh/shop/public/orders: n\nddalert: 1 passed'
    assert_equal "$(closing '{v, kind: "error"}')" 'ddalert: nothing was compared'
    assert_equal "$(closing empty)" 'ddalert: nothing to do'
}

@test "a row's values are printed, for ddrun --values" {
    run -1 ddalert '{"v":1,"kind":"row","check":"t","diff":"missing","key":["7"],"source":{"a":"x "},"target":null}'
    assert_equal "$output" 'missing   t  key 7  source {"a":"x "}'
}

@test "names stay text: no escape, no forged line, no command to paste" {
    run -1 ddalert "$(result '.check = "é\u001b[2J\u202e" | .reason = "a\ndata-diff PASS" | .run_id = "x; reboot"')"
    assert_equal "${lines[0]}" 'data-diff FAIL é\x1b[2J\xe2\x80\xae'
    assert_equal "${lines[-1]}" '  reason  a\x0adata-diff PASS'
}

@test "on a terminal: colour unless NO_COLOR, and no silent wait" {
    TERM=xterm NO_COLOR='' run -2 on_terminal "ddalert <'$sample'"
    assert_contains "$output" $'\e[1;31mFAIL'
    NO_COLOR=1 run -2 on_terminal "ddalert <'$sample'"
    refute_contains "$output" $'\e'
    run -3 on_terminal ddalert
    assert_contains "$output" 'standard input is a terminal'
    refute_contains "$output" data-diff
}

@test "CRLF, a BOM, blank lines, no final newline and jq's indenting change nothing" {
    run -2 ddalert <"$sample"
    clean=$output
    sed 's/$/\r/' "$sample" >crlf
    sed '1s/^/\xef\xbb\xbf/' "$sample" >bom
    sed 'G; s/^/ \t\n  /' "$sample" >blank
    head -c -1 "$sample" >unfinished
    jq . "$sample" >indented
    jq --tab . "$sample" | sed 's/$/\r/' >tabbed
    for form in crlf bom blank unfinished indented tabbed; do
        run -2 ddalert <$form
        assert_equal "$output" "$clean"
    done
}

@test "a bad line is named, and the other lines still run" {
    run -2 --separate-stderr ddalert < <(printf '%s\n' '' '{"password":canary}' '[1]' \
        '{"v":2,"kind":"result"}' '{"v":1,"kind":"a","kind":"b"}' '{' '  "v": 1,' "$failure")
    assert_equal "$(cut -d: -f2 <<<"$stderr" | xargs)" 'line 2 line 3 hint line 4 line 5 line 6'
    assert_equal "$(grep ^data-diff <<<"$output")" $'data-diff ERROR ddalert\ndata-diff FAIL dwh/shop/public/orders'
    refute_contains "$output$stderr" canary
    assert_contains "$stderr" "jq -c '.[]'"
    run -2 ddalert "$(result '.kind = "Result "')"
    assert_contains "$output" 'must be spelled exactly "result"'
    run -2 ddalert "$failure" junk
    assert_contains "$output" 'argument 2: not JSON'
    run -2 ddalert < <(iconv -t UTF-16 "$sample")
    assert_contains "$output" 'UTF-16'
}

# padded KIND BYTES: a record of exactly that size.
padded() {
    local start="{\"v\":1,\"kind\":\"$1\",\"x\":\""
    printf '%s%*s"}\n' "$start" $(($2 - ${#start} - 2)) ''
}

nested() { printf '{"v":1,"kind":"a","x":%s%s}\n' "$(repeat '[' "$1")" "$(repeat ']' "$1")"; }

@test "both sides of each limit" {
    run -0 ddalert < <(padded other 1048576 && padded job 120000 && nested 63)
    run -3 --separate-stderr ddalert < <(padded other 1048577 && padded job 120001 && nested 64 &&
        nested 100000 && head -c 50000000 /dev/zero && echo && echo "$failure")
    assert_equal "$stderr" 'ddalert: line 1: the record is over the limit of 1 MiB
ddalert: line 2: the job is over the limit of 120 kB
ddalert: line 3: the record is over the nesting limit of 64
ddalert: line 4: the record is over the nesting limit of 64
ddalert: line 5: the record is over the limit of 1 MiB'
    assert_contains "$output" 'data-diff FAIL'
}

@test "after a signal it drains its input" {
    mkfifo pipe
    ddalert <pipe >out 3>&- &
    pid=$!
    exec 5>pipe
    echo "$failure" >&5
    wait_until 30 grep -q FAIL out
    kill -TERM $pid
    result '.check = "late"' >&5
    exec 5>&-
    wait $pid || status=$?
    assert_equal "$status" 1
    grep -q 'FAIL late' out
}

@test "usage" {
    run -0 ddalert --help
    assert_contains "$output" --dry-run
    run -0 ddalert --version
    run -3 ddalert --timeout 0s
    run -3 ddalert --bogus
}
