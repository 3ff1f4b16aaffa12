#!/usr/bin/env bats
# What t/deps says on a machine where it cannot install: one whose PATH lacks some programs.

load ../lib/common

# without PROGRAM...: a PATH with all the system's other programs, and no way to install any.
without() {
    mkdir "$BATS_TEST_TMPDIR/bin" && cd "$BATS_TEST_TMPDIR/bin" || return
    local folders
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do cp -sn "$folder"/* . 2>/dev/null || true; done
    rm -f apt-get micromamba mamba conda "$@"
    bare=(env -u CI "PATH=$PWD" "DD_TOOLS=$BATS_TEST_TMPDIR/tools")
}

@test "it lists just what the job lacks" {
    without jq zsh
    run -0 "${bare[@]}" "$DD_ROOT/t/deps" build
    assert_equal "$output" ''
    run -1 "${bare[@]}" "$DD_ROOT/t/deps" demo
    assert_equal "${output##*: }" jq
    run -1 "${bare[@]}" "$DD_ROOT/t/deps" test
    assert_equal "${output##*: }" 'jq zsh'
    run -3 "$DD_ROOT/t/deps" tset
}

@test "with no conda client the tests go on, except in CI" {
    without
    run -0 "${bare[@]}" "$DD_ROOT/t/deps" test
    assert_contains "$output" 'no micromamba, mamba or conda to install mysql-server'
    run -1 "${bare[@]}" CI=true "$DD_ROOT/t/deps" test
}

@test "plain make names the missing libraries, and installs nothing" {
    run -2 env -i PATH="$PATH" PKG_CONFIG_LIBDIR=/nonexistent make -s -C "$DD_ROOT" BUILD="$BATS_TEST_TMPDIR" BIN="$BATS_TEST_TMPDIR"
    assert_contains "$output" libjansson-dev
    refute_contains "$output" installing
}
