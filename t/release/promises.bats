#!/usr/bin/env bats
# What users stored with a release opens whole. Each folder here holds the files that a release
# made, through ./freeze, and they never change.
# shellcheck disable=SC2154 # the library sets $base

load ../lib/common
load ../lib/alerts
load shop

setup_file() { shop_start && mock_start; }
teardown_file() { mock_stop && servers_stop; }

use_release() {
    echo "release $1"
    cd "$BATS_TEST_DIRNAME/$1" || return
    export DD_CONFIG=$PWD/conf
}

# each_release FUNCTION
each_release() {
    local folder
    for folder in "$BATS_TEST_DIRNAME"/*/; do
        use_release "$(basename "$folder")"
        "$1"
    done
}

restore_backend() {
    sql pg '' 'DROP DATABASE ledger; CREATE DATABASE ledger OWNER owner'
    sql pg ledger <backend.sql >/dev/null
    ddrecord migrate
}

# assert_keeps FILE [JQ]: $output has that file's records in order, and each of their fields has
# the same value. New fields are welcome. JQ removes what differs from run to run.
assert_keeps() {
    local lost
    lost=$(jq -cn --slurpfile old "$1" "[inputs] as \$new | (\$old | map(${2:-.})) as \$old |
        if (\$old | length) != (\$new | length) then \"\(\$new | length) records\"
        else \$old | paths(type != \"object\" and type != \"array\") as \$path | getpath(\$path) as \$was |
            select(\$was != (\$new | getpath(\$path))) | {\$path, \$was} end" <<<"$output")
    assert_equal "$lost" ''
}

# A digest means something only beside the other side's.
INCIDENTAL='del(.started_at, .cutoff, .version, .results[]?.source_seconds, .results[]?.target_seconds,
    (.results[]? | select(.type == "row_checksum") | .source, .target))'

configs_keep_their_hashes() {
    run -0 --separate-stderr ddconf
    assert_keeps definitions.ndjson
    run -0 --separate-stderr ddconf -C one-file.yml
    assert_keeps one-file.ndjson
}

@test "configs give the same definitions, with the same hashes" { each_release configs_keep_their_hashes; }

schema_of() { "$(pg_bin)/pg_dump" --schema-only "$(url pg "$1")" | grep -vE '^(--|$|\\(un)?restrict)'; }

backend_opens_whole() {
    restore_backend
    diff <(schema_of ledger) <(schema_of fresh)
    # Each fingerprint has gained 16 bytes of zeros.
    assert_equal "$(backend_contents backend-columns.txt | sed '/^dd_fingerprints/s/0\{32\}//g')" "$(<backend-contents.txt)"
    run -1 --separate-stderr ddplan --coverage
    assert_keeps coverage.ndjson 'del(.age_seconds, .audit_age_seconds, .stale, .audit_stale, .ok)'
    run --separate-stderr ddplan --history
    assert_keeps history.ndjson
}

@test "a backend migrates to the schema of a fresh one, with every row of its tables and views as it was" {
    sql pg '' 'CREATE DATABASE fresh OWNER owner'
    DD_BACKEND="$(url pg fresh app)?ddl_user=owner" ddrecord migrate
    each_release backend_opens_whole
}

same_config_plans_the_same() {
    local revisions
    restore_backend
    revisions=$(sql pg ledger 'SELECT count(*) FROM dd_checks')
    ddrecord import <definitions.ndjson
    ddconf | ddrecord import
    assert_equal "$(sql pg ledger 'SELECT count(*) FROM dd_checks')" "$revisions"
    # Audits and retries that are now on by default come beside them.
    run -0 --separate-stderr bash -c "ddplan --all --now $(at 06) | ddpreflight"
    output=$(jq -c --slurpfile old jobs.ndjson \
        'select([.check, .audit, .scheduled_for] | IN($old[] | [.check, .audit, .scheduled_for]))' <<<"$output")
    assert_keeps jobs.ndjson 'del(.run_id, .planned_at, .preflight.checked_at)'
}

@test "importing the same config again makes no revision, and plans the same jobs" { each_release same_config_plans_the_same; }

saved_records_run() {
    run -0 --separate-stderr ddprobe <jobs.ndjson
    assert_keeps results.ndjson "$INCIDENTAL"
    run -1 --separate-stderr ddprobe --values <definitions.ndjson
    assert_keeps failure.ndjson "$INCIDENTAL"
}

@test "saved jobs and definitions run, with the same answers" { each_release saved_records_run; }

saved_results_are_recorded() {
    restore_backend
    run -0 ddrecord <results.ndjson
    run -1 ddalert <failure.ndjson
    assert_contains "$output" 'data-diff FAIL dwh/shop/public/orders'
    sql pg dwh 'UPDATE orders SET amount = 13.75 WHERE id = 11'
    run ddrun --blocking --include-versioned --remediation-ref TICKET-3
    sql pg dwh 'UPDATE orders SET amount = 0 WHERE id = 11'
    assert_equal "$status" 0
    run --separate-stderr ddplan --coverage
    assert_equal "$(field coverage .coverage_status | uniq)" CONTIGUOUS
    assert_equal "$(field coverage 'select(.check | endswith("countries") | not) | .verified_through' | uniq)" "$(at 06)"
}

@test "saved results are recorded and alerted, and an old failure can be remedied" { each_release saved_results_are_recorded; }

flags_are_offered() {
    local program flag
    while read -r program flag; do
        "$program" --help | grep -qE -- "$flag([^a-z-]|$)" || fail "$program lacks $flag"
    done <flags.txt
}

@test "every flag is still offered" { each_release flags_are_offered; }

@test "an alert that waited in the spool of 1.1.0 goes to the handler that missed it, and to no other" {
    use_release 1.1.0
    mock_use && weather well
    mkdir "$DD_ALERT_SPOOL"
    cp -r spool "$DD_ALERT_SPOOL/$(realpath alerting | tr -d '\n' | sha256sum | head -c 16)"
    ALERT_URL=$base run -0 ddalert -C alerting </dev/null
    assert_equal "$(counts) $(arrived webhook .body.check) $(waiting)" '0 0 1 dwh/shop/public/refunds 0'
}
