# A hook in a PostgreSQL source, for the moments at which ddprobe's watch looks its suspects up by id.
# shellcheck disable=SC2034 # the suites use $HOOK and $status

HOOK=(--source-where '(SELECT look())')

# at_each_look SERVER DATABASE PLPGSQL: under $HOOK, it runs once the look has taken its snapshot.
at_each_look() {
    sql "$1" "$2" "CREATE OR REPLACE FUNCTION look() RETURNS boolean LANGUAGE plpgsql AS \$\$ BEGIN
        IF current_query() ~ '\"id\" IN \(' THEN $3; END IF;
        RETURN true;
    END \$\$"
}

is_looking() {
    [[ $(sql "$1" "$2" "SELECT 1 FROM pg_stat_activity
        WHERE datname = '$2' AND application_name = 'ddprobe' AND wait_event = 'PgSleep'") ]]
}

# after_first_look SERVER DATABASE COMMAND OPTION...: probes, and runs the command between the first
# look and the second, however long that takes. Sets $status and $output.
after_first_look() {
    local prober
    sql "$1" "$2" "CREATE SEQUENCE IF NOT EXISTS done; SELECT FROM setval('done', 1, false)" # no snapshot hides it
    at_each_look "$1" "$2" 'WHILE NOT (SELECT is_called FROM done) LOOP PERFORM pg_sleep(0.02); END LOOP'
    probe "${HOOK[@]}" "${@:4}" >"$BATS_TEST_TMPDIR/out" 3>&- &
    prober=$!
    wait_until 60 is_looking "$1" "$2"
    "$3"
    sql "$1" "$2" "SELECT FROM nextval('done')"
    status=0
    wait "$prober" || status=$?
    output=$(<"$BATS_TEST_TMPDIR/out")
}
