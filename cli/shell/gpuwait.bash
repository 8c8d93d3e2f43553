# shellcheck shell=bash
# Completion for bash. The program knows its own commands, options and scenarios: see cli/completion.hpp.

_gpuwait() {
  local answer word program=${1/#\~\//$HOME/}
  mapfile -t answer < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  case ${answer[0]:-} in
    files)
      if ((${#COMPREPLY[@]} == 0)); then
        compopt -o default
      else
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
      fi
      ;;
    command)
      # This function is in the bash-completion package.
      declare -F _command_offset >/dev/null || { compopt -o default && return; }
      for word in "${!COMP_WORDS[@]}"; do [[ ${COMP_WORDS[word]} == -- ]] && break; done
      _command_offset $((word + 1))
      ;;
  esac
}

complete -F _gpuwait gpuwait
