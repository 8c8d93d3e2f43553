"""What `export --html` and `--perfetto` do with the files that they are given."""

import shutil

from program import SLICING, ProgramTest


class Export(ProgramTest):
    def test_needs_an_output(self):
        self.refuse("--html FILE", "export", SLICING)

    def test_writes_all_three_at_once(self):
        out = self.folder / "out"
        files = "--html", out / "a.html", "--perfetto", out / "a.json"
        self.succeed("export", SLICING, "--csv", out, *files)
        names = {path.name for path in out.iterdir()}
        self.assertLess({"a.html", "a.json", "ops.csv"}, names)
        self.assertEqual(len(names), 17)

    def test_never_replaces_its_trace(self):
        trace = self.folder / "mine.gpuwait"
        shutil.copy(SLICING, trace)
        link = self.folder / "link"
        link.symlink_to(trace)
        for flag, path in ("--html", trace), ("--perfetto", link):
            self.refuse("choose another name", "export", trace, flag, path)
        self.assertEqual(trace.read_bytes(), SLICING.read_bytes())

    def test_keeps_an_earlier_file_when_another_cannot_be_written(self):
        earlier = self.folder / "a.json"
        earlier.write_text("earlier")
        files = "--perfetto", earlier, "--html", self.folder / "absent/a.html"
        self.refuse("absent", "export", SLICING, *files)
        self.assertEqual(earlier.read_text(), "earlier")
        self.assertEqual(list(self.folder.iterdir()), [earlier])
