#!/usr/bin/env bats
# What ddprobe learns from earlier runs: a stalled copy, stuck rows and confirmations. Also the overlap.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start "log_statement = all"; }

# Both sides are tables of one database: s and t, with rows 1 to 20 stamped a minute apart from 00:01.
setup() {
    ledger_new
    db=$(new_database backend)
    change "CREATE TABLE s (id int PRIMARY KEY, v int, ts timestamptz); CREATE INDEX ON s (ts);
        INSERT INTO s SELECT n, 0, timestamptz '$(at 00)' + n * interval '1 min' FROM generate_series(1, 20) n;
        CREATE TABLE t (LIKE s INCLUDING ALL); INSERT INTO t TABLE s"
}

change() { sql backend "$db" "$@"; }

# check [JQ]: imports the hourly comparison of s with t.
check() {
    local url
    url=$(url backend "$db")
    import s ".source_connection = \"$url\" | .target_connection = \"$url\" | .target_table = \"t\" |
        .timestamp_column = \"ts\" | .checks += [\"row_checksum\"] | .compare_columns = \"*\" | ${1:-.}"
}

# pipe OPTION...: runs and records what ddplan plans with those options.
pipe() { ddplan "$@" | jq -c '.preflight = {status: "PASS"}' | ddprobe --claim | ddrecord; }
due() { pipe --all --now "$(at "$1")"; }
touch_all() { change "UPDATE $1 SET v = v + 1, ts = '$(at "$2")'"; }
outcome() { field result '[.status, .reason // empty] | join(" ")'; }

@test "a frozen copy fails on empty windows, says how far behind it is, and heals" {
    for index in 'SELECT' 'DROP INDEX s_ts_idx, t_ts_idx'; do
        ledger_new
        change "$index" && touch_all s 01:05 && touch_all t 01:05
        check '.retry_failed_seconds = 86400'
        run -0 due 01
        touch_all s 02:05 && touch_all t 02:05
        run -0 due 02
        touch_all s 03:05 && change "UPDATE t SET ts = '$(at 03:01)'"
        run -0 due 03
        touch_all s 04:05 && change "UPDATE t SET ts = '$(at 02:35)'"
        run -1 due 04
        assert_equal "$(field result '[.results[].source] | first'), $(field result .behind_seconds)" '0, 3300'
        assert_equal "$(outcome)" 'FAIL the copy is 55min behind'
        run -1 sh -c "ddplan --inspect $(field result .run_id) | ddprobe"
        touch_all s 05:05 && change 'TRUNCATE t; INSERT INTO t TABLE s'
        run -0 due 05
        assert_equal "$(watermark)" '05 CONTIGUOUS'
    done
}

@test "no stall is seen in a row that was deleted, in whole seconds, or with detect_stall off" {
    check
    change "INSERT INTO s VALUES (21, 0, '$(at 01:05)')"
    run -0 due 01
    change 'DELETE FROM s WHERE id = 21'
    run -0 due 02
    change "INSERT INTO s VALUES (22, 0, '$(at 03:05)'::timestamptz + interval '0.9s')"
    run -0 due 03
    change "INSERT INTO t VALUES (22, 0, '$(at 03:05)'); UPDATE s SET ts = '$(at 04:05)' WHERE id = 22"
    run -0 due 04
    change "UPDATE s SET ts = '$(at 05:05)' WHERE id = 22; INSERT INTO t VALUES (99, 0, '2999-01-01')"
    check '.detect_stall = false'
    run -0 due 05
    check
    run -1 due 06
    assert_contains "$(outcome)" 'FAIL the copy is 1h55min behind; row_count'
    refute_contains "$(outcome)" --tolerate
}

@test "a FAIL says that the copy is behind only when it is" {
    check
    change "UPDATE t SET v = 7 WHERE id = 3; INSERT INTO s VALUES (21, 0, '$(at 01:05)')"
    run -1 due 01
    assert_equal "$(outcome)" 'FAIL row_checksum: the digests differ'
    change 'DELETE FROM t WHERE id > 15'
    run -1 pipe --all --force --now "$(at 01)"
    assert_contains "$(outcome)" 'FAIL the copy is 44min behind; row_count'
}

@test "a copy that stopped in the window's last busy second is behind, unless it cuts fractions" {
    check
    change "INSERT INTO s VALUES (21, 0, '$(at 00:30)'::timestamptz + interval '0.25s'),
        (22, 0, '$(at 00:30)'::timestamptz + interval '0.29s'); INSERT INTO t SELECT * FROM s WHERE id = 21"
    run -1 due 01
    assert_contains "$(outcome)" 'FAIL the copy is 29min behind; row_count'
    change "UPDATE t SET ts = ts - interval '0.05s' WHERE id = 21"
    run -1 pipe --all --force --now "$(at 01)"
    assert_contains "$(outcome)" 'FAIL row_count'
}

@test "the newest timestamps lock no old partition, and add no pass to a window that has rows" {
    change "ALTER TABLE s RENAME TO flat; DROP INDEX t_ts_idx;
        CREATE TABLE s (LIKE flat) PARTITION BY RANGE (ts); CREATE INDEX ON s (ts);
        CREATE TABLE old PARTITION OF s FOR VALUES FROM (MINVALUE) TO ('$(at 00)');
        CREATE TABLE new PARTITION OF s FOR VALUES FROM ('$(at 00)') TO (MAXVALUE); INSERT INTO s TABLE flat;
        INSERT INTO s VALUES (21, 0, '$(at 01:05)'); INSERT INTO t VALUES (21, 0, '$(at 01:05)'); ANALYZE"
    check
    change 'BEGIN; LOCK old; SELECT pg_sleep(600)' >/dev/null 2>&1 3>&- &
    sleeper="FROM pg_stat_activity WHERE datname = '$db' AND wait_event = 'PgSleep'"
    is_locked() { [[ $(change "SELECT count(*) $sleeper") == 1 ]]; }
    wait_until 30 is_locked
    passes() { grep -c 'FROM "t"' "$DD_SERVERS/backend/log" || true; }
    run -0 due 01
    assert_equal "$(field result .source_newest)" "$(at 01:05)"
    before=$(passes)
    run -0 sh -c "ddplan --inspect $(field result .run_id) | ddprobe"
    unrecorded=$(($(passes) - before))
    run -0 due 02
    change "SELECT pg_terminate_backend(pid) $sleeper"
    assert_equal "$(($(passes) - before)) $((unrecorded > 0))" "$((2 * unrecorded)) 1"
}

@test "a hot row whose copy is frozen or absent is drift at the second audit, and is named" {
    check '.grace_seconds = 1 | .detect_stall = false | .settle_seconds = 0'
    # The source's stamps stay ahead of the cutoff, however slow the machine.
    heat() { change "UPDATE s SET v = v + 1, ts = now() + interval '50s' WHERE id <= 3"; }
    change "DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (99, 0, now() + interval '50s')"
    heat
    run -0 pipe --audit
    assert_equal "$(field result .rows.in_flight)" 4
    sleep 1
    change 'UPDATE t SET v = s.v, ts = s.ts FROM s WHERE s.id = t.id AND s.id = 3' && heat
    run -1 pipe --audit
    assert_equal "$(field result '.rows | [.stuck, .changed, .missing, .extra, .in_flight]')" '[2,1,1,0,2]'
    assert_contains "$(outcome)" 'FAIL the copy is stuck: 2 rows have not moved since an earlier run'
    run -1 sh -c "ddplan --inspect $(field result .run_id) | ddprobe --rows --hash client"
    assert_equal "$(field row '"\(.diff) \(.key[0])"' | sort | xargs)" 'changed 1 missing 2'
    assert_equal "$(ledger 'SELECT count(*), max(length(entries)) FROM dd_fingerprints')" '1|120'

    change 'DELETE FROM t; INSERT INTO t TABLE s' && heat
    run -0 pipe --audit
}

@test "within the allowance for lag, the same copy is still only in flight" {
    check '.grace_seconds = 3600'
    change 'UPDATE s SET v = 1, ts = now() WHERE id = 1'
    run -0 pipe --audit
    run -0 pipe --audit
    assert_equal "$(field result .rows.in_flight)" 1
}

@test "a confirmation excuses nothing: it fails on whatever rows differ" {
    check "$AUDITS_ONLY | .confirm_after_seconds = 60"
    change 'UPDATE s SET v = 1 WHERE id = 5'
    run -1 due 04
    assert_equal "$(field result .unconfirmed)" true
    change 'UPDATE t SET v = 1 WHERE id = 5; DELETE FROM t WHERE id > 5'
    run -1 due 04:01
    assert_equal "$(field result '[.unconfirmed, .rows.missing]')" '[null,15]'
}

@test "initial_full_scan: overlap starts where both sides do, and true says when that would help" {
    change 'DELETE FROM t WHERE id < 8'
    check '.initial_full_scan = true | .limit = 2'
    run -1 due 01
    assert_contains "$(outcome)" 'FAIL only rows older than the later of the two sides'
    ledger_new
    check '.initial_full_scan = "overlap" | .where = "id > 0"'
    run -0 due 01
    run -0 ddplan --coverage --now "$(at 01)"
    assert_equal "$(field coverage '"\(.coverage_start) \(.verified_through)"')" "$(at 00:08) $(at 01)"

    change 'UPDATE t SET v = 7 WHERE id = 8'
    for scan in true '"overlap"'; do
        check ".initial_full_scan = $scan | .limit = 1"
        run -1 due 01
        refute_contains "$(outcome)" older
    done
    change 'TRUNCATE t'
    run -1 pipe --all --force --now "$(at 01)"
    assert_equal "$(field result .overlap_start)" null
}
