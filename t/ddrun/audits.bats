#!/usr/bin/env bats
# A plain config on real tables: audits in parts, the table "*", reaching back, and PENDING.
# shellcheck disable=SC2154 # bats sets $stderr
load ../lib/common
load ../lib/project
load ../lib/relay

setup_file() { servers_init && ledger_start; }
setup() { ledger_new; }

both() { source_sql "$1" && target_sql "$1"; }

# plain SQL TABLES: a project with no defaults, whose two sides are made by that SQL.
plain() {
    SOURCE_DB=shop$SRANDOM TARGET_DB=dwh$SRANDOM
    sql backend '' "CREATE DATABASE $SOURCE_DB STRATEGY file_copy; CREATE DATABASE $TARGET_DB STRATEGY file_copy"
    both "$1; ANALYZE"
    export DD_CONFIG=$BATS_TEST_TMPDIR/conf
    mkdir "$DD_CONFIG"
    echo "{id: dwh, type: target-postgres, db_conn: {$(connection backend "$TARGET_DB" postgres)}}" >"$DD_CONFIG/target_dwh.yml"
    echo "{id: shop, type: tap-postgres, target: dwh, db_conn: {$(connection backend "$SOURCE_DB" postgres)},
        schemas: [{source_schema: public, target_schema: public, tables: [$2]}]}" >"$DD_CONFIG/tap_shop.yml"
    ddconf | ddrecord import >/dev/null
}

big() { plain 'CREATE TABLE big (id int PRIMARY KEY, v int); INSERT INTO big SELECT i, i FROM generate_series(1, 6000) i' \
    '{table_name: big, data_diff: {settle: 0}}'; }
rows_read() { ledger "SELECT sum(source_value::int) FROM dd_results WHERE check_type = 'row_count' AND status = 'PASS'"; }
is_left_alone() { [[ $(source_sql "SELECT count(*) FROM pg_stat_activity WHERE datname = '$SOURCE_DB' AND application_name ~ '^dd'") == 0 ]]; }
# source_counts QUERY: a session reports its counts as it ends.
source_counts() { wait_until 30 is_left_alone && source_sql "$1"; }
TUPLES='SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables'
has_passed() { (($(ledger "SELECT count(*) FROM dd_runs WHERE status = 'PASS'") >= $1)); }

@test "an audit in parts is killed, resumed and shared, and each part passes once" {
    big
    before=$(source_counts "$TUPLES")
    # Claims wait for this lock from the fourth on, so the kill finds the audit under way.
    ledger "CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
            WHILE (SELECT count(*) FROM public.dd_runs) >= 3 AND EXISTS (TABLE public.hold) LOOP PERFORM pg_sleep(0.05); END LOOP;
            RETURN NEW; END';
        CREATE TABLE hold AS SELECT; GRANT SELECT ON hold TO owner;
        CREATE TRIGGER pause BEFORE INSERT ON dd_runs FOR EACH ROW EXECUTE FUNCTION pause()"
    launch ddrun --audit --record --part-rows 300
    wait_until 60 has_passed 1
    kill -KILL -- "-$SESSION"
    land
    ledger 'DELETE FROM hold; BEGIN; LOCK dd_runs; COMMIT'
    run -1 ddplan --coverage
    ddplan --all --stale-after 0 | grep '"kind":"result"' | ddrecord >/dev/null || true
    ddplan --all | head -4 | xargs -d '\n' -n1 -P2 ddrun
    for _ in 1 2 3; do
        ddrun --all 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    run -0 ddrun --all
    run -0 ddplan --coverage
    assert_equal "$(rows_read) $(field coverage '.parts > 12') $(ddplan --all)" '6000 true '

    # By the source's own count, all that was no more work than an audit that is left in peace.
    shared=$(($(source_counts "$TUPLES") - before))
    run -0 ddrun --audit --record
    alone=$(($(source_counts "$TUPLES") - shared - before))
    ((alone >= 6000 && shared < alone + 1200)) || fail "$shared rows, against $alone"
}

@test "the 1% counts all the time that an audit takes of the source, by the source's own counters" {
    plain 'CREATE TABLE rows (id int PRIMARY KEY, v int); INSERT INTO rows VALUES (1, 1); CREATE VIEW t AS TABLE rows' \
        '{table_name: t, data_diff: {key_column: id, row_limit: 1000000, settle: 1s}}'
    source_sql "ALTER DATABASE $SOURCE_DB SET track_functions = pl; UPDATE rows SET v = 2;
        CREATE FUNCTION toil() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.05); RETURN true; END';
        CREATE OR REPLACE VIEW t AS SELECT * FROM rows WHERE (SELECT toil())"
    run -1 ddrun --all
    toiled=$(source_counts 'SELECT total_time / 1000 FROM pg_stat_user_functions')
    # As if the table were so large that an audit took the source an hour.
    ledger "UPDATE dd_parts SET source_seconds = source_seconds * 3600 / $toiled"
    audits_due() { ddplan --all --now "$(date -ud "$1" +%FT%TZ)" | grep -c new_audit || true; }
    assert_equal "$(audits_due '99 hours') $(audits_due '1 year')" '0 1'
}

@test "property: kills and outages never let parts add up to a proof over a row that differs" {
    rounds=${DD_SIGNAL_ROUNDS:-6} RANDOM=${DD_SEED:-1}
    signals=(TERM KILL KILL) victims=(ddprobe ddprobe ddrecord bash)
    plain 'CREATE TABLE big (id int PRIMARY KEY, v int); INSERT INTO big SELECT i, i FROM generate_series(1, 3000) i' \
        '{table_name: big, data_diff: {grace: 1h, settle: 0}}'
    lost=$((1 + RANDOM % 3000))
    source_sql "DELETE FROM big WHERE id = $lost" # PENDING, for as long as its allowance lasts
    for ((round = 1; round <= rounds; round++)); do
        signal=${signals[RANDOM % 3]} victim=${victims[RANDOM % 4]} delay=0.$((RANDOM % 5))$((RANDOM % 10))
        echo "round $round: $signal to $victim after $delay s"
        ((RANDOM % 3)) || ledger 'REVOKE EXECUTE ON FUNCTION dd_finish FROM app'
        launch ddrun --audit --record -j2 --part-rows 400 --stale-after 0
        sleep "$delay"
        mapfile -t pids < <(pgrep -s "$SESSION" -x "$victim")
        kill "-$signal" "${pids[@]}" 2>/dev/null || true # it may have ended
        land
        ledger 'GRANT EXECUTE ON FUNCTION dd_finish TO app'
        assert_equal "$(ledger 'SELECT proven_at FROM dd_coverage_state')" ''
        assert_coverage_is_naive
    done
    target_sql "DELETE FROM big WHERE id = $lost"
    ddrun --audit --record --stale-after 0 >/dev/null || (($? == 2))
    run -0 ddplan --coverage
    assert_equal "$(ledger "SELECT count(*) FROM dd_runs WHERE status IN ('RUNNING', 'FAIL')") $(find "$BATS_TEST_TMPDIR" -name '*.ndjson')" '0 '
}

@test "a requested audit finds damage in any part, and is not exit 0 unless it ran" {
    big
    run -0 ddrun --audit --record --part-rows 2000
    target_sql 'DELETE FROM big WHERE id = 5990'
    run -1 ddrun --audit --record
    run -1 ddrun --inspect "$(ddplan --blocking | jq -r .run_id)" --rows
    assert_contains "$output" 5990
    target_sql 'INSERT INTO big VALUES (5990, 5990)'
    run -0 ddrun --blocking --remediation-ref X
    run -0 ddplan --coverage
    ddplan --audit | tail -1 | claim
    run -2 ddrun --audit --record
    assert_contains "$output" 'is still running'
}

@test "\"*\" audits every table that is not listed, new ones too, and forgets those that are dropped" {
    plain 'CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE TABLE ignored (id int);
        CREATE TABLE bare ()' \
        '{table_name: "*", data_diff: {settle: 0}}, {table_name: ignored}'
    source_sql 'INSERT INTO ignored VALUES (1)'
    run -0 ddrun --all
    run -0 ddplan --coverage
    source_sql 'CREATE TABLE "New" (id int); INSERT INTO b VALUES (1)'
    run -2 ddrun --audit --record
    assert_equal "$(ddplan --blocking | jq -r '"\(.member.source_table):\(.status)"' | sort | xargs)" 'New:ERROR b:FAIL'
    run -2 ddrun --audit
    assert_contains "$output" 'FAIL dwh/shop/public/b'
    source_sql 'DROP TABLE "New"; DELETE FROM b'
    run -0 ddrun --audit --record
    run -0 ddplan --coverage
    assert_equal "$(field coverage .parts)" 4
}

@test "\"*\" proves nothing of a schema that has no tables, or no longer has" {
    plain 'CREATE SCHEMA app; CREATE TABLE app.t (id int)' '{table_name: "*", data_diff: {settle: 0}}'
    run -2 ddrun --all
    run -1 ddplan --coverage
    both 'ALTER TABLE app.t SET SCHEMA public'
    run -0 ddrun --all
    run -0 ddplan --coverage
    source_sql 'DROP TABLE t'
    run -2 ddrun --audit --record
    run -1 ddplan --coverage
}

@test "new rows on their way are held against the size of the table, and not of their part" {
    plain 'CREATE TABLE big (id int PRIMARY KEY, v int); INSERT INTO big SELECT i, i FROM generate_series(1, 6000) i' \
        '{table_name: big, data_diff: {grace: 1h, settle: 0}}'
    target_sql 'DELETE FROM big WHERE id > 5500'
    run -0 ddrun --audit --record --part-rows 2000
    target_sql 'DELETE FROM big WHERE id > 5300'
    run -1 ddrun --audit --record
}

@test "a config that now names an empty database closes the gate, with or without an import or a run" {
    plain 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1)' '{table_name: t, data_diff: {settle: 0}}'
    ddrun --all
    sed -i 's/user: postgres/user: app/' "$DD_CONFIG/target_dwh.yml"
    run -0 ddplan --coverage
    sed -i 's/tap-postgres/tap-postgress/' "$DD_CONFIG/tap_shop.yml"
    run -1 ddplan --coverage
    sed -i 's/tap-postgress/tap-postgres/' "$DD_CONFIG/tap_shop.yml"
    sed -i "s/user: app/user: postgres/; s/$TARGET_DB/postgres/" "$DD_CONFIG/target_dwh.yml"
    run -1 ddplan --coverage
    assert_contains "$output" 'now points the target at another database'
    ddconf | ddrecord import
    run -1 env -u DD_CONFIG ddplan --coverage
    run -2 ddrun --all
}

@test "a wrong new row is found though its stamp is a date, or a local time west of UTC" {
    local windows='frequency: "0 * * * *", window_start: -1h, timestamp_column: at, settle: 0, audit_frequency: "off"'
    plain "CREATE TABLE dated (id int PRIMARY KEY, at date); CREATE TABLE western (id int PRIMARY KEY, at timestamp);
        CREATE INDEX ON dated (at); CREATE INDEX ON western (at);
        INSERT INTO dated VALUES (1, '2020-01-01'); INSERT INTO western VALUES (1, '2020-01-01 04:50')" \
        "{table_name: dated, data_diff: {$windows}}, {table_name: western, data_diff: {$windows}}"
    run -0 ddrun --all --now "$(at 10)"
    target_sql 'DELETE FROM western' # the newest row has been seen, and is not read again
    source_sql "INSERT INTO dated VALUES (2, '2020-01-01'); INSERT INTO western VALUES (2, '2020-01-01 05:20')"
    run -1 ddrun --all --now "$(at 11)"
    assert_equal "$(ddplan --blocking | jq -r '"\(.source_table):\(.rows.missing)"' | xargs)" 'dated:1 western:1'
}

@test "a delete on its way is PENDING, pages nobody, and is proven once it has arrived" {
    plain 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT generate_series(1, 50)' \
        '{table_name: t, data_diff: {grace: 1h, settle: 0}}'
    source_sql 'DELETE FROM t WHERE id = 1'
    run -0 ddrun --all
    assert_equal "$output$(statuses) $(ddplan --all)" 'PENDING '
    run -1 ddplan --coverage
    target_sql 'DELETE FROM t WHERE id = 1' && source_sql 'DELETE FROM t WHERE id = 2'
    run -0 ddrun --all --now "$(date -ud '61 min' +%FT%TZ)"
    run -0 ddplan --coverage
    assert_equal "$(statuses) $(ledger 'SELECT proven_at = (SELECT min(as_of) FROM dd_runs) FROM dd_coverage_state')" 'PENDING PENDING t'
}

@test "a scheduled window costs at most 10 round trips to the backend, and a lost answer loses nothing" {
    plain "$(pg_orders orders)" '{table_name: orders, data_diff: {frequency: "0 * * * *", window_start: -1h, timestamp_column: updated_at}}'
    ddrun --all --now "$(at 01)"
    relay_start far backend
    DD_BACKEND=$(url far "$LEDGER" app)
    export DD_BACKEND
    run -0 ddrun --all --now "$(at 02)"
    trips=$(($(relay_count far trips) - $(relay_count far connections))) # nothing answers a goodbye
    ((trips <= 10)) || fail "$trips round trips"
    relay_cut_at far 'dd_claim(' 1 && relay_cut_at far 'dd_finish(' 1
    run -0 ddrun --all --now "$(at 03)"
    assert_equal "$(relay_count far cuts) $(statuses) $(watermark)" '2 PASS PASS PASS PASS 03 CONTIGUOUS'
}
