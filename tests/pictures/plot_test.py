"""`gpuwait plot` as a command: its files, its input and its errors."""

import codecs
import filecmp
import shutil
import sys
import venv
from pathlib import Path
from xml.etree import ElementTree

from matplotlib.image import imread
from program import ODD_NAME_SHOWN, PLANTED, PROGRAMS, RECORDINGS, SLICING, ProgramTest

THIS_PYTHON = {"GPUWAIT_PYTHON": sys.executable}
FIGURES = (
    "jobs",
    "path",
    "tails",
    "sweep",
    "throughput",
    "timeline",
    "blocks",
    "slices",
    "causes",
)
FIGURE_FILES = "streams", "tails", "causes", "highlights", "shares"


def words_of(svg):
    return "\n".join(ElementTree.parse(svg).getroot().itertext())


class Plot(ProgramTest):
    def plot(self, *arguments):
        return self.succeed("plot", *arguments, environment=THIS_PYTHON)

    def only(self, folder, *names):
        for path in folder.iterdir():
            if path.stem not in names:
                path.unlink()
        return folder

    def test_draws_every_figure_and_names_stay_text(self):
        folder = self.export(
            "csv", *map(self.oddly_named, (PLANTED["sm_full"], SLICING))
        )
        out = self.folder / "new/figures"
        ending = self.plot(folder, "-o", out)
        files = [out / f"{name}.{kind}" for name in FIGURES for kind in ("png", "svg")]
        self.assertCountEqual(ending.stdout.splitlines(), map(str, files))
        self.assertCountEqual(out.iterdir(), files)
        self.assertEqual(
            ending.stderr, "No ranks figure: no ranks share collectives.\n"
        )
        for name in FIGURES:
            with self.subTest(name):
                self.assertGreater(imread(out / f"{name}.png").std(), 0.03)
                self.assertIn(ODD_NAME_SHOWN, words_of(out / f"{name}.svg"))
                self.assertNotIn("'=", words_of(out / f"{name}.svg"))

    def test_draws_ranks_by_step(self):
        folder = self.export("csv", RECORDINGS / "ranks/moving.gpuwait.gz")
        self.plot(self.only(folder, "ranks", "causes"))
        self.assertIn("Ranks in each step", words_of(folder / "ranks.svg"))
        self.assertGreater(imread(folder / "ranks.png").std(), 0.1)

    def test_says_what_the_data_do_not_allow(self):
        folder = self.only(self.export("csv", SLICING), "tails")
        ending = self.plot(folder)
        self.assertEqual([path.name for path in folder.glob("*.png")], ["tails.png"])
        self.assertIn("No blocks figure: no blocks were recorded.\n", ending.stderr)
        (folder / "blocks.png").write_text("earlier")
        self.assertIn("blocks.png is from an earlier run", self.plot(folder).stderr)

    def test_a_folder_of_release_0_1_0_gives_what_it_can(self):
        folder = self.export("csv", PLANTED["sm_full"], SLICING)
        for name in FIGURE_FILES:
            (folder / f"{name}.csv").unlink()
        ending = self.plot(folder)
        drawn = {path.stem for path in folder.glob("*.png")}
        self.assertEqual(drawn, set(FIGURES) - {"jobs", "path", "tails", "causes"})
        self.assertIn("run `gpuwait export TRACE --csv DIR` again", ending.stderr)
        self.assertIn("No causes figure: it needs causes.csv.", ending.stderr)

    def test_files_saved_by_a_spreadsheet_give_the_same_figures(self):
        folder = self.only(
            self.export("csv", PLANTED["sm_full"]), "ops", "waits", *FIGURE_FILES
        )
        first = self.plot(folder, "-o", self.folder / "first").stdout.splitlines()
        for path in folder.iterdir():
            lines = path.read_bytes().splitlines()
            path.write_bytes(codecs.BOM_UTF8 + b"\r\n".join([*lines, b"", b""]))
        second = self.plot(folder, "-o", self.folder / "second").stdout.splitlines()
        self.assertEqual(len(first), 8)
        for one, other in zip(first, second, strict=True):
            self.assertTrue(filecmp.cmp(one, other, shallow=False), one)

    def test_a_damaged_file_is_named_and_earlier_figures_stay(self):
        folder = self.only(self.export("csv", SLICING), "tails", "slices")
        (folder / "tails.png").write_text("earlier")
        header, row = (folder / "slices.csv").read_text().splitlines()[:2]
        for text, words in (
            (f"{header}\n{row}\n0,0\n", "slices.csv:3: 2 cells"),
            (f"{header.replace('end_ns', 'end')}\n{row}\n", "no column 'end_ns'"),
        ):
            (folder / "slices.csv").write_text(text)
            self.refuse(words, "plot", folder, environment=THIS_PYTHON)
            self.assertEqual((folder / "tails.png").read_text(), "earlier")
            self.assertEqual(len(list(folder.iterdir())), 3)

    def test_a_folder_without_csv_files_is_refused(self):
        self.refuse("export TRACE --csv", "plot", self.folder, environment=THIS_PYTHON)

    def test_says_what_to_install(self):
        folder = self.export("csv", SLICING)
        venv.create(self.folder / "bare")
        for programs in self.folder / "bare/bin", self.folder:
            environment = {
                "PATH": str(programs),
                "PYTHONPATH": "",
                "GPUWAIT_PYTHON": "",
            }
            advice = "apt install python3-matplotlib"
            self.refuse(advice, "plot", folder, environment=environment)

    def test_finds_the_python_that_has_matplotlib(self):
        folder = self.only(self.export("csv", SLICING), "tails")
        venv.create(self.folder / "bare")
        path = f"{self.folder}/bare/bin:{Path(sys.executable).parent}"
        self.succeed("plot", folder, environment={"PATH": path, "GPUWAIT_PYTHON": ""})
        self.assertIn("Latency tails", words_of(folder / "tails.svg"))

    def test_uses_the_python_of_the_environment_that_it_is_installed_in(self):
        prefix = self.folder / "environment"
        (prefix / "bin").mkdir(parents=True)
        for part in "lib", "share":
            (prefix / part).symlink_to(PROGRAMS / ".." / part)
        program = shutil.copy(PROGRAMS / "gpuwait", prefix / "bin")
        (prefix / "bin/python3").write_text("#!/bin/sh\necho its own\n")
        (prefix / "bin/python3").chmod(0o755)
        environment = {"PATH": "/nowhere", "GPUWAIT_PYTHON": ""}
        options = {"program": program, "environment": environment}
        self.refuse("conda install", "plot", self.folder, **options)
        for sign in "pyvenv.cfg", "conda-meta":
            (prefix / sign).touch()
            ending = self.succeed("plot", self.folder, **options)
            self.assertEqual(ending.stdout, "its own\n")
            (prefix / sign).unlink()

    def test_a_changed_copy_of_the_script_runs(self):
        folder = self.only(self.export("csv", SLICING), "tails")
        copy = shutil.copytree(PROGRAMS / "../share/gpuwait/plot", self.folder / "mine")
        tails = copy / "tails.py"
        tails.write_text(tails.read_text().replace("Latency tails", "My tails"))
        self.succeed(copy / "plot.py", folder, program=sys.executable)
        self.assertIn("My tails", words_of(folder / "tails.svg"))
