#!/usr/bin/env bats
# The files of t/cases/reported, which are model-written in the shapes of public bug reports against
# other checkers. Each holds both sides' SQL, the options, and the answer.

load ../lib/common

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
}

stated() { sed -n "s/^-- $1: *//p" "$case"; }

# load_side source|target: prints the URL of a new database that holds that side of $case.
load_side() {
    local server=maria database
    ! grep -qx -- "-- @$1 postgres" "$case" || server=pg
    database=$(new_database "$server")
    awk -v side="@$1" '/^-- @/ { is_ours = $2 == side } is_ours' "$case" | sql "$server" "$database" >/dev/null
    url "$server" "$database"
}

@test "each gives its answer, wherever rows are hashed, and with or without --rows" {
    for case in "$DD_ROOT"/t/cases/reported/*.sql; do
        echo "$case"
        read -ra options < <(stated options)
        probe=(ddprobe --source "$(load_side source)" --target "$(load_side target)" --table t --settle 0 "${options[@]}")
        run "-$(stated exit)" "${probe[@]}"
        for hash in auto client; do
            run "-$(stated exit)" "${probe[@]}" --rows --hash "$hash"
            assert_equal "$(field row '"\(.diff) \(.key)"' | sort)" "$(stated row | sort)"
        done
    done
}
