"""The dashboard's steering view, by keyboard, with a live run."""

from browser import Keys, page  # noqa: F401 (skips this file if there is no browser)
from live_runs import ends, fed_run, status, steer, table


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

        page.tab_to("[name='trigger.*']")
        page.press("hot", Keys.TAB, "max(temprature) > 1", Keys.ENTER)
        page.says("[role=status]", "refused. trigger.hot.when")
        confirmed("trigger.hot.fire=while-true", 2, *[Keys.BACKSPACE] * 11, "erature) > 1",
                  Keys.TAB, Keys.TAB, "w", Keys.TAB, Keys.ENTER)
        page.says("#view h4", "Trigger hot")
        assert page.text("button:focus") == "Add"
        steer(out, "triggers.every=4")
        page.until(lambda: page.each("[name='triggers.every']", "value") == ["4"])
        feed(5)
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
    assert orders.count("stop") == 1 and page.each("#view td:nth-child(2)") == orders[::-1]
