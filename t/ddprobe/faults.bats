#!/usr/bin/env bats
# bats file_tags=slow
# Each call to a connector goes wrong in turn. One row differs, so a swallowed error would pass.
# Every fault meets every kind of damage, with a key and without. A quick run strikes only some of
# the calls of each pair, a different share each time; DD_THOROUGH=1 strikes them all,
# and DD_HASH=client tries the other method.
# shellcheck disable=SC2154,SC2034 # bats sets $stderr; lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

DAMAGES=(missing extra changed duplicate)

# The outlying keys leave nearly every row in one bucket, which has to be split twice.
setup_file() {
    servers_init
    pg_start pg
    orders pg postgres keyed 1100
    local damage
    for damage in "${DAMAGES[@]}"; do
        echo "CREATE TABLE $damage AS SELECT * FROM keyed; CREATE INDEX ON $damage (id);
              INSERT INTO $damage (id) VALUES (1e6), (1e12);"
    done | sql pg postgres
    sql pg postgres "INSERT INTO keyed (id) VALUES (1e6), (1e12); CREATE TABLE keyless AS SELECT * FROM keyed;
        DELETE FROM missing WHERE id = 7; INSERT INTO extra (id) VALUES (0);
        UPDATE changed SET amount = -1 WHERE id = 7; INSERT INTO duplicate SELECT * FROM keyed WHERE id = 7; ANALYZE"
    export DD_CONNECTOR_PATH=$DD_BUILD/t/tools
}

setup() {
    sound=$(url pg postgres) hash=${DD_HASH:-server}
    sound=faulty${sound#postgres}
}

# compare: sets $status, $output and $stderr, at a fraction of the cost of bats's run.
compare() {
    status=0
    output=$(ddprobe --source "$SOURCE" --target "$TARGET" --table "$table" --target-table "$damage" \
        --rows --recheck 0s --hash "$hash" 2>"$BATS_TEST_TMPDIR/stderr") || status=$?
    stderr=$(<"$BATS_TEST_TMPDIR/stderr")
}

# in_turn FAULT JUDGE STEP: strikes every STEPth call, on each side, until none is left.
in_turn() {
    local step=$3 turn=0 table damage side at
    [[ -z ${DD_THOROUGH:-} ]] || step=1
    for side in SOURCE TARGET; do
        for table in keyed keyless; do
            for damage in "${DAMAGES[@]}"; do
                for ((at = 1 + turn++ % step; ; at += step)); do
                    SOURCE=$sound TARGET=$sound
                    printf -v "$side" %s "$sound?fault=$1&at=$at"
                    compare
                    [[ $stderr == *struck* ]] || break
                    "$2" || fail "$table, $damage, at call $at of the $side: exit $status" "$output" "$stderr"
                done
                is_right
                ((at > 5))
            done
        done
    done
}

# Without a key, a changed row is one that is missing and one that is extra.
is_right() {
    local found=$damage rest=$output count=0
    [[ $table$damage != keylesschanged ]] || { found=extra && count=-1; }
    while [[ $rest == *'"kind":"row"'* ]]; do rest=${rest#*'"kind":"row"'} count=$((count + 1)); done
    [[ $status == 1 && $count == 1 && $output == *"\"diff\":\"$found\",\"key\":[\""[07]\"* ]]
}

is_error() { ((status == 2)); }
is_error_or_right() { is_error || is_right; }
is_no_pass() { ((status == 1 || status == 2)); }

# The extra row has a bucket to itself. A scan that loses just that bucket is the true scan of an
# equal table, which only another pass could tell. That is why a driver must report lost rows.
is_no_pass_unless_unknowable() {
    is_no_pass || [[ $damage$side == extraTARGET && $output == *'"source":"1102","target":"1102"'* ]]
}

@test "a query that fails is an ERROR, unless asking again gives the right answer" {
    in_turn error is_error_or_right 16
}

@test "an answer that is cut short is an ERROR" { in_turn cut is_error 24; }
@test "rows of the wrong width are an ERROR" { in_turn narrow is_error_or_right 24; }
@test "rows of garbage never pass" { in_turn garbage is_no_pass 24; }
@test "rows of NULLs never pass" { in_turn nulls is_no_pass 24; }
@test "an answer that is dropped in silence never passes" { in_turn silence is_no_pass 2; }
@test "nor does one that lacks a row, if it leaves any trace" { in_turn short is_no_pass_unless_unknowable 3; }
@test "nor a connector that falls silent for good" { in_turn mute is_no_pass 1; }

@test "a connector that words a constant wrongly never passes" {
    for fault in literal literal-7; do
        SOURCE="$sound?fault=$fault" TARGET="$sound?fault=$fault"
        for table in keyed keyless; do
            for damage in "${DAMAGES[@]}"; do
                compare
                is_no_pass || fail "$fault, $table, $damage: exit $status" "$output"
            done
        done
    done
    table=keyed damage=missing compare
    table=keyed damage=missing is_right
}
