# For the suites that build a copy of the project as a stranger would, and run what it installs.
# shellcheck disable=SC2154 # bats sets $output
# shellcheck source=t/lib/shop.bash
source "$(dirname "${BASH_SOURCE[0]}")/shop.bash"

# Free of the settings of the make that runs the tests, and unoptimized, to be quick.
plain_make() { env -i PATH="$PATH" make -s -j2 CFLAGS=-O0 "$@"; }

# unpack_dist FOLDER: the working tree's tarball, unpacked there.
unpack_dist() {
    plain_make -C "$DD_ROOT" dist BUILD="$1.dist"
    mkdir "$1"
    tar -xzf "$1.dist/ddtools-$(ddconf --version | cut -d' ' -f3).tar.gz" -C "$1" --strip-components 1
}

# main_job_runs PREFIX: on a shop of its own, with none but those programs on PATH.
main_job_runs() {
    local installed=(env "PATH=$1/bin:/usr/bin:/bin" sh -c)
    servers_init
    shop_open
    run -0 "${installed[@]}" 'ddconf | ddrecord import'
    run -0 "${installed[@]}" "ddplan --all --now $(hours_ago 3) | ddpreflight | ddprobe --claim | ddrecord | ddalert"
    shop_damage | sql shop dwh
    run -1 "${installed[@]}" 'ddrun --all -j2'
    assert_contains "$output" '1 missing, 1 extra, 1 changed'
    run -1 "${installed[@]}" 'ddplan --coverage'
    assert_equal "$(field coverage .verified_through)" "$(hours_ago 2)"

    # Only the plugin itself knows to ask for its library.
    run -2 "${installed[@]}" "DD_LIBDUCKDB=/nonexistent ddprobe --source $SOURCE --target duckdb:x --table orders"
    assert_contains "$output" libduckdb
}

teardown() { servers_stop; }
