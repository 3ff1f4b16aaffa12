#!/usr/bin/env bats
# ddalert --report: the verdict, what the page shows, and how the file is written.
# shellcheck disable=SC2154,SC2016 # bats sets $stderr; jq and Markdown have $ and ` of their own

load ../lib/common
load ../lib/ledger

setup_file() { servers_init && ledger_start; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# table(NAME), failing, row(KIND; KEY) and signed make a schema's run; window and audit a history.
MAKERS='
def table($name): {v: 1, kind: "result", check: "shop.\($name)", schema_run: "r1", status: "PASS",
    source_connection: "mysql://old/shop", target_connection: "postgres://new/shop", version: "9.8.7",
    started_at: "2026-07-29T10:00:00Z", compared_columns: ["id", "a"], skipped_columns: [],
    results: [{type: "row_count", status: "PASS", source: "1204", target: "1204"},
              {type: "row_checksum", status: "PASS"}, {type: "structure", status: "PASS"}]};
def failing: .status = "FAIL" | .reason = "the digests differ" | .rows = {changed: 1};
def row($diff; $key): {v: 1, kind: "row", check: "shop.b", $diff, key: [$key]};
def finding($table; $type): {v: 1, kind: "finding", check: "shop.\($table)", schema_run: "r1", status: "FAIL", $type,
    what: "its \($type) is missing", effect: "that does harm"};
def weakened: .status = "FAIL" | .results[2].status = "FAIL" | .lost = 1;
def signed: map(select(.kind == "result").status) as $all | .[], {v: 1, kind: "summary", schema_run: "r1",
    lost: (map(select(.kind == "finding" and .status == "FAIL")) | length), not_compared: ["Grants"],
    tables: ($all | length), passed: ($all - ["FAIL", "ERROR"] | length), source_schema: "shop",
    failed: ($all - ["PASS", "ERROR"] | length), errors: ($all - ["PASS", "FAIL"] | length)};
def clean: [table("a", "b", "c")] | signed;
def clock: 1577836800 + . * 3600 | todate;
def window($hour; $status): table("a") | del(.schema_run) + {check_id: "c1", run_id: "run-\($hour)", $status,
    attempt: 1, scheduled_for: ($hour + 1 | clock), window_start: ($hour | clock), window_end: ($hour + 1 | clock)};
def audit($hour; $status): window($hour - 1; $status) | del(.window_start, .window_end) | .audit = true;
'
records() { jq -cn "${@:2}" "$MAKERS $1"; }

# seen FILE: the page's text. Markdown goes through GitHub's own renderer.
seen() {
    if [[ $1 == *.md ]]; then cmark-gfm --unsafe -e table -e autolink -e strikethrough -e tasklist "$1"; else cat "$1"; fi |
        python3 -I "$DD_ROOT/t/lib/page.py"
}

# headline STATUS WANTED RECORDS: leaves the Markdown in $page.
headline() {
    records "$3" >input
    run "-$1" ddalert --report page.md <input
    page=$(<page.md)
    assert_equal "${page%%$'\n'*}" "# $2"
    [[ $2 == *equal* ]] || refute_contains "${page,,}" equal
}

# bar LABEL: that line of the timeline in $page, with each run of one symbol as one.
bar() { grep -A1 "^$1: " <<<"$page" | tail -n 1 | tr -s '=haEF.'; }

@test "a sign-off has the verdict, what differs, and what was and was not compared, in that order" {
    records '[(table("a") | .skipped_columns = [{column: "card", reason: "masked"}] | .notes = ["its sequence is behind"]),
        row("changed"; "7") + {columns: ["a"], source: {id: "7", a: "x "}, target: {id: "7", a: null}},
        (table("b") | failing), table("c"),
        (table("d") | .status = "ERROR" | .reason = "permission denied" | .results = [] | del(.compared_columns))] |
        signed | select(.kind == "summary").only_in_target = ["scratch"]' >input
    run -2 --separate-stderr ddalert --report page.html <input
    assert_equal "$output" ''
    assert_equal "$stderr" 'ddalert: page.html: 1 of 4 tables differs'
    assert_equal "$(seen page.html | sed '$s/ [0-9].*//')" '1 of 4 tables differs
1 failed, 1 ended in an error, 2 passed. 1 table passed with something left out. 1 table exists only in the target.
ERROR Rows: different in 1 of 4 tables; could not be compared in 1 of 4 tables
ERROR Structure: could not be compared in 1 of 4 tables
Source | mysql://old/shop, schema shop
Target | postgres://new/shop
Compared | 2026-07-29 10:00 UTC
Checks | row_count, row_checksum, structure
Version | ddtools 9.8.7
What differs
FAIL shop.b
Rows: 1 changed
the digests differ
Row | Key | Column | Source | Target
changed | 7 | a | "x " | NULL
What could not be verified
ERROR shop.d
permission denied
What was not compared
Tables that only the target has: scratch
Grants
shop.a — Columns left out (masked): card
Notes
shop.a — its sequence is behind
What was compared
Result | Table | Source rows | Target rows | Columns | Remarks
FAIL | shop.b | 1,204 | 1,204 | 2 | 1 changed
ERROR | shop.d
PASS in part | shop.a | 1,204 | 1,204 | 2 of 3
PASS | shop.c | 1,204 | 1,204 | 2
Written by ddalert'
}

@test "a whole and clean run is equal, and so are two of them" {
    headline 0 'All 3 tables are equal' 'clean | select(.tables).rows = 3612'
    assert_equal "$output" ''
    headline 0 'All 6 tables are equal' 'clean, (clean | .schema_run = "r2" | .check += "2"), {v: 1, kind: "new"}'
    headline 0 'The table is equal' 'table("a") | del(.schema_run)'
    assert_contains "$page" 'Any table that is not named on this page'
    run -0 ddalert --summary --report page.md <input
    assert_equal "$output" 'ddalert: page.md: The table is equal'
}

@test "rows and structure are judged apart, and only both make tables equal" {
    headline 0 'All 3 tables have the same rows' 'clean | select(.check == "shop.b").results |= .[:2]'
    assert_contains "$page" 'Structure: nothing lost; not compared in 1 of 3 tables'
    headline 0 'All 3 tables are equal in what was compared' 'clean | select(.tables).partial = true'
    headline 0 'Both tables are equal' '[table("a", "b"), (finding("a"; "index") | .status = "PASS")] | signed'
    assert_contains "$page" $'## What the target has gained\n\n| Where | What |\n|---|---|\n| shop.a | its index is missing |'

    lost='The rows match, but the target has lost structure'
    headline 1 "$lost" '[table("a"), finding("b"; "index", "primary_key"), (table("b") | weakened)] | signed'
    assert_equal "$(grep '^###' page.md)" '### PASS: Rows: the same in both tables
### FAIL: Structure: 2 things lost
### FAIL: Primary keys: that does harm
### FAIL: Indexes: that does harm'
    headline 1 "$lost" '[table("a"), finding("v"; "view")] | signed'
    headline 1 '1 of 2 tables differs, and the target has lost structure' \
        '[(table("a") | failing), finding("b"; "index"), (table("b") | weakened)] | signed'
    headline 2 'No verdict: the run is incomplete' '[table("a"), finding("v"; "view")] | signed | select(.type | not)'
    refute_contains "$page" 'nothing lost'
}

@test "an audit's part that passes does not heal another that failed" {
    headline 1 'The check is failing' 'audit(2; "FAIL"), (audit(2, 3; "PASS") | .part_id = 7)'
    headline 0 'The check passes' 'audit(2; "FAIL"), (audit(2; "PASS") | .part_id = 7), audit(3; "PASS")'
    first='(audit(2; "PASS") | .part = {axis: "id", from: null, to: "100"})'
    headline 2 'The check has unverified time' "$first"
    headline 0 'The check passes' "$first"', (audit(2; "PASS") | .part_id = 7 | .part = {axis: "id", from: "100", to: null})'
}

@test "a page that holds keys is for its owner alone" {
    umask 022
    headline 1 '1 of 2 tables differs' '[table("a"), (table("b") | failing)] | signed'
    assert_equal "$(stat -c %a page.md)" 644
    records '[row("missing"; "41"), (table("b") | failing)] | signed' >input
    for file in page.md new.html; do
        run -1 ddalert --report "$file" <input
        assert_equal "$(stat -c %a "$file")" 600
    done
}

@test "a run that is cut short anywhere is not equal" {
    records clean >whole
    for ((bytes = 0; bytes < $(wc -c <whole) - 1; bytes += 97)); do
        run -2 ddalert --report page.md < <(head -c "$bytes" whole)
        assert_equal "$(head -n 1 page.md)" '# No verdict: the run is incomplete'
    done
    headline 2 'No verdict: the run is incomplete' 'clean | select(.kind == "result")'
    assert_contains "$page" 'cut short before its summary'
    headline 2 'At least 1 table differs' 'table("a") | failing'
}

@test "nor is one whose summary does not match, or that holds an error" {
    for stream in 'empty' '[] | signed' 'clean | select(.check != "shop.b")' 'clean | select(.kind == "summary")' \
        'clean, table("d")' 'clean, clean' 'clean | select(.check == "shop.b").check = "shop.a"' \
        'clean, (table("d") | .schema_run = "r2")' 'clean | del(.schema_run) | select(.check != "shop.b")' \
        'clean | select(.tables) += ({tables: 4})' 'clean | select(.tables) += {passed: 2, failed: 1}' \
        'clean | select(.tables).rows = 3611' 'clean | del(.errors)' \
        'clean | select(.tables).status = "ERROR"' 'clean, "not a record"' \
        'clean, {v: 1, kind: "error", program: "ddprobe", message: "killed"}' 'clean, {v: 1, kind: "job"}' \
        'clean | select(.check == "shop.b").error = "not stored"'; do
        echo "$stream"
        headline 2 'No verdict: the run is incomplete' "$stream"
    done
    for change in '.status = "ERROR"' '.status = "pass"' '.status = "SKIPPED"' '.status = "PENDING"' \
        '.results[1].status = "ERROR"'; do
        headline 2 '1 of 2 tables could not be compared' "table(\"a\"), (table(\"b\") | $change) | del(.schema_run)"
    done
    headline 2 'At least 1 comparison differs' 'row("missing"; "41"), clean'
    assert_contains "$page" '| missing | 41 |'
}

@test "a PASS that left something out says what" {
    while IFS='~' read -r change sentence; do
        headline 0 'All 3 tables are equal in what was compared' "clean | select(.check == \"shop.b\") |= ($change)"
        assert_contains "$page" "- shop.b — $sentence"
        assert_equal "$(grep -c '^| PASS in part | shop.b' page.md)/$(grep -c '^| PASS |' page.md)" 1/2
    done <<'END'
.where = "a = 1"~Only rows where a = 1
.source_where = "a = 1"~Only source rows where a = 1
.target_where = "a = 1"~Only target rows where a = 1
.window_start = (1 | clock)~Only rows with a timestamp from 2020-01-01 01:00 UTC on
.grace_seconds = 900~Rows changed in the last 15m
.tolerate = ["milliseconds"]~Tolerated: milliseconds
.float_digits = 6~Floating-point numbers were compared to 6
.column_rules.a.within = "0.5"~a may differ by up to 0.5
.column_rules.a.target_expr = "trim(a)"~The target's a was read as trim(a)
.rows = {in_flight: 2, oldest_excused_seconds: 90}~Rows excused as lag: 2 in flight; the oldest copy was 1min30s old
del(.results[1])~The rows' values were not compared
del(.skipped_columns)~The result does not say which columns were compared
.partial = true~The result says that something was left out
END
    headline 0 'All 3 tables are equal in what was compared' 'clean | select(.tables).skipped_tables = ["logs"]'
    assert_contains "$page" 'Tables skipped on request: logs'
    headline 0 'All 3 tables are equal in what was compared' 'clean | .where = "a = 1"'
    assert_equal "$(grep 'a = 1' page.md)" '- Every table — Only rows where a = 1'
}

@test "names and values stay text in both formats" {
    cat >names <<'END'
<script>alert(1)</script><img src=x onerror=alert(1)>
</td></table></style><!-- &amp; &#60; "'
[link](javascript:alert(1)) ![image](x.png) <a@b.example>
http://a.example www.a.example ann@a.example @@all
*a* **b** _c_ __d__ ~~e~~ `f` ```g order_items $x$
a|b \| \\| c\
# heading #
- item
+ item
1. item
2) item
> quote
[ ] task
    four   spaces
---
===
END
    records '[($names | split("\n")[:-1][]) as $name |
        (row("changed"; $name) + {check: $name, columns: [$name], source: {($name): $name}, target: {($name): "x"}}),
        (table("") | failing | .check = $name | .reason = $name | .where = $name | .notes = [$name])] | signed' \
        --rawfile names names >input
    for file in page.html page.md; do
        run -1 ddalert --report "$file" <input
        seen "$file" >text
        while IFS= read -r name; do
            quoted=${name//\\/\\\\}
            quoted=\"${quoted//\"/\\\"}\"
            [[ $name != --- ]] || quoted=$name
            for line in "$name" "changed | $quoted | $name | $quoted | x" "$name — Only rows where $name" \
                "FAIL | $name | 1,204 | 1,204 | 2 | 1 changed"; do
                grep -qxF -- "$line" text || fail "$file lacks: $line" "$(<text)"
            done
        done <names
    done
}

@test "control characters are shown, and a password is not" {
    records 'table("a\n\n# b\u001b\u202e") | del(.schema_run) | .source_connection = "postgres://ann:canary@db/shop"' >input
    for file in page.html page.md; do
        ddalert --report "$file" <input
        assert_contains "$(seen "$file")" 'PASS | shop.a\x0a\x0a# b\x1b\xe2\x80\xae | 1,204'
        assert_contains "$(seen "$file")" 'postgres://ann@db/shop'
    done
}

@test "fields of the wrong type or size do no harm" {
    records '(table("b") | failing), window(1; "FAIL"), row("changed"; "1") + {columns: ["a"], source: {a: "1"}, target: {a: "2"}},
        ([] | signed) | . + {column_rules: {a: {within: "1"}}, notes: ["n"], only_in_target: ["t"], grace_seconds: 1} |
        (paths | select(. != ["v"] and . != ["kind"])) as $path | setpath($path; null, -1, 9e18, "", "\u0000", [[]], {a: 1})' >input
    run -2 ddalert --report page.html <input
    seen page.html >text
}

@test "very many differing rows make a small page, on which a rare kind still shows" {
    {
        yes "$(records 'row("missing"; "x" * 300)')" | head -n 50000
        records '[row("changed"; "7") + {columns: ["a"], source: {a: ("é" * 900 + "left")}, target: {a: ("é" * 900 + "right")}},
            (table("b") | failing)] | signed'
    } >input
    run -1 ddalert --report page.md <input
    assert_equal "$(grep -c '^| missing' page.md)" 20
    assert_contains "$(<page.md)" 'Not shown: 49,980 more rows.'
    grep -qE '^\| changed \| 7 \| a \| …(é)+left" \| …(é)+right" \|$' page.md
    (($(wc -c <page.md) < 8000))

    records '[range(500) | "t\(.)" as $name | (range(20) | row("extra"; "\(.)") | .check = "shop.\($name)"),
        (table($name) | failing)] | signed' >input
    run -1 ddalert --report page.html <input
    assert_equal "$(grep -c '>0</td>' page.html)" 500
    (($(wc -c <page.html) < 1200000))
}

@test "a history is drawn as a timeline, whatever order it comes in" {
    history='window(0; "PASS"), window(1; "FAIL"), (window(1; "PASS") | .attempt = 2), window(2; "PASS"),
        (window(3; "FAIL") + {accepted: true, accepted_reference: "OPS-7"}), window(6; "ERROR"), window(7; "FAIL"),
        window(8; "PASS"), audit(2; "FAIL"), audit(5; "PASS")'
    for order in . reverse; do
        headline 2 'The check is failing' "[$history] | $order | .[]"
        assert_equal "$(bar Windows) $(bar Audits)" '=h=a.EF= .h.=.'
        assert_contains "$page" 'Windows: 3 passed, 1 healed, 1 accepted, 1 in error, 1 failed, 2h unchecked'
        assert_contains "$page" '(run run-3, accepted under OPS-7)'
        assert_contains "$page" 'No window covers 2020-01-01 04:00 to 06:00 UTC; 2h in all'
        refute_contains "$page" 'run-1'
    done
    run -2 ddalert --report page.html <input
    assert_equal "$(grep -oP '<i class="\K\w+(?=" style)' page.html | head -n 8 | xargs)" \
        'passed healed passed accepted unchecked error failed passed'
    headline 1 'The check is failing' 'range(2000) as $hour | window($hour; if $hour == 790 then "FAIL" else "PASS" end)'
    assert_equal "$(bar Windows)" '=F='
}

@test "a history passes only when nothing in it is unresolved" {
    headline 0 'The check passes' 'window(0, 1; "PASS"), window(1; "SKIPPED")'
    assert_contains "$page" 'It is checked up to 2020-01-01 02:00 UTC.'
    headline 0 'The check passes' 'window(0; "FAIL"), (window(0; "PASS") | .attempt = 2), audit(1; "FAIL"), audit(2; "PASS")'
    headline 1 'The check has accepted differences' 'audit(1; "FAIL"), (audit(2; "FAIL") | .accepted = true)'
    for stream in 'window(0; "PASS"), (window(0; "FAIL") | .attempt = 2)' 'window(0; "FAIL", "PASS")' \
        'window(0; "FAIL"), (window(1; "PASS") | .window_start = null)' 'window(0; "FAIL"), audit(2; "PASS")' \
        'window(0; "PASS"), audit(1; "PASS"), audit(2; "FAIL"), audit(3; "SKIPPED")'; do
        headline 1 'The check is failing' "$stream"
    done
    headline 1 '1 of 2 revisions is failing' 'window(0; "FAIL"), window(0; "PASS") + {attempt: 2, check_id: "c2"}'
    headline 1 '1 of 2 comparisons is failing' 'window(0; "FAIL"), window(0; "PASS") + {attempt: 2, run_id: null}'
    for stream in 'window(0, 2; "PASS")' 'window(0; "PASS"), window(1; "SKIPPED")' \
        'window(0; "PASS"), {v: 1, kind: "coverage", check_id: "c1", ok: false, stale: true}'; do
        headline 2 'The check has unverified time' "$stream"
    done
    headline 2 '1 of 2 checks has unverified time' \
        'window(0; "PASS"), {v: 1, kind: "coverage", check: "new", check_id: "c2", coverage_status: "PENDING"}'
}

@test "a real schema is equal only when it is whole, and its differences are named" {
    shop=$(new_database backend) dwh=$(new_database backend)
    for database in "$shop" "$dwh"; do
        sql backend "$database" "CREATE TABLE \"<b>|\" (id int PRIMARY KEY, v text); CREATE TABLE t (id int PRIMARY KEY, card text);
            INSERT INTO \"<b>|\" VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (1, 'c')"
    done
    compare=(ddprobe --source "$(url backend "$shop")" --target "$(url backend "$dwh")" --schema public)
    "${compare[@]}" >input
    run -0 ddalert --summary --report page.md <input
    assert_equal "$output" 'ddalert: page.md: Both tables are equal'
    for line in 1 2 3; do
        run -2 ddalert --report page.md < <(sed "${line}d" input)
        assert_contains "$output" 'No verdict'
    done
    sql backend "$dwh" "UPDATE \"<b>|\" SET v = '<i>' WHERE id = 2; CREATE TABLE stray ()"
    run -1 ddalert --report page.html < <("${compare[@]}" --values --exclude card)
    page=$(seen page.html)
    assert_contains "$page" '1 of 2 tables differs'
    assert_contains "$page" 'changed | 2 | v | b | "<i>"'
    assert_contains "$page" 'public.t — Columns left out (excluded): card'
    assert_contains "$page" 'Tables that only the target has: stray'
}

@test "a real history is drawn as the backend judges it" {
    ledger_new
    import orders '.audit_frequency = "0 3 * * *"'
    record 01 PASS
    record 02 FAIL
    failed=$(record 03 FAIL)
    record 05 PASS
    audit 02 FAIL
    run -1 ddalert --report page.md < <(ddplan --history)
    page=$(<page.md)
    assert_equal "$(bar Windows) $(bar Audits)" '=F.= .F.'
    record 02 PASS
    record 04 PASS
    audit 04 PASS
    ddplan --run-id "$failed" --accept --remediation-ref OPS-7 | ddrecord
    run -1 ddalert --report page.md < <(ddplan --history || true; ddplan --coverage --max-age 36500d --max-audit-age 36500d)
    assert_equal "$output" 'ddalert: page.md: The check has accepted differences'
    page=$(<page.md)
    assert_equal "$(bar Windows) $(bar Audits)" '=ha= .h.=.'
    assert_contains "$page" "(run $failed, accepted under OPS-7)"
}

@test "records saved by release 1.0.0 make a page" {
    run -2 ddalert --report page.md <"$DD_ROOT/t/release/1.0.0/history.ndjson"
    page=$(<page.md)
    assert_equal "$(grep -A1 '^Windows' page.md | grep '^=' | tr -s '=haEF.' | xargs)" '=h=F= =E =.'
    run -1 ddalert --report page.html <"$DD_ROOT/t/release/1.0.0/failure.ndjson"
    page=$(seen page.html)
    assert_contains "$page" 'changed | 11 | amount | 13.75 | 0.00'
    assert_contains "$page" 'refunds — The result does not say which columns were compared'
    assert_contains "$page" 'PASS in part | dwh/shop/public/refunds | 30 | 30'
}

@test "the file is replaced whole, through a link, and keeps its permissions" {
    records clean >input
    mkdir out
    echo old >out/page.html
    chmod 640 out/page.html
    ln -s out/page.html link.html
    run -2 bash -c 'trap "" XFSZ; ulimit -f 1; exec ddalert --report link.html <input'
    assert_equal "$output" 'ddalert: cannot write link.html: File too large'
    assert_equal "$(ls -A out) $(<out/page.html)" 'page.html old'
    ddalert --report link.html <input
    assert_equal "$(ls -A out) $(stat -c %a out/page.html) $(tail -n 1 out/page.html)" 'page.html 640 </html>'
    (umask 077 && ddalert --report new.MD <input)
    assert_equal "$(stat -c %a new.MD)" 600
}

@test "a path that will not do is refused before any input is read" {
    mkdir folder.html
    records clean >input
    for case in 'page.pdf:must end in .html or .md' 'page:must end in' 'folder.html:not a regular file' \
        'nowhere/page.md:No such file or directory'; do
        {
            run -3 ddalert --report "${case%%:*}"
            cmp - input
        } < <(cat input)
        assert_contains "$output" "${case#*:}"
    done
}

@test "it reads no config, and spools and sends nothing" {
    records '[table("b") | failing] | signed' >input
    run -1 ddalert -C nowhere --report page.md <input
    assert_equal "$output" 'ddalert: page.md: The table differs'
    [[ ! -e $DD_ALERT_SPOOL ]]
    run ddalert -C nowhere <input
    assert_contains "$output" nowhere
}
