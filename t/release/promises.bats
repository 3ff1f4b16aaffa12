#!/usr/bin/env bats
# What release 1.0.0 offered still works, and what its users stored opens whole. The files in
# 1.0.0/ were made by that release, through ./freeze, and never change.

load ../lib/common
load ../lib/duckdb
load shop

setup_file() { shop_start; }

setup() {
    cd "$BATS_TEST_DIRNAME/1.0.0" || return
    export DD_CONFIG=$PWD/conf
}

restore_backend() {
    sql pg '' 'DROP DATABASE ledger; CREATE DATABASE ledger OWNER owner'
    sql pg ledger <backend.sql >/dev/null
    ddrecord migrate
}

# assert_keeps FILE [JQ]: $output has that file's records in order, and each of their fields has
# the same value. New fields are welcome. JQ removes what differs from run to run.
assert_keeps() {
    local lost
    lost=$(jq -cn --slurpfile old "$1" "[inputs] as \$new | (\$old | map(${2:-.})) as \$old |
        if (\$old | length) != (\$new | length) then \"\(\$new | length) records\"
        else \$old | paths(type != \"object\" and type != \"array\") as \$path | getpath(\$path) as \$was |
            select(\$was != (\$new | getpath(\$path))) | {\$path, \$was} end" <<<"$output")
    assert_equal "$lost" ''
}

TIMINGS='del(.started_at, .results[]?.source_seconds, .results[]?.target_seconds)'

@test "configs give the same definitions, with the same hashes" {
    run -0 --separate-stderr ddconf
    assert_keeps definitions.ndjson
    run -0 --separate-stderr ddconf -C one-file.yml
    assert_keeps one-file.ndjson
}

@test "a backend migrates with every row of its tables and views as it was" {
    restore_backend
    assert_equal "$(backend_contents backend-columns.txt)" "$(<backend-contents.txt)"
    run -1 --separate-stderr ddplan --coverage
    assert_keeps coverage.ndjson 'del(.age_seconds)'
    run --separate-stderr ddplan --history
    assert_keeps history.ndjson
}

@test "importing the same config again makes no revision, and plans the same jobs" {
    restore_backend
    ddconf | ddrecord import
    ddrecord import <definitions.ndjson
    assert_equal "$(sql pg ledger 'SELECT count(*) FROM dd_checks')" 3
    run -0 --separate-stderr bash -c "ddplan --all --now $(at 06) | ddpreflight"
    assert_keeps jobs.ndjson 'del(.run_id, .planned_at, .preflight.checked_at)'
}

@test "saved jobs and definitions run, with the same answers" {
    run -0 --separate-stderr ddprobe <jobs.ndjson
    assert_keeps results.ndjson "$TIMINGS"
    run -1 --separate-stderr ddprobe --values <definitions.ndjson
    assert_keeps failure.ndjson "$TIMINGS | del(.cutoff)"
}

@test "saved results are recorded and alerted, and an old failure can be remedied" {
    restore_backend
    run -0 ddrecord <results.ndjson
    run -1 ddalert <failure.ndjson
    assert_contains "$output" 'data-diff FAIL dwh/shop/public/orders'
    sql pg dwh 'UPDATE orders SET amount = 13.75 WHERE id = 11'
    run ddrun --blocking --remediation-ref TICKET-2
    sql pg dwh 'UPDATE orders SET amount = 0 WHERE id = 11'
    assert_equal "$status" 0
    run -0 --separate-stderr ddplan --coverage
    assert_equal "$(field coverage .verified_through | sort -u)" "$(at 06)"
}

@test "every flag is still offered" {
    local program flag
    while read -r program flag; do
        "$program" --help | grep -qE -- "$flag([^a-z-]|$)" || fail "$program lacks $flag"
    done <flags.txt
}

@test "a plugin's source builds against the old header and today's, and both find the rows" {
    needs_duckdb
    local header
    tar -xzf plugin.tar.gz -C "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR"
    duckdb-sql db <<<"CREATE TABLE t AS SELECT i::int AS id, 'v' || i AS v, i / 4 AS f FROM range(2000) r(i);
        CREATE TABLE u AS FROM t WHERE id <> 5; UPDATE u SET v = 'x' WHERE id = 7"
    for header in . "$DD_ROOT/libcommon/connector"; do
        cc -D_GNU_SOURCE -Wall -Werror -shared -fPIC -I"$header" -o ddconnector-old.so duckdb/*.c -pthread -ldl
        DD_CONNECTOR_PATH=. run -0 ddprobe --source old:db --target old:db --table u --key id
        DD_CONNECTOR_PATH=. run -1 ddprobe --source old:db --target old:db --table t --target-table u --key id --rows
        assert_equal "$(field row '"\(.diff) \(.key[0])"' | sort | paste -sd,)" 'changed 7,missing 5'
    done
}
