#!/usr/bin/env bats
# bats file_tags=slow
# A loader that works in batches and deletes for real, judged through the ledger. Each round writes,
# loads, writes again and audits, so that every audit finds changes on their way.
#
# There is a table with a timestamp and one without for each way in which the loader behaves:
#
#   healthy   it copies everything           undeleted  it never deletes row 5
#   lossy     it never brings row 6          negating   it negates row 7, which changes every round
#   damaging  from the second round on, it loses nine rows in ten, after the first left a row late
#
# DD_CHURN_ROUNDS sets the rounds, and DD_SEED the writes.
# shellcheck disable=SC2154 # the libraries set $stderr and others
load ../lib/common
load ../lib/ledger

LOADERS=(healthy undeleted lossy negating damaging)

setup_file() { servers_init && ledger_start; }

# each TEMPLATE: runs it for every table, whose name stands in place of @.
each() {
    local table
    for table in "${LOADERS[@]/%/_stamped}" "${LOADERS[@]/%/_plain}"; do echo "${1//@/$table};"; done | sql backend "$db"
}

# write STAMP: an insert, an update and a delete.
write() {
    each "INSERT INTO s_@ VALUES ($((++newest)), 1, $1);
        UPDATE s_@ SET v = v + 1, ts = $1 WHERE id = $((10 + RANDOM % 290));
        DELETE FROM s_@ WHERE id = $((10 + RANDOM % 290))"
}

# load_batch ROUND
load_batch() {
    each "DELETE FROM t_@; INSERT INTO t_@ TABLE s_@;
        INSERT INTO t_@ SELECT 5, 1, '2020-01-01 01:00' WHERE '@' LIKE 'undeleted%';
        DELETE FROM t_@ WHERE id = 6 AND '@' LIKE 'lossy%';
        UPDATE t_@ SET v = -v WHERE id = 7 AND '@' LIKE 'negating%';
        DELETE FROM t_@ WHERE id % 10 > 0 AND '@' LIKE 'damaging%' AND $1 > 1"
}

# Differences with fresh stamps would be watched for a minute, while the other tables' stamps aged.
import_all() {
    local url loader kind
    url=$(url backend "$db")
    for loader in "${LOADERS[@]}"; do
        for kind in stamped plain; do
            definition "s_${loader}_$kind" "$AUDITS_ONLY | .source_connection = \"$url\" | .target_connection = \"$url\" |
                .target_table = \"t_${loader}_$kind\" | .checks += [\"row_checksum\"] | .compare_columns = \"*\" |
                .grace_seconds = 1 | if \"$kind\" == \"stamped\" then .timestamp_column = \"ts\" else . end |
                if \"$loader\" | test(\"negating|damaging\") then .settle_seconds = 0 else . end"
        done
    done | with_manifest | ddrecord import >/dev/null
}

audit_all() {
    ddplan --audit | jq -c '.preflight = {status: "PASS"}' | ddprobe --claim | ddrecord |
        jq -r 'select(.kind == "result") | "\(.source_table[2:]) \(.status) \(.proven_as_of != null)"'
}

@test "no fault passes, and a healthy copy never fails and is proven as of the audit before" {
    ledger_new
    db=$(new_database backend) newest=300 RANDOM=${DD_SEED:-1}
    each "CREATE TABLE s_@ (id int PRIMARY KEY, v int, ts timestamptz); CREATE TABLE t_@ (LIKE s_@ INCLUDING ALL);
        INSERT INTO s_@ SELECT n, 1, '2020-01-01 01:00' FROM generate_series(6, 300) n"
    import_all
    # The stamps stay within the grace, however slow the machine.
    local soon="clock_timestamp() + interval '50s'" log=$BATS_TEST_TMPDIR/log round
    for ((round = 1; round <= ${DD_CHURN_ROUNDS:-3}; round++)); do
        write "'2020-01-01 02:00'"
        each "UPDATE s_@ SET v = v + 1, ts = $soon WHERE id = 7"
        load_batch "$round"
        write "$soon"
        audit_all | sed "s/^/$round /" >>"$log"
        sleep 1
    done
    [[ -z ${DD_CHURN_LOG:-} ]] || cat "$log" >>"$DD_CHURN_LOG"

    assert_equal "$(wc -l <"$log")" $((10 * (round - 1)))
    assert_equal "$(grep ' healthy' "$log" | grep -v 'PASS\|PENDING')" ''
    assert_equal "$(grep -v ' healthy\|^1 damaging' "$log" | grep 'PASS\|ERROR\|true')" ''
    assert_equal "$(grep -v '^1 \| healthy\| negating' "$log" | grep -v FAIL)" ''
    assert_contains "$(grep ' healthy_plain' "$log")" 'PENDING true'
    run ddplan --coverage
    assert_equal "$(field coverage 'select(.verified_through) | .check' | xargs -n1 basename | xargs)" \
        's_healthy_plain s_healthy_stamped'
}
