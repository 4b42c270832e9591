// The Health view: where and when a run's results deserve doubt, and where its time goes.
import {address} from "./address.js";
import {chart, lineStyle} from "./chart.js";
import {sources, timeAxis} from "./curves.js";
import {make, note, outlet, table} from "./dom.js";
import {naming} from "./frames.js";
import {mapView} from "./map.js";
import {duration, number} from "./numbers.js";

const DOUBTS = {
  repairs: {title: "Repaired samples", unit: "×", onset: "Tracers by the time of their first repair",
            sign: () => "had a temperature or density at or below zero"},
  cadence: {title: "Cadence too coarse", unit: " charges", onset: "Tracers by the time of their first shock",
            sign: limit => `may be off by over ${limit} charges, as a shock passed between two samples`},
  drift: {title: "Drifting sums", unit: "",
          sign: limit => `have ion fractions whose sum is over ${number(limit, 1)} from 1`},
};

/** The leaves of an object, as rows with dotted names. */
function leaves(value, name = "") {
  if (value === null || typeof value !== "object")
    return [[name.replaceAll("_", " "), typeof value === "number" ? number(value) : String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, name ? `${name}: ${key}` : key));
}

const card = (title, ...content) => make("div.card", make("h3", title), content);

function runCards(run) {
  const {seconds = run.seconds, messages, ...rest} = run.summary ?? {};
  const stages = Object.entries(seconds ?? {}).filter(([stage]) => stage !== "total");
  const total = stages.reduce((sum, [, spent]) => sum + spent, 0);
  const damaged = run.frames.filter(({time}) => time == null).map(({name}) => name);
  const said = Object.entries(messages ?? {}).filter(([, words]) => words.length > 0);
  return make("div.cards",
    damaged.length > 0 && card("Damaged files", make("p.failure", damaged.join(", "))),
    total > 0 && card("Where time goes", table(null, stages.map(([stage, spent]) =>
      [stage, make("progress", {value: spent, max: total, "aria-label": stage}), duration(spent, 3)]))),
    said.length > 0 && card("What the run said", said.map(([topic, words]) =>
      make(topic.startsWith("warn") ? "p.warning" : "p", make("strong", `${topic}: `), [words].flat().join(" ")))),
    run.summary && make("details.card", make("summary", "All figures of the summary"), table(null, leaves(rest))));
}

function onsetChart(title, {x, y}, end) {
  const line = {name: "", x: [Math.min(x[0], 0), ...x, Math.max(x.at(-1), end)], y: [0, ...y, y.at(-1)], steps: true,
                ...lineStyle(0)};
  return chart({title, lines: [line], across: timeAxis([line]), size: "small"});
}

function doubtCard(name, {tracers, of, limit, worst, onsets}, marked, end) {
  const {title, unit, onset, sign} = DOUBTS[name];
  return make("div.card", {"data-doubtful": tracers > 0},
    make("h3", title, tracers > 0 && make("label", make("input", {
      type: "radio", name: "mark", value: name, checked: name === marked, onchange: () => address.set({mark: name})}),
      "mark on the map")),
    make("p",
         `${tracers ? tracers.toLocaleString("en") : "None"} of ${of.toLocaleString("en")} tracers ${sign(limit)}.`),
    worst.length > 0 && make("p.note", "Worst: ", worst.map(({tag, value}) =>
      make("button.tag", {onclick: () => address.set({tag, of: ""})}, `${tag} (${number(value, 2)}${unit})`))),
    onsets?.x.length > 0 && onsetChart(onset, onsets, end));
}

export function healthView(page) {
  let run, frame;
  const doubts = outlet(async ask => {
    const end = frame?.time, found = frame ? await ask("health", naming([run, frame])) : {};
    return () => {
      const marked = [address.get("mark"), ...Object.keys(found)].find(name => found[name]?.tracers > 0);
      map.mark(marked);
      return Object.entries(found).map(([name, each]) => doubtCard(name, each, marked, end));
    };
  });
  const map = mapView(page, {beside: doubts.node, usual: "temperature", onframe(shown) {
    doubts.refresh(run.id, frame = shown, address.get("mark"));
  }});
  const integrals = outlet(async ask => {
    const {curves} = await ask("curves", {...sources([run]), curve: ["mass", "E_total"], show: "change"});
    const all = Object.entries(curves), across = all.length > 0 && timeAxis(Object.values(curves));
    if (all.length === 0)
      return run.kind !== "result" && note("This run has no integrals. Its results show the health of its tracers.");
    return [make("h3", "Drift of FLASH's integrals"), make("div.gallery.charts", all.map(([name, curve]) =>
      chart({title: `${name}, relative change`, lines: [{name: "", ...curve, ...lineStyle(0)}], across})))];
  });
  const cards = outlet(async () => runCards(run));
  return {node: make("div", map.node, integrals.node, cards.node), update([shown]) {
    run = shown;
    map.node.hidden = run.kind !== "result";
    if (!map.node.hidden) map.update([run]);
    for (const each of [integrals, cards]) each.refresh(run.id, run.stamp, run.step, run.state);
  }};
}
