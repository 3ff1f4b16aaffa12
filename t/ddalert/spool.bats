#!/usr/bin/env bats
# ddalert: an alert waits in the spool until every handler has it, whatever fails or is killed.
# shellcheck disable=SC2154 # bats and the library set $stderr and others

load ../lib/common
load ../lib/alerts

setup_file() { mock_start; }
teardown_file() { mock_stop; }
setup() { alerting_project; }

RETRY='.trigger = "RETRY" | .previous_status = .status | .previous_reason = .reason'

changing() { handlers changing changing changing && weather "$1"; }
# failures NAME COUNT: of the checks NAME-0 and so on.
failures() { result ".check = \"$1-\\(range($2))\""; }
has_printed() { [[ $(grep -c '^data-diff' "$1") == "$2" ]]; }

@test "what one handler missed goes first in the next run, to that handler alone" {
    handlers well well changing
    weather down
    run -2 --separate-stderr ddalert "$failure"
    assert_contains "$stderr" "1 alert waits for the next run, in $DD_ALERT_SPOOL/"
    weather well
    run -1 ddalert "$(result '.check = "newer"')"
    assert_equal "$(grep ^data-diff <<<"$output")" 'data-diff FAIL newer'
    assert_equal "$(arrived webhook .body.check | xargs)" 'dwh/shop/public/orders newer'
    assert_equal "$(arrived webhook '.body.text | test("delayed since")' | xargs)" 'true false'
    run -0 ddalert </dev/null
    assert_equal "$output$(counts) $(waiting)" '2 2 5 0'
}

@test "a handler that hung gets all fifty alerts later, with no input" {
    changing hang
    run -2 ddalert --timeout 2s < <(failures t 50)
    weather well
    run -0 ddalert --dry-run </dev/null
    assert_equal "$(arrived webhook .body.check)" ''
    run -0 ddalert </dev/null
    assert_equal "$(arrived webhook .body.check)" "$(seq -f t-%g 0 49)"
}

@test "input is spooled even while a handler hangs" {
    changing hang
    mkfifo pipe
    ddalert --timeout 1h <pipe >out 3>&- &
    exec 5>pipe
    failures early 1 >&5
    wait_until 60 test -s "$log"
    failures late 1 >&5
    wait_until 60 has_printed out 2
    kill -KILL $!
    wait $! || true
    weather well
    run -0 ddalert </dev/null
    assert_equal "$(arrived webhook .body.check | xargs)" 'early-0 late-0'
}

@test "the spool is private, holds no secret or key, and belongs to one config" {
    changing forbidden
    unset DD_ALERT_SPOOL
    export XDG_STATE_HOME=$PWD/state
    run -2 ddalert '{"v":1,"kind":"row","check":"t","diff":"extra","key":["private"]}' \
        "$(result '.results += [{type: "min_key", status: "FAIL", source: "private", target: "b"}] |
            .reason = "min_key: source private" | .notes = ["private"] | .where = "private"')"
    assert_equal "$(stat -c %a state/ddtools/alerts/*{,/*} | uniq | xargs)" '700 600'
    run -1 grep -rE 'canary|private' state
    weather well
    cp -r p other
    run -0 ddalert -C other </dev/null
    assert_equal "$(arrived webhook .body.check)" ''
    run -0 ddalert -C "$PWD/other/../p/" </dev/null
    assert_equal "$(arrived webhook .body.check)" dwh/shop/public/orders
}

@test "alerts wait while the config cannot be read, and for a day while it names no handler" {
    mv p/config.yml good && echo '}{' >p/config.yml
    run -3 ddalert "$failure"
    rm p/config.yml
    run -1 ddalert "$(result '.check = "never spooled"')"
    cp -r "$DD_ALERT_SPOOL" old && sed -i 's/"raised_at":"20../"raised_at":"2001/' old/*/*
    DD_ALERT_SPOOL=old run -0 ddalert </dev/null
    assert_equal "$output$(ls old)" ''
    mv good p/config.yml
    run -0 ddalert </dev/null
    assert_equal "$(counts)" '1 1 1'
}

@test "a spool that cannot be written is an error that stops no delivery, and holds back no repeat" {
    touch "$DD_ALERT_SPOOL"
    run -2 --separate-stderr ddalert "$failure" "$(result "$RETRY")"
    assert_equal "$(grep -c 'cannot write the alert spool' <<<"$stderr") $(counts)" '1 2 2 2'
    run -0 ddalert "$(result '.status = "PASS"')"
    assert_equal "$output" ''
}

@test "an incident is told once, although its first alert failed and its retries are repeats" {
    changing forbidden
    run -2 ddalert "$(result '.status = "ERROR"')"
    weather well
    run -2 ddalert "$(result ".status = \"ERROR\" | $RETRY")"
    assert_equal "$(arrived webhook .body.status)" ERROR
}

@test "the retry of a failure that a dry run recorded is sent, once" {
    run -1 ddalert --dry-run "$failure"
    [[ ! -e $DD_ALERT_SPOOL ]]
    run -1 ddalert --dry-run "$(result '.coverage = {}')"
    for _ in 1 2; do run -1 ddalert "$(result "$RETRY")"; done
    assert_equal "$(counts)" '1 1 1'
}

@test "a recovery never overtakes its failure" {
    changing forbidden
    run -2 ddalert "$failure"
    run -2 ddalert "$(result "$RETRY"' | .status = "PASS"')"
    assert_equal "$(sent victorops .body.message_type | sort -u)" CRITICAL
    weather well
    run -0 ddalert </dev/null
    assert_equal "$(arrived victorops .body.message_type | xargs)" 'CRITICAL RECOVERY'
}

@test "an error that every run meets waits only once" {
    changing forbidden
    for _ in 1 2 3; do run -2 ddalert <"$DD_ROOT/t/samples/results.ndjson"; done
    weather well
    run -0 ddalert </dev/null
    assert_equal "$(arrived webhook '.body.program // empty')" ddplan
}

@test "a line that a crash cut short spoils no other" {
    changing forbidden
    run -2 ddalert < <(failures t 2)
    printf '{"sent":"0","to":"web' | tee -a "$DD_ALERT_SPOOL"/*/*.ndjson
    weather 'well forbidden'
    run -2 ddalert </dev/null
    weather well
    run -0 ddalert </dev/null
    assert_equal "$(arrived webhook .body.check | sort | xargs)" 't-0 t-1'
}

@test "the spool is bounded; dropping is an alert, and the dropped check's next retry is sent" {
    age() { touch -d '31 days ago' "$@"; }
    swell() { truncate -s 33M "$@"; }
    for exceed in age swell; do
        : >"$log"
        changing forbidden
        run -2 ddalert "$failure"
        $exceed "$DD_ALERT_SPOOL"/*/*
        run -2 ddalert "$(result '.check = "newer"')"
        weather well
        run -1 ddalert "$(result "$RETRY")"
        assert_equal "$(arrived webhook '.body.check // .body.reason')" 'newer
alerts were dropped from the spool, as too old or too many
dwh/shop/public/orders'
    done
}

# round NAME FAULTS KILL: two overlapping runs raise five alerts each, and may be killed.
# An alert that has been printed is in the spool.
round() {
    local pids=() run
    weather "$2"
    for run in a b; do
        failures "$1$run" 5 >"in$run" && : >"out$run"
        ddalert --timeout 1h <"in$run" >"out$run" 2>/dev/null 3>&- &
        pids+=($!)
    done
    if (($3)); then
        wait_until 60 has_printed outa 5 && wait_until 60 has_printed outb 5
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
        kill -KILL "${pids[@]}" 2>/dev/null || true
    fi
    wait "${pids[@]}" 2>/dev/null || true
}

# storm KILL FAULT...: rounds under random mixtures of those faults, and then calm.
storm() {
    local faults=("${@:2}") mixture
    RANDOM=${DD_SEED:-1} rounds=${DD_TRIALS:-6}
    changing well
    for ((n = 0; n < rounds; n++)); do
        mixture=''
        for _ in 1 2 3 4 5; do mixture+=" ${faults[RANDOM % ${#faults[@]}]}"; done
        round "r$n" "$mixture" "$1"
    done
    weather well
    run -0 ddalert </dev/null
    assert_equal "$(waiting)" 0
}

headlines() { arrived "$1" '.body | .text // .state_message | split("\n")[0]'; }

@test "under random outages, overlapping runs deliver every alert exactly once" {
    storm 0 well well well forbidden banned
    for service in slack victorops webhook; do
        assert_equal "$(headlines $service | sort -u | wc -l) $(headlines $service | wc -l)" "$((rounds * 10)) $((rounds * 10))"
    done
}

@test "under random outages and kills every alert arrives, and each kill repeats at most one" {
    storm 1 well well well well well well down hang forbidden banned
    for service in slack victorops webhook; do
        assert_equal "$(headlines $service | sort -u | wc -l)" $((rounds * 10))
        (($(headlines $service | wc -l) <= rounds * 12))
    done
}
