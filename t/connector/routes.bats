#!/usr/bin/env bats
# The ways to a source: through PgBouncer, and to a standby.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start plain
    sql plain '' "CREATE DATABASE shop"
    sql plain '' "CREATE DATABASE copy"
    orders plain shop t 2000
    orders plain copy u 2000
    # Tables of several chunks of pages. The first page has room, into which a row can move.
    for db in shop copy; do
        sql plain $db "CREATE TABLE keyless (n int $(printf ', c%d int' {1..60})) WITH (autovacuum_enabled = off);
            INSERT INTO keyless SELECT generate_series(1, 12000); DELETE FROM keyless WHERE n < 50; VACUUM ANALYZE keyless;
            CREATE TABLE scattered (LIKE keyless, PRIMARY KEY (n)) WITH (autovacuum_enabled = off);
            INSERT INTO scattered SELECT i * 7919 % 12000 FROM generate_series(1, 12000) i;
            DELETE FROM scattered WHERE ctid < '(0,50)'; VACUUM ANALYZE scattered"
    done
}

setup() { TARGET=$(url plain copy); }
teardown() { [[ -z ${bouncer:-} ]] || kill "$bouncer"; }

@test "through PgBouncer in transaction mode, leaving no setting behind" {
    port=$(free_port)
    printf '%s\n' '[databases]' "shop = host=127.0.0.1 port=$(server_port plain) user=postgres" '[pgbouncer]' \
        listen_addr=127.0.0.1 "listen_port=$port" unix_socket_dir= auth_type=any pool_mode=transaction \
        default_pool_size=1 "pidfile=$DD_SERVERS/plain/bouncer.pid" "logfile=$DD_SERVERS/plain/bouncer.log" >"$DD_SERVERS/plain/bouncer.ini"
    PATH=$PATH:/usr/sbin as_server_user pgbouncer -qd "$DD_SERVERS/plain/bouncer.ini" 3>&-
    wait_until 30 test -s "$DD_SERVERS/plain/bouncer.pid"
    bouncer=$(<"$DD_SERVERS/plain/bouncer.pid")
    SOURCE=postgres://postgres@127.0.0.1:$port/shop
    wait_until 30 "$(pg_bin)/pg_isready" -qd "$SOURCE"
    run -0 ddpreflight "$(definition)"
    run -0 probe -j2
    run -0 timeout 60 ddprobe --source "$SOURCE" --target "$TARGET" --table keyless --connections 4
    run -1 probe --rows --map amount=id --limit 1
    assert_equal "$("$(pg_bin)/psql" -XAt "$SOURCE" -c "SELECT current_setting('statement_timeout'),
        current_setting('row_security'), current_setting('transaction_read_only')")" '0|on|off'
}

@test "a role's own transaction_timeout yields to ours" {
    [[ -x $DD_TOOLS/postgres/bin/initdb || ${CI:-} == true ]] || skip 'needs a later PostgreSQL; see t/deps'
    later=$DD_TOOLS/postgres
    as_server_user test -x "$later/bin/initdb" || { cp -a "$later" "$DD_SERVERS/release" && later=$DD_SERVERS/release; }
    DD_PG_BIN=$later/bin DD_TEST_CACHE='' pg_start later
    orders later postgres t 2000
    sql later '' "CREATE ROLE hasty LOGIN; GRANT SELECT ON t TO hasty; ALTER ROLE hasty SET transaction_timeout = '1s'"
    SOURCE=$(url later postgres hasty)
    run -0 probe --retry 0 --source-where 'id > 1 OR pg_sleep(1.2) IS NOT NULL'
}

@test "on a hot standby, whatever isolation level is its default" {
    server_new standby postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -d "$(url plain postgres)" -D "$DD_SERVERS/standby/data"
    pg_configure standby
    server_up standby
    is_streaming() { [[ $(sql standby '' 'SELECT status FROM pg_stat_wal_receiver') == streaming ]]; }
    wait_until 60 is_streaming
    SOURCE=$(url standby shop)
    assert_equal "$(sql standby shop 'SELECT pg_is_in_recovery()')" t
    export PGOPTIONS='-c default_transaction_isolation=serializable'
    run -0 ddpreflight "$(definition)"
    run -0 probe
}

@test "a snapshot gives way to a standby's replay, and a row that then moves is still missed in the copy" {
    server_new replaying postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -d "$(url plain postgres)" -D "$DD_SERVERS/replaying/data"
    pg_configure replaying 'max_standby_streaming_delay = -1' 'log_statement = all'
    server_up replaying
    has_received() { [[ $(sql replaying shop "SELECT pg_last_wal_receive_lsn() >= '$1'") == t ]]; }
    looks() { grep -c 'age(xmin)' "$DD_SERVERS/replaying/log" || true; }
    # despite_cleanup STATUS SQL [TABLE]: the SQL is replayed only once the snapshot has gone.
    # Until then, reading is slow. The first chunk itself lets replay go on, so it has its snapshot.
    turn=0
    despite_cleanup() {
        ((++turn))
        sql replaying shop 'SELECT FROM pg_wal_replay_pause()'
        sql plain shop "UPDATE t SET id = id; VACUUM t; $2; UPDATE t SET amount = -$turn WHERE id = 1"
        wait_until 60 has_received "$(sql plain shop 'SELECT pg_current_wal_flush_lsn()')"
        DD_RETRY=1min run "-$1" ddprobe --source "$(url replaying shop)" --target "$TARGET" --table "${3:-keyless}" --strict --timeout 2s \
            --tolerate stale-source --source-where "(SELECT current_query() !~ 'ct[i]d' OR pg_wal_replay_resume() IS NOT NULL)
                AND (n % 100 > 0 OR (SELECT min(amount) FROM t) = -$turn OR pg_sleep(0.025) IS NOT NULL)"
    }
    despite_cleanup 0 ''
    (($(looks) > 0))
    sql plain copy 'DELETE FROM keyless WHERE n = 11500'
    despite_cleanup 1 'UPDATE keyless SET n = n WHERE n = 11500'
    assert_equal "$(field result '.results[1] | [.source, .target]')" '["11951","11950"]'

    # A key needs no snapshot, so the second try takes that.
    despite_cleanup 0 'UPDATE scattered SET n = n WHERE n = 11500 * 7919 % 12000' scattered
    grep -q 'FROM "scattered" WHERE .*"n" >= ' "$DD_SERVERS/replaying/log"
}
