#!/usr/bin/env bats
# ddconf: connections by name, and the one-file config.
# shellcheck disable=SC2016,SC2154 # a quoted $ is meant as text, and bats sets $stderr

load ../lib/common
load ../lib/conf

setup() {
    new_project
    cp "$DD_ROOT/t/samples/driftwatch.yml" p/one.yml
}

@test "a connection has the keys that its engine understands, as strings" {
    edit '/dbname/a\  filter_schemas: public\n  ssl: "true"\n  engine: mariadb'
    assert_equal "$(setting tap:shop .)" \
        '{"dbname":"shop","host":"shop.invalid","password":"canary-shop","port":"5432","scheme":"postgres","ssl":"true","user":"reader"}'
    edit 's/tap-postgres/tap-mysql/; s/ssl: .*/ssl: no/'
    assert_equal "$(setting tap:shop '[.scheme, .engine, .ssl]')" '["mysql","mariadb",null]'
    assert_equal "$(setting backend '[.user, .ddl_user, .ddl_password, .sslmode]')" \
        '["app","owner","canary-owner","verify-full"]'
}

@test "a source prefers its replica, key by key" {
    edit '/dbname/a\  replica_host: standby\n  replica_password: " 0123 "\n  replica_user: ""'
    edit "s/canary-shop/{{ env_var['UNSET'] }}/"
    assert_equal "$(setting tap:shop '[.host, .port, .user, .password]')" '["standby","5432","reader"," 0123 "]'
}

@test "TLS settings are paths or PEM, and a typo in one is not ignored" {
    touch p/ca.pem
    edit '/dbname/a\  ssl_ca: ca.pem\n  ssl_cert: elsewhere.pem\n  sslmode: Require\n  ssl_key: |\n    -----BEGIN X\n    abc'
    assert_equal "$(setting tap:shop '[.ssl_ca, .ssl_cert, .ssl_key, .sslmode]')" \
        "[\"$(pwd -P)/p/ca.pem\",\"elsewhere.pem\",\"-----BEGIN X\\nabc\",\"require\"]"
    edit 's/Require/required/'
    refused ':12: sslmode: expected' --connection tap:shop
    edit 's/sslmode: .*/ssl: ture/'
    refused ':12: ssl: expected true or false' --connection tap:shop
}

@test "a key that looks like a TLS setting is understood, or an error" {
    edit '/dbname/a\  lossless: true\n  client_side_encryption_master_key: k\n  cache: 1\n  concert_id: 1'
    run -0 ddconf
    for key in ssl_mode tls ssl_verify_cert useSSL sslcrl ca_file verify_certificate; do
        edit "/dbname/a\  $key: true"
        refused "$key: not a TLS setting that ddtools knows; use sslmode" --connection tap:shop
        edit "/ $key:/d"
    done
    printf '%s\n' 'id: dwh' 'type: target-snowflake' 'db_conn: {account: a, sslmode: require}' >p/target_dwh.yml
    refused 'sslmode: ddtools does not set TLS for this engine'
}

@test "Snowflake and DuckDB targets" {
    printf '%s\n' 'id: dwh' 'type: target-snowflake' 'db_conn: {account: a, user: u, dbname: d,' \
        ' warehouse: w, role: r, private_key: /k.p8, private_key_passphrase: p, token: t,' \
        ' driver: Snowflake ODBC, dsn: n, s3_bucket: b, aws_secret_access_key: s}' >p/target_dwh.yml
    assert_equal "$(setting target:dwh 'keys | join(" ")')" \
        'account dbname driver dsn private_key private_key_passphrase role scheme token user warehouse'
    printf '%s\n' 'id: dwh' 'type: target-duckdb' 'db_conn: {path: dwh.duckdb, threads: 2, memory_limit: 1GB}' >p/target_dwh.yml
    assert_equal "$(setting target:dwh '[.[]] | sort | join(" ")')" "$(pwd -P)/p/dwh.duckdb 1GB 2 duckdb"
    edit 's/path/file/' target_dwh.yml
    refused 'p/target_dwh.yml:3: path is missing'
}

@test "errors in other files, or in the checks, do not stop a look-up" {
    echo '}{' | tee p/config.yml p/tap_a.yml p/target_dwh.yml >/dev/null
    with 'bogus: 1'
    mv p/tap_shop.yml p/tap_misleading_name.yaml
    run -0 ddconf --connection tap:shop
    assert_equal "$(jq -r .host <<<"$output")" shop.invalid
    refused 'p/target_dwh.yml:1: bad YAML' --connection target:dwh
    refused 'p/config.yml:1: bad YAML' --connection backend
}

@test "a look-up goes by id, however it is written, and refuses a tie" {
    printf '%s\n' '{"id": "json", "type": "tap-mysql", "db_conn": {"host": "j"}}' >p/tap_1.yml
    printf '%s\n' '{note: "a' 'id: decoy' '", id: real, type: tap-mysql, db_conn: {host: r}}' >p/tap_2.yml
    assert_equal "$(setting tap:json .host) $(setting tap:real .host)" 'j r'
    refused "no tap has the id 'decoy'" --connection tap:decoy
    refused "no tap has the id 'sho'" --connection tap:sho
    sed 's/^id: shop/id: "shop" # again/' p/tap_shop.yml >p/tap_twin.yml
    refused 'p/tap_twin.yml:1: duplicate id' --connection tap:shop
    refused 'no such connection' --connection postgres://u:canary@h/d
    refute_contains "$output" canary
}

@test "the backend is DD_BACKEND, else backend_db" {
    assert_equal "$(DD_BACKEND=postgres://other/dd setting backend .host)" other
    DD_BACKEND=nonsense refused 'DD_BACKEND: not a connection URL' --connection backend
    echo 'backend_db:' >p/config.yml
    refused 'no backend_db' --connection backend
    refused 'no backend_db' -C p/one.yml --connection backend
}

@test "secrets are masked on a terminal" {
    echo 'alert_handlers: {slack: {token: canary, channel: c}, webhook: {url: "http://h/canary"}}' >>p/config.yml
    SHOP_PASSWORD=canary run -0 on_terminal \
        'ddconf --connection backend; ddconf --alert-handlers; ddconf -C p/one.yml --connection source'
    assert_contains "$output" '"user":"app","password":"***"'
    assert_contains "$output" '"scheme":"postgres","url":"***"'
    refute_contains "$output" canary
}

@test "a driftwatch file gives unscheduled definitions that print rows" {
    run -0 ddconf -C p/one.yml
    assert_equal "$(jq -cS 'del(.v, .kind, .config_hash)' <<<"$output")" "$(jq -cS . <<'JSON'
{"check": "orders", "source_connection": "source", "source_schema": "public",
 "source_table": "orders", "target_connection": "target", "target_database": "ANALYTICS",
 "target_schema": "SHOP", "target_table": "ORDERS", "key_columns": ["id"],
 "checks": ["schema_compatibility", "row_count", "row_checksum"], "timestamp_column": "updated_at",
 "compare_columns": "*", "exclude_columns": ["notes"], "float_digits": 12, "print_rows": true,
 "grace_seconds": 900, "recheck_delay_seconds": 60, "recheck_rounds": 2}
{"check": "users", "source_connection": "source", "source_table": "users",
 "target_connection": "target", "target_table": "Users", "key_columns": ["id"],
 "checks": ["schema_compatibility", "row_count", "row_checksum"],
 "compare_columns": ["email", "name"], "print_rows": true}
{"definitions": 2, "scope": {}, "importable": false}
JSON
    )"
}

@test "--only picks comparisons" {
    assert_equal "$(defined .check -C p/one.yml --only users)" users
    assert_equal "$(defined .check -C p/one.yml --only users --only orders | xargs)" 'orders users'
    refused "no comparison is named 'user'" -C p/one.yml --only orders,user
    refused 'select with --check' -C p/one.yml --tap shop
}

@test "a driftwatch file takes bare seconds, and any precision" {
    edit 's/15m/90/; s/delay: 60s, rounds: 2/delay: 0.5/; s/precision: 12/precision: 17/' one.yml
    assert_equal "$(defined '[.grace_seconds, .recheck_delay_seconds, .recheck_rounds, .float_digits]' \
        -C p/one.yml --only orders)" '[90,1,null,null]'
    edit '/watermark_column/d' one.yml
    run -0 ddconf -C p/one.yml
    assert_contains "$output" 'warning: grace has no effect'
    refute_contains "$output" grace_seconds
}

@test "a driftwatch file's connections" {
    export DD_CONFIG=p/one.yml
    assert_equal "$(SHOP_PASSWORD=pw setting source .)" \
        '{"scheme":"postgres","url":"postgresql://reader:pw@shop.invalid/shop"}'
    assert_equal "$(DWH_PASSWORD='a: #b' setting target '[.scheme, .password, .dbname, .schema, .driver]')" \
        '["snowflake","a: #b","analytics","shop",null]'
    refused ':9: password: the environment variable DWH_PASSWORD is not set' --connection target
    while IFS='|' read -r written want; do
        echo "connections: {source: {$written}}" >p/one.yml
        assert_equal "$(N=5 setting source 'to_entries | map(.key + "=" + .value) | join(" ")')" "$want"
    done <<CASES
driver: postgresql, dsn: host=h password=a://b|scheme=postgres conninfo=host=h password=a://b
driver: mariadb, host: h, port: \${N}, password: "{{\$x"|scheme=mysql host=h port=5 password={{\$x
driver: snowflake, dsn: prod, odbc_driver: d|scheme=snowflake driver=d dsn=prod
driver: duckdb, dsn: a.db|scheme=duckdb path=$(pwd -P)/p/a.db
driver: oracle, host: h, dsn: x|scheme=oracle host=h dsn=x
CASES
    echo 'connections: {source: {driver: mysql, dsn: host=h}, target: {driver: ../plugin}}' >p/one.yml
    refused 'dsn: expected a URL' --connection source
    refused "unknown driver '../plugin'" --connection target
}

@test "a driftwatch file's errors all come at once" {
    edit 's/driver: postgres/driver: postgers/; s/warehouse/warehose/; s/public.orders/a.b.c.d/' one.yml
    edit 's/${DWH_PASSWORD}/${A:-b}/; s/name: users/name: orders/; s/leaf_size/frequency/' one.yml
    edit "s/'\"Users\"'/'\"Users'/" one.yml
    printf '  - name: none\n  - text\n' >>p/one.yml
    run -3 --separate-stderr ddconf -C p/one.yml
    assert_equal "$(cut -d: -f3 <<<"$stderr" | xargs)" '3 9 10 15 23 25 27 30 31'
    assert_contains "$stderr" "unknown driver 'postgers'; did you mean 'postgres'?"
    assert_contains "$stderr" 'source_table: expected TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE'
}
