# shellcheck shell=bash
# Takes from conda-forge what the packages are built with. Needs packages.sh.

# The runtime of CUDA 12 works on drivers for CUDA 12 and 13, and that of 13 does not.
cuda_12=(cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cupti-dev cuda-nvtx-dev)

wheel_tools=(gxx_linux-64=13 sysroot_linux-64=2.28 cmake ninja pkg-config patchelf python=3.12 pip scikit-build-core wheel)

# libarchive without its GPL parts. These builds of SQLite keep ICU out of all libraries, which would double the wheel.
wheel_libraries=(
  cli11 elfutils fmt 'libarchive=*=lgpl*' libboost-headers libutf8proc nlohmann_json re2 simdjson sqlitecpp tomlplusplus
  zlib 'libsqlite[version=">=3.54.1",build_number=">=100"]'
)

# The packages whose files or headers end up in the wheel, except GCC's and SQLite, which is in the public domain.
wheel_contents=(
  bzip2 cli11 cuda-cudart-static_linux-64 cuda-cupti elfutils fmt libabseil libarchive libboost-headers libiconv
  liblzma libre2-11 libutf8proc libxml2-16 libzlib lz4-c nlohmann_json openssl simdjson sqlitecpp
  tomlplusplus zstd
)

# Prints the path of CUPTI 13.0 Update 1, which the packages hold beside CUPTI 12.
cupti_13() {
  conda_require cupti-13 --no-deps cuda-cupti=13.0.85 &&
    echo "$PWD"/.tools/cupti-13/targets/*/lib/libcupti.so.13
}

# Makes .tools/wheel, whose compiler builds for glibc 2.28, and leaves nothing in it that would lead back there.
require_wheel_tools() {
  local prefix=$PWD/.tools/wheel
  conda_require wheel "${wheel_tools[@]}" "${cuda_12[@]}" "${wheel_libraries[@]}"
  [[ -e $prefix/licenses ]] && return
  sed -i "s|-rpath $prefix/lib||" "$prefix"/lib/gcc/*/*/specs
  "$prefix/bin/patchelf" --replace-needed "$prefix/lib/libsqlite3.so" libsqlite3.so.0 "$prefix/lib/libSQLiteCpp.so.0"
  cp -rLT "$prefix/share/licenses" "$prefix/licenses.new"
  packaging/copy_licenses.sh "$prefix" "$prefix/licenses.new" "${wheel_contents[@]}"
  mv "$prefix/licenses.new" "$prefix/licenses"
}
