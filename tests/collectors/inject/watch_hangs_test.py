"""What `gpuwait watch` says of work that does not end."""

import re
import unittest

from record_test import run
from sampler_test import SCRIPT, marked, python_guest
from watching import GPUWAIT, WatchCase, partial_of, query, together, wait_until

LOOP = "launch=1 upload=8 launch-us=300 sync " * 200


class HangsTest(WatchCase):
    def test_says_what_each_stream_and_thread_of_a_hang_waits_for(self):
        steps = "init serve=20 push launch-ms=600000 launch=2 record=1 stream=9 wait=1 launch-ms=600000 sync"
        watcher = self.start(steps, "--hang", "700ms", "--keep", "200ms")
        watcher.wait_to_say("Thread")
        said = watcher.said()
        self.assertRegex(said, r"step\S* has not ended after \d+ ms. Saved")
        self.assertRegex(
            said, r"Stream 7: step\S* has not ended, after .*, with 2 ops behind it"
        )
        self.assertRegex(said, r"Stream 9: step\S* waits for an event of stream 7")
        self.assertRegex(said, r"Thread \d+ .* in ")
        [trace] = watcher.saves("hang")
        self.assertIn("has not ended", partial_of(trace))
        self.assertEqual(query(trace, "SELECT count(*) FROM ops"), [(60,)])

    def test_finds_a_job_that_hangs_on_the_host_and_leaves_an_idle_server_alone(self):
        watcher = self.start(
            "init serve=20 sleep-ms=1500 push sleep-ms=600000", "--hang", "600ms"
        )
        watcher.wait_to_say("Thread")
        self.assertRegex(
            watcher.said(), r"gpuwait: request has not ended after .* Saved"
        )
        self.assertIn("sleeps on a timer", watcher.said())

    def test_slow_jobs_do_not_use_up_the_turn_of_a_hang(self):
        slow = "serve-slowly=100 serve-ms=650 " * 6
        steps = f"init {slow} push sleep-ms=600000"
        watcher = self.start(steps, "--over", "80ms", "--hang", "700ms")
        watcher.wait_to_say("request has not ended")
        self.assertEqual(len(watcher.saves("hang")), 1)
        self.assertLessEqual(len(watcher.saves("slow")), 5)
        # A folder's report has room for only a line on each.
        [hang] = watcher.saves("hang")
        report = " ".join(run(GPUWAIT, "explain", *watcher.saves()).stdout.split())
        self.assertIn(f"{hang.name} (PARTIAL):", report)

    def test_finds_a_hang_in_a_range_around_the_jobs(self):
        steps = (
            "init push-outer serve-ms=900 pop-outer push-outer serve=20 sleep-ms=600000"
        )
        self.start(steps, "--hang", "700ms").wait_to_say("outer has not ended")

    def test_takes_no_rare_job_for_hung_whose_work_goes_on(self):
        validation = "push-other launch-slowly={} sync pop serve-ms=600 "
        steps = f"init serve-ms=900 {validation.format(3) * 3} {validation.format(300)}"
        watcher = self.watch(steps, "--hang", "1500ms", "--over", "1min")
        self.assertIn("other", watcher.names())
        self.assertEqual(watcher.saves(), [])

    def test_finds_a_hang_in_the_first_job(self):
        watcher = self.start("init push launch=3 sleep-ms=600000", "--hang", "500ms")
        watcher.wait_to_say("request has not ended")
        self.assertEqual(len(watcher.saves("hang")), 1)

    def test_says_that_a_later_save_lacks_the_op_that_hung(self):
        steps = "init serve=20 push launch=1 launch-ms=1500 sync pop serve=20"
        watcher = self.watch(steps, "--hang", "700ms", "--over", "500ms")
        self.assertIn("for an op that outlasted --hang", watcher.said())
        self.assertIn("still running", partial_of(watcher.saves("slow")[0]))

    def test_tells_a_loop_without_ranges_that_is_stuck_from_one_that_is_idle(self):
        server = together(
            *(f"init {LOOP} {each}=3000" for each in ("lock-ms", "sleep-ms"))
        )
        watcher = self.watch(server, "--hang", "600ms", "--over", "1s")
        [trace] = watcher.saves()
        [pid] = re.findall(
            r"the loop of cuda_guest:(\d+) has done no GPU work for", partial_of(trace)
        )
        self.assertRegex(watcher.said(), f"Thread {pid} .* waits for a lock")

    def test_finds_a_data_loader_that_hangs_between_two_jobs(self):
        watcher = self.start(python_guest("stuck_loader"), "--hang", "400ms")
        watcher.wait_to_say("Thread")
        self.assertIn("the loop has done no GPU work", watcher.said())
        place = marked(SCRIPT, "stuck_loader")
        self.assertIn(f"in DataLoader.__next__ ({place}", watcher.said())

    def test_takes_a_pause_that_a_loop_has_come_back_from_as_its_habit(self):
        steps = f"init {LOOP} sleep-ms=2200 {LOOP} lock-ms=2500"
        self.assertEqual(self.watch(steps, "--hang", "500ms").saves("hang"), [])

    def test_says_where_the_threads_are_if_asked_while_no_work_comes(self):
        watcher = self.start("init serve=20 sleep-ms=600000")
        watcher.wait_to_say("watching the ranges")
        ask = (GPUWAIT, "watch", "--save", "-o", watcher.folder)
        wait_until(lambda: run(*ask) and "sleeps on a timer" in watcher.said())
        notes = [query(each, "SELECT note FROM notes") for each in watcher.saves()]
        self.assertIn("sleeps on a timer", str(notes))


if __name__ == "__main__":
    unittest.main()
