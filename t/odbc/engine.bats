#!/usr/bin/env bats
# What is peculiar to odbc: its connection strings, its catalog, and what real drivers would lose.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/odbc

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    DB=$(new_database pg)
    sql maria '' "CREATE DATABASE $DB"
    NATIVE=$(url pg "$DB") PG=$(odbc_url pg "$DB") MARIA=$(odbc_url maria "$DB") LITE=$(sqlite_url "$PWD/é.db")
}

teardown() { refute_contains "${output:-}${stderr:-}" canary; }

pg() { sql pg "$DB" "$1"; }
maria() { sql maria "$DB" "$1"; }
lite() { sqlite_sql é.db "$1"; }
everywhere() { pg "$1" && maria "${1//\"/\`}" && lite "$1"; }

# probe URL [OPTION]...: its table t against PostgreSQL's u.
probe() { ddprobe --source "$1" --target "$NATIVE" --table t --target-table u "${@:2}"; }
rows() { field row '"\(.diff) \(.key | join(","))"' | sort | paste -sd ' '; }
simple_tables() {
    everywhere "CREATE TABLE t (id int PRIMARY KEY, v varchar(20)); INSERT INTO t VALUES (1, 'canary'), (2, 'b');"
    pg 'CREATE TABLE u AS TABLE t'
}

# sleepers SERVER: the ids of the sessions that are in a sleep.
sleepers() {
    if [[ $1 == pg ]]; then
        pg "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    else
        maria "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'"
    fi
}
is_sleeping() { [[ $(sleepers "$1") ]]; }
is_awake() { ! is_sleeping "$1"; }

# start_slow SERVER: a comparison whose second row takes a minute.
start_slow() {
    local slow='sleep(60 * (id - 1)) = 0'
    [[ $1 != pg ]] || slow="pg_sleep(60 * (id - 1))::text = ''"
    ddprobe --source "$(odbc_url "$1" "$DB")" --target "$NATIVE" --table t --target-table u \
        --source-where "$slow" >out 2>&1 3>&- &
    wait_until 30 is_sleeping "$1"
}

@test "a data source works by name, in a URL and in a config, and the result says what is not promised" {
    simple_tables
    maria "CREATE USER $DB IDENTIFIED BY 'canary;é'; GRANT SELECT ON $DB.* TO $DB"
    export ODBCINI=$PWD/odbc.ini
    printf '%s\n' '[erp]' 'Driver=MariaDB Unicode' Server=127.0.0.1 "Port=$(server_port maria)" "Database=$DB" >odbc.ini
    run -0 probe "odbc:DSN=erp;UID=$DB;PWD={canary;é}"
    assert_equal "$(field result '[.source_connection, .hash]')" "[\"odbc:DSN=erp;UID=$DB\",\"client\"]"
    assert_contains "$(field result .notes)" 'ODBC cannot promise a read-only session'
    run -0 probe "odbc://$DB:canary;é@erp"
    cat >audit.yml <<END
connections:
  source: {driver: odbc, dsn: erp, user: $DB, password: 'canary;é'}
  target: {driver: odbc, dsn: '${PG#odbc:};PWD=canary'}
comparisons:
  - {name: t, source_table: t, target_table: u, primary_key: id}
END
    run -0 ddrun -C audit.yml
}

@test "a login that fails names the cause, and never the password" {
    while IFS='|' read -r status url words; do
        run "-$status" --separate-stderr probe "$url"
        assert_contains "$stderr" "$words"
        refute_contains "$output$stderr" canary
    done <<END
2|odbc:DSN=absent;PWD=canary|odbcinst -q -s
2|odbc:DRIVER=Absent;PWD=canary|odbcinst -q -d
2|$MARIA;PWD=canary|Access denied
2|$(odbc_url pg "$DB" 'me PWD=canary')|does not exist
2|$(sqlite_url "$PWD/absent.db")|connect failed
3|$MARIA;PWD=x;canary|put a value that holds ; in braces
3|odbc:|no data source is named
3|odbc://erp/shop|'dbname' is not an ODBC connection setting
END
    [[ ! -e absent.db ]]
}

@test "names, keys and filters that are not ASCII survive the C locale" {
    everywhere "CREATE TABLE \"café\" (\"clé\" varchar(9) PRIMARY KEY, v int);
        INSERT INTO \"café\" VALUES ('é', 1), ('😀', 1), ('ж''?', 1), ('x', 1);"
    pg "CREATE TABLE u AS SELECT \"clé\", 1 + (\"clé\" <> 'x')::int AS v FROM \"café\""
    for url in "$PG" "${PG/Unicode/ANSI}" "$MARIA" "$LITE"; do
        run -1 ddprobe --source "$url" --target "$NATIVE" --table café --target-table u --rows --recheck 0s
        assert_equal "$(rows)" "changed é changed ж'? changed 😀"
        # unixODBC narrows a statement's own text for an ANSI driver, and spoils what is past U+FFFF.
        [[ $url == *ANSI* || $url == "$LITE" ]] && key=é || key=😀
        run -1 ddprobe --source "$url" --target "$NATIVE" --table café --target-table u --rows --where "clé = '$key'"
        assert_equal "$(rows)" "changed $key"
    done
}

@test "long values arrive whole, at every length near a buffer's end" {
    lengths='0 1 2046 2047 2048 4094 4095 4096 4097 8191 8192 100000'
    for length in $lengths; do
        text=$(printf '%*s' "$length" '' | tr ' ' x)
        values+=("($length, '$text😀')")
    done
    insert="INSERT INTO t VALUES $(IFS=, && echo "${values[*]}");"
    pg "CREATE TABLE t (id int PRIMARY KEY, v text); $insert CREATE TABLE u AS TABLE t"
    maria "CREATE TABLE t (id int PRIMARY KEY, v longtext); $insert"
    lite "CREATE TABLE t (id int PRIMARY KEY, v varchar(5)); $insert"
    for url in "$PG" "$MARIA" "$LITE"; do run -0 probe "$url" --strict; done
    pg "UPDATE u SET v = replace(v, '😀', '😁')"
    for url in "$PG" "$MARIA" "$LITE"; do
        run -1 probe "$url" --rows
        assert_equal "$(field result .rows.changed)" "$(wc -w <<<"$lengths")"
    done
}

@test "a value longer than its driver says is read again, in any row of any block" {
    pg "CREATE TABLE t (id int PRIMARY KEY, v varchar);
        INSERT INTO t SELECT i, repeat('x', CASE WHEN i % 509 = 0 THEN 9000 ELSE 3 END) || i FROM generate_series(1, 5000) AS i;
        CREATE TABLE u AS TABLE t; UPDATE u SET v = v || '.' WHERE id = 4072"
    for url in "$PG" "$PG;UseDeclareFetch=0" "$PG;Fetch=7"; do
        run -1 probe "$url" --rows
        assert_equal "$(rows)" 'changed 4072'
    done
}

@test "what PostgreSQL's driver would fold together stays apart" {
    pg "CREATE TABLE t (id int PRIMARY KEY, d date, s timestamp, z timestamptz, n numeric, b bool);
        INSERT INTO t VALUES (1, '0044-03-15 BC', 'infinity', '1900-01-01Z', 1e-30, true),
            (2, '12345-01-01', '12345-01-01', '0044-03-15 10:00Z BC', 'NaN', false);
        CREATE TABLE u AS TABLE t"
    run -0 probe "$PG" --strict
    pg "UPDATE u SET d = '0044-03-15', s = '9999-12-31 23:59:59', z = '1900-01-01 05:41:16Z', n = 0 WHERE id = 1"
    run -1 probe "$PG" --rows
    assert_equal "$(field row '[.key, .columns]')" '[["1"],["d","s","z","n"]]'
}

@test "what SQLite's driver would fold together stays apart, whatever a column holds" {
    lite "CREATE TABLE t (id int PRIMARY KEY, f real, n decimal(20, 4), v text, i int);
        INSERT INTO t VALUES (1, 0.30000000000000004, 12345678901234.5678, 'a' || char(0) || 'b', 'word'),
            (2, 'word', 0.00001, 'X''41''', 1.5), (3, 1.0 / 3, 0.00001, 'X''41''', 9007199254740993);"
    pg "CREATE TABLE u (id int, f float8, n numeric, v text, i bigint);
        INSERT INTO u VALUES (1, 0.3, 12345678901234.6, 'a', 0), (2, 0, 0.00001, 'A', 1),
            (3, 1.0::float8 / 3, 0.00001, 'X''41''', 9007199254740993)"
    run -1 probe "$LITE" --rows
    assert_equal "$(field row '[.key, .columns]' | sort | xargs)" '[[1],[f,n,v,i]] [[2],[f,v,i]]'
}

@test "nor do SQLite's generated columns, stray values and marks in words go unseen" {
    local name=éééééééééééééééééééééééé.db
    # both_hold TYPE VALUE VALUE: the two tables differ in that.
    both_hold() {
        sqlite_sql "$name" "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u; CREATE TABLE t (id int PRIMARY KEY, v $1);
            CREATE TABLE u (id int PRIMARY KEY, v $1); INSERT INTO t VALUES (1, $2), (2, $2); INSERT INTO u VALUES (1, $2), (2, $3)"
        run -1 lite_probe --rows
        assert_equal "$(rows)" 'changed 2'
    }
    lite_probe() { ddprobe --source "$(sqlite_url "$name")" --target "$(sqlite_url "$name")" --table t --target-table u "$@"; }
    both_hold boolean 0.1 0.10000000000000002
    for type in int real boolean; do both_hold "$type" "'a' || char(0) || 'b'" "'a' || char(0) || 'c'"; done

    sqlite_sql "$name" 'UPDATE u SET v = 1; UPDATE t SET v = 1; ALTER TABLE t ADD g int AS (id); ALTER TABLE u ADD g int AS (id * id)'
    run -1 lite_probe --rows
    assert_equal "$(field row '[.key, .columns]')" '[["2"],["g"]]'
    sqlite_sql "$name" "ALTER TABLE u ADD _fivetran_active boolean; UPDATE u SET _fivetran_active = iif(id = 1, 1, 'false')"
    run -1 lite_probe --rows --exclude g
    assert_equal "$(rows)" 'missing 2'
}

@test "a session is put in UTC, whatever zone the driver is given" {
    maria "CREATE TABLE t (id int PRIMARY KEY, v timestamp, w datetime); INSERT INTO t VALUES (1, '2026-01-01', '2026-01-01 09:00')"
    pg "CREATE TABLE u (id int PRIMARY KEY, v timestamptz, w timestamptz); INSERT INTO u VALUES (1, '2026-01-01', '2026-01-01')"
    east="$MARIA;INITSTMT={SET time_zone = '+09:00'}"
    run -0 probe "$east" --source-zone +09:00
    refute_contains "$output" 'cannot set the session to UTC'
    run -0 probe "$east" --exclude w --timestamp v --from 2026-01-01 --to 2026-01-01T01:00
    assert_equal "$(field result '.results[1].source')" 1
    pg "UPDATE u SET v = '2026-01-01 09:00'"
    run -1 probe "$east" --exclude w --settle 0
}

@test "a row that row-level security hides is an error" {
    pg "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); CREATE TABLE u AS SELECT 1 AS id;
        CREATE ROLE r$DB LOGIN; GRANT SELECT ON t TO r$DB;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 1)"
    run -2 probe "$(odbc_url pg "$DB" "r$DB")"
    assert_contains "$output" 'row-level security'
}

@test "a text equals its copy in a CHAR also when another row differs" {
    lite "CREATE TABLE t (id int PRIMARY KEY, v varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b');"
    pg "CREATE TABLE u (id int PRIMARY KEY, v char(4)); INSERT INTO u VALUES (1, 'a'), (2, 'c')"
    run -1 probe "$LITE" --rows --settle 0
    assert_equal "$(rows)" 'changed 2'
}

@test "a number is exact, whatever type its driver gives it" {
    pg "CREATE TABLE t (id int PRIMARY KEY, v numeric); INSERT INTO t VALUES (1, 9007199254740993), (2, 0.10000000000000000001);
        CREATE TABLE u AS TABLE t; UPDATE u SET v = 9007199254740992 WHERE id = 1"
    for type in 8 12; do
        run -1 ddprobe --source "$PG;NumericAs=$type" --target "$PG;NumericAs=$type" --table t --target-table u --rows --settle 0
        assert_equal "$(rows)" 'changed 1'
    done
}

@test "a type is not taken for a number, a boolean or JSON by the start of its name" {
    pg "CREATE DOMAIN decision AS text; CREATE TYPE boolish AS ENUM ('t', 'true'); CREATE TYPE json_kind AS ENUM ('1.0', '1');
        CREATE TABLE t (id int PRIMARY KEY, n decision, b boolish, j json_kind); CREATE TABLE u (LIKE t);
        INSERT INTO t VALUES (1, '01', 't', '1.0'); INSERT INTO u VALUES (1, '1', 'true', '1')"
    run -1 ddprobe --source "$PG" --target "$PG" --table t --target-table u --rows --settle 0
    assert_equal "$(field row .columns)" '["n","b","j"]'
}

@test "bytes that a MariaDB charset leaves unassigned equal only the same bytes" {
    maria "CREATE TABLE t (id int PRIMARY KEY, v varchar(9) CHARSET sjis, w text CHARSET tis620); CREATE TABLE u LIKE t;
        INSERT INTO t VALUES (1, _sjis x'8740', _tis620 x'DB'), (2, _sjis x'8740', _tis620 x'DB'), (3, 'あ?', 'ก?');
        INSERT INTO u VALUES (1, _sjis x'8740', _tis620 x'DB'), (2, '?', _tis620 x'DC'), (3, 'あ?', 'ก?')"
    run -1 ddprobe --source "$MARIA" --target "$MARIA" --table t --target-table u --rows --settle 0
    assert_equal "$(field row '[.key, .columns]')" '[["2"],["v","w"]]'
}

@test "a driver whose lengths have 32 bits is refused with the reason" {
    cat >short.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
typedef short get_data(void *, unsigned short, short, void *, long, long *);
short SQLGetData(void *statement, unsigned short column, short type, void *value, long size, int *length)
{
    long whole = 0;
    short outcome = ((get_data *)dlsym(RTLD_NEXT, "SQLGetData"))(statement, column, type, value, size, &whole);
    *length = (int)whole;
    return outcome;
}
END
    driver=(/usr/lib/*/odbc/libsqlite3odbc.so)
    cc -shared -fPIC -o short.so short.c -Wl,--no-as-needed,-rpath,"${driver[0]%/*}" "${driver[0]}" -ldl
    lite 'CREATE TABLE t (id int)'
    run -3 probe "odbc:DRIVER=$PWD/short.so;Database=$PWD/é.db"
    assert_contains "$output" 'lengths of 32 bits'
}

@test "the catalog is asked for exactly the table named" {
    everywhere 'CREATE TABLE a_b (k int, j int, v int, PRIMARY KEY (j, k)); CREATE TABLE axb (other int);
        INSERT INTO a_b VALUES (1, 2, 3); CREATE VIEW w AS SELECT * FROM a_b;'
    pg 'CREATE TABLE u AS SELECT 1 AS k, 2 AS j, 4 AS v; CREATE SCHEMA s; CREATE TABLE s.a_b (other int)'
    for place in "$PG|A_B" "$PG|public.a_b" "$MARIA|a_b" "$MARIA|$DB.a_b" "$LITE|A_B"; do
        run -1 ddprobe --source "${place%|*}" --target "$NATIVE" --table "${place#*|}" --target-table u --rows
        # The other drivers list a key's columns in the table's order.
        [[ $place == "$PG"* ]] && key=2,1 || key=1,2
        assert_equal "$(rows)" "changed $key"
        run -0 ddprobe --source "${place%|*}" --target "$NATIVE" --table w
        run -2 ddprobe --source "${place%|*}" --target "$NATIVE" --table 'a%' --target-table u
        assert_contains "$output" 'does not exist'
    done
}

@test "a schema's tables are listed, and an expression is described" {
    everywhere 'CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 5);
        CREATE TABLE u (id int PRIMARY KEY, n int); INSERT INTO u VALUES (1, 6); CREATE VIEW w AS SELECT * FROM t;'
    for place in "$PG|public" "$MARIA|$DB" "$LITE|main"; do
        run -0 ddprobe --source "${place%|*}" --target "$NATIVE" --schema "${place#*|}" --target-schema public
        assert_equal "$(field result .source_table | sort | xargs)" 't u'
        run -0 probe "${place%|*}" --source-expr 'n=n + 1'
        run -1 probe "${place%|*}" --source-expr 'n=n + 2'
    done
}

@test "a column that the role cannot read is not left out" {
    simple_tables
    maria "CREATE USER $DB; GRANT SELECT (id) ON t TO $DB"
    run -2 probe "$(odbc_url maria "$DB" "$DB")"
}

@test "a filter's write is rolled back, and an error quotes no value" {
    simple_tables
    pg 'CREATE TABLE log (n int); CREATE FUNCTION write() RETURNS int LANGUAGE sql AS $$ INSERT INTO log VALUES (1) RETURNING 1 $$'
    run -0 probe "$PG" --source-where 'write() = 1'
    assert_equal "$(pg 'SELECT count(*) FROM log')" 0
    run -2 probe "$PG" --source-where 'CAST(v AS int) = 1'
    assert_contains "$output" 'SQLSTATE 22P02'
    refute_contains "$output" canary
    run -2 probe "$LITE" --source-where "json_extract('1', v) = 1"
    refute_contains "$output" canary
    run -2 probe "$MARIA" --source-where 'typo = 1'
    assert_contains "$output" "Unknown column 'typo'"
}

@test "a signal cancels the query on the server" {
    simple_tables
    for server in pg maria; do
        start_slow "$server"
        kill -TERM $!
        wait $! || (($? == 2))
        assert_contains "$(<out)" 'interrupted by SIGTERM'
        wait_until 20 is_awake "$server"
    done
}

@test "a link that is lost among the rows is an outage, even if the rows so far agree" {
    simple_tables
    pg 'DELETE FROM u WHERE id = 2'
    for server in pg maria; do
        start_slow "$server"
        if [[ $server == pg ]]; then pg "SELECT pg_terminate_backend($(sleepers pg))"; else maria "KILL $(sleepers maria)"; fi
        wait $! && fail "it passed"
        assert_equal $? 2
        grep -Eq 'connection was lost|SQLSTATE 08' out || fail "$(<out)"
    done
}

@test "no statement has a LIMIT, an ordinal or a row value, which SQL Server would refuse" {
    pg "CREATE TABLE t (a int, b text, ts timestamp, PRIMARY KEY (a, b)); CREATE INDEX ON t (ts);
        INSERT INTO t SELECT i / 2, 'é' || i, timestamp '2026-01-01' + i * interval '1 s' FROM generate_series(1, 60000) AS i;
        CREATE TABLE u AS SELECT * FROM t WHERE a % 997 > 0;
        CREATE ROLE $DB LOGIN SUPERUSER; ALTER ROLE $DB SET log_statement = 'all'"
    url=$(odbc_url pg "$DB" "$DB")
    run -1 probe "$url;UseDeclareFetch=0" --rows --checks row_count,distinct_key_count,min_key,max_key,row_checksum
    run -1 probe "$url;UseDeclareFetch=0" --rows --timestamp ts --from 2026-01-01T01:00:00.5Z --to 2026-01-02
    statements=$(grep -F 'FROM "t"' "$DD_SERVERS/pg/log")
    assert_contains "$statements" '"ts" >= $'
    run -1 grep -Ei 'limit|offset|nulls first|by [0-9]|"\) *(in|[<>=])|\b(mod|true|false)\b' <<<"$statements"
}

# Last, since MariaDB shows the signs from then on.
@test "a source that may be a replica is an error, since nothing shows its lag" {
    simple_tables
    server_new standby postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -d "$(url pg postgres)" -D "$DD_SERVERS/standby/data"
    pg_configure standby
    server_up standby
    run -0 probe "$MARIA"
    maria "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(server_port maria), MASTER_USER = 'nobody'"
    for source in "$(odbc_url standby "$DB")" "$MARIA"; do
        run -2 probe "$source"
        assert_contains "$output" 'may be a replica'
        run -0 probe "$source" --tolerate stale-source
    done
}
