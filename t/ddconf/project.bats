#!/usr/bin/env bats
# ddconf: from a PipelineWise folder to definitions, and every rule on the way.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/conf

setup() { new_project; }

@test "a table becomes a definition, and a manifest ends the stream" {
    run -0 --separate-stderr ddconf
    assert_equal "$stderr" ''
    assert_equal "$(jq -cS 'del(.config_hash, .source_place, .target_place)' <<<"$output")" "$(jq -cS . <<'JSON'
{"v": 1, "kind": "definition", "check": "dwh/shop/public/orders", "tap_id": "shop",
 "target_id": "dwh", "source_connection": "tap:shop", "source_schema": "public",
 "source_table": "orders", "target_connection": "target:dwh", "target_schema": "repl_shop",
 "target_table": "orders", "checks": ["row_count", "row_checksum"], "key_columns": ["id"],
 "timestamp_column": "updated_at", "compare_columns": ["amount", "status"],
 "frequency": "0 */6 * * *", "window_start_seconds": 54000, "window_end_seconds": 10800}
{"v": 1, "kind": "manifest", "definitions": 1, "scope": {}}
JSON
    )"
}

@test "config_hash is the SHA-256 of the definition alone" {
    hash=$(defined .config_hash)
    assert_equal "$hash  -" "$(defined . | jq -jcS 'del(.v, .kind, .config_hash, .source_place, .target_place)' | sha256sum)"
    edit 's/canary-shop/other/; s/shop.invalid/moved/; 1i send_alert: no # hush'
    edit 's/\[status, amount\]/[amount, status, amount]/; s/\[row_count, \(.*\)\]/[\1, row_count]/'
    edit 's/-15h/14h60m/; s|\*/6|0,6,12,18|'
    with 'statement_timeout: 5min' 'schema_version: 1' 'strict: false' 'limit: 1000' 'grace: 0s' \
        'row_limit: 100000' 'tolerate: []' 'where: ""' 'recheck: {rounds: 0}' 'column_map: {}'
    assert_equal "$(defined .config_hash)" "$hash"
    edit 's/key_column: id/key_column: uid/'
    [[ $(defined .config_hash) != "$hash" ]]
}

@test "a table's keys win over the defaults, and every key arrives" {
    edit 's/key_column: id/key_column: [tenant, id]/'
    with 'frequency: "@daily"' 'window_start: 1d6h' 'window_end: 0s' 'statement_timeout: 20min' \
        'target_table: Orders-V2' 'column_map: {status: state}' 'row_limit: 5' 'where: id > 0' \
        'tolerate: [milliseconds, empty-as-null]' 'float_digits: 6' 'strict: true' 'grace: 2m' \
        'limit: 0' 'recheck: {delay: 5s, rounds: 3}' 'initial_full_scan: yes' 'exclude_columns: AMOUNT'
    assert_equal "$(defined '[.key_columns, .frequency, .window_start_seconds, .window_end_seconds,
        .statement_timeout_seconds, .target_table, .column_map, .row_limit, .where]')" \
        '[["tenant","id"],"0 0 * * *",108000,null,1200,"orders_v2",{"status":"state"},5,"id > 0"]'
    assert_equal "$(defined '[.tolerate, .float_digits, .strict, .grace_seconds, .limit,
        .recheck_delay_seconds, .recheck_rounds, .initial_full_scan, .compare_columns]')" \
        '[["empty-as-null","milliseconds"],6,true,120,0,5,3,true,["status"]]'
}

@test "an empty data_diff takes all the defaults, and a table without one is unchecked" {
    edit '/window_end/a\  checks: row_count\n  key_column: k\n  timestamp_column: t'
    with_table '- table_name: users' 'data_diff:' '- table_name: logs'
    assert_equal "$(defined '.key_columns[]' | xargs)" 'id k'
    run -0 ddconf --validate
    assert_equal "$output" $'ddconf: not checked: dwh/shop/public/logs\n2 tables checked, 1 unchecked'
}

@test "all errors come at once, in order, each with file and line" {
    edit 's/-3h/-16h/; s/row_count,/row_cont,/; s/key_column/key_colum/'
    edit 's/5432/many/' target_dwh.yml
    run -3 --separate-stderr ddconf --validate
    assert_equal "$stderr" "ddconf: p/tap_shop.yml:13: window_end must be nearer the fire time than window_start
ddconf: p/tap_shop.yml:20: unknown check 'row_cont'; did you mean 'row_count'?
ddconf: p/tap_shop.yml:21: unknown key 'key_colum'; did you mean 'key_column'?
ddconf: p/target_dwh.yml:3: port: expected a whole number from 1 to 65535"
    assert_equal "$output" 'the config is not valid, so no table is checked'
    refused 'p/target_dwh.yml:3: port'
}

@test "each bad value is refused at its line" {
    edit '/^ *checks:/d; /key_column/d; /window_end/a\  checks: row_count\n  key_column: id'
    cp p/tap_shop.yml good
    while IFS='|' read -r line message; do
        cp good p/tap_shop.yml
        with "$line"
        run -3 ddconf
        assert_contains "$output" "p/tap_shop.yml:24: $message"
    done <<'CASES'
schema_version: 2|schema_version: may only be 1
frequency: 0 0 30 2 *|frequency: cron schedule '0 0 30 2 *': it never fires
frequency: 0 0 L * *|frequency: cron schedule '0 0 L * *': L (the last day) is not supported
window_start: 15|window_start: '15' is not a duration
window_start: +15h|window_start: '+15h' is not a duration
window_start: 3h|window_end must be nearer
statement_timeout: 0s|statement_timeout: must be at least 1s
grace: -1h|grace: '-1h' is not a duration
checks: []|checks: the list is empty
source_zone: Europe/Pariss|source_zone: 'Europe/Pariss'
connections: 33|connections: expected a whole number from 1 to 32
key_column: []|key_column: the list is empty
key_column: a, b|key_column: write a list as [a, b]
key_column: [a, ""]|key_column: the value is empty
key_column: {a: b}|key_column: expected one value, not a mapping
strict: maybe|strict: expected true or false
float_digits: 16|float_digits: expected a whole number from 1 to 15
row_limit: 010|row_limit: expected a whole number
row_limit: 100.000|row_limit: expected a whole number
limit: -1|limit: expected a whole number
tolerate: millisecond|unknown tolerance 'millisecond'; did you mean 'milliseconds'?
recheck: {dealy: 1s}|unknown key 'dealy'; did you mean 'delay'?
recheck: 1s|recheck: expected a mapping
column_map: [a]|column_map: expected a mapping
hash: clinet|unknown hash 'clinet'; did you mean 'client'?
timestamp_unit: days|unknown timestamp_unit 'days'
initial_full_scan: overlaps|unknown initial_full_scan 'overlaps'; did you mean 'overlap'?
audit_frequency: nightly|audit_frequency: cron schedule 'nightly'
confirm_after: 5|confirm_after: '5' is not a duration
column_rules: {a: {witin: 1}}|unknown key 'witin'; did you mean 'within'?
column_rules: {a: 0.5}|a: expected a mapping
column_rules: {a: {tolerate: all}}|unknown tolerance 'all'
zzzzzz: 1|unknown key 'zzzzzz'; the choices are target_table, checks
CASES
}

@test "row_checksum needs columns to compare" {
    edit 's/\[status, amount\]/["*", amount]/'
    refused ':23: compare_columns: "*" stands alone'
    edit 's/\["\*", amount\]/[]/'
    refused ':19: orders: row_checksum needs compare_columns'
}

@test "a transformed column cannot be named, and \"*\" leaves it out" {
    with 'exclude_columns: notes'
    with_table 'transformations:' '  - {column: STATUS, type: HASH}'
    refused ":23: compare_columns: 'status' is under the transformations of orders"
    edit 's/\[status, amount\]/"*"/'
    assert_equal "$(defined '[.compare_columns, .exclude_columns]')" '["*",["STATUS","notes"]]'
    with_table '  - {column: id}' '  - {column: updated_at}'
    refused ":21: key_column: 'id' is under"
    refused ":22: timestamp_column: 'updated_at' is under"
}

@test "target names fold as the loaders fold them" {
    edit 's/table_name: orders/table_name: Größe.Été-1/; s/repl_shop/Repl_Shop/'
    names='[.source_table, .target_schema, .target_table] | join(" ")'
    assert_equal "$(LC_ALL=C defined "$names")" 'Größe.Été-1 repl_shop größe_été_1'
    edit 's/target-postgres/target-snowflake/' target_dwh.yml
    assert_equal "$(defined "$names")" 'Größe.Été-1 REPL_SHOP GRÖSSE_ÉTÉ_1'
    with "target_table: '\"As-Is\"'"
    edit '/target_schema/d; 1i default_target_schema: landing'
    assert_equal "$(defined "$names")" 'Größe.Été-1 LANDING As-Is'
}

@test "what belongs to replication is ignored" {
    edit '1i name: "{{ 1 + 1 }}"\nbatch_size_rows: !odd 5\nowner:'
    with_table 'replication_method: LOG_BASED' 'transformations:'
    printf 'id: s3\ntype: tap-s3-csv\ntarget: gone\nschemas: 7\n' >p/tap_s3.yaml
    printf 'id: lake\ntype: target-s3-csv\n' >p/target_lake.yml
    echo '}{' | tee p/tap_old.yml.sample p/other.yml >/dev/null
    echo 'alert_handlers:' >>p/config.yml
    run -0 ddconf --validate
    assert_equal "$output" '1 table checked, 0 unchecked'
}

@test "identities must be there, and be unique" {
    cp p/tap_shop.yml p/tap_twin.yaml
    cp p/target_dwh.yml p/target_twin.yml
    refused "p/tap_twin.yaml:1: duplicate id: the tap 'shop' is also in p/tap_shop.yml"
    refused "p/target_twin.yml:1: duplicate id: the target 'dwh' is also in p/target_dwh.yml"
    rm p/*twin*
    sed -n '18,$p' "$DD_ROOT/t/samples/project/tap_shop.yml" >>p/tap_shop.yml
    edit 's/target: dwh/target: dwh2/'
    refused ':24: the check dwh2/shop/public/orders is already defined, on line 18'
    refused ":3: unknown target 'dwh2'; did you mean 'dwh'?"
    edit '/^id:/d; /target_schema/d; s/^db_conn/conn/'
    for key in id target_schema db_conn; do refused "$key is missing"; done
}

@test "a target that cannot be read is one error, not one for each tap" {
    echo '}{' >p/target_dwh.yml
    refused 'p/target_dwh.yml:1: bad YAML'
    assert_equal "${#lines[@]}" 1
}

@test "warnings leave the exit status alone" {
    edit 's/-15h/-8h/; s/\[row_count, row_checksum\]/min_key/'
    with_table '- table_name: users' 'data-diff: {}'
    echo '    data_diff: {}' >>p/tap_shop.yml
    mv p/config.yml p/config.yaml
    touch p/tap_empty.yml
    run -0 --separate-stderr ddconf
    assert_contains "$stderr" ':12: warning: the window (5h) is narrower than the longest gap between two fires (6h)'
    assert_contains "$stderr" ':20: warning: no check compares row counts or content'
    assert_contains "$stderr" ":25: warning: 'data-diff' is ignored; did you mean 'data_diff'?"
    assert_contains "$stderr" ':26: warning: data_diff is ignored here'
    assert_contains "$stderr" 'no backend_db, so nothing can be scheduled'
    assert_contains "$stderr" 'config.yaml: warning: it is not read'
    assert_contains "$stderr" 'tap_empty.yml:1: warning: the file is empty'
    assert_equal "$(field manifest .backend)" false
    DD_BACKEND=postgres://ledger.invalid/dd run -0 ddconf
    assert_equal "$(field manifest .backend)" null
}

@test "--tap and --target narrow, and the manifest says so" {
    sed 's/^id: shop/id: crm/; s/target: dwh/target: lake/' p/tap_shop.yml >p/tap_b.yml
    sed 's/^id: dwh/id: lake/' p/target_dwh.yml >p/target_b.yml
    assert_equal "$(defined .check | xargs)" 'lake/crm/public/orders dwh/shop/public/orders'
    assert_equal "$(defined .tap_id --target lake)" crm
    run -0 ddconf --tap shop --target dwh
    assert_equal "$(field manifest '[.definitions, .scope]')" '[1,{"tap":"shop","target":"dwh"}]'
    refused 'no check matches --tap shoop' --tap shoop
    refused 'no check matches --tap shop --target lake' --tap shop --target lake
    echo '[' >p/tap_b.yml
    assert_equal "$(defined .tap_id --tap shop)" shop
    refused 'p/tap_b.yml:2: bad YAML' --target dwh
}

@test "--check selects by whole parts of the name, and such a selection cannot be imported" {
    with_table '- table_name: old_orders' \
        'data_diff: {checks: row_count, key_column: id, timestamp_column: t}'
    for name in orders public/orders dwh/shop/public/orders; do
        assert_equal "$(defined .check --check $name)" dwh/shop/public/orders
    done
    run -0 ddconf --check orders
    assert_equal "$(field manifest '[.definitions, .importable]')" '[1,false]'
    refused 'no check matches --check ders' --check ders
}

@test "a project without checks can be imported, but is no green gate" {
    rm p/tap_shop.yml
    run -0 ddconf
    assert_equal "$output" '{"v":1,"kind":"manifest","definitions":0,"scope":{}}'
    run -3 ddconf --validate
    rm p/*
    refused 'not a project'
}

@test "--example writes a valid project, and overwrites nothing" {
    run -0 ddconf --example new
    run -0 ddconf -C new/ --validate
    assert_equal "$output" '0 tables checked by name, and all the others of 1 schema, 0 unchecked'
    sed -i 's/^      # \([- ]\)/      \1/; s/# grace/grace/' new/tap_shop.yml
    assert_equal "$(defined .source_table -C new)" $'*\norders'
    refused 'p/config.yml already exists' --example p
    refused 'cannot make the folder' --example no/such
}

@test "--example turns three URLs into a project that any user can read, with no secret in it" {
    umask 022
    DD_BACKEND_PASSWORD=canary run -0 ddconf --example new --backend postgres://dd@ledger/dd \
        --source "mysql://r:canary%22@db:3307/Shop?ssl_ca=ca.pem" --target 'snowflake://u@acct/D/Repl?token=canary&role=%7B%7B'
    assert_contains "$output" 'these variables: DD_SOURCE_PASSWORD DD_TARGET_TOKEN'
    run -1 grep -r canary new - <<<"$output"
    assert_equal "$(stat -c %a new new/* | xargs)" '755 644 644 644'
    export DD_CONFIG=new DD_SOURCE_PASSWORD='p"' DD_TARGET_TOKEN=t DD_BACKEND_PASSWORD=b
    assert_equal "$(defined '[.check, .target_schema]')" '["D/Shop/Shop/*","REPL"]'
    assert_equal "$(setting tap:Shop '[.scheme, .port, .password, .ssl_ca]')" "[\"mysql\",\"3307\",\"p\\\"\",\"$(pwd -P)/ca.pem\"]"
    assert_equal "$(setting target:D '[.host, .role, .token]') $(setting backend .password)" '["acct","{{","t"] b'

    urls=(--backend postgres:///dd --target duckdb:copy.duckdb)
    run -0 ddconf --example odbc "${urls[@]}" --source 'odbc:DSN=erp;PWD=canary' --schema dbo
    run -1 grep -r canary odbc
    assert_equal "$(defined '[.check, .target_schema]' -C odbc)" '["target/source/dbo/*",null]'
    refused '--source names no schema' --example bad "${urls[@]}" --source odbc:erp
    refused "cannot hold the setting 'options'" --example bad "${urls[@]}" --source 'postgres:///x?options=y'
    refused 'all of --source, --target and --backend' --example bad "${urls[@]}"
    [[ ! -e bad ]]
}

@test "bad usage is exit 3" {
    refused 'cannot read the config nowhere' -C nowhere
    refused 'unexpected argument' p
    refused 'unknown option --bogus' --bogus
    refused '--only is for a one-file config' --only orders
    refused 'go with no selection' --validate --connection backend
    refused 'give its folder' -C p/tap_shop.yml
    DD_CONFIG='' refused 'no config'
    ln -s gone p/tap_link.yml
    refused 'p/tap_link.yml: cannot read it'
}

@test "a bad config reaches ddalert through a plain sh pipe" {
    with 'strict: maybe'
    run -3 --separate-stderr sh -c 'ddconf | ddalert'
    assert_equal "$output" 'data-diff ERROR ddconf
  reason  p/tap_shop.yml:24: strict: expected true or false'
}
