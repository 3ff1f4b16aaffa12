# For the suites of ddconf: a small valid project in the working directory, and ways to spoil it.
# shellcheck disable=SC2154 # bats sets $output and $stderr

new_project() {
    cd "$BATS_TEST_TMPDIR" && cp -r "$DD_ROOT/t/samples/project" p || return
    export DD_CONFIG=p
}

# edit SED_SCRIPT [FILE]
edit() { sed -i "$1" "p/${2:-tap_shop.yml}"; }
# with LINE...: adds keys to the data_diff block of orders, from line 24 on.
with() { printf '          %s\n' "$@" >>p/tap_shop.yml; }
# with_table LINE...: likewise to the table itself, or with "- " another table.
with_table() { printf '        %s\n' "$@" | sed 's/^  \( *- table_name\)/\1/' >>p/tap_shop.yml; }

# defined FILTER [OPTION]...: jq's output for each definition.
defined() {
    run -0 --separate-stderr ddconf "${@:2}"
    field definition "$1"
}

# refused PART [OPTION]...: exit 3 and the message, in a record too, and nothing else.
refused() {
    run -3 --separate-stderr ddconf "${@:2}"
    assert_contains "$stderr" "$1"
    assert_contains "$(field error .message)" "$1"
    assert_equal "$(jq -r .kind <<<"$output" | sort -u)" error
}

# setting CONNECTION FILTER
setting() { ddconf --connection "$1" | jq -rcS "$2"; }

# on_terminal COMMAND: runs it with a terminal for all three streams.
on_terminal() { script -qec "$1" /dev/null </dev/null; }

# repeat TEXT TIMES
repeat() { yes "$1" | head -n "$2" | tr -d '\n'; }
