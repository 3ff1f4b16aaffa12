#!/usr/bin/env bats
# A source that is a MariaDB or MySQL replica must not vouch for a window that it has not replayed.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/project
load ../lib/relay

# start_pair ENGINE [my.cnf line]...: the servers ENGINE and ENGINE-replica, with the role reader.
start_pair() {
    "$1_start" "$1" server-id=1 log-bin=log "${@:2}"
    "$1_start" "$1-replica" server-id=2 "${@:2}"
    if [[ $1 == mariadb ]]; then
        sql "$1-replica" '' "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(server_port "$1"), MASTER_USER = 'copier'"
    else
        sql "$1-replica" '' "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = $(server_port "$1"),
            SOURCE_USER = 'copier', GET_SOURCE_PUBLIC_KEY = 1"
    fi
    sql "$1" '' "CREATE USER copier@'127.0.0.1'; GRANT REPLICATION SLAVE ON *.* TO copier@'127.0.0.1'"
    admit_reader "$1"
}

setup_file() {
    servers_init && ledger_start && admit_reader backend
    start_pair mariadb
    [[ ! -d $DD_TOOLS/mysql ]] || start_pair mysql gtid_mode=OFF
}

on_replica() { sql "$SOURCE_SERVER-replica" '' "$1"; }
has_rows() { [[ $(on_replica "SELECT COUNT(*) FROM $SOURCE_DB.orders" 2>&1) == "$1" ]]; }
grant() { source_sql "GRANT $1 ON *.* TO reader@'127.0.0.1'"; }

# follow ENGINE [alone]: the tap reads the replica, and names its primary unless it is alone.
follow() {
    SOURCE_SERVER=$1
    on_replica 'START REPLICA'
    project_new
    source_sql "REVOKE ALL, GRANT OPTION FROM reader@'127.0.0.1'"
    grant SELECT
    local port
    port=$(server_port "$1-replica")
    if [[ ${2:-} == alone ]]; then
        sed -i "/^db_conn/s/port: [0-9]*/port: $port/" "$DD_CONFIG/tap_shop.yml"
    else
        sed -i "s/^db_conn: {/&replica_host: 127.0.0.1, replica_port: $port, /" "$DD_CONFIG/tap_shop.yml"
    fi
    ddconf | ddrecord import >/dev/null
    catch_up
}

# Leaves orders for the first four hours only, once all that came before has been replayed.
catch_up() {
    source_sql 'DELETE FROM orders WHERE id > 12'
    target_sql 'DELETE FROM copied_orders WHERE id > 12'
    wait_until 30 has_rows 12
}

# The copy lacks the new order too, so that the replica agrees with it.
stop_and_write() {
    on_replica 'STOP REPLICA'
    source_sql "INSERT INTO orders VALUES (99, 1, 'new', '2020-01-01 05:30')"
}

assert_stays_due() {
    run_safely -2 ddrun --all --now "$(at "$1")"
    assert_contains "$stderr" 'is a standby that is behind'
    assert_equal "$(grep -c '^data-diff ERROR' <<<"$output") $(watermark)" "1 $2 CONTIGUOUS"
}

@test "MariaDB: with SELECT alone, the primary's position tells an idle primary from a stopped replica" {
    follow mariadb
    run_safely -0 ddrun --all --now "$(at 05)"
    assert_equal "$(watermark)" '05 CONTIGUOUS'
    stop_and_write
    assert_stays_due 07 05
    on_replica 'START REPLICA'
    wait_until 30 has_rows 13
    run_safely -1 ddrun --all --now "$(at 07)"
}

@test "MariaDB: a stopped replica vouches only for windows that end before its newest row" {
    follow mariadb alone
    on_replica "INSERT INTO $SOURCE_DB.orders VALUES (98, 1, 'future', '2999-01-01')"
    source_sql "GRANT REPLICA MONITOR ON *.* TO reader@'127.0.0.1'; INSERT INTO orders VALUES (97, 1, '', '2019-01-01')"
    target_sql "INSERT INTO copied_orders VALUES (97, 1, '', '2019-01-01')"
    wait_until 30 has_rows 14
    stop_and_write
    assert_stays_due 07 03

    # Stamps in a local time east of UTC would make it seem fresh for hours.
    on_replica "INSERT INTO $SOURCE_DB.orders VALUES (95, 1, '', UTC_TIMESTAMP()), (96, 1, '', UTC_TIMESTAMP() + INTERVAL 1 HOUR)"
    assert_stays_due 07 03
}

@test "MariaDB: a role that cannot tell gets an error that names the grant, unless a later row shows it" {
    follow mariadb alone
    run_safely -0 ddrun --all --now "$(at 03)"
    for _ in running stopped; do
        run_safely -2 ddrun --all --now "$(at 05)"
        assert_contains "$stderr" 'grant REPLICA MONITOR'
        assert_equal "$(watermark)" '03 CONTIGUOUS'
        on_replica 'STOP REPLICA'
    done
}

@test "MariaDB: a primary that is merely read-only is no replica" {
    follow mariadb
    source_sql 'SET GLOBAL read_only = 1'
    run ddprobe --source "$(url mariadb "$SOURCE_DB" "reader:$CANARY")" --target "$(url mariadb-replica "$SOURCE_DB")" --table orders
    source_sql 'SET GLOBAL read_only = 0'
    assert_equal "$status" 0
}

@test "MariaDB: a row on its way to a delayed replica is waited for, and one that is lost is not" {
    follow mariadb
    on_replica 'STOP REPLICA; CHANGE MASTER TO MASTER_DELAY = 3; START REPLICA'
    source_sql "INSERT INTO orders VALUES (99, 1, 'new', '2020-01-01 05:30')"
    pair=(--source "$(url mariadb "$SOURCE_DB" "reader:$CANARY")" --target "$(url mariadb-replica "$SOURCE_DB" "reader:$CANARY")")
    run -0 ddprobe "${pair[@]}" --table orders
    on_replica "STOP REPLICA; CHANGE MASTER TO MASTER_DELAY = 0; START REPLICA; DELETE FROM $SOURCE_DB.orders WHERE id = 99"
    run -1 ddprobe "${pair[@]}" --table orders
    refute_contains "$output" --settle
}

@test "MySQL: a replica is held against its primary's log, or the error names the grant" {
    need_tool mysql
    maria_orders() {
        echo "CREATE TABLE orders (id int PRIMARY KEY, amount decimal(10,2), status text, updated_at datetime, KEY (updated_at));
            INSERT INTO orders WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 150)
            SELECT n, n * 1.25, 'paid', '2020-01-01' + INTERVAL n * 20 - 10 MINUTE FROM s;"
    }
    follow mysql
    on_replica 'SET GLOBAL read_only = 1'
    run_safely -2 ddrun --all --now "$(at 04)"
    assert_contains "$stderr" 'grant REPLICATION CLIENT'
    grant 'REPLICATION CLIENT'
    source_sql "INSERT INTO orders VALUES (97, 1, '', '2019-01-01')"
    wait_until 30 has_rows 13
    run_safely -0 ddrun --all --now "$(at 05)"
    assert_equal "$(watermark)" '05 CONTIGUOUS'
    stop_and_write
    assert_stays_due 07 05

    # A proxy announces a version of its own, whose statements the server no longer knows.
    relay_start proxy mysql-replica --announce 8.0.11
    run -2 ddprobe --source "$(url proxy "$SOURCE_DB")" --target "$(url mysql "$SOURCE_DB")" --table orders
    assert_contains "$(field result .reason)" 'it has stopped'
}
