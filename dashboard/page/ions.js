// The Ions view: an element's ions in a few tracers at a few times, against equilibrium.
import {address} from "./address.js";
import {make, note, outlet} from "./dom.js";
import {csv, exportBar, fileStem} from "./exports.js";
import {datasetsOf, elementsIn, emptyView, naming, soundFrames, timeSlider} from "./frames.js";
import {duration, number} from "./numbers.js";
import {chosenElement, elementSelect} from "./tracer.js";

const TIMES = 4, LEAST_SHARE = 0.01;

function matrixCell([share, settled, colour], charge) {
  const percent = value => `${number(100 * value, 3)}%`;
  const matters = Math.max(share, settled) >= LEAST_SHARE;
  return make(Math.abs(share - settled) > 0.3 ? "td.deep" : "td",
    {title: `${charge}+: ${percent(share)}, and ${percent(settled)} in equilibrium`,
     style: matters ? {background: colour} : {}},
    share >= LEAST_SHARE && Math.round(100 * share));
}

function matrixTable(tracers) {
  const link = tag => make("a", {href: address.with({view: "Map", tag, of: ""})}, tag);
  return make("div.scroll", {tabindex: 0}, make("table.matrix",
    make("thead",
         make("tr", ["Tracer", "Time", "Tₑ (K)", ...tracers[0][0].cells.keys()].map(text => make("th", text)))),
    tracers.map(rows => make("tbody", [...rows].reverse().map((row, r) => make("tr",
      make("th", r === 0 && link(row.tag)), make("th", duration(row.time)),
      make("th", number(row.temperature, 2)), row.cells.map(matrixCell)))))));
}

const matrixCsv = tracers =>
  csv([["tag", "time [s]", "electron_temperature [K]", "charge", "fraction", "in equilibrium"],
  ...tracers.flat().flatMap(({tag, time, temperature, cells}) =>
    cells.map(([share, settled], charge) => [tag, time, temperature, charge, share, settled]))]);

export function ionsView(page) {
  let run, frame;
  const matrix = outlet(async ask => {
    const shown = run, last = frame;
    if (!last) return emptyView(shown);
    const elements = elementsIn(await datasetsOf(ask, shown)), element = chosenElement(elements);
    if (!element) return note("This run has solved no ions.");
    const all = soundFrames(shown), end = all.indexOf(last);
    const frames = new Set(Array.from({length: TIMES}, (_, n) => all[Math.ceil(end * (1 - n / TIMES))]));
    const {tracers} = await ask("matrix", {...naming(...[...frames].map(each => [shown, each])), element});
    const stem = fileStem(shown.id, "ions", element);
    return [make("div.controls", elementSelect(elements, element)),
      tracers.length === 0 ? note(`No tracer that is present at this time holds ${element}.`) : [
        note("Each column is a charge, and each number a percentage of the element. Red ions are more " +
             "common than in equilibrium, and blue ones rarer. Tracers go from the most over-ionized down."),
        matrixTable(tracers),
        exportBar(stem, {csv: () => matrixCsv(tracers)}, shown.final && ["iontrace", "track", page.pathOf(shown),
          `--tags=${tracers.map(([{tag}]) => tag)}`, `--out=${stem}.csv`])]];
  });
  const slider = timeSlider(matrix.node);
  return {
    node: make("div", make("div.controls", slider.node), matrix.node),
    update([shown]) {
      frame = slider.update([run = shown]);
      matrix.refresh(run.id, run.alive, frame, address.get("element"));
    },
  };
}
