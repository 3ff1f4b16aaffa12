#!/usr/bin/env bats
# bats file_tags=slow
# A clone installs under PREFIX and DESTDIR, uninstalls, and works once it is gone.

load ../lib/common
load ../lib/install

# The origin is made from the working tree, so that uncommitted work is what is tested.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    unset "${!GIT_@}"
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    unpack_dist "$PWD/origin"
    git -C origin init -q
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm Test
    git clone -q "file://$PWD/origin" clone
    plain_make -C clone install PREFIX=/opt/dd DESTDIR="$PWD/staged root"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "building leaves the clone clean" {
    assert_equal "$(git -C clone status --porcelain)" ''
}

@test "programs, plugin, header, pages, completions and examples are installed" {
    cd 'staged root/opt/dd'
    assert_equal "$(echo bin/*)" "$(echo bin/dd{alert,conf,plan,preflight,probe,record,run})"
    ls lib/ddtools/ddconnector-duckdb.so include/ddconnector.h share/zsh/site-functions/_ddtools \
        share/bash-completion/completions/dd{conf,run} share/doc/ddtools/examples/{crontab,ddtools.timer,audit.yml}
    for page in "$DD_ROOT"/man/*.[1-8]; do cmp "$page" "share/man/man${page##*.}/${page##*/}"; done
}

@test "uninstall removes what install put there, and nothing else" {
    cp -r 'staged root' again
    touch again/opt/dd/lib/ddtools/ddconnector-other.so
    plain_make -C clone uninstall PREFIX=/opt/dd DESTDIR="$PWD/again"
    assert_equal "$(find again ! -type d)" again/opt/dd/lib/ddtools/ddconnector-other.so
}

@test "the main job runs with the clone deleted" {
    rm -rf clone origin
    main_job_runs "$PWD/staged root/opt/dd"
}
