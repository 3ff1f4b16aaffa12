#!/usr/bin/env bats
# A warehouse bills each scan. The stand-in counts them, and the rows that pruning leaves to each.

load ../lib/common
load ../lib/snowflake

WINDOW=(--timestamp ts --from 2026-01-01T01:00:00Z --to 2026-01-01T02:00:00Z)
WINDOW_ROWS=3600

# The source has a row for each second of four hours; the copy is made once, and the source drifts.
setup_file() {
    servers_init
    pg_start pg
    snowflake_start
    sql pg '' "CREATE TABLE whole AS SELECT i AS id, md5(i::text) AS code, 0 AS v,
        timestamp '2026-01-01' + i * interval '1 s' AS ts FROM generate_series(0, 14399) AS i"
    snowflake_sql "CREATE TABLE t (id NUMBER, code VARCHAR, v NUMBER, ts TIMESTAMP_NTZ(6));
        INSERT INTO t VALUES $(sql pg '' "SELECT string_agg(format('(%s, %L, %s, %L)', id, code, v, ts), ', ') FROM whole");"
}

# probe STATUS DRIFT [OPTION]...
probe() {
    sql pg '' "DROP TABLE IF EXISTS t; CREATE TABLE t AS TABLE whole; $2;
        ALTER TABLE t ADD PRIMARY KEY (id); CREATE INDEX ON t (ts); ANALYZE t"
    : >"$STANDIN/events"
    run "-$1" ddprobe --source "$(url pg postgres)" --target "$SNOWFLAKE_URL" --table t --rows --limit 0 "${@:3}"
}

# assert_scans MOST ROWS: no more scans than that, and none of more rows.
assert_scans() {
    local scans
    scans=$(standin_events scan .rows | jq -sc .)
    jq -e "length > 0 and length <= $1 and max <= $2" <<<"$scans" >/dev/null ||
        fail "scans of $scans rows:" "$(standin_events statement '.sql | select(test(" FROM ")) | .[-300:]')"
}

@test "a clean window is one scan of its own rows, by either method and with every check" {
    for hash in server client; do
        probe 0 '' "${WINDOW[@]}" --hash "$hash" \
            --checks row_count,distinct_key_count,null_key_count,duplicate_key_count,min_key,max_key,row_checksum
        assert_scans 1 "$WINDOW_ROWS"
    done
}

@test "a clean table is one scan" {
    probe 0 ''
    assert_scans 1 14400
}

@test "drift in a window is at most three scans, each of the window or of the suspects' keys" {
    while IFS='|' read -r wanted drift; do
        for hash in server client; do
            probe 1 "$drift" "${WINDOW[@]}" --hash "$hash"
            assert_equal "$(field result '.rows | .missing + .extra + .changed')" "$wanted"
            assert_scans 3 "$WINDOW_ROWS"
        done
    done <<END
1|UPDATE t SET v = 1 WHERE id = 5000
72|DELETE FROM t WHERE id % 50 = 0
3600|UPDATE t SET v = 1
1800|UPDATE t SET ts = ts - interval '1 day' WHERE id % 2 = 0
END
}

@test "so it is with a text key, and with no window" {
    probe 1 'UPDATE t SET v = 1 WHERE id % 3 = 0' "${WINDOW[@]}" --key code
    assert_scans 3 "$WINDOW_ROWS"
    probe 1 'UPDATE t SET v = 1 WHERE id % 100 = 0'
    assert_scans 3 14400
}

@test "rows in flight cost no more" {
    probe 0 "UPDATE t SET ts = '2026-01-02' WHERE id % 2 = 0" "${WINDOW[@]}"
    assert_scans 3 "$WINDOW_ROWS"
}
