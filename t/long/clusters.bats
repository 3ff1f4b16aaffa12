#!/usr/bin/env bats
# A member of a MySQL group is a stale source while it has a backlog.
load ../lib/common

setup_file() { servers_init; }

fill() {
    sql "$1" '' "CREATE DATABASE shop; CREATE TABLE shop.t (id int PRIMARY KEY); CREATE TABLE shop.u LIKE shop.t;
        CREATE USER reader@'127.0.0.1'; GRANT SELECT ON shop.* TO reader@'127.0.0.1'; CREATE TABLE shop.ready (id int PRIMARY KEY)"
    wait_until 60 sql "$2" shop 'SELECT * FROM ready' 2>/dev/null
}

# probe SERVER [USER]
probe() { ddprobe --source "$(url "$1" shop "${2:-}")" --target "$(url "$1" shop)" --table t --target-table u --settle 2s; }

# While the tables are locked for reading, the member receives changes and cannot apply them.
hold_back() {
    sql "$1" '' "$2; SELECT SLEEP(600)" >/dev/null 2>&1 3>&- &
    sleeper="SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT SLEEP%'"
    is_asleep() { [[ $(sql "$1" '' "$sleeper") ]]; }
    wait_until 60 is_asleep "$1"
}

has_backlog() { ! probe "$1" >/dev/null; }

@test "group replication" {
    need_tool mysql
    local ports=("$(free_port)" "$(free_port)") n
    for n in 0 1; do
        mysql_start "group$n" "server-id=$((n + 1))" log-bin=log gtid_mode=ON enforce_gtid_consistency=ON \
            performance_schema=on report_host=127.0.0.1 plugin_load_add=group_replication.so \
            loose-group_replication_{group_name=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa,start_on_boot=off} \
            loose-group_replication_{"local_address=127.0.0.1:${ports[n]}","group_seeds=127.0.0.1:${ports[0]}"} \
            loose-group_replication_{ip_allowlist=127.0.0.1,recovery_get_public_key=on}
        sql "group$n" '' "RESET BINARY LOGS AND GTIDS; SET GLOBAL group_replication_bootstrap_group = $((!n));
            START GROUP_REPLICATION USER = 'root', PASSWORD = ''"
    done
    fill group0 group1
    run -0 probe group1
    run -2 probe group1 reader
    assert_contains "$output" 'grant SELECT ON performance_schema'
    run -0 probe group0 reader

    hold_back group1 'LOCK TABLES shop.ready READ'
    sql group0 shop 'INSERT INTO ready VALUES (1); INSERT INTO t VALUES (1)'
    wait_until 60 has_backlog group1
    run -2 probe group1
    assert_contains "$output" 'is a standby that is behind'
}
