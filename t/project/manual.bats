#!/usr/bin/env bats
# Runs the examples of the manual, the README and man/examples against the demo's shop, in which
# $RUN_ID has failed and the replica is still damaged.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/shop

setup_file() {
    servers_init
    shop_open
    ddconf | ddrecord import >/dev/null
    ddrun --all --now "$(hours_ago 3)"
    shop_damage | sql shop dwh
    ddrun --all --now "$(hours_ago 1)" >/dev/null || (($? == 1))
    RUN_ID=$(ddplan --coverage | jq -r .blocking_run_id)
    sql shop '' 'CREATE DATABASE pristine TEMPLATE ddtools'
    export RUN_ID DD_LIBDUCKDB=$DD_TOOLS/engines/lib/libduckdb.so
}

start_afresh() {
    export DD_CONFIG=$DD_SERVERS/conf
    sql shop '' 'DROP DATABASE ddtools WITH (FORCE); CREATE DATABASE ddtools TEMPLATE pristine OWNER dd'
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/XXXXXX")" || return
}

setup() { start_afresh; }

# The commands of a page as its reader sees them, each on one line.
commands() {
    mandoc -Tascii -Owidth=200 "$1" | sed 's/.\x08//g' |
        sed -n '/^ *\$ / { :more; /\\$/ { N; s/\\\n//; b more }; s/^ *\$ //p }'
}

# works COMMAND: it ends well, or finds the drift, and complains of nothing. A line of totals is no complaint.
works() {
    [[ $1 != *://* ]] || fail "an example may connect only to \$SOURCE and \$TARGET: $1"
    run --separate-stderr bash -o pipefail -c "$1" </dev/null
    [[ $1 != *xargs* || $status != 123 ]] || status=1
    stderr=$(grep -vE '^dd(run: .* recorded|alert: ([0-9]+ (failed|still fail)|.*html: ))' <<<"$stderr" || true)
    ((status == 0)) || [[ $status == 1 && -z $stderr ]] || fail "exit $status from: $1" "$stderr"
    refute_contains "$output" '"kind":"error"'
}

pages_work() {
    local page command found
    for page; do
        start_afresh
        mapfile -t found < <(commands "$page")
        [[ $page != *.1 ]] || ((${#found[@]})) || fail "$page has no example"
        for command in "${found[@]}"; do works "$command"; done
    done
}

@test "the examples of the programs' pages work" { pages_work "$DD_ROOT"/man/*.1; }
@test "the examples of the other pages work" { pages_work "$DD_ROOT"/man/*.[2-8]; }

@test "an example that has gone wrong is noticed" {
    for command in 'ddplan --al1' 'ddplan --list | jq "(" | cat' 'mv absent elsewhere'; do
        run works "$command"
        assert_contains "$output" "from: $command"
    done
}

@test "every program has a page with EXAMPLES and EXIT STATUS, and every reference leads to a page" {
    for program in "$DD_ROOT"/dd*/main.c /ddrun/main.c; do
        run -0 grep -cxE '\.Sh (EXAMPLES|EXIT STATUS)' "$DD_ROOT/man/$(basename "${program%/*}").1"
        assert_equal "$output" 2
    done
    cd "$DD_ROOT"
    grep -ohP 'Xr \Kdd\S* \d' man/*.[1-8] | sort -u | sed 's,^,man/,; s/ /./' | xargs ls
    assert_equal "$(grep -oP '\]\(\Kman/[^)]*\.\d' README.md | sort -u)" "$(printf '%s\n' man/*.[1-8] | sort)"
}

@test "the README's comparison prints what it shows" {
    # shellcheck disable=SC2016 # a fence, not a command
    mapfile -t shown < <(sed -n '/^```console/,/^```$/ { /^```/ !p }' "$DD_ROOT/README.md")
    run -1 bash -c "${shown[0]#\$ } --format text"
    assert_equal "$output" "$(printf '%s\n' "${shown[@]:1}")"
}

@test "the example crontab, service and one-file config work" {
    examples=$DD_ROOT/man/examples
    mapfile -t jobs < <(sed -n 's/^[0-9*].* ddtools  //p; s/^ExecStart=//p' "$examples"/{crontab,ddtools.service})
    assert_equal "${#jobs[@]}" 3
    for job in "${jobs[@]}"; do works "${job//\/run\/lock/.}"; done
    run -1 ddrun -C "$examples/audit.yml" --dry-run
    assert_contains "$output" '1 missing, 1 extra, 1 changed'
}
