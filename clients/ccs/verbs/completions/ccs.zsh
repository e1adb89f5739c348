#compdef ccs
# Completion of ccs for zsh. In ~/.zshrc, after compinit: source <(ccs completions zsh)
_ccs() {
  local line="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a answer=("${(@f)$(command ccs completions zsh --line="$line" 2>/dev/null)}")
  local kind=$answer[1]
  shift answer
  case $kind in
    words) compset -P '*@'; _describe ccs answer ;;
    files) compset -P 1 '--*='; _files ;;
    directories) compset -P 1 '--*='; _files -/ ;;
    *) return 1 ;;
  esac
}

# As a file named _ccs in $fpath, this is the body of the function, and runs for the first completion.
if [[ $funcstack[1] == _ccs ]]; then
  _ccs "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _ccs ccs
fi
