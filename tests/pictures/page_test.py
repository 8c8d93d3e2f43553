"""What the pages say and draw, held against `explain` and the CSV files. In Chromium."""

import re
from collections import Counter

from browser import BrowserTest, time_text
from program import (
    CACHE,
    CACHE_FIXED,
    COLLECTOR,
    COLOCATE,
    JAX,
    NAP,
    ODD_NAME_SHOWN,
    PLANTED,
    PRIORITY,
    PYTORCH,
    RANKS,
    RECORDINGS,
    SLICING,
    rows_of,
)
from selenium.webdriver.support.select import Select

ROWS = "timeline.rows.map((row) => [row.group, row.label, row.shows])"


class Page(BrowserTest):
    def test_opens_on_the_answer_of_explain(self):
        self.open(CACHE)
        explained = self.explained(CACHE)
        lead = self.find("section p").text
        self.assertRegex(lead, "^step takes 2.10 ms .* idle for 57%.$")
        self.assertIn(lead, explained["headline"])
        told = self.texts("section:nth-of-type(2) .statement")
        for text, each in zip(told, explained["bottlenecks"], strict=True):
            self.assertIn(f"Gain {time_text(each['gain_ns'])}", text)
            self.assertIn(f"{each['reason']}:", text)
            self.assertIn(each["remedy"], text)

        times = Counter()
        for row in rows_of(self.export("csv", CACHE) / "path.csv"):
            times[row["reason"]] += int(row["duration_ns"]) * (row["start_up"] == "0")
        pieces = self.find_all("[data-widget=shares] figure:first-of-type .bar > div")
        self.assertEqual(len(pieces), len(+times))
        for piece, (reason, time) in zip(pieces, times.most_common(3)):
            self.assertEqual(piece.get_attribute("textContent"), reason)
            width = self.find(".bar").size["width"] * time / times.total()
            self.assertAlmostEqual(piece.size["width"], width, delta=1.5)
            self.assertIn(f"{reason} {time_text(time / 60)}", self.find(".legend").text)
        self.assertRegex(self.find("[data-widget=shares]").text, r"idle \S+ ms \(57%\)")

    def test_each_bottleneck_links_to_its_worst_case(self):
        self.open(CACHE)
        path = rows_of(self.export("csv", CACHE) / "path.csv")
        links = self.find_all("section:nth-of-type(2) a")
        for link, each in zip(links, self.explained(CACHE)["bottlenecks"], strict=True):
            if each["reason"] == "host_code":
                continue
            times = Counter()
            for row in path:
                if (row["reason"], row["start_up"]) == (each["reason"], "0"):
                    times[row["job"]] += int(row["duration_ns"])
            ((job, time),) = times.most_common(1)
            link.click()
            self.assertIn(f"(job {job})", self.chosen_job())
            self.assertIn(f"{each['reason']} {time_text(time)}", self.chosen_job())
            self.assertIn(f"of the path: {each['reason']}", self.selected())
            box = self.ask("timeline.canvas.getBoundingClientRect().toJSON()")
            self.assertTrue(0 <= box["top"] < box["bottom"] <= self.ask("innerHeight"))

    def test_a_finding_has_one_figure_in_its_sentence_the_menu_and_the_details(self):
        for recording in PRIORITY, SLICING, COLOCATE, JAX, *PLANTED.values():
            with self.subTest(recording.name):
                self.open(recording)
                menu = self.texts("[aria-label='Go to'] option")
                self.assertEqual(len(menu), len(set(menu)))
                self.assertTrue(self.find_all(".panels path"))
                for number, finding in enumerate(self.explained(recording)["findings"]):
                    if number > 0 and recording not in (COLOCATE, JAX):
                        break
                    sentence = f"{number + 1}. {finding['sentence']}"
                    (link,) = self.ask(
                        """[...document.querySelectorAll(".statement a")].filter(
                            (link) => link.parentNode.textContent.startsWith(arguments[0]))""",
                        sentence,
                    )
                    link.click()
                    figure = f"{time_text(finding['longest_ns'])} {finding['cause']}"
                    self.assertEqual(self.texts(".details strong")[0], figure)
                    picked = self.ask("timeline.menu.selectedOptions[0].text")
                    self.assertTrue(picked.startswith(figure), picked)

    def test_times_are_rounded_as_in_the_sentences(self):
        self.open(SLICING)
        times = [
            0,
            999,
            1125,
            1375,
            12_250,
            102_500,
            999_499,
            999_500,
            2_905_000,
            5_005_000,
        ]
        self.assertEqual(
            self.ask("arguments[0].map(formatTime)", times), [*map(time_text, times)]
        )

    def test_waits_too_many_to_draw_still_add_up(self):
        trace = self.folder / "waits.gpuwait"
        self.succeed("waits", trace, program="write_example")
        self.open(trace)
        self.find_all(".statement a")[-1].click()
        self.assertRegex(self.texts(".details strong")[0], "^700 ms ")
        self.assertIn("Only the longest are shown", self.selected())

    def test_a_slow_job_stands_out_and_a_click_opens_it(self):
        self.open(COLLECTOR)
        times = Counter()
        for row in rows_of(self.export("csv", COLLECTOR) / "path.csv"):
            times[int(row["job"])] += int(row["duration_ns"])
        self.assertEqual(self.ask("jobs.set.jobs.length"), len(times))
        place = "jobs.chart.placeOf(jobs.byId.get(arguments[0]))"
        job, time = times.most_common()[3]
        x, y = self.ask(place, job)
        self.assertLess(y + 80, self.ask(place, times.most_common()[100][0])[1])
        self.point_at(x, y, "canvas.jobs").perform()
        self.assertIn(f"(job {job})\n{time_text(time)}", self.find(".tip").text)
        self.click(x, y, "canvas.jobs")
        self.assertIn(f"(job {job})\nIt takes {time_text(time)}", self.chosen_job())
        self.assertTrue(time < self.span() < 1.2 * time)
        self.type("n")
        self.assertIn(f"(job {job + 1})", self.chosen_job())
        self.press("Previous job")
        self.assertIn(f"(job {job})", self.chosen_job())

    def test_a_range_chooses_the_jobs(self):
        self.open(RANKS, "--range", "warm-up")
        self.assertRegex(self.find("section p").text, "^warm-up takes")
        self.assertRegex(self.chosen_job(), "^warm-up ")

    def test_a_sweep_has_a_chart_for_each_point_and_no_two_rows_alike(self):
        self.open(PRIORITY)
        choice = Select(self.find("[aria-label='Whose jobs']"))
        self.assertEqual(len({option.text for option in choice.options}), 8)
        title = "urgent at block_time=1ms urgent_priority=high"
        choice.select_by_visible_text(title)
        self.assertIn(title, self.chosen_job())
        self.assertIn("sm_full", self.ask("timeline.legend.textContent"))
        self.press("Show all")
        rows = [tuple(row) for row in self.ask(ROWS)]
        self.assertEqual(len(rows), len(set(rows)))
        self.assertIn(("main", "stream batch", None), rows)

    def test_ranks_by_step_lead_to_the_late_rank(self):
        self.open(RANKS)
        steps = rows_of(self.export("csv", RANKS) / "ranks.csv")
        late = max(
            (r for r in steps if r["step"] == "9"), key=lambda r: int(r["late_ns"])
        )
        cell = "jobs.grids[0].cellOf(jobs.byId.get(arguments[0]))"
        x, y, width, height = self.ask(cell, int(late["job"]))
        place = x + width / 2, y + height / 2, "canvas.late"
        self.point_at(*place).perform()
        words = f"step 9: late by {time_text(int(late['late_ns']))}"
        self.assertIn(words, self.find(".tip").text)
        self.click(*place)
        self.assertIn(f"of rank {late['rank']} (job {late['job']})", self.chosen_job())

        self.follow("See the worst case")
        self.assertRegex(self.chosen_job(), r"\nstraggler ")
        self.assertIn("The last to arrive: step of rank", self.selected())
        self.follow(re.search("arrive: (.*)", self.selected())[1])
        self.assertRegex(self.chosen_job(), r"\nblocked \d\.\d\d ms")

    def test_tables_have_captions_meanings_and_whole_names(self):
        self.open(PYTORCH)
        self.assertEqual(len(self.texts("caption")), len(self.find_all("table")))
        terms = dict(zip(self.texts("dt"), self.texts("dd"), strict=True))
        self.assertIn("first in its stream", terms["head_latency"])
        for header in self.texts("th"):
            if "_" in header:
                self.assertIn(header.split()[0], terms)
        names = {r["name"] for r in rows_of(self.export("csv", PYTORCH) / "ops.csv")}
        alike = {name for name in names if name.startswith("sm80_xmma_gemm")}
        self.assertGreater(len(alike), 1)
        self.assertLessEqual(alike, set(self.texts("td")))

    def test_a_tail_gives_its_value_under_the_pointer(self):
        self.open(PLANTED["sm_full"])
        panel = ".panels svg"
        ring = self.find(f"{panel} circle:not(.ring)")
        self.point_at(
            *(float(ring.get_attribute(a)) for a in ("cx", "cy")), panel
        ).perform()
        first = rows_of(self.export("csv", PLANTED["sm_full"]) / "tails.csv")[0]
        words = f"10% of jobs: {time_text(int(first['latency_ns']))} or more"
        self.assertIn(words, self.find(".tip").text)
        ticks = self.ask(
            """[...document.querySelector(arguments[0]).querySelectorAll(".tick")]
                .filter((tick) => tick.x1.baseVal.value === tick.x2.baseVal.value).length""",
            panel,
        )
        self.assertTrue(ticks > 9 and ticks % 9 == 1, ticks)

    def test_nothing_is_cut_off_in_a_narrow_window(self):
        screen = {"height": 800, "deviceScaleFactor": 0, "mobile": False}
        undoing = screen | {"width": 0, "height": 0}
        self.emulate("setDeviceMetricsOverride", screen | {"width": 360}, undoing)
        self.open(COLOCATE)
        self.assertIn("dispatch_order", self.selected())
        for part in "document.documentElement", "timeline.details":
            self.assertEqual(self.ask(f"{part}.scrollWidth - {part}.clientWidth"), 0)
        for _ in range(4):
            self.assertGreaterEqual(len(self.ask("picture.tickLabels")), 2)
            self.type("+")

    def test_follows_the_dark_theme(self):
        self.open(NAP)
        self.assertEqual(self.colour(100, 5), "#ffffff")
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        self.emulate("setEmulatedMedia", dark, {"features": []})
        self.until(lambda: self.pixels()[5, 100].max() < 0.2)
        body = self.find("body")
        for name, is_light in ("color", True), ("background-color", False):
            red = int(re.search(r"\d+", body.value_of_css_property(name))[0])
            self.assertEqual(red > 128, is_light)

    def test_a_comparison_shows_both_sides_on_one_scale(self):
        page = self.folder / "change.html"
        self.succeed("compare", CACHE, CACHE_FIXED, "--html", page)
        self.browser.get(page.as_uri())
        times = [
            self.explained(trace)["bottlenecks"][0]["job_time_ns"]
            for trace in (CACHE, CACHE_FIXED)
        ]
        old, new = self.find_all(".bar")[:2]
        ratio = new.size["width"] / old.size["width"]
        self.assertAlmostEqual(ratio, times[1] / times[0], delta=0.01)
        self.assertIn("allocation", old.text)
        self.assertNotIn("allocation", new.text)
        charts = (
            "[...document.querySelectorAll('[data-widget=jobs]')].map(({ jobs }) =>"
        )
        self.assertEqual(len(set(self.ask(charts + "jobs.chart.y(1e6))"))), 1)

        before = self.texts(".details .job h3")
        self.click(*self.ask("jobs.chart.placeOf(jobs.byId.get(30))"), "canvas.jobs")
        self.assertEqual(self.texts(".details .job h3"), [before[0], "step (job 30)"])
        self.type("n")
        self.assertEqual(self.texts(".details .job h3"), [before[0], "step (job 31)"])

    def test_needs_no_other_file(self):
        page = self.open(SLICING)
        foreign = "[src], [href]:not([href^='data:'], [href^='#'])"
        self.assertEqual(self.texts(foreign), [])
        self.assertNotRegex(page.read_text("utf-8"), r"url\(|@import|fetch\(")

    def test_names_stay_text(self):
        self.open(self.oddly_named(PLANTED["sm_full"]))
        self.assertIn(ODD_NAME_SHOWN + "app", self.find("section p").text)
        self.assertIn(ODD_NAME_SHOWN + "victim", self.selected())
        self.assertIn(ODD_NAME_SHOWN + "app", self.chosen_job())
        self.assertIn(ODD_NAME_SHOWN + "hog", self.texts("figure h3"))
        self.assertIn(ODD_NAME_SHOWN + "hog", self.texts("td"))
        self.assertEqual(self.texts("b"), [])

    def test_two_traces_get_a_timeline_each(self):
        self.open(PLANTED["sm_full"], PLANTED["channel"])
        first, second = self.texts(".details")
        self.assertIn("sm_full", first)
        self.assertIn("channel", second)
        self.find_all(".details .selected a")[-1].click()
        self.assertEqual(self.texts(".details")[0], first)
        self.assertIn("It held", self.texts(".details")[1])

    def test_back_undoes_a_step_in_either_trace(self):
        self.open(PLANTED["sm_full"], PLANTED["channel"])
        steps = []
        for trace in 0, -1, 0:
            steps.append(self.texts(".details"))
            self.find_all(".details .selected a")[trace].click()
            self.assertNotEqual(self.texts(".details"), steps[-1])
        while steps:
            self.browser.back()
            self.until(lambda: self.texts(".details") == steps[-1])
            steps.pop()

    def test_with_no_job_chosen_the_next_one_follows_the_view(self):
        page = self.open(CACHE)
        start = self.ask("jobs.byId.get(30).start")
        for key, job in ("n", 30), ("p", 29):
            self.browser.get(f"{page.as_uri()}#from={start - 3000}&to={start - 1000}")
            self.until(lambda: not self.find_all(".details .job"))
            self.type(key)
            self.assertIn(f"(job {job})", self.chosen_job())

    def test_a_million_ops_stay_under_10_mb_and_keep_the_worst_wait(self):
        trace = self.folder / "million.gpuwait"
        self.succeed("million", trace, program="write_example")
        self.assertLess(self.open(trace).stat().st_size, 10_000_000)
        held = self.ask("model.ops.size")
        self.assertGreater(held, 10_000)
        text = self.find("body").text
        self.assertIn(f"holds {held:,} of 1,000,000 ops", text)
        self.assertIn(f"The other {1_000_000 - held:,} are left out", text)
        self.assertEqual(re.findall(r"\(([\d,]+) ops\)", text), ["500,000"] * 2)
        Select(self.find("[aria-label='Go to']")).select_by_visible_text(
            "5.00 ms sm_full: victim (op 500001)"
        )
        self.assertIn("Behind op 500000.", self.selected())
        self.press("Show all")
        self.assertGreater(self.span(), 10e9)
        # Its kernels run for half of the time, also where they are left out.
        self.assertAlmostEqual(self.busy_share(), 0.5, delta=0.03)

    def test_a_small_trace_is_held_whole(self):
        self.open(SLICING)
        held = self.ask("model.ops.size")
        self.assertEqual(held, len(rows_of(self.export("csv", SLICING) / "ops.csv")))
        self.assertNotIn("left out", self.find("body").text)

    def test_the_survey_has_a_page(self):
        traces = sorted(RECORDINGS.glob("survey/*.gpuwait"))
        self.succeed("survey", self.folder, *traces, program="write_example")
        self.browser.get((self.folder / "survey.html").as_uri())
        self.assertIn("H100", self.find("h1").text)
        rows = rows_of(self.folder / "survey.csv")
        self.assertEqual(self.texts("td:first-child"), [row["name"] for row in rows])
        self.assertIn("confirmed", self.texts("td:nth-child(2)"))
