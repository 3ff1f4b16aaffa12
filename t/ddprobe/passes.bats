#!/usr/bin/env bats
# What a search costs when no index helps: passes over the table, by the server's count, and memory.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

ROWS=60000

setup_file() {
    servers_init
    pg_start pg "autovacuum = off" "max_parallel_workers_per_gather = 0"
    orders pg postgres orders "$ROWS"
}

setup() {
    SOURCE=$(url pg postgres) TARGET=$(url pg postgres)
    sql pg postgres 'DROP TABLE IF EXISTS t, u'
}

has_left() { [[ $(sql pg postgres 'SELECT count(*) FROM pg_stat_activity WHERE backend_xmin IS NULL AND client_port IS NOT NULL') == 0 ]]; }

rows_read() {
    wait_until 30 has_left
    sql pg postgres "SELECT max(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables WHERE relname IN ('t', 'u')"
}

# in_five_passes STATUS OPTION...
in_five_passes() {
    wait_until 30 has_left
    sql pg postgres 'SELECT FROM pg_stat_reset()'
    status=0
    probe "${@:2}" >"$BATS_TEST_TMPDIR/out" || status=$?
    output=$(tail -n 1 "$BATS_TEST_TMPDIR/out")
    assert_equal "$status" "$1"
    local rows
    rows=$(rows_read)
    ((rows >= ROWS && rows <= 5 * ROWS)) || fail "it read $rows rows"
}

@test "half of the rows missing, with no index on either side" {
    sql pg postgres 'CREATE TABLE t AS TABLE orders; CREATE TABLE u AS SELECT * FROM t WHERE id % 2 = 0; ANALYZE t, u'
    in_five_passes 1 --key id --timestamp ts --limit 0
    assert_equal "$(field result .rows.missing)" 30000
    in_five_passes 1 --key id,customer --checks row_count
    in_five_passes 1 --limit 0 --values
    assert_equal "$(field result .rows.missing)" 30000
}

@test "a window with a third of its rows in flight" {
    sql pg postgres "CREATE TABLE t AS TABLE orders; CREATE INDEX ON t (ts); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO u TABLE t; UPDATE t SET ts = now() WHERE id % 3 = 0; ANALYZE t, u"
    in_five_passes 0 --key id --timestamp ts --from 2026-01-01 --to 2026-01-02
    assert_equal "$(field result .rows.in_flight)" 20000
}

# peak_within MIB OPTION...: the sanitizers keep memory of their own.
peak_within() {
    [[ $DD_BUILD != */asan ]] || set -- 4096 "${@:2}"
    run -1 python3 -c 'import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
sys.exit(status)' ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u "${@:2}"
    ((output <= $1))
}

@test "drift in 300 columns stays within 64 MiB" {
    sql pg postgres "CREATE TABLE t AS SELECT id $(printf ', id c%d' {1..300}) FROM orders WHERE id <= 5000;
        ALTER TABLE t ADD PRIMARY KEY (id); CREATE TABLE u AS TABLE t; UPDATE u SET c9 = 0; ANALYZE t, u"
    peak_within 64 --limit 0 --values
}

@test "keyless rows of 3 MB stay within that and a few copies, and differ in their last byte" {
    sql pg postgres "CREATE TABLE t AS SELECT repeat('x', 3000000) || id AS body FROM orders WHERE id <= 9;
        CREATE TABLE u AS SELECT repeat('x', 3000000) || id % 9 AS body FROM orders WHERE id <= 9"
    peak_within 80 --limit 0 --values
    run -1 probe
    assert_equal "$(field result '.rows | [.missing, .extra]')" '[1,1]'
}
