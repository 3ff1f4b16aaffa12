#!/usr/bin/env bats
# ddprobe --suggest: its output, under a tap's connection, validates, imports and runs unedited.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common

setup_file() {
    servers_init
    pg_start pg
}

connection() { echo "{host: 127.0.0.1, port: $(server_port pg), user: postgres, dbname: $1}"; }

setup() {
    shop=$(new_database pg) dwh=$(new_database pg)
    export DD_CONFIG=$BATS_TEST_TMPDIR/conf
    mkdir "$DD_CONFIG"
    echo "backend_db: $(connection "$(new_database pg)")" >"$DD_CONFIG/config.yml"
    echo "{id: dwh, type: target-postgres, db_conn: $(connection "$dwh")}" >"$DD_CONFIG/target_dwh.yml"
    printf '%s\n' 'id: shop' 'type: tap-postgres' 'target: dwh' "db_conn: $(connection "$shop")" \
        >"$DD_CONFIG/tap_shop.yml"
}

both() { sql pg "$shop" "$1" && sql pg "$dwh" "$1"; }

# Appends the suggestion to the tap, and leaves it in $yaml.
suggest() {
    yaml=$(ddprobe --source tap:shop --schema public --suggest "$@")
    echo "$yaml" >>"$DD_CONFIG/tap_shop.yml"
}

# Imports the config and runs all that is due. Prints the results' statuses with their counts.
run_unedited() {
    ddconf --validate >/dev/null 2>&1 && ddconf | ddrecord import >/dev/null 2>&1 &&
        ddplan --all | ddpreflight | ddprobe --claim | ddrecord | jq -r .status | sort | uniq -c | xargs
}

definitions() { ddconf | jq -c "select(.kind == \"definition\" and .source_table != \"*\") | $1" | LC_ALL=C sort; }

@test "each table gets its key, a timestamp or only audits, and a comment on each doubt" {
    both "CREATE TABLE orders (id int PRIMARY KEY, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL);
        CREATE INDEX ON orders (updated_at);
        CREATE TABLE lines (a int, b int, created_on timestamp, born timestamp, PRIMARY KEY (a, b));
        CREATE TABLE log (message text, updated_by text);
        CREATE TABLE huge AS SELECT md5(i::text) AS code, timestamp '2020-01-01' AS modified
            FROM generate_series(1, 110000) i;
        CREATE TABLE wide (id int PRIMARY KEY); ANALYZE"
    sql pg "$shop" 'CREATE TABLE lost (id int); ALTER TABLE wide ADD added int'
    suggest
    assert_equal "$(definitions '[.source_table, .timestamp_column, .exclude_columns, .frequency]')" \
        '["huge",null,null,null]
["lines","created_on",null,"0 */6 * * *"]
["log",null,null,null]
["orders","updated_at",null,"0 */6 * * *"]
["wide",null,["added"],null]'
    for doubt in 'windows on modified would need an index' 'created_on seems not to change' 'There is no key' \
        'the target has no such table' 'column added is absent'; do
        assert_contains "$yaml" "$doubt"
    done
    refute_contains "$(sed -n '/table_name: orders/,/table_name: wide/p' <<<"$yaml")" '#'
    assert_equal "$(run_unedited)" '7 PASS'
}

@test "it reads no row" {
    both 'CREATE TABLE t (id int PRIMARY KEY, updated_at timestamp)'
    sql pg "$shop" "CREATE ROLE $shop LOGIN"
    run -0 ddprobe --source "$(url pg "$shop" "$shop")" --target "$(url pg "$dwh" "$shop")" --schema public --suggest
    assert_contains "$output" 'timestamp_column: updated_at'
}

@test "any name reads back as itself" {
    # shellcheck disable=SC2016 # the names imitate templates
    for name in Mixed a-b.c 'true' 007 '#: [x], *' "{{ env_var['HOME'] }}" '${HOME} {% x %}' $'é😀\u2028\\ \tx' 'spaced ' '""q""'; do
        both "CREATE TABLE \"$name\" (\"$name\" int PRIMARY KEY, \"updated $name\" timestamp)"
    done
    suggest
    assert_equal "$(definitions 'select(.source_table != .target_table or .timestamp_column != "updated " + .source_table)')" ""
    assert_equal "$(run_unedited)" '19 PASS'
}

@test "the options of the comparison go into the blocks that they concern" {
    both 'CREATE TABLE a (id int PRIMARY KEY, seen timestamp, secret text); CREATE TABLE b (id int PRIMARY KEY, old int)'
    sql pg "$dwh" 'ALTER TABLE b RENAME old TO new'
    suggest --timestamp seen --exclude secret --map old=new --where 'id > 0' --settle 2s
    assert_equal "$(definitions '[.source_table, .timestamp_column, .exclude_columns, .column_map, .where, .settle_seconds]')" \
        $'["a","seen",["secret"],null,"id > 0",2]\n["b",null,null,{"old":"new"},"id > 0",2]'
    assert_equal "$(run_unedited)" '3 PASS'
}

@test "what the tables share is said once, so that editing the defaults changes them all" {
    both 'CREATE TABLE a (id int PRIMARY KEY, updated_at timestamp); CREATE TABLE b (LIKE a INCLUDING ALL)'
    suggest --tolerate empty-as-null
    sed -i 's/window_end: -3h/window_end: -1h/; s/empty-as-null/milliseconds/' "$DD_CONFIG/tap_shop.yml"
    assert_equal "$(definitions '[.window_end_seconds, .tolerate]' | uniq -c | xargs)" '2 [3600,[milliseconds]]'
}

@test "a tap's own defaults stand" {
    both 'CREATE TABLE a (code int PRIMARY KEY, updated_at timestamp); CREATE TABLE b (code int PRIMARY KEY)'
    echo 'data_diff_defaults: {frequency: "@hourly", window_start: 2h, key_column: id, timestamp_column: ts}' >>"$DD_CONFIG/tap_shop.yml"
    suggest --where true
    assert_equal "$(definitions '[.key_columns, .timestamp_column, .window_start_seconds, .where]')" \
        $'[["code"],"updated_at",7200,"true"]\n[["code"],null,null,"true"]'
}
