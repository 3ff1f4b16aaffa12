backend_db: {host: ledger.invalid, port: 5432, user: app, password: canary-app, dbname: dd,
  sslmode: verify-full, ddl_user: owner, ddl_password: canary-owner}
