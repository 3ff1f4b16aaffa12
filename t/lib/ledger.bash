# For suites that test the backend without a source or a target: definitions and results are made
# with jq. ledger_start goes in setup_file, and ledger_new in setup.

CANARY=canary-pw-7f3a9c

# Each test copies databases, which is cheaper in memory, where 4 GiB of that are free.
if [[ ${BATS_FILE_TMPDIR:-} && ! ${DD_SERVERS:-} && -w /dev/shm ]] && (($(stat -fc '%a * %S' /dev/shm) >> 32)); then
    # shellcheck disable=SC2034 # for servers_init
    SERVERS_PARENT=/dev/shm
fi

# A server named backend, with the roles owner and app, and a migrated database to copy.
ledger_start() {
    pg_start backend "$@"
    # md5 spares each of the many logins the cost of SCRAM.
    sql backend '' "SET password_encryption = md5;
        CREATE ROLE owner LOGIN PASSWORD 'ddl-$CANARY'; CREATE ROLE app LOGIN PASSWORD '$CANARY';
        CREATE DATABASE migrated OWNER owner"
    DD_BACKEND=$(ledger_url migrated) ddrecord migrate
}

ledger_url() { echo "$(url backend "$1" "app:$CANARY")?ddl_user=owner&ddl_password=ddl-$CANARY"; }

# ledger_new [TEMPLATE]: a backend of this test's own, to which app has CONNECT alone.
ledger_new() {
    LEDGER=ledger$SRANDOM
    sql backend '' "CREATE DATABASE $LEDGER OWNER owner TEMPLATE ${1:-migrated} STRATEGY file_copy;
        REVOKE ALL ON DATABASE $LEDGER FROM PUBLIC; GRANT CONNECT ON DATABASE $LEDGER TO app"
    DD_BACKEND=$(ledger_url "$LEDGER")
    export DD_BACKEND
}

ledger() { sql backend "$LEDGER" "$@"; }

# Everything that the backend holds, for telling whether anything changed.
ledger_dump() {
    local table
    for table in checks parts runs results preflights effective_attempts acceptances coverage_state coverage_events; do
        echo "SELECT t::text FROM dd_$table t ORDER BY 1;"
    done | ledger
}

# definition TABLE [JQ]: hourly, over the hour before, with no audits or retries, unless JQ changes that.
definition() {
    jq -cn --arg table "$1" '{v: 1, kind: "definition", tap_id: "shop", target_id: "dwh",
        source_connection: "tap:shop", target_connection: "target:dwh", source_table: $table,
        target_table: $table, checks: ["row_count"], key_columns: ["id"], timestamp_column: "updated_at",
        frequency: "0 * * * *", window_start_seconds: 3600, audit_frequency: "off", retry_failed_seconds: 0} | '"${2:-.}"' |
        .check = "\(.target_id)/\(.tap_id)/public/\($table)" | .config_hash = (tojson | @base64)'
}

# For `definition`: a table with no timestamp, audited at 03:00 and 15:00.
# shellcheck disable=SC2034 # for the suites
AUDITS_ONLY='del(.frequency, .window_start_seconds, .timestamp_column) | .audit_frequency = "0 3,15 * * *"'

# with_manifest [SCOPE]: passes definitions on, and adds their manifest.
with_manifest() {
    local lines
    mapfile -t lines
    printf '%s\n' "${lines[@]}" "{\"v\":1,\"kind\":\"manifest\",\"definitions\":${#lines[@]},\"scope\":${1:-{\}}}"
}

# import TABLE [JQ]
import() { definition "$@" | with_manifest '{}' | ddrecord import >/dev/null; }

# verdict STATUS [JQ]: turns jobs into results, and passes other records on.
verdict() {
    jq -c --arg status "$1" 'if .kind == "job" then .kind = "result" | .status = $status |
        .reason = (if $status == "PASS" then null else "made \($status)" end) |
        .results = [{type: .checks[], $status, source: "7", target: "7", source_seconds: 0.5}] | '"${2:-.}"'
        else . end'
}

# at HOUR[:MINUTE]
at() { if [[ $1 == *:* ]]; then echo "2020-01-01T$1:00Z"; else echo "2020-01-01T$1:00:00Z"; fi; }

# job HOUR [OPTION...]: the job that another attempt at that hour's slot would be.
job() { ddplan --all --force --backfill --now "$(at "$1")" "${@:2}"; }

# record HOUR STATUS: records such an attempt, and prints its run_id.
record() { job "$1" | verdict "$2" | ddrecord | grep -oP '"run_id":"\K[^"]+'; }

# audit HOUR STATUS [JQ]: records an audit made by hand at that hour, and prints its run_id.
audit() { ddplan --audit --now "$(at "$1")" | verdict "${@:2}" | ddrecord | grep -oP '"run_id":"\K[^"]+'; }

# plan HOUR [OPTION...]: prints "hour:attempt:trigger" for each due job, on one line. An audit's
# hour follows the word "audit".
plan() {
    ddplan --all --now "$(at "$1")" "${@:2}" |
        jq -rs 'map(select(.kind == "job") | "\(if .audit then "audit" else "" end)\(.scheduled_for[11:13]):\(.attempt):\(.trigger)") | join(" ")'
}

# The only check's watermark, as "hour status".
watermark() { ledger "SELECT to_char(verified_through, 'HH24 ') || coverage_status FROM dd_current_coverage"; }

# claim: does what ddprobe --claim does with the job on standard input, and prints the outcome.
claim() { jq -c '.preflight = {status: "PASS"}' | "$DD_BUILD/t/tools/claim" "$@"; }

# Prints each revision whose stored state differs from a naive reading of dd_runs.
assert_coverage_is_naive() { assert_equal "$(ledger <"$DD_ROOT/t/lib/naive-coverage.sql")" ''; }
