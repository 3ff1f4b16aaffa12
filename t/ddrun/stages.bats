#!/usr/bin/env bats
# ddrun itself, with stand-ins for the programs. pipeline.bats and its kin run the real ones.
# shellcheck disable=SC2016,SC2154 # the stand-ins expand their own code, and bats sets $stderr
load ../lib/common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir stubs
    cp "$DD_BIN/ddrun" stubs/
    ln -s stubs/ddrun ddrun
    PATH=${PATH#"$DD_BIN":}
    stub ddplan 'seq 5'
    stub ddconf 'seq 5'
    for program in ddpreflight ddprobe ddrecord ddalert; do stub $program cat; done
}

# stub PROGRAM CODE: it also notes its arguments.
stub() {
    printf '#!/bin/bash\necho "%s$(printf " <%%s>" "$@")" >>calls\n%s\n' "$1" "$2" >"stubs/$1"
    chmod +x "stubs/$1"
}

@test "each option goes to its stage" {
    stub ddalert 'cat; echo "$DD_VAULT_PASSWORD_FILE"'
    run -0 --separate-stderr ./ddrun -C 'my conf' --tap=shop --force --now '2020-01-01 10:00' --timeout 9s --row-limit=5 \
        --where "a = '*' OR \$b" --rows --dry-run --secret vault.pw
    assert_equal "$(xargs <<<"$output")" '1 2 3 4 5 vault.pw'
    assert_equal "$stderr" 'ddrun: nothing is recorded, because of --where'
    assert_equal "$(LC_ALL=C sort calls)" "ddalert <-C> <my conf> <--dry-run>
ddplan <-C> <my conf> <--tap> <shop> <--force> <--now> <2020-01-01 10:00>
ddpreflight <-C> <my conf> <--timeout> <9s> <--row-limit> <5>
ddprobe <-C> <my conf> <--format> <json> <--timeout> <9s> <--where> <a = '*' OR \$b> <--rows> <--claim>
ddrecord <-C> <my conf>"
}

@test "--audit, or a config that is a file, uses no backend" {
    touch one.yml
    run -0 ./ddrun --audit --all --tap shop --check a
    assert_contains "$output" 'ddrun: this audit is not recorded; add --record'
    DD_CONFIG=one.yml run -0 ./ddrun --only orders
    refute_contains "$output" ddrun:
    assert_equal "$(LC_ALL=C sort -u calls)" 'ddalert <--summary>
ddconf <--only> <orders>
ddconf <--tap> <shop> <--check> <a>
ddprobe <--format> <json> <--rows>'
}

@test "only what a person asked for ends with a summary, and an inspection sends nothing" {
    while IFS='|' read -r arguments plan alert; do
        rm -f calls
        # shellcheck disable=SC2086 # split into words
        run -0 ./ddrun $arguments </dev/null
        assert_equal "$(sed -n 's/^ddplan //p' calls)|$(sed -n 's/^ddalert //p' calls)" "$plan|$alert"
    done <<'CASES'
--all --settle 1m --hash client --connections 4|<--all>|<>
--all --force --backfill|<--all> <--force> <--backfill>|<>
--audit --record --check a|<--check> <a> <--audit>|<--summary>
--run-id 2b --accept --remediation-ref T|<--run-id> <2b> <--accept> <--remediation-ref> <T>|<--summary>
--inspect 2b --values|<--inspect> <2b>|<--dry-run> <--summary>
--blocking --tap shop|<--tap> <shop> <--blocking>|
CASES
}

@test "a schema, a suggested config and repair SQL go by the project's connections" {
    run -0 ./ddrun --tap shop --target dwh --schema s --only 'a*' -j2 </dev/null
    assert_equal "$(LC_ALL=C sort calls)" 'ddalert <--summary>
ddprobe <--format> <json> <--schema> <s> <--source> <tap:shop> <--target> <target:dwh> <--only> <a*> <--jobs> <2> <--rows>'
    rm calls && touch one.yml
    run -0 ./ddrun -C one.yml --schema s --suggest </dev/null
    run -0 ./ddrun --inspect 2b --repair-sql
    assert_equal "$(LC_ALL=C sort calls)" 'ddplan <--inspect> <2b>
ddprobe <--repair-sql>
ddprobe <-C> <one.yml> <--schema> <s> <--suggest> <--source> <source> <--target> <target> <--jobs> <1>'
}

@test "of a repeated option the last counts, with a warning if it changes what is compared" {
    run -0 --separate-stderr ./ddrun --audit --where a --where b --limit 1 --limit 2 --to 1 --to 1 --exclude x --exclude y
    assert_equal "$(grep warning <<<"$stderr")" 'ddrun: warning: --where was given more than once; only the last counts'
    assert_contains "$(<calls)" '<--where> <b> <--limit> <2> <--to> <1> <--exclude> <x> <--exclude> <y>'
}

@test "records come from the arguments, else from standard input" {
    stub ddpreflight 'if (($#)); then printf "%s\n" "$@"; else cat; fi'
    run -0 ./ddrun '{"a": "x=*"}' -- '{"b":2}' <<<unread
    assert_equal "$output" $'{"a": "x=*"}\n{"b":2}'
    run -0 ./ddrun -j2 <<<'* \n'
    assert_equal "$output" '* \n'
    refute_contains "$(<calls)" ddplan
}

@test "-j runs that many probes at once, and gives each record to one" {
    stub ddprobe 'until (($(grep -c ddprobe calls) == 3 || SECONDS > 30)); do sleep 0.05; done; cat; exit $((SECONDS > 30))'
    run -0 ./ddrun --all -j3
    assert_equal "$(sort <<<"$output" | xargs)" '1 2 3 4 5'
    stub ddplan :
    stub ddprobe cat
    run -0 ./ddrun --all --jobs 3
}

@test "probes that share the pipe take whole records, each once, and only when they are free" {
    stub ddplan 'jq -nc "range(300) | {v: 1, kind: \"other\", n: ., pad: (\"x\" * (. * 40 + 1))}"'
    stub ddprobe "mkdir busy 2>/dev/null && until [[ -e seen ]]; do sleep 0.05; done; exec '$DD_BIN/ddprobe'"
    stub ddalert 'head -n 300; touch seen; cat'
    run -0 timeout 60 ./ddrun --all -j3
    assert_equal "$(jq .n <<<"$output" | sort -n)" "$(seq 0 299)"
}

@test "the highest status wins, also under -j" {
    for code in 1 2 3; do
        stub ddprobe "! grep 4 || exit $code"
        run "-$code" ./ddrun --all
        run "-$code" ./ddrun --all -j4
    done
}

@test "a stage that is killed or missing is an alerted error" {
    for program in ddplan ddpreflight ddprobe ddrecord; do
        for jobs in 1 2; do
            mv stubs/$program saved
            stub $program 'printf "{\"cut"; kill -KILL $$'
            run -2 ./ddrun --all -j$jobs
            assert_contains "$(field error .message)" "$program was killed by SIGKILL"
            stub $program 'exec no-such-program'
            run -2 ./ddrun --all -j$jobs
            assert_contains "$(field error .message)" "$program is missing"
            mv saved stubs/$program
        done
    done
}

@test "a dead ddalert is reported by a second one, which takes the rest" {
    stub ddalert '[[ -e died ]] || { touch died; kill -KILL $$; }; cat'
    run -2 ./ddrun --all
    assert_equal "$(field error .message) ${lines[-1]}" 'ddalert was killed by SIGKILL 5'
    stub ddalert 'exec no-such-program'
    run -2 ./ddrun --all
    assert_contains "$output" 'ddrun: ddalert is missing'
}

@test "a signal reaches every probe, and ddrun waits for the recorder" {
    stub ddprobe 'trap "trap : TERM INT; echo interrupted; exit 2" TERM INT; echo >>ready; while ((SECONDS < 30)); do sleep 0.05; done'
    mv stubs/ddprobe stubs/probe.sh
    stub ddprobe 'exec env --default-signal=INT stubs/as/ddprobe stubs/probe.sh'
    mkdir stubs/as && ln -s /bin/bash stubs/as/ddprobe
    stub ddrecord 'cat >seen; sleep 0.3; mv seen recorded'
    both_ready() { [[ $(wc -l <ready) == 2 ]]; }
    for signal in TERM INT HUP; do
        : >ready
        ./ddrun --all -j2 3>&- &
        wait_until 30 both_ready
        kill -$signal $!
        wait $! && code=0 || code=$?
        assert_equal "$code $(xargs <recorded)" '2 interrupted interrupted'
        rm recorded
    done
}

@test "usage errors are exit 3, and run nothing" {
    for arguments in '--all --nope' '--all -j0' '--all -j x' '--all --tap' '--all=yes' '--all {}' \
        '--audit --force' '--all --only x' '--all --record' '--audit --record --strict' \
        '--all --repair-sql' '--all --report a.md' '--target dwh --schema s' '--blocking --accept --where x'; do
        # shellcheck disable=SC2086 # split into words
        run -3 ./ddrun $arguments
    done
    run -3 script -qec ./ddrun /dev/null
    assert_contains "$output" 'nothing is selected'
    [[ ! -e calls ]]
}

@test "--help works, and --version agrees with the programs" {
    run -0 ./ddrun --help
    assert_contains "$output" 'usage: ddrun'
    run -0 ./ddrun --version
    assert_equal "$output" "$("$DD_BIN/ddplan" --version | sed s/ddplan/ddrun/)"
}
