#!/usr/bin/env bats
# How often the person on call is paged, through the whole pipeline and a real backend.
# shellcheck disable=SC2034,SC2154 # variables are shared with the libraries
SOURCE_SERVER=data TARGET_SERVER=data
load ../lib/common
load ../lib/alerts
load ../lib/project

setup_file() {
    servers_init && ledger_start && pg_start data && admit_reader backend && admit_reader data
    mock_start
}

teardown_file() { mock_stop && servers_stop; }

# project GROUP [TABLE...]: with retries, as by default.
project() {
    mock_use
    project_new "${@:2}"
    echo "alert_handlers: {group: $1, victorops: {base_url: '$base/victorops/well/key', routing_key: r}}" >>"$DD_CONFIG/config.yml"
    sed -i 's/retry_failed: 0/settle: 0/' "$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import >/dev/null
}

pages() { sent victorops '.body | .message_type[:1] + ":" + (.entity_id | sub(".*/"; ""))' | xargs; }
stall() { target_sql "CREATE TABLE late AS SELECT * FROM copied_orders WHERE id > $1; DELETE FROM copied_orders WHERE id > $1"; }
catch_up() { target_sql 'INSERT INTO copied_orders TABLE late; DROP TABLE late'; }

@test "a stall is one page and one recovery for each table, through xargs and a change of group" {
    project check more
    stall 3
    ddplan --all --now "$(at 03)" | xargs -d '\n' -n1 -P3 ddrun >/dev/null || true
    sed -i 's/group: check/group: tap/' "$DD_CONFIG/config.yml"
    run_safely -1 ddrun --all --now "$(at 04)"
    catch_up
    run_safely -0 ddrun --all --now "$(at 05)"
    assert_equal "$(pages | tr ' ' '\n' | sort | xargs)" 'C:more C:orders R:more R:orders'
}

@test "a tap that somebody else mended is paged for again when it stalls again" {
    project tap more
    stall 3
    run_safely -1 ddrun --all --now "$(at 02)"
    catch_up
    for check in orders more; do
        DD_ALERT_SPOOL=$BATS_TEST_TMPDIR/other run_safely -0 ddrun --check "$check" --blocking --remediation-ref T
    done
    stall 6
    run_safely -1 ddrun --all --now "$(at 03)"
    assert_equal "$(pages)" 'C:tap:shop R:tap:shop C:tap:shop'
}

@test "a FAIL that is stored late is not sent again" {
    project window
    target_sql "UPDATE copied_orders SET status = 'lost' WHERE id = 5"
    result=$(ddplan --all --now "$(at 02)" | ddpreflight | ddprobe --claim) || true
    server_down backend
    run -2 bash -c 'DD_BACKEND_TIMEOUT=1s ddrecord | ddalert' <<<"$result"
    server_up backend
    run_safely ddrun --all --now "$(at 03)" --stale-after 0
    assert_equal "$(statuses)" 'PASS FAIL FAIL PASS'
    assert_equal "$(sent victorops '.body.entity_id | select(contains("/orders/"))' | wc -l)" 1
}
