#compdef gpuwait
# Completion for zsh. The program knows its own commands, options and scenarios: see cli/completion.hpp.

local -a answer
answer=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compadd -- $answer[2,-1]
case $answer[1] in
  files) _files ;;
  command) compset -N -- && _normal ;;
esac
(( compstate[nmatches] ))
