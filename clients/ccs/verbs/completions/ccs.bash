# Completion of ccs for bash. In ~/.bashrc: eval "$(ccs completions bash)"
_ccs() {
  local kind word
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r word; do COMPREPLY+=("$word"); done
  } < <(command ccs completions bash --line="${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
  case $kind in
    files) compopt -o default 2>/dev/null ;;
    directories) compopt -o dirnames 2>/dev/null ;;
  esac
  return 0
}

# The bash 3.2 of macOS has no compopt, so there file names stand in whenever nothing else fits.
if type compopt >/dev/null 2>&1; then
  complete -F _ccs ccs
else
  complete -o default -F _ccs ccs
fi
