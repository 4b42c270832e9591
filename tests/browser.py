"""The dashboard's page in headless Chromium. Without one, importing this skips the tests."""

import contextlib
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from conftest import PROGRAM
from served import PATIENCE_S, has_browser, open_browser, serving

if not has_browser():
    pytest.skip("needs chromium, chromedriver and Selenium", allow_module_level=True)

from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin  # noqa: E402, F401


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
        """Load the page anew."""
        self.browser.get(f"{self.server.url}#{fragment}")
        self.find("#view > *")

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.each(f"{selector}:focus"):
                return
        pytest.fail(f"Tab does not reach {selector}")

    def type(self, selector, *keys):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, *keys, Keys.ENTER)

    def script(self, code, *arguments):
        return self.browser.execute_script(code, *arguments)

    def address(self):
        return dict(parse_qsl(urlsplit(self.browser.current_url).fragment))

    def pictures(self):
        """A digest of each map's pixels."""
        return self.script("""
            return [...document.querySelectorAll(".picture:not([hidden])")].map(node => {
                const {data} = node.getContext("2d").getImageData(0, 0, node.width, node.height);
                return data.reduce((sum, byte) => (31 * sum + byte) % 1000000007, 0);
            })""")

    def redrawn(self, act):
        """The maps, once `act` has changed them."""
        before = self.pictures()
        act()
        self.until(lambda: self.pictures() not in ([], before))
        self.settle()
        return self.pictures()

    def chart_rows(self, title):
        """The numbers that the chart of this title draws."""
        self.find(f"line-chart[aria-label*='{title}']")
        return self.each(f"line-chart[aria-label*='{title}']", "rows")[0]

    def hover(self, selector, right=0, down=0):
        node = self.find(selector)
        ActionChains(self.browser, duration=0).move_to_element_with_offset(node, right,
                                                                           down).perform()


@contextlib.contextmanager
def viewing(root):
    """A page for the runs under `root`. It saves files in root/.downloads."""
    with serving(PROGRAM, root) as server, open_browser() as browser:
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", dict(
            behavior="allow", downloadPath=str(root / ".downloads")))
        yield Page(browser, server, root)
