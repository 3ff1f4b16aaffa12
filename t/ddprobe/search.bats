#!/usr/bin/env bats
# Tables large enough for buckets and chunks: what is fetched, and how the scan is cut.

load ../lib/common
load ../lib/orders

setup_file() {
    servers_init
    pg_start pg "log_statement = all" "autovacuum = off"
    mariadb_start maria
}

setup() {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$(url pg "$db")
}

pair() {
    orders pg "$db" t "$1"
    sql pg "$db" "${2:-} CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t; ANALYZE"
    log_start=$(wc -l <"$DD_SERVERS/pg/log")
}

# How many statements since pair() match the pattern.
statements() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -cE "execute.*$1"; }

damage_three() {
    sql pg "$db" "UPDATE u SET amount = -1 WHERE ts - timestamp '2026-01-01' IN ('7s', '9000s', '19999s')"
}

finds_three_cheaply() {
    run -1 probe --rows "$@"
    assert_equal "$(field row '.columns[]' | paste -s)" $'amount\tamount\tamount'
    assert_equal "$(field result '.rows.fetched < 1500')" true
}

@test "an integer key: only the differing buckets are fetched" {
    pair 20000
    damage_three
    finds_three_cheaply
    assert_equal "$(statements 'GROUP BY')" 2
}

@test "a UUID key: buckets are ranges of an indexed timestamp, or else hash classes" {
    pair 20000 "ALTER TABLE t ALTER id TYPE uuid USING md5(id::text)::uuid; CREATE INDEX ON t (ts);"
    damage_three
    finds_three_cheaply --timestamp ts --grace 1min
    assert_equal "$(statements 'ABS\(MOD')" 0
    finds_three_cheaply --timestamp ts --from 2026-01-01 --to 2026-01-02
    finds_three_cheaply
    assert_equal "$(statements 'ABS\(MOD.*GROUP BY')" 2
}

@test "a composite key whose first column has few values" {
    pair 20000 "ALTER TABLE t ADD tenant int; UPDATE t SET tenant = id % 3;
                ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (tenant, id);"
    damage_three
    finds_three_cheaply
}

@test "an oversized bucket is split again" {
    pair 20000 "INSERT INTO t (id) VALUES (9223372036854775807), (-9223372036854775808);"
    damage_three
    finds_three_cheaply
}

@test "statistics that say a table is tiny cost a second scan, not a full fetch" {
    pair 20000
    damage_three
    sql pg "$db" "UPDATE pg_class SET reltuples = 10 WHERE relname IN ('t', 'u')"
    finds_three_cheaply
}

@test "rows outside every range are found: NULL, ancient and infinite times" {
    pair 5000 "ALTER TABLE t ALTER id TYPE text; CREATE INDEX ON t (ts);"
    sql pg "$db" "INSERT INTO t (id, ts) VALUES ('a', NULL), ('b', '0044-03-15 BC'), ('c', 'infinity')"
    run -1 probe --rows --timestamp ts
    assert_equal "$(differences)" 'missing a,missing b,missing c'
}

@test "an impossible MySQL date is found, and only once" {
    my=$(new_database maria)
    orders maria "$my" t 5000
    sql maria "$my" "SET sql_mode = 'ALLOW_INVALID_DATES'; ALTER TABLE t MODIFY id varchar(9), ADD INDEX (ts);
        UPDATE t SET ts = ts + INTERVAL id * 2000 SECOND; CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t;
        INSERT INTO t (id, ts) VALUES ('a', '2026-02-30'), ('b', '2026-02-00'), ('c', '0000-00-00');
        DELETE FROM u WHERE id = '2547'; ANALYZE TABLE t, u" >/dev/null
    SOURCE=$(url maria "$my") TARGET=$(url maria "$my")
    run -1 probe --rows --timestamp ts
    assert_equal "$(differences)" 'missing 2547,missing a,missing b,missing c'
}

@test "a row that a stale text index hides is not taken for one deleted from both sides" {
    pair 900 "ALTER TABLE t ALTER id TYPE text COLLATE \"C\" USING (ARRAY['a', 'B'])[id % 2 + 1] || id;"
    other="(SELECT oid FROM pg_collation WHERE collname = 'und-x-icu')"
    sql pg "$db" "DELETE FROM u WHERE id = 'a10';
        UPDATE pg_attribute SET attcollation = $other WHERE attrelid IN ('t'::regclass, 't_pkey'::regclass) AND attname = 'id';
        UPDATE pg_index SET indcollation = $other::text::oidvector WHERE indrelid = 't'::regclass"
    assert_equal "$(sql pg "$db" "SELECT count(*) FROM t WHERE id = 'a10'")" 0
    run -1 probe --rows
    assert_equal "$(differences)" 'missing a10'
    run -1 probe --rows --key id,amount --timestamp ts --from 2026-01-01 --to 2026-01-02
    assert_equal "$(differences)" 'missing a10/2.50'
}

@test "dense drift stops early at the limit, and is listed whole without one" {
    pair 90000
    sql pg "$db" "UPDATE u SET amount = amount + 1"
    run -1 probe
    assert_equal "$(field result '.rows | [.changed, .truncated, .fetched < 25000]')" '[1000,true,true]'
    probe --rows --limit 0 >"$BATS_TEST_TMPDIR/out" || true
    assert_equal "$(grep '"columns":\["amount"\]' "$BATS_TEST_TMPDIR/out" | sort -u | wc -l)" 90000
    assert_equal "$(tail -n 1 "$BATS_TEST_TMPDIR/out" | jq '.rows.fetched < 95000')" true
}

@test "a row whose timestamp moved far is changed, once, across rounds" {
    pair 40000 "ALTER TABLE t ALTER id TYPE text; CREATE INDEX ON t (ts);"
    sql pg "$db" "UPDATE u SET ts = timestamp '2026-01-01' + (40000 - id::int) * interval '1s'
                  WHERE id::int % 199 = 1"
    run -1 probe --rows --timestamp ts
    assert_equal "$(field result '.rows | [.changed, .missing, .extra, .truncated]')" '[202,0,0,false]'
}

@test "a search that cannot spill is an error, never a pass" {
    pair 120000 "ALTER TABLE t ALTER id TYPE text USING md5(id::text);"
    sql pg "$db" "UPDATE u SET amount = amount + 1"
    TMPDIR=/nonexistent run -2 probe --limit 0
    assert_contains "$(field result .reason)" 'cannot create a temporary file'
    with_small_files() { (trap '' XFSZ && ulimit -f 1000 && "$@"); }
    run -2 with_small_files probe --limit 0
    assert_contains "$(field result .reason)" 'cannot write a temporary file'
    run -1 probe --limit 0 --timestamp ts -j2
    assert_equal "$(field result .rows.changed)" 120000
}

# Enough columns that a chunk is a few thousand rows.
widen() { printf 'ALTER TABLE t ADD c%d int;' {1..60}; }

@test "a large scan goes in index ranges, and gives the same digest in any of them" {
    pair 30000 "$(widen)"
    run -0 probe --strict
    digest=$(field result '.results[2].source')
    (($(statements LATERAL) >= 2))
    (($(statements '"id" (<|>=) .*GROUP BY') >= 4))
    run -0 probe --strict -j3 --duty 80
    assert_equal "$(field result '.results[2].source')" "$digest"

    sql pg "$db" "ALTER TABLE u DROP CONSTRAINT u_pkey"
    log_start=$(wc -l <"$DD_SERVERS/pg/log")
    run -0 probe --strict
    assert_equal "$(field result '.results[2].target')" "$digest"
    (($(statements 'FROM "u".*ctid.*GROUP BY') >= 2))
}

@test "chunks of dense keys miss no row at any border, with a filter and a cutoff" {
    pair 30000 "$(widen) UPDATE t SET id = id + 100000; UPDATE t SET id = id - 100700; CLUSTER t USING t_pkey;"
    sql pg "$db" "DELETE FROM u WHERE id % 4099 = 0 OR id = 29300; INSERT INTO u (id) VALUES (-9999), (99999)"
    run -1 probe --rows --timestamp ts --where 'id <> 4099' --checks row_count,min_key,max_key,row_checksum
    assert_equal "$(field result '[.results[:3][] | .source, .target], .rows.missing, .rows.extra' | paste -s)" \
        $'["29999","29993","-699","-9999","29300","99999"]\t8\t2'
    (($(statements LATERAL) >= 2))
}

@test "chunks keep duplicates, NULLs and distinct counts right across their borders" {
    pair 30000 "$(widen) ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL;
                UPDATE t SET id = nullif(id / 7, 5); CREATE INDEX ON t (id); CREATE INDEX ON t (ts);"
    run -1 probe --key id --timestamp ts -j2 \
        --checks row_count,distinct_key_count,null_key_count,duplicate_key_count,min_key,max_key,row_checksum
    assert_equal "$(field result '[.results[:6][].source]')" '["30000","4285","7","25708","0","4285"]'
    assert_equal "$(field result '.results[6].status')" PASS
    (($(statements 'AS border') >= 4))
}

@test "duplicates are counted in a key that is NOT NULL but not unique" {
    pair 2000 'ALTER TABLE t DROP CONSTRAINT t_pkey; INSERT INTO t SELECT * FROM t WHERE id < 4;'
    run -1 probe --key id --checks distinct_key_count,duplicate_key_count
    assert_equal "$(field result '.results[] | "\(.status) \(.source)"' | xargs)" 'PASS 2000 FAIL 3'
}

@test "a NOT NULL that was never validated hides no NULL key" {
    pair 10000 "$(widen) ALTER TABLE t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL; CREATE INDEX ON t (id);"
    # What ADD NOT NULL id NOT VALID leaves in the catalog, on servers too old to know it.
    sql pg "$db" "INSERT INTO t (id) VALUES (NULL); ALTER TABLE t ADD CONSTRAINT nn CHECK (id IS NOT NULL) NOT VALID;
        UPDATE pg_constraint SET contype = 'n', conbin = NULL WHERE conname = 'nn';
        UPDATE pg_class SET relchecks = 0 WHERE oid = 't'::regclass;
        UPDATE pg_attribute SET attnotnull = true WHERE attrelid = 't'::regclass AND attname = 'id'"
    run -1 probe --key id --checks row_count,null_key_count,row_checksum
    assert_equal "$(field result '[.results[:2][].source, .rows.missing]')" '["10001","1",1]'
}

@test "a window is cut along its timestamp, a text key by its own collation" {
    pair 30000 "$(widen) CREATE INDEX ON t (ts);"
    run -0 probe --strict --timestamp ts --from '2026-01-01 00:00:11' --to '2026-01-01 08:00'
    assert_equal "$(field result '.results[1].source')" 28789
    (($(statements '"ts" FROM .* AS border') >= 4))

    my=$(new_database maria)
    orders maria "$my" t 30000
    sql maria "$my" "ALTER TABLE t $(printf 'ADD c%d int, ' {1..60}) MODIFY id varchar(9);
                     UPDATE t SET id = CONCAT(ELT(id % 3 + 1, 'a', 'B', 'é'), id); ANALYZE TABLE t" >/dev/null
    sql pg "$db" "ALTER TABLE u ALTER id TYPE text USING (ARRAY['a', 'B', 'é'])[id % 3 + 1] || id"
    SOURCE=$(url maria "$my")
    run -0 probe --strict --checks row_count,distinct_key_count,min_key,max_key,row_checksum
}

@test "chunk borders come from the index, whichever way it sorts NULLs" {
    for order in 'DESC NULLS LAST' 'NULLS FIRST' DESC; do
        sql pg "$db" 'DROP TABLE IF EXISTS t, u'
        pair 30000 "$(widen) ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE INDEX ON t (ts $order);"
        run -0 probe --strict --key id --timestamp ts --from 2026-01-01
        border=$(tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -om1 'SELECT .* AS border')
        plan=$(sql pg "$db" "EXPLAIN $border")
        assert_contains "$plan" 'Index Only Scan'
        refute_contains "$plan" Sort
    done
}

@test "a long scan shows its progress on a terminal, and wipes it" {
    pair 30000 "$(widen)"
    TERM=xterm run -0 script -qec "ddprobe --source $SOURCE --target $TARGET --table t --target-table u \
        --where 'id <> 29999 OR pg_sleep(1.5) IS NOT NULL'" /dev/null
    [[ $output =~ scanning\ \[#+\.+\]\ +[0-9]+%\ +[0-9]+\ rows/s\ +[0-9a-z]+\ left ]]
    assert_contains "$output" $'\r\e[K'
}
