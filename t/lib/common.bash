# Loaded by every suite: the programs on PATH, a clean environment, servers and assertions.
# A suite that needs servers calls servers_init and starts them in setup_file.
# shellcheck disable=SC2154 # bats sets $output

bats_require_minimum_version 1.5.0
# shellcheck source=t/lib/servers.bash
source "$(dirname "${BASH_SOURCE[0]}")/servers.bash"

: "${DD_BIN:=$DD_ROOT/bin}" "${DD_BUILD:=$DD_ROOT/build}"
export PATH=$DD_BIN:$PATH TZ=Pacific/Chatham
# No test may leave alerts in the real home folder, or find another test's.
export DD_ALERT_SPOOL=${BATS_TEST_TMPDIR:-${BATS_FILE_TMPDIR:-$BATS_RUN_TMPDIR}}/alert-spool
# Most tests that break a connection want to see the error, and not to wait a minute for it.
export DD_RETRY=0
unset DD_CONFIG DD_BACKEND DD_VAULT_PASSWORD_FILE PGHOST PGPORT PGUSER PGDATABASE PGPASSWORD

teardown_file() { servers_stop; }

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# assert_equal GOT WANT
assert_equal() { [[ $1 == "$2" ]] || fail "got:  $1" "want: $2"; }
# assert_contains TEXT PART
assert_contains() { [[ $1 == *"$2"* ]] || fail "no '$2' in:" "$1"; }
# refute_contains TEXT PART
refute_contains() { [[ $1 != *"$2"* ]] || fail "'$2' in:" "$1"; }

# field KIND FILTER: jq's raw output for each record of that kind in $output.
field() {
    jq -rcR --arg kind "$1" "fromjson? | objects | select(.kind == \$kind) | $2" <<<"$output"
}

# need_tool NAME: for suites that use $DD_TOOLS/NAME. CI may not skip.
need_tool() {
    [[ ! -d $DD_TOOLS/$1 ]] || return 0
    [[ ${CI:-} != true ]] || fail "$DD_TOOLS/$1 is missing"
    skip "$DD_TOOLS/$1 is missing: t/deps fetches it where micromamba or conda is installed"
}
