#!/usr/bin/env bats
# Each call to a connector goes wrong in turn. One row differs, so a swallowed error would pass.
# shellcheck disable=SC2154,SC2034 # bats sets $stderr; lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

# The outlying keys leave nearly every row in one bucket, which has to be split twice.
setup_file() {
    servers_init
    pg_start pg
    orders pg postgres t 3000
    sql pg postgres "INSERT INTO t (id) VALUES (1e6), (1e12);
        CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t; ANALYZE;
        UPDATE u SET amount = -1 WHERE id = 7"
    export DD_CONNECTOR_PATH=$DD_BUILD/t/tools
}

# in_turn FAULT JUDGE: strikes one call after another, on each side, until none is left.
in_turn() {
    local sound side at
    sound=$(url pg postgres | sed s/postgres/faulty/)
    for side in SOURCE TARGET; do
        for ((at = 1; ; at++)); do
            SOURCE=$sound TARGET=$sound
            printf -v "$side" %s "$sound?fault=$1&at=$at"
            run --separate-stderr probe --rows --recheck 0s
            [[ $stderr == *struck* ]] || break
            "$2" || fail "at call $at of the $side: exit $status" "$output" "$stderr"
        done
        is_right
        ((at > 10))
    done
}

is_right() { [[ $status == 1 && $(differences) == 'changed 7' ]]; }
is_error() { ((status == 2)); }
is_error_or_right() { is_error || is_right; }
is_no_pass() { ((status == 1 || status == 2)); }

@test "a query that fails is an ERROR, unless asking again gives the right answer" {
    in_turn error is_error_or_right
}

@test "an answer that is cut short is an ERROR" { in_turn cut is_error; }
@test "rows of the wrong width are an ERROR" { in_turn narrow is_error; }
@test "rows of garbage never pass" { in_turn garbage is_no_pass; }
@test "rows of NULLs never pass" { in_turn nulls is_no_pass; }
@test "rows that are dropped in silence never pass" { in_turn silence is_no_pass; }
