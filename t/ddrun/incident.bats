#!/usr/bin/env bats
# bats file_tags=slow
# An incident as the person on call meets it: the alerts that arrive, and the commands in them.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/alerts
load ../lib/project

setup_file() {
    servers_init && ledger_start && admit_reader backend
    sql backend '' "ALTER ROLE reader SET timezone = 'UTC'"
    mock_start
}

teardown_file() { mock_stop && servers_stop; }

# project SETTING...: with a webhook, and those lines among the tap's defaults.
project() {
    mock_use
    project_new
    echo "alert_handlers: {group: ${GROUP:-window}, webhook: {url: '$base/webhook/well/'}}" >>"$DD_CONFIG/config.yml"
    for line; do sed -i "/^  ${line%%:*}:/d; /^data_diff_defaults:/a \  $line" "$DD_CONFIG/tap_shop.yml"; done
    ddconf | ddrecord import >/dev/null
}

# The command on that line of the first alert that was sent.
command_in_alert() { sent webhook .body.text | sed -n "s/^  $1 *//p" | head -n 1; }

@test "with overlapping windows, the alert's own commands name the row and unblock the check" {
    project 'window_start: -3h'
    ddrun --all --now "$(at 03)"
    target_sql "UPDATE copied_orders SET status = 'new', updated_at = '2019-12-01' WHERE id = 11"
    run_safely -1 ddrun --all --now "$(at 08)"
    assert_equal "$(counts)" '0 0 3'
    assert_contains "$(sent webhook .body.reason | head -n 1)" '1 changed; row_count: source 9, target 8'

    run_safely -1 ddrun --inspect "$(sent webhook '.body.run_id[:8]' | head -n 1)" --values
    assert_contains "$output" '"status":"new"'
    assert_equal "$stderr" $'ddrun: nothing is recorded, because of --inspect\nddalert: 1 failed'
    run_safely -1 ddrun --blocking
    assert_equal "$(field result .status | xargs) $(counts)" 'FAIL FAIL FAIL 0 0 3'

    target_sql "UPDATE copied_orders SET status = 'paid', updated_at = '2020-01-01 03:30' WHERE id = 11"
    run_safely -0 ddrun --run-id "$(sent webhook .body.run_id | head -n 1)" --remediation-ref T
    assert_contains "$stderr" "ddalert: 1 recovered; blocked by run $(sent webhook .body.run_id | sed -n 2p)"
    run_safely -0 sh -c "$(command_in_alert rerun)"
    assert_equal "$output$stderr, $(watermark)" 'ddalert: 2 recovered, 08 CONTIGUOUS'
}

@test "a stall is one alert that says so, its retries are none, and it ends with one recovery" {
    GROUP=check project 'retry_failed: 2d'
    target_sql 'CREATE TABLE late AS SELECT * FROM copied_orders WHERE id > 3; DELETE FROM copied_orders WHERE id > 3'
    run_safely -1 ddrun --all --now "$(at 09)" -j2
    assert_equal "$(sent webhook .body.group.failed)" 8
    assert_contains "$(sent webhook .body.reason)" '24 missing'
    run_safely -1 ddrun --all --now "$(at 10)"
    assert_equal "$(alerts) $(sent webhook .body.group.failed | xargs)" '9 8'
    target_sql 'INSERT INTO copied_orders TABLE late'
    run_safely -0 ddrun --all --now "$(at 11)"
    assert_equal "$output$stderr$(watermark) $(sent webhook .body.status | xargs)" '11 CONTIGUOUS FAIL PASS'
}

@test "a recorded audit closes the gate, and an acceptance opens it" {
    project
    target_sql 'DELETE FROM copied_orders WHERE id = 1'
    run_safely -1 ddrun --audit --check orders --dry-run
    assert_equal "$stderr, $(watermark)" $'ddrun: this audit is not recorded; add --record for that\nddalert: 1 failed, 01 CONTIGUOUS'
    run_safely -1 ddrun --audit --record --check orders
    assert_contains "$stderr" "ddalert: 1 failed; blocked by run $(sent webhook .body.run_id)"
    assert_contains "$output" $'  found   1 missing\n  audit   the whole table'
    run_safely -0 ddrun --blocking --accept --remediation-ref T
    assert_equal "$output$stderr, $(watermark) $(counts)" 'ddalert: 1 accepted, 01 CONTIGUOUS 0 0 1'
}

@test "an audit or a whole schema can be written as a page, which alerts nobody" {
    project
    cd "$BATS_TEST_TMPDIR"
    target_sql 'DELETE FROM copied_orders WHERE id = 1'
    run_safely -1 ddrun --audit --report audit.md
    run_safely -1 ddrun --tap shop --target dwh --schema public --only 'ord*' --report schema.md
    assert_equal "$(grep -l '1 missing' audit.md schema.md | xargs) $(counts)" 'audit.md schema.md 0 0 0'
    run_safely -0 ddrun --tap shop --target dwh --schema public --suggest
    assert_contains "$output" 'table_name: orders'
}
