"""Times the dashboard's page in a browser, from an event to the frame that shows its outcome."""

import shutil
from pathlib import Path

import h5py
import numpy as np

from launch import call
from part import Bench, print_heading, print_row
from served import PATIENCE_S, has_browser, open_browser, serving

FRAMES = 4
VIEWS = {"plane of a 2D run": (2, ""), "slice of a 3D run": (3, ""),
         "projection of a 3D run": (3, "&project=60")}

# Each action gives the seconds until the page is idle and has been painted.
SCRIPT = """
const [frames, done] = arguments, find = selector => document.querySelector(selector);
const painted = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
async function timed(act) {
  const start = performance.now();
  act();
  do await painted(); while (!find(".plane") || find("[aria-busy=true]"));
  return (performance.now() - start) / 1000;
}
function show(frame) {
  find("[name=time]").value = frame;
  find("[name=time]").dispatchEvent(new Event("input"));
}
function hover(share) {
  const {left, top, width, height} = find(".plane").getBoundingClientRect();
  find(".plane").dispatchEvent(new PointerEvent("pointermove", {
    clientX: left + share * width, clientY: top + height / 2}));
}
await timed(() => {});
const fresh = [], seen = [], hovered = [];
for (const times of [fresh, seen])
  for (let frame = 0; frame < frames - 1; frame++) times.push(await timed(() => show(frame)));
for (let step = 1; step < 20; step++) hovered.push(await timed(() => hover(step / 20)));
done(find(".value strong") ? [hovered, seen, fresh] : find("#view").innerText);
"""


def write_frames(result: Path, folder: Path, dimensions: int, rng: np.random.Generator) -> None:
    """Copies of a result, with the tracers at random in an expanding, half-heated ball."""
    folder.mkdir(parents=True)
    for frame in range(FRAMES):
        path = shutil.copy(result, folder / f"frame_{frame:06}.h5")
        with h5py.File(path, "a") as file:
            count = len(file["tag"])
            place = rng.normal(size=(count, dimensions))
            radius = rng.random(count)**(1 / dimensions)
            place *= (1e19 * (1 + frame) * radius / np.linalg.norm(place, axis=1))[:, None]
            if dimensions == 2:
                place[:, 0] = np.abs(place[:, 0])
            file.attrs.update(time=1e10 * (1 + frame),
                              geometry="cylindrical" if dimensions == 2 else "cartesian")
            for name, values in (("position", np.float32(place)), ("mass", np.full(count, 1e28)),
                                 ("peak_electron_temperature", np.float32(1e8 * (radius < 0.8)))):
                file.pop(name, None)
                file[name] = values


def viewer(bench: Bench) -> None:
    """the dashboard in a browser, with a million tracers: hover, a seen frame and a new one"""
    if not has_browser():
        print("\nThe viewer needs a browser: make setup-browser")
        return
    program, root, solved = bench.launcher.program, bench.scratch / "runs", bench.scratch / "solved"
    histories = bench.histories("remnant", 1_000_000, most_snapshots=2)
    call(program, "run", histories.write(bench.scratch / "large.h5"), "--elements", "Fe",
         "--out", solved)
    for dimensions in 2, 3:
        write_frames(solved / "final.h5", root / f"{dimensions}D", dimensions, bench.rng)
    print_heading("Viewer, median seconds", histories, "hover", "seen frame", "new frame")
    with serving(program, root) as server, open_browser() as browser:
        browser.set_script_timeout(PATIENCE_S)
        for label, (dimensions, options) in VIEWS.items():
            browser.get(f"{server.url}#run={dimensions}D{options}")
            times = browser.execute_async_script(SCRIPT, FRAMES)
            if isinstance(times, str):
                raise SystemExit(times)
            print_row(label, *(f"{np.median(each):.3f}" for each in times))
