#!/usr/bin/env bats
# What is peculiar to DuckDB: its file, its library and its types.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/duckdb

setup() {
    needs_duckdb
    cd "$BATS_TEST_TMPDIR" || return
    URL=duckdb:db
    duckdb-sql db <<<"CREATE TABLE t (id int PRIMARY KEY, note text);
        INSERT INTO t VALUES (1, 'private-value'), (2, 'b'); CREATE TABLE u AS FROM t"
}

probe() { ddprobe --source "$URL" --target "$URL" --table t --target-table u "$@"; }
rows() { field row '"\(.diff) \(.key | join(","))"' | sort | paste -sd ' '; }

# tables SOURCE-QUERY TARGET-QUERY
tables() { duckdb-sql db <<<"CREATE OR REPLACE TABLE t AS $1; CREATE OR REPLACE TABLE u AS $2"; }
write() { duckdb-sql db <<<"$1" 2>/dev/null; }

is_locked() { grep -q "POSIX.*$1.*:$(stat -c %i db) " /proc/locks; }

SLOW='id < (SELECT count(*) FROM range(1000000000000) AS r(i) WHERE hash(i) > 7)'

@test "each form of URL reaches the file, which is left as it was" {
    before=$(sha256sum ./*)
    for URL in duckdb:db "duckdb:$PWD/db" "duckdb://$PWD/db?threads=1&memory_limit=100MB"; do
        run -0 probe
    done
    assert_equal "$(sha256sum ./*)" "$before"
}

@test "what is not a DuckDB file is an error, and nothing is created" {
    echo 'id,note' >text
    for URL in duckdb:absent duckdb::memory: duckdb:md:db; do
        run -2 probe
        assert_contains "$output" 'No such file or directory'
    done
    URL=duckdb:. run -2 probe
    assert_contains "$output" 'is not a file'
    URL=duckdb:text run -2 probe
    assert_contains "$output" 'not a valid DuckDB database file'
    assert_equal "$(echo ./*)" './db ./text'
}

@test "settings that make no sense are usage errors" {
    URL=duckdb: run -3 probe
    assert_contains "$output" 'no file is named'
    URL=duckdb://folder/db run -3 probe
    assert_contains "$output" 'write duckdb:PATH'
    URL="duckdb://$PWD/db?enable_external_access=true" run -3 probe
    assert_contains "$output" "'enable_external_access' is not a DuckDB connection setting"
    URL="duckdb://$PWD/db?memory_limit=lots" run -3 probe
    assert_contains "$output" 'memory_limit'
}

@test "a missing or wrong library is named, with the remedy" {
    DD_LIBDUCKDB=/absent.so run -2 --separate-stderr probe
    assert_contains "$stderr" 'libduckdb is missing or unusable: /absent.so'
    assert_contains "$stderr" 'set DD_LIBDUCKDB'
    DD_LIBDUCKDB=libm.so.6 run -2 probe
    assert_contains "$output" 'libm.so.6 lacks duckdb_'
}

@test "a filter can read no other file, and can write nothing" {
    echo 1 >other.csv
    duckdb-sql db <<<'CREATE SEQUENCE s'
    run -2 probe --where "id IN (FROM read_csv('other.csv'))"
    assert_contains "$output" 'Permission Error'
    run -2 probe --where "nextval('s') > 0"
    run -0 probe --where "NOT (current_setting('autoinstall_known_extensions')
        OR current_setting('autoload_known_extensions')) AND current_setting('TimeZone') = 'UTC'"
    assert_equal "$(field result '.results[1].source')" 2
}

@test "an error quotes no value" {
    run -2 probe --where 'note::int = 1'
    assert_contains "$output" 'Conversion error'
    refute_contains "$output" private-value
}

@test "a writer is waited for, a little" {
    mkfifo input
    duckdb-sql db <input 3>&- &
    exec 5>input
    wait_until 30 is_locked WRITE
    run -2 --separate-stderr probe
    assert_contains "$stderr" 'Could not set lock'
    assert_contains "$stderr" 'run between loads'
    sleep 1 3>&- & # it keeps the writer's input open for a second more
    exec 5>&-
    run -0 probe
}

@test "the file is let go between jobs" {
    job=$(probe --key id | jq -c 'del(.status, .reason, .results) | .kind = "definition"')
    mkfifo queue
    ddprobe <queue >results 3>&- &
    exec 5>queue
    echo "$job" >&5
    wait_until 30 grep -q PASS results
    wait_until 30 write 'DELETE FROM u'
    echo "$job" >&5
    exec 5>&-
    wait $! || true
    assert_equal "$(jq -r .status results | paste -sd ' ')" 'PASS FAIL'
}

@test "the file is let go during a recheck's delay, so a loader can catch up" {
    write 'DELETE FROM u WHERE id = 2'
    probe --recheck 2s --recheck-rounds 10 --where 'id < (SELECT count(*) FROM range(30000000) AS r(i) WHERE hash(i) > 7)' >results 3>&- &
    wait_until 30 is_locked READ
    wait_until 30 write "INSERT INTO u VALUES (2, 'b')"
    wait $!
    assert_equal "$(jq -r '"\(.status) \(.rows.reconciled)"' results)" 'PASS 1'
}

@test "a timeout and a signal each stop the query" {
    URL="duckdb://$PWD/db?threads=1"
    run -2 probe --timeout 1s --where "$SLOW"
    assert_contains "$output" 'timeout: the query was stopped after 1 s'
    ddprobe --source "$URL" --target "$URL" --table t --target-table u --where "$SLOW" >out 2>&1 3>&- &
    wait_until 30 is_locked READ
    kill -TERM $!
    wait $! || (($? == 2))
    assert_contains "$(<out)" 'interrupted by SIGTERM'
}

@test "keys, views and names in another case come from the catalog" {
    duckdb-sql db <<<"CREATE SCHEMA s; CREATE TABLE s.\"T t\" (a int, b int, v int, PRIMARY KEY (b, a));
        INSERT INTO s.\"T t\" VALUES (1, 2, 3); CREATE VIEW w AS SELECT a, b, 4 AS v FROM s.\"T t\""
    run -1 ddprobe --source "$URL" --target "$URL" --table 'S.t T' --target-table db.main.w --rows
    assert_equal "$(rows)" 'changed 2,1'
}

@test "every width of integer and timestamp is a key and a window" {
    for type in TINYINT UTINYINT UBIGINT HUGEINT UHUGEINT 'DECIMAL(38, 0)'; do
        tables "SELECT (i % 100)::$type AS a, i AS b FROM range(3000) AS r(i)" 'FROM t WHERE b <> 177'
        run -1 probe --key a,b --rows
        assert_equal "$type $(rows)" "$type missing 77,177"
    done
    for type in TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS TIMESTAMPTZ; do
        tables "SELECT i AS id, (TIMESTAMP '2026-01-01' + to_seconds(i))::$type AS ts FROM range(3000) AS r(i)" \
            'SELECT id, ts::TIMESTAMP AS ts FROM t WHERE id NOT IN (9, 10, 11)'
        run -1 probe --key id --timestamp ts --from 0001-01-01 --to 2026-01-01T00:00:10.000001Z --rows
        assert_equal "$type $(rows)" "$type missing 10 missing 9"
    done
}

@test "keys beyond 64 bits are found among small ones" {
    huge=1000000000000000000000000000000
    for type in HUGEINT 'DECIMAL(38, 0)'; do
        tables "SELECT (i + if(i < 3000, 0, $huge))::$type AS id FROM range(3010) AS r(i)" \
            "FROM t WHERE id NOT IN (5, $huge + 3005)"
        run -1 probe --rows
        assert_equal "$(rows)" "missing ${huge%0000}3005 missing 5"
    done
}

@test "nanoseconds that are tolerated are cut, not rounded, and such a key is still found" {
    tables "SELECT k::TIMESTAMP_NS AS k, '23:59:59.999999999'::TIME_NS AS at, 1 AS v
            FROM (VALUES ('1969-12-31 23:59:59.999999999'), ('2026-01-01 00:00:00.000000999')) AS x(k)" \
        "SELECT k::TIMESTAMP AS k, '23:59:59.999999'::TIME AS at, v
            FROM (VALUES ('1969-12-31 23:59:59.999999', 1), ('2026-01-01', 2)) AS x(k, v)"
    run -1 probe --key k
    assert_equal "$(field result .rows.missing)" 2
    run -1 probe --key k --rows --tolerate microseconds
    assert_equal "$(field row '[.diff, .key, .columns]')" '["changed",["2026-01-01T00:00:00Z"],["v"]]'
}

@test "eras, enums, lists and JSON are values" {
    tables "SELECT 1 AS id, DATE '0044-03-15 (BC)' AS d, TIMESTAMPTZ '0044-03-15 (BC) 10:00:00.5' AS z,
                'x'::ENUM('y', 'x') AS e, ['NULL'] AS l, [1.5]::DECIMAL(2, 1)[] AS m" \
        "SELECT 1 AS id, TIMESTAMP '0044-03-15' AS d, TIMESTAMP '0044-03-15 (BC) 10:00:00.5' AS z,
                'x' AS e, [NULL]::text[] AS l, [1.5]::DECIMAL(2, 1)[] AS m"
    run -1 probe --key id --values
    assert_equal "$(field row '[.columns, .source.d, .source.z]')" \
        '[["d","l"],"0044-03-15 00:00:00 BC","0044-03-15 10:00:00.5 BC"]'
    tables "SELECT 1 AS id, '[1]'::JSON AS j, '1'::JSON AS k" "SELECT 1 AS id, '[ 1.0 ]'::JSON AS j, '\"1\"'::JSON AS k"
    run -1 probe --key id --rows
    assert_equal "$(field row .columns)" '["k"]'
}
