# A small shop, its replica and their project, for the demo, the manual and the installed programs.
# Needs servers.bash.

# hours_ago N: counted from the start of the hour in which the shop opened.
hours_ago() { date -u -d "@$((SHOP_OPENED - $1 * 3600))" +%FT%TZ; }

# shop_orders NUMBERS: 1,000 orders, 250 in each of the last four whole hours.
shop_orders() {
    cat <<END
CREATE TABLE orders (id integer PRIMARY KEY, customer text, amount numeric(10,2), status text,
                     updated_at timestamp);
INSERT INTO orders
SELECT n, 'customer ' || n % 97, (n * 737 % 20000) * 0.01, CASE n % 3 WHEN 0 THEN 'paid' ELSE 'shipped' END,
       timestamp '$(hours_ago 4)' + (n - 1) * interval '14400 milliseconds'
FROM generate_series(1, 1000) AS numbers(n);
END
}

# shop_connection DATABASE USER
shop_connection() { echo "host: 127.0.0.1, port: $(server_port shop), dbname: $1, user: $2"; }

shop_project() {
    mkdir "$DD_CONFIG"
    echo "backend_db: {$(shop_connection ddtools dd)}" >"$DD_CONFIG/config.yml"
    cat >"$DD_CONFIG/target_dwh.yml" <<END
id: dwh
type: target-postgres
db_conn: {$(shop_connection dwh reader)}
END
    cat >"$DD_CONFIG/tap_shop.yml" <<END
id: shop
type: tap-postgres
target: dwh
db_conn: {$(shop_connection shop reader)}
schemas:
  - source_schema: public
    target_schema: public
    tables:
      - table_name: orders
        data_diff:
          frequency: "0 * * * *"
          window_start: -1h
          checks: [schema_compatibility, row_count, row_checksum]
          key_column: id
          timestamp_column: updated_at
          compare_columns: "*"
END
}

# shop_open: a server with the databases shop, dwh and ddtools. Exports DD_CONFIG, SOURCE and TARGET.
shop_open() {
    local database
    export SHOP_OPENED=$((EPOCHSECONDS / 3600 * 3600)) DD_CONFIG=$DD_SERVERS/conf
    pg_start shop "timezone = 'UTC'"
    sql shop '' 'CREATE ROLE reader LOGIN IN ROLE pg_read_all_data; CREATE ROLE dd LOGIN;
        CREATE DATABASE shop; CREATE DATABASE dwh; CREATE DATABASE ddtools OWNER dd'
    for database in shop dwh; do
        sql shop "$database" "$(shop_orders) CREATE INDEX ON orders (updated_at);
            CREATE TABLE customers (name text PRIMARY KEY, profile jsonb, updated_at timestamp);
            INSERT INTO customers SELECT customer, json_build_object('orders', count(*)), max(updated_at)
            FROM orders GROUP BY customer; ANALYZE"
    done
    shop_project
    SOURCE=$(url shop shop) TARGET=$(url shop dwh)
    export SOURCE TARGET
}

# Statements that spoil the third hour of a replica in three ways.
shop_damage() {
    cat <<'END'
UPDATE orders SET amount = amount + 0.01 WHERE id = 542;
DELETE FROM orders WHERE id = 617;
INSERT INTO orders SELECT 1001, customer, amount, status, updated_at FROM orders WHERE id = 700;
END
}
