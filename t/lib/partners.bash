# The other ends of the routes to Snowflake and DuckDB. DD_THOROUGH=1 adds MySQL proper.

# Sets $POSTGRES, $MYSQLS and $SERVERS, the last two with commas, and loads the cases.
start_partners() {
    pg_start pg
    mariadb_start maria
    POSTGRES=$(engine_for pg) MYSQLS=$(engine_for maria)
    if [[ ${DD_THOROUGH:-} ]]; then
        mysql_start my
        MYSQLS+=,$(engine_for my)
    fi
    export POSTGRES MYSQLS SERVERS=$POSTGRES,$MYSQLS
    # shellcheck disable=SC2086 # a list
    cases load ${SERVERS//,/ } "$@"
}
