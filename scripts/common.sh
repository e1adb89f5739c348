# shellcheck shell=bash
# What scripts/install and scripts/test share. It also runs under macOS's bash 3.2.

have() { command -v "$1" >/dev/null; }
say() { printf '\n==> %s\n' "$*" >&2; }
die() { printf '%s: %s\n' "$0" "$*" >&2; exit 1; }

# Asks at a terminal, and stops on anything but yes. With nobody to ask, it says what it does and goes on.
confirm() {
  say "$1"
  [[ -t 0 ]] || return 0
  local answer
  read -r -p "Go ahead? [Y/n] " answer || answer=no
  case $answer in
    '' | [Yy] | [Yy][Ee][Ss]) ;;
    *) die "stopped. Install that your own way, then run this again." ;;
  esac
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "run this as root, then try again: $*"
  fi
}

apt_install() {
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

is_mac() { [[ $(uname) == Darwin ]]; }

# Without them, macOS still has a `cc` and a `git`, which only offer to install them.
ensure_developer_tools() {
  xcode-select --print-path &>/dev/null ||
    die "Apple's developer tools are missing. Run \`xcode-select --install\`, then run this again."
}

ensure_rust() {
  have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! have cargo; then
    have curl || die "Rust is missing. Install it from https://rustup.rs, then run this again."
    confirm "Rust is missing. Installing it with rustup (https://rustup.rs)."
    curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y
  fi
}

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ccs-tests

# What `ccs usage` is held to, by a test and by the benchmark.
install_ccusage() {
  local version=20.0.24
  grep -qs "\"version\": \"$version\"" "$cache/peers/node_modules/ccusage/package.json" && return
  confirm "Installing ccusage $version from npm into $cache/peers."
  npm install --prefix "$cache/peers" --no-audit --no-fund --save-exact "ccusage@$version" >&2
}

install_python_tools() {
  if ! cmp -s tests/requirements.txt "$cache/venv/requirements.txt"; then
    confirm "Installing the Python test tools into $cache/venv."
    python3 -m venv --clear "$cache/venv"
    "$cache/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt "$cache/venv/"
  fi
  PATH=$cache/venv/bin:$PATH
}
