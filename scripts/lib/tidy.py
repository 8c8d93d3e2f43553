"""usage: tidy.py CLANG_TIDY BUILD_FOLDER FILE...

Runs clang-tidy on the .cpp files that the build compiles together, as one text.

That spares reading the same headers for each file. The build's own unity files would
not do: they include their parts, and some checks look only at the main file.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]


def units_of(build: Path, wanted: set[Path]) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            names = re.findall(r'#include "(.*)"', sources[0].read_text())
            sources = [Path(name) for name in names]
        # Clang cannot read the header that GCC precompiled.
        command = re.sub(r" -(include|o|c) (\"[^\"]*\"|\S+)", "", entry["command"])
        if sources := [source for source in sources if source in wanted]:
            units.append(Unit(sources, shlex.split(command)[1:]))
    return units


def check(program: str, unit: Unit, joined: Path) -> bool:
    """Prints the findings, with the places that they have in the real files."""
    lines, places = [], []
    included: set[str] = set()
    for source in unit.sources:
        own = source.read_text().splitlines()
        lines += ["" if line in included else line for line in own]
        places += [f"{source}:{number + 1}" for number in range(len(own))]
        included.update(line for line in own if line.startswith("#include"))
    joined.write_text("\n".join(lines) + "\n")
    result = subprocess.run(
        [program, "--quiet", joined, "--", "-fno-caret-diagnostics", *unit.flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    place = re.escape(str(joined)) + r":(\d+)"
    print(re.sub(place, lambda at: places[int(at[1]) - 1], result.stdout), end="")
    return result.returncode == 0


def main(program: str, build: str, *files: str) -> int:
    wanted = {Path(file).resolve() for file in files}
    units = units_of(Path(build), wanted)
    unbuilt = wanted.difference(*(unit.sources for unit in units))
    for source in sorted(unbuilt):
        print(f"{source}: no target compiles it, so it cannot be checked")
    # The longest first, so that no core is left working alone at the end.
    units.sort(key=lambda unit: -sum(each.stat().st_size for each in unit.sources))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tests").mkdir()
        for settings in ".clang-tidy", "tests/.clang-tidy":
            shutil.copy(settings, Path(scratch, settings))

        def check_numbered(number: int, unit: Unit) -> bool:
            is_test = unit.sources[0].is_relative_to(Path("tests").resolve())
            folder = Path(scratch, "tests" if is_test else "")
            return check(program, unit, folder / f"{number}.cpp")

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            passed = list(pool.map(check_numbered, range(len(units)), units))
    return 0 if all(passed) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
