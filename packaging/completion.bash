# shellcheck shell=bash
# Completion for perfroi. Commands and options come from --help, and events from `perfroi list`.

_perfroi_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${cur#"${2-}"}")
}

_perfroi_help() {
    ARGP_HELP_FMT=rmargin=9999,opt-doc-col=99 "$@" --help 2>/dev/null
}

_perfroi() {
    local cur prev words cword split i program=$1
    __expand_tilde_by_ref program
    _init_completion -s -n : || return

    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    if ((cword == 1)); then
        _perfroi_offer "$(_perfroi_help "$program" | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $prev == @(-e|--event) ]]; then
        _perfroi_offer "$("$program" list 2>/dev/null | awk '/^  [^ ]/ { print $1 }')" "${cur%"${cur##*,}"}"
        __ltrim_colon_completions "$cur"
    elif [[ $prev == --format ]]; then
        _perfroi_offer "$(_perfroi_help "$program" "${words[1]}" |
            sed -nE '/--format=/ { s/.*=FORMAT +//; s/ *[;(].*//; s/,| or/ /g; p }')"
    elif [[ $split == false && $cur == -* ]]; then
        _perfroi_offer "$(_perfroi_help "$program" "${words[1]}" |
            sed -nE 's/^ +(-.([^ ]| [^ ])*).*/\1/p' | grep -oE -- '--[a-z0-9-]+=?')"
        [[ ${COMPREPLY-} != *= ]] || compopt -o nospace
    elif [[ ${words[1]} == sim ]] && ((cword == 2)); then
        _perfroi_offer "$(_perfroi_help "$program" sim | grep -m1 -oE '[a-z]+(\|[a-z]+)+' | tr '|' ' ')"
    else
        _filedir
    fi
}

complete -F _perfroi perfroi
