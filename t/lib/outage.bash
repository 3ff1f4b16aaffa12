# For suites that take the server $VICTIM away from a running pipeline.
# shellcheck disable=SC2154,SC2119 # bats sets $output and $status
# shellcheck source=t/lib/project.bash
source "$(dirname "${BASH_SOURCE[0]}")/project.bash"

# The second server, named data, holds the source, the target or both.
setup_file() { servers_init && ledger_start && pg_start data && admit_reader backend && admit_reader data; }
setup() { project_new; }
teardown() { revive; }

stop() { server_down "$VICTIM"; }
freeze() { server_signal "$VICTIM" STOP; }
restart() { stop && revive; }
revive() { if server_pid "$VICTIM" >/dev/null; then server_signal "$VICTIM" CONT; else server_up "$VICTIM"; fi; }

# choose_patience ACTION: only a frozen server has to be given up on, so only then are limits short.
choose_patience() {
    patience=(env)
    [[ $1 != freeze ]] || patience+=(PGCONNECT_TIMEOUT=5 DD_BACKEND_TIMEOUT=5s)
}

# from_the_start ACTION: exit 2 and one alert, with nothing recorded.
from_the_start() {
    choose_patience "$1"
    "$1"
    run_safely -2 "${patience[@]}" ddrun --all --now "$(at 09)" -j2
    revive
    assert_equal "$(alerts) $(statuses)" '1 PASS'
    converge 09
}

# mid_run ACTION: strikes while the first of eight due windows is being scanned. However many
# stages and windows meet the outage, it is one alert.
mid_run() {
    choose_patience "$1"
    hold
    launch "${patience[@]}" ddrun --all --now "$(at 09)" --timeout "${2:-60s}"
    wait_until 30 queries_running 1
    "$1"
    [[ $VICTIM == "$TARGET_SERVER" ]] || release
    land
    revive
    assert_equal "$status" 2
    (($(alerts) == 1)) || fail "$output"
    ddrecord </dev/null >/dev/null # stores what waited
    (($(ledger "SELECT count(*) FROM dd_runs WHERE status <> 'PASS'") <= 1)) || fail "$(statuses)"
    converge 09
}

# Restarts a server that is idle while the target is scanned, which may pass unnoticed.
restart_unwatched() {
    hold
    launch ddrun --all --now "$(at 09)"
    wait_until 30 queries_running 1
    restart
    release
    land
    ((status == 0 || status == 2 && $(alerts) == 1)) || fail "$status" "$output"
    converge 09
}
