#!/usr/bin/env bash
# usage: wheel_test.sh WHEEL SYSROOT
# Installs the wheel with no network into a fresh virtual environment, and runs it on the glibc of SYSROOT.
set -euo pipefail
wheel=$(realpath "$1") glibc=$(realpath "$2")/lib64
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cd "$scratch"
unset LD_LIBRARY_PATH GPUWAIT_PYTHON

[[ $wheel == *-py3-none-manylinux_2_28_*.whl ]]
(($(stat -c %s "$wheel") < 30 * 1000 * 1000))

root="$scratch/an environment"
"${PYTHON:-python3}" -m venv "$root"
"$root/bin/python" -m pip install --quiet --no-index "$wheel"
PATH=$root/bin:$PATH
recording=$root/share/gpuwait/recordings/priority-latency.gpuwait

[[ $wheel == */gpuwait-$(gpuwait --version | grep -oP '[\d.]+$')-* ]]
answer=$(gpuwait explain "$recording")
[[ $answer == *"urgent waits behind batch"* ]]
[[ $(xz <"$recording" | gpuwait explain -) == *"urgent waits behind batch"* ]]
tar -cf whole.tar -C "$(dirname "$recording")" priority-latency.gpuwait
[[ $(gpuwait explain whole.tar) == *"urgent waits behind batch"* ]]
head -c $((512 + $(stat -c %s "$recording"))) whole.tar >cut.tar
if gpuwait explain cut.tar 2>said; then false; fi
grep -q "lacks its end" said
[[ $(gpuwait record -o mine.gpuwait -- printenv CUDA_INJECTION64_PATH) == "$root/lib/gpuwait/libgpuwait_inject.so" ]]
[[ -s $root/lib/gpuwait/libcupti.so.12 && -s $root/lib/gpuwait/libcupti.so.13 ]]
[[ -n $(ls "$root/share/doc/gpuwait/licenses/cuda-cupti") ]]

# matplotlib is an extra, which this environment lacks.
gpuwait export "$recording" --csv out
if GPUWAIT_PYTHON=$root/bin/python gpuwait plot out 2>said; then false; fi
grep -q matplotlib said
grep -q "^Requires-Dist: matplotlib; extra == .plot." "$root"/lib/python*/site-packages/gpuwait-*/METADATA

# With no cache of the system's libraries, each file finds all that it needs in the wheel or in glibc 2.28.
[[ $("$glibc/ld-2.28.so" --library-path "$glibc" "$glibc/libc.so.6") == *"version 2.28"* ]]
on_old_glibc=("$glibc/ld-2.28.so" --inhibit-cache --library-path "$glibc")
for binary in "$root/bin/gpuwait" "$root"/lib/gpuwait/*; do
  libraries=$("${on_old_glibc[@]}" --list "$binary" 2>&1)
  [[ $libraries != *"not found"* ]]
  if grep -F '=>' <<<"$libraries" | grep -vF -e "$root" -e "$glibc"; then false; fi
  if readelf -d "$binary" | grep -F "$checkout"; then false; fi
done
[[ $("${on_old_glibc[@]}" "$root/bin/gpuwait" explain "$recording") == "$answer" ]]

python -m pip uninstall --quiet --yes gpuwait
[[ -z $(find "$root" -type f -path '*gpuwait*') ]]
