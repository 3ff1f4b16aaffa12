# A private network, for tests that need a host which is not loopback. Its addresses are reserved
# for documentation, and it has no way out.

# namespace_start ADDRESS...: fails, saying why, where this user may not make one.
namespace_start() {
    local as_self=()
    ((EUID == 0)) || as_self=(--map-current-user --keep-caps)
    unshare --net "${as_self[@]}" true || return
    server_new network namespace
    # shellcheck disable=SC2016 # the inner shell expands them
    PATH=$PATH:/usr/sbin setsid -f unshare --net "${as_self[@]}" bash -ec 'ip link set lo up
        for address; do ip address add "$address/32" dev lo; done
        echo $$ >"$0" && exec sleep infinity' "$DD_SERVERS/network/pid" "$@" </dev/null &>/dev/null 3>&- 4>&-
    wait_until 30 test -s "$DD_SERVERS/network/pid"
}

# The words that put a program into it, as the array `inside`.
namespace_enter() {
    inside=(nsenter --target "$(server_pid network)" --net)
    ((EUID == 0)) || inside+=(--user --preserve-credentials)
}

# inside_shell FUNCTION ARGUMENT...: one of servers.bash or relay.bash, run in it.
inside_shell() {
    # shellcheck disable=SC2016 # likewise
    "${inside[@]}" bash -ec 'source "$0/servers.bash"; source "$0/relay.bash"; "$@"' "$DD_ROOT/t/lib" "$@"
}
