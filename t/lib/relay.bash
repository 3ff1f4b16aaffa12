# A relay in front of a test server. It has a NAME of its own, so `url NAME DATABASE` goes through
# it, and server_down and servers_stop end it. It can see into a connection only without TLS.

# relay_start NAME SERVER [--delay SECONDS] [--keep] [--listen ADDRESS,...]
relay_start() {
    local dir=$DD_SERVERS/$1
    server_new "$1" "$(server_engine "$2")"
    relay_reset "$1"
    setsid -f python3 "$DD_ROOT/t/lib/relay.py" "$dir" "$(server_port "$2")" "${@:3}" \
        </dev/null >>"$dir/log" 2>&1 3>&- 4>&-
    wait_until 60 test -s "$dir/pid" || { tail "$dir/log" >&2 && return 1; }
}

# relay_reset NAME: forgets its counts, its recorded bytes and the cuts that are still to come.
relay_reset() {
    rm -f "$DD_SERVERS/$1"/*.{sent,received}
    truncate -s 0 "$DD_SERVERS/$1"/{connections,closed,trips,cuts,orders}
}

# relay_count NAME connections|closed|trips|cuts: a trip is a client speaking first, or after an answer.
relay_count() { wc -l <"$DD_SERVERS/$1/$2"; }

# relay_saw NAME TEXT: whether it crossed in clear, in either direction. Needs --keep.
relay_saw() { grep -rqaF --include='*.sent' --include='*.received' -e "$2" "$DD_SERVERS/$1"; }

# relay_cut NAME: drops every connection that is open now.
relay_cut() { kill -USR1 "$(server_pid "$1")"; }

# relay_cut_at NAME TEXT [BYTES]: drops the next connection whose client sends TEXT, once the
# server has answered with more than BYTES. Each call orders one cut, after those already ordered.
relay_cut_at() { echo "${3:-0} $2" >>"$DD_SERVERS/$1/orders"; }

# relay_round_trips NAME: its trips, less each connection's goodbye, for which nobody waits.
relay_round_trips() {
    wait_until 30 relay_is_idle "$1"
    echo $(($(relay_count "$1" trips) - $(relay_count "$1" connections)))
}

relay_is_idle() { (($(relay_count "$1" closed) >= $(relay_count "$1" connections))); }
