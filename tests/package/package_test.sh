#!/usr/bin/env bash
# usage: package_test.sh TGZ|DEB BUILD_FOLDER
# Packs a built tree, unpacks it elsewhere, and uses it as someone with no checkout would.
set -euo pipefail
kind=$1 build=$(realpath "$2")
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
if [[ $kind == DEB ]] && ! command -v dpkg-shlibdeps; then exit 77; fi

scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"${CPACK:-cpack}" -G "$kind" --config "$build/CPackConfig.cmake" -B packages
unset LD_LIBRARY_PATH

root="$scratch/a new place"
mkdir "$root"
if [[ $kind == TGZ ]]; then
  tar -xf packages/gpuwait-*.tar.gz -C "$root" --strip-components=1
else
  dpkg-deb --extract packages/gpuwait_*.deb "$root"
  root=$root/usr
fi
depends=$([[ $kind == TGZ ]] || dpkg-deb --field packages/gpuwait_*.deb Depends)
rm -r packages

# It holds no test program, and nothing that the system's loader would find.
[[ $(ls "$root/bin") == gpuwait && $(ls "$root/lib") == gpuwait ]]
[[ -s $root/share/doc/gpuwait/LICENSE && -s $root/share/doc/gpuwait/THIRD_PARTY.md ]]
[[ -s $root/share/doc/gpuwait/examples/gate.toml ]]

# Nothing leads back to the build folder or the toolkit.
if grep -rlF "$build/" "$root"; then false; fi
[[ -z $(find "$root" -lname '/*') ]]
for binary in "$root/bin/gpuwait" "$root/lib/gpuwait/libgpuwait_inject.so"; do
  [[ $(readelf -d "$binary") =~ path:\ \[\$ORIGIN[^:]*\] ]]
done
[[ -n $(find "$root/lib/gpuwait" -name 'libcupti.so.1[23]' -size +1k) ]]
libraries=$(ldd "$root/bin/gpuwait")
if [[ $kind == TGZ ]]; then
  [[ -z $(awk -v root="$root" '/=>/ && !index($0, root) && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc..)\.so/' \
    <<<"$libraries") ]]
else
  [[ $libraries != *"$root"* && $depends == *libsqlite3* && $depends == *libfmt* ]]
fi

# Through a link, as from ~/.local/bin.
mkdir links
ln -s "$root/bin/gpuwait" links
PATH=$scratch/links:$PATH
recording=$root/share/gpuwait/recordings/priority-latency.gpuwait

[[ $(gpuwait list) == *time-slicing* ]]
[[ $(gpuwait run priority-latency --dry-run) == *urgent* ]]
[[ $(gpuwait run "$root/share/gpuwait/examples/victim.toml" --dry-run) == *"Nothing was run"* ]]
[[ $(gpuwait record -o mine.gpuwait -- printenv CUDA_INJECTION64_PATH) == "$root/lib/gpuwait/libgpuwait_inject.so" ]]
[[ $(gpuwait explain "$recording") == *"urgent waits behind batch"* ]]
gpuwait export "$recording" --csv out
gpuwait plot out -o figures
[[ -n $(find figures -name '*.png' -size +1k) ]]

# shellcheck source=cli/shell/gpuwait.bash
source "$root/share/bash-completion/completions/gpuwait"
COMP_WORDS=(gpuwait show time-sl) COMP_CWORD=2
_gpuwait gpuwait time-sl
[[ ${COMPREPLY[*]} == time-slicing ]]

# zsh completes only at a terminal, so it is given one.
if command -v zsh; then
  zsh -fs "$root/share/zsh/vendor-completions" <<'END'
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath+=(${(q)1}); autoload compinit; compinit -uD; setopt no_auto_menu"
zpty -w shell $'gpuwait sho\ttime-sl\t; exit'
[[ $(zpty -r shell) == *'name = "time-slicing"'* ]]
END
fi
