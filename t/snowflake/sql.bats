#!/usr/bin/env bats
# What is peculiar to Snowflake's SQL and types. This runs on a live account too.

load ../lib/common
load ../lib/snowflake

setup_file() {
    servers_init
    snowflake_start
}

setup() {
    export LC_ALL=C
    SCHEMA=$(snowflake_new_schema)
    URL=$(snowflake_url "$SCHEMA")
}

# table NAME COLUMNS [ROWS]
table() { snowflake_sql "CREATE TABLE $1 ($2);"$'\n'"${3:+INSERT INTO $1 VALUES $3;}" "$SCHEMA"; }
probe() { ddprobe --source "$URL" --target "$URL" --table t --target-table u "$@"; }
rows() { field row '"\(.diff) \(.key | join(","))"' | sort | paste -sd ' '; }

@test "a declared key is the default key, in its own order, and is not trusted to be unique" {
    table t 'a NUMBER, b NUMBER, v NUMBER, PRIMARY KEY (b, a)' '(1, 2, 3), (4, 5, 6), (4, 5, 6)'
    table u 'a NUMBER, b NUMBER, v NUMBER, PRIMARY KEY (b, a)' '(1, 2, 0), (4, 5, 6), (4, 5, 6)'
    run -1 probe --rows --checks duplicate_key_count,row_checksum
    assert_equal "$(rows)" 'changed 2,1'
    assert_contains "$(field result .reason)" 'duplicate_key_count: source 1, target 1'
}

@test "a view is a table, and so is an event table, which cannot be asked for its key" {
    snowflake_sql $'CREATE EVENT TABLE e;\nCREATE EVENT TABLE f;' "$SCHEMA"
    run -0 ddprobe --source "$URL" --target "$URL" --table e --target-table f --checks schema_compatibility,row_count
    table t 'id NUMBER' '(1), (2), (3)'
    snowflake_sql 'CREATE VIEW u AS SELECT * FROM t;' "$SCHEMA"
    run -0 probe
}

@test "names and filters that are not ASCII work under the C locale, and quoted names keep their case" {
    table '"café"' '"clé😀" VARCHAR, "v" NUMBER' "('é', 1), ('è', 1), ('😀', 1)"
    table '"CAFÉ"' '"CLÉ😀" VARCHAR, "V" NUMBER' "('é', 2), ('è', 1), ('😀', 2)"
    run -1 ddprobe --source "$URL" --target "$URL" --table café --target-table Café --key clé😀 --rows
    assert_equal "$(rows)" 'changed é changed 😀'
    table t 'v VARCHAR' "('é'), ('è')"
    table u 'v VARCHAR'
    run -1 probe --where "v = 'é'" --rows
    assert_equal "$(rows)" 'missing é'
}

@test "the three kinds of timestamp agree, in values and at a window's edges" {
    table u 'id NUMBER, ts TIMESTAMP_NTZ' "(2, '2026-03-01 10:00:00')"
    for type in TIMESTAMP_LTZ TIMESTAMP_TZ; do
        table "$type" "id NUMBER, ts $type" "(1, '2026-03-01 15:44:59.999999999+05:45'),
            (2, '2026-03-01 02:00:00-08:00'), (3, '2026-03-01 10:59:59.999999999+00:00'), (4, '2026-03-01 12:00:00+01:00')"
        run -1 ddprobe --source "$URL" --target "$URL" --table "$type" --target-table u \
            --key id --timestamp ts --from 2026-03-01T10:00:00Z --to 2026-03-01T11:00:00Z --rows
        assert_equal "$(rows)" 'missing 3'
    done
}

@test "keys with nanoseconds, and keys of 38 digits, are found again" {
    huge=99999999999999999999999999999999999999
    table t 'k TIMESTAMP_NTZ(9), n NUMBER(38, 0), v NUMBER' "('2026-01-01 00:00:00.000001999', $huge, 1)"
    table u 'k TIMESTAMP_LTZ(6), n NUMBER(38, 2), v NUMBER' "('2026-01-01 00:00:00.000001', 1, 2)"
    run -1 probe --key k --rows
    assert_equal "$(rows)" 'extra 2026-01-01T00:00:00.000001Z missing 2026-01-01T00:00:00.000001999Z'
    run -1 probe --key k --rows --tolerate microseconds
    assert_equal "$(rows)" 'changed 2026-01-01T00:00:00.000001Z'
    run -1 probe --key n --rows
    assert_equal "$(rows)" "extra 1 missing $huge"
}

@test "a native UUID equals its text, and is a key" {
    one=00000000-0000-0000-0000-00000000000a two=00000000-0000-0000-0000-00000000000b
    table t 'id VARCHAR, v NUMBER' "('$one', 1), ('$two', 2)"
    table u 'id UUID, v NUMBER' "('$one', 1), ('$two', 3)"
    run -1 probe --key id --rows
    assert_equal "$(rows)" "changed $two"
}

@test "special floats keep their names at fewer digits" {
    table t 'id NUMBER, v FLOAT' "(1, 'NaN'), (2, 'inf'), (3, '-inf'), (4, '-0')"
    table u 'id NUMBER, v FLOAT'
    run -1 probe --key id --float-digits 5 --values
    assert_equal "$(field row '"\(.key[0])=\(.source.V)"' | sort | paste -sd ' ')" '1=NaN 2=Infinity 3=-Infinity 4=0'
}

@test "a GEOGRAPHY cannot be compared, and the other checks still run" {
    table t 'id NUMBER, v GEOGRAPHY'
    table u 'id NUMBER, v GEOGRAPHY'
    run -2 probe --key id
    assert_contains "$(field result .reason)" 'column V cannot be compared (GEOGRAPHY against GEOGRAPHY)'
    assert_equal "$(field result '.results[] | select(.type == "row_count") | .status')" PASS
}

@test "an error quotes no value" {
    table t 'v VARCHAR' "('private-value')"
    table u 'v VARCHAR'
    run -2 probe --where 'v::NUMBER = 1'
    assert_contains "$output" 'error 100038, SQLSTATE 22018'
    refute_contains "$output" private-value
    run -2 probe --where 'typo = 1'
    assert_contains "$output" "invalid identifier 'TYPO'"
    refute_contains "$output" 'statement.rs'
}

@test "every statement parses in sqlglot" { assert_statements_parse; }

# Last, since it sends statements that are meant not to parse.
@test "it conforms" { conformance "$URL" "SELECT SYSTEM\$WAIT(30)"; }

@test "a repair is one transaction, and has nothing that Snowflake's client would take for a template" {
    table t 'id NUMBER, v VARCHAR' "(1, 'a && b'), (2, '<% x %>'), (3, 'plain'), (4, '&y')"
    table u 'id NUMBER, v VARCHAR(7)' "(3, '&x')"
    run -1 --separate-stderr probe --key id --repair-sql
    assert_equal "$(grep -c '&\|<%' <<<"$output")" 0
    assert_contains "$output" "HEX_DECODE_STRING('612026262062')"
    assert_contains "$output" "'plain'"
    assert_contains "$output" $'TRANSACTION_ABORT_ON_ERROR = TRUE;\nSET dd_done = 0;\nBEGIN;'
    assert_equal "${lines[-1]}" 'COMMIT;'
    need_tool engines
    "$DD_TOOLS/engines/bin/python" -c 'import sqlglot, sys; sqlglot.parse(sys.stdin.read(), "snowflake")' <<<"$output"

    table '"R&D"' 'id NUMBER, v VARCHAR'
    run -2 --separate-stderr ddprobe --source "$URL" --target "$URL" --table t --target-table 'R&D' --repair-sql
    assert_contains "$output" "NOT REPAIRED: the target's client would take"
    refute_contains "$output" INSERT
}
