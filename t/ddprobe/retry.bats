#!/usr/bin/env bats
# Blips: cut connections, restarts, lock waits and timeouts cost a chunk, and change no result.
# shellcheck disable=SC2034 # lib/orders reads $SOURCE and $TARGET

load ../lib/common
load ../lib/orders
load ../lib/relay

unset DD_RETRY

# So many columns make a chunk of a few thousand rows.
padding() { printf ', c%d int' {1..60}; }

setup_file() {
    servers_init
    pg_start pg 'autovacuum = off' 'log_statement = all'
    mariadb_start maria
    relay_start to_pg pg
    relay_start to_maria maria
    sql maria '' "CREATE DATABASE shop; USE shop; CREATE TABLE t (id int PRIMARY KEY, note text $(padding));
        INSERT INTO t (id, note) SELECT seq, CONCAT('n', seq) FROM seq_1_to_6000; ANALYZE TABLE t" >/dev/null
    sql pg postgres "CREATE TABLE t (id int PRIMARY KEY, note text $(padding));
        INSERT INTO t SELECT i, 'n' || i FROM generate_series(1, 6000) i; CREATE TABLE u (LIKE t INCLUDING ALL);
        INSERT INTO u SELECT * FROM t WHERE id % 2500 <> 1; UPDATE u SET note = 'x' WHERE id IN (77, 5999);
        CREATE TABLE keyless AS TABLE u; INSERT INTO keyless SELECT * FROM u WHERE id = 9; ANALYZE"
}

setup() {
    SOURCE=$(url to_pg postgres) TARGET=$SOURCE out=$BATS_TEST_TMPDIR/out
    relay_reset to_pg && relay_reset to_maria
    log_start=$(($(wc -l <"$DD_SERVERS/pg/log") + 1))
}

teardown() { [[ -z ${prober:-} ]] || kill -KILL "$prober" 2>/dev/null || true; }

q() { sql pg postgres "$1"; }
answers() { [[ $(q "$1") == "$2" ]]; }
statements() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -cE "execute.*$1"; }
# How many of the statements that match were sent more than once.
repeated() { tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -v 'COUNT(\*) FROM' | grep -oE "$1.*" | sort | uniq -d | wc -l; }
has_trips() { (($(relay_count to_pg trips) >= $1)) || process_gone "$prober"; }

# All that a blip must not change, of the records on standard input.
essence() {
    jq -c 'select(.kind != "part") | [.kind, .status, .diff, .key, .source, .target,
        (.results[]? | .status, .source, .target), (.rows | objects | del(.fetched))]' | sort
}

# route N OPTION...: one of four comparisons, which between them send every kind of statement.
route() {
    local options=(--settle 0 --values) target=u
    case $1 in
    1) options+=(--source "$(url to_maria shop)" --hash client -j2) ;;
    2) options+=(--part-rows 2048) ;;
    3) options+=(--key id --hash client --checks 'row_count,distinct_key_count,row_checksum') target=keyless ;;
    esac
    [[ $1 == 1 ]] || options+=(--source "$SOURCE")
    ddprobe --target "$TARGET" --table t --target-table "$target" "${options[@]}" "${@:2}"
}

@test "connections cut and servers restarted at random change no verdict and no row" {
    local texts=('GROUP BY' 'COUNT(' 'BETWEEN' ' IN (' 'MIN(' 'FROM "t"' 'FROM "u"' 'ctid >=' 'pg_attribute'
        'OFFSET' 'pg_export_snapshot' "FROM \`t\`") run n cuts=0
    for n in 0 1 2 3; do route $n | essence >"$out.$n"; done
    grep -q '"changed"' "$out.0"
    RANDOM=${DD_SEED:-1}
    for ((run = 0; run < ${DD_DISTURBED_RUNS:-8}; run++)); do
        relay_reset to_pg && relay_reset to_maria
        for n in 1 2 3; do
            relay_cut_at to_pg "${texts[RANDOM % 11]}" $((RANDOM % 3 ? RANDOM % 400 : RANDOM))
            relay_cut_at to_maria "${texts[11]}" $((RANDOM % 3 ? RANDOM % 400 : RANDOM))
        done
        route $((run % 4)) >"$out" 3>&- &
        prober=$!
        wait_until 60 has_trips $((18 + RANDOM % 12))
        case $((RANDOM % 5))/$((run % 4)) in
        0/*) server_down pg && server_up pg ;;
        1/1) server_down maria && server_up maria ;;
        [12]/*) relay_cut to_pg ;;
        esac
        wait "$prober" || (($? == 1)) || fail "run $run:" "$(tail -n 1 "$out")"
        assert_equal "run $run: $(essence <"$out")" "run $run: $(<"$out.$((run % 4))")"
        cuts=$((cuts + $(relay_count to_pg cuts) + $(relay_count to_maria cuts)))
    done
    ((cuts >= run))
    echo "# $cuts cuts in $run runs" >&3
}

@test "a cut in the middle of an answer costs that chunk, or with a snapshot that side" {
    run -1 probe --strict --hash client
    want=$(essence <<<"$output")
    setup
    relay_cut_at to_pg 'FROM "t" WHERE ("id" >=' 100000
    run -1 probe --strict --hash client
    assert_equal "$(relay_count to_pg cuts) $(essence <<<"$output")" "1 $want"
    assert_equal "$(repeated 'FROM "[tu]" WHERE')" 1

    run -1 probe --strict --key id --target-table keyless
    want=$(essence <<<"$output")
    setup
    relay_cut_at to_pg "'(4294967295,0)'" 50
    run -1 probe --strict --key id --target-table keyless
    assert_equal "$(relay_count to_pg cuts) $(essence <<<"$output")" "1 $want"
    assert_equal "$(repeated 'FROM "t" WHERE') $(statements pg_export_snapshot)" '0 2'
}

@test "a statement that is lost every time is an ERROR, and so is any blip under --retry 0" {
    for n in {1..9}; do relay_cut_at to_pg 'FROM "u"'; done
    run -2 probe
    assert_equal "$(relay_count to_pg cuts) $(field result '.outage != null')" '5 true'
    run -2 probe --retry 0
    DD_RETRY=0 run -2 probe
    assert_equal "$(relay_count to_pg cuts)" 7
    DD_RETRY=soon run -3 probe
}

@test "a lock is waited out, and a statement that somebody cancels is sent again" {
    q 'BEGIN; LOCK u; SELECT pg_sleep(600)' >/dev/null 2>&1 3>&- &
    wait_until 30 answers "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'" 1
    probe --strict >"$out" 3>&- &
    prober=$!
    wait_until 30 answers "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'" t
    wait_until 30 grep -q 'due to lock timeout' "$DD_SERVERS/pg/log"
    q "SELECT FROM pg_stat_activity, pg_terminate_backend(pid) WHERE wait_event = 'PgSleep'"
    wait "$prober" || (($? == 1))
    assert_equal "$(jq -c '.results[1] | [.source, .target]' "$out")" '["6000","5997"]'
}

@test "a schema outlasts a restart, waits for a dead server once, and for one never reached not at all" {
    db=$(new_database pg) other=$(new_database pg)
    for each in "$db" "$other"; do sql pg "$each" "$(printf 'CREATE TABLE t%d (id int PRIMARY KEY);' {1..40})"; done
    schema() { ddprobe --source "$(url to_pg "$db")" --target "$(url pg "$other")" --schema public -j2 --duty 5 "$@"; }
    schema >"$out" 3>&- &
    prober=$!
    wait_until 30 test -s "$out"
    server_down pg && server_up pg
    wait "$prober"
    assert_equal "$(jq 'select(.kind == "summary") | .passed' "$out")" 40

    rm "$out"
    schema --retry 1s >"$out" 3>&- &
    prober=$!
    wait_until 30 test -s "$out"
    server_down pg
    wait "$prober" || (($? == 2))
    relay_reset to_pg
    run -2 schema
    server_up pg
    assert_equal "$(relay_count to_pg connections)" 1
}

@test "after a timeout the chunk is read in smaller ones, even in a table that looked small" {
    db=$(new_database pg)
    SOURCE=$(url pg "$db") TARGET=$SOURCE
    sql pg "$db" 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 800);
        CREATE TABLE u AS TABLE t; ANALYZE'
    run -0 probe --strict --timeout 1s --source-where 'id <= 600 OR pg_sleep(0.005) IS NOT NULL'
    assert_equal "$(field result '.results[1] | [.source, .target]')" '["800","800"]'
    (($(tail -n "+$log_start" "$DD_SERVERS/pg/log" | grep -c 'due to statement timeout') >= 1))
}
