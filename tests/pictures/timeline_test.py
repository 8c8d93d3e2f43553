"""Uses the page's timeline with real clicks, keys and the wheel. In Chromium."""

import re

from browser import BrowserTest, time_text
from program import COLOCATE, NAP, PALETTE, PLANTED, PYTORCH, rows_of
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

MENU = "[aria-label='Go to']"


class Timeline(BrowserTest):
    def open_sm_full(self):
        """Opens on the worst wait, and returns that with the time in its middle."""
        self.open(PLANTED["sm_full"])
        wait = self.explained(PLANTED["sm_full"])["worst"][0][0]
        return wait, wait["start_ns"] + wait["duration_ns"] // 2

    def wheel(self, pixels, *keys):
        """Turns it above the timeline's last row."""
        box = self.ask("timeline.canvas.getBoundingClientRect().toJSON()")
        origin = ScrollOrigin.from_viewport(
            int(box["right"]) - 99, int(box["bottom"]) - 9
        )
        for key in keys:
            self.actions().key_down(key).perform()
        self.actions().scroll_from_origin(origin, 0, pixels).perform()
        for key in keys:
            self.actions().key_up(key).perform()

    def test_a_wait_has_the_colour_of_its_cause_and_can_be_clicked(self):
        wait, middle = self.open_sm_full()
        bar = f"model.ops.get({wait['op_id']}).waitBars[0]"
        x, y = self.place(bar, middle)
        self.click(x, 5)
        self.assertIn("Click an op", self.selected())
        self.assertEqual(self.colour(x, y), PALETTE["causes"]["sm_full"])
        self.click(x, y)
        self.assertIn(f"app.victim (op {wait['op_id']})", self.selected())
        words = f"{time_text(wait['duration_ns'])} sm_full: behind blocks of hog"
        self.assertIn(words, self.selected())

        self.click(*self.place(f"model.ops.get({wait['blocker_id']})", middle))
        self.assertIn(f"hog (op {wait['blocker_id']})", self.selected())
        self.assertNotIn("sm_full", self.selected().partition("\n")[2])

    def test_a_blocker_keeps_the_remedy_of_its_victim_and_back_returns(self):
        wait, _ = self.open_sm_full()
        remedy = self.find(".remedy").text.removeprefix("Try: ")
        self.type("+")
        before = self.view(), self.selected()
        self.follow(f"op {wait['blocker_id']}")
        self.assertTrue(self.selected().startswith(f"hog (op {wait['blocker_id']})"))
        self.assertEqual(self.texts(".remedy"), [f"For that op, try: {remedy}"])
        self.browser.back()
        self.until(lambda: (self.view(), self.selected()) == before)
        self.browser.forward()
        self.until(lambda: "It held" in self.selected())
        self.follow(f"app.victim (op {wait['op_id']})")
        self.assertEqual(self.texts(".remedy"), [f"Try: {remedy}"])

    def test_an_idle_gap_gives_its_reason_and_stack_and_its_address_can_be_shared(self):
        self.open(NAP)
        folder = self.export("csv", NAP)
        asleep = max(
            (
                row
                for row in rows_of(folder / "path.csv")
                if (row["job"], row["reason"]) == ("40", "blocked")
            ),
            key=lambda row: int(row["duration_ns"]),
        )
        middle = int(asleep["start_ns"]) + int(asleep["duration_ns"]) // 2
        ops = rows_of(folder / "ops.csv")
        start = max(int(op["end_ns"]) for op in ops if int(op["end_ns"]) < middle)
        end = min(int(op["start_ns"]) for op in ops if int(op["start_ns"]) > middle)

        self.click(*self.ask("jobs.chart.placeOf(jobs.byId.get(40))"), "canvas.jobs")
        self.click(*self.place("model.rows[0].bars[0]", middle))
        self.assertIn(f"GPU 0 is idle for {time_text(end - start)}", self.selected())
        reason = "blocked, longest in sleep (in_torch.py:71 step)"
        self.assertIn(reason, self.texts(".details li")[0])
        stack = self.texts(".stack li")
        self.assertIn("in_torch.py:71 step", stack[:2])
        self.assertEqual(stack[-1], "step")

        self.type("+")
        self.until(lambda: f"to={self.view()[1]}" in self.browser.current_url)
        url, shown = self.browser.current_url, (self.view(), self.selected())
        self.browser.get("about:blank")
        self.browser.get(url)
        self.assertEqual((self.view(), self.selected()), shown)

    def test_the_path_and_the_host_can_be_clicked(self):
        self.open(COLOCATE)
        job = re.search(r"job (\d+)", self.chosen_job())[1]
        rows = rows_of(self.export("csv", COLOCATE) / "path.csv")
        path = [row for row in rows if row["job"] == job]
        drawn = "timeline.thread.path.filter((each) => each.job === timeline.marks.job)"
        self.assertEqual(
            self.ask(drawn + ".map((each) => [each.start, each.reason])"),
            [[int(row["start_ns"]), row["reason"]] for row in path],
        )
        longest = max(path, key=lambda row: int(row["duration_ns"]))
        middle = int(longest["start_ns"]) + int(longest["duration_ns"]) // 2
        self.type(Keys.ESCAPE)
        place = self.place(drawn + "[0]", middle)
        self.assertEqual(self.colour(*place), PALETTE["reasons"]["contention"])
        self.click(*place)
        words = f"{time_text(int(longest['duration_ns']))} of the path: contention"
        self.assertIn(words, self.selected())
        for shows, name in ("ranges", "request"), ("CUDA", "cudaStreamSynchronize"):
            row = f"timeline.rows.find((row) => row.shows === '{shows}')"
            self.click(*self.place(row + ".bars[0]", middle))
            self.assertEqual(self.find(".details h3").text, name)

    def test_zoomed_out_the_gpu_looks_as_busy_as_it_is(self):
        self.open(NAP)
        ops = rows_of(self.export("csv", NAP) / "ops.csv")
        self.type(Keys.ESCAPE, "-" * 5)
        start, end = self.view()
        ran = (
            min(int(op["end_ns"]), end) - max(int(op["start_ns"]), start) for op in ops
        )
        busy = sum(max(time, 0) for time in ran) / (end - start)
        self.assertTrue(0.1 < busy < 0.4, busy)
        self.assertAlmostEqual(self.busy_share(), busy, delta=0.015)
        lane = "timeline.rows.find((row) => row.kind === 'stream').lanes[1]"
        self.assertAlmostEqual(self.shade(lane, PALETTE["running"]), busy, delta=0.04)

    def test_keys_work_without_the_focus_and_after_a_pick(self):
        self.open_sm_full()
        (start, _), span = self.view(), self.span()
        self.type("+")
        self.assertAlmostEqual(self.span(), span / 2, delta=2)
        self.type("-", Keys.ARROW_RIGHT)
        self.assertAlmostEqual(self.view()[0], start + span / 5, delta=3)
        self.press("Zoom out")
        self.assertAlmostEqual(self.span(), 2 * span, delta=5)

        self.find(MENU).send_keys(Keys.ARROW_DOWN)
        pick, (start, _) = self.find(MENU).get_attribute("value"), self.view()
        self.assertTrue(self.browser.current_url.endswith(f"#{pick}"))
        self.type(Keys.ARROW_LEFT)
        self.assertEqual(self.find(MENU).get_attribute("value"), pick)
        self.assertAlmostEqual(self.view()[0], start - self.span() / 5, delta=2)

    def test_a_drag_pans_and_selects_nothing(self):
        self.open_sm_full()
        (start, _), span, selected = self.view(), self.span(), self.selected()
        self.point_at(400, 60).click_and_hold().move_by_offset(
            200, 0
        ).release().perform()
        moved = span * 200 / self.ask("picture.width")
        self.assertAlmostEqual(self.view()[0], start - moved, delta=span / 100)
        self.assertEqual((self.span(), self.selected()), (span, selected))

    def test_the_wheel_scrolls_the_page_and_with_ctrl_zooms_as_far_as_one_likes(self):
        self.open(PYTORCH)
        self.press("Show all")
        self.point_at(0, 0).perform()
        view, top = self.view(), self.ask("scrollY")
        self.wheel(60)
        self.until(lambda: self.ask("scrollY") > top)
        self.assertEqual(self.view(), view)

        height = self.find("canvas.timeline").size["height"]
        for _ in range(4):
            span = self.span()
            self.wheel(-600, Keys.CONTROL)
            self.until(lambda span=span: self.span() < span / 2)
        self.assertEqual(self.find("canvas.timeline").size["height"], height)

    def test_of_many_rows_a_few_are_shown_until_all_are_asked_for(self):
        self.open(PLANTED["kernel_limit"])
        self.assertIn("stream app", str(self.ask("timeline.rows.map((r) => r.label)")))
        (more,) = (text for text in self.texts("button") if "more row" in text)
        shown = self.ask("timeline.rows.length")
        self.press(more)
        self.assertEqual(self.ask("timeline.rows.length"), shown + int(more.split()[0]))
        self.assertEqual(self.ask("counted(1, 'more row')"), "1 more row")

    def test_an_address_that_names_nothing_still_gives_a_timeline(self):
        page = self.open(NAP)
        for fields in (
            "job=9999&op=-3",
            "gap=1&gpu=7&from=9&to=x",
            "from=-1e300&to=1e300",
        ):
            self.browser.get(f"{page.as_uri()}#{fields}")
            self.assertIn("Click an op", self.selected())
            self.assertGreater(self.span(), 0)
