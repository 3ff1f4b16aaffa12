#!/usr/bin/env bats
# The README's "Keep watch", word for word: from three URLs to an open gate.

load ../lib/common

setup_file() {
    servers_init
    pg_start pg
    sed -i '1i host all reader,keeper all scram-sha-256' "$DD_SERVERS/pg/data/pg_hba.conf"
    sql pg '' "CREATE USER reader PASSWORD 'canary-r' IN ROLE pg_read_all_data; CREATE USER keeper PASSWORD 'canary-k';
        SELECT pg_reload_conf()" >/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    shop=$(new_database pg) dwh=$(new_database pg) ledger=$(new_database pg)
    sql pg '' "ALTER DATABASE $ledger OWNER TO keeper"
    for database in "$shop" "$dwh"; do
        sql pg "$database" "CREATE TABLE orders (id int PRIMARY KEY, note text); CREATE TABLE log (line text);
            INSERT INTO orders SELECT i, 'n' || i FROM generate_series(1, 300) i"
    done
    SOURCE=$(url pg "$shop" reader) TARGET=$(url pg "$dwh" reader) BACKEND=$(url pg "$ledger" keeper)
    export SOURCE TARGET BACKEND DD_SOURCE_PASSWORD=canary-r DD_TARGET_PASSWORD=canary-r DD_BACKEND_PASSWORD=canary-k
    # shellcheck disable=SC2016 # a fence, not a command
    mapfile -t commands < <(sed -n '/^\*\*Keep watch/,/^```$/ { /^dd/p }' "$DD_ROOT/README.md")
}

gate() { ddplan -C conf --coverage; }

@test "three commands open the gate, and a table that is never replicated closes it" {
    assert_equal "${#commands[@]}" 3
    for command in "${commands[@]::2}"; do run -0 bash -o pipefail -c "$command"; done
    run -1 gate
    run -0 bash -c "${commands[2]}"
    assert_equal "$output" ''
    run -0 gate
    run -1 grep -r canary conf

    sql pg "$shop" 'CREATE TABLE refunds AS SELECT 1 AS id'
    run ! ddrun -C conf --all --audit --record
    assert_contains "$output" refunds
    run -1 gate
}

@test "they leave it closed if the copy differs" {
    sql pg "$dwh" 'DELETE FROM orders WHERE id = 7'
    run -1 bash -ec "$(printf '%s\n' "${commands[@]}")"
    assert_contains "$output" '1 missing'
    run -1 gate
}
