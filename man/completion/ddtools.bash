# bash completion for ddtools. Options are read from each program's --help, so they cannot drift.
# shellcheck shell=bash

_ddtools_options() { "$1" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p'; echo --help; echo --version; }

# _ddtools_defined PROGRAM FIELD: its values in the project, which asks no database.
_ddtools_defined() {
    local i config=${DD_CONFIG:-}
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} != -C && ${COMP_WORDS[i]} != --config ]] || config=${COMP_WORDS[i + 1]}
    done
    "${1%dd*}ddconf" -C "${config/#\~/$HOME}" | sed -n "s/.*\"$2\":\"\([^\"\\]*\)\".*/\1/p"
}

# _ddtools_candidates PROGRAM PREVIOUS_WORD WORD
_ddtools_candidates() {
    case ${1##*/}:$2 in
    ddprobe:--target | ddprobe:--only) ;;
    *:--hash) printf '%s\n' auto client server ;;
    *:--timestamp-unit) printf '%s\n' s ms us ;;
    *:--tap | *:--target) _ddtools_defined "$1" "${2#--}_id" ;;
    *:--check | *:--only) _ddtools_defined "$1" check ;;
    *:--format) "$1" --help | grep -e --format | grep -oE 'json|text|prometheus' ;;
    ddrecord:*) printf '%s\n' import migrate prune && _ddtools_options "$1" ;;
    *) [[ $3 != -* ]] || _ddtools_options "$1" ;;
    esac
}

_ddtools() {
    local candidate
    COMPREPLY=()
    case $3 in -C | --config | --secret | --example | --report) compopt -o default 2>/dev/null; return 0 ;; esac
    while IFS= read -r candidate; do
        [[ $candidate != "$2"* ]] || printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$candidate"
    done < <(_ddtools_candidates "${1/#\~/$HOME}" "$3" "$2" 2>/dev/null | sort -u)
}

complete -F _ddtools ddalert ddconf ddplan ddpreflight ddprobe ddrecord ddrun
