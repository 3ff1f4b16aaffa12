#!/usr/bin/env bats
# Large tables in parts, and --resume.
# shellcheck disable=SC2034,SC2154 # lib/orders reads $SOURCE and $TARGET; bats sets $stderr

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg 'autovacuum = off'
    mariadb_start maria
}

setup() {
    db=$(new_database pg) out=$BATS_TEST_TMPDIR/out
    SOURCE=$(url pg "$db") TARGET=$SOURCE
}

q() { sql pg "$db" "$1"; }
copy() { q 'CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u TABLE t; ANALYZE t, u'; }
equal_orders() { orders pg "$db" t "$1" && copy; }
in_parts() { probe --settle 0 --part-rows 256 "$@"; }
counts() { field result '.results[1] | "\(.source) \(.target)"'; }
# The parts in $output start open, end open, and each starts where the last ended.
assert_chained() {
    assert_equal "$(field part .part.from | paste -sd' ') null" "null $(field part .part.to | paste -sd' ')"
}

@test "parts have round bounds, cover the key, and add up to the result of the whole" {
    equal_orders 2000
    whole=(--checks 'schema_compatibility,row_count,distinct_key_count,min_key,max_key,row_checksum')
    run -0 probe "${whole[@]}"
    assert_equal "$(field part .kind)$(field result '[.part, .parts]')" '[null,null]'
    values=$(field result '[.results[] | .type, .status, .source, .target]')

    run -0 in_parts "${whole[@]}"
    assert_chained
    assert_equal "$(field part '.part.to // empty | tonumber % 10' | sort -u)" 0
    parts=$(field result .parts)
    ((parts >= 5 && parts <= 10))
    assert_equal "$(field result '[.results[] | .type, .status, .source, .target]')" "$values"
    assert_equal "$(field result .started_at)" "$(field part .started_at | head -n 1)"
}

@test "rows on every bound, beyond both ends and with NULL keys are each found once" {
    local seed=${DD_SEED:-1} key
    for key in 'md5(i::text)::uuid' 'i * 3 - 1500' 'i + i / 300 * 1000000000000' "timestamp '1969-12-31' + i * interval '7min'"; do
        q "DROP TABLE IF EXISTS t, u; CREATE TABLE t AS SELECT $key AS k, i FROM generate_series(1, 1200) i;
            INSERT INTO t VALUES (NULL, 0); CREATE INDEX ON t (k); ALTER TABLE t ADD n int"
        copy
        run -0 in_parts --key k,i
        bounds=$(field part '.part.to // empty' | paste -sd,)
        at='b + d'
        [[ $key != timestamp* ]] || at="timestamp 'epoch' + b * interval '1s' + d * interval '1us'"
        [[ $key != md5* ]] || at="(lpad(to_hex(b + least(d, 0)), 15, '0') || repeat(substr('f01', d + 2, 1), 17))::uuid"
        q "INSERT INTO t SELECT $at, -1 FROM unnest(ARRAY[$bounds]) b, generate_series(-1, 1) d;
            INSERT INTO t VALUES (NULL, -1); UPDATE u SET n = 1 WHERE i IN (0, 1, 1200) OR (i + $seed) % 97 = 0"
        run -1 probe --key k,i --rows --settle 0
        want="$(differences) $(counts) $(field result '.rows | [.missing, .changed]')"
        run -1 in_parts --key k,i --rows
        assert_chained
        (($(field result .parts) >= 3))
        assert_equal "$(differences) $(counts) $(field result '.rows | [.missing, .changed]')" "$want"
    done
}

@test "between engines, and with the limit shared among the parts" {
    other=$(new_database maria)
    orders maria "$other" t 1500
    orders pg "$db" u 1500
    SOURCE=$(url maria "$other")
    run -0 in_parts
    assert_equal "$(counts)" '1500 1500'
    q 'DELETE FROM u WHERE id % 100 = 0'
    run -1 in_parts --rows --limit 4 --hash client
    assert_equal "$(differences) $(counts) $(field result .rows.truncated)" \
        'missing 100,missing 200,missing 300,missing 400 1500 1485 true'
}

@test "a lost row is found however its stamp and its page move during the run" {
    equal_orders 2000
    q 'CREATE INDEX ON t (ts); CREATE INDEX ON u (ts); DELETE FROM u WHERE id % 500 = 250'
    q "SELECT setseed(1.0 / ${DD_SEED:-1}); UPDATE t SET ts = '2026-01-01'::timestamp + random() * interval '2000s'
        WHERE id % 500 = 250 \\watch 0.01" >/dev/null 2>&1 3>&- &
    is_moving() { [[ $(q "SELECT ts <> '2026-01-01 00:04:10' FROM t WHERE id = 250") == t ]]; }
    wait_until 30 is_moving
    run in_parts --timestamp ts --rows
    q "SELECT FROM pg_stat_activity, pg_terminate_backend(pid) WHERE query LIKE 'UPDATE t%'"
    assert_chained
    assert_equal "$status $(differences)" '1 missing 1250,missing 1750,missing 250,missing 750'
}

@test "an error in one part leaves the others to pass, and to be resumed" {
    equal_orders 1500
    q 'CREATE TABLE trap AS SELECT 700 AS id'
    filters=(--source-where '1.0 / (id - (TABLE trap)) <> 0' --target-where 'id <> 700 OR pg_sleep(60 * (TABLE trap)) IS NOT NULL')
    in_parts "${filters[@]}" >"$out" || (($? == 2))
    assert_equal "$(jq -r .status "$out" | uniq | paste -sd' ')" 'PASS ERROR PASS ERROR'
    q 'UPDATE trap SET id = 0'
    run -0 in_parts "${filters[@]}" --resume "$out"
    assert_equal "$(counts) $(field part 'select(.resumed_from | not) | .status')" '1500 1500 PASS'
}

@test "a key that both sides repeat fails in its part" {
    q 'CREATE TABLE t AS SELECT i AS id, i AS n FROM generate_series(1, 1000) i;
        INSERT INTO t VALUES (500, 1); CREATE INDEX ON t (id)'
    copy
    run -1 in_parts --key id --checks row_count,duplicate_key_count
    assert_equal "$(field part .status | grep -c FAIL) $(counts)" '1 1 1'
}

@test "a column along which rows can move is no axis, and nor is any where totals must be judged whole" {
    q "CREATE TABLE t AS SELECT md5(i::text) AS code, i AS id, timestamp '2026-01-01' + i * interval '1h' AS ts
        FROM generate_series(1, 1000) i; CREATE INDEX ON t (ts); CREATE INDEX ON t (id)"
    copy
    for options in '--key code --timestamp ts' '--timestamp ts' '--key id --checks max_key' \
        '--key id --timestamp ts --from 2026-01-01'; do
        # shellcheck disable=SC2086 # several words
        run -0 in_parts $options
        assert_equal "$(field result .parts)" null
    done
    run -0 in_parts --key id
    (($(field result .parts) > 1))
}

@test "a job for a part compares that much, and starts again if its axis is another" {
    equal_orders 2000
    q 'DELETE FROM u WHERE id = 1000'
    part() { ddprobe --settle 0 "$(definition ".part = $1")"; }
    run -0 part '{rows: 256}'
    axis=$(field result .part.axis)
    assert_equal "$(field result '.part | [.from, (.ahead | length > 3), .ahead == (.ahead | sort_by(tonumber))]')" '[null,true,true]'
    run -0 part "{axis: \"$axis\", from: \"900\", to: \"1000\"}"
    assert_equal "$(field result '[.part.from, .part.to, .results[0].source]')" '["900","1000","100"]'
    run -1 part "{axis: \"$axis\", from: \"1000\"}"
    assert_equal "$(field result '[.part.to, .results[0].source]')" '[null,"1001"]'

    q 'ALTER TABLE t ADD n int; ALTER TABLE u ADD n int'
    run -0 part "{axis: \"$axis\", from: \"1500\", rows: 256}"
    assert_equal "$(field result "[.part.from, .part.axis == \"$axis\"]")" '[null,false]'
    run -1 part "{axis: \"$axis\", from: \"1500\"}"
    assert_equal "$(field result .part)" null
    for bad in '{from: "1"}' '{axis: "a", from: 1}' '{axis: "a", from: "2", to: "2"}' '[]' '{rows: -1}'; do
        run -3 part "$bad"
    done
}

rows_read() {
    wait_until 30 has_left
    q "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'u'"
}
has_left() { [[ $(q "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'ddprobe'") == 0 ]]; }

@test "a run that was killed near its end is resumed, and reads about the rest" {
    equal_orders 20000
    in_parts --part-rows 2048 >"$out"
    first=$(jq -r .started_at "$out" | head -n 1)
    { head -n -2 "$out" && tail -n 2 "$out" | head -c 100; } >"$out.killed"
    before=$(rows_read)
    run -0 in_parts --part-rows 2048 --resume "$out.killed"
    (($(rows_read) - before < 20000 / 3))
    assert_chained
    assert_equal "$(counts) $(field result '"\(.resumed_from) \(.started_at)"')" "20000 20000 $first $first"
    assert_contains "$(field result .notes)" resumed
}

@test "a part that is missing, repeated, failed since or of another axis is compared again" {
    equal_orders 1500
    in_parts >"$out"
    q "DELETE FROM u WHERE id = $(jq -r .part.from "$out" | sed -n 3p)"
    run -0 in_parts --resume "$out"
    in_parts >"$out.later" || true
    for edit in 3d '2p;3d' '3s/"axis":"id/"axis":"di/' '3s/"PASS"/"ERROR"/'; do
        run -1 in_parts --resume <(sed "$edit" "$out")
        assert_chained
        assert_equal "$(counts)" '1500 1499'
    done
    run -1 in_parts --resume <(cat "$out.later" "$out")
    q 'ALTER TABLE t ADD n int DEFAULT 1; ALTER TABLE u ADD n int; INSERT INTO u SELECT * FROM t ON CONFLICT DO NOTHING'
    run -1 in_parts --resume "$out.later" --limit 0
    assert_equal "$(field result '[.rows.changed, .resumed_from]')" '[1499,null]'
}

@test "a schema is resumed table by table, and output from another comparison is refused" {
    other=$(new_database pg)
    for name in a b; do orders pg "$db" $name 10 && orders pg "$other" $name 10; done
    sql pg "$other" 'DELETE FROM b'
    schema() { ddprobe --source "$SOURCE" --target "$(url pg "$other")" --schema public --settle 0 "$@"; }
    schema >"$out" || true
    sql pg "$other" 'INSERT INTO b TABLE a'
    run -0 schema --resume "$out"
    assert_equal "$(field result '"\(.check) \(.resumed_from != null)"' | paste -sd,)" 'public.a true,public.b false'

    run -3 schema --resume "$out" --where 'id > 1'
    assert_contains "$output" 'another comparison: where'
    run -3 probe --resume "$out"
    assert_contains "$output" 'another comparison: target_connection'
    TARGET=$(url pg "$other") run -3 probe --resume "$out"
    assert_contains "$output" 'of other tables'
    run -3 schema --resume <(schema --format text)
    run -3 schema --resume "$out.absent"
    run -3 schema --resume "$out" --repair-sql
}
