"""The dashboard's page in headless Chromium. Without one, importing this skips the tests."""

import time

import pytest

from conftest import PROGRAM
from served import PATIENCE_S, has_browser, make_runs, open_browser, serving

if not has_browser():
    pytest.skip("needs chromium, chromedriver and Selenium", allow_module_level=True)

from selenium.webdriver import ActionChains, Keys  # noqa: E402


class Page:
    def __init__(self, browser, server, root):
        self.browser, self.server, self.root = browser, server, root

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := condition()):
            assert time.monotonic() < deadline, self.text("body")
            time.sleep(0.05)
        return found

    def each(self, selector, member="innerText"):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(node => node[arguments[1]])",
            selector, member)

    def text(self, selector):
        return "\n".join(self.each(selector))

    def says(self, selector, words):
        self.until(lambda: words in self.text(selector))

    def settle(self):
        self.until(lambda: not self.each("[aria-busy=true]"))

    def find(self, selector):
        self.until(lambda: self.each(selector))
        self.settle()
        return self.browser.find_element("css selector", selector)

    def open(self, fragment):
        self.browser.get("about:blank")
        self.browser.get(f"{self.server.url}#{fragment}")
        self.find("#view > div > *")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.each(f"{selector}:focus"):
                return
        pytest.fail(f"Tab does not reach {selector}")

    def redrawn(self, act):
        """The maps, once `act` has changed them."""
        before = self.each("#view .gallery img", "src")
        act()
        self.until(lambda: self.each("#view .gallery img", "src") not in ([], before))
        self.settle()
        return self.each("#view .gallery img", "src")


@pytest.fixture(scope="module")
def page(iontrace, tmp_path_factory):
    root = tmp_path_factory.mktemp("dashboard")
    make_runs(iontrace, root)
    with serving(PROGRAM, root) as server, open_browser() as browser:
        yield Page(browser, server, root)
