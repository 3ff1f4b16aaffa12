#!/usr/bin/env bats
# ddrecord import: revisions, and retiring checks.
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }

counts() { field import '[.created, .revised, .unchanged, .deactivated] | join(" ")'; }
current() { ledger "SELECT full_check_name || '@' || revision FROM dd_checks WHERE is_current ORDER BY 1" | xargs; }
as_role() { "$(pg_bin)/psql" -XqAt -v ON_ERROR_STOP=1 "$(url backend "$LEDGER" "$1")" -c "$2"; }

@test "import sets up an empty database, for a role that had CONNECT alone" {
    ledger_new template0
    run -2 ddplan --all
    assert_contains "$output" 'ddrecord migrate'
    import orders
    record 10 PASS
    assert_equal "$(watermark)" '10 CONTIGUOUS'
    assert_equal "$(ledger "SELECT relname FROM pg_class WHERE relname ~ '^dd_' AND relkind IN ('r', 'v')
        AND relowner = 'owner'::regrole ORDER BY 1" | xargs)" \
        'dd_acceptances dd_announced_gates dd_checks dd_coverage_events dd_coverage_state dd_current_coverage dd_effective_attempts dd_fingerprints dd_inherited_failures dd_parts dd_preflights dd_remediation_history dd_results dd_runs dd_unread_checks'
}

@test "each function and view of the backend is defined in ddrecord/functions, once" {
    ledger_new
    assert_equal "$(ledger "SELECT proname FROM pg_proc WHERE proname ~ '^dd_' UNION ALL SELECT viewname FROM pg_views WHERE viewname ~ '^dd_'" | sort)" \
        "$(grep -hoP '^CREATE OR REPLACE (FUNCTION|VIEW) \K\w+' "$DD_ROOT"/ddrecord/functions/*.sql | sort)"
}

@test "one role may do both jobs, but not without the right to create tables" {
    ledger_new template0
    DD_BACKEND=$(url backend "$LEDGER" app) run -2 ddrecord migrate
    assert_contains "$output" ddl_user
    DD_BACKEND=$(url backend "$LEDGER" owner)
    export DD_BACKEND
    import orders
    record 10 PASS
    assert_equal "$(watermark)" '10 CONTIGUOUS'
}

@test "the application role can neither write a table nor alter the schema" {
    ledger_new
    import orders && record 10 FAIL
    for statement in 'CREATE TABLE mine ()' 'DROP TABLE dd_results' 'ALTER TABLE dd_runs DISABLE TRIGGER finished' \
        "UPDATE dd_coverage_state SET coverage_status = 'CONTIGUOUS'" "UPDATE dd_effective_attempts SET status = 'PASS'" \
        "UPDATE dd_runs SET status = 'PASS'" 'INSERT INTO dd_runs SELECT * FROM dd_runs' 'DELETE FROM ddtools_migrations' \
        'TABLE dd_fingerprints' 'SELECT dd_prune(NULL)' 'SELECT dd_close(NULL, NULL, NULL)' 'SELECT dd_update_coverage(NULL, NULL, NULL)' \
        "SET ddtools.removing = on; DELETE FROM dd_results"; do
        run ! as_role app "$statement"
        [[ $output == *'permission denied'* || $output == *'must be owner'* ]]
    done
}

@test "not even the owner can edit history" {
    ledger_new
    import orders
    job 10 | verdict FAIL '.preflight = {status: "PASS"}' | ddrecord || true
    import orders '.strict = true'
    statements=("UPDATE dd_runs SET status = 'PASS'" "UPDATE dd_runs SET reason = ''" "UPDATE dd_results SET status = 'PASS'"
        "UPDATE dd_checks SET definition = '{}' WHERE is_current" 'UPDATE dd_checks SET retired_at = NULL'
        "UPDATE dd_preflights SET status = 'ERROR'" 'UPDATE dd_coverage_events SET verified_through = now()'
        "INSERT INTO dd_results SELECT run_id, 2, 'row_checksum', 'PASS' FROM dd_runs")
    for table in checks runs results preflights acceptances effective_attempts coverage_state coverage_events; do
        statements+=("DELETE FROM dd_$table" "TRUNCATE dd_$table CASCADE")
    done
    for statement in "${statements[@]}"; do
        run ! as_role owner "$statement"
        assert_contains "$output" 'history is immutable'
    done
}

@test "a newer schema, or somebody else's tables, are refused untouched" {
    ledger_new
    ledger 'INSERT INTO ddtools_migrations VALUES (99)'
    run -2 ddrecord migrate
    assert_contains "$output" 'version 99, newer'
    run -2 ddplan --all
    assert_contains "$output" 'upgrade ddtools'
    ledger_new template0
    ledger 'CREATE TABLE dd_runs (theirs text)'
    run -2 ddrecord import < <(definition orders | with_manifest)
    assert_contains "$output" 'it holds dd_runs, which ddtools did not create'
    assert_equal "$(ledger "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")" dd_runs
}

@test "a changed hash makes a revision with coverage of its own; an unchanged one is skipped" {
    ledger_new
    run -0 ddrecord import < <({ definition a && definition b && definition c; } | with_manifest)
    assert_equal "$(counts)" '3 0 0 0'
    record 10 FAIL
    run -0 ddrecord import < <({ definition a && definition b '.strict = true' && definition d; } | with_manifest)
    assert_equal "$(counts)" '1 1 1 1'
    assert_contains "$output" 'public/b: revision 1 was superseded while BLOCKED'
    assert_contains "$output" 'public/c: revision 1 was deactivated while BLOCKED'
    assert_equal "$(ledger 'SELECT coverage_status FROM dd_current_coverage ORDER BY full_check_name' | xargs)" 'BLOCKED PENDING PENDING'
    run -0 ddrecord import --format text < <(definition c | with_manifest)
    assert_equal "${lines[-1]}" '1 created, 0 revised, 0 unchanged, 3 deactivated'
    assert_equal "$(current)" dwh/shop/public/c@2
}

@test "only what is within the manifest's scope is deactivated" {
    ledger_new
    { definition a && definition b '.tap_id = "crm"' && definition c '.target_id = "lake"'; } | with_manifest | ddrecord import
    with_manifest '{"tap": "shop", "target": "dwh"}' </dev/null | ddrecord import
    assert_equal "$(current)" 'dwh/crm/public/b@1 lake/shop/public/c@1'
    with_manifest '{"target": "lake"}' </dev/null | ddrecord import
    assert_equal "$(current)" dwh/crm/public/b@1
    with_manifest </dev/null | ddrecord import
    assert_equal "$(current)" ''
}

@test "the checks of a tap whose file could not be read stay as they are" {
    ledger_new
    { definition a && definition b '.tap_id = "crm"'; } | with_manifest | ddrecord import
    with_manifest </dev/null | jq -c '.unread_taps = [null]' | ddrecord import
    assert_equal "$(current)" 'dwh/crm/public/b@1 dwh/shop/public/a@1'
    with_manifest </dev/null | jq -c '.unread_taps = ["crm"]' | ddrecord import
    assert_equal "$(current)" dwh/crm/public/b@1
}

@test "operating settings change in place, and reach the jobs" {
    ledger_new
    import orders && record 10 PASS
    run -0 ddrecord import --format text < <(definition orders | jq -c '.settle_seconds = 5' | with_manifest)
    assert_equal "$output" '0 created, 0 revised, 1 unchanged, 0 deactivated; 1 kept the revision, with new operating settings'
    assert_equal "$(job 11 | jq -c '[.revision, .settle_seconds]')" '[1,5]'
    import orders
    assert_equal "$(job 11 | jq -c '[.revision, .settle_seconds]')" '[1,null]'
}

@test "a truncated, damaged or failed stream imports nothing" {
    ledger_new
    import orders
    before=$(ledger_dump) stream=$({ definition a && definition b; } | with_manifest)
    for size in 0 1 200 $((${#stream} / 2)) $((${#stream} - 1)); do
        run -2 ddrecord import < <(head -c "$size" <<<"$stream")
        assert_contains "$output" 'nothing was imported'
    done
    while IFS='#' read -r code edit message; do
        run "-$code" ddrecord import < <(jq -cs "$edit | .[]" <<<"$stream")
        assert_contains "$output" "$message"
    done <<'END'
2#.[:2]#without ddconf's manifest
2#.[1:]#counts 2 definitions, but 1 came
2#. + .#goes on after its manifest
2#.[2].scope = {taps: "x"}#scope must be
2#.[2].scope = {tap: "crm"}#outside the manifest's scope
3#.[1] = .[0]#defined twice
3#del(.[0].frequency)#cannot be imported
3#.[0].audit_frequency = "daily"#audit_frequency
3#del(.[0].config_hash)#no config_hash
3#.[0].window_end_seconds = 3600#window that is not empty
3#.[0].where = "x" * 120000#120 kB
3#.[2].importable = false#cannot be imported
3#[{v: 1, kind: "error", message: "bad YAML", exit: 3}] + .#bad YAML
END
    assert_equal "$(ledger_dump)" "$before"
}

@test "a project with no backend stores nothing and succeeds" {
    run -0 ddrecord import < <(definition a | with_manifest | jq -c '.backend = false')
    assert_contains "$output" 'no backend_db'
}

@test "imports and migrations at once are safe" {
    ledger_new template0
    for n in 1 2 3; do
        { definition a && definition b ".limit = $n"; } | with_manifest >"$BATS_TEST_TMPDIR/$n"
    done
    for n in 1 2 3; do
        ddrecord migrate 3>&- &
        pids+=($!)
        ddrecord import <"$BATS_TEST_TMPDIR/$n" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    assert_equal "$(current)" 'dwh/shop/public/a@1 dwh/shop/public/b@3'
}
