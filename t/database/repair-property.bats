#!/usr/bin/env bats
# bats file_tags=slow
# Repair SQL for random tables of every type, on every pair of engines (t/lib/repair.py), and for
# random schemas with keys, triggers and counters (t/lib/repair_schemas.py).

load ../lib/common
load ../lib/pairs
load ../lib/duckdb

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
    [[ ! -d $DD_TOOLS/mysql ]] || mysql_start my
}

# The servers' engines, each with a new database.
servers() { echo "$(engine_for pg),$(engine_for maria)${DD_THOROUGH:+,$(engine_for my)}"; }
repair() { python3 -B "$DD_ROOT/t/lib/repair.py" "${DD_TRIALS:-1}" "$@"; }

@test "between the servers, the script repairs, and is safe to run twice or late" {
    repair "$(servers)" "$(servers)"
}

# schemas TRIALS SERVER: $DD_TRIALS asks for more, and then the share of refusals is shown.
schemas() {
    run -0 python3 -B "$DD_ROOT/t/lib/repair_schemas.py" "${DD_TRIALS:-$1}" pg "$2"
    [[ ! ${DD_TRIALS:-} ]] || echo "# $output" >&3
}

@test "in a random schema, it converges at once and harms nothing, on PostgreSQL" { schemas 6 pg; }
@test "on MariaDB" { schemas 3 maria; }
@test "and on MySQL" {
    need_tool mysql
    schemas 2 my
}

@test "on MySQL, a default of any spelling is held against a unique index" {
    need_tool mysql
    db=$(new_database my)
    sql my "$db" 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)'
    while read -r inserted own; do
        sql my "$db" "DROP TABLE IF EXISTS u; CREATE TABLE u (id int PRIMARY KEY, own $own, UNIQUE (own))"
        run --separate-stderr ddprobe --source "$(url my "$db")" --target "$(url my "$db")" \
            --table t --target-table u --settle 0 --repair-sql
        sql my "$db" "$output"
        assert_equal "$own: $status $(sql my "$db" 'SELECT COUNT(*) FROM u')" "$own: $((3 - inserted)) $inserted"
    done <<'END'
1 varchar(9) DEFAULT 'it''s \\'
1 varchar(9) CHARSET latin1 DEFAULT 'NULL'
1 enum('a', 'b') NOT NULL DEFAULT 'b'
1 decimal(5,2) DEFAULT -1.5
1 bit(3) DEFAULT 5 CHECK (own = 5)
1 binary(4) DEFAULT 'ab' CHECK (length(own) = 4)
1 binary(4) DEFAULT '' CHECK (length(own) = 4)
1 varbinary(9) DEFAULT 'ab'
1 varbinary(9) DEFAULT ''
1 date DEFAULT '2020-01-01'
1 time DEFAULT '10:00'
1 datetime DEFAULT CURRENT_TIMESTAMP
1 varchar(9) DEFAULT (concat('a', 'b'))
2 varchar(9) DEFAULT (concat('a', id))
2 binary(16) DEFAULT (uuid_to_bin(uuid()))
2 int DEFAULT NULL
END
}

@test "on MySQL, the script stops if nobody could see whether there are triggers" {
    need_tool mysql
    db=$(new_database my)
    sql my "$db" "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u LIKE t; INSERT INTO t VALUES (1);
        CREATE USER writer; GRANT SELECT, INSERT ON $db.* TO writer"
    run -1 --separate-stderr ddprobe --source "$(url my "$db")" --target "$(url my "$db" writer)" \
        --table t --target-table u --settle 0 --repair-sql
    script=$output
    apply() { mariadb --no-defaults -S "$DD_SERVERS/my/socket" -u writer "$db" <<<"$script"; }
    run -1 apply
    assert_contains "$output" 'only the TRIGGER privilege shows whether u has triggers'
    sql my "$db" 'GRANT TRIGGER ON u TO writer'
    run -0 apply
    assert_contains "$output" '1 rows repaired'
}

@test "the script repairs to and from DuckDB" {
    needs_duckdb
    repair "$(servers),duckdb:$BATS_TEST_TMPDIR/source" "duckdb:$BATS_TEST_TMPDIR/target"
    repair "duckdb:$BATS_TEST_TMPDIR/source" "$(servers)"
}
