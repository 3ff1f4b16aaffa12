connections:
  source:
    driver: postgres
    dsn: postgresql://reader:${SHOP_PASSWORD}@shop.invalid/shop
  target:
    driver: snowflake
    account: org-acct
    user: reader
    password: ${DWH_PASSWORD}
    warehouse: small
    database: analytics
    schema: shop
comparisons:
  - name: orders
    source_table: public.orders
    target_table: analytics.shop.orders
    primary_key: [id]
    watermark_column: updated_at
    grace: 15m
    exclude_columns: [notes]
    float_precision: 12
    recheck: {delay: 60s, rounds: 2}
    leaf_size: 5000
    segment_fanout: 16
  - name: users
    source_table: users
    target_table: '"Users"'
    primary_key: id
    compare_columns: [name, email]
