#!/usr/bin/env bats
# The check of structure, and whole databases: no false finding, and no missed one.
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; SQL has $ and ` of its own

load ../lib/common
load ../lib/relay

setup_file() {
    servers_init
    pg_start pg
    mariadb_start maria log-bin=log log-bin-trust-function-creators
    sql pg '' 'CREATE DATABASE rich; CREATE DATABASE restored'
    sql pg rich <"$BATS_TEST_DIRNAME/rich-postgres.sql" >/dev/null
    "$(pg_bin)/pg_dump" "$(url pg rich)" | sql pg restored >/dev/null
    sql maria '' 'CREATE DATABASE rich'
    sql maria rich <"$BATS_TEST_DIRNAME/rich-mysql.sql"
    sql maria rich 'CREATE SEQUENCE tickets; DO nextval(tickets)'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    copy=copy$BATS_TEST_NUMBER
}

copy_postgres() {
    sql pg '' "CREATE DATABASE $copy TEMPLATE restored"
    SOURCE=$(url pg rich) TARGET=$(url pg "$copy")
}

copy_mariadb() {
    sql maria '' "CREATE DATABASE $copy"
    mariadb-dump --no-defaults -u root -S "$DD_SERVERS/maria/socket" --routines --events rich | sql maria "$copy" >/dev/null
    SOURCE=$(url maria rich) TARGET=$(url maria "$copy")
}

compare() { ddprobe --source "$SOURCE" --target "$TARGET" --settle 0 "$@"; }
found() { field finding '[.source_table // "-", .type, .change, .columns[]? // .name // empty] | join(" ")' | LC_ALL=C sort; }
verdict() { field summary '"\(.status) rows \(.rows_status), structure \(.structure_status)"'; }

# reader ENGINE GRANT...: makes the role that reads the source.
reader() {
    if [[ $1 == pg ]]; then
        sql pg rich "CREATE ROLE $copy LOGIN; $(printf "GRANT %s TO $copy;" "${@:2}")"
    else
        sql maria '' "CREATE USER $copy@localhost; $(printf "GRANT %s TO $copy@localhost;" "${@:2}")"
    fi
    SOURCE=$(url "$1" rich "$copy")
}

@test "a pg_dump copy of a whole database has no finding, and what was not compared is named" {
    copy_postgres
    run -0 compare
    assert_equal "$(found)" ''
    assert_equal "$(field result .check | LC_ALL=C sort | paste -sd,)" \
        'audit.notes,large objects,public.animals,public.dogs,public.events,public.orders,public.people,public.totals'
    assert_equal "$(field summary '[.foreign_tables, .unpopulated_views, .partial]')" '[["public.remote"],["public.someday"],null]'
    ddalert --report page.md <<<"$output"
    assert_equal "$(head -n 1 page.md)" '# All 8 tables are equal'
    assert_contains "$(<page.md)" $'- Foreign tables: public.remote\n'
    assert_contains "$(<page.md)" 'Bodies of views, routines and triggers; grants'

    run -0 compare --schema audit --format text
    assert_contains "$output" $'Schemas that were not asked for: public\n  Large objects, which belong to no schema'
    run -0 compare --schema audit --schema public --only 'audit.*,dogs'
    assert_equal "$(field result .check | LC_ALL=C sort | xargs)" 'audit.notes public.dogs'
}

@test "nor has a copy in a later release of PostgreSQL" {
    [[ -x $DD_TOOLS/postgres/bin/initdb || ${CI:-} == true ]] || skip 'needs a later PostgreSQL; see t/deps'
    later=$DD_TOOLS/postgres
    as_server_user test -x "$later/bin/initdb" || { cp -a "$later" "$DD_SERVERS/release" && later=$DD_SERVERS/release; }
    DD_PG_BIN=$later/bin DD_TEST_CACHE='' pg_start later
    "$later/bin/pg_dump" "$(url pg rich)" | "$later/bin/psql" -Xq -v ON_ERROR_STOP=1 "$(url later postgres)" >/dev/null
    SOURCE=$(url pg rich) TARGET=$(url later postgres)
    run -0 compare
    assert_equal "$(found)$(verdict)" 'PASS rows PASS, structure PASS'
    sql later '' 'ALTER TABLE orders ALTER person DROP NOT NULL; ALTER TABLE orders ADD NOT NULL person NOT VALID'
    run -1 compare
    assert_equal "$(found)" 'orders not_null changed person'
}

@test "each thing that only PostgreSQL has is found when it is lost" {
    copy_postgres
    sql pg "$copy" "DROP INDEX people_lower_idx, people_profile_idx, events_new_person;
        CREATE UNIQUE INDEX ON people (lower(email)) WHERE kind = 'user'; CREATE INDEX ON people USING gin (profile);
        ALTER TABLE people ALTER initial DROP EXPRESSION, ALTER seen SET DEFAULT now(), DROP CONSTRAINT people_age_check,
            ADD CHECK (age BETWEEN 0 AND 150 AND (age <> 13 OR age IS NULL)), ALTER CONSTRAINT people_boss_fkey NOT DEFERRABLE;
        ALTER TABLE orders DROP CONSTRAINT orders_person_during_excl, DROP CONSTRAINT orders_person_fkey,
            ADD FOREIGN KEY (person) REFERENCES people ON DELETE CASCADE NOT VALID;
        ALTER DOMAIN positive DROP CONSTRAINT positive_check; ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
        ALTER TABLE people DISABLE TRIGGER touch; ALTER TABLE audit.notes DISABLE TRIGGER ALL;
        DROP FUNCTION twice(mood); DROP PROCEDURE audit.tidy; DROP VIEW admins; DROP SEQUENCE wheel; DROP EXTENSION btree_gist"
    run -1 compare
    assert_equal "$(found)" '- extension missing btree_gist
- routine missing tidy
- routine missing twice
- sequence missing wheel
- trigger missing admins.add
- view missing admins
events index missing person
notes foreign_key changed event at
orders check missing price
orders exclusion missing person during
orders foreign_key changed person
people check changed age
people default changed seen
people foreign_key changed boss
people generated missing initial
people index changed profile
people labels changed feeling
people labels changed history
people trigger changed touch
people unique_key changed email'
    assert_equal "$(verdict)" 'FAIL rows PASS, structure FAIL'
    run -1 ddalert --report page.md <<<"$output"
    assert_equal "$output" 'ddalert: page.md: The rows match, but the target has lost structure'
}

@test "what logical replication leaves behind is found: counters, large objects and materialized views" {
    copy_postgres
    sql pg "$copy" "SELECT setval('people_id_seq', 2, false), setval('animals_id_seq', 1), setval('invoice_numbers', 1001),
            setval('countdown', -1), setval('never_used', 900), lo_unlink(70002), lo_put(70003, 1099999, 'y');
        REFRESH MATERIALIZED VIEW totals WITH NO DATA" >/dev/null
    run -1 compare --rows
    assert_equal "$(found)" '- sequence behind invoice_numbers
animals counter behind id
dogs counter behind id
orders counter behind ticket
people counter behind id'
    assert_equal "$(field row '[.check, .diff, .key[0]] | join(" ")' | sort)" $'large objects changed 70003\nlarge objects missing 70002'
    assert_contains "$(field result 'select(.check == "public.totals") | .status + .reason')" 'FAILthe target'\''s materialized view is not populated'
    refute_contains "$(field finding .)" 1001

    run -1 compare --format text --only people
    assert_contains "$output" 'FAIL  public.people  2 rows; structure lost
        lost: the counter of id is behind the values in the column, so inserts will be given numbers that are taken'
    assert_equal "$(tail -n 2 <<<"$output")" $'Rows:      the same in the table\nStructure: 1 thing lost'

    run -2 --separate-stderr compare --repair-sql
    assert_contains "$stderr" 'materialized view is not populated'
    refute_contains "$(grep -v '^--' <<<"$output")" largeobject
    sql pg "$copy" "$output" >/dev/null
    run -0 compare --skip 'large objects,totals'
    sql pg "$copy" "INSERT INTO dogs (name) VALUES ('Spot'); INSERT INTO people DEFAULT VALUES"
    assert_equal "$(sql pg "$copy" 'SELECT max(id) FROM dogs UNION ALL SELECT max(id) FROM people')" $'3\n3'
}

# twins BOTH TARGET: two small databases, of which the second is then altered.
twins() {
    old=$(new_database pg)
    sql pg "$old" "$1" >/dev/null
    sql pg '' "CREATE DATABASE $copy TEMPLATE $old"
    sql pg "$copy" "$2" >/dev/null
    SOURCE=$(url pg "$old") TARGET=$(url pg "$copy")
}

@test "a value beyond the source's own counter is no loss, and a counter that cycles can be behind" {
    twins "CREATE SEQUENCE wheel CYCLE; CREATE TABLE wheeled (id bigint DEFAULT nextval('wheel'));
        CREATE TABLE marked (id serial); INSERT INTO marked VALUES (DEFAULT), (2147483647); INSERT INTO wheeled DEFAULT VALUES" ''
    run -0 compare
    sql pg "$copy" 'ALTER SEQUENCE wheel RESTART; ALTER SEQUENCE marked_id_seq RESTART'
    run -1 compare
    assert_equal "$(found)" $'marked counter behind id\nwheeled counter behind id'
    run -1 --separate-stderr compare --repair-sql
    sql pg "$copy" "$output" >/dev/null
    assert_equal "$(sql pg "$copy" "SELECT nextval('wheel'), nextval('marked_id_seq')")" '2|2'
}

@test "what only looks the same is found, and what has grown is not" {
    twins "CREATE SCHEMA x; CREATE SCHEMA y; CREATE TABLE x.users (id int PRIMARY KEY); CREATE TABLE y.users (id int PRIMARY KEY);
        CREATE TABLE posts (id bigserial, author int REFERENCES x.users); CREATE SEQUENCE blocks INCREMENT 50;
        CREATE TABLE grown (id serial, a varbit(3), b interval(0), c char(5), d timestamp); CREATE TABLE frozen (n int);
        CREATE TYPE pair AS (a int, b bigint); CREATE TABLE texts (a text DEFAULT '1.50', b text DEFAULT 'x ');
        CREATE TABLE types (a timestamptz, b varchar(5), c interval, d bit(8), e varbit, f inet, g pair);
        CREATE TABLE parted (author int REFERENCES y.users) PARTITION BY LIST (author); CREATE TABLE part PARTITION OF parted DEFAULT;
        CREATE TRIGGER calm BEFORE UPDATE ON parted FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()" \
        "ALTER TABLE posts DROP CONSTRAINT posts_author_fkey, ADD FOREIGN KEY (author) REFERENCES y.users;
        ALTER SEQUENCE posts_id_seq AS int; ALTER SEQUENCE blocks INCREMENT 1; ALTER SEQUENCE grown_id_seq AS bigint;
        ALTER TABLE grown ALTER a TYPE varbit(4), ALTER b TYPE interval, ALTER c TYPE varchar(5), ALTER d TYPE timestamptz;
        DROP TABLE frozen; CREATE MATERIALIZED VIEW frozen AS SELECT 1 AS n WHERE false; ALTER TABLE part DISABLE TRIGGER ALL;
        ALTER TABLE texts ALTER a SET DEFAULT '1.5', ALTER b SET DEFAULT 'x'; ALTER TABLE part SET UNLOGGED;
        ALTER TYPE pair RENAME TO wide; CREATE TYPE pair AS (a int, b int);
        ALTER TABLE types ALTER a TYPE timestamp, ALTER b TYPE char(5), ALTER c TYPE interval(0), ALTER d TYPE bit(4),
            ALTER e TYPE varbit(3), ALTER f TYPE cidr, ALTER g TYPE pair USING NULL"
    run -1 compare
    assert_equal "$(found)" "- sequence changed blocks
frozen table changed frozen
parted durability missing
parted foreign_key changed author
parted trigger changed calm
posts counter changed id
posts foreign_key gained author
posts foreign_key missing author
texts default changed a
texts default changed b
$(printf 'types type changed %s\n' {a..g})"
}

@test "a schema that an extension made is compared if it holds a table of the user's" {
    twins 'CREATE EXTENSION btree_gist; CREATE SCHEMA shared; CREATE SCHEMA own; CREATE TABLE shared.mine AS SELECT 1 AS id;
        CREATE TABLE own.state (id int); ALTER EXTENSION btree_gist ADD SCHEMA shared; ALTER EXTENSION btree_gist ADD SCHEMA own;
        ALTER EXTENSION btree_gist ADD TABLE own.state; CREATE TABLE public.plain (id int)' 'DELETE FROM shared.mine'
    run -1 compare
    assert_equal "$(field result '.check + .status' | sort | xargs)" 'public.plainPASS shared.mineFAIL'
}

@test "an index that has lost a column which it included is found, and one that covers more is not" {
    twins 'CREATE TABLE t (a int, b int, c int, d int, e int); CREATE UNIQUE INDEX on_a ON t (a) INCLUDE (e);
        CREATE INDEX on_b ON t (b) INCLUDE (d, e); CREATE INDEX on_c ON t (c) INCLUDE (d, e); CREATE INDEX on_d ON t (d) INCLUDE (e)' \
        'DROP INDEX on_a, on_b, on_c, on_d; CREATE UNIQUE INDEX ON t (a);
        CREATE INDEX ON t (b) INCLUDE (d); CREATE INDEX ON t (c) INCLUDE (a, e, d); CREATE INDEX ON t (d, e)'
    run -1 compare
    assert_equal "$(found | grep -v gained)" $'t index changed b\nt unique_key changed a'
    assert_contains "$output" 'the index on_b (b) includes d in place of d, e'
}

@test "a cast that changes a meaning is found, and one that a wider column brings or a dump moves is not" {
    twins "CREATE TABLE t (a timestamp DEFAULT now(), b numeric CONSTRAINT b CHECK (b > 0), c timestamp, d numeric DEFAULT 1.5,
            e int CONSTRAINT e CHECK (e::numeric / 2 > 1), f date DEFAULT now(), g varchar(9) CHECK (g <> '' AND g IN ('x', 'y')),
            h int CHECK (h > 1.5), i varchar(9), j varchar(9), CHECK ('x' = ANY (ARRAY[i, j])));
        CREATE UNIQUE INDEX daily ON t ((c::date))" \
        'ALTER TABLE t ALTER a SET DEFAULT now()::date, DROP CONSTRAINT b, ADD CHECK (b::int > 0), ALTER d SET DEFAULT 1.5::int,
            DROP CONSTRAINT e, ADD CHECK (e / 2 > 1), ALTER f SET DEFAULT now()::date, ALTER g TYPE varchar(20), ALTER h TYPE numeric;
        DROP INDEX daily; CREATE UNIQUE INDEX ON t (c)'
    run -1 compare
    assert_equal "$(found | grep -v gained)" 't check changed b
t check changed e
t default changed a
t default changed d
t unique_key missing c'
    dumped=$(new_database pg)
    "$(pg_bin)/pg_dump" "$SOURCE" | sql pg "$dumped" >/dev/null
    TARGET=$(url pg "$dumped") run -0 compare
}

@test "within one engine a type that holds all that another did is no loss, and the way back is" {
    twins 'CREATE TABLE t (a cidr, b macaddr, c bit(4), d int4range, e daterange, f cidr[], g int8range)' \
        'DROP TABLE t; CREATE TABLE t (a inet, b macaddr8, c varbit(4), d int8range, e tsrange, f inet[], g nummultirange)'
    run -0 compare --checks structure
    run -1 ddprobe --source "$TARGET" --target "$SOURCE" --checks structure
    assert_equal "$(field finding '.columns[0]' | xargs)" 'a b c d e f g'
    sql pg "$copy" 'DROP TABLE t; CREATE TABLE t (a macaddr8, b inet, c bit(5), d tsrange, e numrange, f macaddr[], g int4multirange)'
    run -1 compare --checks structure
    assert_equal "$(field finding '.columns[0]' | xargs)" 'a b c d e f g'

    sql maria '' "CREATE DATABASE $copy; USE $copy; CREATE TABLE t (a point, b multipoint, c inet4);
        CREATE TABLE u (a geometry, b geometrycollection, c inet6)"
    SOURCE=$(url maria "$copy") TARGET=$SOURCE
    run -0 compare --checks structure --table t --target-table u
    run -1 compare --checks structure --table u --target-table t
    assert_equal "$(field finding '.columns[0]' | xargs)" 'a b c'
}

@test "a table with no columns is compared by its row count" {
    twins 'CREATE TABLE bare (); INSERT INTO bare SELECT FROM generate_series(1, 3); CREATE TABLE t (id int)' ''
    run -0 compare
    assert_equal "$(verdict) $(field summary .rows)" 'PASS rows PASS, structure PASS 3'
    sql pg "$copy" 'INSERT INTO bare DEFAULT VALUES'
    run -1 compare
    run -1 compare --table bare --checks row_checksum --rows
    assert_equal "$(field result '.results[0] | [.type, .source, .target]')" '["row_count","3","4"]'
    run -2 compare --table bare --repair-sql
    assert_contains "$output" 'NOT REPAIRED'
    sql pg "$copy" 'ALTER TABLE t DROP id'
    run ! compare --table t
    run -2 compare --table absent
    assert_contains "$output" 'does not exist'
}

@test "numbers that a MariaDB source has only wasted are no loss while its replica runs" {
    mariadb_start replica server-id=7
    sql replica '' "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(server_port maria), MASTER_USER = 'root',
        $(sql maria '' 'SHOW MASTER STATUS' | awk '{ printf "MASTER_LOG_FILE = \"%s\", MASTER_LOG_POS = %s", $1, $2 }'); START SLAVE"
    sql maria '' "CREATE DATABASE $copy; USE $copy; CREATE TABLE a (id int AUTO_INCREMENT PRIMARY KEY, at datetime);
        INSERT INTO a VALUES (); BEGIN; INSERT INTO a VALUES (); ROLLBACK"
    arrived() { [[ $(sql replica "$copy" 'SELECT id FROM a' 2>&1) == 1 ]]; }
    wait_until 60 arrived
    SOURCE=$(url maria "$copy") TARGET=$(url replica "$copy")
    run -0 compare
    assert_contains "$(field summary .not_compared)" "the target's replication"
    sql replica "$copy" 'STOP SLAVE; RESET SLAVE ALL; ALTER TABLE a MODIFY at timestamp NULL'
    run -1 compare
    assert_equal "$(found)" $'a counter behind id\na type changed at'
}

@test "a standby is given time to replay the source's sequences" {
    ticking=$(new_database pg)
    sql pg "$ticking" 'CREATE SEQUENCE tickets; CREATE TABLE a (id int)'
    server_new standby postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -h "$DD_SERVERS/pg" -p "$(server_port pg)" -U postgres -D "$DD_SERVERS/standby/data"
    pg_configure standby 'recovery_min_apply_delay = 1500'
    server_up standby
    streams() { [[ $(sql standby '' 'SELECT status FROM pg_stat_wal_receiver') == streaming ]]; }
    wait_until 30 streams
    SOURCE=$(url pg "$ticking") TARGET=$(url standby "$ticking")
    sql pg "$ticking" "CREATE TEMP TABLE forces_a_commit (); SELECT setval('tickets', 500)" >/dev/null
    run -0 ddprobe --source "$SOURCE" --target "$TARGET" --checks structure
    server_down standby
}

@test "a small table costs at most two round trips, its counter included" {
    twins "$(printf 'CREATE TABLE t%d (id serial PRIMARY KEY, n int UNIQUE CHECK (n > 0));' {10..39})
        $(printf 'INSERT INTO t%d (n) VALUES (1);' {10..39})" ''
    relay_start from pg
    relay_start to pg
    SOURCE=$(url from "$old") TARGET=$(url to "$copy")
    run -0 compare --only 't1*'
    few=("$(relay_round_trips from)" "$(relay_round_trips to)")
    run -0 compare
    # The counts now hold the first run twice, and twenty more tables.
    (($(relay_round_trips from) - 2 * few[0] <= 40 && $(relay_round_trips to) - 2 * few[1] <= 40))
}

@test "a table that is absent is lost structure, and a database does not pass against itself" {
    twins 'CREATE TABLE kept (id int); CREATE TABLE gone (id int)' 'DROP TABLE gone'
    run -1 compare --format text
    assert_equal "${lines[-1]}" 'Structure: nothing else lost; 1 table absent'
    run -1 compare
    assert_equal "$(verdict)" 'FAIL rows FAIL, structure FAIL'
    TARGET=$SOURCE
    run -3 compare --checks structure
    assert_equal "$(field result .status | xargs)" 'ERROR ERROR'
}

@test "a counter that cannot be read is an error that names the grant" {
    copy_postgres
    reader pg 'SELECT ON people'
    run -2 compare --only people
    assert_equal "$(verdict)" 'ERROR rows PASS, structure ERROR'
    assert_contains "$(field result .reason)" 'grant it SELECT ON ALL SEQUENCES IN SCHEMA public'
    run -0 compare --only people --checks row_count,row_checksum
    assert_equal "$(verdict)" 'PASS rows PASS, structure SKIPPED'
}

@test "what the target has gained is listed, and passes" {
    copy_postgres
    sql pg "$copy" 'DROP INDEX events_new_person; CREATE INDEX ON events (person, at); CREATE VIEW fresh AS SELECT 1;
        ALTER TABLE dogs ADD PRIMARY KEY (id); ALTER TABLE people ALTER email SET NOT NULL, ADD note text'
    run -0 compare
    assert_equal "$(found)" '- view gained fresh
dogs primary_key gained id
events index gained person at
people not_null gained email'
    assert_contains "$(field result .notes)" 'Columns that only the target has were not compared: note'
}

@test "structure is checked by default only for a whole schema, and not for a loader's tables" {
    copy_postgres
    sql pg "$copy" 'ALTER TABLE dogs ALTER name DROP NOT NULL; DROP VIEW admins'
    run -0 compare --table dogs
    run -1 compare --table dogs --checks structure --format text
    assert_equal "${lines[-1]}" '  lost: NOT NULL on name is missing, so NULL can be stored there'
    sql pg "$copy" 'ALTER TABLE dogs ADD _sdc_batched_at timestamp'
    run -0 compare --only dogs,admins
    assert_equal "$(verdict)" 'PASS rows PASS, structure SKIPPED'
    run -1 compare --only dogs,admins --checks row_count,structure
    assert_equal "$(found)" $'- view missing admins\ndogs not_null missing name'
}

@test "a mariadb-dump copy has no finding, and each thing that it then loses is found" {
    copy_mariadb
    run -0 compare
    assert_equal "$(found)$(verdict)" 'PASS rows PASS, structure PASS'
    sql maria "$copy" "ALTER TABLE people MODIFY seen datetime(3) DEFAULT current_timestamp(3), MODIFY profile longtext,
            MODIFY feeling enum('glad') DEFAULT 'glad', MODIFY email varchar(80) CHARACTER SET latin1,
            MODIFY \`Full Name\` varchar(40) NOT NULL DEFAULT 'its', DROP INDEX story, DROP INDEX by_name,
            ADD INDEX (\`Full Name\`(5), age DESC);
        ALTER TABLE people ALTER INDEX has_boss IGNORED; ALTER TABLE orders MODIFY line int unsigned NOT NULL DEFAULT (1 + 2);
        DROP TRIGGER stamp; DROP FUNCTION twice; DROP VIEW admins; ALTER SEQUENCE tickets RESTART"
    run -1 compare
    assert_equal "$(found)" '- routine missing twice
- sequence behind tickets
- view missing admins
orders trigger missing stamp
orders type changed line
people check missing profile
people default changed Full Name
people index changed Full Name age
people index changed boss
people index missing story
people labels changed feeling
people on_update missing seen
people type changed email'
    run -2 --separate-stderr compare --repair-sql
    assert_contains "$output" 'NOT REPAIRED: rich.orders: the trigger stamp is missing'
    sql maria "$copy" "$output" >/dev/null
    run -1 compare
    refute_contains "$(found)" behind
}

@test "an engine that does not survive a crash is a loss, unless the source had one too" {
    sql maria '' "CREATE DATABASE ${copy}a; CREATE TABLE ${copy}a.t (n int); CREATE TABLE ${copy}a.u (n int) ENGINE = MyISAM;
        CREATE DATABASE $copy; CREATE TABLE $copy.t (n int) ENGINE = MEMORY; CREATE TABLE $copy.u LIKE $copy.t"
    SOURCE=$(url maria "${copy}a") TARGET=$(url maria "$copy") run -1 compare
    assert_equal "$(found)" 't durability missing'
}

@test "a MariaDB role that may only read sees foreign keys' actions, and is told what it cannot see" {
    copy_mariadb
    reader maria 'SELECT ON rich.*'
    run -0 compare
    assert_equal "$(found)" ''
    assert_contains "$(field summary .not_compared)" 'on the source the role lacks TRIGGER ON `rich`.*'
    ddalert --report page.md <<<"$output"
    assert_equal "$(head -n 1 page.md)" '# Both tables are equal in what was compared'
    sql maria "$copy" 'ALTER TABLE people DROP FOREIGN KEY has_boss; ALTER TABLE people ADD FOREIGN KEY (boss) REFERENCES people (id)'
    run -1 compare
    assert_contains "$(field finding .message)" 'has ON DELETE NO ACTION in place of SET NULL'
}

@test "a role that may not see every table is an error that names the grant" {
    copy_mariadb
    sql maria "$copy" 'DROP TABLE orders'
    reader maria 'SELECT ON rich.people'
    run -2 --separate-stderr compare
    assert_contains "$stderr" 'grant it SELECT ON `rich`.*'
    assert_equal "$(field result .status) $(field summary '.status + .rows_status')" 'PASS ERRORERROR'
    run -2 ddalert --report page.md <<<"$output"
    assert_contains "$output" 'No verdict'
}

@test "MySQL has no finding against itself, or against MariaDB" {
    [[ -x $(mysql_bin)/mysqld || ${CI:-} == true ]] || skip 'needs MySQL; see t/deps'
    mysql_start mysql
    for database in rich "$copy"; do
        sql mysql '' "CREATE DATABASE $database"
        sql mysql "$database" <"$BATS_TEST_DIRNAME/rich-mysql.sql"
    done
    SOURCE=$(url maria rich) TARGET=$(url mysql "$copy")
    run -0 compare --checks structure --skip tickets
    assert_equal "$(found)" ''
    SOURCE=$(url mysql rich)
    run -0 compare --checks structure
    assert_equal "$(found)" ''
    sql mysql "$copy" "ALTER TABLE people ALTER CHECK sane_age NOT ENFORCED, ALTER INDEX email INVISIBLE, ALTER kind SET DEFAULT 'admin';
        ALTER TABLE people DROP CHECK known_kind, ADD CHECK (kind IN ('user', 'admin', 'odd'))"
    run -1 compare --checks structure
    assert_equal "$(found)" 'people check changed age
people check changed kind
people default changed kind
people unique_key changed email'
}

@test "one random thing is dropped or weakened in each random table, and exactly that is found" {
    for route in 'pg pg' 'maria maria' 'maria pg' 'pg maria'; do
        read -r from to <<<"$route"
        echo "DD_SEED=${DD_SEED:-1}, from $from to $to"
        python3 -I "$DD_ROOT/t/lib/structure.py" "${DD_SEED:-1}" "${DD_TRIALS:-25}" "$from" "$to"
        old=$(new_database "$from") new=$(new_database "$to")
        sql "$from" "$old" <source.sql
        sql "$to" "$new" <target.sql
        SOURCE=$(url "$from" "$old") TARGET=$(url "$to" "$new")
        run -1 compare --checks structure
        diff <(sort expected) <(field finding 'select(.status == "FAIL") | [.source_table, .type, .change, .columns[]?] | join(" ")' | sort)
    done
}
