# For suites that use Snowflake: the stand-in of t/snowflake, or under t/snowflake/live.bats a real
# account. Either way $SNOWFLAKE_URL reaches a database in which schemas can be made.

export PATH=$DD_BUILD/t/tools:$PATH
STANDIN_PASSWORD=canary-5n0w

# Call it after servers_init. The stand-in is the only driver that unixODBC then knows.
snowflake_start() {
    if [[ ${SNOWFLAKE_IS_LIVE:-} ]]; then
        export SNOWFLAKE_URL=$DD_TEST_SNOWFLAKE_URL
        return
    fi
    server_new snowflake snowflake
    export STANDIN=$DD_SERVERS/snowflake
    export SNOWFLAKE_STANDIN=$STANDIN/socket ODBCSYSINI=$STANDIN ODBCINI=$STANDIN/odbc.ini
    export SNOWFLAKE_URL="snowflake://probe:$STANDIN_PASSWORD@127.0.0.1:1/dwh?warehouse=small"
    unset ODBCINSTINI
    standin_register 'Snowflake ODBC'
    printf %s "$STANDIN_PASSWORD" >"$STANDIN/secret"
    setsid -f python3 -B "$DD_ROOT/t/snowflake/server.py" "$STANDIN" \
        </dev/null >>"$STANDIN/log" 2>&1 3>&- 4>&-
    wait_until 60 snowflake_sql '' 2>/dev/null
}

# standin_register NAME...: the only names under which the driver is installed.
standin_register() {
    local name
    for name; do
        printf '[%s]\nDriver = %s\n' "$name" "$DD_BUILD/t/snowflake/driver.so"
    done >"$STANDIN/odbcinst.ini"
}

# snowflake_url SCHEMA
snowflake_url() {
    [[ $SNOWFLAKE_URL == *\?* ]] && echo "$SNOWFLAKE_URL&schema=$1" || echo "$SNOWFLAKE_URL?schema=$1"
}

# snowflake_sql STATEMENTS [SCHEMA]: each statement ends its line with a semicolon.
snowflake_sql() { snowflake-sql "$(snowflake_url "${2:-PUBLIC}")" <<<"$1"; }

snowflake_new_schema() {
    local schema=DDTOOLS_TEST_$SRANDOM
    snowflake_sql "CREATE SCHEMA $schema;" && echo "$schema" | tee -a "$DD_SERVERS/schemas"
}

# A new schema, as engines.py names one.
snowflake_engine() { echo "snowflake:$(snowflake_new_schema)"; }

teardown_file() {
    [[ ! -s $DD_SERVERS/schemas ]] || snowflake_sql "$(sed 's/.*/DROP SCHEMA &;/' "$DD_SERVERS/schemas")"
    servers_stop
}

# standin_events KIND FILTER
standin_events() { jq -r --arg kind "$1" "select(.event == \$kind) | $2" "$STANDIN/events"; }

assert_statements_parse() {
    [[ ! ${SNOWFLAKE_IS_LIVE:-} ]] || skip "Snowflake itself has parsed them"
    need_tool engines
    "$DD_TOOLS/engines/bin/python" "$DD_ROOT/t/snowflake/parses.py" "$STANDIN/events"
}
