"""Holds gpuwait to what release 0.1.0 accepted and printed. Additions pass; nothing may go.

The data in 0.1.0/ is what that release's program gave, through pin.py. If a test here fails,
mend the program: the data does not change.
"""

import gzip
import json
import unittest

import observe

RELEASE = observe.HERE / "0.1.0"
# Exit codes that were wrong results. This trace is its own baseline, and was called undecided.
CORRECTED_EXITS = {
    "check tests/recordings/pytorch.gpuwait.gz --baseline tests/recordings/pytorch.gpuwait.gz"
    " --range request --format json": 0
}


def promised(name):
    return json.loads((RELEASE / f"{name}.json").read_text())


def scenario_texts():
    """That release's scenario files, and two that between them use every key."""
    texts = json.loads(
        gzip.decompress((RELEASE / "scenario-texts.json.gz").read_bytes())
    )
    return texts | {
        path.name: path.read_text() for path in sorted(RELEASE.glob("every-*.toml"))
    }


class Options(unittest.TestCase):
    def test_every_command_and_option_is_still_there(self):
        for command, claims in promised("options").items():
            with self.subTest(command):
                self.assertEqual(set(claims) - set(observe.options(command)), set())


class Runs(unittest.TestCase):
    def check_columns(self, then, now):
        for table, header in then.items():
            columns = header.split(",")
            self.assertEqual(
                now.get(table, "").split(",")[: len(columns)], columns, table
            )

    def check_fields(self, then, now):
        self.assertEqual(then.keys() - now.keys(), set())
        for path, types in then.items():
            # Any field is null where its value is unknown, but not in every place that had one.
            before, after = (
                set(each.split()) - {"NoneType"} for each in (types, now[path])
            )
            if "float" in before:
                before.add("int")
            if before:
                self.assertTrue(
                    after and after <= before, f"{path}: {types}, now {now[path]}"
                )

    def test_exit_codes_columns_and_fields_are_kept(self):
        for command_line, then in promised("runs").items():
            with self.subTest(command_line):
                now = observe.outcome(command_line)
                self.assertEqual(
                    now["exit"], CORRECTED_EXITS.get(command_line, then["exit"])
                )
                self.check_columns(then.get("columns", {}), now.get("columns", {}))
                self.check_fields(then.get("fields", {}), now.get("fields", {}))


class Scenarios(unittest.TestCase):
    def test_old_texts_give_the_same_points_and_tasks(self):
        texts = scenario_texts()
        for name, plan in promised("plans").items():
            with self.subTest(name):
                self.assertEqual(observe.plan(texts[name]), plan)

    def test_every_built_in_name_is_still_known(self):
        listed = json.loads(observe.output_of("list", "--format", "json"))
        folder = "scenarios/library/"
        names = {
            name.removeprefix(folder).removesuffix(".toml")
            for name in promised("plans")
            if name.startswith(folder)
        }
        self.assertEqual(len(names), 30)
        self.assertEqual(names - {row["name"] for row in listed}, set())


class Files(unittest.TestCase):
    maxDiff = None

    def test_version_1_files_are_unchanged_and_open_whole(self):
        for name, contents in promised("files").items():
            with self.subTest(name):
                self.assertEqual(observe.contents(name), contents)
