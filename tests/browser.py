"""Headless Chromium, for the tests and the benchmark of the HTML report."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

QUIET = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


class Browser(webdriver.Chrome):
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*QUIET.split(), "disable-dev-shm-usage", "window-size=1200,900"]:
            options.add_argument(f"--{flag}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, page: str | Path) -> None:
        self.get(Path(page).resolve().as_uri())
        self.settle()

    def settle(self) -> None:
        """Waits until every plot is drawn and painted, and checks that the page logged nothing."""
        WebDriverWait(self, 60, 0.01).until(lambda _: not self.texts("[aria-busy=true]"))
        self.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        complaints = self.get_log("browser")
        assert not complaints, complaints

    def texts(self, selector: str) -> list[str]:
        return self.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def click(self, selector: str, text: str = "") -> None:
        found = next(each for each in self.find_elements("css selector", selector) if each.get_attribute("textContent").startswith(text))
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        found.click()
        self.settle()
