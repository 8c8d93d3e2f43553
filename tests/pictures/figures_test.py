"""What the figures show: the same numbers as the reports, in labels that keep apart."""

import json
import sys
from collections import Counter
from importlib import import_module
from itertools import combinations
from unittest import mock

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text
from program import (
    CACHE,
    JAX,
    PALETTE,
    PLANTED,
    PRIORITY,
    PYTORCH,
    SLICING,
    SOURCE,
    VICTIM,
    ProgramTest,
    rows_of,
)

sys.path.insert(0, str(SOURCE / "reports/plot"))
blocks, causes, job_path, jobs, slices, style, sweep, tables, tails, timeline = map(
    import_module,
    (
        "blocks",
        "causes",
        "job_path",
        "jobs",
        "slices",
        "style",
        "sweep",
        "tables",
        "tails",
        "timeline",
    ),
)


def labels_of(figure):
    """Each text that is drawn, with its box in pixels."""
    canvas = FigureCanvasAgg(figure)
    with mock.patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw:
        canvas.draw()
    drawn = dict.fromkeys(call.args[0] for call in draw.call_args_list)
    return [
        (text, text.get_window_extent(canvas.get_renderer()))
        for text in drawn
        if text.get_visible() and text.get_text()
    ]


def title_of(figure):
    return figure.texts[0].get_text().replace("\n", " ")


class Figures(ProgramTest):
    def tables_of(self, *arguments):
        return tables.Tables(self.export("csv", *arguments))

    def figure_of(self, trace, point, task, metric, stat):
        report = json.loads(self.succeed("summary", trace, "--format", "json").stdout)
        wanted = {"point": point, "task": task, "metric": metric, "stat": stat}
        wanted |= {"alone": False, "step": None, "copy": None}
        (row,) = (r for r in report["traces"][0]["rows"] if wanted.items() <= r.items())
        return row

    def assert_readable(self, figure):
        labels = labels_of(figure)
        self.assertGreater(len(labels), 5)
        page = figure.bbox.padded(1)
        for text, box in labels:
            self.assertTrue(page.contains(*box.min) and page.contains(*box.max), text)
        # The boxes of slanted labels overlap where their letters do not.
        upright = [pair for pair in labels if pair[0].get_rotation() % 90 == 0]
        for (one, box), (other, its) in combinations(upright, 2):
            self.assertFalse(box.padded(-1).overlaps(its), (one, other))

    def test_labels_keep_apart_and_on_the_page(self):
        everywhere = jobs.draw, job_path.draw, tails.draw, timeline.draw, causes.draw
        of_a_sweep = sweep.draw_sweep, sweep.draw_throughput, blocks.draw
        for trace, draws in (
            (PRIORITY, everywhere + of_a_sweep),
            (SLICING, (*everywhere, slices.draw)),
            (PYTORCH, everywhere),
            (JAX, everywhere),
        ):
            data = self.tables_of(trace)
            for draw in draws:
                with self.subTest(trace.name, figure=draw.__module__):
                    self.assert_readable(draw(data))

    def counted_by_both(self, *arguments):
        totals = Counter()
        for row in rows_of(self.export("csv", *arguments) / "causes.csv"):
            totals[row["cause"]] += int(row["at_head_ns"])
        told = self.explained(*arguments)["causes"]
        return +totals, +Counter({name: told[name]["at_head_ns"] for name in told})

    def test_the_waits_that_count_are_those_of_explain(self):
        for trace in SLICING, PYTORCH, JAX, VICTIM, *PLANTED.values():
            with self.subTest(trace.name):
                self.assertEqual(*self.counted_by_both(trace))

    def test_the_host_counts_inside_a_request(self):
        drawn, told = self.counted_by_both(PYTORCH, "--range", "request")
        self.assertGreater(told["host_busy"], 0)
        self.assertEqual(drawn["host_busy"], told["host_busy"])

    def test_deleting_ops_chooses_what_is_drawn(self):
        data = self.tables_of(PRIORITY)
        worst = data.ops[data.highlight("timeline").op]
        data.ops = {key: op for key, op in data.ops.items() if op.trial != worst.trial}
        for draw in timeline.draw, causes.draw:
            words = "".join(text.get_text() for text, _ in labels_of(draw(data)))
            self.assertIn("urgent", words)
        self.assertNotEqual(data.ops[data.highlight("timeline").op].trial, worst.trial)

    def test_a_cause_has_its_length_and_its_colour(self):
        axes = causes.draw(self.tables_of(PLANTED["sm_full"])).axes[0]
        told = self.explained(PLANTED["sm_full"])["causes"]
        names = [label.get_text() for label in axes.get_yticklabels()]
        self.assertEqual(names[0], "sm_full")
        self.assertIn("(ms)", axes.get_xlabel())
        for name, bar in zip(names, axes.patches, strict=True):
            self.assertAlmostEqual(bar.get_width(), told[name]["at_head_ns"] / 1e6)
            self.assertEqual(to_hex(bar.get_facecolor()), PALETTE["causes"][name])

    def test_the_jobs_and_the_path_are_those_of_path_csv(self):
        data = self.tables_of(CACHE)
        by_reason, by_job, allocating = Counter(), Counter(), Counter()
        for row in rows_of(data.folder / "path.csv"):
            time = int(row["duration_ns"]) * (row["start_up"] == "0")
            by_reason[row["reason"]] += time
            by_job[row["job"]] += time
            allocating[row["job"]] += time * (row["reason"] == "allocation")
        means, points = jobs.draw(data).axes
        for bar, (reason, time) in zip(
            means.patches, (+by_reason).most_common(), strict=True
        ):
            self.assertAlmostEqual(bar.get_width(), time / len(+by_job) / 1e6, places=5)
            self.assertEqual(to_hex(bar.get_facecolor()), PALETTE["reasons"][reason])
        drawn = [
            round(y * 1e6) for dots in points.collections for _, y in dots.get_offsets()
        ]
        self.assertCountEqual(drawn, (+by_job).values())

        ((worst, time),) = allocating.most_common(1)
        figure = job_path.draw(data)
        self.assertIn(f"(job {worst})", title_of(figure))
        (bars,) = (
            each
            for each in figure.axes[0].patches
            if to_hex(each.get_facecolor()) == PALETTE["reasons"]["allocation"]
        )
        corners = bars.get_xy()[:, 0]
        self.assertAlmostEqual(sum(corners[2::4] - corners[1::4]), time / 1e6)

    def test_every_reason_has_a_colour_of_its_own(self):
        names = (SOURCE / "trace/reason.hpp").read_text().partition("reason_names")[2]
        self.assertCountEqual(PALETTE["reasons"], names.split('"')[1::2])
        self.assertEqual(len(set(PALETTE["reasons"].values())), len(PALETTE["reasons"]))

    def test_every_cause_has_a_colour_of_its_own(self):
        in_programs = ["host_function", "memory_wait", "page_fault", "throttled"]
        self.assertCountEqual(
            PALETTE["causes"], [*PLANTED, *in_programs, "launch", "profiler"]
        )
        self.assertEqual(len(set(PALETTE["causes"].values())), len(PALETTE["causes"]))

    def test_the_timeline_shows_the_worst_wait_of_explain(self):
        for cause in "sm_full", "event_wait", "host_sync", "outranked":
            with self.subTest(cause):
                wait = self.explained(PLANTED[cause])["worst"][0][0]
                figure = timeline.draw(self.tables_of(PLANTED[cause]))
                length = style.format_time(wait["duration_ns"])
                self.assertIn(f"{length}, {wait['cause']}", title_of(figure))
                self.assertIn(
                    f"{wait['start_ns'] / 1e9:.6f}", figure.axes[0].get_xlabel()
                )

    def test_a_tail_runs_from_the_longest_job_to_the_shortest(self):
        trace = PLANTED["sm_full"]
        panels = tails.draw(self.tables_of(trace)).axes
        (axes,) = (a for a in panels if a.get_title("left") == "app: start latency")
        least, most = (
            self.figure_of(trace, 0, "app", "start_latency", stat)
            for stat in ("min", "max")
        )
        corners = axes.lines[0].get_xydata().tolist()
        self.assertEqual(corners[0], [most["value"], 1 / most["samples"]])
        self.assertEqual(corners[-1], [least["value"], 1])

    def test_the_sweep_shows_a_figure_with_its_interval(self):
        axes = sweep.draw_sweep(self.tables_of(PRIORITY)).axes[0]
        told = self.figure_of(PRIORITY, 0, "urgent", "start_latency", "p50")
        lines = [list(line.get_ydata()) for line in axes.lines]
        self.assertIn([told["value"], told["ci_low"]], lines)
        self.assertIn([told["value"], told["ci_high"]], lines)

    def test_the_urgent_release_is_marked_among_the_blocks(self):
        figure = blocks.draw(self.tables_of(PRIORITY))
        released, started = (line.get_xdata()[0] for line in figure.axes[0].lines)
        waited = [
            int(job["start_latency_ns"])
            for job in rows_of(self.folder / "csv/jobs.csv")
            if (job["task"], job["urgent_priority"]) == ("urgent", "high")
        ]
        self.assertEqual(released, 0)
        self.assertIn(round(started * 1e6), waited)

    def test_ops_overlap_above_and_turns_do_not_below(self):
        def overlap(axes):
            one, other = (
                [path.get_extents().intervalx for path in row.get_paths()]
                for row in axes.collections
            )
            return sum(max(min(b, d) - max(a, c), 0) for a, b in one for c, d in other)

        above, below = slices.draw(self.tables_of(SLICING)).axes
        self.assertGreater(overlap(above), 0)
        self.assertEqual(overlap(below), 0)
