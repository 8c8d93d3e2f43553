"""Records with stand-ins for other versions of the driver and of CUPTI."""

from record_test import PROGRAMS, STAND_INS, TraceCase, run

CUPTI_12 = STAND_INS / "cupti/libcupti.so.12"
CUPTI_13 = STAND_INS / "cupti/libcupti.so.13"
STEPS = ["init", "upload=4096", "launch=2", "sync"]


class CudaVersionsTest(TraceCase):
    def gpuwait(self, driver, *words):
        return run(
            "env",
            f"LD_LIBRARY_PATH={STAND_INS / 'driver'}:{STAND_INS / 'cupti'}",
            f"STAND_IN_DRIVER_VERSION={driver}",
            PROGRAMS / "gpuwait",
            *words,
        )

    def record(self, driver, *variables):
        """Returns the version of CUPTI that recorded, and what gpuwait said."""
        command = ["env", *variables, PROGRAMS / "cuda_guest", *STEPS]
        ending = self.gpuwait(driver, "record", "-o", self.trace, "--", *command)
        self.assertEqual(ending.returncode, 0, ending.stderr)
        self.assertEqual(
            self.rows("SELECT call FROM ops ORDER BY start_ns"),
            [("cudaMemcpyAsync",), ("cudaLaunchKernel",), ("cudaLaunchKernel",)],
        )
        versions = dict(self.rows("SELECT software, version FROM versions"))
        return versions["cupti"], " ".join(ending.stderr.split())

    def test_the_driver_chooses_the_cupti(self):
        for driver, cupti in (12080, "12.2"), (13000, "13.0.99"):
            version, said = self.record(driver)
            self.assertEqual(version, cupti)
            self.assertNotIn("supports only", said)

    def test_a_cupti_can_be_named(self):
        self.assertEqual(self.record(13000, f"GPUWAIT_CUPTI={CUPTI_12}")[0], "12.2")

    def test_the_programs_own_cupti_wins_and_stays_alone(self):
        log = self.folder / "loaded"
        version, _ = self.record(
            13000,
            f"LD_PRELOAD={CUPTI_12}",
            f"GPUWAIT_CUPTI={CUPTI_13}",
            "LD_DEBUG=files",
            f"LD_DEBUG_OUTPUT={log}",
        )
        self.assertEqual(version, "12.2")
        loaded = "".join(each.read_text() for each in self.folder.glob("loaded.*"))
        self.assertIn(CUPTI_12.name, loaded)
        self.assertNotIn(CUPTI_13.name, loaded)

    def test_an_early_driver_of_cuda_12_is_tried_with_a_warning(self):
        self.assertIn("supports only CUDA 12.4", self.record(12040)[1])

    def test_a_driver_of_cuda_11_is_refused_before_the_program_starts(self):
        for command in "record", "watch":
            started = self.folder / "started"
            words = [command, "-o", self.folder / command, "--", "touch", started]
            ending = self.gpuwait(11080, *words)
            self.assertEqual(ending.returncode, 4, ending.stderr)
            self.assertIn("supports only CUDA 11.8", ending.stderr)
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_scenario_names_a_driver_that_is_too_old(self):
        ending = self.gpuwait(12020, "run", "priority-latency", "-o", self.trace)
        self.assertEqual(ending.returncode, 4, ending.stderr)
        self.assertIn("the driver supports CUDA 12.2", ending.stderr)
