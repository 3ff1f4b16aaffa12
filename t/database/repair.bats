#!/usr/bin/env bats
# ddprobe --repair-sql: what it writes, what it leaves alone, and what it refuses.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
}

setup() {
    db=$(new_database pg) target=pg
    SOURCE=$(url pg "$db") TARGET=$(url pg "$db")
}

# The tables are idle, so watching them would only cost time.
probe() { ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u --settle 0 "$@"; }
pg() { sql pg "$db" "$1"; }
into_mariadb() {
    target=maria TARGET=$(url maria "$db")
    sql maria '' "CREATE DATABASE $db; USE $db; $1"
}

# repair STATUS OPTION...: leaves the script in $output, and applies it twice.
repair() {
    run "-$1" --separate-stderr probe --repair-sql "${@:2}"
    sql "$target" "$db" "$output"
    sql "$target" "$db" "$output"
}

rows() { sql "$target" "$db" "SELECT ${1:-*} FROM u ORDER BY 1, 2" | tr '\t' '|' | paste -sd' '; }
statements() { grep -cE '^(INSERT|UPDATE|DELETE)' <<<"$output" || true; }

@test "the script is plain SQL, and ddprobe runs none of it" {
    pg "CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, 1), (2, 2), (10, 10), (9, NULL); INSERT INTO u VALUES (1, 1), (2, 0), (3, 3)"
    run -1 probe --repair-sql --format json
    assert_equal "$(sed -n '/^DELETE/,/^$/p' <<<"$output" | grep -v dd_done)" 'DELETE FROM "u"
  WHERE "id" = 3 AND "n" = 3;
UPDATE "u" SET "n" = 2
  WHERE "id" = 2 AND "n" = 0;
INSERT INTO "u" ("id", "n")
  SELECT 9, NULL FROM (SELECT 1 AS one) AS copies
  WHERE NOT EXISTS (SELECT 1 FROM "u" WHERE "id" = 9);
INSERT INTO "u" ("id", "n")
  SELECT 10, 10 FROM (SELECT 1 AS one) AS copies
  WHERE NOT EXISTS (SELECT 1 FROM "u" WHERE "id" = 10);'
    assert_equal "$(rows)" '1|1 2|0 3|3'
    repair 1
    repair 0
    assert_equal "$(grep -vc '^--' <<<"$output")" 0
}

@test "a row that moved on in any column is kept, and the others are repaired" {
    pg "CREATE TABLE t (id int PRIMARY KEY, a text, b text); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, 'a', 'b'), (2, 'a', 'b'), (3, 'a', 'b');
        INSERT INTO u VALUES (1, 'x', 'b'), (2, 'x', 'b'), (4, 'a', 'b')"
    run -1 probe --repair-sql --columns a
    pg "UPDATE u SET b = 'B' WHERE id IN (2, 4); INSERT INTO u VALUES (3, 'newer', 'b')"
    pg "$output"
    assert_equal "$(rows)" '1|a|b 2|x|B 3|newer|b 4|a|B'
}

@test "values are exact, whatever the tolerances and however few columns were compared" {
    pg "CREATE TABLE t (id int PRIMARY KEY, f float8, ts timestamp, s text, j json, n numeric, other text);
        CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, 0.1234567890123456, '2020-01-01 00:00:00.123456', '', E'{\"b\":1.0,\\n \"a\":2}', 1.500, 'o')"
    repair 1 --float-digits 3 --tolerate milliseconds,empty-as-null --within n=1 --columns f,ts,s,j,n
    assert_equal "$(pg 'SELECT t::text = u::text FROM t, u')" t
}

@test "rows that are excused as lag are left alone" {
    orders pg "$db" t 5
    orders pg "$db" u 5
    pg "UPDATE t SET amount = 9, ts = now() WHERE id = 1; UPDATE u SET amount = 9 WHERE id = 2"
    repair 1 --timestamp ts --grace 1h
    assert_equal "$(statements) $(rows 'id, amount' | cut -d' ' -f1,2)" '1 1|0.25 2|0.50'
}

@test "a row that changes while it is being read is left alone" {
    pg "CREATE VIEW t AS SELECT 1 AS id, clock_timestamp() AS v;
        CREATE TABLE u (id int, v timestamptz); INSERT INTO u VALUES (1, '2020-01-01')"
    repair 2 --key id
    assert_contains "$output" "NOT REPAIRED: changed \"1\": the source's row changed while"
    assert_equal "$(statements)" 0
}

@test "--limit says that it cut the repair short" {
    orders pg "$db" t 9
    pg 'CREATE TABLE u (LIKE t INCLUDING ALL)'
    repair 1 --limit 4
    assert_equal "$(statements)" 4
    assert_contains "$stderr" '--limit cut this repair short'
    assert_contains "$output" '-- --limit cut this repair short'
}

@test "thousands of rows are repaired in batches, or in one pass without an index" {
    orders pg "$db" t 4500
    pg 'CREATE TABLE u (LIKE t INCLUDING ALL)'
    run -1 probe --repair-sql
    assert_equal "$(statements)" 4500
    pg "ALTER TABLE t DROP CONSTRAINT t_pkey; $output; UPDATE u SET amount = -1 WHERE id % 500 = 0"
    repair 1 --key id --connections 2
    run -0 probe --key id
}

@test "a soft-deleted row is brought back, and an inserted one is marked as live" {
    pg "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'new'), (2, 'b');
        CREATE TABLE u (LIKE t INCLUDING ALL, _sdc_deleted_at timestamp, _fivetran_deleted boolean NOT NULL);
        INSERT INTO u VALUES (1, 'old', now(), true), (3, 'gone', NULL, true), (4, 'stray', NULL, false)"
    repair 1
    assert_equal "$(rows)" '1|new||f 2|b||f 3|gone||t'

    pg 'DELETE FROM u WHERE id = 2'
    run -1 probe --repair-sql
    pg "INSERT INTO u VALUES (2, 'b', NULL, true); $output"
    assert_equal "$(rows 'id, _fivetran_deleted')" '1|f 2|t 3|t'
    pg 'ALTER TABLE u ADD _fivetran_active boolean'
    repair 2
    assert_contains "$output" 'keeps history'
}

@test "a row that is outside --where on one side is updated, and other shards are never touched" {
    pg "CREATE TABLE t (id int PRIMARY KEY, state text); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, 'open'), (2, 'shut'); INSERT INTO u VALUES (1, 'shut'), (2, 'open')"
    repair 1 --where "state = 'open'"
    assert_equal "$(rows)" '1|open 2|shut'

    pg "DROP TABLE u; CREATE TABLE u (id int, shard int, state text);
        INSERT INTO u VALUES (1, 1, 'x'), (1, 2, 'x'), (3, 1, 'x'), (3, 2, 'x')"
    repair 2 --target-where 'shard = 1'
    assert_equal "$(rows)" '1|1|open 1|2|x 3|2|x'
    assert_contains "$output" 'NOT REPAIRED: missing "2": --target-where names shard'
}

@test "generated columns are not assigned, and an identity is overridden" {
    pg "CREATE TABLE t (id int PRIMARY KEY, n int, twice int); INSERT INTO t VALUES (5, 1, 2), (6, 2, 4), (7, 3, 0);
        CREATE TABLE u (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED);
        INSERT INTO u OVERRIDING SYSTEM VALUE VALUES (6, 0), (7, 3)"
    repair 2
    assert_equal "$(rows)" '5|1|2 6|2|4 7|3|6'
    assert_contains "$output" 'NOT REPAIRED: changed "7": the rows differ only in columns that cannot be set'
    assert_contains "$stderr" '1 of 3 differences cannot be repaired'
}

@test "ON UPDATE CURRENT_TIMESTAMP is held off, and a key that differs only in case is replaced" {
    pg "CREATE TABLE t (k text PRIMARY KEY, v int, ts timestamp); INSERT INTO t VALUES ('a', 1, '2020-01-01'), ('b', 1, '2020-01-01')"
    into_mariadb "CREATE TABLE u (k varchar(9) PRIMARY KEY, v int, ts datetime ON UPDATE CURRENT_TIMESTAMP);
        INSERT INTO u VALUES ('A', 1, '2020-01-01'), ('b', 2, '2020-01-01')"
    repair 1
    run -0 probe
}

@test "large values and many copies arrive whole" {
    pg "CREATE TABLE t (s text, b bytea); INSERT INTO t SELECT 'x', NULL FROM generate_series(1, 250);
        INSERT INTO t VALUES (repeat('é''', 700000), decode(repeat('00ff', 700000), 'hex'))"
    into_mariadb "CREATE TABLE u (s longtext, b longblob); INSERT INTO u VALUES ('x', NULL), (REPEAT('y', 900000), NULL)"
    probe --repair-sql >"$BATS_TEST_TMPDIR/sql" || (($? == 1))
    cat "$BATS_TEST_TMPDIR"/{sql,sql} | sql maria "$db"
    run -0 probe
}

@test "a value is written as the target's type and clock want it" {
    pg "CREATE TABLE t (id uuid PRIMARY KEY, at timestamptz, n int, raw bytea, day timestamp, ms timestamp, flag boolean);
        INSERT INTO t VALUES (gen_random_uuid(), '2020-07-01 10:00Z', 5, 'ab', '2020-01-02', '2020-01-01 00:00:00.1239', true)"
    into_mariadb 'CREATE TABLE u (id binary(16) PRIMARY KEY, at datetime, n bit(8), raw text, day date, ms datetime(3), flag text)'
    repair 1 --target-zone Europe/Berlin --tolerate milliseconds --exclude day,ms
    assert_equal "$(rows 'at, n + 0, raw, flag')" '2020-07-01 12:00:00|5|6162|1'
    repair 1 --tolerate milliseconds --exclude at
    assert_equal "$(rows 'day, ms')" '2020-01-02|2020-01-01 00:00:00.123'
}

@test "a text gets the style of its column's other values, if that keeps it equal" {
    pg "CREATE TABLE t (id uuid PRIMARY KEY, flag boolean, at timestamptz, far timestamptz, bare uuid);
        CREATE TABLE u (id text PRIMARY KEY, flag text, at text, far text, bare char(32));
        INSERT INTO t SELECT v, v::text > 'b', at, at, nullif(v, repeat('a', 32)::uuid)
        FROM unnest(ARRAY[repeat('a', 32), repeat('b', 32)]::uuid[]) AS v, CAST('2020-01-01 10:00Z' AS timestamptz) AS at;
        INSERT INTO u VALUES (repeat('A', 32), 'False', '2020-01-01T10:00:00.000Z', '2020-01-01T12:00:00+02:00')"
    repair 1
    assert_equal "$(rows | cut -d' ' -f2-)" "$(printf 'B%.0s' {1..32})|True|2020-01-01T10:00:00.000Z|2020-01-01 10:00:00|$(printf 'b%.0s' {1..32})"
    run -0 probe
}

@test "a key that arrives in another spelling is not inserted again" {
    pg "CREATE TABLE t (id uuid PRIMARY KEY, v int); INSERT INTO t VALUES (gen_random_uuid(), 1);
        CREATE TABLE u (id text, v int)"
    for index in '' 'CREATE INDEX ON u (id)'; do
        pg "TRUNCATE u; $index"
        run -1 probe --repair-sql
        pg "INSERT INTO u SELECT upper(replace(id::text, '-', '')), 2 FROM t; $output"
        assert_equal "$(rows 'v, v')" '2|2'
    done
}

@test "a value that the target would round is refused, and a keyless table then keeps its old rows" {
    pg "CREATE TABLE t (id int, n numeric, ts timestamp, v int); CREATE TABLE u (id int, n numeric(9,1), ts timestamp(0), v int NOT NULL);
        INSERT INTO t VALUES (1, 0.15, NULL, 0), (2, 0, '2020-01-01 00:00:00.5', 0), (3, 0, NULL, NULL), (4, 0.10, NULL, 0);
        INSERT INTO u VALUES (1, 0.2, NULL, 0)"
    for key in --key=id --limit=0; do
        repair 2 "$key"
        assert_equal "$(rows)" '1|0.2||0 4|0.1||0'
        assert_equal "$(grep -c 'cannot hold the source.s value exactly' <<<"$output")" 3
    done
    assert_contains "$output" 'NOT REPAIRED: the extra rows'
}

@test "a masked column's values never reach the output" {
    pg "CREATE TABLE t (id int PRIMARY KEY, ts timestamp, v int, email text); CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO t VALUES (1, NULL, 1, 'canary'), (2, NULL, 2, 'canary'); INSERT INTO u VALUES (1, NULL, 0, 'xxx')"
    for columns in '"*"' '["v"]'; do
        record=$(definition ".masked_columns = [\"Email\"] | .compare_columns = $columns")
        run -2 ddprobe --repair-sql "$record"
        assert_contains "$output" 'NOT REPAIRED: column Email is masked'
        assert_equal "$(statements)" 0
        refute_contains "$output" canary
        run -2 ddprobe --repair-sql --exclude ts "$record"
        run -1 ddprobe --repair-sql --exclude email "$record"
        refute_contains "$output" canary
    done
    assert_contains "$output" 'gets their defaults: email'
    pg "$output"
    assert_equal "$(rows)" '1||1|xxx 2||2|'
}

@test "an expression, a column that cannot be copied and a missing table are refused" {
    pg "CREATE TABLE t (id int PRIMARY KEY, v text, odd date); INSERT INTO t VALUES (1, 'a', now());
        CREATE TABLE u (id int PRIMARY KEY, v text, odd int)"
    repair 2 --source-expr 'v=upper(v)' --exclude odd
    assert_contains "$output" 'NOT REPAIRED: column v is compared through an expression'
    repair 2 --columns v
    assert_contains "$output" 'column odd cannot be copied'
    assert_equal "$(rows)" ''
    repair 2 --target-table $'no\nDROP TABLE u;'
    assert_contains "$stderr" 'does not exist'
    run -3 --separate-stderr probe --repair-sql --duty 0
    assert_equal "$output" ''
}

@test "a whole schema gets one script" {
    pg "CREATE SCHEMA copy; CREATE TABLE \"a
        b\" (\"x\"\"y\" int PRIMARY KEY); CREATE TABLE same (id int); CREATE TABLE c (id int);
        CREATE TABLE copy.\"a
        b\" (\"x\"\"y\" int PRIMARY KEY); CREATE TABLE copy.same (id int); CREATE TABLE copy.c AS SELECT 1 AS id;
        INSERT INTO \"a
        b\" VALUES (1)"
    whole() { ddprobe --source "$SOURCE" --target "$TARGET" --schema public --target-schema copy --settle 0 "$@"; }
    run -1 --separate-stderr whole --repair-sql -j 3
    pg "$output"
    run -0 whole
    pg 'DROP TABLE copy.same'
    run -2 --separate-stderr whole --repair-sql
    assert_contains "$output" '-- FAIL  public.same'
}

@test "a keyless row that has arrived meanwhile is recognized by the number that DOUBLE(m,d) prints" {
    sql maria '' "CREATE DATABASE $db; USE $db; CREATE TABLE t (n int, v double(7, 2)); INSERT INTO t VALUES (1, -4.19), (2, -4.19)"
    SOURCE=$(url maria "$db")
    pg 'CREATE TABLE u (n int, v float8)'
    run -1 --separate-stderr probe --repair-sql
    pg "INSERT INTO u VALUES (1, -4.19), (2, -4.1900001); $output"
    assert_equal "$(rows 'n, v::numeric(9, 7)')" '1|-4.1900000 2|-4.1900001 2|-4.1900000'
}
