#!/usr/bin/env bats
# Both shells offer exactly the options that each program takes, and its page documents them.
# shellcheck disable=SC2034 # the completion function reads COMP_*

load ../lib/common

PROGRAMS=(ddalert ddconf ddplan ddpreflight ddprobe ddrecord ddrun)

# in_bash WORD...: what is offered for the last word.
in_bash() {
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
    # shellcheck source=man/completion/ddtools.bash
    source "$DD_ROOT/man/completion/ddtools.bash"
    [[ $(complete -p "$1") == *'-F _ddtools'* ]] && _ddtools "$1" "${*: -1}" "${*: -2:1}"
    printf '%s\n' "${COMPREPLY[@]}" | sort | xargs
}

in_zsh() { timeout 60 zsh -f "$DD_ROOT/t/lib/complete.zsh" "$DD_ROOT/man/completion" "$*" | sort -u | xargs; }

# The options in the program's own source: its table in C, or ddrun's.
declared() {
    {
        printf '%s\n' --help --version
        if [[ $1 == ddrun ]]; then
            grep -oE -- '^--[a-z-]+' "$DD_ROOT/bin/ddrun"
        else
            grep -rzoP '(?s)struct dd_option \w+\[\] = \{.*?\n *\};' -h "$DD_ROOT/$1" | grep -aoP '\{"\K[a-z-]+' | sed 's/^/--/'
        fi
    } | sort -u | xargs
}

@test "bash offers each program's options" {
    for program in "${PROGRAMS[@]}"; do assert_equal "$(in_bash "$program" --)" "$(declared "$program")"; done
}

@test "zsh offers each program's options" {
    for program in "${PROGRAMS[@]}"; do assert_equal "$(in_zsh "$program" --)" "$(declared "$program")"; done
}

@test "both complete prefixes, subcommands, formats and the project's names" {
    export DD_CONFIG=$DD_ROOT/t/samples/project
    for offered in in_bash in_zsh; do
        assert_equal "$($offered ddprobe --rech)" '--recheck --recheck-rounds'
        assert_equal "$($offered ddrecord im)" import
        assert_equal "$($offered ddplan --format '')" 'json prometheus text'
        assert_equal "$($offered ddrun --hash '')" 'auto client server'
        assert_equal "$($offered ddrun --tap '')" shop
        assert_equal "$(DD_CONFIG='' $offered ddplan -C "$DD_ROOT/t/samples/project" --check d)" dwh/shop/public/orders
    done
}

@test "ddrun forwards every option of ddprobe that it can" {
    own='--claim --explain --format --resume --source --table --target-table'
    assert_equal "$(comm -23 <(declared ddprobe | xargs -n1 | sort) <(declared ddrun | xargs -n1 | sort) | xargs)" "$own"
}

@test "each program's page names all its options" {
    for program in "${PROGRAMS[@]}"; do
        for option in $(declared "$program"); do
            [[ $option == --help || $option == --version ]] ||
                grep -qE -- " ${option#-}( |$)" "$DD_ROOT/man/$program.1" || fail "$program.1 lacks $option"
        done
    done
}
