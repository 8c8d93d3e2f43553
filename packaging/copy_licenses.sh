#!/usr/bin/env bash
# usage: copy_licenses.sh CONDA_PREFIX FOLDER PACKAGE...
# Copies the licence texts of installed conda packages, which stay in conda's cache.
set -euo pipefail
mkdir -p "$2"
for package in "${@:3}"; do
  cached=$(grep -ohP '"extracted_package_dir": ?"\K[^"]*' "$1/conda-meta/$package"-[0-9]*.json)
  cp -rT "$cached/info/licenses" "$2/$package"
done
