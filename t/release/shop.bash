# The databases that a release's fixtures were made against, and what is asked of a backend.

# Order n is stamped n * 20 - 10 minutes into 2020, so hour h holds orders 3h + 1 to 3h + 3.
shop_start() {
    local database table
    servers_init
    pg_start pg
    sql pg '' 'CREATE ROLE owner LOGIN; CREATE ROLE app LOGIN; CREATE DATABASE ledger OWNER owner;
        CREATE DATABASE shop; CREATE DATABASE dwh'
    for database in shop dwh; do
        for table in orders refunds; do
            echo "CREATE TABLE $table (id integer PRIMARY KEY, amount numeric(10,2), status text, updated_at timestamp);
                CREATE INDEX ON $table (updated_at);
                INSERT INTO $table SELECT n, n * 1.25, 'paid', timestamp '2020-01-01' + (n * 20 - 10) * interval '1 min'
                FROM generate_series(1, 30) n; ANALYZE $table;"
        done | sql pg "$database"
        sql pg "$database" "CREATE TABLE countries (id integer PRIMARY KEY, name text);
            INSERT INTO countries SELECT n, 'country ' || n FROM generate_series(1, 5) n; ANALYZE countries"
    done
    sql pg dwh 'UPDATE orders SET amount = 0 WHERE id = 11'
    PORT=$(server_port pg)
    export PORT REFUNDS_TIMEOUT=2min SHOP_PASSWORD=secret DWH_PASSWORD=secret
}

at() { echo "2020-01-01T$1:00:00Z"; }

# backend_contents COLUMNS_FILE: every row of each listed table or view, in the listed columns.
backend_contents() {
    local relation columns
    while IFS='|' read -r relation columns; do
        echo "SELECT '$relation', t::text COLLATE \"C\" FROM (SELECT $columns FROM $relation) t ORDER BY 2;"
    done <"$1" | sql pg ledger
}
