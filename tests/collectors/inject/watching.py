"""Runs `gpuwait watch` on cuda_guest, with stand-ins for the driver and CUPTI."""

import os
import re
import shlex
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from contextlib import closing, suppress
from pathlib import Path

from record_test import PROGRAMS, guest

GPUWAIT = PROGRAMS / "gpuwait"


def together(*steps):
    """A server whose workers do these steps."""
    workers = "".join(shlex.join(map(str, guest(each))) + " & " for each in steps)
    return ["sh", "-c", workers + "wait"]


def query(trace, text):
    with closing(sqlite3.connect(f"file:{trace}?mode=ro", uri=True)) as file:
        return file.execute(text).fetchall()


def partial_of(trace):
    return query(trace, "SELECT partial FROM recording")[0][0]


def members_of(group):
    """The names of a process group's living members, by pid."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(") ")
            state, _, own_group = rest.split()[:3]
            if int(own_group) == group and state != "Z":
                found[int(path.parent.name)] = name
    return found


def wait_until(holds, seconds=30):
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(holds)
        time.sleep(0.02)


class Watcher:
    """A watcher that runs, in a process group of its own."""

    def __init__(self, folder, command, *options, **popen):
        self.folder = folder / "saves"
        self.log = folder / "log"
        words = [GPUWAIT, "watch", "-o", self.folder, *options, "--", *command]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                words, stderr=log, start_new_session=True, cwd=folder, **popen
            )

    def said(self):
        return self.log.read_text()

    def jobs(self):
        """With those of start-up, which a busy machine can make of any first job."""
        counts = re.findall(r"(?:watched|as start-up:) ([\d,]+)", self.said())
        return sum(int(each.replace(",", "")) for each in counts)

    def names(self):
        return sorted(re.findall(r'watching the ranges named "(.*)"', self.said()))

    def wait_to_say(self, text):
        wait_until(lambda: text in self.said())

    def finish(self):
        return self.process.wait(120)

    def members(self):
        return members_of(self.process.pid)

    def saves(self, trigger="*"):
        return sorted(self.folder.glob(f"{trigger}-*.gpuwait"))

    def end_all(self):
        for pid in self.members():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()


class WatchCase(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def start(self, command, *options, **popen):
        words = guest(command) if isinstance(command, str) else command
        watcher = Watcher(self.folder, words, *options, **popen)
        self.addCleanup(watcher.end_all)
        return watcher

    def watch(self, command, *options, status=0):
        watcher = self.start(command, *options)
        self.assertEqual(watcher.finish(), status, watcher.said())
        return watcher
