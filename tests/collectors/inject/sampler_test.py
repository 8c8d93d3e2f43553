"""Records real interpreters and a native program with planted stalls, on the stand-in driver."""

import ctypes
import errno
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

from record_test import PROGRAMS, SOURCE, STAND_INS, TraceCase, guest, with_stand_ins

HERE = Path(__file__).resolve().parent
SCRIPT = HERE / "python_guest.py"
X86_64_CALLS = {"perf_event_open": 298, "process_vm_readv": 310}


def marked(source, mark):
    """The file:line that ends in a comment with this word."""
    lines = source.read_text(encoding="utf-8").splitlines()
    ends = (f"# {mark}", f"// {mark}")
    [number] = [at for at, line in enumerate(lines, 1) if line.endswith(ends)]
    return f"{source.name}:{number} "


def python_guest(case, python=sys.executable):
    libraries = with_stand_ins(STAND_INS / "cupti", 130099)
    steps = STAND_INS / "libguest_steps.so"
    return [*libraries, python, "-W", "ignore", SCRIPT, steps, case]


def forbid(call):
    """As a container's seccomp profile does, for this process and its children."""
    rules = [
        (0x20, 0, 0, 0),  # load the call's number
        (0x15, 0, 1, X86_64_CALLS[call]),
        (0x06, 0, 0, 0x50000 | errno.EPERM),
        (0x06, 0, 0, 0x7FFF0000),  # allow
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *r) for r in rules))
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    no_new_privileges, seccomp, as_filter = 38, 22, 2
    if libc.prctl(no_new_privileges, 1, 0, 0, 0) or libc.prctl(
        seccomp, as_filter, program, 0, 0
    ):
        raise OSError("no seccomp filter")


class Recorded(TraceCase):
    python = sys.executable

    def script(self, case):
        return python_guest(case, self.python)

    def record(self, command, *options, status=0, forbidden=None):
        """Returns what gpuwait said, on one line."""
        self.trace.unlink(missing_ok=True)
        ending = subprocess.run(
            [
                PROGRAMS / "gpuwait",
                "record",
                "-o",
                self.trace,
                *options,
                "--",
                *command,
            ],
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
            preexec_fn=forbidden and (lambda: forbid(forbidden)),
        )
        self.assertEqual(ending.returncode, status, ending.stderr)
        return " ".join(ending.stderr.split())

    def bottlenecks(self):
        words = [PROGRAMS / "gpuwait", "explain", self.trace, "--format", "json"]
        [answer] = json.loads(subprocess.check_output(words))["traces"]
        return answer["bottlenecks"]

    def found(self, reason):
        """The first bottleneck of this reason. A busy machine can add a larger one."""
        all_found = self.bottlenecks()
        self.assertIn(reason, [each["reason"] for each in all_found], all_found)
        return next(each for each in all_found if each["reason"] == reason)

    def expect(self, case, reason, line=None):
        self.record(self.script(case))
        found = self.found(reason)
        self.assertIn(marked(SCRIPT, line or case), found["where"])
        return found


class EveryPython:
    version = None

    def setUp(self):
        super().setUp()
        self.python = SOURCE / f".tools/python-{self.version}/bin/python"
        if not self.python.exists() and "GPUWAIT_ALL_TOOLS" not in os.environ:
            self.skipTest("scripts/test installs it where there is conda")

    def test_a_collection(self):
        self.assertEqual(self.expect("collector", "gc")["jobs_affected"], 3)

    def test_the_gils_holder(self):
        self.expect("hog", "gil")

    def test_a_slow_function(self):
        self.assertIn("größe_prüfen", self.expect("work", "host_code")["where"])

    def test_a_sleep_in_a_generator(self):
        self.assertRegex(self.expect("generator", "blocked")["where"], "^sleep ")

    def test_a_worker_that_leaves_by_quick_exit_is_whole(self):
        self.assertNotIn("PARTIAL", self.record(self.script("done")))
        self.assertEqual(self.rows("SELECT count(*) FROM ops"), [(3,)])

    def test_a_worker_that_fails_keeps_its_records_and_is_partial(self):
        self.assertIn("PARTIAL", self.record(self.script("failed"), status=1))
        self.assertEqual(self.rows("SELECT count(*) FROM ops"), [(3,)])

    def test_threads_that_come_and_go_forks_and_an_exit(self):
        self.record(self.script("churn"), status=3)
        asleep = """SELECT count(DISTINCT thread) FROM samples
                    JOIN stacks ON stacks.id = stack_id JOIN code ON code.id = code_id
                    WHERE state = 3 AND 'python_guest.py:' || line || ' ' = '{}'"""
        [(threads,)] = self.rows(asleep.format(marked(SCRIPT, "churn")))
        self.assertGreater(threads, 30)
        # A torn stack would have callers that never call what is under them, or none.
        callers = """SELECT DISTINCT coalesce(outer_name.name, 'nothing') FROM stacks
                     JOIN code ON code.id = stacks.code_id
                     JOIN names ON names.id = code.function_name_id
                     LEFT JOIN stacks AS outer ON outer.id = stacks.caller_stack_id
                     LEFT JOIN code AS outer_code ON outer_code.id = outer.code_id
                     LEFT JOIN names AS outer_name ON outer_name.id = outer_code.function_name_id
                     WHERE names.name LIKE '%deep'"""
        names = {name.split(".")[-1] for (name,) in self.rows(callers)}
        self.assertEqual(names - {"deep", "<module>"}, {"worker"})


class Python310(EveryPython, Recorded):
    version = "3.10"


class Python311(EveryPython, Recorded):
    version = "3.11"


class Python312(EveryPython, Recorded):
    version = "3.12"


class Python313(EveryPython, Recorded):
    version = "3.13"


class Python314(EveryPython, Recorded):
    version = "3.14"


class OwnPython(Recorded):
    def test_one_stall_of_a_few_milliseconds(self):
        self.assertEqual(self.expect("once", "blocked")["jobs_affected"], 1)

    def test_stalls_that_are_shorter_than_the_samples_are_apart(self):
        self.assertGreater(self.expect("short", "blocked")["time_ns"], 150_000)

    def test_a_blocking_read(self):
        self.assertRegex(self.expect("read", "blocked")["where"], "^read ")

    def test_a_data_loader(self):
        where = self.expect("loader", "input")["where"]
        self.assertRegex(where, "^DataLoader.__next__ ")

    def test_a_shared_core(self):
        self.record(self.script("core"))
        self.assertEqual(self.bottlenecks()[0]["reason"], "cpu_wait")

    def test_a_child_process_in_a_virtual_environment(self):
        make = [sys.executable, "-m", "venv", "--without-pip", self.folder / "env"]
        subprocess.run(make, check=True)
        self.python = self.folder / "env/bin/python"
        self.expect("child", "blocked", "once")

    def test_to_sleep_in_a_sync_is_no_stall(self):
        self.record(self.script("healthy"))
        self.assertNotIn("blocked", [each["reason"] for each in self.bottlenecks()])

    def test_no_stacks_keeps_reasons_and_no_names(self):
        self.record(self.script("collector"), "--no-stacks")
        self.assertEqual(self.found("gc")["where"], "request")
        for text in b"python_guest", b"stall", bytes(HERE):
            self.assertNotIn(text, self.trace.read_bytes())

    def test_light_takes_no_samples(self):
        self.record(self.script("once"), "--light")
        self.assertEqual(self.rows("SELECT * FROM samples"), [])

    def test_memory_that_cannot_be_read(self):
        said = self.record(self.script("generator"), forbidden="process_vm_readv")
        self.assertEqual(said.count("memory cannot be read"), 1)
        self.assertEqual(self.found("blocked")["where"], "sleep (request)")

    def test_a_wait_for_the_gil_that_cannot_be_read_is_not_called_a_lock(self):
        self.record(self.script("hog"), forbidden="process_vm_readv")
        self.assertNotIn("blocked", [each["reason"] for each in self.bottlenecks()])


class Native(Recorded):
    def stalled(self, stall, **limits):
        steps = f" push launch-us=300 sync {stall} launch-us=300 sync pop" * 20
        return self.record(guest("init launch=1 sleep-ms=100" + steps), **limits)

    def test_a_slow_function(self):
        if "perf event" in self.stalled("sort"):
            self.skipTest("this system allows no perf events")
        where = self.found("host_code")["where"]
        self.assertIn(
            marked(HERE / "cuda_guest.cpp", "sort") + "shuffle_and_sort", where
        )

    def test_a_sleep_is_placed_without_perf_events(self):
        said = self.stalled("nap", forbidden="perf_event_open")
        self.assertEqual(said.count("only where it sleeps"), 1)
        where = self.found("blocked")["where"]
        self.assertIn(marked(HERE / "cuda_guest.cpp", "nap") + "take_a_nap", where)
