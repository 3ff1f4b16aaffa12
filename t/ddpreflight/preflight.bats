#!/usr/bin/env bats
# ddpreflight on PostgreSQL, MariaDB and MySQL.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders
load ../lib/pairs

setup_file() { start_sql_servers; }

# on SERVER [SQL]: a table t of 500 rows, and then the SQL.
on() {
    server=$1 db=$(new_database "$1")
    SOURCE=$(url "$server" "$db")
    sql "$server" "$db" "CREATE TABLE t (id int PRIMARY KEY, note varchar(40), ts timestamp NULL);
        INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
        SELECT i, 'n', timestamp '2026-01-01 00:00:00' FROM n"
    [[ $server != pg ]] || sql pg "$db" "ALTER DATABASE $db SET TimeZone = UTC"
    change "${2:-SELECT 1}"
}

change() {
    local analyze='ANALYZE TABLE t'
    [[ $server != pg ]] || analyze='ANALYZE t'
    sql "$server" "$db" "$1; $analyze" >/dev/null
}

preflight() { ddpreflight --row-limit 100 "$(definition "${1:-.}")"; }

passes_with_index() {
    run -0 preflight
    assert_equal "$(field definition '.preflight | [.status, .has_leading_index]')" '["PASS",true]'
}

# blocked_naming PROBLEM [FILTER]: the index i is kept as evidence and named as unusable.
blocked_naming() {
    run -2 preflight "${2:-.}"
    assert_equal "$(field result '[.status, .preflight.status, .preflight.has_leading_index]')" \
        '["ERROR","BLOCKED",false]'
    assert_contains "$(field result .reason)" "i ($1)"
    assert_equal "$(field result '.preflight.indexes[] | select(.name == "i") | .usable')" false
}

@test "a small table without an index passes with a finding" {
    for server in pg maria; do
        on "$server"
        run -0 ddpreflight "$(definition '.kind = "job" | .mine = 1')"
        assert_equal "$(field job '[.mine, (.preflight | .status, .table_rows, .row_limit, .has_leading_index)]')" \
            '[1,"PASS",500,100000,false]'
        assert_contains "$(field job '.preflight.findings[0]')" 'no usable index'
    done
}

@test "the index is advised before the table is blocked for want of it" {
    on pg
    job='.kind = "job" | .run_id = "2bd3e725-38fc-48c1-b565-b4f20e5bc7dd" | .config_hash = "x" | .trigger = "SCHEDULED" |
        .scheduled_for = "2026-01-02" | .window_end = "2026-01-02" | .attempt = 1'
    advice() { { ddpreflight --row-limit "$1" "$(definition "${2:-.}")" >/dev/null; } 2>&1; }
    assert_contains "$(advice 100000)" 'will be blocked once the table passes 100000 rows; add an index with: CREATE INDEX'
    assert_equal "$(advice 1000 "$job")" ''
    assert_contains "$(advice 999 "$job")" 'CREATE INDEX'
    change 'CREATE INDEX ON t (ts)'
    assert_equal "$(advice 999 "$job")" ''
}

@test "a date for a timestamp draws a finding, unless windows wait for its day to end" {
    on pg 'ALTER TABLE t ALTER ts TYPE date; CREATE INDEX ON t (ts)'
    schedule='.frequency = "0 * * * *" | .window_start_seconds = 172800 | .window_end_seconds'
    run -0 preflight "$schedule = 86399"
    assert_contains "$(field definition '.preflight.findings[]')" 'ts is a date'
    run -0 preflight "$schedule = 86400"
    assert_equal "$(field definition .preflight.findings)" '[]'
}

@test "a large one is blocked, and the advised statement unblocks it" {
    need_tool mysql
    for server in pg maria my; do
        on "$server" "CREATE INDEX second ON t (id, ts)"
        run -2 preflight
        advice=$(field result '.reason | sub(".*add the index with: "; "")')
        [[ $advice == *CONCURRENTLY* || $advice == *LOCK=NONE* ]]
        change "$advice"
        passes_with_index
    done
}

@test "a large table whose key has no index passes with a finding" {
    on pg "CREATE INDEX ON t (ts)"
    run -0 preflight
    assert_equal "$(field definition .preflight.findings)" '[]'
    run -0 preflight '.key_columns = ["note"]'
    assert_contains "$(field definition '.preflight.findings[]')" 'no usable index leads with the key'
}

@test "the limit is the last size that passes, from the definition or the flag" {
    on pg
    run -0 ddpreflight "$(definition '.row_limit = 500')"
    run -2 ddpreflight "$(definition '.row_limit = 499')"
    run -0 ddpreflight --row-limit 500 "$(definition '.row_limit = 499 | .run_id = "r" | .window_end = "2026-01-01"')"
    assert_equal "$(field definition '[.row_limit, .preflight.row_limit, .run_id]')" '[499,500,"r"]'
}

@test "PostgreSQL: partial, expression, hash and BRIN indexes are unusable" {
    on pg "CREATE INDEX i ON t (ts) WHERE id > 5" && blocked_naming partial
    change "DROP INDEX i; CREATE INDEX i ON t (date_trunc('day', ts))" && blocked_naming expression
    change "DROP INDEX i; CREATE INDEX i ON t USING hash (ts)" && blocked_naming hash
    change "DROP INDEX i; CREATE INDEX i ON t USING brin (ts)" && blocked_naming brin
    change "CREATE INDEX j ON t (ts DESC, id) INCLUDE (note)" && passes_with_index
}

@test "PostgreSQL: an index left by a failed concurrent build is unusable" {
    on pg
    run ! sql pg "$db" "CREATE UNIQUE INDEX CONCURRENTLY i ON t (ts)"
    blocked_naming invalid
}

@test "PostgreSQL: every partition needs the index, and each is counted once" {
    on pg "ALTER TABLE t RENAME TO flat; CREATE TABLE t (LIKE flat) PARTITION BY RANGE (id);
        CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (100);
        CREATE TABLE b PARTITION OF t DEFAULT PARTITION BY HASH (id);
        CREATE TABLE b0 PARTITION OF b FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        INSERT INTO t SELECT * FROM flat; CREATE INDEX i ON a (ts)"
    blocked_naming 'not on every partition'
    assert_equal "$(field result .preflight.table_rows)" 500
    change "CREATE INDEX ON b0 (ts)" && passes_with_index
    change "DROP INDEX i, b0_ts_idx; CREATE INDEX i ON ONLY t (ts)" && blocked_naming invalid
    change "DROP INDEX i; CREATE INDEX i ON t (ts)" && passes_with_index
}

@test "PostgreSQL: an inheriting child needs the index too" {
    on pg "CREATE INDEX i ON t (ts); CREATE TABLE child () INHERITS (t); INSERT INTO child SELECT * FROM t"
    blocked_naming 'not on every partition'
}

@test "PostgreSQL: an unanalyzed table is sized by its pages, and told to ANALYZE" {
    on pg
    sql pg "$db" "DROP TABLE t; CREATE TABLE t (id int, ts timestamp, pad char(900)) WITH (autovacuum_enabled = off);
        INSERT INTO t SELECT i, now(), '' FROM generate_series(1, 80) i"
    run -2 preflight
    assert_equal "$(field result .preflight.table_rows)" 2500
    assert_contains "$(field result .reason)" 'ANALYZE "t"'
    change "SELECT 1"
    run -0 preflight
    sql pg "$db" "INSERT INTO t SELECT * FROM t"
    run -2 preflight
}

@test "MariaDB: ignored, prefix and hash indexes are unusable" {
    on maria "CREATE INDEX i ON t (ts); ALTER TABLE t ALTER INDEX i IGNORED" && blocked_naming ignored
    change "DROP INDEX i ON t; CREATE INDEX i ON t (note(5))"
    blocked_naming prefix '.timestamp_column = "note"'
    change "DROP INDEX i ON t; ALTER TABLE t ENGINE = MEMORY, ADD INDEX i (ts) USING HASH" && blocked_naming hash
}

@test "MariaDB: a partitioned table is counted once" {
    on maria "ALTER TABLE t PARTITION BY HASH (id) PARTITIONS 4"
    run -2 preflight
    assert_equal "$(field result .preflight.table_rows)" 500
    change "CREATE INDEX i ON t (ts)" && passes_with_index
}

@test "MySQL: invisible and expression indexes are unusable" {
    need_tool mysql
    on my "CREATE INDEX i ON t (ts) INVISIBLE; CREATE INDEX e ON t ((id + 1), ts)"
    blocked_naming invisible
    assert_equal "$(field result '.preflight.indexes[] | select(.name == "e") | [.columns, .problem]')" \
        '[[null,"ts"],"expression"]'
    change "ALTER TABLE t ALTER INDEX i VISIBLE" && passes_with_index
}

@test "a view has no size, so it is blocked until the limit is raised" {
    for server in pg maria; do
        on "$server" "CREATE VIEW v AS SELECT * FROM t"
        run -2 ddpreflight "$(definition '.source_table = "v"')"
        assert_contains "$(field result .reason)" 'its size is unknown'
        run -0 ddpreflight --row-limit 100001 "$(definition '.source_table = "v"')"
    done
}

@test "checks that read no rows, or have no window, are not blocked" {
    on pg
    run -0 preflight '.checks = ["schema_compatibility"]'
    run -0 preflight 'del(.timestamp_column)'
}

@test "an audit is blocked only when its table is large and cannot be read in chunks" {
    audit='.kind = "job" | .audit = true'
    on maria
    run -0 preflight "$audit"
    change 'ALTER TABLE t DROP PRIMARY KEY'
    run -2 preflight "$audit"
    assert_contains "$(field result .reason)" 'in chunks, for want of a usable index'
    run -2 preflight 'del(.timestamp_column) | .audit_frequency = "0 3 * * *"'
    run -0 ddpreflight --row-limit 500 "$(definition "$audit")"
    on pg 'ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE VIEW v AS TABLE t'
    run -0 preflight "$audit"
    run -2 preflight "$audit"' | .source_table = "v"'
    run -2 preflight "$audit"' | .checks += ["duplicate_key_count"] | .key_columns = ["id"]'
    run -2 preflight '.audit_frequency = "0 3 * * *" | .frequency = "0 * * * *" | .window_start_seconds = 3600'
    assert_contains "$(field result .reason)" 'no usable index'
}

@test "a zoneless timestamp draws a warning when it seems to be local time" {
    warning() { { preflight "${1:-.}" >/dev/null; } 2>&1; }
    on pg 'CREATE INDEX ON t (ts); ALTER TABLE t ADD tz timestamptz; CREATE INDEX ON t (tz)'
    change "UPDATE t SET ts = (now() AT TIME ZONE 'UTC') + interval '1 min', tz = now() + interval '2h'"
    assert_equal "$(warning)$(warning '.timestamp_column = "tz"')" ''
    change "UPDATE t SET ts = ts + interval '30 min' WHERE id = 7"
    assert_contains "$(warning)" 'ts has no time zone and is read as UTC, but its newest row is in the future; set source_zone'
    assert_equal "$(warning '.source_zone = "Asia/Kolkata"')" ''

    change "DELETE FROM t WHERE id = 7; ALTER DATABASE $db SET TimeZone = 'America/Lima'"
    assert_contains "$(warning)" "the server's zone is America/Lima"
    run -0 preflight '.kind = "job" | .run_id = "r" | .trigger = "SCHEDULED" | .window_end = "2026-01-01"'
    assert_equal "${#lines[@]}" 1
    assert_contains "$(field job '.preflight.findings[0]')" America/Lima
}

@test "zones, units, text timestamps and one side's filter all pass" {
    on pg 'ALTER TABLE t ADD ms bigint; CREATE INDEX ON t (ms); CREATE INDEX ON t (note); CREATE INDEX ON t (ts)'
    run -0 ddpreflight --row-limit 100 < <(definition '.timestamp_column = "ms" | .timestamp_unit = "ms"'
        definition '.timestamp_column = "note"'
        definition '.source_zone = "+05:30" | .source_where = "id > 3" | .target_where = "shard = 1"')
    assert_equal "$(field definition '.preflight.findings | length' | xargs)" '0 0 0'
}

@test "a locked partition of the past holds nothing up" {
    on pg "DROP TABLE t; CREATE TABLE t (id int, ts timestamp) PARTITION BY RANGE (ts); CREATE INDEX ON t (ts);
        CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
        CREATE TABLE new PARTITION OF t FOR VALUES FROM ('2020-01-01') TO (MAXVALUE);
        INSERT INTO t VALUES (1, '2019-01-01'), (2, now() + interval '2 days')"
    sql pg "$db" 'BEGIN; LOCK old; SELECT pg_sleep(60)' >/dev/null 2>&1 3>&- &
    sleeper="FROM pg_stat_activity WHERE datname = '$db' AND wait_event = 'PgSleep'"
    is_locked() { [[ $(sql pg "$db" "SELECT count(*) $sleeper") == 1 ]]; }
    wait_until 30 is_locked
    run -0 preflight
    sql pg "$db" "SELECT pg_terminate_backend(pid) $sleeper"
    assert_contains "$output" 'in the future'
}

@test "a missing table or column is an ERROR result, and stops no other" {
    on pg
    run -2 ddpreflight < <(definition '.source_table = "x"'; definition '.timestamp_column = "y"'; definition)
    assert_equal "$(field result .preflight.status | paste -s) $(field definition .preflight.status)" $'ERROR\tERROR PASS'
    assert_contains "$output" 'has no column y'
}

@test "an unreachable source is one error; empty input opens no connection" {
    SOURCE=mysql://u:canary-secret@127.0.0.1:$(free_port)/x
    run -2 ddpreflight < <(definition; definition; echo '{"v":1,"kind":"manifest"}')
    assert_equal "$(field error .program) $(field manifest .v) $(field result .status)" 'ddpreflight 1 '
    refute_contains "$output" canary
    run -0 ddpreflight </dev/null
    run -3 ddpreflight --timeout 0 </dev/null
}

@test "a password in a record's URL is not passed on in a result" {
    on pg
    SOURCE=$(url pg "$db" postgres:canary-secret)
    run -2 preflight
    refute_contains "$output" canary
}
