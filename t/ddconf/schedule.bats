#!/usr/bin/env bats
# ddconf: which keys make a revision and which only operate a check, and tables that are only audited.

load ../lib/common
load ../lib/conf

setup() { new_project; }

# in_defaults LINE...
in_defaults() { for line; do edit "/^data_diff_defaults:/a\\  $line"; done; }

@test "operating keys reach the definition, and leave config_hash alone" {
    hash=$(defined .config_hash)
    with 'audit_frequency: "@daily"' 'retry_failed: 2d' 'confirm_after: 15m' 'detect_stall: false' \
        'settle: 30s' 'hash: client' 'connections: 4'
    assert_equal "$(defined '[.audit_frequency, .retry_failed_seconds, .confirm_after_seconds,
        .detect_stall, .settle_seconds, .hash, .connections]')" '["0 0 * * *",172800,900,false,30,"client",4]'
    assert_equal "$(defined .config_hash)" "$hash"
}

@test "a table can turn off what the defaults turn on" {
    plain=$(defined .)
    in_defaults 'audit_frequency: "@daily"' 'retry_failed: 2d' 'confirm_after: 15m' 'detect_stall: no' \
        'hash: client' 'source_where: a > 0' 'column_rules: {a: {within: 1}}'
    with 'audit_frequency: auto' 'retry_failed: 3d' 'confirm_after: 0s' 'detect_stall: yes' \
        'hash: auto' 'source_where: ""' 'column_rules: {a: {tolerate: []}}'
    assert_equal "$(defined .)" "$plain"
}

@test "audits and retries are on unless they are turned off" {
    assert_equal "$(defined '[.audit_frequency, .retry_failed_seconds]')" '[null,null]'
    with 'audit_frequency: OFF' 'retry_failed: 0'
    assert_equal "$(defined '[.audit_frequency, .retry_failed_seconds]')" '["off",0]'
}

# only_tables LINE...: the tap, with no defaults, and with these as the tables of one schema.
only_tables() {
    printf '%s\n' 'id: shop' 'type: tap-postgres' 'target: dwh' 'db_conn: {host: shop.invalid}' 'schemas:' \
        '- source_schema: public' '  target_schema: Repl' '  tables:' "${@/#/  - }" >p/tap_shop.yml
}

@test "an empty block compares what ddprobe --table does" {
    only_tables '{table_name: a, data_diff: {}}' '{table_name: b, data_diff: {exclude_columns: x}}' \
        '{table_name: c, data_diff: {checks: row_count}}'
    assert_equal "$(defined '[.checks, .compare_columns, .exclude_columns, .key_columns]')" \
        '[["schema_compatibility","row_count","row_checksum"],"*",null,null]
[["schema_compatibility","row_count","row_checksum"],"*",["x"],null]
[["row_count"],null,null,null]'
}

@test 'the table "*" is one check of all that are not listed, and listing more makes no revision' {
    only_tables 'table_name: "*"'
    hash=$(defined .config_hash)
    only_tables 'table_name: "*"' 'table_name: sessions' '{table_name: orders, data_diff: {}}'
    printf '%s\n' '- {source_schema: public, tables: [table_name: logs]}' '- {source_schema: x, tables: [table_name: y]}' \
        'data_diff_defaults: {key_column: id, timestamp_column: t, frequency: "@hourly", window_start: 3h, window_end: 1h}' \
        >>p/tap_shop.yml
    assert_equal "$(defined 'select(.source_table == "*") | [.check, .target_schema, .target_table, .listed_tables,
        .key_columns, .timestamp_column, .frequency, .allowance_seconds, .config_hash]')" \
        '["dwh/shop/public/*","repl","*",["sessions","orders","logs"],null,null,null,3600,"'"$hash"'"]'
    run -0 --separate-stderr ddconf --validate
    assert_equal "$output" '1 table checked by name, and all the others of 1 schema, 3 unchecked'
    for key in key_column timestamp_column target_table window_start; do
        only_tables "{table_name: '*', data_diff: {$key: 1h}}"
        refused "*: $key needs a table of its own"
    done
}

@test "a side's place follows its host and database, and not its credentials" {
    places() { defined '[.source_place, .target_place, .config_hash] | join(" ")'; }
    read -r source target hash < <(places)
    edit 's/canary-shop/other/; s/user: reader/user: x/; /dbname/a\  sslmode: require\n  replica_host: r'
    assert_equal "$(places)" "$source $target $hash"
    edit 's/dbname: .*/dbname: empty/'
    read -r moved rest < <(places)
    [[ $moved != "$source" && $rest == "$target $hash" ]]
    edit "s/dbname: .*/dbname: \"{{ env_var['UNSET'] }}\"/"
    assert_equal "$(places)" " $target $hash"
}

@test "each key that changes what is compared makes a revision, in a project and in one file" {
    cp p/tap_shop.yml good
    hashes=$(defined .config_hash)
    while IFS='|' read -r line value; do
        cp good p/tap_shop.yml
        with "$line"
        assert_equal "$(defined ".${line%%:*} | tojson")" "$value"
        hashes+=$'\n'$(defined .config_hash)
        [[ $line != initial* ]] || continue
        echo "{connections: {source: {driver: mysql}, target: {driver: mysql}},
            comparisons: [{source_table: t, watermark_column: w, settle: 9, $line}]}" >one.yml
        assert_equal "$(defined "[.${line%%:*}, .settle_seconds]" -C one.yml)" "[$value,9]"
    done <<'CASES'
source_where: shard = 1|"shard = 1"
target_where: shard = 1|"shard = 1"
source_zone: Europe/Paris|"Europe/Paris"
target_zone: "+05:30"|"+05:30"
timestamp_unit: ms|"ms"
initial_full_scan: overlap|"overlap"
column_rules: {a: {within: 0.10, tolerate: empty-as-null}}|{"a":{"tolerate":["empty-as-null"],"within":"0.10"}}
column_rules: {a: {source_expr: trim(a), target_expr: b}}|{"a":{"source_expr":"trim(a)","target_expr":"b"}}
CASES
    assert_equal "$(sort -u <<<"$hashes" | wc -l)" 9
}

@test "an audited table needs no timestamp or key, and takes no window from the defaults" {
    edit '/timestamp_column/d; /key_column/d'
    in_defaults 'audit_frequency: "@daily"' 'initial_full_scan: true' 'grace: 1h' 'timestamp_unit: s'
    windowed='[.timestamp_column, .timestamp_unit, .frequency, .window_start_seconds,
        .window_end_seconds, .initial_full_scan, .grace_seconds, .key_columns] | unique'
    assert_equal "$(defined "$windowed")" '[null]'
    assert_equal "$(defined .allowance_seconds)" 10800
    in_defaults 'timestamp_column: updated_at'
    assert_equal "$(defined .frequency)" '0 */6 * * *'
    with 'timestamp_column: ""'
    assert_equal "$(defined "$windowed")" '[null]'
    with 'grace: 5min'
    assert_equal "$(defined '[.grace_seconds, .allowance_seconds]')" '[300,null]'
}

@test "a table that asks for windows must have all that they need" {
    edit '/timestamp_column/d'
    with 'audit_frequency: off'
    refused 'nothing would be compared'
    edit 's/: off/: "@daily"/'
    with 'window_start: 7h'
    refused ':24: orders: window_start needs a timestamp_column'
    with "timestamp_column: \"{{ env_var['COLUMN'] }}\""
    COLUMN='' refused 'timestamp_column: the value is empty'
    edit '/^  frequency/d'
    COLUMN=t refused 'orders: window_start needs a frequency'
    edit '/window_start: 7h/d'
    assert_equal "$(COLUMN=t defined '[.timestamp_column, .window_start_seconds]')" '["t",null]'
}

@test "masked columns are named, however the compared ones are chosen" {
    hash=$(defined .config_hash)
    with_table 'transformations:' '  - {column: email, type: HASH}'
    assert_equal "$(defined '[.masked_columns, .config_hash]')" "[[\"email\"],\"$hash\"]"
}
