connections:
  source: {driver: mariadb, dsn: "mysql://reader:${SHOP_PASSWORD}@shop.invalid/shop"}
  target: {driver: parquet, path: lake}
comparisons:
  - source_table: orders
    watermark_column: changed
    timestamp_unit: ms
    target_zone: Europe/Paris
    source_where: amount > 0
    column_map: {status: state}
    column_rules: {amount: {target_expr: amount / 100}}
    settle: 30s
    connections: 2
