# Measures commands against the throwaway servers, and prints the medians of several rounds.
# The caller sets $RUNS, and names in $SOURCE_SERVER the server whose CPU is counted.

# The CPU seconds of a server, with those of its children, living or reaped.
server_cpu() {
    local pid files
    pid=$(server_pid "$1")
    mapfile -t files < <(pgrep -P "$pid" | sed 's,.*,/proc/&/stat,')
    { cat "/proc/$pid/stat" "${files[@]}" 2>/dev/null || true; } |
        awk -v hertz="$(getconf CLK_TCK)" '{ ticks += $14 + $15 + $16 + $17 } END { print ticks / hertz }'
}

has_no_clients() { ! pgrep -P "$(server_pid "$1")" -f ' (127\.0\.0\.1|\[local\])' >/dev/null; }

loopback_bytes() { awk '$1 == "lo:" { print $2 }' /proc/net/dev; }

# timed NAME STATUS COMMAND...: appends to NAME's file one line of seconds, the source server's CPU
# seconds, the command's own, MB over loopback, and its peak MiB. It also keeps what the search found.
timed() {
    local out=$DD_SERVERS/out cpu bytes start end status=0
    wait_until 10 has_no_clients "$SOURCE_SERVER"
    cpu=$(server_cpu "$SOURCE_SERVER") bytes=$(loopback_bytes) start=$EPOCHREALTIME
    echo 0 0 0 >"$out.usage"
    "${@:3}" >"$out" || status=$?
    end=$EPOCHREALTIME
    ((status == $2)) || { tail -n 1 "$out" >&2 && exit 1; }
    wait_until 10 has_no_clients "$SOURCE_SERVER"
    awk "{ print $end - $start, $(server_cpu "$SOURCE_SERVER") - $cpu, \$1 + \$2,
                 ($(loopback_bytes) - $bytes) / 1e6, \$3 / 1024 }" "$out.usage" >>"$DD_SERVERS/figures.$1"
    tail -n 1 "$out" | jq -Rr 'fromjson? | objects | .rows // empty | "\(.changed) named, \(.fetched) fetched"' \
        >"$DD_SERVERS/figures.$1.found"
}

# Runs a program so that `timed` learns its CPU and memory.
with_usage() { command time -qf '%U %S %M' -o "$DD_SERVERS/out.usage" "$@"; }

forget_figures() { rm -f "$DD_SERVERS"/figures.*; }
median() { sort -g | sed -n "$((RUNS / 2 + 1))p"; }
# figure NAME COLUMN
figure() { cut -d' ' -f"$2" "$DD_SERVERS/figures.$1" | median; }
# ratio NAME UNIT_NAME COLUMN: ratios are taken within a round, since machines drift.
ratio() {
    paste -d' ' "$DD_SERVERS/figures.$1" "$DD_SERVERS/figures.$2" |
        awk -v at="$3" '{ print $(at + 5) ? $at / $(at + 5) : 0 }' | median
}

heading() {
    printf '\n%-52s %7s %-16s %7s %10s %7s %7s %8s\n' "$1" seconds ' multiple of' 'at most' \
        'source CPU' 'own CPU' 'wire MB' 'peak MiB'
}

# show WORK NAME UNIT_NAME [TARGET]
show() {
    printf '%-52s %7.2f %5.2f x %-8s %7s %10.2f %7.2f %7.1f %8.0f  %s\n' "$1" "$(figure "$2" 1)" \
        "$(ratio "$2" "$3" 1)" "$3" "${4:-}" "$(figure "$2" 2)" "$(figure "$2" 3)" "$(figure "$2" 4)" \
        "$(cut -d' ' -f5 "$DD_SERVERS/figures.$2" | sort -g | tail -n 1)" "$(<"$DD_SERVERS/figures.$2.found")"
}

# show_cpu NAME UNIT_NAME [TARGET]
show_cpu() {
    printf '%-60s %5.2f x %-8s %7s\n' "  the source's CPU" "$(ratio "$1" "$2" 2)" "$2" "${3:-}"
}
