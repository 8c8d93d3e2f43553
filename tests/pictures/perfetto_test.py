"""Reads `export --perfetto` by the format's rules, and holds it against the CSV files."""

import json
from collections import Counter, defaultdict
from decimal import Decimal

from program import (
    COLOCATE,
    JAX,
    NAP,
    ODD_NAME_SHOWN,
    PLANTED,
    PYTORCH,
    SLICING,
    ProgramTest,
    rows_of,
)


class Events:
    """Each gains a `track`, and a `start` and `end` in nanoseconds."""

    def __init__(self, path):
        document = json.loads(path.read_text("utf-8"), parse_float=Decimal)
        self.all = document["traceEvents"]
        self.tracks = defaultdict(list)
        for event in self.all:
            event["track"] = event["pid"], event["tid"]
            event["start"] = int(event["ts"] * 1000)
            event["end"] = event["start"] + int(event.get("dur", 0) * 1000)
            if event["ph"] == "X":
                self.tracks[event["track"]].append(event)
        for bars in self.tracks.values():
            bars.sort(key=lambda bar: (bar["start"], -bar["end"]))

    def bars(self, category):
        return [e for e in self.all if e["ph"] == "X" and e["cat"] == category]

    def names(self, kind):
        return {e["track"]: e["args"]["name"] for e in self.all if e["name"] == kind}

    def nesting(self):
        """Each bar, with the innermost one that is open at its start."""
        for bars in self.tracks.values():
            stack = []
            for bar in bars:
                while stack and stack[-1]["end"] <= bar["start"]:
                    stack.pop()
                yield bar, stack[-1] if stack else None
                stack.append(bar)

    def under(self, end):
        """The bar to which an arrow's end binds."""
        bars = self.tracks[end["track"]]
        return [bar for bar in bars if bar["start"] <= end["start"] < bar["end"]][-1]

    def arrows(self, category):
        ends = defaultdict(dict)
        for event in self.all:
            if event["ph"] in "sf" and event["cat"] == category:
                ends[event["id"]][event["ph"]] = event
        return [(pair["s"], pair["f"]) for pair in ends.values()]


class Perfetto(ProgramTest):
    def events_of(self, *traces):
        return Events(self.export("perfetto", *traces))

    def test_bars_of_a_track_nest_or_keep_apart(self):
        nested = set()
        for recording in SLICING, PYTORCH, JAX, *PLANTED.values():
            with self.subTest(recording.name):
                events = self.events_of(recording)
                self.assertEqual(set(events.tracks), set(events.names("thread_name")))
                for bar, outer in events.nesting():
                    self.assertGreaterEqual(bar["start"], 0)
                    if outer:
                        self.assertLessEqual(bar["end"], outer["end"], (bar, outer))
                        nested.add((outer["cat"], bar["cat"]))
        self.assertLessEqual({("range", "launch"), ("op", "wait")}, nested)
        self.assertFalse({("op", "op"), ("block", "block"), ("wait", "wait")} & nested)

    def test_holds_every_op_block_and_slice_to_the_nanosecond(self):
        events, folder = self.events_of(SLICING), self.export("csv", SLICING)
        for category in "op", "block", "slice":
            rows = rows_of(folder / f"{category}s.csv")
            self.assertTrue(rows)
            self.assertEqual(
                Counter((bar["start"], bar["end"]) for bar in events.bars(category)),
                Counter((int(row["start_ns"]), int(row["end_ns"])) for row in rows),
            )

    def test_holds_each_job_with_its_path(self):
        events = self.events_of(NAP)
        path = rows_of(self.export("csv", NAP) / "path.csv")
        self.assertEqual(
            Counter(
                (b["args"]["job"], b["name"], b["start"], b["end"] - b["start"])
                for b in events.bars("path")
            ),
            Counter(
                (int(r["job"]), r["reason"], int(r["start_ns"]), int(r["duration_ns"]))
                for r in path
            ),
        )
        times = Counter()
        for row in path:
            times[int(row["job"])] += int(row["duration_ns"])
        jobs = {b["args"]["job"]: b["args"]["job_time_ns"] for b in events.bars("job")}
        self.assertEqual(jobs, times)

    def test_idle_gaps_add_up_to_the_summary_and_have_their_reason(self):
        events = self.events_of(NAP)
        gaps, ops = events.bars("idle"), events.bars("op")
        first, last = min(op["start"] for op in ops), max(op["end"] for op in ops)
        summary = rows_of(self.export("csv", NAP) / "summary.csv")
        (idle,) = (r for r in summary if (r["metric"], r["range"]) == ("idle", ""))
        between = [gap for gap in gaps if first < gap["start"] < last]
        self.assertEqual(
            sum(gap["end"] - gap["start"] for gap in between), int(idle["value"])
        )
        asleep = [gap for gap in gaps if gap["name"] == "blocked"]
        self.assertGreater(len(asleep), 60)
        for gap in asleep:
            self.assertRegex(gap["args"]["where"], r"^sleep \(in_torch.py:7\d step\)")
        # The longest lies in start-up.
        longest = max(gaps, key=lambda gap: gap["end"] - gap["start"])
        self.assertEqual(longest["name"], "thread in no job")

    def test_a_gap_takes_no_reason_from_the_job_of_another_thread(self):
        events = self.events_of(COLOCATE)
        ops = rows_of(self.export("csv", COLOCATE) / "ops.csv")
        in_job = {int(op["start_ns"]): op["job"] != "" for op in ops}
        jobs = events.bars("job")
        seen = {
            (in_job[gap["end"]], bool(gap["args"]))
            for gap in events.bars("idle")
            if any(job["start"] < gap["end"] < job["end"] for job in jobs)
            and gap["end"] in in_job
        }
        self.assertEqual(seen, {(True, True), (False, False)})

    def test_a_block_lies_on_the_track_of_its_sm(self):
        events = self.events_of(SLICING)
        rows = rows_of(self.export("csv", SLICING) / "blocks.csv")
        names = events.names("thread_name")
        found = {
            (bar["args"]["op_id"], bar["args"]["block"]): names[bar["track"]][:6]
            for bar in events.bars("block")
        }
        self.assertTrue(rows)
        self.assertEqual(
            found,
            {(int(r["op_id"]), int(r["block"])): f"SM {int(r['sm']):03}" for r in rows},
        )

    def test_an_arrow_leads_from_each_launch_to_its_op(self):
        events = self.events_of(PLANTED["copy_engine"])
        reached = []
        for start, finish in events.arrows("launch"):
            launch, op = events.under(start), events.under(finish)
            self.assertLessEqual(start["start"], finish["start"])
            self.assertEqual((launch["cat"], op["cat"]), ("launch", "op"))
            self.assertEqual(launch["args"]["op_id"], op["args"]["op_id"])
            reached.append(op["args"]["op_id"])
        self.assertTrue(reached)
        self.assertCountEqual(
            reached, [op["args"]["op_id"] for op in events.bars("op")]
        )

    def test_the_worst_wait_is_a_bar_with_an_arrow_from_its_blocker(self):
        for cause in "sm_full", "event_wait", "outranked", "channel", "carveout":
            with self.subTest(cause):
                findings = self.explained(PLANTED[cause])["findings"]
                wait = next(
                    each["worst"] for each in findings if each["cause"] == cause
                )
                events = self.events_of(PLANTED[cause])
                self.assertIn(
                    (cause, wait["start_ns"], wait["start_ns"] + wait["duration_ns"]),
                    [(b["name"], b["start"], b["end"]) for b in events.bars("wait")],
                )
                links = []
                for start, finish in events.arrows("blocker"):
                    self.assertLessEqual(start["start"], finish["start"])
                    ends = (
                        events.under(end)["args"]["op_id"] for end in (start, finish)
                    )
                    links.append((start["name"], *ends))
                self.assertIn((cause, wait["blocker_id"], wait["op_id"]), links)

    def test_two_traces_share_no_track_and_no_arrow(self):
        traces = PLANTED["sm_full"], PLANTED["event_wait"]
        apart, both = [self.events_of(each) for each in traces], self.events_of(*traces)
        self.assertEqual(len(both.tracks), sum(len(each.tracks) for each in apart))
        self.assertEqual(
            len(both.arrows("launch")),
            sum(len(each.arrows("launch")) for each in apart),
        )

    def test_the_processes_of_a_sweep_are_told_apart(self):
        groups = self.events_of(PLANTED["channel"]).names("process_name")
        self.assertEqual(len(set(groups.values())), 5)  # with the GPU

    def test_names_stay_text(self):
        events = self.events_of(self.oddly_named(PLANTED["host_sync"]))
        groups = "\n".join(events.names("process_name").values())
        self.assertIn(ODD_NAME_SHOWN + "main", groups)
        self.assertIn(
            f"{ODD_NAME_SHOWN}app.{ODD_NAME_SHOWN}victim",
            [bar["name"] for bar in events.bars("op")],
        )
