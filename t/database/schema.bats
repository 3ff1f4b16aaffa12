#!/usr/bin/env bats
# ddprobe --schema: every table gets one result, and a summary closes the stream.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/duckdb

setup_file() {
    servers_init
    pg_start pg "log_connections = on"
    mariadb_start maria
}

setup() {
    shop=$(new_database pg) dwh=$(new_database pg)
    SOURCE=$(url pg "$shop") TARGET=$(url pg "$dwh")
}

# tables NAME:ROWS...: SQL that any engine takes.
tables() {
    local each
    for each; do
        echo "CREATE TABLE ${each%:*} (id int PRIMARY KEY, v varchar(9));"
        echo "INSERT INTO ${each%:*} VALUES $(seq -s, -f "(%g, 'x')" "${each#*:}");"
    done
}

both() { sql pg "$shop" "$1" && sql pg "$dwh" "$1"; }
schema() { ddprobe --source "$SOURCE" --target "$TARGET" --schema public "$@"; }
statuses() { field result '"\(.source_table) \(.status)"' | LC_ALL=C sort | paste -sd,; }
totals() { field summary '[.tables, .passed, .failed, .errors, .rows, .only_in_target]'; }

@test "each base table is compared once, the largest first, and the summary comes last" {
    both "$(tables small:2 large:30 middle:10)
        CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (9);
        CREATE TABLE parts_2 PARTITION OF parts FOR VALUES FROM (9) TO (99);
        INSERT INTO parts VALUES (1), (10), (11), (12); CREATE VIEW seen AS TABLE small; ANALYZE"
    run -0 schema
    assert_equal "$(field result .check | xargs)" 'public.large public.middle public.parts public.small'
    assert_equal "$(totals)" '[4,4,0,0,46,[]]'
    assert_equal "$(jq -r .kind <<<"${lines[-1]}")" summary
    assert_equal "$(jq -r .schema_run <<<"$output" | sort -u | grep -c '^[0-9a-f]\{32\}$')" 1
}

@test "a table that differs, is absent or cannot be read stops no other, under any -j" {
    both "$(tables good:3 bad:3 secret:3)"
    sql pg "$shop" "$(tables lost:1) CREATE ROLE $shop LOGIN; GRANT SELECT ON good, bad, lost TO $shop"
    sql pg "$dwh" "$(tables stray:1) DELETE FROM bad WHERE id = 2"
    SOURCE=$(url pg "$shop" "$shop:hunter2")
    for jobs in 1 3 32; do
        run -2 --separate-stderr schema -j "$jobs" --rows
        assert_equal "$(statuses)" 'bad FAIL,good PASS,lost FAIL,secret ERROR'
        assert_equal "$(totals)" '[4,1,2,1,6,["stray"]]'
        assert_equal "$(field row '[.check, .diff, .key]')" '["public.bad","missing",["2"]]'
        assert_contains "$(field result 'select(.status == "ERROR").reason')" 'permission denied'
        refute_contains "$output$stderr" hunter2
    done

    run -2 schema --format text
    assert_equal "$(cut -c 1-48 <<<"$output" | grep -v ^ERROR)" 'FAIL  public.bad     1 missing
FAIL  public.lost    the target has no such tabl
PASS  public.good    3 rows

Not compared:
  Tables that only the target has: stray
  Bodies of views, routines and triggers; grants

4 tables with 6 rows: 1 passed, 2 failed, 1 erro
Rows:      different in 2 of 4 tables; could not
Structure: nothing else lost; 1 table absent'
    assert_contains "${lines[2]}" 'ERROR public.secret'
    run -1 schema --format text --rows --only bad
    assert_contains "$output" $'  rows: 1 missing\n  missing   "2"\n\nFAIL  public.bad'
}

@test "--only and --skip choose tables, and choosing none is a mistake" {
    both "$(tables order_a:1 order_b:1 other:1)"
    sql pg "$dwh" "$(tables order_tmp:1 order_new:1 stray:1)"
    run -0 --separate-stderr schema --only 'order*' --only typo --skip '*_b,*_tmp'
    assert_equal "$(field summary '[.tables, .only_in_target, .skipped_tables]')" \
        '[1,["order_new"],["order_b","other"]]'
    assert_equal "$stderr" "ddprobe: warning: --only 'typo' matches no table"

    run -3 schema --only 'x*'
    assert_contains "$output" 'leave none of the 3 tables'
    run -3 schema --schema nowhere
    assert_contains "$output" 'schema nowhere does not exist'
    refute_contains "$output" '"summary"'
    run -1 schema --target-schema nowhere
    assert_equal "$(totals)" '[3,0,3,0,0,[]]'
}

@test "options that make no sense together are refused" {
    for options in '--table t' '--target-table t' --claim '--suggest --explain' '--repair-sql --rows' \
        '--suggest --from -1h' '-j 33' '--source-zone Nowhere/Land'; do
        # shellcheck disable=SC2086 # several words
        run -3 schema $options
    done
    for options in '--only t' '--skip t' '--target-schema s' --suggest; do
        # shellcheck disable=SC2086
        run -3 ddprobe --source "$SOURCE" --target "$TARGET" --table t $options
        assert_contains "$output" --schema
    done
}

@test "names match across case only where that is unambiguous, and a view can be the copy" {
    sql pg "$shop" "$(tables '"Upper"':1 '"Twin"':1 twin:1 shown:1 $'"a.b\e[2J""c"':1)"
    sql pg "$dwh" "$(tables upper:1 twin:1 raw:1 $'"a.b\e[2J""c"':1) CREATE VIEW shown AS TABLE raw"
    run -1 schema
    assert_equal "$(statuses)" $'Twin FAIL,Upper PASS,a.b\e[2J"c PASS,shown PASS,twin PASS'
    run -1 schema --format text
    refute_contains "$output" $'\e'
}

@test "an option that names a column applies to the tables that have it" {
    both "CREATE TABLE stamped (id int PRIMARY KEY, ts timestamp, v text); $(tables plain:2)
          INSERT INTO stamped VALUES (1, '2020-01-01', 'old'); ALTER TABLE plain RENAME v TO w"
    sql pg "$dwh" "UPDATE stamped SET v = 'other'"
    run -0 --separate-stderr schema --exclude v,typo --timestamp ts --from 2019-01-01 --to 2021-01-01
    assert_equal "$(field result '[.source_table, .exclude_columns, .timestamp_column, .partial]' | sort)" \
        $'["plain",null,null,null]\n["stamped",["v"],"ts",true]'
    assert_contains "$(field result .notes)" 'no column ts'
    assert_equal "$stderr" 'ddprobe: warning: none of the compared tables has a column typo'
}

@test "a source expression applies to a table whose copy alone has that column" {
    both "$(tables t:2 plain:2)"
    sql pg "$dwh" 'ALTER TABLE t ADD total int DEFAULT 2'
    run -1 --separate-stderr schema --source-expr total=id+1 --rows
    assert_equal "$(statuses) $(field row .key)$stderr" 'plain PASS,t FAIL ["2"]'
}

@test "connections are made once for each worker, and not for each table" {
    both "$(tables t{1..20}:1)"
    before=$(grep -c "authorized.*database=$shop" "$DD_SERVERS/pg/log")
    run -0 schema -j 2
    assert_equal "$(totals)" '[20,20,0,0,20,[]]'
    (($(grep -c "authorized.*database=$shop" "$DD_SERVERS/pg/log") - before <= 2))
}

is_asleep() { [[ $(sql pg '' "SELECT 1 FROM pg_stat_activity WHERE datname = '$dwh' AND wait_event = 'PgSleep'") ]]; }

# The first table's copy takes a minute to read. Sets $pid.
start_stuck() {
    sql pg "$shop" "$(tables slow:9 a:1 b:1) ANALYZE"
    sql pg "$dwh" "$(tables a:1 b:1) CREATE VIEW slow AS SELECT id, v FROM a, pg_sleep(60)"
    "$@" >"$BATS_TEST_TMPDIR/out" 2>&1 3>&- &
    pid=$!
    wait_until 30 is_asleep
}

# finish STATUS
finish() {
    local code=0
    wait "$pid" || code=$?
    output=$(<"$BATS_TEST_TMPDIR/out")
    assert_equal "$code" "$1"
}

@test "a run that is interrupted has no summary" {
    start_stuck ddprobe --source "$SOURCE" --target "$TARGET" --schema public -j 2
    kill -TERM "$pid"
    finish 2
    assert_contains "$(field error .message)" 'interrupted after'
    assert_equal "$(totals)" ''
}

@test "when a database goes away, each table that is left is an error" {
    start_stuck schema
    sql pg '' "DROP DATABASE $dwh WITH (FORCE)"
    finish 2
    assert_equal "$(statuses)" 'a ERROR,b ERROR,slow ERROR'
    assert_equal "$(totals)" '[3,0,0,3,0,[]]'
}

@test "a terminal shows progress over all tables, and then their lines" {
    start_stuck env TERM=xterm script -qefc "ddprobe --source $SOURCE --target $TARGET --schema public -j2" /dev/null
    wait_until 30 grep -q '2 of 3 tables \[#' "$BATS_TEST_TMPDIR/out"
    sql pg '' "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    finish 2
    assert_contains "${output##*$'\e[K'}" '3 tables with 2 rows: 2 passed, 0 failed, 1 error'
}

@test "MariaDB is listed as a source and as a target" {
    db=$(new_database maria)
    sql maria "$db" "$(tables Orders:3 items:2 extra:1) CREATE VIEW seen AS SELECT * FROM items"
    sql pg "$dwh" "$(tables orders:3 items:1)"
    run -3 --separate-stderr ddprobe --source "$(url maria "$db")" --target "$TARGET" --schema public
    assert_contains "$stderr" "leave out --schema to compare all that it has: $db"
    run -1 ddprobe --source "$(url maria "$db")" --target "$TARGET"
    assert_equal "$(statuses)" 'Orders PASS,extra FAIL,items FAIL'
    run -1 ddprobe --source "$TARGET" --target "$(url maria "$db")" --schema public --target-schema "$db"
    assert_equal "$(totals)" '[2,1,1,0,4,["extra"]]'

    sql pg "$dwh" 'CREATE SCHEMA second; CREATE TABLE second.t ()'
    run -1 --separate-stderr ddprobe --source "$(url maria "$db")" --target "$TARGET"
    assert_contains "$stderr" --target-schema
    assert_equal "$(field summary '[.failed, .schemas_only_in_target]')" '[3,["public","second"]]'
}

@test "DuckDB is listed as a source and as a target" {
    needs_duckdb
    tables a:3 b:2 extra:1 | duckdb-sql "$BATS_TEST_TMPDIR/dwh.duckdb"
    sql pg "$shop" "$(tables a:3 b:1)"
    TARGET=duckdb:$BATS_TEST_TMPDIR/dwh.duckdb
    run -1 schema --target-schema main -j 2
    assert_equal "$(totals)" '[2,1,1,0,4,["extra"]]'
    run -1 ddprobe --source "$TARGET" --target "$SOURCE" --schema main --target-schema public
    assert_equal "$(statuses)" 'a PASS,b FAIL,extra FAIL'
    run -0 ddprobe --source "$SOURCE" --target "$TARGET" --only a
    assert_equal "$(field summary '[.target_schema, .structure_status]')" '["main","SKIPPED"]'

    sql pg "$shop" 'ALTER TABLE a ADD UNIQUE (id, v)'
    run -1 ddprobe --source "$SOURCE" --target "$TARGET" --only a --checks structure
    assert_equal "$(field finding '[.type, .columns]')" '["unique_key",["id","v"]]'
    run -3 --separate-stderr ddprobe --source sqlite:shop.db --target "$TARGET"
    assert_contains "$stderr" "odbc:DRIVER=SQLite3"
}

@test "within one engine, a schema pairs only with one of its name" {
    sql pg "$shop" "$(tables t:1)"
    sql pg "$dwh" "CREATE SCHEMA staging; SET search_path = staging; $(tables t:1)"
    run -1 --separate-stderr ddprobe --source "$SOURCE" --target "$TARGET"
    assert_equal "$(field summary '[.failed, .schemas_only_in_target]')" '[1,["staging"]]'
    run -0 schema --target-schema staging
    run -3 schema --schema other --target-schema staging
}

@test "a name that was cut at the engine's limit, or put in snake case, pairs once" {
    long=$(printf 'x%.0s' {1..63}) db=$(new_database maria)
    sql maria "$db" "$(tables "${long}y:1" OrderItems:1)"
    sql pg "$dwh" "$(tables "$long:1" order_items:1)"
    run -0 ddprobe --source "$(url maria "$db")" --target "$TARGET"
    assert_equal "$(totals)" '[2,2,0,0,2,[]]'
}

@test "a column that differs in nearly every row is named in its table's line" {
    both "$(tables shifted:20 dented:20)"
    sql pg "$dwh" "UPDATE shifted SET v = 'y' WHERE id > 1; UPDATE dented SET v = 'y' WHERE id < 9"
    run -1 schema --format text --settle 0
    assert_equal "${lines[0]}/${lines[1]}" 'FAIL  public.dented   8 changed/FAIL  public.shifted  19 changed; v differs in nearly every row'
    run -1 ddalert --report "$BATS_TEST_TMPDIR/page.md" < <(schema --settle 0 --limit 10)
    assert_contains "$(<"$BATS_TEST_TMPDIR/page.md")" '10 changed, and the search stopped there; v differs in nearly every changed row'
}

@test "every caveat reaches the text, and one that several tables share is said once" {
    both "$(tables a:1 b:1) CREATE TABLE c (id int PRIMARY KEY, v text, f float)"
    run -0 schema --format text --exclude v --float-digits 5 --within f=0.5
    assert_equal "$(grep -c 'left out' <<<"$output")" 1
    assert_contains "$output" $'\nEvery table: Columns left out (excluded): v\n'
    assert_contains "$output" $'PASS  public.c  0 rows  (in part)\n        f may differ by up to 0.5'
}
