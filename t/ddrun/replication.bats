#!/usr/bin/env bats
# bats file_tags=slow
# The gate on real logical replication under write load, with the starter config's settings scaled down.
#
# Cron fires at most once a minute. So where slots matter, the source stamps its rows by a clock
# that starts in the past and that the test moves on a minute at a time. Audits use the real clock.
# shellcheck disable=SC2154,SC2034 # the libraries set $stderr, and read $SOURCE_SERVER
load ../lib/common
load ../lib/alerts
load ../lib/project

setup_file() {
    servers_init && ledger_start 'wal_retrieve_retry_interval = 50ms' && admit_reader backend
    pg_start source 'wal_level = logical' && admit_reader source
    mock_start
}

teardown_file() { mock_stop && servers_stop; }

# Orders are inserted and deleted. Every balance and every plan is updated all the time, and plans have no timestamp.
setup() {
    local tables='CREATE TABLE orders (id int PRIMARY KEY, v int, ts timestamptz); CREATE INDEX ON orders (ts);
        CREATE TABLE balances (LIKE orders INCLUDING ALL); CREATE TABLE plans (id int PRIMARY KEY, v int);'
    SOURCE_SERVER=source SOURCE_DB=$(new_database source) TARGET_DB=$(new_database backend)
    source_sql "$tables CREATE SEQUENCE writes; CREATE TABLE clock AS SELECT interval '0' AS behind;
        CREATE FUNCTION clock() RETURNS timestamptz LANGUAGE sql AS 'SELECT clock_timestamp() - behind FROM clock';
        INSERT INTO orders SELECT -n, 0, '2019-01-01' FROM generate_series(1, 9000) n;
        INSERT INTO balances SELECT n, 0, '2019-01-01' FROM generate_series(1, 10) n;
        INSERT INTO plans SELECT n, 0 FROM generate_series(0, 10) n;
        CREATE PUBLICATION everything FOR TABLE orders, balances, plans"
    target_sql "$tables CREATE SUBSCRIPTION $TARGET_DB CONNECTION 'host=$DD_SERVERS/source port=$(server_port source)
        dbname=$SOURCE_DB user=postgres' PUBLICATION everything"
    wait_until 60 is_streaming
    mock_use
    ledger_new
    unset DD_BACKEND
}

teardown() {
    source_sql "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '$SOURCE_DB' AND application_name = 'psql' AND pid <> pg_backend_pid()"
    target_sql "DROP SUBSCRIPTION $TARGET_DB"
}

keep_writing() {
    source_sql "DO 'BEGIN LOOP
        INSERT INTO orders VALUES (nextval(''writes''), 0, clock());
        DELETE FROM orders WHERE id = -10 - currval(''writes'');
        UPDATE balances SET v = v + 1, ts = clock();
        UPDATE plans SET v = currval(''writes'') WHERE id > 0;
        COMMIT; PERFORM pg_sleep(0.05);
    END LOOP; END'" >/dev/null 2>&1 3>&- &
}

# project DEFAULTS WINDOW: each is the inside of a YAML map.
project() {
    export DD_CONFIG=$BATS_TEST_TMPDIR/conf
    mkdir "$DD_CONFIG"
    cat >"$DD_CONFIG/config.yml" <<END
backend_db: {$(connection backend "$LEDGER" app), ddl_user: owner, ddl_password: ddl-$CANARY}
alert_handlers: {group: check, webhook: {url: '$base/webhook/well/'}}
END
    echo "{id: dwh, type: target-postgres, db_conn: {$(connection backend "$TARGET_DB" reader)}}" >"$DD_CONFIG/target_dwh.yml"
    cat >"$DD_CONFIG/tap_shop.yml" <<END
id: shop
type: tap-postgres
target: dwh
db_conn: {$(connection source "$SOURCE_DB" reader)}
data_diff_defaults: {checks: [row_count, row_checksum], key_column: id, compare_columns: [v],
                     audit_frequency: "0 0 1 1 *", retry_failed: 1h, $1}
schemas:
  - source_schema: public
    target_schema: public
    tables:
      - {table_name: orders, data_diff: {timestamp_column: ts, frequency: "* * * * *", $2}}
      - {table_name: balances, data_diff: {timestamp_column: ts, frequency: "* * * * *", $2}}
      - {table_name: plans, data_diff: {compare_columns: [v]}}
END
    ddconf | ddrecord import >/dev/null
}

is_streaming() { [[ $(target_sql "SELECT count(*) FROM pg_subscription_rel WHERE srsubstate = 'r'") == 3 ]]; }
is_paused() { [[ -z $(target_sql "SELECT pid FROM pg_stat_subscription WHERE subname = '$TARGET_DB'") ]]; }
pause() { target_sql "ALTER SUBSCRIPTION $TARGET_DB DISABLE" && wait_until 60 is_paused && paused=1; }
resume() { target_sql "ALTER SUBSCRIPTION $TARGET_DB ENABLE" && paused=''; }
has_order() { [[ $("$1_sql" "SELECT max(id) >= $2 FROM orders") == t ]]; }

# Waits for a write that began after this call, and unless replication is paused, for its copy.
await_write() {
    local next
    next=$(source_sql 'SELECT last_value + 2 FROM writes')
    wait_until 60 has_order "$([[ ${paused:-} ]] && echo source || echo target)" "$next"
}

# Moves the source's clock on to the next minute, and runs what is due by then.
tick() {
    minute=$((${minute:-0} + 1))
    printf -v now '2020-01-01T00:%02d:00Z' "$minute"
    source_sql "UPDATE clock SET behind = clock_timestamp() - '$now'"
    await_write
    ddrun --all --now "$now" >>"$BATS_TEST_TMPDIR/printed" || (($? == 1))
}

tick_until_open() {
    for _ in {1..6}; do
        tick
        ! gates >/dev/null || return 0
    done
    fail "$(gates --format text)"
}

gates() { ddplan --coverage ${now:+--now "$now"} "$@"; }
closed() { gates | jq -r 'select(.ok | not) | .check | sub(".*/"; "")' | xargs; }
pages() { sent webhook '.body | select(.status != "PASS") | .check | sub(".*/"; "")' | sort -u | xargs; }

@test "a short pause pages nobody; a long one says that the copy is behind; both heal by themselves" {
    project 'confirm_after: 2min' 'window_start: -2min, window_end: -1min'
    source_sql "UPDATE clock SET behind = now() - '2020-01-01 00:00Z'"
    keep_writing
    tick_until_open

    pause
    tick && tick && tick
    assert_equal "$(closed)" 'balances orders'
    resume
    tick_until_open
    assert_contains "$(<"$BATS_TEST_TMPDIR/printed")" unconfirmed
    assert_equal "$(counts)" '0 0 0'

    pause
    tick && tick && tick && tick && tick
    assert_equal "$(closed), $(pages)" 'balances orders, balances orders'
    assert_equal "$(sent webhook .body.reason | grep -v '^the copy is [0-9a-z]* behind')" ''
    resume
    tick_until_open
    assert_equal "$(sent webhook '.body | select(.status == "PASS") | .check | sub(".*/"; "")' | sort -u | xargs)" 'balances orders'
    assert_equal "$(ledger "SELECT count(*) FROM dd_runs WHERE trigger IN ('MANUAL', 'REMEDIATION')")" 0
}

# Runs what is due, and says whether every FAIL has had its confirmation.
all_confirmed() {
    ddrun --all >/dev/null || (($? == 1))
    [[ $(ledger 'SELECT count(*) FROM dd_effective_attempts WHERE unconfirmed_run_id IS NOT NULL') == 0 ]]
}

audit_now() {
    await_write
    ddrun --audit --record >/dev/null || (($? == 1))
    wait_until 60 all_confirmed
}

# named TABLE PATTERN: the rows behind its latest audit. The pattern leaves out those that are on their way.
named() {
    ddplan --inspect "$(ddplan --coverage --check "$1" | jq -r .audit_run_id)" | ddprobe --rows |
        jq -r 'select(.kind == "row") | "\(.diff) \(.key[0])"' | grep -E "$2" | sort | xargs
}

@test "a lost delete, a late commit, a lost hot row and a lost update each close the gate, and are named" {
    project 'confirm_after: 1s' 'window_start: -63s, window_end: -3s'
    keep_writing
    await_write
    wait_until 60 all_confirmed
    assert_equal "$(closed)$(counts)" '0 0 0'

    # Triggers make the copy lose those changes. Replication itself skips the updates of a row that it lacks.
    target_sql "CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER lose_delete BEFORE DELETE ON orders FOR EACH ROW WHEN (OLD.id = -1) EXECUTE FUNCTION lose();
        CREATE TRIGGER lose_insert BEFORE INSERT ON orders FOR EACH ROW WHEN (NEW.id = 0) EXECUTE FUNCTION lose();
        CREATE TRIGGER lose_update BEFORE UPDATE ON plans FOR EACH ROW WHEN (OLD.id = 0) EXECUTE FUNCTION lose();
        ALTER TABLE orders ENABLE REPLICA TRIGGER lose_delete, ENABLE REPLICA TRIGGER lose_insert;
        ALTER TABLE plans ENABLE REPLICA TRIGGER lose_update;
        DELETE FROM balances WHERE id = 7"
    source_sql "DELETE FROM orders WHERE id = -1; INSERT INTO orders VALUES (0, 0, now() - interval '10 min');
        UPDATE plans SET v = 1 WHERE id = 0"
    audit_now
    sleep 3 # the allowance for lag, which the hot row must outlast
    audit_now

    assert_equal "$(closed), $(pages)" 'balances orders plans, balances orders plans'
    assert_equal "$(named orders ' (-1|0)$'), $(named balances ' 7$'), $(named plans ' 0$')" \
        'extra -1 missing 0, missing 7, changed 0'
    assert_contains "$(sent webhook .body.reason)" 'the copy is stuck: 1 row has not moved'
}
