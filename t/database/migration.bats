#!/usr/bin/env bats
# A real migration by pgloader, from MariaDB to PostgreSQL: signed off, damaged, reported and repaired.

load ../lib/common

setup_file() {
    servers_init
    pg_start pg "timezone = 'UTC'"
    mariadb_start maria default-time-zone=+00:00
    sql maria '' 'CREATE DATABASE library'
    sql maria library <"$BATS_TEST_DIRNAME/migration.sql"
    sql pg '' 'CREATE DATABASE migrated'
    TZ=UTC pgloader --root-dir "$BATS_FILE_TMPDIR" --on-error-stop "$(url maria library)" "$(url pg migrated)" \
        >"$BATS_FILE_TMPDIR/pgloader.log"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    copy=copy$BATS_TEST_NUMBER
    sql pg '' "CREATE DATABASE $copy TEMPLATE migrated"
}

compare() { ddprobe --source "$(url maria library)" --target "$(url pg "$copy")" "$@"; }

# The catalogs agree but for this: MariaDB's JSON is a text with a check, and pgloader keeps the text.
mend_structure() { sql pg "$copy" 'ALTER TABLE library.books ALTER details TYPE json USING details::json'; }

@test "what pgloader wrote has all its rows, wherever they are hashed, and has lost one check" {
    run -1 compare
    assert_equal "$(field finding '[.source_table, .type, .change, .columns]')" '["books","check","missing",["details"]]'
    assert_equal "$(field summary .rows_status)" PASS
    mend_structure
    for hash in auto client; do
        run -0 compare --hash "$hash"
        assert_equal "$(field summary '[.tables, .passed, .rows]')" '[3,3,1000]'
        assert_equal "$(field result '[.partial, .rows, .skipped_columns]' | uniq)" '[null,null,[]]'
    done
    compare --rows | ddalert --report sign-off.md
    assert_contains "$(<sign-off.md)" 'library.visits'
}

@test "damage to each kind of column is named, and the repair SQL mends it" {
    mend_structure
    sql pg "$copy" "SET search_path = library;
        UPDATE books SET features = '{maps}' WHERE id = 3; UPDATE books SET rating = 'G' WHERE id = 5;
        UPDATE books SET details = replace(details::text, '1.50', '1.51')::json WHERE id = 7;
        UPDATE books SET published = 1900, signed = NOT signed WHERE id = 9;
        UPDATE books SET cover = cover || '\\x00' WHERE id = 11; DELETE FROM books WHERE id = 15;
        UPDATE loans SET taken = taken + '1 microsecond' WHERE reader = 'reader 1';
        DELETE FROM visits WHERE ctid = '(0,1)'"
    run -1 compare --rows
    assert_equal "$(field row '[.check, .diff, .key[0], .columns[]?] | join(" ")' | sort)" "$(sort <<END
library.books changed 3 features
library.books changed 5 rating
library.books changed 7 details
library.books changed 9 published signed
library.books changed 11 cover
library.books missing 15
library.loans changed 2 taken
library.visits duplicate south
END
    )"
    run -1 ddalert --report sign-off.html <<<"$output"
    assert_contains "$(<sign-off.html)" features

    run -1 --separate-stderr compare --repair-sql
    sql pg "$copy" "$output"
    run -0 compare
}
