#!/usr/bin/env bats
# ddconf: YAML as people save it, templates, and the limits.
# shellcheck disable=SC2016,SC2154 # a quoted $ is meant as text, and bats sets $stderr

load ../lib/common
load ../lib/conf

setup() {
    new_project
    clean=$(ddconf)
    cp p/tap_shop.yml good
}

reads_as_clean() {
    run -0 ddconf
    assert_equal "$output" "$clean"
}

@test "encodings and line endings change nothing" {
    edit 's/orders/commandes_été/' && cp p/tap_shop.yml good && clean=$(ddconf)
    for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE UTF-32BE; do
        for bom in '' '\xef\xbb\xbf'; do
            { printf '%b' "$bom" && sed 's/$/\r/' good; } | iconv -f UTF-8 -t $encoding >p/tap_shop.yml
            reads_as_clean
        done
    done
    assert_equal "$(setting tap:shop .password)" canary-shop
    iconv -f UTF-8 -t LATIN1 good >p/tap_shop.yml
    refused 'p/tap_shop.yml:18: the text is neither UTF-8 nor UTF-16'
    iconv -f UTF-8 -t UTF-16 good | head -c -1 >p/tap_shop.yml
    refused 'p/tap_shop.yml:23: the text is neither'
}

@test "stray spaces, quotes, lone items and document markers change nothing" {
    edit 's/key_column: id/"key_column ": [" id\\_"]/; s/orders/" orders "/; s/$/  /'
    edit 's/-15h/" -15h"/; 1i ---'
    with 'schema_version: "1"' 'row_limit: 100_000' 'limit: 1000.0' 'grace: ~' 'where: !!null x'
    printf -- '...\n---' >>p/tap_shop.yml
    reads_as_clean
}

@test "every spelling of a boolean" {
    for word in False no '"false"' OFF n 0; do
        cp good p/tap_shop.yml && with "strict: $word"
        reads_as_clean
    done
    for word in True YES '"true"' on y 1; do
        cp good p/tap_shop.yml && with "strict: $word"
        assert_contains "$(ddconf)" '"strict":true'
    done
}

@test "a name that looks like a number or a boolean stays as written" {
    edit 's/key_column: id/key_column: [no, 007, 1.50]/'
    assert_equal "$(defined .key_columns)" '["no","007","1.50"]'
}

@test "an accent written as its own character is kept, with a warning" {
    edit 's/orders/cafe\xcc\x81/'
    run -0 ddconf
    assert_contains "$output" ':18: warning: table_name: an accent is a character of its own'
    assert_equal "$(field definition .source_table)" $'cafe\xcc\x81'
}

@test "anchors and merges: own keys win, then the earlier merge" {
    edit '1i a: \&a {key_column: id, checks: min_key}\nb: \&b {<<: *a, key_column: b, timestamp_column: \&t updated_at}'
    edit '/^ *key_column/d; /^ *timestamp_column/d'
    with '<<: [*a, *b]'
    reads_as_clean
    with 'exclude_columns: [*t]'
    reads_as_clean
}

@test "what is ambiguous names file, line and cause" {
    while IFS='|' read -r text message; do
        cp good p/tap_shop.yml && printf '%b\n' "$text" >>p/tap_shop.yml
        run -3 ddconf
        assert_contains "$output" "p/tap_shop.yml:$message"
        refute_contains "$output" canary
    done <<'CASES'
          key_column: other|24: duplicate key 'key_column', already on line 21
\t\tstrict: true|24: a tab in the indentation
          \tstrict: true|24: a tab in the indentation
\xc2\xa0\xc2\xa0strict: true|24: a no-break space
x:\xc2\xa0y\nz: 1|24: a no-break space
---\nid: second|25: a second YAML document
password: *canary|24: an alias with no anchor
loop: &loop [*loop]|24: an alias with no anchor
x: {<<: 5}|24: << takes a mapping
? [a]\n: b|24: a key must be plain text
x: "canary|25: bad YAML
x: \x01|24: bad YAML: control characters
          where: "a\\0b"|24: where: the value holds a NUL
          where: !canary|24: where: the value has a YAML tag
{{ env_var['K'] }}: 1|24: a template cannot stand in a key
{% if x %}|24: Jinja statements and comments are not supported
          where: "{{ env_var['A'] or 'b' }}"|24: where: this template is not supported
CASES
    echo '- a list' >p/tap_shop.yml
    refused 'p/tap_shop.yml:1: the file must hold a mapping'
}

@test "env_var fills in values, in any quoting" {
    edit "s/id: shop/id: {{env_var.TAP}}/; s/-15h/'-{{ env_var['HOURS'] }}h'/"
    edit 's/\[status, amount\]/{{ env_var["COLUMNS_"] }}/'
    edit "s/canary-shop/\"{{ env_var['SECRET'] }}\" # {{ env_var['UNSET'] }} {{ any }}/"
    export TAP=shop HOURS=15 COLUMNS_='[status, amount]'
    reads_as_clean
    secret=$'a"b\' #c: {{ d }}\\n\n é '
    assert_equal "$(SECRET=$secret setting tap:shop '.password + "."')" "$secret."
    SECRET=$'\xff' refused ':8: password: the value is not UTF-8' --connection tap:shop
}

@test "an unset variable is an error only where the value is needed" {
    edit "s/canary-shop/{{ env_var['SECRET'] }}/"
    reads_as_clean
    run -0 ddconf --validate
    assert_contains "$output" ':8: warning: password: the environment variable SECRET is not set'
    refused ':8: password: the environment variable SECRET is not set' --connection tap:shop
    edit "s/key_column: id/key_column: {{ env_var['KEY'] }}/"
    refused ':21: key_column: the environment variable KEY is not set'
}

@test "other Jinja in a connection is an error even before the connection is used" {
    edit "s/canary-shop/\"{{ lookup('file', 'x') }}\"/"
    refused ':8: password: this template is not supported'
}

# AddressSanitizer reserves terabytes of addresses, so there its own cap on memory stands in.
capped() {
    ldd "$DD_BIN/ddconf" | grep -q libasan || nm "$DD_BIN/ddconf" | grep -q __asan_init || ulimit -v 262144
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:hard_rss_limit_mb=1024 timeout 60 ddconf "$@"
}

over_limit() {
    run -3 capped "${@:2}"
    assert_contains "$output" "$1"
}

@test "a file may have 16 MiB, and no more" {
    { cat good && printf '#' && repeat 0123456789abcdef 1048576; } >long
    head -c 16777216 long >p/tap_shop.yml
    reads_as_clean
    head -c 16777217 long >p/tap_shop.yml
    over_limit 'p/tap_shop.yml: the file is over the limit of 16 MiB'
    over_limit 'limit of 16 MiB' -C /dev/zero
}

@test "nesting may reach 64, aliases included" {
    echo "x: &x $(repeat [ 63)$(repeat ] 63)" >>p/tap_shop.yml
    reads_as_clean
    echo 'y: [*x]' >>p/tap_shop.yml
    over_limit ':25: over the nesting limit of 64'
    { printf 'x: ' && repeat [ 1000000; } >p/tap_shop.yml
    over_limit ':1: over the nesting limit of 64'
}

@test "alias expansion is bounded, in values and in text" {
    echo 'a0: &a0 {x: 1}' >>p/tap_shop.yml
    for i in {1..20}; do echo "a$i: &a$i {<<: [$(repeat "*a$((i - 1))," 9)]}"; done >>p/tap_shop.yml
    over_limit 'counting alias expansion'
    echo "{a: &a $(repeat x 1000000), b: [$(repeat '*a,' 100)]}" >p/tap_shop.yml
    over_limit 'counting alias expansion'
}

@test "so is the expansion of variables" {
    with "where: $(repeat '{{env_var.LONG}}' 11)"
    LONG=$(repeat x 100000) over_limit ':24: where: with its variables it is over the limit of 1 MiB'
}

@test "a definition must leave its job under 120 kB" {
    with "where: $(repeat x 110000)"
    run -0 ddconf
    cp good p/tap_shop.yml && with "where: $(repeat x 120000)"
    over_limit ':18: this definition would put its jobs over the limit of 120 kB'
}
