"""Runs `gpuwait record` on cuda_guest, with stand-ins for the driver and CUPTI."""

import os
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PROGRAMS = Path(os.environ.get("GPUWAIT_PROGRAMS", SOURCE / "build/bin"))
STAND_INS = PROGRAMS.parent / "stand-ins"
CLASH = "it uses CUPTI itself"


def guest(steps, cupti=STAND_INS / "cupti", version=130099):
    return [*with_stand_ins(cupti, version), PROGRAMS / "cuda_guest", *steps.split()]


def with_stand_ins(cupti, version):
    path = f"LD_LIBRARY_PATH={STAND_INS / 'driver'}:{cupti}"
    return ["env", path, f"STAND_IN_CUPTI_VERSION={version}"]


def run(*words):
    return subprocess.run(
        words, capture_output=True, encoding="utf-8", timeout=60, check=False
    )


class TraceCase(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.trace = self.folder / "trace.gpuwait"

    def rows(self, query):
        with closing(sqlite3.connect(f"file:{self.trace}?mode=ro", uri=True)) as file:
            return file.execute(query).fetchall()


class RecordTest(TraceCase):
    def record(self, steps, *options, status=0, **libraries):
        """Returns what gpuwait said, on one line."""
        record = [PROGRAMS / "gpuwait", "record", "-o", self.trace, *options]
        ending = run(*record, "--", *guest(steps, **libraries))
        self.assertEqual(
            (ending.returncode, ending.stdout), (status, ""), ending.stderr
        )
        return " ".join(ending.stderr.split())

    def value(self, query):
        [(value,)] = self.rows(query)
        return value

    def assert_has(self, ops, partial=None, **counters):
        """Every counter that is not named must be 0."""
        self.assertEqual(self.value("SELECT count(*) FROM ops"), ops)
        found = self.rows(
            "SELECT name, count FROM counters WHERE count != 0 AND name != 'samples_torn'"
        )
        self.assertEqual(dict(found), counters)
        why = self.value("SELECT partial FROM recording")
        if partial is None:
            self.assertIsNone(why)
        else:
            self.assertIn(partial, why)

    def syncs(self):
        return self.rows(
            "SELECT name, stream_id FROM calls JOIN names ON names.id = name_id"
        )

    def test_keeps_the_group_and_the_sequence_of_each_nccl_kernel(self):
        self.record(
            "init all-reduce=10 launch-nccl all-reduce=11 launch=1 launch-nccl all-reduce=10"
            " launch-nccl send=10 launch-nccl other-library=10 launch-nccl"
            " all-reduce=10 all-reduce=11 launch-nccl sync"
        )
        self.assertEqual(
            self.rows(
                "SELECT op_id, kind, ltrim(name, '0'), peer, sequence, bytes"
                " FROM messages JOIN names ON id = group_name_id"
            ),
            [
                (0, 0, "a", None, 0, 4096),
                (2, 0, "b", None, 0, 4096),
                (3, 0, "a", None, 1, 4096),
                (4, 1, "a", 3, None, 4096),
            ],
        )

    def test_ops_have_their_launch_calls_and_times(self):
        self.record("init upload=4096 launch=2 sync")
        self.assert_has(3)
        kernel = ("kernel", "cudaLaunchKernel", None, None)
        self.assertEqual(
            self.rows("SELECT kind, call, bytes, pageable FROM ops ORDER BY start_ns"),
            [("copy", "cudaMemcpyAsync", 4096, 1), kernel, kernel],
        )
        pid = self.value("SELECT pid FROM processes")
        for name, thread, launch, start, end in self.rows(
            "SELECT name, thread, launch_end_ns, start_ns, end_ns FROM ops WHERE kind = 'kernel'"
        ):
            self.assertEqual((name, thread), ("step(float*)", pid))
            self.assertTrue(0 < launch < start < 60e9, "on the recording's clock")
            self.assertAlmostEqual(end - start, 2000, delta=100)
        self.assertEqual(self.syncs(), [("cudaStreamSynchronize", 0)])
        self.assertEqual(self.rows("SELECT kind FROM streams"), [(2,)])

    def test_the_driver_describes_the_gpu(self):
        self.record("init launch=1 sync")
        self.assertEqual(
            self.rows("SELECT name, sms, memory FROM devices, device_limits"),
            [("Stand-in GPU", 24, 8 << 30)],
        )
        versions = dict(self.rows("SELECT software, version FROM versions"))
        self.assertEqual(versions["cupti"], "13.0.99")
        self.assertEqual(versions["cuda_driver"], "13.1")

    def test_a_range_reaches_cupti_through_the_injection_library(self):
        self.record("init launch=1 push launch=2 sync pop launch=1 sync")
        inside = """SELECT names.name, count(*) FROM ranges, names, ops WHERE names.id = name_id
                    AND launch_ns BETWEEN ranges.start_ns AND ranges.end_ns"""
        self.assertEqual(self.rows(inside), [("request", 2)])

    def test_a_wait_is_for_the_last_record_of_a_living_event(self):
        self.record(
            "init launch=1 record=0 record=1 stream=8 record=0 stream=9 wait=0 wait=1 "
            "wait=2 destroy=1 wait=1 launch=1 sync"
        )
        waits = """SELECT own.number, theirs.number FROM calls AS wait
                   JOIN streams AS own ON own.id = wait.stream_id
                   LEFT JOIN calls AS record ON record.id = wait.record_call_id
                   LEFT JOIN streams AS theirs ON theirs.id = record.stream_id
                   WHERE wait.kind = 5 ORDER BY wait.start_ns"""
        self.assertEqual(self.rows(waits), [(9, 8), (9, 7), (9, None), (9, None)])

    def test_light_keeps_the_drivers_calls_and_no_links(self):
        self.record("init launch=2 sync", "--light")
        self.assert_has(2)
        self.assertEqual(self.value("SELECT DISTINCT call FROM ops"), "cuLaunchKernel")
        self.assertEqual(self.syncs(), [("cuStreamSynchronize", None)])
        self.assertEqual(self.value("SELECT collector FROM recording"), "record-light")

    def test_busy_threads_fill_many_buffers_and_lose_nothing(self):
        self.record("init threads=2000 flushes=2 threads=2000")
        self.assert_has(16000)
        self.assertEqual(self.value("SELECT count(DISTINCT thread) FROM ops"), 8)

    def test_exit_saves_the_last_records(self):
        self.record("init launch=3 sync exit=7", status=7)
        self.assert_has(3)

    def test_the_flush_thread_saves_records_without_an_exit_handler(self):
        self.record("init launch=3 sync flushes=2 _exit=5", status=5)
        self.assert_has(3, "was cut short", processes_cut_short=1)

    def test_a_kernel_that_outlasts_a_flush_keeps_its_times(self):
        self.record("init launch-ms=500 sync")
        self.assert_has(1)
        length = self.value("SELECT end_ns - start_ns FROM ops")
        self.assertAlmostEqual(length, 500e6, delta=1e6)

    def test_a_kernel_that_still_runs_at_exit_is_counted(self):
        self.record("init launch=2 sync launch-ms=100000")
        self.assert_has(2, ops_without_times=1)

    def test_a_forked_child_leaves_the_recording_alone(self):
        self.record("init launch=2 sync fork launch=3 sync flushes=2 end-child")
        self.assert_has(5)

    def test_dropped_records_are_counted_and_reported(self):
        said = self.record("init launch=2 sync drop=5 flushes=2 drop=6")
        self.assert_has(2, records_dropped=11)
        self.assertIn("records_dropped", said)

    def test_gpuwaits_thread_takes_no_signal(self):
        self.record("init launch=1 sync flushes=1 signal")
        self.assert_has(1)

    def test_delay_leaves_out_earlier_work(self):
        self.record("init launch-slowly=100 sync", "--delay", "500ms")
        self.assertGreater(self.value("SELECT min(start_ns) FROM ops"), 500e6)

    def test_duration_leaves_out_later_work(self):
        self.record("init launch=2 sync sleep-ms=3000 launch=3", "--duration", "2s")
        self.assert_has(2)

    def test_a_later_user_of_cupti_is_noticed_at_exit(self):
        self.record("init launch=2 sync flushes=2 profile launch=3 sync")
        self.assert_has(2, CLASH, processes_not_recorded=1)

    def test_a_later_user_of_cupti_may_shut_it_down(self):
        self.record(
            "init launch=2 sync flushes=2 profile flushes=3 sleep-ms=1500 finalize"
        )
        self.assert_has(2, CLASH, processes_not_recorded=1)

    def test_a_poll_is_one_call_and_does_not_flood_the_trace(self):
        self.record("init launch=1 poll=20000 launch=1")
        self.assertEqual(self.syncs(), [("cuEventQuery", None)])

    def test_a_launch_call_that_is_newer_than_our_headers(self):
        self.record("init launch-by-later-call=2 sync")
        self.assert_has(2)

    def test_cupti_13_0_ga_is_not_asked_for_what_crashes_it(self):
        steps = "push pop init launch=2 sync sleep-ms=2500 launch=3 sync"
        self.record(steps, "--duration", "1s", version=130000)
        self.assert_has(2)

    def test_the_records_of_cupti_13_1_are_used_only_with_it(self):
        steps = "init priority=-3 host-function launch-in-two-turns sync"
        self.record(steps, version=130100)
        self.assert_has(1)
        [(priority, executing)] = self.rows("SELECT priority, executing_ns FROM ops")
        self.assertEqual(priority, -3)
        self.assertAlmostEqual(executing, 2e6, delta=5000)
        self.assertEqual(self.value("SELECT count(*) FROM calls WHERE thread = 77"), 1)

        self.trace.unlink()
        self.record(steps)
        self.assertEqual(
            self.rows("SELECT priority, executing_ns FROM ops"), [(None, None)]
        )

    def test_doctor_outlives_a_cupti_that_crashes(self):
        stand_ins = with_stand_ins(STAND_INS / "cupti", 130200)
        ending = run(*stand_ins, PROGRAMS / "gpuwait", "doctor")
        self.assertGreater(ending.returncode, 0)
        self.assertIn("it crashed", ending.stdout)

    def assert_refused(self, why, steps="init launch=2 sync", **libraries):
        """The program runs to its end, gpuwait says why, and nothing is left."""
        self.assertIn(why, self.record(steps + " exit=9", status=9, **libraries))
        self.assertEqual(list(self.folder.glob("*gpuwait*")), [])

    def test_an_earlier_user_of_cupti_keeps_it(self):
        self.assert_refused("another profiler is using CUPTI", "profile init launch=2")

    def test_cupti_that_cannot_be_loaded(self):
        # An empty file ends the loader's search, which would go on to the toolkit's CUPTI.
        for major in 12, 13:
            (self.folder / f"libcupti.so.{major}").touch()
        self.assert_refused("CUPTI cannot be loaded", cupti=self.folder)

    def test_cupti_that_is_too_old(self):
        self.assert_refused("this CUPTI has no cupti", cupti=STAND_INS / "old-cupti")

    def test_a_worker_collects_ops_launches_and_ranges_but_no_syncs(self):
        ending = run(*guest("collect=5000"))
        self.assertEqual(ending.stdout, "5000 ops, 5000 calls, 1 range, then 0\n")
