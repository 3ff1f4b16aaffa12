id: shop
type: tap-postgres
target: dwh
db_conn:
  host: shop.invalid
  port: 5432
  user: reader
  password: canary-shop
  dbname: shop
data_diff_defaults:
  frequency: "0 */6 * * *"
  window_start: -15h
  window_end: -3h
schemas:
  - source_schema: public
    target_schema: repl_shop
    tables:
      - table_name: orders
        data_diff:
          checks: [row_count, row_checksum]
          key_column: id
          timestamp_column: updated_at
          compare_columns: [status, amount]
