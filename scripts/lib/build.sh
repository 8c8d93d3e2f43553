# shellcheck shell=bash
# Sets up and configures a build. Source it from the root of the repository.

source scripts/lib/packages.sh
source scripts/lib/cuda.sh

build_packages=(
  g++ cmake ninja-build patchelf
  libarchive-dev libboost-dev libcli11-dev libdw-dev libfmt-dev libre2-dev libsimdjson-dev libsqlite3-dev libsqlitecpp-dev
  libtomlplusplus-dev libutf8proc-dev nlohmann-json3-dev zlib1g-dev
  libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev
)

# configure PRESET [CMAKE_OPTION...]
configure() {
  apt_install "${build_packages[@]}"
  require_cuda

  local cache=build-$1/CMakeCache.txt options=()
  if [[ $1 == default ]]; then cache=build/CMakeCache.txt; fi
  # CMake can change neither the compiler nor the generator of a folder that it has configured.
  if [[ -f $cache ]] && ! { grep -qx 'CMAKE_GENERATOR:INTERNAL=Ninja' "$cache" &&
    [[ $(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$cache") -ef $CUDACXX ]]; }; then
    options+=(--fresh)
  fi
  if have ccache; then options+=(-DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache); fi
  cmake --preset "$1" --log-level=WARNING "${options[@]}" "${@:2}"
}
