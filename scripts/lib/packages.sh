# shellcheck shell=bash
# Installs what is missing: system packages with apt, and other programs from conda-forge into .tools/.

say() { printf '%s\n' "$@" >&2; }

fail() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# apt_install PACKAGE...
apt_install() {
  if ! have dpkg-query || ! have apt-get; then
    say "This is not Debian or Ubuntu. Going on in the hope that it has the equivalents of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    have sudo || fail "Some packages are missing and there is no sudo. As root, run:" \
      "  apt-get update && apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  # One dead third-party source fails the update, though the lists that we need have arrived.
  "${apt[@]}" update || say "apt-get update failed; trying with the package lists that there are."
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# apt_unpack PACKAGE unpacks it into .tools/PACKAGE, for a program of a package that would start a service.
apt_unpack() {
  local prefix=$PWD/.tools/$1
  [[ -e $prefix/complete ]] && return
  rm -rf "$prefix"
  mkdir -p "$prefix"
  (cd "$prefix" && apt-get -q download "$1" && dpkg-deb --extract ./*.deb . && touch complete)
}

# Prints the conda-like tool, if there is one. Where it is a shell function, its variable names the program.
conda_tool() {
  local tool
  for tool in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    command -v "$tool" && return
  done
  return 1
}

# conda_install NAME SPEC... makes .tools/NAME afresh. The file "complete" tells it from an interrupted attempt.
conda_install() {
  local prefix=$PWD/.tools/$1
  rm -rf "$prefix"
  mkdir -p .tools
  "$(conda_tool)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" &&
    touch "$prefix/complete"
}

# conda_require NAME SPEC... makes .tools/NAME unless it is there.
conda_require() {
  [[ -e .tools/$1/complete ]] && return
  conda_tool >/dev/null || fail "Taking $1 from conda-forge needs micromamba, mamba or conda."
  say "Taking $1 from conda-forge into .tools/."
  conda_install "$@" >&2
}
