# A retired revision, a remedied FAIL, a FAIL that still blocks, and an ERROR.
REFUNDS_TIMEOUT=1min ddconf | ddrecord import
run_at 01
ddconf | ddrecord import
sql pg dwh 'DELETE FROM orders WHERE id = 5'
run_at 02
sql pg dwh "INSERT INTO orders VALUES (5, 6.25, 'paid', '2020-01-01 01:30')"
ddrun --blocking --remediation-ref TICKET-1
run_at 04
sql pg dwh 'ALTER TABLE refunds RENAME TO gone'
run_at 05
sql pg dwh 'ALTER TABLE gone RENAME TO refunds'
