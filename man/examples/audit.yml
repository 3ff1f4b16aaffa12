# A one-file config, which needs no backend: ddrun -C audit.yml
# For scheduled checks and a watermark, start from: ddconf --example DIR
connections:
  source: {driver: postgres, dsn: "${SOURCE}"} # postgres://reader@host/shop
  target: {driver: postgres, dsn: "${TARGET}"}
comparisons:
  - name: orders
    source_table: public.orders
    target_table: public.orders
    watermark_column: updated_at
    grace: 15m # rows that changed this recently may not have arrived yet
