# For suites that run the whole pipeline: a project with real servers, whose every password is the
# canary. Source and target live on the servers $SOURCE_SERVER and $TARGET_SERVER.
# shellcheck disable=SC2154,SC2034 # $output and $status are shared with bats
# shellcheck source=t/lib/ledger.bash
source "$(dirname "${BASH_SOURCE[0]}")/ledger.bash"

: "${SOURCE_SERVER:=backend}" "${TARGET_SERVER:=backend}"

# admit_reader SERVER: adds the role reader, and makes all but the superuser give their passwords.
admit_reader() {
    if [[ $(server_engine "$1") == postgres ]]; then
        printf '%s\n' 'local all all trust' 'host all all 127.0.0.1/32 md5' >"$DD_SERVERS/$1/data/pg_hba.conf"
        sql "$1" '' "SET password_encryption = md5; CREATE ROLE reader LOGIN PASSWORD '$CANARY' IN ROLE pg_read_all_data;
            SELECT FROM pg_reload_conf()"
    else
        sql "$1" '' "CREATE USER reader@'127.0.0.1' IDENTIFIED BY '$CANARY'; GRANT SELECT ON *.* TO reader@'127.0.0.1'"
    fi
}

source_sql() { sql "$SOURCE_SERVER" "$SOURCE_DB" "$@"; }
target_sql() { sql "$TARGET_SERVER" "$TARGET_DB" "$@"; }

# Order n is stamped n * 20 - 10 minutes into 2020, so hour h holds orders 3h + 1 to 3h + 3.
pg_orders() {
    echo "CREATE TABLE $1 (id integer PRIMARY KEY, amount numeric(10,2), status text, updated_at timestamp);
        CREATE INDEX ON $1 (updated_at);
        INSERT INTO $1 SELECT n, n * 1.25, 'paid', timestamp '2020-01-01' + (n * 20 - 10) * interval '1 min'
        FROM generate_series(1, ${ORDERS:-150}) n; ANALYZE $1;"
}

maria_orders() {
    echo "CREATE TABLE orders (id int PRIMARY KEY, amount decimal(10,2), status text, updated_at datetime, KEY (updated_at));
        INSERT INTO orders SELECT seq, seq * 1.25, 'paid', '2020-01-01' + INTERVAL seq * 20 - 10 MINUTE FROM seq_1_to_150;"
}

# The target's orders is a view of copied_orders that logs each scan, and can be slowed or held.
create_tables() {
    SOURCE_DB=shop$SRANDOM TARGET_DB=dwh$SRANDOM
    sql "$TARGET_SERVER" '' "CREATE DATABASE $TARGET_DB STRATEGY file_copy"
    target_sql "$(pg_orders copied_orders)
        CREATE TABLE pace AS SELECT 0.0 AS seconds;
        CREATE UNLOGGED TABLE hold (); -- a crash empties it
        CREATE FUNCTION nap() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN
            RAISE LOG ''scan of $TARGET_DB'';
            PERFORM pg_sleep(seconds) FROM public.pace;
            WHILE EXISTS (TABLE public.hold) LOOP PERFORM pg_sleep(0.05); END LOOP;
            RETURN true;
        END';
        CREATE VIEW orders AS SELECT * FROM copied_orders WHERE (SELECT nap())"
    if [[ $(server_engine "$SOURCE_SERVER") == postgres ]]; then
        sql "$SOURCE_SERVER" '' "CREATE DATABASE $SOURCE_DB STRATEGY file_copy"
        source_sql "$(pg_orders orders)"
    else
        sql "$SOURCE_SERVER" '' "CREATE DATABASE $SOURCE_DB"
        source_sql "$(maria_orders)"
    fi
}

connection() { echo "host: 127.0.0.1, port: $(server_port "$1"), dbname: $2, user: $3, password: $CANARY"; }

# write_tap TABLE...: each is compared with the target's orders.
write_tap() {
    local table type=postgres schema=public
    [[ $(server_engine "$SOURCE_SERVER") == postgres ]] || type=mysql schema=$SOURCE_DB
    cat >"$DD_CONFIG/tap_shop.yml" <<END
id: shop
type: tap-$type
target: dwh
db_conn: {$(connection "$SOURCE_SERVER" "$SOURCE_DB" reader)}
data_diff_defaults:
  frequency: "0 * * * *"
  window_start: -1h
  audit_frequency: "off"
  retry_failed: 0
  checks: [schema_compatibility, row_count, min_key, row_checksum]
  key_column: id
  timestamp_column: updated_at
  compare_columns: [amount, status]
schemas:
  - source_schema: $schema
    target_schema: public
    tables:
$(for table; do echo "      - {table_name: $table, data_diff: {target_table: orders}}"; done)
END
}

# project_new [TABLE...]: imported, with the slot at 01:00 verified. The tables are more like orders.
project_new() {
    local table
    ledger_new migrated
    unset DD_BACKEND
    create_tables
    export DD_CONFIG=$BATS_TEST_TMPDIR/conf
    mkdir "$DD_CONFIG"
    echo "backend_db: {$(connection backend "$LEDGER" app), ddl_user: owner, ddl_password: ddl-$CANARY}" >"$DD_CONFIG/config.yml"
    echo "{id: dwh, type: target-postgres, db_conn: {$(connection "$TARGET_SERVER" "$TARGET_DB" reader)}}" >"$DD_CONFIG/target_dwh.yml"
    (($# == 0)) || for table; do pg_orders "$table"; done | source_sql
    write_tap orders "$@"
    ddconf | ddrecord import >/dev/null
    ddrun --all --now "$(at 01)"
}

pace() { target_sql "UPDATE pace SET seconds = $1"; }
hold() { target_sql 'INSERT INTO hold DEFAULT VALUES'; }
release() { target_sql 'DELETE FROM hold'; }
scans() { grep -c "LOG:  scan of $TARGET_DB" "$DD_SERVERS/$TARGET_SERVER/log"; }
statuses() { ledger 'SELECT status FROM dd_runs ORDER BY scheduled_for, attempt' | xargs; }

# queries_running COUNT: whether that many of the reader's queries are held up on the target.
queries_running() {
    [[ $(target_sql "SELECT count(*) FROM pg_stat_activity WHERE datname = '$TARGET_DB' AND wait_event = 'PgSleep'") == "$1" ]]
}

# As bats's run, but no password may show. Alerts are in $output, diagnostics in $stderr.
run_safely() {
    run --separate-stderr "$@"
    refute_contains "$output$stderr" "$CANARY"
}

# launch COMMAND...: in the background, in a session of its own whose id is $SESSION.
launch() {
    setsid env --default-signal=INT "$@" >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" </dev/null 3>&- &
    SESSION=$!
}

session_ended() { ! pgrep -s "$SESSION" -r D,R,S,T >/dev/null; }

# Waits for all that was launched to end, and sets what run_safely does.
land() {
    timeout 60 tail -s 0.05 --pid="$SESSION" -f /dev/null # cheaper than polling under bats
    wait_until 60 session_ended
    status=0
    wait "$SESSION" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/out") stderr=$(<"$BATS_TEST_TMPDIR/err")
    refute_contains "$output$stderr" "$CANARY"
}

alerts() { grep -c '^data-diff ' <<<"$output" || true; }

# converge HOUR: later invocations verify everything up to then.
converge() {
    pace 0 && release
    ddrun --all --now "$(at "$1")" --stale-after 0 || true
    run_safely -0 ddrun --all --now "$(at "$1")"
    assert_equal "$(watermark)" "$1 CONTIGUOUS"
    refute_contains "$(ledger_dump)" "$CANARY"
}
