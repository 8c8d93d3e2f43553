# For rattler-build. `scripts/package conda` builds it, and supplies the version from CMakeLists.txt.
package:
  name: gpuwait
  version: ${{ env.get("GPUWAIT_VERSION") }}

source:
  path: ../..

build:
  script:
    # conda's flags would replace the level of optimization that each folder has.
    - unset CXXFLAGS
    - export CUDACXX=$PREFIX/bin/nvcc CUDAHOSTCXX=$CXX
    - cp -rLT $BUILD_PREFIX/share/licenses licenses
    - packaging/copy_licenses.sh $PREFIX licenses cli11 cuda-cudart-static_linux-64 fmt libabseil libboost-headers
      libre2-11 nlohmann_json simdjson sqlitecpp tomlplusplus
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DGPUWAIT_TESTS=OFF -DCUDAToolkit_ROOT=$PREFIX
      -DGPUWAIT_LICENSES=$PWD/licenses
    - cmake --build build-conda
    - cmake --install build-conda --strip --component program

requirements:
  build:
    - gxx_linux-64 13.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
    - pkg-config
  host:
    # The runtime of CUDA 12 is linked in, and works on drivers for 12 and 13.
    - cuda-version 12.9.*
    - cuda-nvcc-impl
    - cuda-cudart-dev
    - cuda-cudart-static
    - cuda-cupti-dev
    - cuda-nvtx-dev
    - cli11
    - elfutils
    - fmt
    - libarchive
    - libboost-headers
    - libsqlite
    - libutf8proc
    - nlohmann_json
    - re2
    - simdjson
    - sqlitecpp
    - tomlplusplus
    - zlib
  ignore_run_exports:
    from_package: [cuda-nvcc-impl, cuda-cudart-dev, cuda-cupti-dev, cuda-nvtx-dev]
  run:
    # Whichever suits the driver and the rest of the environment.
    - cuda-cupti >=12.4,<14

tests:
  - script:
      - gpuwait explain $PREFIX/share/gpuwait/recordings/priority-latency.gpuwait

about:
  summary: Tells why GPU work waited
  license: Apache-2.0
  license_file: [LICENSE, THIRD_PARTY.md]
