# For suites that run the same tables through several engines; see engines.py.

# engine_for SERVER: a new database on it, as engines.py names one.
engine_for() { echo "$(server_engine "$1"):$1/$(new_database "$1")"; }

cases() { python3 -B "$DD_ROOT/t/lib/cases.py" "$@"; }
property() { python3 -B "$DD_ROOT/t/lib/property.py" "$@"; }

# Starts the servers pg, maria and, where it is installed, my.
start_sql_servers() {
    servers_init
    pg_start pg
    mariadb_start maria
    [[ ! -d $DD_TOOLS/mysql ]] || mysql_start my
}

# The same, with a database on each in $POSTGRES, $MARIADB and $MYSQL.
start_sql_engines() {
    start_sql_servers
    POSTGRES=$(engine_for pg) MARIADB=$(engine_for maria) MYSQL=
    [[ ! -d $DD_TOOLS/mysql ]] || MYSQL=$(engine_for my)
    export POSTGRES MARIADB MYSQL
}
