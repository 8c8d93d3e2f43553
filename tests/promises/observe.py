"""Finds out what a gpuwait program accepts and prints, in the form that 0.1.0/ keeps."""

import csv
import gzip
import hashlib
import io
import json
import os
import re
import shlex
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
PROGRAM = Path(os.environ.get("GPUWAIT_PROGRAMS", SOURCE / "build/bin")) / "gpuwait"

# The columns that hold what was recorded, and not what gpuwait concludes from it.
RECORDED = {
    "ops": "op_id point alone process pid device task copy step stream stream_name priority"
    " kind name bytes correlation launch_ns launch_end_ns start_ns end_ns probe_start_ns"
    " last_placed_ns probe_end_ns",
    "jobs": "point alone task job process copy release_ns start_ns end_ns completion_ns cpu_time_ns",
    "blocks": "op_id block sm start_ns end_ns",
    "slices": "point alone process pid device context_id start_ns end_ns source",
}


def run(*arguments):
    """Every GPU is hidden, so that all machines give the same answers."""
    return subprocess.run(
        [PROGRAM, *arguments],
        cwd=SOURCE,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def output_of(*arguments):
    ending = run(*arguments)
    if ending.returncode != 0:
        raise AssertionError(f"{arguments}: exit {ending.returncode}: {ending.stderr}")
    return ending.stdout


def digest(rows):
    """How many rows there are, and a checksum of their values."""
    checksum = hashlib.sha256(json.dumps(rows).encode()).hexdigest()
    return f"{len(rows)} rows, {checksum[:12]}"


def cells(rows, columns):
    return [[row[column] for column in columns.split()] for row in rows]


def options(command):
    """A list of claims, such as "--format takes json". For "", the commands too."""
    text = output_of(*command.split(), "--help").split("\nExample:")[0]
    claims = []
    for line in re.findall(r"^  (\S.*?)(?:  |$)", text, re.MULTILINE):
        names, *kind = line.split()
        for name in names.split(","):
            claims.append(f"{name} takes {'a value' if kind else 'nothing'}")
            if "REQUIRED" not in kind and kind:
                claims.append(f"{name} is optional")
            if "..." in kind:
                claims.append(f"{name} may be repeated")
            for choices in re.findall(r"\{(.*?)\}", line):
                claims += [f"{name} takes {choice}" for choice in choices.split(",")]
    return claims


def fields(value, path="", found=None):
    """The types that each field of a JSON document has, by a path such as .rows[].value."""
    found = {} if found is None else found
    found.setdefault(path, set()).add(type(value).__name__)
    if isinstance(value, list):
        for item in value:
            fields(item, path + "[]", found)
    elif isinstance(value, dict):
        for key, item in value.items():
            # Which causes a trace shows is a conclusion, and no part of the format.
            fields(
                item, path + (".*" if path.endswith("].causes") else "." + key), found
            )
    return found


def write_troubled_trace(path):
    recording = SOURCE / "tests/recordings/causes/sm_full.gpuwait.gz"
    path.write_bytes(gzip.decompress(recording.read_bytes()))
    with closing(sqlite3.connect(path)) as database:
        database.executescript((HERE / "0.1.0/troubles.sql").read_text())


def outcome(command_line):
    """Its exit code, with its JSON fields or its CSV columns. {out} is a new folder."""
    with tempfile.TemporaryDirectory() as out:
        if "{out}/troubled" in command_line:
            write_troubled_trace(Path(out) / "troubled")
        ending = run(*(word.format(out=out) for word in shlex.split(command_line)))
        seen = {"exit": ending.returncode}
        tables = {
            path.name: path.read_text() for path in sorted(Path(out).glob("*.csv"))
        }
    if "--format csv" in command_line:
        tables["output"] = ending.stdout
    if tables:
        seen["columns"] = {
            name: text.partition("\n")[0] for name, text in tables.items()
        }
    if "--format json" in command_line:
        found = fields(json.loads(ending.stdout or "null"))
        seen["fields"] = {
            path: " ".join(sorted(types)) for path, types in found.items()
        }
    return seen


def plan(text):
    """The points and tasks that a scenario's text comes to."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scenario.toml"
        path.write_text(text)
        (Path(folder) / "kernels.ptx").touch()
        table = output_of("run", path, "--dry-run", "--format", "csv")
    rows = csv.DictReader(io.StringIO(table))
    return digest(cells(rows, "point parameters process task copies priority"))


def contents(name):
    """What a trace's file holds, as the exports show it."""
    seen = {"file": hashlib.sha256((SOURCE / name).read_bytes()).hexdigest()[:16]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # No CSV file has calls or ranges. Perfetto's has, but is slow to write for a large trace.
        small = (SOURCE / name).stat().st_size < 50_000
        events = ["--perfetto", folder / "events"] if small else []
        output_of("export", name, "--csv", folder, *events)
        for table, columns in RECORDED.items():
            with open(folder / f"{table}.csv", newline="", encoding="utf-8") as file:
                rows = list(csv.DictReader(file))
            if table == "jobs":  # only a scenario's are recorded
                rows = [row for row in rows if row["point"]]
            seen[table] = digest(cells(rows, columns))
        if events:
            events = json.loads(events[1].read_text())["traceEvents"]
            for kind in "call", "range":
                chosen = (event for event in events if event.get("cat") == kind)
                seen[kind + "s"] = digest(sorted(cells(chosen, "name ts dur")))
    return seen
