"""What `gpuwait watch` saves when a process fails or is killed."""

import os
import shlex
import signal
import unittest

from record_test import guest
from watching import WatchCase, partial_of, query, together


class DeathsTest(WatchCase):
    def test_saves_when_the_program_crashes(self):
        watcher = self.watch("init serve=20 flushes=2 abort", status=-6)
        self.assertIn("was killed by signal 6", watcher.said())
        [trace] = watcher.saves("crash")
        self.assertIn("cut short", partial_of(trace))

    def test_saves_when_a_worker_dies_and_goes_on(self):
        server = together("init serve=20 flushes=2 abort", "init serve-ms=2500")
        watcher = self.watch(server, "--over", "1s")
        self.assertRegex(watcher.said(), r"cuda_guest:\d+ ended abruptly")
        [trace] = watcher.saves()
        self.assertEqual(query(trace, "SELECT count(*) FROM processes"), [(2,)])

    def test_says_where_a_worker_was_stuck_though_its_work_has_left_the_window(self):
        stuck = "init serve=20 push sleep-ms=3500 abort"
        server = together(stuck, "init serve-ms=3700")
        watcher = self.watch(
            server, "--range", "request", "--over", "1s", "--keep", "100ms"
        )
        self.assertRegex(
            watcher.said(), r"ended abruptly, when request had been open for [23].\d+ s"
        )
        self.assertRegex(watcher.said(), r"Thread \d+ .*sleeps on a timer")
        self.assertEqual(len(watcher.saves("worker")), 1)

    def test_takes_no_job_of_a_dead_worker_for_hung(self):
        server = together(
            "init serve=20 push sleep-ms=1400 abort", "init serve-ms=3000"
        )
        watcher = self.watch(
            server, "--range", "request", "--over", "1s", "--hang", "1700ms"
        )
        self.assertEqual([each.name[:6] for each in watcher.saves()], ["worker"])

    def test_saves_when_a_worker_exits_with_a_failure(self):
        server = together("init serve=20 exit=3", "init serve=20")
        watcher = self.watch(server, "--over", "1s")
        self.assertEqual(watcher.said().count("exited with a status other than 0"), 1)
        [trace] = watcher.saves("worker")
        self.assertIsNone(partial_of(trace))

    def test_saves_once_when_the_program_itself_does(self):
        watcher = self.watch("init serve=20 exit=3", "--over", "1s", status=3)
        self.assertEqual([each.name[:5] for each in watcher.saves()], ["crash"])

    def test_saves_nothing_of_workers_that_a_program_ends_because_it_was_told_to_stop(
        self,
    ):
        worker = shlex.join(map(str, guest("init serve-ms=600000")))
        server = [
            "sh",
            "-c",
            f"{worker} & trap 'kill $!; sleep 2.5; exit 0' TERM; wait",
        ]
        watcher = self.start(server, "--over", "1s")
        watcher.wait_to_say("watching the ranges")
        watcher.process.terminate()
        self.assertEqual(watcher.finish(), 0)
        self.assertEqual(watcher.saves(), [])

    def test_saves_nothing_of_busy_workers_that_are_stopped_with_the_program(self):
        server = together(
            "init serve=20 push sleep-ms=600000",
            "init serve-ms=1500 serve-slowly=300 serve-ms=600000",
        )
        watcher = self.start(server, "--over", "250ms")
        watcher.wait_to_say("Saved")
        os.killpg(watcher.process.pid, signal.SIGTERM)
        watcher.finish()
        self.assertEqual(watcher.saves("worker"), [])


if __name__ == "__main__":
    unittest.main()
