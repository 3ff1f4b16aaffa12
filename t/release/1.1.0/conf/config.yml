backend_db: {host: 127.0.0.1, port: "{{ env_var['PORT'] }}", dbname: ledger, user: app, password: secret,
  ddl_user: owner, ddl_password: secret}
