id: dwh
type: target-postgres
db_conn: {host: dwh.invalid, port: 5432, user: reader, password: canary-dwh, dbname: dwh}
