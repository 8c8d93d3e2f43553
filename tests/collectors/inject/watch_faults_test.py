"""`gpuwait watch` over a long time, under kills, and on a full disk."""

import os
import random
import resource
import signal
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from record_test import STAND_INS, run
from watching import (
    GPUWAIT,
    WatchCase,
    Watcher,
    partial_of,
    query,
    together,
    wait_until,
)

KILLS = int(os.environ.get("GPUWAIT_KILLS", "24"))


def resident_bytes(pid):
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
    )


def bytes_in(folder):
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_size
    return total


class WatchFaultsTest(WatchCase):
    def test_a_day_takes_no_more_memory_or_disk_than_its_first_hours(self):
        clock = {
            "LD_PRELOAD": str(STAND_INS / "clock/libfast_clock.so.1"),
            "ASAN_OPTIONS": "verify_asan_link_order=0:quarantine_size_mb=1",
            "FAST_CLOCK": "4000",
            "FAST_CLOCK_SINCE": str(int(time.clock_gettime(time.CLOCK_MONOTONIC_RAW))),
        }
        options = "--keep 30min --hang 9h --over 1ms --every 30min --max-size 2MiB --metrics m.prom"
        watcher = self.start(
            "init serve-hours=24", *options.split(), env=os.environ | clock
        )
        readings = []
        while watcher.process.poll() is None:
            with suppress(OSError, ValueError):
                [guest] = (
                    pid
                    for pid, name in watcher.members().items()
                    if name == "cuda_guest"
                )
                readings.append(
                    (
                        resident_bytes(watcher.process.pid),
                        resident_bytes(guest),
                        bytes_in(watcher.folder),
                    )
                )
            time.sleep(0.2)
        self.assertEqual(watcher.finish(), 0)
        self.assertIn("skipped for the size", watcher.said())
        third = len(readings) // 3
        for column in zip(*readings, strict=True):
            middle, last = (
                sorted(column[third : 2 * third]),
                sorted(column[2 * third :]),
            )
            self.assertLess(
                last[len(last) // 2], middle[len(middle) // 2] + 2e6, column
            )
        self.assertLessEqual(
            sum(each.stat().st_size for each in watcher.saves()), 2 << 20
        )

    def kill_one(self, seed):
        dice = random.Random(seed)
        steps = "init serve=5 serve-slowly=30 serve-ms=1300"
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            watcher = Watcher(Path(scratch), together(steps, steps), "--over", "20ms")
            try:
                time.sleep(dice.uniform(0, 1.4))
                name = dice.choice(["gpuwait", "sh", "cuda_guest"])
                named = [pid for pid, own in watcher.members().items() if own == name]
                victim = (
                    watcher.process.pid
                    if name == "gpuwait" or not named
                    else dice.choice(named)
                )
                with suppress(ProcessLookupError):
                    os.kill(victim, signal.SIGKILL)
                killed_at = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
                watcher.finish()
                wait_until(lambda: not watcher.members())
            finally:
                watcher.end_all()
            for trace in watcher.saves():
                self.assertEqual(run(GPUWAIT, "summary", trace).returncode, 0, seed)
                self.assert_tells_of_its_loss(trace, victim, killed_at, seed)
            return len(watcher.saves())

    def assert_tells_of_its_loss(self, trace, victim, killed_at, seed):
        """A trace that holds a worker whose records stop well before the other's must be partial."""
        ends = dict(
            query(
                trace,
                "SELECT pid, max(end_ns) + zero_ns FROM ops, origin JOIN streams ON streams.id = stream_id"
                " JOIN processes ON processes.id = process_id GROUP BY pid",
            )
        )
        ran_to_its_end = (
            victim in ends
            and query(trace, "SELECT min(start_ns) + zero_ns FROM ops, origin")[0][0]
            + 1.3e9
            < ends[victim]
        )
        if (
            victim in ends
            and max(ends.values()) > killed_at + 0.1e9
            and not ran_to_its_end
        ):
            self.assertIsNotNone(partial_of(trace), seed)

    def test_no_kill_leaves_a_hang_a_process_or_a_false_trace(self):
        with ThreadPoolExecutor(8) as pool:
            self.assertGreater(sum(pool.map(self.kill_one, range(KILLS))), KILLS // 4)

    def test_the_program_outlives_its_watcher_and_stops_writing(self):
        watcher = self.start("init serve-ms=600000")
        wait_until(lambda: any(watcher.folder.glob(".spool-*/process-*")))
        watcher.process.kill()
        watcher.finish()
        [spool] = watcher.folder.iterdir()
        wait_until(lambda: list(watcher.members().values()) == ["cuda_guest"])
        time.sleep(2)
        left = bytes_in(spool)
        time.sleep(0.5)
        self.assertEqual(bytes_in(spool), left)
        self.assertEqual(list(watcher.members().values()), ["cuda_guest"])
        self.watch(["true"])
        self.assertFalse(spool.exists())

    def test_says_that_its_folder_is_gone(self):
        watcher = self.start("init serve=20 serve-slowly=2500", "--hang", "1500ms")
        watcher.wait_to_say("watching the ranges")
        watcher.folder.rename(self.folder / "gone")
        self.assertEqual(watcher.finish(), 0)
        self.assertIn("has been removed, so nothing more is watched", watcher.said())
        self.assertNotRegex(watcher.said(), "has not ended|filesystem error")

    def test_takes_no_job_for_hung_whose_end_a_full_disk_lost(self):
        steps = "init serve=20 serve-slowly=1800 serve-ms=2500"
        watcher = self.start(steps, "--hang", "2500ms", "--over", "1min")
        watcher.wait_to_say("watching the ranges")
        [guest] = (
            pid for pid, name in watcher.members().items() if name == "cuda_guest"
        )
        resource.prlimit(guest, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        watcher.finish()
        self.assertIn("records lost", watcher.said())
        self.assertNotIn("has not ended", watcher.said())

    def test_says_what_a_full_disk_cost_and_goes_on_when_there_is_room(self):
        # To one process, a limit on its files' size is a full disk.
        watcher = self.start(
            "init sleep-ms=400 new-stream=-2 serve-ms=600000", "--over", "1s"
        )
        wait_until(lambda: any(watcher.folder.glob(".spool-*/process-*")))
        [guest] = (
            pid for pid, name in watcher.members().items() if name == "cuda_guest"
        )
        ask = (GPUWAIT, "watch", "--save", "-o", watcher.folder)
        for pid in (guest, watcher.process.pid):
            resource.prlimit(
                pid,
                resource.RLIMIT_FSIZE,
                (1000 if pid == guest else 50_000, resource.RLIM_INFINITY),
            )
        time.sleep(1)
        self.assertEqual(run(*ask).returncode, 4)
        self.assertEqual(watcher.saves(), [])
        for pid in (guest, watcher.process.pid):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        wait_until(lambda: run(*ask).returncode == 0)
        trace = watcher.saves()[-1]
        self.assertIn("records were lost", partial_of(trace))
        self.assertEqual(query(trace, "SELECT priority FROM streams"), [(-2,)])


if __name__ == "__main__":
    unittest.main()
