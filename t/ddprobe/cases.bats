#!/usr/bin/env bats
# Every case of t/cases, on every pair of PostgreSQL, MariaDB and MySQL.

load ../lib/common
load ../lib/pairs

setup_file() {
    start_sql_engines
    cases load "$POSTGRES" "$MARIADB" ${MYSQL:+"$MYSQL"}
}

@test "the cases hold from PostgreSQL to PostgreSQL" {
    cases run "$POSTGRES" "$POSTGRES"
}

@test "the cases hold from PostgreSQL to MariaDB" {
    cases run "$POSTGRES" "$MARIADB" 1/7
}

@test "the cases hold from PostgreSQL to MySQL" {
    need_tool mysql
    cases run "$POSTGRES" "$MYSQL" 2/7
}

@test "the cases hold from MariaDB to PostgreSQL, as records and as command lines" {
    cases run "$MARIADB" "$POSTGRES"
    cases commands "$MARIADB" "$POSTGRES" 1/11
}

@test "the cases hold from MariaDB to MariaDB" {
    cases run "$MARIADB" "$MARIADB" 2/7
}

@test "the cases hold from MariaDB to MySQL" {
    need_tool mysql
    cases run "$MARIADB" "$MYSQL" 3/7
}

@test "the cases hold from MySQL to PostgreSQL" {
    need_tool mysql
    cases run "$MYSQL" "$POSTGRES" 2/7
}

@test "the cases hold from MySQL to MariaDB" {
    need_tool mysql
    cases run "$MYSQL" "$MARIADB" 3/7
}

@test "the cases hold from MySQL to MySQL" {
    need_tool mysql
    cases run "$MYSQL" "$MYSQL" 1/7
}

@test "bytes that a charset leaves unassigned equal only the same bytes" {
    for server in maria ${MYSQL:+my}; do
        db=$(new_database "$server")
        sql "$server" "$db" "CREATE TABLE t (id int PRIMARY KEY, v varchar(9) CHARSET sjis,
                thai varchar(9) CHARSET tis620, big varchar(9) CHARSET big5, wide varchar(9) CHARSET utf16); CREATE TABLE u LIKE t;
            INSERT INTO t (id, v) VALUES (1, _sjis x'8740'), (2, _sjis x'8740'), (3, _sjis x'8740'), (4, 'あ?');
            INSERT INTO u (id, v) VALUES (1, _sjis x'8740'), (2, _sjis x'8741'), (3, '?'), (4, 'あ?');
            ALTER TABLE u MODIFY wide varchar(9) CHARSET utf8mb4;
            INSERT INTO t VALUES (5, '', x'DB', '', ''), (6, '', '', x'A15A', ''), (7, '', x'DB', x'A15A', _utf16 x'FFFD');
            INSERT INTO u VALUES (5, '', x'DC', '', ''), (6, '', '', x'A1C3', ''), (7, '', x'DB', x'A15A', _utf16 x'FFFD')"
        for hash in server client; do
            for key in id v,id; do
                run -1 ddprobe --source "$(url "$server" "$db")" --target "$(url "$server" "$db")" --table t \
                    --target-table u --key "$key" --hash "$hash" --settle 0 --rows
                assert_equal "$(field row '.key[-1]' | sort -u | xargs)" '2 3 5 6'
            done
        done
    done
}

@test "MySQL does not read a table once for each bucket when its statistics call it empty" {
    need_tool mysql
    local rows='WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150) SELECT a.i * 150 + b.i, 1 FROM n a, n b'
    db=$(new_database my)
    sql my "$db" "CREATE TABLE t (id int PRIMARY KEY, v int) STATS_AUTO_RECALC = 0; CREATE TABLE u LIKE t;
        INSERT INTO t $rows; INSERT INTO u $rows; ANALYZE TABLE u; FLUSH TABLES t"
    reads() { sql my '' "SHOW GLOBAL STATUS LIKE 'Handler_read%'" | awk '{ sum += $2 } END { print sum }'; }
    before=$(reads)
    run -0 ddprobe --source "$(url my "$db")" --target "$(url my "$db")" --table t --target-table u
    (($(reads) - before < 8 * 150 * 150))
}

@test "an invisible column that the role cannot read is an error" {
    for server in maria ${MYSQL:+my}; do
        db=$(new_database "$server")
        sql "$server" "$db" "CREATE TABLE t (id int PRIMARY KEY, v int INVISIBLE, KEY (v), UNIQUE (v, id), CHECK (v > 0));
            INSERT INTO t (id, v) VALUES (1, 1);
            CREATE TABLE u (id int PRIMARY KEY, v int); INSERT INTO u VALUES (1, 2); CREATE VIEW w AS SELECT id FROM t;
            CREATE USER $db; GRANT SELECT (id) ON t TO $db; GRANT SELECT ON w TO $db"
        probe=(ddprobe --source "$(url "$server" "$db" "$db")" --target "$(url "$server" "$db")" --target-table u --settle 0)
        run -2 "${probe[@]}" --table t
        assert_contains "$output" 'grant SELECT on the whole table'
        sql "$server" "$db" "GRANT SHOW VIEW ON $db.* TO $db" # MySQL then shows the table's definition
        run -2 "${probe[@]}" --table t
        assert_contains "$output" 'grant SELECT on the whole table'
        run -0 "${probe[@]}" --table t --columns id
        run -0 "${probe[@]}" --table w
        sql "$server" "$db" "GRANT SELECT ON t TO $db"
        run -1 "${probe[@]}" --table t
    done
}
