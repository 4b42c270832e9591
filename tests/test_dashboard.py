"""The dashboard's page, in headless Chromium."""

import shutil

import h5py
import numpy as np
import pytest

from browser import ActionChains, Keys, page  # noqa: F401 (a fixture)
from conftest import PROGRAM, ROOT
from plugin_hosts import started
from served import fake_status


def test_every_view_fits_wide_and_narrow_windows(page):
    page.open("run=solar")
    assert page.server.token not in page.browser.current_url
    page.tab_to("[role=tab]")
    for shown in (".zoomable", "[aria-label='Chart of mass']", ".matrix", "[aria-label*=photons]",
                  ".card progress", "td"):
        page.find(f"#view {shown}")
        assert not page.text("#view [role=alert]")
        for width in 380, 1400:
            page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
                width=width, height=1000, deviceScaleFactor=1, mobile=False))
            assert page.each("html", "scrollWidth")[0] <= width
        page.press(Keys.RIGHT)
    assert not [entry for entry in page.browser.get_log("browser") if entry["source"] != "network"]


def test_a_map_by_keyboard(page):
    page.open("run=ejecta")
    page.tab_to("[data-run=solar]")
    page.redrawn(lambda: page.press(Keys.ENTER))
    page.tab_to("[name=quantity]")
    page.redrawn(lambda: page.press("stats/peak_te"))  # the page knows nothing of this reducer
    page.tab_to("[name=time]")
    whole = page.redrawn(lambda: page.press(Keys.LEFT))
    assert "3 of 4" in page.text("output")
    page.tab_to(".zoomable")
    page.redrawn(lambda: page.press("+"))
    page.redrawn(lambda: page.press(Keys.UP))
    page.press(Keys.ENTER)
    page.find("aside img")
    with h5py.File(page.root / "solar/frame_000200.h5") as file:
        height = file.attrs["domain_upper"][1]
        nearest = file["tag"][np.nanargmin(np.hypot(*(file["position"][:] - [0, height / 4]).T))]
    assert page.text("aside h3") == f"Tracer {nearest}"
    assert page.redrawn(lambda: page.press("0")) == whole


def test_ticked_runs_zoom_together(page):
    page.open("run=solar")
    before = page.redrawn(page.find("[aria-label='Compare ejecta']").click)
    drag = ActionChains(page.browser).drag_and_drop_by_offset(page.find(".zoomable"), 60, -60)
    after = page.redrawn(drag.perform)
    assert len({*before, *after}) == 4
    page.find(".zoomable").click()
    page.says("aside h3", "of solar")
    page.redrawn(page.find("option[value=difference]").click)
    assert page.text("figcaption") == "ejecta − solar"


@pytest.mark.parametrize("view", ["Curves", "Spectrum"])
def test_charts_zoom_together(page, view):
    page.open(f"run=solar&with=ejecta&view={view}")
    page.tab_to(".zoomable")
    whole = page.each(".gallery img", "src")
    assert page.each(".legend span") == ["solar", "ejecta"]
    drag = ActionChains(page.browser).drag_and_drop_by_offset(page.find(".zoomable"), 90, 0)
    seen = [whole, *map(page.redrawn, (drag.perform, lambda: page.press("+"),
                                       lambda: page.press(Keys.LEFT)))]
    assert all(len(set(pictures)) == len(seen) for pictures in zip(*seen))
    assert page.redrawn(lambda: page.press("0")) == whole
    page.redrawn(page.find("option[value=difference]").click)


def test_health_by_keyboard(page):
    with h5py.File(page.root / "solar/final.h5") as file:
        repairs, tags = file["repairs"][:], file["tag"][:]
    page.open("run=solar&view=Health")
    page.says(".card", f"{np.count_nonzero(repairs)} of 1,152 tracers had")
    marks = page.until(lambda: len(page.each(".mark")))
    page.tab_to("[name=mark]")
    page.press(Keys.DOWN)
    page.until(lambda: 0 < len(page.each(".mark")) < marks)
    page.browser.execute_script("document.querySelector('.tag').focus()")
    page.press(Keys.ENTER)
    page.says("aside h3", f"Tracer {tags[repairs.argmax()]}")
    page.until(lambda: page.each(".pointer"))


def test_runs_come_and_go_and_their_text_stays_text(page):
    name = "<img src=x onerror=alert(1)> & #?"
    page.open("run=solar&view=Steer")
    fake_status(page.root / name, message="<i>why</i>")
    page.says("#tree", name)
    page.find("[data-run^='<img']").click()
    page.says("#view", "<b>Courant</b> number")
    assert "25% · 1.5 min left" in page.text("#standing") and "<i>why" in page.text("#standing")
    assert not page.each("img, b, i")
    page.find("[name='hydro.cfl']").send_keys(Keys.CONTROL, "a", Keys.NULL, "5", Keys.ENTER)
    assert "0.9" in page.each("[name='hydro.cfl']", "validationMessage")[0]
    page.press(Keys.BACKSPACE, "0.2", Keys.ENTER)
    request, = page.until(lambda: list((page.root / name).glob("live/inbox/*.request")))
    assert request.read_text().endswith("hydro.cfl=0.2")
    request.with_suffix(".draft").write_text("accepted 12")
    request.with_suffix(".draft").rename(request.with_suffix(".answer"))
    page.says("[role=status]", "confirmed. All ranks obey after step 12")
    shutil.rmtree(page.root / name)
    page.says("#view", "was deleted")


def test_the_live_remnant(page):
    result, host = page.root / "live result", page.root / "remnant"
    settings = ["tracers.source=20", "tracers.medium=20", "run.end=1e9"]
    plugin = ["plugin.mode=insitu", f"insitu.listener={result}", f"plugin.out={host}/tracers"]
    host.mkdir()
    page.open("run=solar")
    with (started(PROGRAM, "listen", "--out", result, "--every", 20, "--elements", "Fe"),
          started(PROGRAM.with_name("remnant"), ROOT / "examples/remnant/w49b.ini", "--out", host,
                  *(f"--set={each}" for each in settings),
                  *(f"--plugin={each}" for each in plugin))):
        page.until(lambda: page.each("[data-run='live result']"))
        page.browser.execute_script("document.querySelector(\"[data-run='live result']\").click()")
        seen = set()
        page.until(lambda: seen.update(page.each(".zoomable img", "src")) or len(seen) > 2)
        assert "live result" in page.text("h2") and not (result / "final.h5").exists()
        page.browser.find_element("xpath", "//button[.='Health']").click()
        page.says("#view", "Cadence too coarse")
        page.says("#view", "Where time goes")

        def frame_times():
            return [each["time"] for each in page.server.ask("run", run=result.name)["frames"]]

        assert page.server.runs()[result.name]["parent"] == "remnant/tracers"
        page.open("run=remnant/tracers&view=Steer")
        page.until(lambda: page.each("[name='hydro.cfl']"))
        page.browser.find_element("name", "hydro.cfl").send_keys(
            Keys.CONTROL, "a", Keys.NULL, "0.01", Keys.ENTER)
        page.says("[role=status]", "confirmed")
        page.says("#view table", "hydro.cfl=0.01")
        page.until(lambda: (gaps := np.diff(frame_times()))[-1] < gaps.max() / 5)  # 1/40 in the end
