#!/usr/bin/env bats
# The ways to a source: through PgBouncer, to a standby, and over TLS.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders

# certificate NAME ALTERNATIVE_NAME: self-signed, so it is its own authority.
certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
        -addext "subjectAltName=$2" -keyout "$CERTS/$1.key" -out "$CERTS/$1.crt" 2>/dev/null
}

setup_file() {
    servers_init
    export CERTS=$DD_SERVERS/certs
    mkdir "$CERTS"
    certificate localhost DNS:localhost
    certificate stranger DNS:localhost
    give_to_server_user "$CERTS"
    pg_start pg "ssl = on" "ssl_cert_file = '$CERTS/localhost.crt'" "ssl_key_file = '$CERTS/localhost.key'"
    pg_start plain
    mariadb_start maria "ssl-cert=$CERTS/localhost.crt" "ssl-key=$CERTS/localhost.key"
    mariadb_start plainmaria skip-ssl
    for server in pg plain maria plainmaria; do
        sql "$server" '' "CREATE DATABASE shop"
        orders "$server" shop t 2000
    done
    orders plain shop u 2000
}

setup() { TARGET=$(url plain shop); }
teardown() { [[ -z ${bouncer:-} ]] || kill "$bouncer"; }

by_name() { url "$1" shop | sed 's/127.0.0.1/localhost/'; }

@test "verify-full takes the right certificate, and refuses a stranger's or another name" {
    for server in pg maria; do
        SOURCE="$(by_name "$server")?sslmode=verify-full&ssl_ca=$CERTS/localhost.crt" run -0 probe
        SOURCE="$(by_name "$server")?sslmode=verify-full&ssl_ca=$CERTS/stranger.crt" run -2 probe
        assert_contains "$(field error .message)" 'cannot connect'
        SOURCE="$(url "$server" shop)?sslmode=verify-full&ssl_ca=$CERTS/localhost.crt" run -2 probe
    done
}

@test "a certificate may be given inline" {
    pem=$(jq -Rsr @uri <"$CERTS/localhost.crt")
    for server in pg maria; do
        SOURCE="$(by_name "$server")?sslmode=verify-full&ssl_ca=$pem" run -0 probe
    done
}

@test "when TLS is required, a server without it is refused" {
    for query in sslmode=require ssl=true; do
        SOURCE="$(url pg shop)?$query" run -0 probe
        SOURCE="$(url maria shop)?$query" run -0 probe
        SOURCE="$(url plain shop)?$query" run -2 probe
        SOURCE="$(url plainmaria shop)?$query" run -2 probe
        assert_contains "$(field error .message)" TLS
    done
    SOURCE="$(url pg shop)?sslmode=require&host=$DD_SERVERS/pg" run -2 probe
    assert_contains "$(field error .message)" 'TLS was asked for'
}

@test "through PgBouncer in transaction mode, leaving no setting behind" {
    port=$(free_port)
    printf '%s\n' '[databases]' "shop = host=127.0.0.1 port=$(server_port pg) user=postgres" '[pgbouncer]' \
        listen_addr=127.0.0.1 "listen_port=$port" unix_socket_dir= auth_type=any pool_mode=transaction \
        default_pool_size=1 "pidfile=$CERTS/bouncer.pid" "logfile=$CERTS/bouncer.log" >"$CERTS/bouncer.ini"
    PATH=$PATH:/usr/sbin as_server_user pgbouncer -qd "$CERTS/bouncer.ini" 3>&-
    wait_until 30 test -s "$CERTS/bouncer.pid"
    bouncer=$(<"$CERTS/bouncer.pid")
    SOURCE=postgres://postgres@127.0.0.1:$port/shop
    wait_until 30 "$(pg_bin)/pg_isready" -qd "$SOURCE"
    run -0 ddpreflight "$(definition)"
    run -0 probe -j2
    run -1 probe --rows --map amount=id --limit 1
    assert_equal "$("$(pg_bin)/psql" -XAt "$SOURCE" -c "SELECT current_setting('statement_timeout'),
        current_setting('row_security'), current_setting('transaction_read_only')")" '0|on|off'
}

@test "on a hot standby, whatever isolation level is its default" {
    server_new standby postgres
    as_server_user "$(pg_bin)/pg_basebackup" -RN -c fast -d "$(url plain postgres)" -D "$DD_SERVERS/standby/data"
    pg_configure standby
    server_up standby
    SOURCE=$(url standby shop)
    assert_equal "$(sql standby shop 'SELECT pg_is_in_recovery()')" t
    export PGOPTIONS='-c default_transaction_isolation=serializable'
    run -0 ddpreflight "$(definition)"
    run -0 probe
}
