"""The dashboard's page, in headless Chromium. All tests share one browser and one server."""

import shlex
import shutil
import signal

import h5py
import numpy as np
import pytest

from browser import ActionChains, Keys, ScrollOrigin, viewing  # skips this file without a browser
from conftest import PROGRAM, ROOT
from flash_files import SEDOV
from insitu_jobs import Jobs
from live_runs import ends, fed_run, status, steer, table
from made_results import PC, YEAR, lattice, read_fits, write_result
from plugin_hosts import started
from served import fake_status, make_runs

SMALL = "pixels=100"


@pytest.fixture(scope="module")
def page(iontrace, tmp_path_factory):
    root = tmp_path_factory.mktemp("dashboard")
    make_runs(iontrace, root)
    with viewing(root) as shown:
        yield shown


@pytest.fixture
def spare(page):
    """A folder among the served runs, for one test."""
    (page.root / "spare").mkdir()
    yield page.root / "spare"
    page.browser.get("about:blank")
    shutil.rmtree(page.root / "spare")


@pytest.fixture(autouse=True)
def without_script_errors(page):
    yield
    assert not [entry for entry in page.browser.get_log("browser") if entry["source"] != "network"]


def write_field(folder, position, values, name="mine/field", **datasets):
    folder.mkdir()
    write_result(folder / "final.h5", position, {name: values, **datasets})
    (folder / "summary.json").write_text("{}")


def colour_scale(page):
    return page.each(".ticks.scale span")


def test_every_view_fits_wide_and_narrow_windows_and_follows_the_dark_mode(page):
    page.open(f"run=solar&tag=600&{SMALL}")
    assert page.server.token not in page.browser.current_url
    page.find("[role=tab]").send_keys(Keys.SHIFT)  # for the focus
    for shown in (".tracer line-chart", "[aria-label*='of mass']", ".matrix",
                  "[aria-label*=photons]",
                  ".sweep", ".card progress", "td", "fieldset"):
        page.find(f"#view {shown}")
        assert not page.text("#view [role=alert]")
        for width in 380, 1400:
            page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", dict(
                width=width, height=1000, deviceScaleFactor=1, mobile=False))
            page.until(lambda: page.each("html", "scrollWidth") == page.each("html", "clientWidth"))
        page.press(Keys.RIGHT)
    for scheme, paper in ("dark", "rgb(22, 26, 33)"), ("light", "rgb(255, 255, 255)"):
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dict(
            features=[dict(name="prefers-color-scheme", value=scheme)]))
        assert page.script("return getComputedStyle(document.body).backgroundColor") == paper


def test_a_map_by_keyboard_and_its_address(page):
    page.open(f"run=ejecta&{SMALL}")
    page.redrawn(lambda: page.find("[data-run=solar]").send_keys(Keys.ENTER))
    page.redrawn(lambda: page.type("[name=quantity]", "stats peak_te"))  # a search
    page.tab_to("[name=time]")
    whole = page.redrawn(lambda: page.press(Keys.LEFT))
    assert "3 of 4" in page.text("output")
    page.tab_to(".plane")
    page.redrawn(lambda: page.press("+"))
    page.redrawn(lambda: page.press(Keys.UP))
    page.press(Keys.ENTER)
    page.find(".tracer line-chart")
    with h5py.File(page.root / "solar/frame_000200.h5") as file:
        height = file.attrs["domain_upper"][1]
        nearest = file["tag"][np.nanargmin(np.hypot(*(file["position"][:] - [0, height / 4]).T))]

    def view():
        page.find(".tracer line-chart")
        return (page.pictures(), page.text(".tracer h3"), page.text("output"),
                page.each("[name=quantity]", "value"))

    seen, url, tab = view(), page.browser.current_url, page.browser.current_window_handle
    assert seen[1] == f"Tracer {nearest}" and seen[3] == ["stats/peak_temperature"]
    assert page.redrawn(lambda: page.press("0")) == whole
    assert page.redrawn(page.browser.back) == seen[0]
    page.browser.switch_to.new_window("tab")
    page.browser.get(url)
    assert view() == seen and not page.browser.get_cookies()
    page.browser.close()
    page.browser.switch_to.window(tab)
    page.find("[data-run=ejecta]").click()
    page.says("h2", "ejecta")
    assert view()[1:] == seen[1:] and page.address()["region"]


def test_a_map_reads_out_zooms_and_pans(page, spare):
    position = lattice((0, 4 * PC, 40), (0, 4 * PC, 40))
    write_field(spare / "a", position, 10 * position[:, 0] / PC + position[:, 1] / PC)

    def read(right, down):
        page.hover(".plane", right, down)
        x, y, value = (float(part.split()[-2 + last]) for last, part in zip(
            (0, 0, 1), page.text(".value").replace(":", ",").split(",")))
        assert value == pytest.approx(10 * x + y, abs=0.3)
        return np.array([x, y])

    page.open("run=spare/a&quantity=mine/field&pixels=200")
    corner, middle = read(120, -80), read(0, 0)
    assert (corner > middle).all() and middle == pytest.approx([2, 2], abs=0.02)
    origin = ScrollOrigin.from_element(page.find(".plane"), 120, -80)
    page.redrawn(ActionChains(page.browser).scroll_from_origin(origin, 0, -300).perform)
    assert read(120, -80) == pytest.approx(corner, abs=0.02)  # stays under the cursor
    assert read(0, 0) == pytest.approx((corner + middle) / 2, abs=0.02)
    drag = ActionChains(page.browser, duration=0).drag_and_drop_by_offset(page.find(".plane"),
                                                                          -120, 80)
    page.redrawn(drag.perform)
    assert read(0, 0) == pytest.approx(corner, abs=0.02) and "tag" not in page.address()
    page.find(".plane").send_keys(*[Keys.RIGHT] * 8)
    page.says(".map .failure", "misses the tracers")
    page.redrawn(lambda: page.press(*[Keys.LEFT] * 8))


def test_a_map_plays_and_saves_what_its_command_makes(page, iontrace, tmp_path):
    page.open(f"run=solar&quantity=mean_charge/O&where=temperature > 1e5&project=60&{SMALL}&time=0")
    page.find("[name=play]").click()
    page.says("output", "4 of 4")
    page.says("[name=play]", "Play")
    page.find("[name=fits]").click()
    saved = page.root / ".downloads/solar_mean_charge_O.fits"
    page.until(saved.exists)
    command = shlex.split(page.text(".exports code").replace(".png", ".fits"))
    iontrace(*command[1:], cwd=tmp_path)
    np.testing.assert_array_equal(read_fits(saved)[0], read_fits(tmp_path / saved.name)[0])


def test_the_ring_follows_the_tracer_and_the_panel_its_element(page, spare):
    position = lattice(*[(0, 4 * PC, 8)] * 3)
    write_field(spare / "solid", position, position[:, 0])
    page.open(f"run=spare/solid&quantity=mine/field&region=0,4pc,0,4pc&tag=300&{SMALL}")
    for sight, axes in ("", [0, 1]), ("slice=x", [1, 2]):
        page.find(f"option[value='{sight}']").click()
        page.type("[name=tag]", "300")
        page.script("location.hash += '&region=0,4pc,0,4pc'")
        wanted = pytest.approx(position[299, axes] / PC * 25, abs=0.1)
        page.until(lambda: page.script(
            "const ring = document.querySelector('.ring');"
            "return [ring?.style.left, ring?.style.bottom].map(parseFloat)") == wanted)

    with h5py.File(page.root / "solar/final.h5") as file:
        gone = file["tag"][np.isnan(file["position"][:, 0])][0]
    page.open(f"run=solar&tag={gone}&{SMALL}")
    page.says(".tracer .warning", "has left the domain")
    assert page.text(".lead").startswith("Fe has a mean charge") and not page.each(".ring")
    page.type("[name=quantity]", "di/O")
    page.find("[aria-label*='Ion fractions of O']")
    page.script("document.querySelector('.tracer').scrollTop = 200")
    page.find("[name=time]").send_keys(Keys.HOME)
    page.until(lambda: page.each(".ring"))
    page.settle()
    assert page.each(".tracer", "scrollTop")[0] > 100 and " pc, " in page.text(".tracer table")


def test_a_tracer_is_picked_on_the_line_of_a_1d_run(page, spare):
    position = lattice((0, 4 * PC, 5))
    write_field(spare / "line", position, position[:, 0] / PC)
    page.open("run=spare/line&quantity=mine/field&region=0,4pc&range=-1,9")
    drawn = page.script("return arguments[0].graph.yAxisRange()", page.find("line-chart"))
    assert drawn == pytest.approx([-1, 9], abs=0.2)
    page.hover("line-chart", 30)  # the axis's numbers take 60 pixels
    ActionChains(page.browser).click().perform()
    page.says(".tracer h3", "Tracer 3")


def test_a_tracer_of_replaced_inputs_has_a_warning(page, spare, iontrace, write_histories):
    gas = dict(time=[0, 1e9], density=np.full((2, 4), 1e-24),
               position=np.tile(lattice((0, PC, 2), (0, PC, 2)), (2, 1, 1)))
    write_histories(spare / "gas.h5", temperature=np.full((2, 4), 1e7), **gas)
    iontrace("run", spare / "gas.h5", "--out", spare / "out", "--elements", "O")
    write_histories(spare / "gas.h5", temperature=np.full((2, 4), 3e7), **gas)
    page.open(f"run=spare/out&tag=1&{SMALL}")
    page.says(".tracer .warning", "inputs have changed")
    assert not page.each("line-chart")


def test_runs_that_differ_only_in_cadence_have_no_difference(page, spare, iontrace):
    iontrace("run", page.root / "flash", "--out", spare, "--every", 150, "--elements", "O,Fe",
             "--reducers", "ionization,stats")
    early = f"run=solar&with=spare&time={500 * YEAR}&{SMALL}"
    page.open(early)
    assert len(set(caption.split(" · ")[1] for caption in page.each("figcaption"))) == 2
    page.redrawn(page.find("option[value=difference]").click)
    assert "of 2)" in page.text("output")  # the first and the last
    page.find("[name=time]").send_keys(Keys.END)
    page.hover(".plane", 20, 20)
    page.says(".value strong", "0")
    assert page.text(".value strong").strip() == "0"
    for view, title, count in ("Curves", "mean_charge/Fe", 2), ("Spectrum", "difference", 2000):
        page.browser.find_element("link text", view).click()
        assert [row[1] for row in page.chart_rows(title)] == [0] * count


def test_ticked_runs_zoom_together_and_hold_their_colours(page):
    page.open(f"run=solar&{SMALL}")
    before = page.redrawn(page.find("[aria-label='Compare ejecta']").click)
    after = page.redrawn(lambda: page.find(".plane").send_keys("+"))
    assert len({*before, *after}) == 4
    assert page.each(".ticks.scale")[0] == page.each(".ticks.scale")[1]
    page.find(".map + .map .plane").click()
    page.says(".tracer h3", "of ejecta")
    page.redrawn(page.find("option[value=difference]").click)
    assert page.text(".map figcaption") == "ejecta − solar · 2002 yr"
    page.find("[name=hold]").click()
    page.settle()
    held = colour_scale(page)
    page.redrawn(lambda: page.find("[name=time]").send_keys(Keys.HOME))
    assert colour_scale(page) == held
    page.find("[name=hold]").click()
    page.until(lambda: colour_scale(page) != held)


def test_unsuitable_runs_block_nothing(page, spare):
    for name in "abcdef":
        write_field(spare / name, lattice((0, PC, 4), (0, PC, 4)), np.arange(16), "di/Fe")
    write_field(spare / "solid", lattice(*[(0, PC, 3)] * 3), np.arange(27), "di/Fe")
    ticked = "&".join(f"with={name}"
                      for name in ["gone", "flash", *(f"spare/{n}" for n in [*"bcdef", "solid"])])
    page.open(f"run=spare/a&{ticked}&pixels=16")
    page.until(lambda: len(page.pictures()) == 7)
    assert "gone was deleted" in page.text("#view")
    assert "flash is a simulation" in page.text("#view")
    page.find("[aria-label='Stop comparing with gone']").click()
    page.find("option[value=difference]").click()
    page.says("#view", "so their maps have no difference")
    assert len(page.pictures()) == 5 and "gone" not in page.text("main")


@pytest.mark.parametrize("view", ["Curves", "Spectrum"])
def test_charts_read_out_and_zoom_together(page, view):
    def ranges():
        page.settle()
        return page.script("return [...document.querySelectorAll('line-chart')]"
                           ".map(node => node.graph.xAxisRange())")

    page.open(f"run=solar&with=ejecta&view={view}")
    page.hover("line-chart")
    assert "solar" in page.text(".readout") and "ejecta" in page.text(".readout")
    seen = [ranges()]
    drag = ActionChains(page.browser, duration=0).drag_and_drop_by_offset(page.find("line-chart"),
                                                                          90, 0)
    for act in (drag.perform, lambda: page.find("line-chart").send_keys("+"),
                lambda: page.press(Keys.LEFT)):
        url = page.browser.current_url
        act()
        page.until(lambda: page.browser.current_url != url)
        seen.append(ranges())
        assert seen[-1] not in seen[:-1] and len(set(map(tuple, seen[-1]))) == 1
    page.press("0")
    page.until(lambda: ranges() == seen[0])


def test_every_ticked_curve_is_drawn(page, spare):
    fake_status(spare, kind="run", state="stopped")
    (spare / "live/curves.tsv").write_text("# iontrace curves 1\n" + "".join(
        f"{n}\t{n}e9\tmean(x/E{curve})\t{n + curve}\n" for curve in range(38) for n in range(2)))
    page.open("run=spare&view=Curves")
    page.says("#view", "No curve is chosen")
    page.find("summary").click()
    page.find("[name=all]").click()
    assert [row[1] for row in page.chart_rows("E37")] == [37, 38]
    assert len(page.each("line-chart")) == 38 and "38 of 38" in page.text("summary")


def test_a_sweep_has_a_table_that_sorts(page, spare, iontrace):
    shutil.copytree(SEDOV, spare / "flash",
                    ignore=shutil.ignore_patterns("*_0[12]??", "*_00[4-9]?"))
    iontrace("sweep", spare / "flash", "--out", spare / "trial", "--elements", "O", "--sample", 0.2,
             "--vary", "input.density_unit=2,10,0.5")
    page.open("run=spare/flash&view=Sweep")
    page.find("[name='luminosities.0.5-2']").click()
    page.until(lambda: page.each("td:nth-child(2)") == ["0.5", "2", "10"])  # denser gas is brighter
    page.find("[name='luminosities.0.5-2']").click()
    page.until(lambda: page.each("td:nth-child(2)") == ["10", "2", "0.5"])
    assert page.each("th")[-1] == "O charge" and all(0 < float(q) < 8
                                                     for q in page.each("td:last-child"))
    page.says("#view", "lack the light of elements that were not solved, in every run")


def test_health_by_keyboard(page, spare):
    def marks():
        return int(page.script("return document.querySelector('.marks')?.dataset.count") or 0)

    shutil.copytree(page.root / "solar", spare, dirs_exist_ok=True)
    with h5py.File(spare / "final.h5", "a") as file:
        repairs, tags = file["repairs"][:], file["tag"][:]
        file["cadence_error"][595:600] = 1
    page.open("run=spare&view=Health&pixels=200")
    page.says(".card", f"{np.count_nonzero(repairs)} of 1,152 tracers had")
    repaired = page.until(marks)
    page.find("[name=mark]").send_keys(Keys.DOWN)
    page.until(lambda: 0 < marks() < repaired)
    page.find("aside .tag").send_keys(Keys.ENTER)
    page.says("aside h3", f"Tracer {tags[repairs.argmax()]}")
    page.until(lambda: page.each(".ring"))


def test_a_silent_server_is_reported_and_views_recover(page):
    def set_offline(offline):
        page.browser.execute_cdp_cmd("Network.emulateNetworkConditions", dict(
            offline=offline, latency=0, downloadThroughput=-1, uploadThroughput=-1))

    page.open(f"run=solar&{SMALL}")
    page.browser.execute_cdp_cmd("Network.enable", {})
    set_offline(True)
    try:
        page.type("[name=quantity]", "density")
        page.says(".map .failure", "does not answer")
    finally:
        page.redrawn(lambda: set_offline(False))
    page.server.process.send_signal(signal.SIGSTOP)
    try:
        page.type("[name=quantity]", "temperature")
        page.says("#trouble", "does not answer")
    finally:
        page.server.process.send_signal(signal.SIGCONT)
    page.says(".name.scale", "temperature (K)")
    page.until(lambda: not page.text("#trouble"))


def test_runs_come_and_go_and_their_text_stays_text(page):
    name = "<img src=x onerror=alert(1)> & #?"
    page.open("run=solar&view=Steer")
    fake_status(page.root / name, message="<i>why</i>", time_step=7200)
    page.find("[data-run^='<img']").click()
    page.says("#view", "<b>Courant</b> number")
    assert "step 7 · t = 31.69 yr · Δt = 2 h · 25% · 1.5 min left" in page.text("#standing")
    assert "<i>why" in page.text("#message") and not page.each("img, b, i")
    page.type("[name='hydro.cfl']", "5")
    assert "0.9" in page.each("[name='hydro.cfl']", "validationMessage")[0]
    page.press(Keys.BACKSPACE, "0.2", Keys.ENTER, Keys.ENTER)
    page.until(lambda: list((page.root / name).glob("live/inbox/*.request")))
    page.settle()
    request, = (page.root / name).glob("live/inbox/*.request")
    assert request.read_text().endswith("hydro.cfl=0.2")
    (page.root / name / "live/steering.log").write_text(
        "# iontrace steering 1\n12\t2026-01-01\t0.4\thydro.cfl=0.2\n")
    request.with_suffix(".draft").write_text("accepted 12")
    request.with_suffix(".draft").rename(request.with_suffix(".answer"))
    page.says("[role=status]", "confirmed. All ranks obey after step 12")
    page.says("#view .warning", "hydro.cfl=0.2 waits for step 12")
    shutil.rmtree(page.root / name)
    page.says("#view", "was deleted")


def test_the_halves_of_an_in_situ_run_tell_of_each_other(page, spare):
    shutil.copytree(page.root / "solar", spare / "result")
    with Jobs(spare) as jobs:
        listener = jobs.listen("--force", "--threads", 1, "--set", "listen.timeout_seconds=1")
        page.open(f"run=spare/result&quantity=temperature&{SMALL}")
        page.says("#view", "has no frames yet")  # and not the earlier run's
        host = jobs.host("--pause", 10, steps=10**6)
        page.until(page.pictures)
        assert "run.partial/frame_" in page.text("code")
        steer(jobs.store, "pause")
        page.says("#message", "Its host is paused")
        host.kill()
        page.says("h2", "failed")
        assert "listen again with --resume" in page.text("#message") and listener.wait() == 1
        page.until(lambda: page.pictures() and "result/frame_" in page.text("code"))


def test_the_live_remnant(page):
    result, host = page.root / "live result", page.root / "remnant"
    settings = ["tracers.source=20", "tracers.medium=20", "run.end=1e9"]
    plugin = ["plugin.mode=insitu", f"insitu.listener={result}", f"plugin.out={host}/tracers"]
    host.mkdir()
    page.open(f"run=solar&{SMALL}")
    with (started(PROGRAM, "listen", "--out", result, "--every", 20, "--elements", "Fe"),
          started(PROGRAM.with_name("remnant"), ROOT / "examples/remnant/w49b.ini", "--out", host,
                  *(f"--set={each}" for each in settings),
                  *(f"--plugin={each}" for each in plugin))):
        page.until(lambda: page.each("[data-run='live result']"))
        page.script("document.querySelector(\"[data-run='live result']\").click()")
        seen = set()
        page.until(lambda: seen.update(page.pictures()) or len(seen) > 2)
        assert "live result" in page.text("h2") and not (result / "final.h5").exists()
        page.browser.find_element("link text", "Health").click()
        page.says("#view", "Cadence too coarse")
        page.says("#view", "Where time goes")

        def frame_times():
            return [each["time"] for each in page.server.ask("run", run=result.name)["frames"]]

        assert page.server.runs()[result.name]["parent"] == "remnant/tracers"
        page.open("run=remnant/tracers&view=Steer")
        page.type("[name='hydro.cfl']", "0.01")
        page.says("[role=status]", "confirmed")
        page.says("#view table", "hydro.cfl=0.01")
        page.until(lambda: (gaps := np.diff(frame_times()))[-1] < gaps.max() / 5)  # 1/40 in the end


def test_every_control_steers_a_live_run(page):
    def confirmed(order, snapshot, *keys):
        page.press(*keys)
        page.says("[role=status]", f"{order}: confirmed. All ranks obey after snapshot {snapshot}.")

    def button(name, snapshot):
        page.tab_to(f"button[name={name}]")
        confirmed(name, snapshot, Keys.ENTER)

    out = page.root / "steered"
    with fed_run(page.root / "growing", out, "--set=map.pixels=32") as (process, feed):
        page.open("run=steered&view=Steer")
        page.find("[role=tab][aria-selected=true]").send_keys(Keys.SHIFT)  # for the focus
        page.find("button[name=pause]")
        button("pause", 2)
        assert status(out)["state"] == "paused"
        page.says("button:focus", "Resume")
        confirmed("resume", 2, Keys.ENTER)
        assert status(out)["state"] == "running"
        for name, file in [("frame", "frame_000002.h5"), ("map", "frame_000002.map.di_Fe.png"),
                           ("checkpoint", "checkpoint_000002")]:
            assert not (out / file).exists()
            button(name, 2)
            assert (out / file).exists()
        page.find("#view img")
        steer(out, "map.where=temperature < 0")
        ActionChains(page.browser, duration=0).double_click(page.find("button[name=map]")).perform()
        page.says("#view .failure", "This map could not be drawn")
        assert not page.each("#view img")

        page.find("[name='trigger.*']").send_keys(
            "hot", Keys.TAB, "max(temprature) > 1", Keys.ENTER)
        page.says("[role=status]", "refused. trigger.hot.when")
        confirmed("trigger.hot.fire=while-true", 2, *[Keys.BACKSPACE] * 11, "erature) > 1",
                  Keys.TAB, Keys.TAB, "w", Keys.TAB, Keys.ENTER)
        page.says("#view h4", "Trigger hot")
        assert page.text("button:focus") == "Add"
        steer(out, "triggers.every=4")
        page.until(lambda: page.each("[name='triggers.every']", "value") == ["4"])
        page.type("[name='trigger.*']", "Hot", Keys.TAB, "time > 0")
        assert "already a trigger named Hot" in page.browser.switch_to.alert.text
        page.browser.switch_to.alert.dismiss()
        feed(5)
        page.says(".fired", "fired at snapshot 4")
        page.find("[aria-label='Remove trigger.hot']").send_keys(Keys.ENTER)
        page.says("[role=status]", "trigger.hot.when=: confirmed")
        page.until(lambda: "Trigger hot" not in page.text("#view h4"))
        feed(9)

        stop = page.find("button[name=stop]")
        stop.send_keys(Keys.ENTER)
        page.browser.switch_to.alert.dismiss()
        stop.send_keys(Keys.ENTER)
        page.browser.switch_to.alert.accept()
        page.says("[role=status]", "stop: confirmed")
        ends(process)
    page.says("#view", "Only a live run can be steered")
    assert sorted(path.name for path in out.glob("frame_*.h5")) == [
        "frame_000002.h5", "frame_000004.h5"]
    orders = [row[3] for row in table(out, "steering.log")]
    assert [orders.count(each) for each in ("map", "stop", "trigger.hot.when=time > 0")] == [2, 1,
                                                                                             0]
    assert page.each("#view td:nth-child(2)") == orders[::-1]
