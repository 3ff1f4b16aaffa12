#!/usr/bin/env bats
# ddconf: Ansible Vault, against what ansible-vault itself writes.
# shellcheck disable=SC2154 # bats sets $stderr

load ../lib/common
load ../lib/conf

vault() { LC_ALL=C.UTF-8 ANSIBLE_HOME=$PWD/ansible ansible-vault "$@" </dev/null 2>&1 | cat >vault.log; }

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    printf '  open sésame \n\n' >password
    cp "$DD_ROOT"/t/samples/project/* .
    printf 'canary é #16 by' >block
    printf 'public' >schema
    vault encrypt --vault-password-file password block schema config.yml
    vault encrypt --vault-id prod@password tap_shop.yml
    grep -q '^.ANSIBLE_VAULT;1.1;AES256$' block
    grep -q '^.ANSIBLE_VAULT;1.2;AES256;prod$' tap_shop.yml
}

setup() {
    new_project
    sealed=$BATS_FILE_TMPDIR
    clean=$(ddconf)
    cp "$sealed/password" .
}

# seal OLD_VALUE FILE: puts the encrypted FILE where the tap had that value.
seal() {
    sed 's/^/          /' "$sealed/$2" >indented
    edit "/: $1\$/ { s/: $1/: !vault |/; r indented
}"
}

@test "a value is decrypted only when it is asked for" {
    seal canary-shop block
    assert_equal "$(ddconf)" "$clean"
    run -0 ddconf --validate
    refused 'p/tap_shop.yml:8: password: encrypted, and there is no vault password' --connection tap:shop
    assert_equal "$(ddconf --secret password --connection tap:shop | jq -r .password)" 'canary é #16 by'
    for respelling in 's/!vault/!vault-encrypted/; s/$/\r/' 's/!vault-encrypted |/>/'; do
        edit "$respelling"
        assert_equal "$(DD_VAULT_PASSWORD_FILE=password setting tap:shop .password)" 'canary é #16 by'
    done
}

@test "a value that a definition needs" {
    seal public schema
    refused ':15: source_schema: encrypted'
    assert_equal "$(ddconf --secret password)" "$clean"
}

@test "whole files, in formats 1.1 and 1.2" {
    cp "$sealed"/{config,tap_shop}.yml p
    assert_equal "$(setting target:dwh .password)" canary-dwh
    refused 'p/tap_shop.yml:1: encrypted' --connection tap:shop
    export DD_VAULT_PASSWORD_FILE=password
    assert_equal "$(ddconf)" "$clean"
    mv p/tap_shop.yml p/tap_renamed.yml && edit 's/$/\r/' tap_renamed.yml
    assert_equal "$(setting tap:shop .password) $(setting backend .password)" 'canary-shop canary-app'
}

@test "a wrong password, and each kind of damage, is a clear error" {
    seal canary-shop block
    cp p/tap_shop.yml good
    echo wrong >wrong
    refused ':8: password: cannot decrypt: wrong vault password' --secret wrong --connection tap:shop
    run -3 ddconf --secret wrong --validate
    while IFS='|' read -r damage message; do
        sed "$damage" good >p/tap_shop.yml
        refused "$message" --secret password --connection tap:shop
    done <<'CASES'
s/;1.1;/;1.3;/|the vault header is not
s/AES256/AES/|the vault header is not
14d|the vault text is damaged
11s/$/z/|the vault text is damaged
10,14d|the vault text is damaged
14{s/30$/31/;t;s/..$/30/}|or the text is damaged
CASES
}

@test "an executable password file is a script" {
    seal canary-shop block
    printf '#!/bin/sh\necho run >>runs; echo "open sésame"\n' >script && chmod +x script
    seal public schema
    run -0 ddconf --secret script --validate
    assert_equal "$(cat runs)" run
    echo 'exit 1' >>script
    refused 'the vault password script script failed' --secret script
    chmod +x password
    refused 'taken for a script' --secret password
    echo ' ' >blank
    refused 'is empty' --secret blank
    refused 'cannot read the vault password file gone' --secret gone
}
