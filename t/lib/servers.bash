# Throwaway database servers on loopback, for the tests, the demo and the benchmark.
#
# Each server has a NAME and lives in $DD_SERVERS/NAME. Its superuser is postgres or root, with
# no password. Under root the servers run as nobody, since PostgreSQL insists.

DD_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${DD_TOOLS:=$DD_ROOT/build/tools}"

servers_init() {
    DD_SERVERS=$(mktemp -d "${SERVERS_PARENT:-${TMPDIR:-/tmp}}/ddtools.XXXXXX")
    chmod 755 "$DD_SERVERS"
    export DD_SERVERS
}

as_server_user() {
    if ((EUID == 0)); then
        (cd / && exec setpriv --reuid nobody --regid nogroup --clear-groups "$@")
    else
        "$@"
    fi
}

give_to_server_user() {
    ((EUID != 0)) || chown -R nobody:nogroup "$@"
}

# Below the ephemeral range, so that no client takes it before the server binds it. The suites of
# one t/run never get the same one, since a server may be yet to start, or be down for a while.
free_port() {
    local port
    while port=$((10000 + SRANDOM % 22000)); do
        ! grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || continue
        [[ -w ${DD_TEST_PORTS:-} ]] || break
        ! mkdir "$DD_TEST_PORTS/$port" 2>/dev/null || break
    done
    echo "$port"
}

# wait_until SECONDS COMMAND...
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS <= deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.05
    done
}

# server_new NAME ENGINE: makes its folder and picks its port.
server_new() {
    mkdir "$DD_SERVERS/$1"
    echo "$2" >"$DD_SERVERS/$1/engine"
    free_port >"$DD_SERVERS/$1/port"
    give_to_server_user "$DD_SERVERS/$1"
}

server_engine() { echo "$(<"$DD_SERVERS/$1/engine")"; }
server_port() { echo "$(<"$DD_SERVERS/$1/port")"; }
server_pid() { head -n 1 "$DD_SERVERS/$1/pid" 2>/dev/null; }

process_gone() {
    local state
    ! read -r _ _ state _ 2>/dev/null <"/proc/$1/stat" || [[ $state == Z ]]
}

pg_bin() {
    local folders=(/usr/lib/postgresql/*/bin)
    [[ -x ${folders[-1]}/initdb ]] || folders=("$(dirname "$(command -v initdb)")")
    echo "${DD_PG_BIN:-${folders[-1]}}"
}

# make_data NAME COMMAND...: the command makes the server's data folder. Copying one costs far less,
# so the suites of one t/run share what each release of an engine made first.
make_data() {
    local dir=$DD_SERVERS/$1 kept
    kept=${DD_TEST_CACHE:+$DD_TEST_CACHE/$(server_engine "$1")$EUID-$(cksum <<<"${DD_PG_BIN:-}${DD_MYSQL_BIN:-}" | tr ' ' -)}
    [[ ! -d $kept ]] || { cp -a "$kept" "$dir/data"; return; }
    "${@:2}" >"$dir/init.log" 2>&1 || return
    rm -f "$dir/data/auto.cnf" # MySQL's identity
    [[ $kept ]] || return 0
    { cp -a "$dir/data" "$kept.$$" && mv -T "$kept.$$" "$kept"; } 2>/dev/null || true # another was first
}

# pg_start NAME [postgresql.conf line]...
pg_start() {
    local name=$1
    shift
    server_new "$name" postgres
    make_data "$name" as_server_user "$(pg_bin)/initdb" -N -A trust -U postgres -E UTF8 --locale=C.UTF-8 \
        -D "$DD_SERVERS/$name/data"
    pg_configure "$name" "$@"
    server_up "$name"
}

# The odd time zone shows up any query that forgets to ask for UTC. In a test, autovacuum would take
# locks, write to the log and change the statistics at moments of its own.
pg_configure() {
    local dir=$DD_SERVERS/$1
    printf '%s\n' "port = $(server_port "$1")" "listen_addresses = '127.0.0.1'" \
        "unix_socket_directories = '$dir'" "external_pid_file = '$dir/pid'" "fsync = off" "jit = off" \
        "timezone = 'Asia/Kathmandu'" ${BATS_RUN_TMPDIR:+'autovacuum = off'} "${@:2}" >>"$dir/data/postgresql.conf"
}

# mariadb_start NAME [my.cnf line]...
mariadb_start() {
    local dir=$DD_SERVERS/$1
    server_new "$1" mariadb
    my_configure "$1"
    make_data "$1" as_server_user mariadb-install-db --defaults-file="$dir/my.cnf" --skip-test-db \
        --auth-root-authentication-method=normal
    my_configure "$@"
    server_up "$1"
}

mysql_bin() { echo "${DD_MYSQL_BIN:-$DD_TOOLS/mysql/bin}"; }

# mysql_start NAME [my.cnf line]...: MySQL proper, which t/deps puts under $DD_TOOLS.
mysql_start() {
    local dir=$DD_SERVERS/$1
    server_new "$1" mysql
    my_configure "$1" skip-log-bin
    make_data "$1" "$(mysql_bin)/mysqld" --defaults-file="$dir/my.cnf" --user="$(id -un)" --initialize-insecure
    my_configure "$1" loose-mysqlx=off skip-log-bin "${@:2}"
    server_up "$1"
}

my_configure() {
    local dir=$DD_SERVERS/$1
    printf '%s\n' '[mysqld]' "port=$(server_port "$1")" bind-address=127.0.0.1 \
        "datadir=$dir/data" "socket=$dir/socket" "pid-file=$dir/pid" "tmpdir=$dir" \
        default-time-zone=-03:30 character-set-server=utf8mb4 performance_schema=off \
        innodb_flush_log_at_trx_commit=0 innodb_doublewrite=0 innodb_use_native_aio=0 \
        loose-innodb_redo_log_capacity=16M loose-innodb_log_file_size=16M \
        "${@:2}" >"$dir/my.cnf"
}

# Starts a server that exists and is down. Closing fd 3 lets bats finish while it runs.
server_up() {
    local dir=$DD_SERVERS/$1
    case $(server_engine "$1") in
    postgres) as_server_user setsid -f "$(pg_bin)/postgres" -D "$dir/data" ;;
    mariadb) PATH=$PATH:/usr/sbin as_server_user setsid -f mariadbd --defaults-file="$dir/my.cnf" ;;
    mysql) setsid -f "$(mysql_bin)/mysqld" --defaults-file="$dir/my.cnf" --user="$(id -un)" ;;
    esac </dev/null >>"$dir/log" 2>&1 3>&- 4>&-
    wait_until 60 server_answers "$1" || { tail "$dir/log" >&2 && return 1; }
}

server_answers() { sql "$1" '' 'SELECT 1' >/dev/null 2>&1; }

# server_signal NAME SIGNAL: to the server and its children, as STOP and CONT need.
server_signal() {
    local pid children
    pid=$(server_pid "$1") || return 0
    kill "-$2" "$pid" 2>/dev/null || return 0
    mapfile -t children < <(pgrep -P "$pid")
    kill "-$2" "${children[@]}" 2>/dev/null || true
}

# Stops it as a crash would; server_up brings it back.
server_down() {
    local pid signal=KILL
    pid=$(server_pid "$1") || return 0
    [[ $(server_engine "$1") != postgres ]] || signal=QUIT
    server_signal "$1" CONT
    kill "-$signal" "$pid" 2>/dev/null || true
    wait_until 30 process_gone "$pid"
    rm -f "$DD_SERVERS/$1/pid"
}

servers_stop() {
    local dir
    [[ -d ${DD_SERVERS:-} ]] || return 0
    for dir in "$DD_SERVERS"/*/; do
        [[ ! -f $dir/pid ]] || server_down "$(basename "$dir")"
    done
    rm -rf "$DD_SERVERS"
}

# sql NAME DATABASE [STATEMENTS]: as the superuser, in UTC, from standard input without
# STATEMENTS. Prints bare rows, with | between PostgreSQL's columns and a tab between MySQL's.
sql() {
    (($# < 3)) || { sql "$1" "$2" <<<"$3"; return; }
    if [[ $(server_engine "$1") == postgres ]]; then
        PGTZ=UTC PGCLIENTENCODING=UTF8 PGOPTIONS='-c client_min_messages=warning' \
            "$(pg_bin)/psql" -XqAt -v ON_ERROR_STOP=1 -h "$DD_SERVERS/$1" -p "$(server_port "$1")" \
            -U postgres -d "${2:-postgres}"
    else
        mariadb --no-defaults -NBr -u root -S "$DD_SERVERS/$1/socket" --max-allowed-packet=1G \
            --default-character-set=utf8mb4 --init-command="SET time_zone='+00:00'" ${2:+"$2"}
    fi
}

# url NAME DATABASE [USER[:PASSWORD]]
url() {
    if [[ $(server_engine "$1") == postgres ]]; then
        echo "postgres://${3:-postgres}@127.0.0.1:$(server_port "$1")/$2"
    else
        echo "mysql://${3:-root}@127.0.0.1:$(server_port "$1")/$2"
    fi
}

# new_database NAME: creates an empty database and prints its name.
new_database() {
    local database=db$SRANDOM
    sql "$1" '' "CREATE DATABASE $database" && echo "$database"
}
