#!/usr/bin/env bats
# bats file_tags=slow
# No PASS over a fault and no FAIL without one, on a MariaDB replica under constant writes.

load ../lib/common
load ../lib/churn

has_rows() { [[ $(sql replica shop 'SELECT count(*) FROM keyless' 2>/dev/null) == 1500 ]]; }

# The replica skips the changes to rows that it lacks, as logical replication does.
setup_file() {
    servers_init
    mariadb_start source server-id=1 log-bin=log binlog-format=row
    mariadb_start replica server-id=2 slave-exec-mode=idempotent slave-run-triggers-for-rbr=yes
    sql replica '' "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(server_port source), MASTER_USER = 'root',
        MASTER_LOG_FILE = '$(sql source '' 'SHOW MASTER STATUS' | cut -f1)', MASTER_LOG_POS = 4; START SLAVE"
    sql source '' 'CREATE DATABASE shop'
    sql source shop "$(churn_tables 'datetime(6)') $(churn_rows) ANALYZE TABLE keyed, keyless" >/dev/null
    wait_until 60 has_rows
    sql replica shop "$(churn_damage) UPDATE keyless SET v = -1 WHERE lane IN (5, 7);
        CREATE TRIGGER frozen BEFORE UPDATE ON keyed FOR EACH ROW
            SET NEW.v = CASE OLD.lane WHEN 5 THEN OLD.v WHEN 7 THEN -NEW.v ELSE NEW.v END, NEW.ts = IF(OLD.lane = 5, OLD.ts, NEW.ts)"
    churn_write 'now(6)' sleep
    wait_until 60 churn_has_begun
}

@test "a current replica" { churn_check current; }

@test "a delayed replica" {
    sql replica '' 'STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 1; START SLAVE'
    wait_until 60 churn_is_behind 3
    churn_check delayed
}

@test "a stopped replica" {
    sql replica '' 'STOP SLAVE'
    wait_until 60 churn_is_behind 50
    churn_check stopped
}

@test "as the source, a replica is excused the rows that are stamped after what it has replayed" {
    sql replica '' 'STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 3600; START SLAVE'
    backwards=(--source "$(url replica shop)" --target "$(url source shop)" --table keyed --where 'id = 3000'
        --timestamp ts --from 2025-01-01 --to 2025-01-02)
    sql source shop 'UPDATE keyed SET v = 1, ts = now(6) WHERE id = 3000'
    run -0 ddprobe "${backwards[@]}"
    assert_equal "$(field result .rows.in_flight)" 1
    sql source shop "UPDATE keyed SET ts = '2025-06-01' WHERE id = 3000"
    run -1 ddprobe "${backwards[@]}"
}
