#!/usr/bin/env bats
# ddprobe as a command: flags, records, checks and what it prints.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg
}

setup() {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$(url pg "$db")
    orders pg "$db" t 100
    orders pg "$db" u 100
}

damage() {
    sql pg "$db" "UPDATE u SET amount = 0 WHERE id = 7; DELETE FROM u WHERE id IN (1, 8);
                  INSERT INTO u VALUES (200, 'new', 1, '2026-01-01')"
}

@test "equal tables pass the default checks, and no row is fetched" {
    run -0 probe --rows
    assert_equal "$(field result '[.status, .reason, .rows, [.results[].type]]')" \
        '["PASS",null,null,["schema_compatibility","row_count","row_checksum"]]'
    assert_equal "$(field result '.results[1] | keys_unsorted | join(" ")')" \
        'type status source target source_seconds target_seconds error'
}

@test "all eight checks give their values as text" {
    sql pg "$db" "ALTER TABLE u DROP CONSTRAINT u_pkey, ALTER id DROP NOT NULL;
        DELETE FROM u WHERE id IN (1, 100); INSERT INTO u (id) VALUES (NULL), (5), (5), (5)"
    run -1 probe --checks schema_compatibility,row_count,distinct_key_count,null_key_count \
        --checks duplicate_key_count,min_key,max_key,row_checksum
    assert_equal "$(field result '[.results[:7][] | [.status, .source, .target]]')" \
        '[["PASS","4","4"],["FAIL","100","102"],["FAIL","100","98"],["FAIL","0","1"],["FAIL","0","3"],["FAIL","1","2"],["FAIL","100","99"]]'
    assert_contains "$(field result .reason)" 'row_count: source 100, target 102;'
    assert_contains "$(field result .reason)" 'min_key, max_key: source and target differ'
}

@test "a composite key's extremes are given column by column" {
    run -0 probe --key customer,id --checks min_key,max_key
    assert_equal "$(field result '.results[].source')" $'["c0","1"]\n["c96","100"]'
}

@test "rows come before their result, name their columns, and hold no values" {
    damage
    run -1 probe --rows
    assert_equal "$(differences)" 'changed 7,extra 200,missing 1,missing 8'
    assert_equal "$(field row 'select(.diff == "changed")')" \
        '{"v":1,"kind":"row","check":"t","diff":"changed","key":["7"],"columns":["amount"]}'
    assert_equal "$(jq -c '.rows | del(.fetched)' <<<"${lines[-1]}")" \
        '{"missing":2,"extra":1,"changed":1,"duplicate":0,"in_flight":0,"reconciled":0,"truncated":false}'
}

@test "without --rows the differences are counted, not printed" {
    damage
    run -1 probe
    assert_equal "${#lines[@]} $(field result .rows.missing)" '1 2'
}

@test "--values shows both sides, and cuts a huge value short" {
    damage
    sql pg "$db" "UPDATE u SET customer = repeat('é', 700000) WHERE id = 9"
    run -1 probe --values
    assert_equal "$(field row 'select(.key == ["7"]) | [.source.amount, .target.amount, .source.ts]')" \
        '["1.75","0.00","2026-01-01T00:00:07Z"]'
    assert_equal "$(field row 'select(.key == ["8"]) | .target')" null
    assert_equal "$(field row 'select(.key == ["9"]) | .target.customer[-2:]')" 'é…'
}

@test "--limit stops early, and says so only when there is more" {
    damage
    run -1 probe --rows --limit 3
    assert_equal "$(field row .diff | wc -l) $(field result .rows.truncated)" '3 true'
    run -1 probe --rows --limit 4
    assert_equal "$(field row .diff | wc -l) $(field result .rows.truncated)" '4 false'
}

@test "--strict judges without a search" {
    damage
    run -1 probe --strict
    assert_equal "$(field result .rows)" null
}

@test "the text report gives totals by kind, then keys, and no escape gets through" {
    damage
    run -1 probe --rows --format text
    assert_equal "$output" 'FAIL  t
  PASS  schema_compatibility
  FAIL  row_count  source 100  target 99
  FAIL  row_checksum  the digests differ
  rows: 2 missing, 1 extra, 1 changed
  missing   "1"
  missing   "8"
  extra     "200"
  changed   "7"  in amount'
    sql pg "$db" "UPDATE u SET customer = E'\\x1b[2J\\u009b' WHERE id = 9"
    run -1 probe --values --format text --key customer,id --checks min_key,row_checksum
    assert_contains "$output" 'target  {"customer":"\u001B[2J\xc2\x9b"'
    refute_contains "$output" $'\e'
}

@test "a terminal gets text, in colour unless NO_COLOR is set" {
    command="ddprobe --source $SOURCE --target $TARGET --table t --target-table u"
    TERM=xterm run -0 script -qec "$command" /dev/null
    assert_contains "$output" $'\e[32mPASS'
    TERM=xterm NO_COLOR=1 run -0 script -qec "$command" /dev/null
    assert_contains "$output" 'PASS  t'
    run -3 script -qec ddprobe /dev/null
    assert_contains "$output" 'standard input is a terminal'
}

@test "--explain prints each side's query, and reads no row" {
    sql pg "$db" "CREATE VIEW explodes AS SELECT * FROM t WHERE 1 / (id - id) = 1"
    run -0 ddprobe --source "$SOURCE" --target "$TARGET" --table explodes --target-table u --explain
    assert_equal "$(field explain .side | paste -s)" $'source\ttarget'
    assert_contains "$(sql pg "$db" "$(field explain 'select(.side == "target") | .sql')")" '|100|'
    run -0 probe --explain --format text
    assert_contains "$output" $'-- t, source\nSELECT '
    run -2 probe --explain --columns nope
}

@test "tables may be views, qualified, quoted, or named in another case" {
    sql pg "$db" 'CREATE SCHEMA "a.b"; CREATE VIEW "a.b"."x""y" AS SELECT * FROM t'
    run -0 ddprobe --source "$SOURCE" --target "$TARGET" --table '"a.b"."x""y"' --target-table "$db.PUBLIC.U"
    for name in a..b a.b.c.d '"open' .; do
        run -3 ddprobe --source "$SOURCE" --target "$TARGET" --table "$name"
    done
}

@test "a column that differs from another only in case does not borrow its twin" {
    sql pg "$db" 'ALTER TABLE t ADD "AMOUNT" numeric(10,2); UPDATE t SET "AMOUNT" = amount'
    run -2 probe
    assert_contains "$(field result .reason)" 'column AMOUNT is absent from the target'
}

@test "an incomparable column stops the checksum alone; a bad key, the key checks too" {
    sql pg "$db" "ALTER TABLE t ADD x xml; ALTER TABLE u ADD x date"
    run -2 probe
    assert_equal "$(field result '[.results[].status]')" '["ERROR","PASS","ERROR"]'
    run -2 probe --key nope --checks row_count,min_key
    assert_equal "$(field result '[.results[].status]')" '["PASS","ERROR"]'
    run -2 probe --timestamp nope --checks row_count
    assert_contains "$(field result .reason)" 'column nope is absent from the source'
}

@test "PostgreSQL's own types compare by value" {
    sql pg "$db" "CREATE TYPE mood AS ENUM ('z', 'a'); CREATE DOMAIN price AS numeric(6,2);
        CREATE TABLE a (k mood PRIMARY KEY, p price, m money, l int[], i interval, j json, n name);
        CREATE TABLE b (k text, p numeric, m numeric(9,3), l int[], i interval, j jsonb, n text);
        INSERT INTO a VALUES ('z', 1, 2.5, '{1,NULL}', '1 day', '{\"b\": 1.0, \"a\": 2}', 'n'),
                             ('a', 1, 2.5, '{1,2}', '1 day', '1', 'n');
        INSERT INTO b VALUES ('z', 1, 2.5, '{1,NULL}', '1 day', '{\"a\": 2, \"b\": 1}', 'n'),
                             ('a', 1, 2.5, '{2,1}', '2 days', '1', 'n'), ('no mood', 1, 1, NULL, NULL, NULL, NULL)"
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --table a --target-table b --rows
    assert_equal "$(differences) $(field row '.columns // empty')" 'changed a,extra no mood ["l","i"]'
}

@test "a database in another encoding compares as UTF-8" {
    sql pg '' "CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'"
    sql pg latin "CREATE TABLE t (k text PRIMARY KEY, v text); INSERT INTO t VALUES ('é', 'ü'), ('a', 'ß')"
    sql pg "$db" "DROP TABLE u; CREATE TABLE u AS SELECT * FROM (VALUES ('é', 'ü'), ('a', 'ß')) v (k, v)"
    SOURCE=$(url pg latin)
    run -0 probe --strict
    sql pg "$db" "INSERT INTO u VALUES ('😀', '')"
    run -1 probe --rows
    assert_equal "$(differences)" 'extra 😀'
}

@test "between two copies, the soft-delete flag is compared like any column" {
    sql pg "$db" "ALTER TABLE t ADD _sdc_deleted_at text; ALTER TABLE u ADD _sdc_deleted_at text;
        UPDATE t SET _sdc_deleted_at = 'x' WHERE id = 1; UPDATE u SET _sdc_deleted_at = 'x' WHERE id < 3"
    run -1 probe --rows
    assert_equal "$(differences)" 'changed 2'
}

@test "records come from arguments or input, and what is not ours passes through" {
    run -0 ddprobe "$(definition '.mine = 5')" '{"v":1,"kind":"novel","x":[1]}'
    assert_equal "$(field result '[.status, .mine]') ${lines[1]}" '["PASS",5] {"v":1,"kind":"novel","x":[1]}'
    run -1 ddprobe '{"v":1,"kind":"result","status":"FAIL"}'
    run -3 ddprobe --format text '{"v":1,"kind":"error","program":"p","message":"m","exit":3}'
    assert_equal "$output" 'ERROR p: m'
    run -0 ddprobe </dev/null
    assert_equal "$output" ''
}

@test "a malformed line is named, and the other lines still run" {
    run -3 --separate-stderr ddprobe < <(definition; echo '{oops'; definition '.checks = []'; definition)
    assert_equal "$(field result .status | paste -s)" $'PASS\tPASS'
    assert_contains "$(field error .message)" 'line 2: not JSON'
    assert_contains "$stderr" 'ddprobe: dwh/shop/public/t: checks: must name at least one check'
}

@test "a flag that changes what is compared removes run_id; the others keep it" {
    job=$(definition '. + {kind: "job", run_id: "r", window_start: "2026-01-01", window_end: "2026-01-02"}')
    run -0 ddprobe --timeout 9s --limit 5 --recheck 1s --rows -j2 --duty 90 "$job"
    assert_equal "$(field result '[.run_id, .statement_timeout_seconds, .limit]')" '["r",null,null]'
    for flag in --strict --where=true --columns=amount --exclude=amount --key=ts --grace=1h \
        --checks=row_count --float-digits=3 --tolerate=milliseconds --map=id=id --to=2026-01-03; do
        run -0 ddprobe "$flag" "$job"
        assert_equal "$flag $(field result .run_id)" "$flag null"
    done
}

@test "a job's own grace never shortens its window" {
    sql pg "$db" "INSERT INTO t VALUES (300, 'x', 1, now() - interval '10 min')"
    run -1 ddprobe "$(definition '. + {kind: "job", grace_seconds: 3600, window_start: "2026-01-01",
        window_end: (now - 60 | todate)}')"
}

@test "the whole table reaches up to now, less the grace or the window's end" {
    sql pg "$db" "INSERT INTO t VALUES (300, 'x', 1, now() - interval '10 min')"
    run -1 probe --timestamp ts
    run -1 probe --timestamp ts --from -1h
    run -0 probe --timestamp ts --grace 1h
    run -0 probe --timestamp ts --from -2h --to now --grace 1h
    run -0 ddprobe "$(definition '.window_end_seconds = 3600')"
    run -1 ddprobe --grace 1min "$(definition '.window_end_seconds = 3600')"
}

@test "an unreachable side is one error, however many records name it" {
    dead=postgres://u:canary-secret@127.0.0.1:$(free_port)/x
    run -2 ddprobe < <(TARGET=$dead definition; TARGET=$dead definition; definition)
    assert_equal "$(field error .exit) $(field result .status)" '2 PASS'
    refute_contains "$output" canary
}

@test "a password in a URL is never echoed" {
    SOURCE=$(url pg "$db" postgres:canary-secret)
    run -0 probe
    assert_equal "$(field result .source_connection)" "$TARGET"
    run -3 ddprobe --sorce="$SOURCE"
    refute_contains "$output" canary
    run -3 ddprobe --source "nosuch://u:canary-secret@h" --target "$TARGET" --table t
    refute_contains "$output" canary
}

@test "bad usage is exit 3, with an error record that names the cause" {
    while IFS='|' read -r flags cause; do
        read -ra words <<<"$flags"
        run -3 probe "${words[@]}"
        assert_contains "$(field error .message)" "$cause"
    done <<'CASES'
--checks rowcount|'rowcount' is none of schema_compatibility
--tolerate all|'all' is none of empty-as-null
--from -1h|needs a timestamp column
--grace 1h|--grace needs --timestamp
--timestamp ts --from 2026-02-01 --to 2026-01-01|the window is empty
--timestamp ts --to yesterday|--to: 'yesterday' is not a time
--map a|is not SOURCE_COLUMN=TARGET_COLUMN
--float-digits 16|from 1 to 15
--timeout 0|at least 1s
--duty 0|from 1 to 100
-j 99|from 1 to 32
--format xml|neither json nor text
--claim|needs a preflighted job
{}|exclude each other
CASES
    run -3 ddprobe --table t
}

@test "each --table is compared, with its own --target-table or with the only one" {
    sql pg "$db" 'CREATE TABLE v AS SELECT * FROM t WHERE id > 1'
    both=(ddprobe --source "$SOURCE" --target "$TARGET" --table v --table t)
    run -1 "${both[@]}" --target-table u
    assert_equal "$(field result '"\(.check) \(.status)"' | xargs)" 'v FAIL t PASS'
    run -1 "${both[@]}" --target-table u --target-table v
    assert_equal "$(field result '"\(.target_table) \(.status)"' | xargs)" 'u FAIL v FAIL'
    run -3 "${both[@]}" --target-table u --target-table u --target-table u
}

@test "an option that replaces another warns if that changes what is compared" {
    run -0 --separate-stderr probe --where 'id < 0' --where 'id > 5' --map id=x --map id=id
    assert_contains "$stderr" 'warning: --where was given more than once'
    assert_contains "$stderr" 'warning: --map names id more than once'
    assert_equal "$(field result '.results[1].source')" 95
    run -0 --separate-stderr probe --where 'id > 5' --where 'id > 5' --limit 1 --limit 2
    assert_equal "$stderr" ''
}
