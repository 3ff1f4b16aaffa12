# usage: zsh -f complete.zsh COMPLETION_FOLDER LINE
# Types the line into an interactive zsh, and prints what it offers, one word to a line.
zmodload zsh/zpty
zpty shell TERM=dumb zsh -fi
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -uD; bindkey -e"
zpty -w shell 'compadd() { local -a got; (( ${@[(I)-[ODA]]} )) || { builtin compadd -O got "$@"; print -rl -- "" OFFER=$^got }; builtin compadd "$@" }'
zpty -w shell 'offer() { _main_complete; compstate[list]=; print "\nFINI""SHED" }; zle -C offer complete-word offer; bindkey "^I" offer; print REA""DY'
zpty -r shell shown '*READY*'
zpty -wn shell "$2"$'\t'
zpty -r shell shown '*FINISHED*'
zpty -d shell
print -r -- "${shown//$'\r'}" | sed -n 's/^OFFER=//p'
