// The Spectrum view: one run's by component, or the totals of several.
import {address, bind} from "./address.js";
import {chart, chartHelp, legend, lineStyle} from "./chart.js";
import {COMPARISONS, comparisonTitle} from "./curves.js";
import {checkbox, choice, failure, labelled, make, note, outlet} from "./dom.js";
import {exportBar, fileStem, written} from "./exports.js";
import {emptyView, naming, partnerFrame, timeSlider, versionsOf} from "./frames.js";
import {duration} from "./numbers.js";
import {optionControls} from "./options.js";

const KEV = {name: "keV", size: 1}, DECADES = 8, LEAST_KEV = 0.001, PREFIX = "spectrum.";

/** For each run {run, frame, spectrum}, or {error}. */
function fetchSpectra(ask, runs, openFrame, options, sameTime) {
  return Promise.all(runs.map(async (run, r) => {
    try {
      const frame = r === 0 ? openFrame : partnerFrame(runs[0], run, openFrame.time, sameTime);
      return {run, frame, style: lineStyle(r), spectrum: await ask("spectrum", {...naming([run, frame]), ...options})};
    } catch (error) {
      return {error: error.message};
    }
  }));
}

function linesOf(all, show) {
  const [open] = all, drawn = all.filter(({spectrum}) => spectrum);
  if (all.length === 1) {
    const {parts, total, observed} = open.spectrum,
          continua = Object.entries(parts).filter(([name]) => name !== "lines");
    return [...observed ? [{name: "observed", y: observed, ...lineStyle(3)}] : [], {name: "total", y: total},
            ...continua.map(([name, y], c) => ({name, y, ...lineStyle(c)}))];
  }
  if (!show) return drawn.map(({run, frame, style, spectrum}) =>
    ({name: `${run.id} · ${duration(frame.time)}`, y: spectrum.total, ...style}));
  return drawn.filter(each => each !== open && open.spectrum).map(({run, frame, style, spectrum}) => ({
    name: `${run.id} ${show === "ratio" ? "/" : "−"} ${open.run.id} · ${duration(frame.time)}`, ...style,
    y: spectrum.total.map((value, b) =>
      show === "ratio" ? value / open.spectrum.total[b] : value - open.spectrum.total[b])}));
}

export function spectrumView(page) {
  let runs, frame;
  const options = optionControls(page.options.spectrum, {
    directory: page.directory, prefix: PREFIX, prominent: ["band", "component", "where"]});
  const wishes = () => ({show: runs.length > 1 ? address.get("show") : "", given: options.given(),
                         logEnergy: address.get("log_energy") !== "no", logFlux: address.get("log_flux") !== "no"});
  const onzoom = ends =>
    address.set({[`${PREFIX}band`]: ends?.map(end => +Math.max(end, LEAST_KEV).toPrecision(6)).join(":")}, "zoom");

  const spectra = outlet(async ask => {
    const shown = runs, {show, given, logEnergy, logFlux} = wishes();
    if (!frame) return emptyView(shown[0]);
    const all = await fetchSpectra(ask, shown, frame, given, Boolean(show));
    const errors = all.flatMap(({error}) => error ? failure(error) : []), first = all.find(({spectrum}) => spectrum);
    const {edges, units, notes, channels, formats} = first?.spectrum ?? {};
    const x = edges?.slice(1).map((edge, b) => (edge + edges[b]) / 2);
    const lines = first ? linesOf(all, show).map(line => ({...line, x})) : [];
    if (lines.length === 0) return errors;
    const stem = fileStem(first.run.id, "spectrum");
    return [errors, legend(lines),
      chart({title: comparisonTitle(show, "Spectrum", units), lines, size: "large", onzoom,
             decades: logFlux && show !== "difference" && DECADES,
             across: {name: `${channels ? "channel" : "photon"} energy`, unit: KEV, logarithmic: logEnergy,
                      ends: [edges[0], edges.at(-1)]}}),
      chartHelp(),
      exportBar(stem, written("spectrum", {...naming([first.run, first.frame]), ...given}, formats),
                ["iontrace", "spectrum", page.pathOf(first.run, first.frame), ...options.words(given),
                 `--out=${stem}.png`]),
      notes.map(text => note(text))];
  });

  const slider = timeSlider(spectra.node), showing = labelled("Show", bind("show", choice(COMPARISONS)));
  return {
    node: make("div", make("div.controls", options.prominent, showing), options.more,
      make("div.controls", slider.node, labelled("Logarithmic energy", bind("log_energy", checkbox(), {usual: "yes"})),
           labelled("Logarithmic values", bind("log_flux", checkbox(), {usual: "yes"})),
           make("button", {onclick: () => onzoom(null)}, "Whole")),
      spectra.node),
    update(shown) {
      runs = shown;
      showing.hidden = runs.length < 2;
      frame = slider.update(runs, Boolean(wishes().show));
      spectra.refresh(versionsOf(runs, frame), wishes());
    },
  };
}
