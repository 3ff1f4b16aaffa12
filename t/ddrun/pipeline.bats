#!/usr/bin/env bats
# The whole pipeline on real servers, from a config to an alert.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project

setup_file() {
    servers_init && ledger_start && mariadb_start maria
    admit_reader backend && admit_reader maria
}

pipe() { sh -c "ddplan $* | ddpreflight | ddprobe --claim | ddrecord | ddalert"; }

main_job() {
    project_new
    run_safely -0 pipe --all --now "$(at 03)"
    assert_equal "$output$stderr$(watermark)" '03 CONTIGUOUS'

    target_sql "UPDATE copied_orders SET status = 'lost' WHERE id = 11"
    run_safely -1 pipe --all --now "$(at 05)"
    failed=$(ledger 'SELECT blocking_run_id FROM dd_current_coverage')
    assert_equal "$(alerts) $(watermark)" '1 03 BLOCKED'
    assert_contains "$output" "ddrun --run-id $failed --remediation-ref"
    run_safely -1 sh -c "ddplan --inspect $failed | ddprobe --rows"
    assert_equal "$(field row '[.diff, .key, .columns]')" '["changed",["11"],["status"]]'
    run_safely -1 sh -c 'ddplan --history | ddalert'
    assert_contains "$(alerts) $output" "1 data-diff FAIL dwh/shop/"
    run_safely -1 ddrun --audit
    assert_equal "$(statuses)" 'PASS PASS PASS FAIL PASS'

    target_sql "UPDATE copied_orders SET status = 'paid'"
    late=$(ddplan --run-id "$failed" --remediation-ref OPS-0)
    run_safely -0 ddrun --run-id "$failed" --remediation-ref OPS-1 --timeout 1h --row-limit 5 --rows
    run_safely -0 ddrun "$late"
    assert_contains "$stderr" 'skipped: attempt 2 was already claimed'
    run_safely -0 ddrun --audit --from "$(at 01)" --to "$(at 02)"
    assert_equal "$(watermark)" '05 CONTIGUOUS'
    run_safely -0 sh -c "ddplan --all --now $(at 09) | xargs -r -d '\n' -n1 -P4 ddrun"
    assert_equal "$output$stderr$(watermark)" '09 CONTIGUOUS'
    assert_equal "$(ledger "SELECT count(*), min(source_value), max(target_value) FROM dd_results WHERE check_type = 'row_count';
        SELECT count(*) FROM dd_preflights WHERE status = 'PASS' AND has_leading_index" | xargs)" '10|3|3 10'
    refute_contains "$(ledger_dump)" "$CANARY"
}

@test "the main job, PostgreSQL to PostgreSQL" { main_job; }

@test "the main job, MariaDB to PostgreSQL" { SOURCE_SERVER=maria main_job; }

@test "a bad selection, config or password reaches ddalert and the status of a plain sh pipe" {
    project_new
    run_safely -3 pipe --tap shpo
    assert_contains "$output" "no check matches --tap 'shpo'"
    sed -i "s/, password: /&wrong-/" "$DD_CONFIG/config.yml"
    run_safely -2 pipe --all
    assert_contains "$output" 'password authentication failed'
    echo '{' >"$DD_CONFIG/config.yml"
    run_safely -3 pipe --all
    assert_equal "$(alerts)" 1
    run_safely -3 sh -c 'ddconf | ddrecord import'
    assert_equal "$(ledger 'SELECT count(*) FROM dd_current_coverage')" 1
}

@test "an audit of a project with no check is no green gate" {
    echo "{}" >"$BATS_TEST_TMPDIR/config.yml"
    run_safely -3 ddrun --audit -C "$BATS_TEST_TMPDIR"
    run_safely -3 sh -c "ddconf -C '$BATS_TEST_TMPDIR' | ddpreflight"
}

@test "a malformed line is named, and the other lines still run" {
    project_new
    run_safely -2 ddrun < <(ddplan --all --now "$(at 03)" | sed '1a {"v":1,')
    assert_contains "$output" 'line 2'
    assert_equal "$(watermark)" '03 CONTIGUOUS'
}

@test "an edited or future job is refused, and a changed comparison is not recorded" {
    project_new
    before=$(scans)
    run_safely -2 ddrun "$(job 02 | jq -c '.compare_columns = ["amount"]')"
    assert_contains "$output" 'definition differs'
    run_safely -2 ddrun --all --force --now +1d
    assert_contains "$output" 'in the future'
    assert_equal "$(scans)" "$before"
    run_safely -0 ddrun --all --now "$(at 02)" --where 'id < 0'
    assert_equal "$(statuses)" PASS
}

@test "an unclaimed result says when its scan began, so that an early one never counts" {
    project_new
    before=$EPOCHSECONDS
    run_safely -0 ddprobe "$(job 02)"
    began=$(date -d "$(field result .started_at)" +%s)
    ((before <= began && began <= EPOCHSECONDS))
}

@test "a blocked preflight is an ERROR that scans nothing, and its retry can pass" {
    project_new
    source_sql 'DROP INDEX orders_updated_at_idx'
    before=$(scans)
    run_safely -2 ddrun --all --now "$(at 02)" --row-limit 10
    assert_contains "$output" 'CREATE INDEX'
    assert_equal "$(scans) $(ledger "SELECT count(*) FROM dd_preflights WHERE status = 'BLOCKED'")" "$before 1"
    converge 02
}

@test "initial_full_scan finds drift from before the first window" {
    project_new
    sed -i '/^data_diff_defaults:/a \  initial_full_scan: true' "$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import
    target_sql 'DELETE FROM copied_orders WHERE id = 1'
    run_safely -1 ddrun --all --now "$(at 20)"
}

@test "the backend works through PgBouncer in transaction mode" {
    project_new
    server_new pooler pgbouncer
    dir=$DD_SERVERS/pooler
    printf '"%s" "%s"\n' app "$CANARY" owner "ddl-$CANARY" >"$dir/users"
    printf '%s\n' '[databases]' "* = host=127.0.0.1 port=$(server_port backend)" '[pgbouncer]' listen_addr=127.0.0.1 \
        "listen_port=$(server_port pooler)" unix_socket_dir= auth_type=md5 "auth_file=$dir/users" "pidfile=$dir/pid" \
        pool_mode=transaction default_pool_size=2 >"$dir/ini"
    PATH=$PATH:/usr/sbin as_server_user setsid -f pgbouncer "$dir/ini" >"$dir/log" 2>&1 3>&- 4>&-
    wait_until 30 grep -q 'process up' "$dir/log"

    ledger_new template0
    export DD_BACKEND=${DD_BACKEND/:$(server_port backend)/:$(server_port pooler)}
    run_safely -0 sh -c 'ddconf | ddrecord import'
    run_safely -0 ddrun --all --now "$(at 01)"
    run_safely -0 ddrun --all --now "$(at 20)" -j4
    assert_equal "$(watermark)" '20 CONTIGUOUS'
    assert_equal "$("$(pg_bin)/psql" -XAt "${DD_BACKEND%%\?*}" -c 'SHOW statement_timeout')" 0
}

@test "a table's connections are set in its config, and --connections overrides that" {
    project_new
    sed -i '/^data_diff_defaults:/a \  connections: 3' "$DD_CONFIG/tap_shop.yml"
    readers() { [[ $(target_sql "SELECT count(*) FROM pg_stat_activity WHERE datname = '$TARGET_DB' AND usename = 'reader'") == "$1" ]]; }
    for case in '3 -j2' '1 --connections=1'; do
        wait_until 60 readers 0
        hold && launch ddrun --audit "${case#* }"
        wait_until 60 queries_running 1
        wait_until 60 readers "${case% *}"
        release && land
        assert_equal "$status" 0
    done
}
