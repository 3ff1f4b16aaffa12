id: shop
type: tap-postgres
target: dwh
db_conn: {host: 127.0.0.1, port: "{{ env_var['PORT'] }}", dbname: shop, user: postgres, password: secret}
data_diff_defaults:
  checks: [schema_compatibility, row_count, row_checksum]
  compare_columns: "*"
  frequency: "0 * * * *"
  window_start: -1h
  audit_frequency: "30 2 * * *"
schemas:
  - source_schema: public
    target_schema: public
    tables:
      - table_name: orders
        data_diff:
          key_column: id
          timestamp_column: updated_at
          column_rules: {amount: {within: 0.01}, status: {source_expr: lower(status), tolerate: [empty-as-null]}}
          source_zone: UTC
          confirm_after: 90min
          hash: client
      - table_name: refunds
        data_diff:
          timestamp_column: updated_at
          target_where: amount > 0
          initial_full_scan: overlap
          detect_stall: false
          connections: 2
          statement_timeout: "{{ env_var['REFUNDS_TIMEOUT'] }}"
      - table_name: countries
        data_diff: {settle: 1s, retry_failed: 1d}
