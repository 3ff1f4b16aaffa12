#!/usr/bin/env bats
# Parquet files as a table: one file, a glob or a lake with Hive partitions.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/duckdb

setup() {
    needs_duckdb
    cd "$BATS_TEST_TMPDIR" || return
    duckdb-sql db <<<"CREATE TABLE t (id int PRIMARY KEY, day date, zip text, place text, price decimal(9, 2));
        INSERT INTO t SELECT i, DATE '2026-01-01' + (i % 3)::int, '00' || i % 2, if(i % 5 > 0, 'a b/é', NULL), i / 8
        FROM range(3000) AS r(i);
        COPY t TO 'one.parquet'; COPY t TO 'lake' (FORMAT parquet, PARTITION_BY (day, zip, place))"
}

# probe PATH [OPTION]...
probe() { ddprobe --source duckdb:db --target "parquet:$1" --table t "${@:2}"; }
rows() { field row '"\(.diff) \(.key | join(","))"' | sort | paste -sd ' '; }
write() { duckdb-sql db <<<"$1"; }

@test "a file, a folder and a glob each equal their table, and are left as they were" {
    before=$(find . -type f -exec sha256sum {} +)
    for path in one.parquet "//$PWD/one.parquet?threads=1" lake 'lake/day=*/*/*/*.parquet'; do
        run -0 probe "$path"
        assert_equal "$(field result '.results[1].target')" 3000
    done
    assert_equal "$(find . -type f -exec sha256sum {} +)" "$before"
}

@test "--table names only the other side" {
    write "COPY (SELECT * REPLACE (if(id = 7, 0, price) AS price) FROM t WHERE id <> 8) TO 'one.parquet'"
    run -1 probe one.parquet --rows
    assert_equal "$(rows)" 'changed 7 missing 8'
    run -1 ddprobe --source parquet:one.parquet --target duckdb:db --table main.t --key id --rows
    assert_equal "$(rows)" 'changed 7 extra 8'
}

@test "a lost partition, a file written twice and a file in the wrong partition are each found" {
    one='lake/day=2026-01-01/zip=000/place=__HIVE_DEFAULT_PARTITION__'
    cp "$one/data_0.parquet" "$one/again.parquet"
    run -1 probe lake --rows --limit 0
    assert_equal "$(field result '[.rows.duplicate, .rows.missing]')" '[100,0]'
    rm "$one/again.parquet"
    mv "$one" "${one%=*}=elsewhere"
    run -1 probe lake --rows --limit 0
    assert_equal "$(field row .columns | uniq -c | xargs)" '100 [place]'
    rm -r lake/day=2026-01-02
    run -1 probe lake --timestamp day --from 2026-01-02 --to 2026-01-03 --rows --limit 0
    assert_equal "$(field result '[.rows.changed, .rows.missing]')" '[0,1000]'
    run -0 probe lake --timestamp day --from 2026-01-03 --to 2026-01-04
}

@test "files whose columns differ are matched by name, and none is cast to the first one's types" {
    write "CREATE OR REPLACE TABLE t AS FROM (VALUES (1, 1.0, NULL), (2, 2.0, 'new')) AS x(id, n, added);
        COPY (SELECT 1 AS id, 1 AS n) TO 'part1.parquet';
        COPY (SELECT 'new' AS added, 2.4 AS n, 2 AS id) TO 'part2.parquet'"
    run -1 probe 'part*.parquet' --key id --rows
    assert_equal "$(field row '[.key, .columns]')" '[["2"],["n"]]'
}

@test "a glob that matches nothing is an error, even against an empty table" {
    write 'DELETE FROM t'
    mkdir empty
    for path in 'none*.parquet' absent.parquet empty; do
        run -2 probe "$path"
        assert_contains "$output" "no file matches $path"
    done
}

@test "a damaged file is an error, wherever the damage is" {
    head -c 3000 one.parquet >lake/cut.parquet
    run -2 probe lake
    assert_contains "$output" cut.parquet
    : >lake/cut.parquet
    run -2 probe lake
    dd if=/dev/zero of=one.parquet bs=1 seek=4 count=3000 conv=notrunc status=none
    run -2 probe one.parquet
}

@test "names that start with _ or . are skipped, and any other file is read" {
    mkdir -p export/_temporary/0 export/.staging
    cp one.parquet export/_temporary/0/part.parquet
    for path in export 'export/**/*.parquet'; do
        run -2 probe "$path"
        assert_contains "$output" 'no file matches'
    done
    run -0 probe export/_temporary
    cp one.parquet export/000000_0
    cp one.parquet export/.staging/part.parquet
    touch export/_SUCCESS export/.000000_0.crc
    run -0 probe export/
    mkdir more && cp one.parquet more/part.pq && ln -s ../more export/linked
    run -1 probe export
    echo 'some words about the export' >export/README
    run -2 probe export
    assert_contains "$output" README
}

@test "only folders below the path are partitions, their values are text, and no file may contradict one" {
    write "CREATE OR REPLACE TABLE t AS SELECT 1 AS id, '01234' AS v; CREATE TABLE n AS SELECT 1 AS id, 1234 AS v"
    mkdir -p bare/v=1234 v=01234/wrong right/v=01234 under/_v=1
    write "COPY (SELECT 1 AS id) TO 'bare/v=1234/a.parquet'; COPY t TO 'right/v=01234/a.parquet';
        COPY (SELECT 1 AS id, 'x' AS v) TO 'v=01234/wrong/a.parquet'; COPY t TO 'under/_v=1/a.parquet'"
    run -1 probe bare --key id
    run -0 ddprobe --source duckdb:db --target parquet:bare --table n --key id
    run -0 probe right --key id
    run -0 probe under --key id
    for path in v=01234 v=01234/wrong/a.parquet 'v=01234/*/*.parquet'; do
        run -1 probe "$path" --key id
    done
    mkdir top && mv v=01234 top
    run -2 probe top --key id
    assert_contains "$output" 'a file contradicts its folder in column v'
    write "INSERT INTO t VALUES (2, '01234'); COPY (SELECT 2 AS id) TO 'right/v=01234/b.parquet'"
    run -0 probe right --key id
    mkdir right/v=01234/v=5 && mv right/v=01234/b.parquet right/v=01234/v=5
    run -2 probe right --key id
}

@test "a folder's value is not rounded to the type that other files give its column" {
    mkdir -p out/v=01 out/v=1.4
    write "CREATE OR REPLACE TABLE t AS FROM (VALUES (1, 1), (2, 1)) AS x(id, v);
        COPY (FROM t WHERE id = 1) TO 'out/v=01/a.parquet'; COPY (SELECT 2 AS id) TO 'out/v=1.4/a.parquet'"
    run -2 probe out --key id
    assert_contains "$output" 'contradicts its folder'
    mv out/v=1.4 out/v=1
    run -0 probe out --key id
}

@test "a name that looks like a glob is only a name" {
    mkdir 'out[1]' && cp one.parquet 'out[1]/a*?.parquet' && cp one.parquet part1.parquet
    run -0 probe 'out[1]'
    write "COPY (FROM t WHERE id > 0) TO 'part[1].parquet'"
    run -1 probe 'part[1].parquet'
}

@test "files that only a log makes a table of are refused" {
    for log in _delta_log/0.json .hoodie/hoodie.properties _spark_metadata/0 metadata/snap-1.avro; do
        mkdir -p "out/${log%/*}" out/data && touch "out/$log" && cp one.parquet out/data
        run -2 probe out/data
        assert_contains "$output" "only the log in ./out/${log%/*} says"
        [[ $log != _delta* ]] || run -2 probe "$PWD/o*/**/*.parquet"
        [[ $log != _delta* ]] || run -0 probe out/data/one.parquet
        rm -r out
    done
}

@test "a window on a partition reads only its own folders" {
    for file in lake/day=2026-01-02/*/*/*; do
        dd if=/dev/zero of="$file" bs=1 seek=4 count=300 conv=notrunc status=none
    done
    run -0 probe lake --timestamp day --from 2026-01-03 --to 2026-01-04
    run -2 probe lake
    assert_contains "$output" 'Parquet file is damaged'
}

# arrow STATUS FILE VALUES [OPTION]...: the values of v, for the ids from 1, against a file of t/duckdb/files.
arrow() {
    write "CREATE OR REPLACE TABLE t AS SELECT generate_subscripts(l, 1) AS id, unnest(l) AS v FROM (SELECT [$3] AS l)"
    run "-$1" probe "$DD_ROOT/t/duckdb/files/$2.parquet" --key id "${@:4}"
}

@test "nanoseconds count, and a column whose nanoseconds DuckDB drops is refused" {
    arrow 0 nanoseconds "TIMESTAMP_NS '1969-12-31 23:59:59.9999985'"
    arrow 1 nanoseconds "TIMESTAMP_NS '1969-12-31 23:59:59.999998501'"
    for kind in zoned int96; do
        arrow 0 "$kind-whole" "TIMESTAMPTZ '1969-12-31 23:59:59.999998Z', NULL"
        arrow 2 "$kind-nanoseconds" "TIMESTAMPTZ '2026-01-01 00:00:00Z', NULL"
        assert_contains "$output" 'column v has nanoseconds'
        arrow 0 "$kind-nanoseconds" "TIMESTAMPTZ '2026-01-01 00:00:00Z', NULL" --tolerate microseconds
    done
}

@test "a decimal of over 38 digits is refused, and the other columns are compared" {
    arrow 2 decimal76 "'1.5'"
    assert_contains "$output" 'DECIMAL(76,2), which DuckDB cannot read exactly'
    arrow 0 decimal76 "'1.5'" --exclude v
}

@test "a column of only NULLs pairs with any type" {
    arrow 0 nulls 'NULL::DATE, NULL'
    arrow 1 nulls "NULL, DATE '2026-01-01'" --rows
    assert_equal "$(rows)" 'changed 2'
    write "COPY (SELECT 1 AS id, NULL::DOUBLE AS v UNION ALL SELECT 2, NULL) TO 'a.parquet'; UPDATE t SET v = NULL;
        COPY (SELECT 1 AS id, NULL::DOUBLE AS v UNION ALL SELECT 2, 1) TO 'b.parquet'"
    run -0 probe a.parquet --key id
    run -2 probe b.parquet --key id
}

@test "durations, and the fields of a struct, compare by value" {
    arrow 0 durations "INTERVAL '1 day 01:01:01.5', INTERVAL '-1 millisecond'"
    arrow 1 durations "INTERVAL '1 day 01:01:01.5', INTERVAL '-1 second'"
    arrow 0 durations '90061500, -1'
    arrow 0 struct "'{\"at\": \"2026-01-01T10:00:00.500Z\", \"a b\": 0.1}'::JSON"
    arrow 1 struct "'{\"at\": \"2026-01-01T10:00:00.501Z\", \"a b\": 0.1}'::JSON"
    arrow 1 struct "'{\"at\": \"2026-01-01T10:00:00.500Z\", \"a b\": 0.10000001}'::JSON"
}

@test "a long fraction in a struct or a list is a number" {
    write "CREATE OR REPLACE TABLE t AS SELECT 1 AS id, '{\"a\": -0.5, \"b\": \".5\"}'::JSON AS v, '[0.5]'::JSON AS w;
        COPY (SELECT 1 AS id, {a: (-0.5)::decimal(20, 20), b: '.5'} AS v, [0.5]::decimal(20, 20)[] AS w) TO 'a.parquet'"
    run -0 probe a.parquet --key id
    write "UPDATE t SET v = replace(v, '\".5', '\"0.5')"
    run -1 probe a.parquet --key id
}

@test "a shape equals its WKB" {
    arrow 0 shape "unhex('0101000000000000000000f03f0000000000000040')"
    arrow 1 shape "unhex('0101000000000000000000f03f0000000000000840')"
}

@test "the index that pandas adds need not be in the copy" {
    write "CREATE OR REPLACE TABLE t AS FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c')) AS x(id, v)"
    run -0 ddprobe --source "parquet:$DD_ROOT/t/duckdb/files/indexed.parquet" --target duckdb:db --table t --key id
}

@test "a codec that cannot be read is named as the reason" {
    arrow 2 lzo 1
    assert_contains "$output" 'compression codec'
}

@test "a filter can read no other file" {
    echo 1 >other.csv
    for other in "read_csv('other.csv')" "read_parquet('one.parquet')"; do
        run -2 ddprobe --source parquet:lake --target 'parquet:lake/*/*/*/*' --table t --where "EXISTS (FROM $other)"
        assert_contains "$output" 'Permission Error'
    done
}

@test "duckdb: points to parquet:" {
    run -3 --separate-stderr ddprobe --source duckdb:db --target duckdb:one.parquet --table t
    assert_contains "$stderr" 'write parquet:one.parquet'
}

@test "a config names the files relative to itself" {
    cat >audit.yml <<END
connections:
  source: {driver: duckdb, path: db}
  target: {driver: parquet, path: 'lake/**/*.parquet'}
comparisons:
  - {name: t, source_table: t, target_table: t, primary_key: id, watermark_column: day}
END
    cd /
    run -0 ddrun -C "$BATS_TEST_TMPDIR/audit.yml"
}

@test "files whose numbers fit no one type are refused, since reading them together would round" {
    write "CREATE OR REPLACE TABLE t AS FROM (VALUES (1, 10), (2, 20)) AS x(id, n)"
    # parts STATUS TYPE TYPE: the second file holds 20.0049.
    parts() {
        write "COPY (SELECT 1 AS id, 10::$2 AS n, [1] AS a, [0.5::float] AS b) TO 'part1.parquet';
            COPY (SELECT 2 AS id, 20.0049::$3 AS N, [1] AS a, [0.5::float] AS b) TO 'part2.parquet'"
        run "-$1" probe 'part*.parquet' --key id
    }
    parts 2 'decimal(38, 2)' 'decimal(38, 4)'
    assert_contains "$output" 'column n has types that cannot be read as one without rounding, in ./part2.parquet and ./part1.parquet'
    parts 2 bigint float
    parts 2 bigint 'decimal(38, 30)'
    parts 1 'decimal(36, 2)' 'decimal(38, 4)'
    parts 1 bigint 'decimal(9, 4)'
    parts 1 float double
}

@test "nor is one file's text parsed as another's list or bytes, or its times cut" {
    # parts STATUS VALUE VALUE: the source has the first in both rows.
    parts() {
        write "CREATE OR REPLACE TABLE t AS SELECT unnest([1, 2]) AS id, $2 AS v;
            COPY (FROM t WHERE id = 1) TO 'part1.parquet'; COPY (SELECT 2 AS id, $3 AS v) TO 'part2.parquet'"
        run "-$1" probe 'part*.parquet' --key id
    }
    parts 2 "'A'::blob" "'\x41'"
    parts 2 '[2]' "'[2.4]'"
    parts 2 "map {'a': 2}" '{a: 2.4}'
    parts 2 "[TIMESTAMPTZ '2026-01-01 00:00:00Z']" "[TIMESTAMP_NS '2026-01-01 00:00:00.000000001']"
    parts 0 "['a']" "['a']"
    parts 0 "'2'" 2
}

@test "a time that a file calls UTC is a time" {
    write "CREATE OR REPLACE TABLE t AS SELECT 1 AS id, TIME '10:00:00.5' AS v;
        COPY (SELECT 1 AS id, TIMETZ '10:00:00.5+00' AS v) TO 'utc.parquet';
        CREATE TABLE u AS SELECT 1 AS id, TIMETZ '10:00:00.5+01' AS v"
    run -0 probe utc.parquet --key id
    run -1 ddprobe --source duckdb:db --target duckdb:db --table u --target-table t --key id
}
