#!/usr/bin/env bats
# With no option, every pgbench table passes under logical replication at 200 transactions a second.
# DD_PGBENCH_RUNS sets the runs of each table at each lag.
load ../lib/common
load ../lib/relay

TABLES=(pgbench_{branches,tellers,accounts,history})

is_streaming() { [[ $(sql replica shop "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel") == t ]]; }
pgbench() { "$(pg_bin)/pgbench" "$@" >/dev/null 2>&1 3>&-; }

setup_file() {
    servers_init
    pg_start source 'wal_level = logical'
    pg_start replica 'wal_retrieve_retry_interval = 50ms'
    relay_start far source --delay 0.5 # half of it each way
    sql source '' 'CREATE DATABASE shop'
    sql replica '' 'CREATE DATABASE shop'
    pgbench -i "$(url source shop)"
    pgbench -i -I dtp "$(url replica shop)"
    sql source shop 'CREATE PUBLICATION everything FOR ALL TABLES'
    sql replica shop "CREATE SUBSCRIPTION shop CONNECTION '$(url source shop)' PUBLICATION everything"
    wait_until 60 is_streaming
    pgbench -n -c 2 -R 200 -T 3600 "$(url source shop)" &
}

all_pass() {
    local table run
    for table in "${TABLES[@]}"; do
        for ((run = 0; run < ${DD_PGBENCH_RUNS:-5}; run++)); do
            run -0 ddprobe --source "$(url source shop)" --target "$(url replica shop)" --table "$table"
        done
    done
}

@test "with next to no lag" { all_pass; }

@test "with 250 ms of lag" {
    sql replica shop "ALTER SUBSCRIPTION shop CONNECTION '$(url far shop)'"
    has_lag() { (($(relay_count far connections))); }
    wait_until 60 has_lag
    all_pass
    run -1 ddprobe --source "$(url source shop)" --target "$(url replica shop)" --table pgbench_branches --settle 0
}
