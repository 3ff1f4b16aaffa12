id: dwh
type: target-postgres
db_conn: {host: 127.0.0.1, port: "{{ env_var['PORT'] }}", dbname: dwh, user: postgres, password: secret}
