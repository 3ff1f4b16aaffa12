#!/usr/bin/env bats
# The demo tells its story truly, and leaves nothing behind unless asked to.

load ../lib/common

# demo [VARIABLE=VALUE]...: sets $folder. The settings that it inherits must lead nowhere.
demo() {
    run -0 env DD_BACKEND=nonsense DD_CONFIG=nonsense PGSSLMODE=nonsense KEEP=0 "$@" "$DD_ROOT/t/demo"
    folder=${lines[0]##* in }
}

teardown() { DD_SERVERS=${folder:-} servers_stop; }

@test "it passes, excuses lag, names three rows, blocks, recovers and cleans up" {
    demo DD_LIBDUCKDB=/nonexistent
    assert_contains "$output" 'PASS: excused as lag: 1 in flight'
    assert_contains "$output" 'data-diff FAIL dwh/shop/public/orders'
    assert_contains "$output" $'  missing   "617"\n  extra     "1001"\n  changed   "542"  in amount'
    assert_contains "$output" '2 tables with '
    assert_contains "$output" 'lost: the unique key customers_email_key (email) is missing'
    assert_contains "$output" 'lost: the counter of id is behind'
    assert_contains "$output" 'sign-off.md: Both tables are equal'
    assert_contains "${output##*cat repair.sql}" 'DELETE FROM "public"."orders"'
    assert_equal "$(awk '/^dwh\/shop/ { print $2 }' <<<"$output" | xargs)" 'CONTIGUOUS BLOCKED CONTIGUOUS'
    assert_contains "$output" 'there is one more step'
    [[ $folder == /* && ! -e $folder ]]
    run -1 pgrep -f "postgres -D $folder/"
}

@test "it finds the same three rows in DuckDB, and KEEP=1 leaves a server to play with and stop" {
    need_tool engines
    demo KEEP=1
    assert_contains "${output##*ddrun -C duckdb.yml}" '1 missing, 1 extra, 1 changed'

    run -1 bash -ec "$(sed -n '/Try:$/,/^To stop/s/^    //p' <<<"$output")"
    assert_equal "$(field row '.key[0]' | sort | xargs)" '300 900'
    run -0 "$folder/stop"
    [[ ! -e $folder ]]
    run -1 pgrep -f "postgres -D $folder/"
}
