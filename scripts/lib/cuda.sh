# shellcheck shell=bash
# Finds or installs a CUDA toolkit. Needs packages.sh.

is_recent_nvcc() {
  [[ $("$1" --version 2>/dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 1208))
}

find_nvcc() {
  local nvcc candidates=("${CUDACXX:-}" "$(command -v nvcc)" /usr/local/cuda{,-13*,-12*}/bin/nvcc)
  if [[ -e .tools/cuda/complete ]]; then candidates+=("$PWD/.tools/cuda/bin/nvcc"); fi
  for nvcc in "${candidates[@]}"; do
    is_recent_nvcc "$nvcc" && command -v "$nvcc" && return
  done
  return 1
}

explain_how_to_get_cuda() {
  fail "$1 Do one of these, then run this again:" \
    "  - Add NVIDIA's apt repository for your system and run: sudo apt-get install cuda-toolkit-13-0" \
    "  - Install micromamba, mamba or conda. This script then takes CUDA from conda-forge into .tools/." \
    "  - If you have CUDA 12.8 or later elsewhere: export CUDACXX=/path/to/cuda/bin/nvcc"
}

install_cuda() {
  conda_tool >/dev/null || explain_how_to_get_cuda "gpuwait needs nvcc 12.8 or later, and none was found."
  # cuda-nvcc would bring a compiler and C library of its own, which do not match the system's libraries.
  local packages=(cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cupti-dev cuda-nvtx-dev)
  local version log=.tools/cuda.log
  mkdir -p .tools
  : >"$log"
  # The oldest release runs with the most drivers, but a mirror may not carry all of it.
  for version in 13.0 13.1 13; do
    say "Taking CUDA $version from conda-forge into .tools/cuda (about 120 MB)."
    conda_install cuda "cuda-version=$version.*" "${packages[@]}" >>"$log" 2>&1 && return
    say "CUDA $version could not be installed; $log says why."
  done
  explain_how_to_get_cuda "CUDA could not be installed from conda-forge."
}

# Sets CUDACXX, from which CMake takes the compiler.
require_cuda() {
  find_nvcc >/dev/null || install_cuda
  CUDACXX=$(find_nvcc) || explain_how_to_get_cuda "The nvcc in .tools/cuda does not run."
  export CUDACXX
}
