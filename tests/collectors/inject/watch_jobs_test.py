"""What `gpuwait watch` takes for a program's jobs."""

import random
import re
import unittest

from record_test import run
from sampler_test import SCRIPT, marked, python_guest
from watching import GPUWAIT, WatchCase, query, together


def explained(watcher):
    [trace] = watcher.saves()
    return " ".join(run(GPUWAIT, "explain", trace).stdout.split())


def endpoint(number, stall=""):
    """A request of one of guest_steps.cpp's endpoints."""
    return f"push-endpoint={number} upload=8 launch-endpoint={number} sync {stall} pop "


class JobsTest(WatchCase):
    def test_sets_start_up_apart_and_leaves_it_out_of_a_save(self):
        steps = "init serve-slowly=700 serve-ms=900 serve-slowly=100 serve=9"
        watcher = self.watch(steps, "--over", "80ms")
        self.assertIn("of which 1 was slow", watcher.said())
        self.assertIn("start-up: 1 further job, of up to 70", watcher.said())
        [trace] = watcher.saves()
        [(longest,)] = query(trace, "SELECT max(end_ns - start_ns) FROM ranges")
        self.assertAlmostEqual(longest, 110e6, delta=15e6)

    def test_does_not_judge_a_loop_by_what_came_before_it(self):
        for loading in "upload=8 " * 300, "launch-nccl sync " * 300:
            loop = "upload=8 launch-ms=20 sync " * 40
            watcher = self.watch(f"init {loading} sleep-ms=1200 {loop}")
            self.assertRegex(watcher.said(), r"watched \d\d+ jobs, of which none was")

    def test_goes_on_with_a_loop_after_an_evaluation(self):
        training = "upload=8 launch-ms=10 sync " * 150
        batches = "upload=8 launch-endpoint=1 sync sleep-ms=10 " * 30
        for evaluation in batches, f"push-other {batches} pop " * 2:
            steps = f"init {training} {evaluation} {training} sleep-ms=700 {training}"
            watcher = self.watch(steps, "--over", "600ms")
            self.assertRegex(watcher.said(), r"an iteration took 7\d\d ms")
            self.assertIn("of which 1 was slow", watcher.said())

    def test_keeps_a_loop_of_short_epochs_whose_evaluations_have_a_range(self):
        training = "upload=8 launch-ms=10 sync " * 60
        batches = "upload=8 launch-endpoint=1 sync sleep-ms=3 " * 30
        steps = "init " + f"{training} push-other {batches} pop " * 9
        self.assertEqual(self.watch(steps).names(), [])

    def test_keeps_rare_requests_beside_a_loop_that_keeps_the_gpu_warm(self):
        request = "push " + "upload=8 launch-ms=2 sync " * 100 + "pop "
        ticks = "launch-endpoint=1 sync sleep-ms=100 " * 16
        watcher = self.watch(f"init {request * 2}" + f"{ticks} {request}" * 3)
        self.assertEqual(watcher.jobs(), 5)

    def test_says_how_much_work_was_in_no_job(self):
        beside = "init stream=11 " + "launch-endpoint=1 sync sleep-ms=2 " * 900
        said = self.watch(together("init" + " serve-slowly=30" * 80, beside)).said()
        self.assertRegex(said, r"[5-9]\d% of the GPU ops were in no job")

    def test_leaves_an_earlier_loop_out_of_a_save(self):
        batches = "upload=8 launch-endpoint=1 sync sleep-ms=2 " * 1000
        training = "upload=8 launch-ms=10 sync " * 150
        steps = f"init {batches} {training} sleep-ms=700 {training}"
        watcher = self.watch(steps, "--over", "600ms")
        self.assertRegex(explained(watcher), r"The slowest takes 7\d\d ms")

    def test_finds_a_long_stall_in_a_loop_without_ranges(self):
        loop = "launch=1 upload=8 launch-us=300 sync " * 200
        steps = f"init {loop} sleep-ms=1500 {loop}"
        self.assertRegex(
            self.watch(steps, "--over", "1s", "--keep", "500ms").said(),
            r"an iteration took 1.5\d s",
        )

    def test_saves_a_slow_request_that_never_reached_the_gpu(self):
        steps = "init serve=30 sleep-ms=1100 push sleep-ms=300 pop"
        watcher = self.watch(steps, "--over", "200ms")
        said = watcher.said()
        self.assertRegex(said, r"request took 3\d\d ms .* for blocked in .*Saved")
        self.assertIn("watched 31 jobs", said)
        self.assertRegex(explained(watcher), r"The slowest takes 3\d\d ms")

    def test_counts_quick_requests_that_are_far_from_any_gpu_work(self):
        steps = "init serve=30 " + "sleep-ms=300 push sleep-ms=1 pop " * 8
        self.assertEqual(self.watch(steps, "--over", "1s").jobs(), 38)

    def test_saves_no_request_whose_samples_are_gone(self):
        idle = "sleep-ms=300 push sleep-ms=1 pop "
        late = "push sleep-ms=600 pop"
        steps = f"init serve=30 {idle * 6} push sleep-ms=150 pop {idle * 20} {late}"
        watcher = self.watch(steps, "--over", "500ms", "--keep", "1ms", "--hang", "1s")
        self.assertEqual(watcher.jobs(), 58)
        [trace] = watcher.saves()
        long = "SELECT count(*) FROM ranges WHERE end_ns - start_ns >= 150e6"
        self.assertEqual(query(trace, long), [(1,)])

    def test_judges_each_worker_by_its_own_jobs(self):
        server = together("init serve-ms=1500", "init" + " serve-slowly=60" * 25)
        self.assertNotRegex(self.watch(server).said(), r"took 6\d.\d ms")

    def test_moves_out_from_layers_to_the_steps_around_them(self):
        layer = "push launch=1 sleep-ms=50 pop "
        steps = "init " + "".join(
            f"push-outer {layer * count} sync pop-outer " for count in (24, 14, 14, 30)
        )
        said = self.watch(steps, "--over", "1400ms").said()
        self.assertEqual(re.findall(r'named "(\w+)"', said), ["request", "outer"])
        self.assertRegex(said, r"outer took 1.[5-9]\d s")

    def test_keeps_the_threshold_for_the_steps_inside_epochs_and_so_does_explain(self):
        epoch = "push-outer serve-ms={} pop-outer "
        last = "push-outer serve=20 serve-slowly=300 pop-outer"
        steps = f"init {epoch.format(1200)} {epoch.format(300) * 3} {last}"
        watcher = self.watch(steps, "--over", "200ms")
        self.assertNotIn('named "outer"', watcher.said())
        self.assertIn("of which 1 was slow", watcher.said())
        self.assertRegex(explained(watcher), r"\. request takes ")

    def test_watches_both_where_the_outer_range_may_be_an_epoch_or_a_request(self):
        outer = "push-outer serve-ms={} sleep-ms={} pop-outer "
        slow_step = "push-outer serve=20 serve-slowly=300 pop-outer"
        steps = f"init {outer.format(1200, 0)} {outer.format(100, 0) * 12} {outer.format(100, 700)} {slow_step}"
        said = self.watch(steps).said()
        self.assertRegex(said, r"outer took 8\d\d ms")
        self.assertRegex(said, r"the worst took 8\d\d ms")
        self.assertRegex(said, r"request took 3\d\d ms|more (was|were) slow")

    def test_loses_no_job_when_a_program_changes_between_two_kinds(self):
        other = "push-other launch-ms={} sync pop "
        steps = f"init serve-slowly=9 serve-ms=1100 {other.format(20) * 2} {other.format(300)} {other.format(20) * 50} serve-slowly=300"
        metrics = self.folder / "gpuwait.prom"
        said = self.watch(steps, "--over", "200ms", "--metrics", metrics).said()
        self.assertIn("of which 2 were slow", said)
        self.assertIn('_seconds_count{range="other"} 53', metrics.read_text())

    def test_watches_endpoints_of_which_none_has_most_of_the_work(self):
        order = list(range(4)) * 60
        random.Random(1).shuffle(order)
        stalls = "".join(endpoint(each, "sleep-ms=400") for each in range(4))
        steps = "init " + "".join(map(endpoint, order)) + stalls
        watcher = self.watch(steps, "--over", "300ms")
        self.assertEqual(watcher.names(), ["caption", "detect", "embed", "rerank"])
        self.assertEqual(watcher.jobs(), 244)
        self.assertIn("of which 4 were slow", watcher.said())

    def test_watches_workers_that_each_have_a_name_of_their_own(self):
        rare = (endpoint(1) + "sleep-ms=100 ") * 15 + endpoint(1, "sleep-ms=400")
        server = together("init " + endpoint(0) * 400, "init " + rare)
        said = self.watch(server, "--over", "300ms").said()
        self.assertRegex(said, r"rerank of \S+ took 4\d\d ms")

    def test_finds_a_hang_in_a_rare_endpoint_and_explain_takes_that_one(self):
        steps = "init " + (endpoint(0) * 30 + endpoint(1)) * 12
        stuck = endpoint(1, "sleep-ms=600000")
        watcher = self.start(steps + stuck, "--over", "1s", "--hang", "1s")
        watcher.wait_to_say("rerank has not ended")
        self.assertRegex(explained(watcher), r"\. rerank takes ")

    def test_watches_a_short_endpoint_while_a_long_one_is_always_open(self):
        said = self.watch(python_guest("busy_server"), "--over", "2s").said()
        self.assertIn('named "rerank"', said)

    def test_counts_rare_requests_of_tokens_from_the_first(self):
        tokens = "upload=8 launch-ms=10 sync " * 16
        steps = f"init {tokens * 3} " + f"sleep-ms=1340 push {tokens} pop " * 6
        watcher = self.watch(steps, "--keep", "1500ms")
        self.assertEqual((watcher.names(), watcher.jobs()), (["request"], 6))

    def test_does_not_judge_requests_by_the_hits_of_a_cache(self):
        miss = "push launch-ms=60 sync pop "
        watcher = self.watch("init " + (miss + "push pop " * 9) * 20)
        self.assertIn("of which none was slow", watcher.said())

    def test_does_not_get_used_to_rare_timeouts_that_never_reach_the_gpu(self):
        steps = (
            "init " + ("push launch-ms=20 sync pop " * 9 + "push sleep-ms=300 pop ") * 8
        )
        self.assertIn("  8 for blocked in", self.watch(steps).said())

    def test_names_the_kernel_that_a_request_queued_behind_in_an_executor(self):
        said = self.watch(python_guest("executor"), "--over", "200ms").said()
        self.assertIn("1 for compute in", said)
        self.assertIn("1 for contention behind", said)

    def test_counts_a_sleep_inside_a_phase_of_a_loop_and_tells_of_one_outside(self):
        step = "push upload=8 launch-ms=20 {} pop launch-nccl sync "
        loop = step.format("") * 30
        steps = f"init {loop} {step.format('sleep-ms=400')} {loop} sleep-ms=600 {loop}"
        said = self.watch(steps).said()
        self.assertRegex(said, r"1 for blocked in .* the worst took 4\d\d ms")
        self.assertRegex(said, r"Not taken for slow: 1 iteration of up to 6\d\d ms")

    def test_times_the_first_batch_after_an_evaluation(self):
        options = ("--range", "request", "--range", "other", "--over", "300ms")
        said = self.watch(python_guest("new_epoch"), *options).said()
        place = re.escape(marked(SCRIPT, "new_epoch"))
        self.assertRegex(said, rf"request took [45]\d\d ms .* for input in .*{place}")
        self.assertIn("of which 1 was slow", said)

    def test_keeps_a_loop_of_long_steps_whose_phases_all_sync(self):
        step = "".join(endpoint(each, "sleep-ms=70") for each in range(3))
        steps = f"init {step * 14} sleep-ms=700 {step * 3}"
        watcher = self.watch(steps, "--over", "700ms")
        self.assertRegex(watcher.said(), "an iteration took .* for blocked")
        self.assertEqual(watcher.names(), [])

    def test_watches_the_steps_of_a_short_evaluation(self):
        evaluation = f"push-outer {endpoint(0) * 12} pop-outer serve-ms=600 "
        steps = f"init serve-ms=1200 {evaluation * 3}"
        self.assertIn("embed", self.watch(steps).names())

    def test_counts_no_job_twice_that_also_occurs_inside_another(self):
        bulk = f"push-outer {endpoint(0) * 4} pop-outer "
        steps = "init " + (endpoint(0) * 150 + bulk) * 4 + endpoint(0) * 150
        self.assertEqual(self.watch(steps, "--over", "300ms").jobs(), 766 + 4)

    def test_pools_names_that_differ_in_digits_unless_range_names_each(self):
        steps = "init " + endpoint(4) * 250 + (endpoint(5) + endpoint(4) * 9) * 10
        pooled = self.watch(steps, "--over", "300ms")
        self.assertEqual(pooled.jobs(), 350)
        self.assertIn("net", pooled.names())
        named = ("--range", "net18", "--range", "net152", "--range", "other")
        apart = self.watch(steps, "--over", "300ms", *named)
        self.assertEqual((apart.names(), apart.jobs()), (["net152", "net18"], 350))
        self.assertIn('No range named "other"', apart.said())

    def test_watches_a_loop_that_follows_a_single_range(self):
        loop = "upload=8 launch-ms=10 sync " * 110
        steps = f"init push launch=5 sync pop sleep-ms=1100 {loop} sleep-ms=400 {loop}"
        self.assertRegex(
            self.watch(steps, "--over", "300ms").said(), r"an iteration took 4\d\d ms"
        )

    def test_does_not_take_the_wait_for_the_first_request_for_an_iteration(self):
        warm_up = "launch=3 sync " * 10
        steps = f"init {warm_up} sleep-ms=400 serve=1 sleep-ms=1200 serve=1"
        self.assertIn(
            "of which none was slow", self.watch(steps, "--over", "300ms").said()
        )

    def test_follows_requests_that_overlap_and_names_what_stopped_their_thread(self):
        watcher = self.watch(python_guest("event_loop"), "--over", "200ms")
        place = re.escape(marked(SCRIPT, "event_loop"))
        self.assertRegex(
            watcher.said(), rf"request took 3\d\d ms .* for blocked in sleep \({place}"
        )
        self.assertIn("watched 40 jobs, of which 2 were slow", watcher.said())
        refused = run(GPUWAIT, "explain", *watcher.saves(), "--range", "request")
        self.assertIn("overlap on their thread", refused.stderr)

    def test_says_early_that_no_range_has_the_name(self):
        watcher = self.start(
            "init serve-ms=600000", "--range", "Request", "--hang", "300ms"
        )
        watcher.wait_to_say('no range named "Request" has ended yet')
        self.assertIn("These have: request.", watcher.said())


if __name__ == "__main__":
    unittest.main()
