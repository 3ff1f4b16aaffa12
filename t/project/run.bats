#!/usr/bin/env bats
# The runner and the coverage gate let no failure through.

load ../lib/common

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# suite COMMANDS: runs them as the only unit test.
suite() {
    printf '#!/bin/sh\n%s\n' "$1" >suite && chmod +x suite
    DD_BUILD=$PWD "$DD_ROOT/t/run" suite.c
}

@test "a crash, and a run with no test, are failures" {
    run -0 suite 'echo ok 1'
    assert_equal "${lines[-1]}" '1 passed, 0 failed'
    run -1 suite 'echo ok 1; kill -KILL $$'
    assert_equal "${lines[-1]}" '1 passed, 1 failed'
    run -1 suite true
}

@test "a sanitizer's report fails a suite that hides it" {
    for fault in 'malloc(1)' '((char *)calloc(1, 1))[n]' '0x7fffffff + n'; do
        echo "int main(int n) { for (int i = 0; i < 9; i++) { volatile long value = (long)($fault); } }" |
            cc -w -include stdlib.h -fsanitize=address,undefined -x c -o faulty -
        run -1 suite "$PWD/faulty 2>/dev/null; echo ok 1"
        assert_contains "$output" 'sanitizer reports'
        assert_equal "${lines[-1]}" '1 passed, 1 failed'
    done
}

@test "coverage counts the files that never ran" {
    echo 'int main(void) { return 0; }' >used.c
    echo 'int idle(void) { return 0; }' >idle.c
    gcc --coverage -c used.c idle.c && gcc --coverage used.o && ./a.out
    run -0 "$DD_ROOT/t/coverage" 90 used.o
    run -1 "$DD_ROOT/t/coverage" 90 used.o idle.o
    assert_contains "${lines[-1]}" '50.0% of     2 lines'
}
