#!/usr/bin/env bats
# bats file_tags=slow
# The pipeline under signals and kills.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() { servers_init && ledger_start && admit_reader backend; }

# strike SIGNAL VICTIM: a program of the launched session, ddrun itself, or the whole group.
strike() {
    local pids
    case $2 in
    ddrun) pids=("$SESSION") ;;
    group) pids=("-$SESSION") ;;
    *) mapfile -t pids < <(pgrep -s "$SESSION" -x "$2") ;;
    esac
    kill "-$1" -- "${pids[@]}" 2>/dev/null || true # it may have ended
}

@test "TERM and INT cancel the queries, finish the claims and leave the other jobs due" {
    project_new
    pace 300
    for blow in 'TERM ddrun' 'INT ddrun' 'INT group' 'TERM ddprobe'; do
        launch ddrun --all -j2 --now "$(at 05)"
        wait_until 30 queries_running 2
        refute_contains "$(ps -ww -o args -s "$SESSION")" "$CANARY"
        # shellcheck disable=SC2086 # two words
        strike $blow
        land
        assert_equal "$status" 2
        assert_contains "$output" "SIG${blow% *}"
        wait_until 30 queries_running 0
        assert_equal "$(ledger "SELECT count(*) FROM dd_runs WHERE status = 'RUNNING'")" 0
    done
    assert_equal "$(plan 05)" '02:5:RETRY 03:5:RETRY 04:1:SCHEDULED 05:1:SCHEDULED'
    converge 05
}

@test "a killed ddprobe is alerted, and its claim is retired once stale" {
    project_new
    pace 300
    launch ddrun --all --now "$(at 03)"
    wait_until 30 queries_running 1
    strike KILL ddprobe
    land
    assert_equal "$status $(statuses)" '2 PASS RUNNING'
    assert_contains "$output" 'ddprobe was killed by SIGKILL'
    converge 03
    assert_equal "$(statuses)" 'PASS ERROR PASS PASS'
}

@test "when the recorder dies, ddprobe cancels its query and finishes its own claim" {
    project_new
    pace 300
    launch ddrun --all --now "$(at 03)"
    wait_until 30 queries_running 1
    strike KILL ddrecord
    land
    assert_equal "$status $(statuses)" '2 PASS ERROR'
    wait_until 30 queries_running 0
    converge 03
}

@test "property: signals at random moments never let an audit pass, or leave one stranded" {
    rounds=${DD_SIGNAL_ROUNDS:-8} RANDOM=${DD_SEED:-1}
    signals=(TERM INT KILL KILL) victims=(ddpreflight ddprobe ddprobe ddrecord ddrun group)
    project_new
    sed -i 's/audit_frequency:.*/audit_frequency: "0 * * * *"\n  confirm_after: 1min\n  settle: 0/' "$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import
    target_sql "INSERT INTO copied_orders VALUES (0, 1, 'deleted', '2019-01-01')" # in no window
    pace 0.05
    for ((round = 1; round <= rounds; round++)); do
        now=$(date -ud "$(at 01) + $((round * 30)) minutes" +%FT%TZ)
        signal=${signals[RANDOM % 4]} victim=${victims[RANDOM % 6]} delay=0.$((RANDOM % 5))$((RANDOM % 10))
        echo "round $round: $signal to $victim after $delay s"
        launch ddrun --all -j2 --now "$now" --stale-after 0
        sleep "$delay"
        strike "$signal" "$victim"
        land
        assert_equal "$(ledger "SELECT count(*) FROM dd_runs WHERE audit AND status = 'PASS'")" 0
        assert_coverage_is_naive
    done

    pace 0
    now=$(date -ud "$now + 1 hour" +%FT%TZ)
    # shellcheck disable=SC2317 # wait_until calls it
    nothing_due() { ddrun --all --now "$now" --stale-after 0 >/dev/null || [[ -z $(ddplan --all --now "$now") ]]; }
    wait_until 60 nothing_due
    assert_equal "$(ledger "SELECT audit_status, coverage_status, unresolved FROM dd_current_coverage;
        SELECT count(*) FROM dd_runs WHERE status = 'RUNNING'; SELECT count(*) FROM dd_fingerprints" | xargs)" 'FAIL|BLOCKED|0 0 0'
    target_sql 'DELETE FROM copied_orders WHERE id = 0'
    run_safely -0 ddrun --blocking --remediation-ref OPS-1
    run -0 ddplan --coverage --now "$now"
}

@test "property: signals at random moments never earn a PASS or lose a slot" {
    rounds=${DD_SIGNAL_ROUNDS:-10} RANDOM=${DD_SEED:-1}
    signals=(TERM INT KILL) victims=(ddplan ddpreflight ddprobe ddrecord ddalert ddrun group)
    ORDERS=$((rounds * 12 + 3)) project_new
    target_sql "UPDATE copied_orders SET status = 'lost' WHERE id % 9 = 0" # in each slot divisible by 3
    pace 0.03
    for ((round = 1; round <= rounds; round++)); do
        now=$(date -ud "$(at 01) + $((round * 4)) hours" +%FT%TZ)
        signal=${signals[RANDOM % 3]} victim=${victims[RANDOM % 7]} delay=0.$((RANDOM % 4))$((RANDOM % 10))
        echo "round $round: $signal to $victim after $delay s"
        launch ddrun --all -j$((1 + RANDOM % 2)) --now "$now" --stale-after $((RANDOM % 2))h
        sleep "$delay"
        strike "$signal" "$victim"
        land
        [[ $signal == KILL ]] || wait_until 30 queries_running 0
        # A window may rightly fail by reaching back over one that was cut short.
        assert_equal "$(ledger "SELECT count(*) FROM dd_runs, mod(extract(hour FROM scheduled_for)::int, 3) AS since
            WHERE CASE WHEN since = 0 THEN status = 'PASS' ELSE status = 'FAIL'
                AND (last_stamp < scheduled_for - since * interval '1h' - interval '30min') IS NOT TRUE END")" 0
        assert_coverage_is_naive
    done

    pace 0
    nothing_due() { ddrun --all --now "$now" --stale-after 0 >/dev/null && [[ -z $(ddplan --all --now "$now") ]]; }
    wait_until 60 nothing_due
    assert_equal "$(watermark)" '02 BLOCKED'
    target_sql "UPDATE copied_orders SET status = 'paid'"
    run_safely -0 ddrun --blocking --remediation-ref OPS-1
    assert_equal "$(ledger 'SELECT dd_time(verified_through), coverage_status FROM dd_current_coverage')" "$now|CONTIGUOUS"
}
