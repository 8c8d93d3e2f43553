#!/usr/bin/env bash
# usage: conda_test.sh PACKAGE CONDA_TOOL
# PACKAGE lies in a channel. Installs it and what it depends on into a fresh prefix, and uses it there.
set -euo pipefail
package=$(realpath "$1") conda=$2
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LD_LIBRARY_PATH

root=$scratch/prefix
"$conda" create --yes --quiet --prefix "$root" --override-channels \
  --channel "$(dirname "$(dirname "$package")")" --channel conda-forge gpuwait
PATH=$root/bin:$PATH

[[ $package == */gpuwait-$(gpuwait --version | grep -oP '[\d.]+$')-* ]]
[[ $(gpuwait explain "$root/share/gpuwait/recordings/priority-latency.gpuwait") == *"urgent waits behind batch"* ]]
[[ $(gpuwait record -o mine.gpuwait -- printenv CUDA_INJECTION64_PATH) == "$root/lib/gpuwait/libgpuwait_inject.so" ]]
[[ -n $(ls "$root/share/doc/gpuwait/licenses/cuda-cudart-static_linux-64") ]]
# It takes its libraries from the prefix, and so does what it injects, which looks for CUPTI there.
[[ $(ldd "$root/bin/gpuwait" | grep libsqlite3) == *"$root"* ]]
[[ -n $(find "$root/lib" -maxdepth 1 -name 'libcupti.so.1[23]') ]]
[[ $(readelf -d "$root/lib/gpuwait/libgpuwait_inject.so") =~ path:.*\$ORIGIN/\.\./?[]:] ]]
