#!/usr/bin/env bats
# bats file_tags=slow
# No PASS over a fault and no FAIL without one, on logical replication under constant writes.

load ../lib/common
load ../lib/churn

is_streaming() { [[ $(sql replica shop "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel") == t ]]; }
apply_worker() { sql replica shop 'SELECT pid FROM pg_stat_subscription WHERE relid IS NULL'; }

setup_file() {
    servers_init
    pg_start source "wal_level = logical"
    pg_start replica "wal_retrieve_retry_interval = 50ms"
    for server in source replica; do
        sql "$server" '' 'CREATE DATABASE shop'
        sql "$server" shop "$(churn_tables timestamptz) ALTER TABLE keyless REPLICA IDENTITY FULL"
    done
    sql source shop "$(churn_rows) CREATE PUBLICATION everything FOR ALL TABLES; ANALYZE"
    sql replica shop "CREATE SUBSCRIPTION shop CONNECTION '$(url source shop)' PUBLICATION everything"
    wait_until 60 is_streaming
    sql replica shop "$(churn_damage) ANALYZE;
        CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER frozen BEFORE UPDATE ON keyed FOR EACH ROW WHEN (OLD.lane = 5) EXECUTE FUNCTION nothing();
        CREATE FUNCTION negate() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = -NEW.v; RETURN NEW; END';
        CREATE TRIGGER negated BEFORE UPDATE ON keyed FOR EACH ROW WHEN (OLD.lane = 7) EXECUTE FUNCTION negate();
        ALTER TABLE keyed ENABLE ALWAYS TRIGGER frozen, ENABLE ALWAYS TRIGGER negated;
        UPDATE keyless SET v = -1 WHERE lane IN (5, 7)"
    churn_write 'now()' pg_sleep
    wait_until 60 churn_has_begun
}

@test "a current replica" { churn_check current; }

# PostgreSQL has no setting for it, so the worker is held back for a second at a time.
@test "a delayed replica" {
    worker=$(apply_worker)
    while [[ ! -e $BATS_TEST_TMPDIR/done ]]; do
        kill -STOP "$worker" && sleep 1 && kill -CONT "$worker" && sleep 0.3
    done 3>&- &
    holder=$!
    run churn_check delayed
    touch "$BATS_TEST_TMPDIR/done"
    wait "$holder"
    assert_equal "$status" 0
}

@test "a stopped replica" {
    sql replica shop 'ALTER SUBSCRIPTION shop DISABLE'
    wait_until 60 churn_is_behind 50
    churn_check stopped
}
