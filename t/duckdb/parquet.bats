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
