#!/usr/bin/env bats
# Logging in to Snowflake's stand-in, and what a session does there.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/snowflake

PLACE='127.0.0.1:1/dwh/shop?warehouse=small'

setup_file() {
    servers_init
    snowflake_start
    snowflake_sql "CREATE SCHEMA shop;
        CREATE TABLE shop.t (id NUMBER, ts TIMESTAMP_NTZ, PRIMARY KEY (id));
        INSERT INTO shop.t VALUES (1, NULL), (2, NULL), (3, NULL);
        CREATE VIEW shop.u AS SELECT * FROM shop.t;"
    cd "$STANDIN" || return
    openssl genpkey -quiet -algorithm RSA -out plain.p8
    openssl pkey -in plain.p8 -pubout -out public.pem
    openssl pkcs8 -topk8 -in plain.p8 -passout 'pass:canary; }p' -out locked.p8
}

setup() {
    export LC_ALL=C
    URL=snowflake://probe:$STANDIN_PASSWORD@$PLACE
    standin_register 'Snowflake ODBC'
    printf %s "$STANDIN_PASSWORD" >"$STANDIN/secret"
    : >"$STANDIN/events"
}

teardown() { refute_contains "${output:-}${stderr:-}" canary; }

probe() { ddprobe --source "$URL" --target "$URL" --table t --target-table u "$@"; }
logins() { standin_events login "$1" | sort -u; }
encoded() { jq -rn --arg text "$1" '$text | @uri'; }
has_event() { [[ $(standin_events "$1" .event) ]]; }

@test "either generation of the driver is found, the newer first" {
    standin_register SnowflakeDSIIDriver
    run -0 probe
    assert_equal "$(logins .DRIVER)" SnowflakeDSIIDriver
    : >"$STANDIN/events"
    standin_register SnowflakeDSIIDriver 'Snowflake ODBC'
    run -0 probe
    assert_equal "$(logins .DRIVER)" 'Snowflake ODBC'
}

@test "a driver can be named, by name or path, and so can a data source" {
    standin_register Mine
    printf '%s\n' '[dwh]' Driver=Mine Database=dwh Schema=shop Warehouse=small >"$STANDIN/odbc.ini"
    URL=$URL\&driver=Mine run -0 probe
    URL=$URL\&driver=$DD_BUILD/t/snowflake/driver.so run -0 probe
    URL="snowflake://probe:$STANDIN_PASSWORD@?dsn=dwh" run -0 probe
}

@test "a missing driver or data source says what to do" {
    standin_register Other
    run -2 --separate-stderr probe
    assert_contains "$stderr" 'no Snowflake ODBC driver is registered'
    assert_contains "$stderr" 'snowflake-odbc'
    URL=$URL\&driver=Absent run -2 --separate-stderr probe
    assert_contains "$stderr" 'snowflake-odbc'
    URL=$URL\&dsn=absent run -2 --separate-stderr probe
    assert_contains "$stderr" 'odbcinst -q -s'
}

@test "any password arrives whole, and adds no attribute" {
    for password in 'canary;ROLE=ACCOUNTADMIN' '{canary}' 'canary}};ROLE=x}' ' canary ' 'canary é😀'; do
        printf %s "$password" >"$STANDIN/secret"
        URL=snowflake://probe:$(encoded "$password")@$PLACE run -0 probe
    done
    assert_equal "$(logins .ROLE)" null
    run -2 probe
    assert_contains "$output" 'Incorrect username or password was specified. (error 390100'
}

@test "a long token logs in, and a refused one is not repeated" {
    token=canary$(printf 'x%.0s' {1..3000})
    printf %s "$token" >"$STANDIN/secret"
    URL=snowflake://probe@$PLACE\&token=$token run -0 probe
    URL=$URL\&token=$token\&authenticator=programmatic_access_token run -0 probe
    assert_equal "$(logins '"\(.AUTHENTICATOR) \(.PWD)"')" $'oauth null\nprogrammatic_access_token null'
    for wrong in canary-wrong "${token}y"; do
        URL=snowflake://probe@$PLACE\&token=$wrong run -2 probe
        assert_contains "$output" 'Invalid OAuth access token'
        refute_contains "$output" canary
    done
}

@test "a key pair logs in, with or without a passphrase, and the password stays at home" {
    URL=$URL\&private_key=$STANDIN/plain.p8 run -0 probe
    URL=$URL\&private_key=$STANDIN/locked.p8\&private_key_passphrase=$(encoded 'canary; }p') run -0 probe
    assert_equal "$(logins '"\(.AUTHENTICATOR) \(.PWD)"')" 'SNOWFLAKE_JWT null'
    URL=$URL\&private_key=$STANDIN/locked.p8\&private_key_passphrase=canary-wrong run -2 probe
    assert_contains "$output" 'JWT token is invalid'
    URL=$URL\&private_key=canaryMIIEvQ run -2 probe
    assert_contains "$output" 'cannot read the file that private_key names: No such file'
}

@test "a config's connection works, with its key inline" {
    cat >"$BATS_TEST_TMPDIR/audit.yml" <<END
connections:
  source: &dwh
    {driver: snowflake, account: org-dwh, host: 127.0.0.1, port: 1, user: probe, role: checker,
     warehouse: small, database: dwh, schema: shop, private_key: $(jq -Rs . "$STANDIN/plain.p8")}
  target: *dwh
comparisons:
  - {name: t, source_table: t, target_table: dwh.shop.u, primary_key: id, watermark_column: ts}
END
    run -0 ddrun -C "$BATS_TEST_TMPDIR/audit.yml"
    assert_equal "$(logins '[.SERVER, .ACCOUNT, .UID, .ROLE] | join(" ")')" '127.0.0.1 org-dwh probe checker'
}

@test "a mistyped setting is a usage error" {
    URL=$URL\&rolle=x run -3 probe
    assert_contains "$output" "'rolle' is not a Snowflake connection setting"
}

@test "queries run in UTC, tagged, under a timeout that Snowflake accepts, and cannot outlive their client" {
    run -0 probe --timeout 2min
    run -0 probe --timeout 2w
    assert_equal "$(standin_events warehouse '[.TIMEZONE, .QUERY_TAG, .STATEMENT_TIMEOUT_IN_SECONDS] | join(" ")' | sort -u)" \
        $'UTC ddprobe 120\nUTC ddprobe 604800'
    assert_equal "$(standin_events warehouse '[.AUTOCOMMIT, .ABORT_DETACHED_QUERY] | join(" ")' | sort -u)" 'TRUE TRUE'
}

@test "a schema check and a preflight wake no warehouse" {
    URL=${URL%\?*}
    run -0 probe --checks schema_compatibility
    run -0 ddpreflight "$(field result 'del(.status, .reason, .results) | .kind = "definition"
        | .checks = ["row_count"] | .timestamp_column = "ts"' | sed "s|probe@|probe:$STANDIN_PASSWORD@|g")"
    assert_equal "$(field definition .preflight.status)" PASS
    assert_equal "$(standin_events statement '.sql | split(" ")[0]' | sort -u)" $'ALTER\nSHOW'
    run -2 --separate-stderr probe
    assert_contains "$output" 'No active warehouse'
}

@test "a database that the role lacks is named as the cause" {
    URL=${URL/dwh/other} run -2 probe
    assert_contains "$output" 'does not have a current database'
}

@test "a timeout is an ERROR, and a signal cancels the query on the server" {
    slow="SYSTEM\$WAIT(60) IS NOT NULL"
    run -2 probe --timeout 1s --where "$slow"
    assert_contains "$output" 'timeout: Statement reached its statement or warehouse timeout of 1 second'
    : >"$STANDIN/events"
    ddprobe --source "$URL" --target "$URL" --table t --target-table u --where "$slow" >"$BATS_TEST_TMPDIR/out" 2>&1 3>&- &
    wait_until 30 has_event waiting
    kill -TERM $!
    wait $! || (($? == 2))
    wait_until 30 has_event cancelled
    assert_contains "$(<"$BATS_TEST_TMPDIR/out")" 'interrupted by SIGTERM'
}

@test "links that fail while they are being cancelled each give an ERROR" {
    job=$(probe --checks schema_compatibility | jq -c --arg url "${URL%\?*}" 'del(.status, .reason, .results)
        | .kind = "definition" | .checks = ["row_count"] | .source_connection = $url | .target_connection = $url')
    run -2 --separate-stderr ddprobe < <(yes "$job" | head -n 500)
    assert_equal "$(field result .reason | grep -c 'No active warehouse')" 500
}

@test "links that start at once all find the driver" {
    run -0 xargs -P6 -I{} ddprobe --source "$URL" --target "$URL" --table t --target-table u \
        --checks schema_compatibility -j4 < <(seq "${DD_TRIALS:-50}")
    assert_equal "$(field result .status | grep -c PASS)" "${DD_TRIALS:-50}"
}

@test "a result that breaks off is an ERROR, which does not give away the download's address" {
    URL=$URL\&role=broken_results run -2 probe
    assert_contains "$output" 'could not be fetched from https://stage.invalid/chunk_1 (error 0, SQLSTATE HY000)'
}

@test "a warehouse that a resource monitor has stopped is named as the cause" {
    URL=${URL/=small/=over_quota} run -2 probe
    assert_contains "$output" "resource monitor 'M' has exceeded its quota"
}

@test "a wrong assumption shows on first contact, and costs only the columns of that type" {
    snowflake_sql "CREATE TABLE shop.kinds (id NUMBER, d NUMBER(9,4), f FLOAT, z TIMESTAMP_TZ, n TIMESTAMP_NTZ, PRIMARY KEY (id));
        INSERT INTO shop.kinds VALUES (1, -0.25, 0.3, '2026-01-01 10:00:00 +05:45', '2026-01-01 10:00:00.999999999');
        CREATE VIEW shop.same_kinds AS SELECT * FROM shop.kinds;"
    while read -r quirk columns rule; do
        kinds=(ddprobe --source "$URL&role=$quirk" --target "$URL" --table kinds --target-table same_kinds)
        run -2 --separate-stderr "${kinds[@]}" --hash server
        assert_contains "$(field result .reason)" "the known-answer test for $rule failed"
        assert_equal "$(field result '.results[1] | [.type, .status]')" '["row_count","PASS"]'
        run -0 "${kinds[@]}" --hash server --exclude "$columns"
        run -0 --separate-stderr "${kinds[@]}"
        assert_equal "$(field result '[.hash, .rows]')" '["client",null]'
        assert_contains "$(field result .notes)" "the known-answer test for $rule failed"
    done <<END
bare_point d decimal
inexact_power f float
kept_offsets z timestamp with a zone
rounded_fractions z,n timestamp
END
}

@test "constants that find no row are not used, so a missing row is still named" {
    snowflake_sql "CREATE TABLE shop.fewer (id NUMBER, ts TIMESTAMP_NTZ);
        INSERT INTO shop.fewer VALUES (1, NULL), (3, NULL);"
    URL=$URL\&role=lost_literals run -1 --separate-stderr probe --target-table fewer --rows
    assert_equal "$(field row '[.diff, .key]')" '["missing",["2"]]'
    assert_contains "$(field result .notes)" 'failed the known-answer test for a constant'
}
