"""Opens the pages in a headless browser, and uses them with the mouse and the keys."""

import base64
import io
import shutil

from matplotlib.colors import to_hex, to_rgb
from matplotlib.image import imread
from program import PALETTE, ProgramTest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# Scripts only ask where things are drawn and what is in view. They change nothing.
WIDGETS = """const { timeline } = document.querySelector('[data-widget=timeline]') ?? {};
    const { jobs } = document.querySelector('[data-widget=jobs]') ?? {};
    const { model, picture } = timeline ?? {};"""


def time_text(nanoseconds):
    """As the reports write it."""
    for size, unit in (1e9, "s"), (1e6, "ms"), (1e3, "µs"):
        if nanoseconds >= 0.9995 * size:
            return f"{nanoseconds / size:#.3g}".rstrip(".") + f" {unit}"
    return f"{nanoseconds:.0f} ns"


class BrowserTest(ProgramTest):
    @classmethod
    def start_browser(cls):
        driver = shutil.which("chromedriver")
        if driver is None:
            raise RuntimeError(
                "these tests need the packages chromium, chromium-driver"
            )
        options = webdriver.ChromeOptions()
        # Chromium's sandbox does not start as root, and a container's /dev/shm is small.
        for flag in "headless", "no-sandbox", "disable-dev-shm-usage":
            options.add_argument(f"--{flag}")
        options.add_argument("--window-size=1300,1000")
        options.add_argument("--disable-smooth-scrolling")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")  # offline
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        return webdriver.Chrome(service=Service(driver), options=options)

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments):
        page = self.export("html", *arguments)
        self.browser.get(page.as_uri())
        return page

    def emulate(self, command, settings, undoing):
        send = self.browser.execute_cdp_cmd
        send(f"Emulation.{command}", settings)
        self.addCleanup(send, f"Emulation.{command}", undoing)

    def ask(self, script, *arguments):
        return self.browser.execute_script(f"{WIDGETS} return {script}", *arguments)

    def until(self, holds):
        WebDriverWait(self.browser, 10, 0.02).until(lambda _: holds())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def find_all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "[...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.ask(script, selector)

    def selected(self):
        return self.find(".details .selected").text

    def chosen_job(self):
        return self.find(".details .job").text

    def actions(self):
        return ActionChains(self.browser, duration=0)

    def press(self, label):
        self.browser.find_element(By.XPATH, f"//button[.='{label}']").click()

    def follow(self, text):
        self.browser.find_element(By.PARTIAL_LINK_TEXT, text).click()

    def type(self, *keys):
        """Wherever the focus is."""
        self.actions().send_keys(*keys).perform()

    def view(self):
        return tuple(self.ask("[timeline.view.start, timeline.view.end]"))

    def span(self):
        start, end = self.view()
        return end - start

    def place(self, bar, time):
        """On the timeline's canvas: the time's x, and the middle of the lane of `bar`, which is a script."""
        script = f"""((bar) => [picture.xOf(arguments[0]),
            picture.topOf(bar.lane) + bar.lane.height / 2])({bar})"""
        return [round(each) for each in self.ask(script, time)]

    def point_at(self, x, y, selector="canvas.timeline"):
        """Returns actions that move the pointer there."""
        left, top = self.ask(
            """((target) => (target.scrollIntoView({ block: "center" }),
                [target.getBoundingClientRect().left, target.getBoundingClientRect().top]))(arguments[0])""",
            self.find(selector),
        )
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(
            round(left + x), round(top + y)
        )
        actions.w3c_actions.key_action.pause()
        return actions

    def click(self, *place):
        self.point_at(*place).click().perform()

    def pixels(self):
        url = self.ask("timeline.canvas.toDataURL()")
        return imread(io.BytesIO(base64.b64decode(url.partition(",")[2])))[..., :3]

    def colour(self, x, y):
        return to_hex(self.pixels()[y, x])

    def shade(self, lane, colour):
        """How much of `colour` the lane, which is a script, has on white: 0 to 1."""
        left, top = self.ask(f"[picture.left, picture.topOf({lane})]")
        red = self.pixels()[top + 3, left:, 0].mean()
        return (1 - red) / (1 - to_rgb(colour)[0])

    def busy_share(self):
        return self.shade("model.rows[0].lanes[0]", PALETTE["gpu"]["computes"])
