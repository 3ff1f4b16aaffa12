#!/usr/bin/env bats
# ddprobe must not hurt the source, leak a value, or trust a server that it should not.

load ../lib/common
load ../lib/orders
load ../lib/pairs

setup_file() {
    start_sql_servers
    sql pg '' "CREATE ROLE reader LOGIN"
    sql maria '' "CREATE USER reader IDENTIFIED BY 'canary-secret'; DELETE FROM mysql.global_priv WHERE user = '';
                  FLUSH PRIVILEGES"
}

# on SERVER: equal tables t and u, seen by the superuser.
on() {
    server=$1 db=$(new_database "$1")
    SOURCE=$(url "$1" "$db") TARGET=$(url "$1" "$db")
    sql "$1" "$db" "CREATE TABLE t (id int PRIMARY KEY, note varchar(40));
        INSERT INTO t VALUES (1, 'private-value'), (2, 'b'); CREATE TABLE u AS SELECT * FROM t"
}

# A filter that takes this many seconds a row.
slow() { if [[ $server == pg ]]; then echo "pg_sleep($1) IS NOT NULL"; else echo "SLEEP($1 + id - id) = 0"; fi; }

sleepers() {
    if [[ $server == pg ]]; then
        sql pg '' "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'ddprobe' AND wait_event = 'PgSleep'"
    else
        sql "$server" '' "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE INFO LIKE '/* ddprobe */%SLEEP%'"
    fi
}
sleepers_are() { [[ $(sleepers) == "$1" ]]; }

@test "a role with SELECT alone is enough" {
    on pg
    SOURCE=$(url pg "$db" reader)
    run -2 probe
    assert_contains "$(field result .reason)" 'permission denied for table t'
    sql pg "$db" "GRANT SELECT ON t TO reader"
    run -0 probe
    on maria
    sql maria "$db" "GRANT SELECT ON t TO reader"
    SOURCE=$(url maria "$db" reader:canary-secret)
    run -0 probe
}

@test "a small window reads few rows of a MySQL source, whatever its indexes' types and order" {
    need_tool mysql
    reads() { sql "$server" '' "SHOW GLOBAL STATUS LIKE 'Handler_read%'" | awk '{ sum += $2 } END { print sum }'; }
    for server in maria my; do
        for shape in 'id int PRIMARY KEY, ts datetime, KEY (ts)' 'id varchar(9), ts timestamp NULL, KEY (ts)' \
            'id varchar(9), ts datetime, KEY (ts DESC)'; do
            db=$(new_database "$server")
            SOURCE=$(url "$server" "$db") TARGET=$(url "$server" "$db")
            sql "$server" "$db" "CREATE TABLE t ($shape);
                INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)
                SELECT a.i * 200 + b.i, '2026-01-01' + INTERVAL a.i * 200 + b.i MINUTE FROM n a, n b;
                ANALYZE TABLE t; CREATE VIEW u AS SELECT * FROM t" >/dev/null
            before=$(reads)
            run -0 probe --key id --timestamp ts --from 2026-01-10 --to '2026-01-10 01:00'
            (($(reads) - before < 10000)) || fail "$server, $shape: $(($(reads) - before)) reads"
        done
    done
}

@test "a column that the role cannot read is an error, not left out" {
    on maria
    sql maria "$db" "GRANT SELECT (id) ON t TO reader; UPDATE u SET note = 'x'"
    SOURCE=$(url maria "$db" reader:canary-secret)
    run -2 probe
    run -0 probe --columns id
    on pg
    sql pg "$db" "GRANT SELECT (id) ON t TO reader; UPDATE u SET note = 'x'"
    SOURCE=$(url pg "$db" reader)
    run -2 probe
}

@test "a filter that tries to write is refused, even for a superuser" {
    on pg
    sql pg "$db" "CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM u RETURNING true'"
    run -2 probe --where 'wipe()'
    assert_contains "$(field result .reason)" 'read-only transaction'
    run -2 probe --where "set_config('transaction_read_only', 'off', true) > '' AND wipe()"
    run -3 probe --where 'true); COMMIT; DELETE FROM u; SELECT (1'
    assert_equal "$(sql pg "$db" 'SELECT count(*) FROM u')" 2

    on maria
    printf '%s\n' 'DELIMITER $$' 'CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM w; RETURN 1; END$$' |
        sql maria "$db"
    sql maria "$db" "CREATE TABLE w AS SELECT * FROM t"
    run -2 probe --where 'wipe()'
    assert_contains "$(field result .reason)" 'READ ONLY'
    assert_equal "$(sql maria "$db" 'SELECT COUNT(*) FROM w')" 2
}

@test "rows hidden by row-level security are an error" {
    on pg
    sql pg "$db" "GRANT SELECT ON t, u TO reader; DELETE FROM u; ALTER TABLE t ENABLE ROW LEVEL SECURITY"
    SOURCE=$(url pg "$db" reader)
    run -2 probe
    assert_contains "$(field result .reason)" 'row-level security'
}

@test "a server's error never brings a row's value along" {
    on pg
    run -2 probe --where 'note::int > 0'
    assert_contains "$output" 22P02
    refute_contains "$output" private-value
    on maria
    run -2 probe --where "EXTRACTVALUE('<a/>', CONCAT('~', note)) = 1"
    refute_contains "$output" private-value
}

@test "a timeout is an ERROR on every engine, and leaves nothing running" {
    need_tool mysql
    for each in pg maria my; do
        on "$each"
        run -0 probe # a server's first reading of its catalog is slow
        run -2 probe --timeout 2s --where "$(slow 60)"
        assert_equal "$(field result '[.results[].status]')" '["PASS","ERROR","ERROR"]'
        assert_contains "$(field result .reason)" timeout
        wait_until 30 sleepers_are 0
    done
}

@test "both sides run at once, and a signal cancels both on the server" {
    need_tool mysql
    for each in pg maria my; do
        on "$each"
        ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u --where "$(slow 60)" \
            >"$BATS_TEST_TMPDIR/out" 3>&- &
        wait_until 30 sleepers_are 2
        refute_contains "$(tr '\0' ' ' <"/proc/$!/cmdline")" "$SOURCE"
        kill -TERM $!
        wait $! || status=$?
        assert_equal "$status $(jq -c '[.status, .interrupted]' "$BATS_TEST_TMPDIR/out")" '2 ["ERROR",true]'
        wait_until 30 sleepers_are 0
    done
}

@test "when its reader goes away, it cancels and leaves" {
    on pg
    { probe --where "$(slow 60)" || echo $? >"$BATS_TEST_TMPDIR/status"; } | wait_until 30 sleepers_are 2
    assert_equal "$(<"$BATS_TEST_TMPDIR/status")" 2
    wait_until 30 sleepers_are 0
}

@test "a mismatch whose search fails is an ERROR, not a verdict" {
    on pg
    sql pg "$db" "DELETE FROM u WHERE id = 2"
    run -2 probe --where "CASE WHEN current_query() ~ 'I[N] [(]2' THEN 1 / (id - id) = 1 ELSE true END"
    assert_equal "$(field result '[.results[].status]')" '["PASS","ERROR","ERROR"]'
}

# redefine FUNCTION: the start of SQL that replaces a built-in function in this database.
redefine() { echo "ALTER FUNCTION pg_catalog.$1 RENAME TO former_${1%%(*}; CREATE FUNCTION pg_catalog.$1"; }

@test "a server that hashes differently costs only the columns that need the rule" {
    on pg
    sql pg "$db" "ALTER TABLE t ADD f float8 DEFAULT 1; CREATE TABLE other AS TABLE t; UPDATE other SET f = 2 WHERE id = 2;
        $(redefine 'float8send(float8)') RETURNS bytea LANGUAGE sql AS 'SELECT pg_catalog.int8send(1)'"
    other=(ddprobe --source "$SOURCE" --target "$SOURCE" --table t --target-table other)
    run -2 "${other[@]}" --hash server
    assert_contains "$(field result .reason)" 'column f cannot be hashed, as the known-answer test for float failed'
    assert_equal "$(field result '[.results[].status]')" '["PASS","PASS","ERROR"]'
    run -0 "${other[@]}" --hash server --exclude f
    run -1 "${other[@]}" --rows
    assert_equal "$(field row '[.key, .columns]') $(field result .hash)" '[["2"],["f"]] client'
    assert_contains "$(field result .notes)" 'the known-answer test for float failed'
}

@test "one that miscounts digits cannot pass a long integer as the float nearest to it" {
    on pg
    sql pg "$db" "ALTER TABLE t ADD n bigint DEFAULT 9007199254740993; ALTER TABLE u ADD n float8 DEFAULT 9007199254740992;
        $(redefine 'btrim(text, text)') RETURNS text LANGUAGE sql AS 'SELECT 1::text'"
    run -1 probe --settle 0
    assert_equal "$(field result .hash)" client
}

@test "two PostgreSQL servers whose native hashes differ fall back to SHA-256" {
    on pg
    run -0 probe --explain
    assert_contains "$output" hashtextextended
    first=$SOURCE
    on pg
    sql pg "$db" "$(redefine 'hashtextextended(text, bigint)') RETURNS bigint LANGUAGE sql AS 'SELECT 7'"
    SOURCE=$first
    run -0 probe --strict
    run -0 probe --explain
    assert_contains "$output" sha256
}

@test "a row past max_allowed_packet is an ERROR, never dropped" {
    need_tool mysql
    for each in maria my; do
        on "$each"
        sql "$each" "$db" "ALTER TABLE t ADD a longblob, ADD b longtext; ALTER TABLE u ADD a longblob, ADD b longtext;
            UPDATE t SET a = REPEAT('x', 600000), b = REPEAT('x', 600000) WHERE id = 1;
            UPDATE u SET a = REPEAT('y', 600000), b = REPEAT('y', 600000) WHERE id = 1;
            SET GLOBAL max_allowed_packet = 1048576"
        run probe
        sql "$each" '' "SET GLOBAL max_allowed_packet = DEFAULT"
        assert_equal "$status" 2
        assert_contains "$(field result .reason)" max_allowed_packet
    done
}

@test "MySQL warnings too many to list are an ERROR, since a harmful one could be among them" {
    on maria
    sql maria "$db" "INSERT INTO t SELECT seq, 'x' FROM seq_3_to_70000; INSERT INTO u SELECT * FROM t WHERE id > 2"
    run -0 probe --where 'id > 3 OR note = 0'
    run -2 probe --where 'note = 0'
    assert_contains "$(field result .reason)" 'too many warnings'
}

@test "a libpq dsn connects, and its password is never repeated" {
    on pg
    audit() {
        printf 'connections: {source: &db {driver: postgres, dsn: "%s"}, target: *db}
comparisons: [{source_table: t, target_table: u}]\n' "$1" >"$BATS_TEST_TMPDIR/one.yml"
        ddrun -C "$BATS_TEST_TMPDIR/one.yml" 2>&1
    }
    place="host=127.0.0.1 port=$(server_port pg) dbname=$db"
    sql pg "$db" 'DELETE FROM u WHERE id = 2'
    run -1 audit "$place user=postgres password=canary-secret"
    assert_contains "$output" '1 missing'
    run -2 audit "$place user=canary-secret password=canary-secret"
    refute_contains "$output" canary
    run -3 audit "$place password=two canary"
    assert_contains "$output" 'neither a URL nor keyword=value pairs'
    refute_contains "$output" canary
}

@test "MySQL's own types compare by value, whatever the server's defaults" {
    need_tool mysql
    on my
    sql my "$db" "CREATE USER sha2 IDENTIFIED WITH caching_sha2_password BY 'canary-secret'; GRANT SELECT ON *.* TO sha2;
        DROP TABLE t; CREATE TABLE t (id int(5) zerofill PRIMARY KEY, e enum('z', 'a'), s set('x', 'y'), y year,
            b bit(9), c char(4), w varchar(5) CHARSET utf16, f double(7,2));
        INSERT INTO t VALUES (7, 'a', 'x,y', 2026, 300, 'ab', 'é', 0.1), (8, 'z', '', 2026, 1, '', '', 0);
        SET GLOBAL sql_mode = 'ANSI,PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES', GLOBAL sql_select_limit = 1"
    SOURCE=$(url my "$db" sha2:canary-secret)
    copy=$(new_database pg) && TARGET=$(url pg "$copy")
    sql pg "$copy" "CREATE TABLE u (id int, e text, s text, y int, b int, c text, w text, f float8);
        INSERT INTO u VALUES (7, 'a', 'x,y', 2026, 300, 'ab', 'é', 0.1), (8, 'z', '', 2026, 2, '', '', 0)"
    run probe --rows --key id,e,w
    sql my '' "SET GLOBAL sql_mode = DEFAULT, GLOBAL sql_select_limit = DEFAULT"
    assert_equal "$(differences) $(field row .columns)" 'changed 8/z/ ["b"]'
}

@test "a MySQL view whose column mixes types keeps every digit" {
    need_tool mysql
    for each in my maria; do
        on "$each"
        sql "$each" "$db" "CREATE TABLE b (id int, i int, d decimal(5,1), day date, s datetime, f datetime(3));
            INSERT INTO b VALUES (1, 100, NULL, '2026-01-10', '2026-01-10 10:00:10', NULL);
            DROP TABLE t; CREATE VIEW t AS SELECT id, IF(d IS NULL, i, d) AS n, IF(f IS NULL, s, f) AS fine,
                IF(f IS NULL, day, s) AS coarse FROM b"
        copy=$(new_database pg) && TARGET=$(url pg "$copy")
        sql pg "$copy" "CREATE TABLE u AS SELECT 1 AS id, 100::numeric(10,2) AS n,
            timestamp '2026-01-10 10:00:10' AS fine, timestamp '2026-01-10' AS coarse"
        run -0 probe --strict
        sql pg "$copy" "UPDATE u SET n = 1"
        run -1 probe
    done
}

@test "passwords may come from ~/.my.cnf, and a mistyped setting is refused" {
    on maria
    sql maria "$db" "GRANT SELECT ON t TO reader; GRANT SELECT ON u TO reader"
    printf '[client]\npassword=canary-secret\ndefault-character-set=latin1\n' >"$BATS_TEST_TMPDIR/.my.cnf"
    SOURCE=$(url maria "$db" reader) TARGET=$(url maria "$db" reader)
    HOME=$BATS_TEST_TMPDIR run -0 probe
    HOME=/nonexistent run -2 probe
    for query in ssl-mode=REQUIRED sslmode=yes port=x; do
        HOME=$BATS_TEST_TMPDIR SOURCE="$SOURCE?$query" run -3 probe
    done
}

@test "a charset in ~/.my.cnf does not change how keys are escaped" {
    on maria
    printf '[client]\ndefault-character-set=gbk\n' >"$BATS_TEST_TMPDIR/.my.cnf"
    sql maria "$db" "INSERT INTO t VALUES (3, CONCAT('€', CHAR(92 USING utf8mb4), 'n'));
                     SET GLOBAL session_track_system_variables = ''"
    HOME=$BATS_TEST_TMPDIR run probe --rows --key note
    sql maria '' "SET GLOBAL session_track_system_variables = DEFAULT"
    assert_equal "$(differences) $(field result .rows.fetched)" 'missing €\n 4'
}

# Ends the links to $db once both have looked their suspects up, and are waiting to recheck.
cut_waiting_links() {
    local kills
    kills=$(sql maria '' "SELECT CONCAT('KILL ', ID, ';') FROM information_schema.PROCESSLIST
        WHERE DB = '$db' AND COMMAND = 'Sleep' AND TIME_MS > 500")
    [[ $kills == *KILL*KILL* ]] || return 1
    sql maria '' "$kills" || true # ddprobe may close the second link itself, on losing the first
}

@test "a lost MySQL link is never restored without its settings, whatever ~/.my.cnf says" {
    on maria
    printf '[client]\nreconnect=1\n' >"$BATS_TEST_TMPDIR/.my.cnf"
    # These two are equal in the server's own time zone.
    sql maria "$db" "ALTER TABLE t ADD ts timestamp NULL DEFAULT '2026-01-01 10:00:00';
                     ALTER TABLE u ADD ts datetime DEFAULT '2026-01-01 06:30:00'"
    wait_until 30 cut_waiting_links 3>&- &
    HOME=$BATS_TEST_TMPDIR run -2 probe --recheck 2s --recheck-rounds 5
    wait "$!"
}
