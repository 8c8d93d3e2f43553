"""Runs `gpuwait check -- PROGRAM` on cuda_guest, with stand-ins for the driver and CUPTI."""

import json
import tempfile
import unittest
from pathlib import Path

from record_test import PROGRAMS, guest, run


def loop(stall=""):
    return guest("init " + f"push {stall} launch-ms=8 sync pop " * 20)


class CheckTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.old, self.new = self.folder / "old.gpuwait", self.folder / "100%p.gpuwait"
        recorded = run(PROGRAMS / "gpuwait", "record", "-o", self.old, "--", *loop())
        self.assertEqual(recorded.returncode, 0, recorded.stderr)

    def check(self, program, *options):
        # The guest's times are this machine's, which may be busy.
        given = ["--baseline", self.old, "--tolerance", "40%,1ms", "-o", self.new]
        return run(PROGRAMS / "gpuwait", "check", *given, *options, "--", *program)

    def test_an_unchanged_program_passes_and_its_output_stays_out_of_the_report(self):
        talking = ["sh", "-c", 'echo hello; exec "$@"', "sh", *loop()]
        ending = self.check(talking, "--format", "json")
        self.assertEqual(json.loads(ending.stdout)["outcome"], "pass")
        self.assertEqual(ending.returncode, 0)
        self.assertIn("hello", ending.stderr)
        self.assertEqual(set(self.folder.iterdir()), {self.old, self.new})

    def test_a_slower_one_is_run_again_and_fails_with_its_reason(self):
        ending = self.check(loop("nap"), "--format", "json")
        result = json.loads(ending.stdout)
        self.assertEqual((ending.returncode, result["runs"]), (1, 2))
        grown = result["checks"][0]["reasons"][0]
        self.assertEqual(grown["reason"], "blocked")

    def test_no_second_run_starts_without_time_for_it(self):
        ending = self.check(loop("nap"), "--format", "json", "--max-time", "1ms")
        self.assertEqual((ending.returncode, json.loads(ending.stdout)["runs"]), (1, 1))

    def test_a_program_that_fails_or_has_no_gpu_work_never_passes(self):
        for program in ["sh", "-c", '"$@"; exit 7', "sh", *loop()], ["true"]:
            ending = self.check(program)
            self.assertNotIn(ending.returncode, (0, 1), ending)
            self.assertNotIn("PASS", ending.stdout)
