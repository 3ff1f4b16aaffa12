#!/usr/bin/env bats
# The tarball, and the Debian package made from it, work once their source tree is gone.

load ../lib/common
load ../lib/install

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    unpack_dist "$PWD/source"
    ls -A source >top-level
    plain_make -C source install PREFIX="$PWD/prefix"
    if command -v dpkg >/dev/null; then
        plain_make -C source deb
        mv source/build/ddtools_*.deb ddtools.deb
    fi
    rm -r source
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

need_dpkg() { command -v dpkg >/dev/null || skip 'this system has no dpkg'; }

@test "the tarball holds the project and nothing that was built" {
    assert_equal "$(LC_ALL=C sort top-level | xargs)" ".ci .clang-format .clang-tidy .gitignore CHANGELOG.md CONTRIBUTING.md \
LICENSE Makefile README.md bin ddalert ddconf ddplan ddpreflight ddprobe ddrecord libcommon man t"
    assert_equal "$(tar -tzf source.dist/*.tar.gz | cut -d/ -f2- | grep -E '^bin/|\.(o|pyc)$')" bin/ddrun
}

@test "the main job runs from the tarball" { main_job_runs "$PWD/prefix"; }

@test "the main job runs from the .deb" {
    need_dpkg
    dpkg-deb -x ddtools.deb root
    main_job_runs "$PWD/root/usr"
    [[ -f root/usr/share/man/man7/ddtools.7.gz && -f root/usr/share/doc/ddtools/copyright ]]
    [[ -f root/usr/share/zsh/vendor-completions/_ddtools ]]
    refute_contains "$(grep -ah -o "$PWD/prefix" root/usr/bin/ddprobe)" prefix
}

@test "the .deb depends on each library that is linked, and on no server or -dev package" {
    need_dpkg
    run -0 dpkg-deb --field ddtools.deb Depends
    for library in libc6 libcurl4 libjansson4 libmariadb3 libodbc libpq5 libssl libyaml-0; do
        assert_contains "$output" "$library"
    done
    refute_contains "$output" -dev
    refute_contains "$output" postgresql
}

@test "the programs are hardened" {
    for program in prefix/bin/dd{alert,conf,plan,preflight,probe,record}; do
        run -0 readelf -W --dynamic --segments --dyn-syms "$program"
        for mark in 'NOW PIE' GNU_RELRO __stack_chk_fail; do assert_contains "$output" "$mark"; done
        refute_contains "$(grep GNU_STACK <<<"$output")" RWE
    done
}
