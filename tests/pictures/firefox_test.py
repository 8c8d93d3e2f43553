"""The tests of the timeline again, in Firefox."""

import os
import shutil
import unittest

import timeline_test
from program import SOURCE
from selenium import webdriver
from selenium.webdriver.firefox.service import Service


class Firefox(timeline_test.Timeline):
    @classmethod
    def start_browser(cls):
        folders = [*os.get_exec_path(), str(SOURCE / ".tools/geckodriver/bin")]
        driver = shutil.which("geckodriver", path=os.pathsep.join(folders))
        firefox = shutil.which("firefox-esr") or shutil.which("firefox")
        if driver is None or firefox is None:
            lack = (
                RuntimeError if "GPUWAIT_ALL_TOOLS" in os.environ else unittest.SkipTest
            )
            raise lack("these tests need Firefox and geckodriver")
        options = webdriver.FirefoxOptions()
        options.binary_location = firefox
        for flag in "--headless", "--width=1300", "--height=1000":
            options.add_argument(flag)
        options.set_preference("general.smoothScroll", False)
        options.set_preference("network.dns.disabled", True)  # offline
        service = Service(driver, log_path=os.devnull)
        return webdriver.Firefox(service=service, options=options)

    def tearDown(self):
        """Its driver does not pass on the console's log."""
