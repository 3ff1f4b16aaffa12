#!/usr/bin/env bats
# ddconf: a folder that also holds taps and targets which only replication can read.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/conf

setup() {
    new_project
    sed 's/^id: shop/id: crm/' p/tap_shop.yml >p/tap_other.yml
}

# skipped WARNING UNREAD_TAPS UNCHECKED: the shop's check is defined all the same.
skipped() {
    run -0 --separate-stderr ddconf
    assert_contains "$stderr" "$1"
    assert_equal "$(field definition .check) $(field manifest .unread_taps)" "dwh/shop/public/orders $2"
    run -0 --separate-stderr ddconf --validate
    assert_contains "$stderr" "not checked: $3"
    assert_equal "$output" '1 table checked, 1 unchecked'
}

@test "checks on a tap of another type are skipped with a warning" {
    edit 's/tap-postgres/tap-yugabyte/' tap_other.yml
    skipped "tap_other.yml:2: warning: the checks of the tap 'crm' are skipped: type 'tap-yugabyte' is not" \
        '["crm"]' dwh/crm/public/orders
    refused 'no check matches --tap crm' --tap crm
    refused "type 'tap-yugabyte' is not supported" --connection tap:crm
    edit '/^type/d' tap_other.yml
    refused 'type is missing'
}

@test "so are checks on a target of another type" {
    edit 's/target: dwh/target: lake/' tap_other.yml
    printf 'id: lake\ntype: target-redshift\n' >p/target_lake.yml
    skipped "target_lake.yml:2: warning: the checks of the tap 'crm' are skipped" '["crm"]' lake/crm/public/orders
}

@test "a Jinja statement stops the project only in a tap that has checks" {
    edit '1i {% if true %}' tap_other.yml
    refused 'p/tap_other.yml:1: Jinja statements'
    edit 's/^ *data_diff:/#&/' tap_other.yml
    skipped 'tap_other.yml:1: warning: this tap has no checks, and is skipped: Jinja' '["crm"]' '?/crm/?/orders'
    edit '2a {% else %}\nid: sales' tap_other.yml
    skipped 'is skipped: Jinja' '[null]' '?/?/?/orders'
}

@test "and only in a target that checks use" {
    printf 'id: lake\n{%% include "secrets" %%}\n' >p/target_lake.yml
    run -0 ddconf --validate
    assert_equal "$output" '2 tables checked, 0 unchecked'
    edit 's/target: dwh/target: lake/' tap_other.yml
    refused 'p/target_lake.yml:2: Jinja statements'
    assert_equal "${#lines[@]}" 1
}

@test "a tap's file of no bytes retires no check, unlike one that is commented out" {
    edit 's/^/# /' tap_other.yml
    run -0 --separate-stderr ddconf
    assert_equal "$(field manifest .unread_taps)" null
    : >p/tap_other.yml
    run -0 --separate-stderr ddconf
    assert_equal "$(field manifest .unread_taps)" '[null]'
}

@test "driver: odbc makes a tap of any type readable" {
    edit 's/tap-postgres/tap-mssql/; /^db_conn/a\  driver: odbc' tap_other.yml
    refused 'dsn is missing'
    edit '/^db_conn/a\  dsn: "Driver=FreeTDS;Server=tcp://crm"' tap_other.yml
    assert_equal "$(defined .tap_id | xargs)" 'crm shop'
    assert_equal "$(setting tap:crm .)" \
        '{"dsn":"Driver=FreeTDS;Server=tcp://crm","password":"canary-shop","scheme":"odbc","user":"reader"}'
}

@test "a one-file config takes ODBC and Parquet, and a plugin whose name is close to odbc" {
    one_file() { echo "{connections: {source: $1, target: $2}, comparisons: [{source_table: t}]}" >one.yml; }
    export DD_CONFIG=one.yml
    one_file '{driver: odbc, dsn: "crm://x"}' '{driver: parquet, path: "lake/*.parquet"}'
    assert_equal "$(setting source .)" '{"dsn":"crm://x","scheme":"odbc"}'
    assert_equal "$(setting target '.scheme + " " + .path')" "parquet $(pwd -P)/lake/*.parquet"
    assert_equal "$(defined .check --check t)" t
    one_file '{driver: db2}' '{driver: parquet}'
    refused 'path is missing'
    assert_equal "${#lines[@]}" 1
}

@test "a tap that scans its replica also gives the primary's settings, if they can be read" {
    assert_equal "$(setting tap:shop .primary)" null
    edit '/^db_conn/a\  replica_host: standby.invalid\n  replica_password: canary-replica'
    assert_equal "$(setting tap:shop '[.host, .password, .primary.host, .primary.password, .primary.dbname]')" \
        '["standby.invalid","canary-replica","shop.invalid","canary-shop","shop"]'
    run -0 on_terminal 'ddconf --connection tap:shop'
    refute_contains "$output" canary
    edit "s/canary-shop/\"{{ env_var['UNSET'] }}\"/"
    assert_equal "$(setting tap:shop '[.host, .primary]')" '["standby.invalid",null]'
}

@test "a tab, a no-break space or a Markdown fence is one error, which names it and its line" {
    cp p/tap_shop.yml good
    while IFS='|' read -r script message; do
        sed "$script" good >p/tap_shop.yml
        refused "tap_shop.yml:$message"
        refute_contains "$stderr" 'bad YAML'
    done <<'CASES'
8s/^  /\t/|8: a tab in the indentation
20s/: /:\xc2\xa0/|20: a no-break space
1s/: /:\xc2\xa0/|1: a no-break space
1i ```yaml|1: a Markdown fence
18s/- /-\xc2\xa0/|18: a no-break space
20s/.*/          recheck: {delay:\xc2\xa01s}/|20: a no-break space
20s/: /:\xc2\xa0/; 21,$d|19: data_diff: a no-break space
CASES
    sed '20s/$/ # a\xc2\xa0comment/; 21s/: /: a: /' good >p/tap_shop.yml
    refused 'tap_shop.yml:21: bad YAML'
}

@test "the manifest names the checks of a tap whose type is mistyped" {
    edit 's/tap-postgres/tap-postgress/' tap_shop.yml
    run -0 --separate-stderr ddconf
    assert_equal "$(field manifest '[.unread_taps, .unread_checks]')" '[["shop"],["dwh/shop/public/orders"]]'
}

@test "a file's name is read in any case" {
    before=$(defined .config_hash --tap shop)
    mv p/tap_shop.yml p/Tap_shop.YML && mv p/target_dwh.yml p/target_dwh.Yaml
    assert_equal "$(defined 'select(.tap_id == "shop").config_hash')" "$before"
}
