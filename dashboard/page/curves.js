// The Curves view: a chart for each name, with a line for each run, on one time axis.
import {address, bind} from "./address.js";
import {chart, chartHelp, legend, lineStyle} from "./chart.js";
import {checkbox, choice, failure, fill, labelled, make, note, outlet} from "./dom.js";
import {csv, exportBar, fileStem} from "./exports.js";
import {tolerance} from "./frames.js";
import {extent, timeUnit, withUnits} from "./numbers.js";
import {ask} from "./server.js";

const NO_CURVE = "none", ALL_POINTS = 1e9, DECADES = 30;
const UNITS = [
  [/^time step$/, "s"], [/^mass$/, "g"], [/momentum/, "g cm/s"], [/^E_|energy/, "erg"], [/temperature/, "K"],
  [/electron_density/, "cm^-3"], [/density/, "g/cm^3"], [/_age/, "s/cm^3"], [/mean_charge|\(di\//, "charges"]];

export const COMPARISONS = [["", "overlaid"], ["difference", "minus the open run"], ["ratio", "over the open run"]];

export const comparisonTitle = (show, name, units) =>
  show === "ratio" ? `${name}, ratio` : withUnits(show ? `${name}, difference` : name, units);

const unitsOf = name => UNITS.find(([pattern]) => pattern.test(name))?.[1];

/** The arguments that name the runs whose curves are asked for. */
export const sources = runs => ({run: runs.map(run => run.id), host: runs.map(run => run.host ?? run.id)});

/** The time axis that these curves share. */
export function timeAxis(curves, ends) {
  ends ??= extent(curves.flatMap(({x}) => [x[0], x.at(-1)]));
  return {name: "time", unit: timeUnit(Math.max(...ends.map(Math.abs))), ends};
}

/** For each run {name, names, curves}, or {error}. */
function fetchCurves(ask, runs, show, query) {
  return Promise.all(runs.map(async (run, r) => {
    if (run.trouble) return {error: run.trouble};
    const compared = show && r > 0
      ? {...sources([runs[0], run]), show, tolerance: tolerance(runs[0], run)} : sources([run]);
    const name = show ? `${run.id} ${show === "ratio" ? "/" : "−"} ${runs[0].id}` : run.id;
    const answer = await ask("curves", {...compared, ...query}).catch(error => ({error: error.message}));
    return {...answer, name, ...lineStyle(r), ...show && r === 0 && {curves: null}};
  }));
}

export function curvesView() {
  let runs;
  const boxes = make("div.controls");
  const choose = names => address.set({curve: names.length > 0 ? names : NO_CURVE});
  const ticked = selector => [...boxes.querySelectorAll(selector)].map(box => box.value);
  const summary = make("summary", "Choose curves");
  function offerCurves(names, drawn) {
    if (String(ticked("input")) !== String(names))
      fill(boxes,
           names.map(value => labelled(value, Object.assign(checkbox(() => choose(ticked(":checked"))), {value}))));
    for (const box of boxes.querySelectorAll("input")) box.checked = drawn.includes(box.value);
    summary.textContent = `Choose curves (${ticked(":checked").length} of ${names.length})`;
  }

  const chosen = () => ({
    show: runs.length > 1 ? address.get("show") : "", curve: address.all("curve"), from: address.get("from"),
    to: address.get("to"),
    logTime: address.get("log_time") === "yes", logValues: address.get("log_values") === "yes"});

  const charts = outlet(async ask => {
    const shown = runs, {show, logTime, logValues, ...query} = chosen();
    const answers = await fetchCurves(ask, shown, show, query), drawn = answers.filter(({curves}) => curves);
    return () => {
      const names = [...new Set(answers.flatMap(answer => answer.names ?? []))];
      const titles = names.filter(name => drawn.some(({curves}) => curves[name]));
      offerCurves(names, query.curve.length > 0 ? query.curve : titles);
      const errors = answers.flatMap(({error}) => error ? failure(error) : []);
      if (names.length === 0) return [errors, note(whyNoCurves(shown[0]))];
      if (titles.length === 0)
        return [errors, note(show ? "The runs have none of the chosen curves in common." : "No curve is chosen.")];
      const series = drawn.flatMap(({curves}) => Object.values(curves));
      const across = {...timeAxis(series, query.from && query.to ? [+query.from, +query.to] : null), logarithmic: logTime};
      const onzoom = ends => address.set({from: ends?.[0], to: ends?.[1]}, "zoom");
      return [errors, shown.length > 1 && legend(drawn),
        show && note("Runs are compared only at the times that both have."),
        !show && series.every(({x}) => x.length < 2) && note("A run without frames has only its final state. ",
          make("a", {href: address.with({view: "Sweep"})}, "Sweep"), " has a table of those; --every writes frames."),
        make("div.gallery.charts", titles.map(title => chart({
          title: comparisonTitle(show, title, unitsOf(title)), across, onzoom, decades: logValues && DECADES,
          lines: drawn.flatMap(({curves, name, colour, dashed}) =>
            curves[title] ? {name, colour, dashed, ...curves[title]} : [])}))),
        chartHelp(), exportBar(fileStem(shown[0].id, "curves"), {csv: () => everyPoint(shown, show, titles)})];
    };
  });

  const all = make("button", {name: "all", onclick: () => choose(ticked("input"))}, "All");
  const none = make("button", {onclick: () => choose([])}, "None");
  const showing = labelled("Show", bind("show", choice(COMPARISONS)));
  return {
    node: make("div",
      make("div.controls", showing, labelled("Logarithmic time", bind("log_time", checkbox())),
           labelled("Logarithmic values", bind("log_values", checkbox())),
           make("button", {onclick: () => address.set({from: "", to: ""})}, "Whole")),
      make("details", summary, make("div.controls", all, none), boxes),
      charts.node),
    update(shown) {
      runs = shown;
      showing.hidden = runs.length < 2;
      charts.refresh(runs.map(({id, stamp, step, state}) => [id, stamp, step, state]), chosen());
    },
  };
}

function whyNoCurves({id, kind}) {
  return kind === "result" ? `${id} has no curves. A run adds its mean charges to live/curves.tsv at each frame.`
                           : `${id} has no curves. Those of a simulation come from FLASH's log and its .dat file.`;
}

async function everyPoint(runs, show, curve) {
  const answers = await fetchCurves(ask, runs, show, {curve, points: ALL_POINTS});
  return csv([["run", "curve", "time [s]", "value"], ...answers.flatMap(({name, curves}) =>
    Object.entries(curves ?? {}).flatMap(([title, {x, y}]) => x.map((time, p) => [name, title, time, y[p]])))]);
}
