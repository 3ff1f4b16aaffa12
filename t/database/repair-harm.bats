#!/usr/bin/env bats
# What a repair must never do, under the target's own client with no special flags.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/duckdb

setup_file() {
    servers_init
    pg_start pg wal_level=logical
    mariadb_start maria
    sql pg '' 'CREATE ROLE writer LOGIN; CREATE ROLE owner LOGIN'
    sql maria '' 'CREATE USER reader@localhost; GRANT SELECT ON *.* TO reader@localhost'
}

# The source is the schema s. The target is the schema t, or else a database of MariaDB.
setup() {
    db=$(new_database pg) target=pg script=$BATS_TEST_TMPDIR/repair.sql
    SOURCE=$(url pg "$db") TARGET=$SOURCE
    sql pg "$db" 'CREATE SCHEMA s; CREATE SCHEMA t AUTHORIZATION owner; GRANT USAGE ON SCHEMA t TO writer;
        ALTER DEFAULT PRIVILEGES FOR ROLE owner GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO writer'
}

into_mariadb() {
    target=maria TARGET=$(url maria "$db")
    sql maria '' "CREATE DATABASE $db"
}

source_sql() { sql pg "$db" "SET search_path = s; $1"; }
target_sql() {
    [[ $target != pg ]] || set -- "SET search_path = t; SET ROLE owner; $1"
    sql "$target" "$db" "$1"
}
both() { source_sql "$1" && target_sql "$1"; }
rows() { target_sql "SELECT * FROM $1 ORDER BY 1" | tr '\t' '|' | paste -sd' '; }

# write STATUS TABLE...: leaves the script in $output and in $script.
write() {
    local table options=() schema=
    [[ $target != pg ]] || schema=t.
    for table in "${@:2}"; do
        options+=(--table "s.$table" --target-table "$schema$table")
    done
    run "-$1" --separate-stderr ddprobe --source "$SOURCE" --target "$TARGET" --settle 0 --repair-sql "${options[@]}"
    echo "$output" >"$script"
}

# client [USER] [OPTION]...
client() {
    if [[ $target == pg ]]; then
        "$(pg_bin)/psql" "$(url pg "$db" "${1:-writer}")" "${@:2}"
    else
        mariadb --no-defaults -S "$DD_SERVERS/maria/socket" -u "${1:-root}" "${@:2}" "$db"
    fi
}
apply() { client "$@" <"$script"; }

shop() {
    both "CREATE TABLE customers (id int PRIMARY KEY, name text);
        CREATE TABLE orders (id int PRIMARY KEY, customer int, FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
        CREATE TABLE items (id int PRIMARY KEY, o int, FOREIGN KEY (o) REFERENCES orders (id) ON DELETE CASCADE);
        INSERT INTO customers VALUES (1, 'a'), (2, 'a'); INSERT INTO orders VALUES (10, 2); INSERT INTO items VALUES (100, 10)"
    source_sql 'UPDATE orders SET customer = 1; DELETE FROM customers WHERE id = 2'
}

@test "a merged customer goes only after its orders have moved, and that takes no privilege" {
    shop
    write 2 customers
    assert_contains "$output" 'NOT REPAIRED: extra "2": rows of t.orders would still refer to it'
    refute_contains "$output" DELETE
    write 1 customers items orders
    run -0 apply
    assert_contains "$output" '2 rows repaired, 0 skipped because the target had moved on'
    assert_equal "$(rows customers) $(rows orders) $(rows items)" '1|a 10|1 100|10'
}

@test "a script that is late spares a new child, says so, and stops at a new foreign key" {
    for into in : into_mariadb; do
        $into
        source_sql 'DROP TABLE IF EXISTS items, orders, customers'
        shop
        write 1 customers orders
        target_sql 'INSERT INTO orders VALUES (11, 2)'
        run -0 apply
        assert_contains "$output" '1 rows repaired, 1 skipped'
        assert_equal "$(rows customers) $(rows orders)" '1|a 2|a 10|1 11|2'

        target_sql 'DELETE FROM orders WHERE id = 11;
            CREATE TABLE notes (id int, c int, FOREIGN KEY (c) REFERENCES customers (id) ON DELETE CASCADE);
            INSERT INTO notes VALUES (1, 2)'
        run ! apply
        assert_contains "$output" 'nothing was repaired'
        assert_equal "$(rows notes)" '1|2'
    done
}

@test "a child that another client is adding at that moment is not deleted either" {
    shop
    write 1 customers orders
    mkfifo "$BATS_TEST_TMPDIR/pipe"
    sql pg "$db" <"$BATS_TEST_TMPDIR/pipe" 3>&- &
    other=$!
    exec 5>"$BATS_TEST_TMPDIR/pipe"
    echo 'BEGIN; INSERT INTO t.orders VALUES (11, 2);' >&5
    someone() { [[ $(sql pg "$db" "SELECT 1 FROM pg_stat_activity WHERE datname = '$db' AND $1") ]]; }
    wait_until 30 someone "state = 'idle in transaction' AND query LIKE 'INSERT%'"
    apply 3>&- 5>&- &
    repairing=$!
    wait_until 30 someone "wait_event_type = 'Lock'"
    echo 'COMMIT;' >&5
    exec 5>&-
    wait "$other"
    wait "$repairing" || (($? == 3))
    assert_contains "$(rows orders)" '11|2'
}

@test "a key that only changed its case is updated, and two that the target calls one are refused" {
    into_mariadb
    both "CREATE TABLE users (name varchar(9) PRIMARY KEY, n int);
        CREATE TABLE posts (id int PRIMARY KEY, name varchar(9))"
    source_sql "INSERT INTO users VALUES ('Bob', 1), ('x', 1), ('X', 2); INSERT INTO posts VALUES (1, 'bob')"
    target_sql "ALTER TABLE posts ADD FOREIGN KEY (name) REFERENCES users (name) ON DELETE CASCADE ON UPDATE CASCADE;
        ALTER TABLE users ADD own int, ADD touched datetime DEFAULT '2020-01-01' ON UPDATE now();
        INSERT INTO users (name, n, own) VALUES ('bob', 1, 7); INSERT INTO posts VALUES (1, 'bob')"
    write 2 users posts
    assert_contains "$output" 'another row keeps its value in the unique index PRIMARY'
    run -0 apply
    assert_contains "$output" '2 rows repaired, 0 skipped'
    assert_equal "$(rows "users WHERE name = 'bob'") $(rows posts)" 'Bob|1|7|2020-01-01 00:00:00 1|bob'
}

@test "without a key, a changed row keeps the target's own columns, and none goes before its successor" {
    source_sql "CREATE TABLE a (x int, y text); INSERT INTO a VALUES (1, 'new'), (2, 'new'), (3, 'new')"
    target_sql "CREATE TABLE a (x int, y text, _loaded_at int NOT NULL);
        INSERT INTO a VALUES (1, 'old', 10), (2, 'old', 20), (3, 'old', 30)"
    write 1 a
    apply
    apply
    assert_equal "$(rows a)" '1|new|10 2|new|20 3|new|30'
    source_sql "UPDATE a SET x = 4, y = 'other' WHERE x = 3"
    write 2 a
    assert_contains "$output" 'the target requires column _loaded_at'
    apply
    assert_equal "$(rows a)" '1|new|10 2|new|20 3|new|30'
}

@test "without a key, a row that arrived with its JSON reformatted is not inserted again" {
    source_sql "CREATE TABLE a (x int, j jsonb); INSERT INTO a VALUES (1, '{\"a\": 1, \"b\": 2}'), (1, '[]'), (2, '[]')"
    target_sql 'CREATE TABLE a (x int, j text)'
    write 1 a
    target_sql "INSERT INTO a VALUES (1, '{\"b\":2,\"a\":1.0}')"
    run -0 apply
    assert_contains "$output" '1 rows repaired, 2 skipped'
    write 1 a
    apply
    write 0 a
}

@test "the owner holds off triggers and rules, and leaves them as they were" {
    both 'CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE balance (id int, n int); INSERT INTO balance VALUES (1, 5)'
    source_sql 'INSERT INTO a VALUES (1, 5), (2, 2)'
    target_sql "INSERT INTO a VALUES (2, 0);
        CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE t.balance SET n = n + 5; NEW.n = 9; RETURN NEW; END';
        CREATE TRIGGER always AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION meddle(); ALTER TABLE a ENABLE ALWAYS TRIGGER always;
        CREATE TRIGGER never AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION meddle(); ALTER TABLE a DISABLE TRIGGER never;
        CREATE TRIGGER plain BEFORE UPDATE ON a FOR EACH ROW EXECUTE FUNCTION meddle();
        CREATE RULE also AS ON UPDATE TO a DO ALSO DELETE FROM balance"
    write 1 a balance
    run -3 apply writer
    assert_contains "$output" 'must be owner'
    assert_equal "$(rows a)" '2|0'
    apply owner
    assert_equal "$(rows a) $(rows balance)" '1|5 2|2 1|5'
    assert_equal "$(target_sql "SELECT string_agg(tgenabled::text, '' ORDER BY tgname) FROM pg_trigger;
        SELECT ev_enabled FROM pg_rewrite WHERE rulename = 'also'" | paste -sd' ')" 'ADO O'
}

@test "MariaDB's triggers, seen or not, and a table that cannot roll back, stop the repair" {
    into_mariadb
    both 'CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY, n int)'
    source_sql 'INSERT INTO a VALUES (1, 1), (2, 2); INSERT INTO b VALUES (1, 1)'
    target_sql 'INSERT INTO a VALUES (2, 0); ALTER TABLE b ENGINE MyISAM;
        CREATE TRIGGER meddle BEFORE INSERT ON a FOR EACH ROW SET NEW.n = 9'
    TARGET=$(url maria "$db" reader) write 1 a
    run ! apply
    assert_contains "$output" 'nothing was repaired: a trigger on a cannot be held off'
    run apply root --force
    assert_equal "$(rows a)" '2|0'

    write 2 a b
    assert_contains "$output" 'NOT REPAIRED: missing "1": the trigger meddle cannot be held off'
    assert_contains "$output" 'the engine MyISAM cannot undo a write'
    apply
    assert_equal "$(rows a)$(rows b)" '2|2'
}

@test "one statement that fails undoes all the others, even if the client goes on" {
    for into in : into_mariadb; do
        $into
        source_sql 'DROP TABLE IF EXISTS a, b'
        both 'CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY, n int)'
        source_sql 'INSERT INTO a VALUES (1, 1); INSERT INTO b VALUES (1, 1)'
        target_sql 'INSERT INTO b VALUES (2, 2)'
        write 1 a b
        target_sql 'ALTER TABLE a ADD CHECK (n > 1)'
        run ! apply
        run client '' "$([[ $target == pg ]] && echo "--command=\\i $script" || echo "--execute=source $script")"
        assert_equal "$(rows a)$(rows b)" '2|2'
    done
}

@test "what the target's columns and checks would not take is refused, and so are its children" {
    source_sql "CREATE TABLE a (id int PRIMARY KEY, s text, n bigint, d numeric, e text); CREATE TABLE b (id int PRIMARY KEY, a int);
        INSERT INTO a VALUES (1, 'ééé', 32767, 99.9, 'x'), (2, 'four', 0, 0, 'x'), (3, '', 32768, 0, 'x'), (4, '', 0, 100, 'x'),
            (5, '', 0, 0, 'y'), (6, '', -1, 0, 'x'), (7, 'abc ', 0, 0, 'x');
        INSERT INTO b VALUES (1, 1), (2, 2)"
    target_sql "CREATE TYPE label AS ENUM ('x')"
    for enum in label "enum('x')"; do
        [[ $enum == label ]] || into_mariadb
        target_sql "CREATE TABLE a (id int PRIMARY KEY, s varchar(3), n smallint CHECK (n >= 0), d decimal(3, 1), e $enum);
            CREATE TABLE b (id int PRIMARY KEY, a int, FOREIGN KEY (a) REFERENCES a (id))"
        write 2 b a
        assert_contains "$stderr" '7 of 9 differences cannot be repaired'
        assert_contains "$output" 'would have no parent for it'
        run -0 apply
        assert_contains "$output" '2 rows repaired, 0 skipped'
        assert_equal "$(rows a) $(rows b)" '1|ééé|32767|99.9|x 1|1'
    done
}

@test "a cycle needs the table's owner only if its keys cannot wait for the commit" {
    source_sql 'CREATE TABLE a (id int PRIMARY KEY, other int); INSERT INTO a VALUES (1, 2), (2, 1), (3, 3), (4, 3)'
    target_sql 'CREATE TABLE a (id int PRIMARY KEY, other int NOT NULL CONSTRAINT k REFERENCES a DEFERRABLE)'
    write 1 a
    apply writer
    write 0 a
    target_sql 'TRUNCATE a; ALTER TABLE a ALTER CONSTRAINT k NOT DEFERRABLE'
    write 1 a
    run -3 apply writer
    apply owner
    write 0 a
    run ! target_sql 'INSERT INTO a VALUES (5, 6)'
}

@test "a row is repaired in the table that holds it, and not in one that it inherits from" {
    both 'CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (a)'
    source_sql 'INSERT INTO a VALUES (1, 1), (3, 3); INSERT INTO heir VALUES (2, 2)'
    target_sql 'INSERT INTO heir VALUES (3, 3)'
    write 2 a
    assert_contains "$output" 'NOT REPAIRED: heir inherits from it, and must be repaired in the same run'
    write 1 a heir
    apply
    assert_equal "$(rows 'ONLY a'); $(rows heir)" '1|1 3|3; 2|2'
}

@test "a counter moves past the rows that are written, in its own steps, and never back" {
    source_sql 'CREATE TABLE a (id int PRIMARY KEY, odd int, down int); INSERT INTO a VALUES (7, 8, -5)'
    target_sql 'CREATE SEQUENCE odd INCREMENT 2; CREATE SEQUENCE down INCREMENT -1;
        CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            odd int DEFAULT nextval('"'odd'"'), down int DEFAULT nextval('"'down'"'))'
    TARGET=$(url pg "$db" writer) write 1 a
    for _ in 1 2; do
        apply owner
        target_sql 'INSERT INTO a DEFAULT VALUES'
    done
    assert_equal "$(rows a)" '7|8|-5 8|9|-6 9|11|-7'
}

@test "so does a sequence that fills a decimal, and one of MariaDB's" {
    source_sql 'CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (7)'
    for sequence in "'q'" q; do
        [[ $sequence != q ]] || into_mariadb
        target_sql "CREATE SEQUENCE q; CREATE TABLE a (id numeric(19) PRIMARY KEY DEFAULT nextval($sequence))"
        write 1 a
        apply "$([[ $target != pg ]] || echo owner)"
        assert_equal "$(target_sql "SELECT nextval($sequence)")" 8
    done
}

@test "a column that only the target computes is swapped in order, and cascades to no other row" {
    source_sql "CREATE TABLE a (id int PRIMARY KEY, v varchar(9)); INSERT INTO a VALUES (1, 'B'), (2, 'A'), (3, 'New')"
    for into in : into_mariadb; do
        $into
        target_sql "CREATE TABLE a (id int PRIMARY KEY, v varchar(9), l varchar(9) GENERATED ALWAYS AS (lower(v)) STORED UNIQUE);
            CREATE TABLE b (l varchar(9), FOREIGN KEY (l) REFERENCES a (l) ON UPDATE CASCADE);
            INSERT INTO a (id, v) VALUES (1, 'A'), (2, 'B'), (3, 'Old'); INSERT INTO b VALUES ('old')"
        write 2 a
        assert_contains "$output" 'NOT REPAIRED: changed "3": rows of'
        apply "$([[ $target != pg ]] || echo owner)"
        assert_equal "$(rows a) $(rows b)" '1|B|b 2|A|a 3|Old|old old'
    done
}

@test "rows trade places under an exclusion constraint, and a lone one is simply updated" {
    both 'CREATE TABLE a (id int PRIMARY KEY, during int4range, EXCLUDE USING gist (during WITH &&))'
    source_sql "INSERT INTO a VALUES (1, '[1,3)'), (2, '[3,5)'), (3, '[5,7)')"
    target_sql "INSERT INTO a VALUES (1, '[4,6)'), (2, '[1,2)'), (4, '[2,4)')"
    write 1 a
    run -0 apply
    assert_contains "$output" '4 rows repaired, 0 skipped'
    source_sql "UPDATE a SET during = '[0,3)' WHERE id = 1"
    write 1 a
    refute_contains "$output" DELETE
    apply
    write 0 a
}

@test "a row that an exclusion constraint would turn down is refused, and its neighbour is not" {
    source_sql "CREATE TABLE a (id int PRIMARY KEY, room int, during int4range);
        INSERT INTO a VALUES (1, 1, '[1,5)'), (2, 1, '[4,6)'), (3, 1, '[6,8)'), (4, 1, '[7,9)'), (5, 0, '[1,9)'),
            (6, 1, '[0,2)'), (7, 1, '[10,13)'), (8, 1, '[20,21)'), (9, 1, '[21,22)')"
    for deferral in '' 'DEFERRABLE INITIALLY DEFERRED'; do
        target_sql "DROP TABLE IF EXISTS a; CREATE TABLE a (id int PRIMARY KEY, room int, during int4range,
                CONSTRAINT apart EXCLUDE USING gist (during WITH &&) WHERE (room > 0) $deferral);
            INSERT INTO a VALUES (1, 1, '[1,5)'), (6, 1, '[30,31)'), (7, 1, '[10,12)'), (99, 1, '[20,25)')"
        write 2 a
        assert_equal "$(grep -oP 'NOT REPAIRED: \K\w+ "\d"(?=.*apart)' "$script" | sed 's/"[34]"/"3 or 4"/' | sort | xargs)" \
            'changed 6 missing 2 missing 3 or 4'
        run -0 apply
        assert_contains "$output" '6 rows repaired, 0 skipped'
    done
}

@test "so is one that conflicts with a row which was put to the target in an earlier batch, or with its own copy" {
    source_sql "CREATE TABLE a (id int PRIMARY KEY, during int4range); CREATE TABLE b (during int4range);
        INSERT INTO a SELECT i, int4range(i % 250, i % 250 + 1) FROM generate_series(1, 500) i;
        INSERT INTO b VALUES ('[1,2)'), ('[1,2)'), ('[2,3)')"
    target_sql 'CREATE TABLE a (id int PRIMARY KEY, during int4range, EXCLUDE USING gist (during WITH &&));
        CREATE TABLE b (during int4range, EXCLUDE USING gist (during WITH &&))'
    write 2 a b
    run -0 apply
    assert_contains "$output" '251 rows repaired, 0 skipped'
}

# own_column DEFINITION STATUS ROWS: of two missing rows, so many can be inserted beside that column.
own_column() {
    target_sql "DROP TABLE IF EXISTS a; CREATE TABLE a (id int PRIMARY KEY, n int, $1)"
    write "$2" a
    assert_equal "$1: $(grep -c 'NOT REPAIRED: missing' "$script")" "$1: $((2 - $3))"
    run -0 apply
    assert_equal "$1: $(target_sql 'SELECT count(*) FROM a')" "$1: $3"
}

@test "what the target itself puts in a column of its own is held against its constraints" {
    source_sql 'CREATE TABLE a (id int PRIMARY KEY, n int); INSERT INTO a VALUES (1, 1), (2, 2)'
    for into in : into_mariadb; do
        $into
        target_sql 'CREATE TABLE parents (id int PRIMARY KEY); INSERT INTO parents VALUES (7)'
        own_column "own varchar(9) DEFAULT 'own''s' UNIQUE" 2 1
        own_column 'own int DEFAULT 7, UNIQUE (own, n)' 1 2
        own_column 'own timestamp DEFAULT current_timestamp UNIQUE' 2 1
        own_column 'own int DEFAULT 8, FOREIGN KEY (own) REFERENCES parents (id)' 2 0
        own_column 'own int DEFAULT 7, FOREIGN KEY (own) REFERENCES parents (id)' 1 2
        own_column 'own int DEFAULT 2, CHECK (n < own)' 2 1
        own_column 'own int GENERATED ALWAYS AS (n * 2) STORED, CHECK (own < 3)' 2 1
    done
    own_column 'own int DEFAULT (n * 0) UNIQUE' 2 1
    own_column 'own char(36) DEFAULT uuid() UNIQUE' 1 2

    target=pg TARGET=$SOURCE
    target_sql 'CREATE DOMAIN seven AS int DEFAULT 7'
    own_column 'own int GENERATED ALWAYS AS IDENTITY UNIQUE' 1 2
    own_column 'own seven UNIQUE' 2 1
    own_column 'own uuid DEFAULT gen_random_uuid() UNIQUE' 1 2
    own_column 'own int GENERATED ALWAYS AS (1 / (n - 1)) STORED' 2 1
    own_column 'own int NOT NULL GENERATED ALWAYS AS (nullif(n, 1)) STORED' 2 1
    own_column "own int4range DEFAULT '[1,2)', EXCLUDE USING gist (own WITH &&)" 2 1
}

@test "all the rows of a repair get one time from the clock, and a check that was never validated binds an update" {
    source_sql 'CREATE TABLE a AS SELECT generate_series(1, 300) AS id; ALTER TABLE a ADD PRIMARY KEY (id)'
    both 'CREATE TABLE b (id int PRIMARY KEY, n int, note text); INSERT INTO b VALUES (1, -1), (2, 1)'
    target_sql "CREATE TABLE a (id int PRIMARY KEY, loaded timestamptz DEFAULT now() UNIQUE);
        UPDATE b SET note = 'old'; ALTER TABLE b ADD CHECK (n > 0) NOT VALID"
    write 2 a b
    run -0 apply
    assert_contains "$output" '2 rows repaired, 0 skipped'
}

@test "a client that connects anew half way, as MariaDB's does under source, changes nothing" {
    into_mariadb
    both 'CREATE TABLE a (id int PRIMARY KEY, u int UNIQUE)'
    source_sql 'INSERT INTO a VALUES (1, 2), (2, 1), (3, 3)'
    target_sql 'INSERT INTO a VALUES (1, 1), (2, 2), (4, 4)'
    write 1 a
    run -0 client < <(sed '0,/^DELETE/s//connect;\n&/' "$script")
    assert_contains "$output" 'nothing was repaired'
    assert_equal "$(rows a)" '1|1 2|2 4|4'
}

@test "a table that is named twice is repaired once, and one in another target not at all" {
    shop
    write 1 orders customers orders
    run -0 apply
    assert_contains "$output" '2 rows repaired, 0 skipped'

    target_sql 'DELETE FROM items'
    sql maria '' "CREATE DATABASE $db; CREATE TABLE $db.items (id int PRIMARY KEY, o int)"
    record() {
        jq -nc --arg source "$SOURCE" --arg target "$1" --arg schema "$2" '{v: 1, kind: "definition", check: $schema,
            source_connection: $source, target_connection: $target, source_schema: "s", source_table: "items",
            target_schema: $schema, target_table: "items", checks: ["row_checksum"], compare_columns: "*"}'
    }
    run -2 --separate-stderr ddprobe --repair-sql --settle 0 "$(record "$TARGET" t)" "$(record "$(url maria "$db")" "$db")"
    assert_contains "$output" 'NOT REPAIRED: this table is in another target'
    assert_equal "$(grep -c ^INSERT <<<"$output")" 1
}

@test "no statement is written while a subscription may still deliver the row" {
    other=$(new_database pg)
    source_sql "CREATE TABLE a (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE a;
        SELECT pg_create_logical_replication_slot('$db', 'pgoutput')"
    sql pg "$other" "CREATE SCHEMA s; CREATE TABLE s.a (id int PRIMARY KEY);
        CREATE SUBSCRIPTION $db CONNECTION '$SOURCE' PUBLICATION p WITH (create_slot = false, copy_data = false, enabled = false)"
    source_sql 'INSERT INTO a VALUES (1)'
    run -2 --separate-stderr ddprobe --source "$SOURCE" --target "$(url pg "$other")" --table s.a --settle 0 --repair-sql
    assert_contains "$output" 'NOT REPAIRED'
    refute_contains "$output" INSERT
}

@test "nor while a MariaDB replica is stopped or behind, but it is once that has caught up" {
    mariadb_start primary server-id=7 log-bin=log
    sql maria '' "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(server_port primary), MASTER_USER = 'root',
        MASTER_LOG_FILE = '$(sql primary '' 'SHOW MASTER STATUS' | cut -f1)', MASTER_LOG_POS = 4; START SLAVE"
    sql primary '' "CREATE DATABASE $db; USE $db; CREATE TABLE a (id int PRIMARY KEY);
        SET sql_log_bin = 0; INSERT INTO a VALUES (1); SET sql_log_bin = 1; INSERT INTO a VALUES (2)"
    target=maria
    has() { [[ $(rows a 2>&1) == *$1 ]]; }
    wait_until 60 has 2
    repair() { ddprobe --source "$(url primary "$db")" --target "$(url maria "$db")" --table a --settle 0 --repair-sql; }
    for hindrance in '' 'CHANGE MASTER TO MASTER_DELAY = 3600; START SLAVE'; do
        sql maria '' "STOP SLAVE; $hindrance"
        sql primary "$db" 'INSERT INTO a SELECT max(id) + 1 FROM a'
        run -2 repair
        assert_contains "$output" "NOT REPAIRED: the target's replication"
        refute_contains "$output" INSERT
    done
    sql maria '' 'STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 0; START SLAVE'
    wait_until 60 has 4
    run -1 --separate-stderr repair
    sql maria '' 'STOP SLAVE; RESET SLAVE ALL'
    client <<<"$output"
    assert_equal "$(rows a)" '1 2 3 4'
}

@test "in DuckDB too, values are swapped, a sequence is advanced, and a failure undoes everything" {
    needs_duckdb
    file=$BATS_TEST_TMPDIR/copy.duckdb target=duckdb TARGET=duckdb:$BATS_TEST_TMPDIR/copy.duckdb
    source_sql 'CREATE TABLE a (id int PRIMARY KEY, u int); INSERT INTO a VALUES (1, 2), (2, 1), (9, 9);
        CREATE TABLE b (id int PRIMARY KEY, a int); INSERT INTO b VALUES (1, 9)'
    duckdb-sql "$file" <<<"CREATE SEQUENCE n START 3; CREATE TABLE b (id int PRIMARY KEY, a int CHECK (a > 0));
        CREATE TABLE a (id int PRIMARY KEY DEFAULT nextval('n'), u int UNIQUE, own text); INSERT INTO a VALUES (1, 1, 'x'), (2, 2, 'y')"
    write 1 b a
    run ! duckdb-sql "$file" < <(sed 's/^\(  SELECT 1,\) 9/\1 0/' "$script")
    cp "$script" "$script.first"
    write 1 b a
    cmp "$script" "$script.first"
    duckdb-sql "$file" <"$script"
    write 0 a b
    duckdb-sql "$file" <<<"SELECT error('wrong') WHERE nextval('n') <= 9 OR (SELECT own FROM a WHERE id = 1) IS DISTINCT FROM 'x'"
}

@test "a table of 1,500 columns is repaired" {
    columns=$(printf ', c%d smallint' {1..1499})
    both "CREATE TABLE a (id int PRIMARY KEY $columns)"
    source_sql 'INSERT INTO a (id, c1499) VALUES (1, 1), (2, 2)'
    target_sql 'INSERT INTO a (id, c1499) VALUES (2, 0), (3, 3)'
    write 1 a
    apply
    write 0 a
}

# DD_REPAIR_ROWS=100000 is the size that the manual speaks of.
@test "a long chain of rows, each of which needs the next, is put in order within 64 MiB" {
    count=${DD_REPAIR_ROWS:-2000}
    both 'CREATE TABLE a (id int PRIMARY KEY, next int REFERENCES a, name text UNIQUE)'
    source_sql "INSERT INTO a SELECT i, nullif(i, $count) + 1, 'name ' || i FROM generate_series(1, $count) AS i"
    run -1 python3 -c 'import resource, subprocess, sys
status = subprocess.call(sys.argv[2:], stdout=open(sys.argv[1], "w"))
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
sys.exit(status)' "$script" ddprobe --source "$SOURCE" --target "$TARGET" --table s.a --target-table t.a --settle 0 --repair-sql
    [[ $DD_BUILD == */asan ]] || ((output <= 64)) # the sanitizers keep memory of their own
    run -0 apply
    assert_contains "$output" "$count rows repaired, 0 skipped"
}
