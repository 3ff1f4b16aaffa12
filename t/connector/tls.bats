#!/usr/bin/env bats
# TLS, judged by the bytes that a relay saw and by the logins that the server logged.
#
# Each engine has a server with TLS and one without. The first has the right certificate when it is
# reached as $NAMED by a client that trusts its authority, and a wrong one otherwise.
# shellcheck disable=SC2154 # bats sets $output, and lib/namespace $inside

load ../lib/common
load ../lib/relay
load ../lib/namespace

NAMED=192.0.2.1 UNNAMED=192.0.2.2

# certificate NAME: self-signed, so it is its own authority.
certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$1" \
        -addext "subjectAltName=IP:$NAMED,DNS:localhost" -keyout "$CERTS/$1.key" -out "$CERTS/$1.crt" 2>/dev/null
}

start_servers() {
    local logged=(general-log general-log-file=logins skip-name-resolve) server
    inside_shell pg_start pg log_connections=on ssl=on \
        "ssl_cert_file = '$CERTS/server.crt'" "ssl_key_file = '$CERTS/server.key'"
    inside_shell pg_start pg-plain log_connections=on
    inside_shell mariadb_start my "${logged[@]}" "ssl-cert=$CERTS/server.crt" "ssl-key=$CERTS/server.key" \
        "ssl-ca=$CERTS/client.crt"
    inside_shell mariadb_start my-plain "${logged[@]}" skip-ssl
    for server in pg pg-plain my my-plain; do
        if [[ $server == pg* ]]; then
            sed -i '1i host all canary_user all password' "$DD_SERVERS/$server/data/pg_hba.conf"
            sql "$server" '' "CREATE USER canary_user SUPERUSER PASSWORD 'canary-password'; SELECT pg_reload_conf()"
        else
            sql "$server" '' "GRANT ALL ON *.* TO canary_user IDENTIFIED BY 'canary-password'"
        fi
        sql "$server" '' 'CREATE DATABASE shop'
        sql "$server" shop "CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, 'canary-row');
            CREATE TABLE u AS SELECT * FROM t"
        inside_shell relay_start "to-$server" "$server" --keep --listen "127.0.0.1,$NAMED,$UNNAMED"
    done >/dev/null
}

setup_file() {
    servers_init
    export CERTS=$DD_SERVERS/certs NO_NAMESPACE=''
    mkdir "$CERTS"
    for name in server stranger client; do certificate "$name"; done
    give_to_server_user "$CERTS"
    if ! namespace_start "$NAMED" "$UNNAMED" 2>"$CERTS/why"; then
        NO_NAMESPACE="cannot make a network namespace: $(<"$CERTS/why")"
        return
    fi
    namespace_enter
    start_servers
}

setup() {
    [[ -z $NO_NAMESPACE ]] || skip "$NO_NAMESPACE"
    namespace_enter
    export HOME=$BATS_TEST_TMPDIR SSL_CERT_DIR=$BATS_TEST_TMPDIR
    unset "${!PGSSL@}" PGSERVICE PGSERVICEFILE DD_SSLMODE
    client=compare
}

# aim ENGINE OFFER [QUERY]: sets $server and $link. The system trusts the server unless it is a stranger.
aim() {
    local host=$NAMED
    server=$1
    export SSL_CERT_FILE=$CERTS/server.crt
    case $2 in
    none) server=$1-plain ;;
    stranger) SSL_CERT_FILE=$CERTS/stranger.crt ;;
    misnamed) host=$UNNAMED ;;
    local-none) server=$1-plain host=127.0.0.1 ;;
    local-stranger) SSL_CERT_FILE=$CERTS/stranger.crt host=localhost ;;
    esac
    link=$(url "to-$server" shop canary_user:canary-password)
    link=${link/127.0.0.1/$host}${3:+?$3}
    relay_reset "to-$server"
}

compare() { "${inside[@]}" ddprobe --source "$link" --target "$link" --table t --target-table u --hash client "$@"; }
migrate() { DD_BACKEND=$link "${inside[@]}" ddrecord migrate; }
logins() { grep -sahc 'user=canary_user\|Connect.canary_user' "$DD_SERVERS/$server"/{log,data/logins} || true; }

# outcome ENGINE OFFER [QUERY]: clear, tls, or refused before any login.
outcome() {
    local before status=0
    trap - DEBUG # in a subshell, so bats need not trace it
    aim "$@"
    before=$(logins)
    "$client" >"$HOME/said" 2>&1 || status=$?
    if relay_saw "to-$server" canary; then
        echo clear
    elif [[ $status == 0 && -s $DD_SERVERS/to-$server/connections ]]; then
        echo tls
    elif [[ $status == 2 && $(logins) == "$before" && $(<"$HOME/said") =~ 'the server offered'|'needs verified TLS' ]]; then
        echo refused
    else
        echo "exit $status: $(<"$HOME/said")"
    fi
}

# expect ENGINE QUERY OFFER=OUTCOME...
expect() {
    local case
    for case in "${@:3}"; do
        assert_equal "$1 $2 ${case%=*}=$(outcome "$1" "${case%=*}" "$2")" "$1 $2 $case"
    done
}

every_mode() {
    local query none stranger misnamed right
    while read -r query none stranger misnamed right; do
        expect "$1" "${query#-}" "none=$none" "stranger=$stranger" "misnamed=$misnamed" "right=$right"
    done <<END
-                                           refused refused refused tls
ssl=true                                    refused refused refused tls
sslmode=verify-full                         refused refused refused tls
sslmode=verify-ca                           refused refused refused tls
sslmode=require                             refused tls     tls     tls
sslmode=prefer                              clear   tls     tls     tls
sslmode=disable                             clear   clear   clear   clear
ssl_ca=$CERTS/server.crt                    refused tls     refused tls
ssl_ca=$CERTS/server.crt&sslmode=verify-ca  refused tls     tls     tls
END
    expect "$1" sslmode=allow none=clear
    expect "$1" ssl=false none=refused
    for query in '' '&sslmode=prefer' '&sslmode=require'; do
        expect "$1" "ssl_ca=$CERTS/stranger.crt$query" right=refused
    done
    expect "$1" "ssl_ca=$CERTS/server.crt" local-none=refused
    expect "$1" '' local-none=clear local-stranger=tls
}

@test "every mode against every offer, for a PostgreSQL source and target" { every_mode pg; }

# MySQL proper makes its own certificate, for no name.
self_made_certificate() {
    need_tool mysql
    inside_shell mysql_start proper general-log general-log-file=logins
    inside_shell relay_start to-proper proper --keep --listen "$NAMED"
    sql proper '' "CREATE USER canary_user IDENTIFIED BY 'canary-password'; GRANT SELECT ON *.* TO canary_user;
        CREATE DATABASE shop; CREATE TABLE shop.t (id int PRIMARY KEY); CREATE TABLE shop.u (id int PRIMARY KEY)"
    expect proper '' right=refused
    expect proper "ssl_ca=$DD_SERVERS/proper/data/ca.pem" right=refused
    expect proper "ssl_ca=$DD_SERVERS/proper/data/ca.pem&sslmode=verify-ca" right=tls
    expect proper "ssl_ca=$CERTS/server.crt&sslmode=verify-ca" right=refused
}

@test "every mode against every offer, for a MySQL source and target" {
    every_mode my
    [[ -z ${DD_THOROUGH:-} ]] || self_made_certificate
}

@test "the backend has the same modes" {
    client=migrate
    expect pg '' none=refused stranger=refused misnamed=refused right=tls local-none=clear
    expect pg sslmode=require none=refused stranger=tls
    [[ -z ${DD_THOROUGH:-} ]] || every_mode pg
}

@test "a refusal says what the server offered, and what to set" {
    for engine in pg my; do
        for case in 'none|no TLS|sslmode=disable' 'stranger|a certificate that is not trusted|sslmode=require' \
            'misnamed|a certificate for another name|sslmode=verify-ca'; do
            IFS='|' read -r offer words remedy <<<"$case"
            aim "$engine" "$offer"
            run -2 compare
            assert_contains "$(field error .message)" "the server offered $words, and sslmode is verify-full (the default)"
            for part in "$remedy" ssl_ca DD_SSLMODE; do assert_contains "$(field error .hint)" "$part"; done
        done
    done
}

@test "DD_SSLMODE is the default, and weakens nothing that was asked for" {
    for engine in pg my; do
        DD_SSLMODE=prefer expect "$engine" '' none=clear stranger=tls
        DD_SSLMODE=require expect "$engine" '' local-none=refused
        DD_SSLMODE=disable expect "$engine" ssl=yes stranger=refused
        DD_SSLMODE=prefer expect "$engine" "ssl_ca=$CERTS/server.crt" none=refused misnamed=refused
        DD_SSLMODE=verify expect "$engine" sslmode=disable none=clear
        aim "$engine" right
        DD_SSLMODE=verify run -3 compare
        assert_contains "$output" "unknown sslmode 'verify' in DD_SSLMODE"
    done
}

@test "libpq's variables and service files are obeyed, unless our settings say otherwise" {
    PGSSLMODE=prefer expect pg '' none=clear
    PGSSLMODE=verify-full DD_SSLMODE=disable expect pg '' local-stranger=refused
    PGSSLMODE=verify-full expect pg ssl=true stranger=refused
    PGSSLMODE=verify-full expect pg sslmode=require stranger=tls
    PGSSLMODE=disable expect pg "sslrootcert=$CERTS/stranger.crt" right=refused
    PGSSLROOTCERT=$CERTS/server.crt expect pg '' stranger=tls local-none=refused
    printf '%s\n' '[lax]' sslmode=prefer '[silent]' application_name=x '[far]' "hostaddr=$NAMED" >~/.pg_service.conf
    expect pg service=lax none=clear
    PGSERVICE=lax expect pg '' none=clear
    expect pg service=silent none=refused
    expect pg service=far local-none=refused
    PGHOSTADDR=$NAMED expect pg '' local-none=refused
    expect pg "host=$NAMED,127.0.0.1" local-none=refused
    mkdir ~/.postgresql && cp "$CERTS/server.crt" ~/.postgresql/root.crt
    expect pg '' stranger=tls misnamed=refused local-none=clear
}

# with_file LINE...: as the [client] group of ~/.my.cnf.
with_file() { printf '%s\n' '[mysqldump]' skip-ssl '[client]' "$@" >~/.my.cnf; }

@test "MySQL's option files are obeyed, unless our settings say otherwise" {
    for line in ssl-verify-server-cert 'ssl_verify_server_cert = on # why not' 'loose-ssl-mode="verify_identity"'; do
        with_file "$line" && expect my '' local-stranger=refused
    done
    expect my sslmode=require stranger=tls
    with_file ssl-verify-server-cert=0
    expect my sslmode=verify-full stranger=refused misnamed=refused none=refused
    expect my '' stranger=tls none=refused local-none=clear
    with_file ssl-mode=REQUIRED && expect my '' stranger=tls local-none=refused
    with_file ssl-mode=VERIFY_CA "ssl-ca=$CERTS/server.crt" && expect my '' misnamed=tls
    with_file "ssl-ca=$CERTS/stranger.crt" && expect my '' right=refused
    expect my "ssl_ca=$CERTS/server.crt" right=tls
    with_file ssl && expect my '' local-none=refused
    with_file skip-ssl && expect my '' right=clear
    expect my ssl=true right=tls none=refused
    mkdir ~/more && printf '[client-server]\nssl-mode=PREFERRED\n' >~/more/lax.cnf
    with_file "!includedir $HOME/more" && expect my '' none=clear
    with_file ssl-mode=VERIFY && aim my right && run -3 compare

    with_file "host=$NAMED" && aim my none
    link=${link/$NAMED/} run -2 compare
    assert_contains "$output" 'the server offered no TLS'
}

@test "an option file cannot turn on LOCAL INFILE" {
    echo canary-file >~/secret
    sql my-plain shop 'CREATE TABLE loaded (line text)'
    with_file local-infile=1 "init-command=LOAD DATA LOCAL INFILE '$HOME/secret' INTO TABLE loaded"
    aim my local-none
    run -2 compare
    run -1 relay_saw to-my-plain canary-file
}

@test "certificates may be inline, a client's is shown, and one that is missing is an error" {
    inline() { jq -Rsr @uri <"$CERTS/$1"; }
    for engine in pg my; do
        expect "$engine" "ssl_ca=$(inline server.crt)" stranger=tls
        for query in 'sslmode=require&ssl_ca=absent.pem' ssl=required; do
            aim "$engine" right "$query"
            run -3 compare
            assert_equal "$(relay_count "to-$engine" connections)" 0
        done
    done
    sql my '' 'CREATE USER certified REQUIRE X509; GRANT SELECT ON shop.* TO certified'
    aim my right "ssl_cert=$(inline client.crt)&ssl_key=$(inline client.key)"
    link=${link/canary_user:canary-password/certified}
    run -0 compare
    link=${link%\?*} run -2 compare
}

@test "a socket needs no TLS, and is refused if its own settings ask PostgreSQL for it" {
    link="$(url pg shop)?host=$DD_SERVERS/pg"
    DD_SSLMODE=require PGSSLMODE=verify-full run -0 compare
    link+='&sslmode=require' run -2 compare
    assert_contains "$(field error .message)" 'TLS was asked for'
    link="mysql://root@/shop?socket=$DD_SERVERS/my-plain/socket" DD_SSLMODE=require run -0 compare
}

sleepers_are() {
    local query="SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    [[ $server == pg ]] || query="SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'"
    [[ $(sql "$server" '' "$query") == "$1" ]]
}

# cancelled ENGINE OFFER QUERY [COMMAND...]: stops a long query, after COMMAND. The relay has only what followed.
cancelled() {
    local filter='pg_sleep(600) IS NOT NULL' pid
    [[ $1 == pg ]] || filter='SLEEP(600 + id - id) = 0'
    aim "${@:1:3}"
    "${inside[@]}" ddprobe --source "$link" --target "$link" --table t --target-table u \
        --source-where "$filter" &>/dev/null 3>&- &
    pid=$!
    wait_until 60 sleepers_are 1
    relay_reset "to-$server"
    "${@:4}"
    kill "$pid"
    wait "$pid" || true
}

@test "the connection that cancels a query is as private as the query's own" {
    for engine in pg my; do
        for case in right/ stranger/sslmode=require; do
            cancelled "$engine" "${case%/*}" "${case#*/}"
            wait_until 60 sleepers_are 0
            (($(relay_count "to-$engine" connections)))
            # PostgreSQL's request to cancel has the code 1234 5678, followed by the session's key.
            for text in canary KILL $'\x04\xd2\x16\x2e'; do LC_ALL=C run -1 relay_saw "to-$engine" "$text"; done
        done
    done
}

@test "behind PgBouncer, which makes up the session's number, a query still ends" {
    local dir=$DD_SERVERS/bouncer
    server_new bouncer postgres
    printf '%s\n' '[databases]' "shop = host=127.0.0.1 port=$(server_port pg) user=postgres" '[pgbouncer]' \
        "listen_addr=$NAMED" "listen_port=$(server_port bouncer)" unix_socket_dir= auth_type=any pool_mode=transaction \
        client_tls_sslmode=require "client_tls_cert_file=$CERTS/server.crt" "client_tls_key_file=$CERTS/server.key" \
        "pidfile=$dir/pid" "logfile=$dir/log" >"$dir/ini"
    PATH=$PATH:/usr/sbin inside_shell as_server_user pgbouncer -qd "$dir/ini" 3>&-
    wait_until 30 "${inside[@]}" "$(pg_bin)/pg_isready" -qh "$NAMED" -p "$(server_port bouncer)"
    cancelled pg right "port=$(server_port bouncer)"
    wait_until 60 sleepers_are 0
}

@test "a cancel does not log in to a server that can no longer be verified" {
    distrust() { before=$(logins) && cp "$CERTS/stranger.crt" ~/ca.crt; }
    for engine in pg my; do
        cp "$CERTS/server.crt" ~/ca.crt
        cancelled "$engine" right "ssl_ca=$HOME/ca.crt" distrust
        assert_equal "$(logins)" "$before"
        run -1 relay_saw "to-$engine" canary
        wait_until 60 sleepers_are 0
    done
}

# through_odbc: $more has further attributes, $driver another driver, and $by_name makes it a data source.
through_odbc() {
    local address=${link#*@} usual='MariaDB Unicode' string
    [[ $server != pg* ]] || usual='PostgreSQL Unicode'
    address=${address%/*}
    string="Driver=${driver-$usual};${host_key-Server}=${address%:*};Port=${address#*:};Database=shop${more-}"
    [[ -z ${by_name-} ]] || { tr ';' '\n' <<<"[erp];$string" >~/odbc.ini && string=DSN=erp; }
    ODBCINI=~/odbc.ini link="odbc:$string;UID=canary_user;PWD=canary-password" compare --rows
}

@test "ODBC's drivers for PostgreSQL and MariaDB get the default, unless a mode is set" {
    client=through_odbc
    for engine in pg my; do
        expect "$engine" '' none=refused stranger=refused misnamed=refused right=tls local-none=clear
        DD_SSLMODE=prefer expect "$engine" '' none=clear
    done
    more=';SSLmode=require' expect pg '' stranger=tls
    more=';SSLVERIFY=0' expect my '' none=clear
}

@test "they get it as data sources too, by any name, and beside other settings of TLS" {
    client=through_odbc
    host_key=Servername by_name=1 expect pg '' none=refused right=tls
    host_key=Servername by_name=1 more=';SSLmode=disable' expect pg '' right=clear
    by_name=1 expect my '' none=refused right=tls
    host_key=Description PGHOST=$NAMED expect pg '' none=refused
    driver=psqlodbcw.so expect pg '' none=refused
    driver=libmaodbc.so expect my '' none=refused
    DD_SSLMODE=require more=';pqopt={application_name=x}' expect pg '' none=refused stranger=tls
    more=";pqopt={sslrootcert=$CERTS/server.crt}" expect pg '' local-none=refused stranger=tls
    more=";SSLCA=$CERTS/server.crt" expect my '' local-none=refused stranger=tls
    more=';FORCETLS=1' expect my '' none=refused
    aim my none
    more=';FORCETLS=1;SSLVERIFY=0' run -3 through_odbc
    run -1 relay_saw to-my-plain canary
}
