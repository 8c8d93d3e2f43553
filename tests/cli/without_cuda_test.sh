#!/usr/bin/env bash
# usage: without_cuda_test.sh PROGRAMS TRACE
set -euo pipefail
programs=$1 trace=$2
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

answer=$("$programs/gpuwait" explain "$trace")
[[ $("$programs/gpuwait_without_cuda" explain "$trace") == "$answer" ]]
[[ $("$programs/gpuwait_without_cuda" run priority-latency --dry-run) == *urgent* ]]

status=0
said=$("$programs/gpuwait_without_cuda" run priority-latency 2>&1) || status=$?
[[ $status == 4 && $said == *"built without CUDA"* ]]
