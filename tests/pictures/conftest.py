import os
import shutil
from pathlib import Path

import pytest

from tests.commands.conftest import data, text  # noqa: F401 (fixtures)

DOMAINS = Path(__file__).parents[2] / "domains"
_FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test has a folder of its own, with the example programs."""
    shutil.copytree(DOMAINS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="package")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs Chromium and ChromeDriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*_FLAGS.split(), "disable-sync", "window-size=1280,1000", *["no-sandbox"] * is_root]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(Path(path).resolve().as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        """Of the elements that can be seen."""
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.browser.execute_script(script + ".map(e => e.textContent)", selector)

    def script(self, body, *arguments):
        return self.browser.execute_script(body, *arguments)

    def press(self, *keys):
        """Into whatever has the focus."""
        from selenium.webdriver import ActionChains

        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def boxes(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.script(script + ".map(e => e.getBoundingClientRect().toJSON())", selector)

    def click(self, selector, words=""):
        next(each for each in self.all(selector) if each.is_displayed() and words in each.text).click()


@pytest.fixture
def visit(browser):
    """Opens a file. The browser's console must stay empty: a script's error or a refused fetch would show there."""
    yield lambda path: Page(browser, path)
    assert browser.get_log("browser") == []


@pytest.fixture
def phone(browser):
    metrics = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    yield
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.fixture
def paper(browser):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    yield
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})


@pytest.fixture
def page(visit, text):  # noqa: F811
    def page(*arguments, exit_code=0):
        assert text(*arguments, "--report", "page.html")[0] == exit_code
        return visit("page.html")

    return page
