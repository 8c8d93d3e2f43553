"""Draws figures from the CSV files of `gpuwait export --csv`, as PNG and SVG.

To change a figure, copy this folder, edit it and run `python3 plot.py CSV_DIR`.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import FIGURE_FILES, BadInput, Tables

BAD_INPUT = 2


def find_matplotlib() -> None:
    """Returns if this Python has it; else becomes a Python on the PATH that has."""
    try:
        import matplotlib.figure  # noqa: F401
    except ImportError as error:
        # A version manager's Python often hides the one that apt installs for.
        folders = [] if os.environ.get("GPUWAIT_PYTHON") else os.get_exec_path()
        for python in (str(Path(folder, "python3")) for folder in folders):
            probe = [python, "-c", "import matplotlib.figure"]
            if (
                os.access(python, os.X_OK)
                and subprocess.run(probe, capture_output=True, check=False).returncode
                == 0
            ):
                environment = os.environ | {"GPUWAIT_PYTHON": python}
                os.execve(python, [python, "-B", *sys.argv], environment)
        raise BadInput(
            f"plot needs matplotlib, which {sys.executable} cannot import ({error}). "
            "Run `pip install matplotlib`, `conda install matplotlib-base` or "
            "`sudo apt install python3-matplotlib`, "
            "or name a Python that has it in GPUWAIT_PYTHON."
        ) from error


def draw_all(tables: Tables, output: Path) -> None:
    import blocks
    import causes
    import job_path
    import jobs
    import lateness
    import slices
    import sweep
    import tails
    import timeline

    figures = {
        "jobs": (jobs.draw, "shares.csv has no job"),
        "path": (job_path.draw, "shares.csv and path.csv share no job"),
        "tails": (tails.draw, "no job or op has a known latency"),
        "sweep": (sweep.draw_sweep, "no parameter is swept"),
        "throughput": (sweep.draw_throughput, "no parameter is swept"),
        "timeline": (timeline.draw, "there are no ops"),
        "blocks": (blocks.draw, "no blocks were recorded"),
        "slices": (slices.draw, "no time slices were recorded"),
        "causes": (causes.draw, "there are no waits"),
        "ranks": (lateness.draw, "no ranks share collectives"),
    }
    missing = [name for name in FIGURE_FILES if not (tables.folder / name).exists()]
    if missing:
        print(
            f"{tables.folder} has no {', '.join(missing)}, so some figures are left out or show less. "
            "For all of them, run `gpuwait export TRACE --csv DIR` again.",
            file=sys.stderr,
        )
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".plot-", dir=output) as drafts:
        for name, (draw, lack) in figures.items():
            figure = draw(tables)
            if figure is None:
                needed = "shares.csv" if name in ("jobs", "path") else f"{name}.csv"
                if needed in missing:
                    lack = f"it needs {needed}"
                old = output / f"{name}.png"
                stale = f" {old} is from an earlier run." if old.exists() else ""
                print(f"No {name} figure: {lack}.{stale}", file=sys.stderr)
                continue
            figure.savefig(Path(drafts, f"{name}.png"))
            figure.savefig(Path(drafts, f"{name}.svg"), metadata={"Date": None})
        finished = sorted(Path(drafts).iterdir())
        if not finished:
            raise BadInput(f"{tables.folder}: its CSV files hold nothing to draw")
        for draft in finished:
            print(draft.replace(output / draft.name))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("CSV_DIR", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="default: CSV_DIR")
    arguments = parser.parse_args()
    try:
        tables = Tables(arguments.CSV_DIR)
        find_matplotlib()
        draw_all(tables, arguments.output or arguments.CSV_DIR)
    except BadInput as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        path = error.filename or arguments.output or arguments.CSV_DIR
        print(
            f"{path}: {error.strerror or error}; check the folder's permissions and room",
            file=sys.stderr,
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
