#!/usr/bin/env bats
# bats file_tags=slow
# The shared cases and the property test, through Debian's drivers for PostgreSQL, MariaDB and SQLite.

load ../lib/common
load ../lib/pairs
load ../lib/odbc

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
    POSTGRES=$(engine_for pg)
    DRIVERS="odbc:pg/$(new_database pg) odbc:maria/$(new_database maria) odbc:$BATS_FILE_TMPDIR/cases.db"
    export POSTGRES DRIVERS
    # shellcheck disable=SC2086 # a list
    cases load "$POSTGRES" $DRIVERS
}

# both_ways N: the cases, from the Nth driver to PostgreSQL and back.
both_ways() {
    local drivers
    read -ra drivers <<<"$DRIVERS"
    cases run "${drivers[$1]}" "$POSTGRES" 1/5
    cases run "$POSTGRES" "${drivers[$1]}" 2/5
}

@test "the cases hold through PostgreSQL's driver" { both_ways 0; }
@test "the cases hold through MariaDB's driver" { both_ways 1; }
@test "the cases hold through SQLite's driver" { both_ways 2; }

@test "the rows reported are the rows damaged, and the digest alone agrees" {
    property tables "${DD_TRIALS:-4}" "${DRIVERS// /,}" "$POSTGRES,${DRIVERS// /,}"
}
