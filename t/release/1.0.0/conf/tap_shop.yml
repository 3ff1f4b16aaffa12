id: shop
type: tap-postgres
target: dwh
db_conn: {host: 127.0.0.1, port: "{{ env_var['PORT'] }}", dbname: shop, user: postgres, password: secret}
data_diff_defaults:
  frequency: "0 * * * *"
  window_start: -1h
  key_column: id
  timestamp_column: updated_at
schemas:
  - source_schema: public
    target_schema: public
    tables:
      - table_name: orders
        data_diff:
          checks: [schema_compatibility, row_count, distinct_key_count, null_key_count, duplicate_key_count,
            min_key, max_key, row_checksum]
          compare_columns: [amount, status]
      - table_name: refunds
        data_diff:
          checks: [row_count, row_checksum]
          compare_columns: "*"
          exclude_columns: [status]
          tolerate: [milliseconds]
          where: amount > 0
          window_start: -2h
          initial_full_scan: true
          statement_timeout: "{{ env_var['REFUNDS_TIMEOUT'] }}"
