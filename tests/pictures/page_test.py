"""Uses the page of `export --html` in headless Chromium, with the mouse and the keys."""

import base64
import io
import re
import shutil

from matplotlib.colors import to_hex
from matplotlib.image import imread
from program import (
    JAX,
    ODD_NAME_SHOWN,
    PALETTE,
    PLANTED,
    PRIORITY,
    PYTORCH,
    RECORDINGS,
    SLICING,
    ProgramTest,
    rows_of,
)
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

TIMELINE = "const timeline = document.querySelector('[data-widget=timeline]').timeline;"


class Page(ProgramTest):
    @classmethod
    def setUpClass(cls):
        driver = shutil.which("chromedriver")
        if driver is None:
            raise RuntimeError(
                "these tests need the packages chromium, chromium-driver"
            )
        options = webdriver.ChromeOptions()
        # Chromium's sandbox does not start as root, and a container's /dev/shm is small.
        for flag in "headless", "no-sandbox", "disable-dev-shm-usage":
            options.add_argument(f"--{flag}")
        options.add_argument("--window-size=1300,1400")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")  # offline
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(service=Service(driver), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments):
        page = self.export("html", *arguments)
        self.browser.get(page.as_uri())
        return page

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        found = self.browser.find_elements(By.CSS_SELECTOR, selector)
        return [each.text for each in found]

    def press(self, label):
        self.browser.find_element(By.XPATH, f"//button[.='{label}']").click()

    def view(self):
        view = self.browser.execute_script(TIMELINE + "return timeline.view")
        return view["start"], view["end"]

    def span(self):
        start, end = self.view()
        return end - start

    def place(self, op, time, band="opBand"):
        """On the canvas: x, and the band's top and middle."""
        script = """const [id, time, name] = arguments, { picture, model } = timeline;
            const band = TimelineCanvas[name], top = picture.topOf(model.ops.get(id).row);
            return [picture.xOf(time), top + band.top, top + band.top + band.height / 2]"""
        place = self.browser.execute_script(TIMELINE + script, op, time, band)
        return [round(each) for each in place]

    def click(self, x, y):
        canvas = self.find("canvas")
        x, y = x - canvas.size["width"] // 2, y - canvas.size["height"] // 2
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x, y
        ).click().perform()

    def colours(self, x, y, width=1):
        url = self.browser.execute_script(
            "return arguments[0].toDataURL()", self.find("canvas")
        )
        pixels = imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        return {to_hex(pixel[:3]) for pixel in pixels[y, x : x + width]}

    def open_sm_full(self):
        """Returns the worst wait, and the time in its middle."""
        self.open(PLANTED["sm_full"])
        wait = self.explained(PLANTED["sm_full"])["worst"][0][0]
        return wait, wait["start_ns"] + wait["duration_ns"] // 2

    def test_opens_on_the_worst_wait_and_says_what_explain_says(self):
        for recording in PRIORITY, SLICING, PYTORCH, JAX, *PLANTED.values():
            with self.subTest(recording.name):
                self.open(recording)
                explained = self.explained(recording)
                text = self.find("body").text
                for finding in explained["findings"]:
                    self.assertIn(finding["sentence"], text)
                self.assertTrue(
                    self.browser.find_elements(By.CSS_SELECTOR, ".panels path")
                )
                if not explained["worst"]:
                    continue
                wait = explained["worst"][0][0]
                self.assertIn(f"(op {wait['op_id']})", self.find(".details h3").text)
                self.assertEqual(self.find(".details td + td").text, wait["cause"])
                start, end = self.view()
                self.assertLess(start, wait["start_ns"])
                self.assertGreater(end, wait["start_ns"] + wait["duration_ns"])
                self.assertLess(end - start, 2 * wait["duration_ns"])

    def test_a_click_gives_the_cause_and_outlines_the_blocker(self):
        wait, middle = self.open_sm_full()
        x, top, y = self.place(wait["blocker_id"], middle)
        self.click(x, y)
        self.assertIn(f"hog (op {wait['blocker_id']})", self.find(".details h3").text)
        self.assertNotIn("sm_full", self.find(".details").text)
        self.assertEqual(self.colours(x, top, 24), {"#000000"})

        self.click(x, 5)
        self.assertIn("Click an op", self.find(".details").text)
        self.assertEqual(self.colours(x, top, 24), {PALETTE["running"]})

        ops = rows_of(self.export("csv", PLANTED["sm_full"]) / "ops.csv")
        start = int(ops[wait["op_id"]]["start_ns"])
        self.click(*self.place(wait["op_id"], start)[::2])
        self.assertIn(f"app.victim (op {wait['op_id']})", self.find(".details h3").text)
        waited, cause, why, blocker = self.texts(".details td")[:4]
        self.assertEqual(waited, f"{wait['duration_ns'] / 1e6:.2f} ms")
        self.assertEqual((cause, blocker), ("sm_full", f"op {wait['blocker_id']}"))
        self.assertIn("hog", why)
        self.assertLessEqual({"#000000", PALETTE["running"]}, self.colours(x, top, 24))

        self.press(blocker)
        self.assertIn(f"hog (op {wait['blocker_id']})", self.find(".details h3").text)

    def test_a_wait_has_the_colour_of_its_cause_and_can_be_clicked(self):
        wait, middle = self.open_sm_full()
        x, _, y = self.place(wait["op_id"], middle, "waitBand")
        self.click(x, 5)
        self.assertEqual(self.colours(x, y, 24), {PALETTE["causes"]["sm_full"]})
        self.click(x, y)
        self.assertIn(f"(op {wait['op_id']})", self.find(".details h3").text)

    def test_zooms_and_pans(self):
        self.open_sm_full()
        canvas, first, span = self.find("canvas"), self.view(), self.span()
        self.press("Zoom in")
        self.assertAlmostEqual(self.span(), span / 2, delta=1)
        canvas.send_keys("-")
        self.assertAlmostEqual(self.span(), span, delta=1)
        canvas.send_keys(Keys.ARROW_RIGHT)
        self.assertAlmostEqual(self.view()[0], first[0] + span / 5, delta=1)

        before = self.view()[0]
        ActionChains(self.browser).drag_and_drop_by_offset(canvas, 200, 0).perform()
        self.assertLess(self.view()[0], before - span / 10)
        self.assertAlmostEqual(self.span(), span, delta=1)

        origin = ScrollOrigin.from_element(canvas)
        ActionChains(self.browser).scroll_from_origin(origin, 0, -400).perform()
        WebDriverWait(self.browser, 10, 0.05).until(lambda _: self.span() < span / 2)

        self.press("Show all")
        self.assertGreater(self.span(), 10 * span)
        self.press("Go to")
        self.assertEqual(self.view(), first)
        Select(self.find("select")).select_by_index(1)
        self.assertNotEqual(self.view(), first)

    def test_needs_no_other_file(self):
        page = self.open(SLICING)
        self.assertEqual(self.texts("[src], [href]:not([href^='data:'])"), [])
        self.assertNotRegex(page.read_text("utf-8"), r"url\(|@import|fetch\(")

    def test_names_stay_text(self):
        self.open(self.oddly_named(PLANTED["sm_full"]))
        self.assertIn(ODD_NAME_SHOWN + "app", self.find("section p").text)
        self.assertIn(ODD_NAME_SHOWN + "victim", self.find(".details h3").text)
        self.assertIn(ODD_NAME_SHOWN + "hog", self.texts("figure h3"))
        self.assertIn(ODD_NAME_SHOWN + "hog", self.texts("td"))
        self.assertEqual(self.texts("b"), [])

    def test_two_traces_get_a_timeline_each(self):
        self.open(PLANTED["sm_full"], PLANTED["event_wait"])
        first, second = self.texts(".details")
        self.assertIn("sm_full", first)
        self.assertIn("event_wait", second)

    def test_a_million_ops_stay_under_10_mb_and_keep_the_worst_wait(self):
        trace = self.folder / "million.gpuwait"
        self.succeed("million", trace, program="write_example")
        self.assertLess(self.open(trace).stat().st_size, 10_000_000)
        held = self.browser.execute_script(TIMELINE + "return timeline.model.ops.size")
        self.assertGreater(held, 10_000)
        text = self.find("body").text
        self.assertIn(f"holds {held:,} of 1,000,000 ops", text)
        self.assertIn(f"The other {1_000_000 - held:,} are left out", text)
        self.assertEqual(re.findall(r"\(([\d,]+) ops\)", text), ["500,000"] * 2)
        self.assertEqual(self.find(".details h3").text, "victim (op 500001)")
        self.assertEqual(self.texts(".details td")[1:4:2], ["sm_full", "op 500000"])
        self.press("Show all")
        self.assertGreater(self.span(), 10e9)

    def test_a_small_trace_is_held_whole(self):
        self.open(SLICING)
        held = self.browser.execute_script(TIMELINE + "return timeline.model.ops.size")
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
