#!/usr/bin/env bats
# Plugins that are built outside the tree, against the installed header alone.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/duckdb

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix
    # As `make install` lays them out; the suites that run it check that it does.
    install -D -t "$PREFIX/bin" "$DD_BIN/ddprobe"
    install -D -m 644 -t "$PREFIX/include" "$DD_ROOT/libcommon/connector/ddconnector.h"
    mkdir -p "$PREFIX/lib/ddtools"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset DD_CONNECTOR_PATH
    mandoc -Tascii -Owidth=200 "$DD_ROOT/man/ddconnector.3" | sed 's/.\x08//g' |
        sed -n '/^A SMALL CONNECTOR/,/^[A-Z]/ { /#include/,/^ *Build it/ { /Build it/ !p } }' >toy.c
}

# build PLUGIN SOURCE...
build() {
    mkdir -p "$(dirname "$1")"
    cc -D_GNU_SOURCE -Wall -Werror -shared -fPIC -I"$PREFIX/include" -o "$@"
}

# probe SCHEME
probe() {
    "$PREFIX/bin/ddprobe" --source "$1:a" --target "$1:b" --table t --checks schema_compatibility
}

@test "the manual's connector builds, and is found in the install's folder" {
    build "$PREFIX/lib/ddtools/ddconnector-toy.so" toy.c
    run -0 probe toy
    assert_equal "$(field result '.results[0] | "\(.status) \(.source)"')" 'PASS 1'
}

@test "DD_CONNECTOR_PATH comes first, in order, and an empty entry is not the current folder" {
    build "$PREFIX/lib/ddtools/ddconnector-order.so" toy.c
    mkdir first second
    touch ddconnector-order.so first/ddconnector-order.so second/ddconnector-order.so
    DD_CONNECTOR_PATH=:absent: run -0 probe order
    DD_CONNECTOR_PATH=absent::second:first run -2 probe order
    assert_contains "$(field error .message)" 'cannot load a connector: second/ddconnector-order.so'
}

@test "a scheme without a plugin is a usage error that says where it looked" {
    DD_CONNECTOR_PATH=/some/where run -3 --separate-stderr probe oracle
    assert_contains "$stderr" "no connector for the scheme 'oracle'"
    assert_contains "$stderr" "ddconnector-oracle.so is not in /some/where:"
}

@test "another ABI, no ddconnector or a driver with a hole is refused by name" {
    export DD_CONNECTOR_PATH=.
    sed 's/DD_CONNECTOR_ABI/1/' toy.c >earlier.c
    sed 's/ ddconnector =/ other =/' toy.c >nameless.c
    sed 's/\.close = free,//' toy.c >holed.c
    for name in earlier nameless holed; do build "ddconnector-$name.so" "$name.c"; done
    run -2 probe earlier
    assert_contains "$output" 'ddconnector-earlier.so was built for connector ABI 1, not 2'
    assert_contains "$output" 'as ddconnector(3) describes, and rebuild it'
    run -2 probe nameless
    assert_contains "$output" 'it does not define ddconnector'
    run -2 probe holed
    assert_contains "$output" 'leaves out a function that every connector needs'
}

@test "a connector that lacks phrases fails conformance, and can pass no row check" {
    export DD_CONNECTOR_PATH=.
    build ddconnector-partial.so toy.c
    run -2 ddprobe --source partial:a --target partial:b --table t
    assert_equal "$(field result '[.results[].status]')" '["PASS","ERROR","ERROR"]'
    run -1 conformance partial:a
    assert_contains "$output" 'not ok'
}

@test "DuckDB's folder builds alone, under another scheme, and finds a changed row" {
    needs_duckdb
    cp "$DD_ROOT"/libcommon/connector/duckdb/* "$DD_BUILD"/libcommon/connector/duckdb/*.sql.h .
    rm toy.c
    build "$PREFIX/lib/ddtools/ddconnector-quack.so" ./*.c -pthread -ldl
    duckdb-sql db <<<"CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b');
        CREATE TABLE u AS SELECT id, 'a' AS v FROM t"
    run -1 "$PREFIX/bin/ddprobe" --source quack:db --target quack:db --table t --target-table u --rows
    assert_equal "$(field row '"\(.diff) \(.key[0])"')" 'changed 2'
    DD_CONNECTOR_PATH=$PREFIX/lib/ddtools conformance quack:db \
        'SELECT i FROM range(1000000000000) AS r(i)' # stopped among its rows, not before them
}
