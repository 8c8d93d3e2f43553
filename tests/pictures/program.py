"""Runs the built programs on the project's recordings, in a scratch folder."""

import csv
import gzip
import json
import os
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("GPUWAIT_PROGRAMS", SOURCE / "build/bin"))
RECORDINGS = SOURCE / "tests/recordings"
PALETTE = json.loads((SOURCE / "reports/plot/palette.json").read_text())

PRIORITY = SOURCE / "recordings/priority-latency.gpuwait"
SLICING = RECORDINGS / "time-slicing.gpuwait"
PYTORCH = RECORDINGS / "pytorch.gpuwait.gz"
JAX = RECORDINGS / "jax.gpuwait.gz"
VICTIM = RECORDINGS / "victim.gpuwait.gz"
COLOCATE = RECORDINGS / "programs/torch-colocate.gpuwait.gz"
COLLECTOR = RECORDINGS / "programs/torch-gc.gpuwait.gz"
CACHE = RECORDINGS / "programs/torch-cache.gpuwait.gz"
CACHE_FIXED = RECORDINGS / "programs/torch-cache-fixed.gpuwait.gz"
NAP = RECORDINGS / "host/in_torch-nap.gpuwait.gz"
RANKS = RECORDINGS / "ranks/moving.gpuwait.gz"
PLANTED = {
    path.name.split(".")[0]: path for path in sorted(RECORDINGS.glob("causes/*.gz"))
}

# Markup, mathematics, a formula, and a byte that is not UTF-8; then as people see it.
ODD_NAME = b'=$^$</script><b>"&\xff'
ODD_NAME_SHOWN = '=$^$</script><b>"&\\xff'


def run(*arguments, program="gpuwait", environment=None):
    return subprocess.run(
        [PROGRAMS / program, *arguments],
        env=os.environ | (environment or {}),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def succeed(self, *arguments, **options):
        ending = run(*arguments, **options)
        self.assertEqual(ending.returncode, 0, ending.stderr)
        return ending

    def refuse(self, words, *arguments, **options):
        ending = run(*arguments, **options)
        self.assertEqual(ending.returncode, 2, ending.stderr)
        self.assertIn(words, ending.stderr)
        self.assertNotIn("Traceback", ending.stderr)

    def export(self, kind, *arguments):
        output = self.folder / ("page.html" if kind == "html" else kind)
        self.succeed("export", *arguments, f"--{kind}", output)
        return output

    def explained(self, *arguments):
        ending = self.succeed("explain", *arguments, "--format", "json")
        return json.loads(ending.stdout)["traces"][0]

    def oddly_named(self, recording):
        """A copy in which every name that a user chooses starts with ODD_NAME."""
        copy = self.folder / f"odd-{recording.name.split('.')[0]}.gpuwait"
        data = recording.read_bytes()
        copy.write_bytes(gzip.decompress(data) if recording.suffix == ".gz" else data)
        with closing(sqlite3.connect(copy)) as database, database:
            for table in "names", "tasks", "processes", "streams":
                database.execute(f"UPDATE {table} SET name = ? || name", [ODD_NAME])
            database.execute("UPDATE parameters SET value = ? || value", [ODD_NAME])
        return copy
