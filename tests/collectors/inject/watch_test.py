"""What `gpuwait watch` saves, and what it says."""

import os
import re
import shutil
import subprocess
import unittest

from record_test import SOURCE, guest, run
from sampler_test import SCRIPT, marked, python_guest
from watching import GPUWAIT, WatchCase, partial_of, query, wait_until


class WatchTest(WatchCase):
    def test_saves_a_slow_job_with_what_was_made_long_before(self):
        steps = (
            "init new-stream=-2 calls-left=3000 serve-ms=1200 serve-slowly=150 serve=20"
        )
        watcher = self.watch(steps, "--keep", "500ms")
        [trace] = watcher.saves()
        line = r"request took 15\d ms \(usually .*\), 1\d\d ms of it for blocked in .*Saved"
        self.assertRegex(watcher.said(), line)
        self.assertIsNone(partial_of(trace))
        self.assertEqual(query(trace, "SELECT priority, kind FROM streams"), [(-2, 0)])
        self.assertEqual(query(trace, "SELECT name FROM devices"), [("Stand-in GPU",)])
        [(first, unlaunched)] = query(
            trace, "SELECT min(start_ns), sum(launch_ns IS NULL) FROM ops"
        )
        self.assertGreater(first, 500e6)
        self.assertEqual(unlaunched, 0)
        answer = run(GPUWAIT, "explain", trace).stdout
        self.assertIn("blocked", answer)
        self.assertNotIn("start-up", answer)
        self.assertEqual(list(watcher.folder.iterdir()), [trace])

    def test_counts_every_job_once_and_saves_nothing_of_a_steady_program(self):
        metrics = self.folder / "gpuwait.prom"
        # The window is far shorter than the time between two examinations.
        options = ("--over", "1s", "--keep", "1ms", "--metrics", metrics)
        watcher = self.watch("init serve=3000", *options)
        self.assertNotIn("unexamined", watcher.said())
        self.assertIn("watched 3,000 jobs, of which none was slow", watcher.said())
        self.assertEqual(watcher.saves(), [])
        text = metrics.read_text()
        values = dict(re.findall(r"^(gpuwait\S+) (\S+)$", text, re.MULTILINE))
        self.assertEqual(
            values['gpuwait_job_time_seconds_bucket{range="request",le="+Inf"}'], "3000"
        )
        by_reason = sum(float(v) for name, v in values.items() if "reason=" in name)
        self.assertAlmostEqual(
            by_reason, float(values['gpuwait_job_time_seconds_sum{range="request"}'])
        )

    def test_promtool_accepts_the_metrics(self):
        promtool = (
            shutil.which("promtool") or SOURCE / ".tools/prometheus/usr/bin/promtool"
        )
        if not os.path.exists(promtool) and "GPUWAIT_ALL_TOOLS" not in os.environ:
            self.skipTest("scripts/test installs it on Debian and Ubuntu")
        metrics = self.folder / "gpuwait.prom"
        self.watch(
            "init serve=20 serve-slowly=100", "--over", "80ms", "--metrics", metrics
        )
        with metrics.open() as text:
            subprocess.run([promtool, "check", "metrics"], stdin=text, check=True)

    def test_keeps_the_worst_and_counts_what_it_skips(self):
        lengths = (120, 100, 100, 100, 100, 100, 200, 100)
        steps = "init " + " ".join(
            f"serve-slowly={each} serve-ms=650" for each in lengths
        )
        watcher = self.watch(steps, "--over", "80ms", "--keep", "1500ms")
        self.assertIn(
            "of which 8 were slow; 6 traces kept, 2 skipped for the rate",
            watcher.said(),
        )
        self.assertRegex(watcher.said(), r"request took 2\d\d ms .* Saved")
        self.assertRegex(watcher.said(), "8 for blocked in .*; the worst took 2")
        # The last save waited for its turn on disk.
        self.assertEqual(sorted(watcher.folder.iterdir()), watcher.saves())
        for trace in watcher.saves():
            self.assertIsNone(partial_of(trace))
            self.assertGreater(query(trace, "SELECT count(*) FROM ops")[0][0], 0)

    def test_makes_room_only_for_a_worse_one(self):
        steps = "init serve=9 " + " ".join(
            f"serve-slowly={each} serve=9 sleep-ms=1100" for each in (100, 200, 120)
        )
        watcher = self.watch(steps, "--over", "80ms", "--max-size", "150KiB")
        [trace] = watcher.saves()
        self.assertRegex(
            query(trace, "SELECT note FROM notes")[-1][0], r"took 2\d\d ms"
        )
        self.assertIn("2 skipped for the size", watcher.said())
        self.watch(
            "init serve=9 serve-slowly=100", "--over", "80ms", "--max-size", "150KiB"
        )
        self.assertEqual(watcher.saves(), [trace])

    def test_does_not_take_the_recordings_stall_for_the_programs(self):
        steps = "init push launch=99999 pop sync serve-with-stall serve-with-stall"
        watcher = self.watch(steps, "--range", "request", "--over", "4ms")
        self.assertIn(
            "1 further job passed the threshold only because the recording stalled",
            watcher.said(),
        )
        self.assertIn("1 for unknown in", watcher.said())

    def test_names_what_a_slow_job_has_more_of_and_not_what_it_has_most_of(self):
        job = "push launch=1 sleep-ms=100 launch-ms={} sync pop sleep-ms={} "
        # In the second, no usual job is near the slow one.
        for pause in 1, 600:
            steps = (
                "init "
                + job.format(20, 1) * 5
                + job.format(20, pause)
                + job.format(80, 1)
            )
            self.assertRegex(
                self.watch(steps, "--over", "160ms").said(),
                r"took 1[89]\d ms \(usually 12\d ms\), [56]\d.\d ms more than usual for compute in step",
            )

    def test_gives_a_place_only_its_own_time(self):
        slow = f"push launch-ms=300 {'launch-endpoint=0 ' * 25} sync pop"
        said = self.watch(f"init serve=30 {slow}", "--over", "200ms").said()
        self.assertRegex(
            said,
            r"30\d ms of it for compute in step\S*, and \S+ ms for compute elsewhere",
        )

    def test_goes_on_naming_the_line_of_a_slowdown_that_lasts(self):
        said = self.watch(python_guest("lasting"), "--over", "58ms").said()
        place = re.escape(marked(SCRIPT, "lasting"))
        self.assertRegex(said, rf"\b40 for blocked in sleep \({place}")
        self.assertNotIn("(usually 6", said)

    def test_compares_a_rare_request_with_one_that_has_left_the_window(self):
        job = "push launch=1 sleep-ms=100 launch-ms={} sync pop "
        steps = f"init {job.format(5) * 3} sleep-ms=3600 {job.format(60)}"
        watcher = self.watch(
            steps, "--over", "140ms", "--keep", "300ms", "--hang", "1s"
        )
        line = r"5\d.\d ms more than usual for compute"
        self.assertRegex(watcher.said(), line)
        [trace] = watcher.saves()
        self.assertEqual(query(trace, "SELECT count(*) FROM ranges"), [(1,)])
        self.assertRegex(" ".join(run(GPUWAIT, "explain", trace).stdout.split()), line)

    def test_counts_the_wait_for_a_batch_between_two_ranges_though_it_outlasts_keep(
        self,
    ):
        said = self.watch(python_guest("late_batch"), "--keep", "500ms").said()
        place = re.escape(marked(SCRIPT, "late_batch"))
        self.assertRegex(
            said, rf"took 1.5\d s .* for input in DataLoader.__next__ \({place}"
        )

    def test_names_a_jobs_own_delay_beside_a_longer_stall_of_the_recording(self):
        slow = "push launch-with-stall launch-ms=3 sync pop"
        steps = f"init push-outer launch=99940 pop-outer sync serve=20 {slow}"
        watcher = self.watch(steps, "--range", "request", "--over", "2500us")
        line = r"ms of it for compute in step\S*, and (\S+) ms for a stall of the recording"
        [stall_ms] = re.findall(line, watcher.said())
        # The stand-in's stall is a sleep, which a busy machine lengthens.
        last = (
            "SELECT launch_end_ns - launch_ns FROM ops ORDER BY launch_ns DESC LIMIT 2"
        )
        [_, (launch,)] = query(watcher.saves()[0], last)
        self.assertAlmostEqual(float(stall_ms) * 1e6, launch, delta=launch / 20)

    def test_holds_the_window_back_for_a_job_that_is_longer(self):
        for job in ("serve-slowly=1200", "push launch-ms=1200 pop sync"):
            steps = f"init serve-ms=600 {job} serve=20"
            said = self.watch(steps, "--keep", "300ms", "--over", "1s").said()
            self.assertRegex(said, r"took 1.2\d s .* for (blocked|compute) in")

    def test_saves_on_request_and_not_when_told_to_stop(self):
        watcher = self.start("init serve-ms=600000", "--over", "1s")
        ask = (GPUWAIT, "watch", "--save", "-o", watcher.folder)
        wait_until(lambda: run(*ask).returncode == 0)
        self.assertIn(run(*ask).stdout.strip(), map(str, watcher.saves("request")))
        watcher.process.terminate()
        self.assertEqual(watcher.finish(), -15)
        self.assertEqual(watcher.saves("crash"), [])
        self.assertIn("no watcher", run(*ask).stderr)

    def test_refuses_bad_options_before_it_starts_the_program(self):
        for options, message in (
            (("--over", "5"), "with its unit"),
            (("--keep", "0"), "above zero"),
            (("--range", ""), "--range is empty"),
            (("--max-size", "100"), "with its unit"),
            (("--metrics", self.folder / "none/x.prom"), "cannot write"),
        ):
            watcher = self.watch(["touch", "started"], *options, status=2)
            self.assertIn(message, watcher.said())
        self.assertFalse((self.folder / "started").exists())

    def test_record_ends_at_its_cap_and_lets_the_program_go_on(self):
        trace = self.folder / "capped.gpuwait"
        options = ("-q", "-o", trace, "--max-spool", "100kB")
        ending = run(
            GPUWAIT, "record", *options, "--", *guest("init serve-ms=2000 exit=7")
        )
        self.assertEqual(ending.returncode, 7)
        self.assertIn("the recording ends here", " ".join(ending.stderr.split()))
        self.assertIn("--max-spool", partial_of(trace))
        self.assertLess(query(trace, "SELECT max(end_ns) FROM ops")[0][0], 1.5e9)


if __name__ == "__main__":
    unittest.main()
