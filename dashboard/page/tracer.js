// The panel of the tracer that was picked: its state in the frame, and its history.
import {address} from "./address.js";
import {chart, legend, lineStyle} from "./chart.js";
import {choice, fill, labelled, make, note, outlet, table, warning} from "./dom.js";
import {exportBar, fileStem, written} from "./exports.js";
import {datasetsOf, elementsIn, naming, soundFrames} from "./frames.js";
import {duration, extent, measured, number, raised, timeUnit} from "./numbers.js";

const LEAST_SHARE = 0.01, KM_PER_S = {name: "km/s", size: 1e5}, CM = {name: "cm", size: 1};

export const elementOf = quantity => quantity.match(/\/([A-Z][a-z]?)(?:[/:]|$)/)?.[1];

/** The one that was chosen, or else that of the mapped quantity, or else iron, if the run has it. */
export const chosenElement = elements =>
  [address.get("element"), elementOf(address.get("quantity")), "Fe"].find(each => elements.includes(each)) ??
    elements.at(-1);

export function elementSelect(elements, element) {
  const select = Object.assign(choice(elements, () => address.set({element: select.value})),
                               {name: "element", value: element});
  return labelled("Element", select);
}

function ionization(state, element) {
  const own = group => state.find(({name}) => name === `${group}/${element}`)?.values;
  if (own("mass_fractions")?.[0] === 0) return warning(`This tracer holds no ${element}.`);
  const [charge] = own("mean_charge") ?? [], [departure] = own("di") ?? [];
  const verdict = Math.abs(departure) < 0.005 ? "in equilibrium"
    : `${departure > 0 ? "over" : "under"}-ionized by ${number(Math.abs(departure), 3)}`;
  return [make("p.lead", `${element} has a mean charge of `, make("strong", number(charge)),
               departure != null && `, ${verdict}`, "."),
    make("div.ions", own("ions").map((share, q) => share >= LEAST_SHARE &&
      make("div", {style: {"--share": share / Math.max(...own("ions"))}}, make("span", `${Math.round(100 * share)}%`),
           make("div"), make("span", `${q}+`))))];
}

/** The element's rows come first, then the gas's, and last those of other reducers. */
function stateTable({state, geometry}, element, lengthUnit = CM) {
  function shown({name, values, units}) {
    // The coordinates of curved geometries may be angles.
    const isLength = a => a === 0 || geometry === "cartesian" || (geometry === "cylindrical" && a === 1);
    if (name === "position")
      return values.map((value, a) => isLength(a) ? measured(value, lengthUnit) : number(value)).join(", ");
    if (name === "velocity") return values.map(value => measured(value, KM_PER_S)).join(", ");
    if (units === "s") return values.map(value => value == null ? "–" : duration(value)).join(", ");
    return raised(`${values.map(value => number(value)).join(", ")} ${units === "1" ? "" : units}`);
  }
  const rank = ({name}) => elementOf(name) ? 0 : /^(electron|ion)/.test(name) ? 1 : name.includes("/") ? 3 : 2;
  const rows = state.filter(({name, values}) => name !== "tag" && !name.startsWith("ions/") &&
                            values.some(value => value != null) && (elementOf(name) ?? element) === element);
  return table(null, rows.sort((a, b) => rank(a) - rank(b)).map(row => [row.name, shown(row)]));
}

function historyCharts(datasets, element, markers) {
  const [x] = datasets.time, across = {name: "time", unit: timeUnit(Math.max(...extent(x).map(Math.abs)))};
  const line = (name, y, n, more) => ({name, x, y, ...lineStyle(n), ...more});
  const [charge] = datasets[`mean_charge/${element}`], [departure] = datasets[`di/${element}`];
  const temperatures = [["electrons", "electron_temperature"], ["ions", "ion_temperature"], ["input", "temperature"]]
    .flatMap(([name, key], n) => datasets[key] ? line(name, datasets[key][0], n, {dashed: key === "temperature"}) : []);
  const ions = datasets[`ions/${element}`].flatMap((y, q) =>
    extent(y)[1] >= LEAST_SHARE ? line(`${q}+`, y, q) : []);
  return [
    [`Mean charge of ${element}`, [line("solved", charge, 0),
                                   line("in equilibrium", charge.map((q, s) => q - departure[s]), 1, {dashed: true})]],
    [`Ion fractions of ${element}`, ions], ["Temperature (K)", temperatures, 12],
    ["Electron density (cm⁻³)", [line("", datasets.electron_density[0], 0)], 12],
  ].map(([title, lines, decades]) =>
    [chart({title, lines, across, decades, markers, size: "small"}), lines.length > 1 && legend(lines)]);
}

/** `point` is given the tracer's run and its places in the map. */
export function tracerPanel(page, point) {
  let subject;
  const figures = make("div");

  const state = outlet(async ask => {
    const {run, frame, sight, tag, named, lengthUnit} = subject;
    const answer = tag && frame &&
      await ask("tracer", {...naming([run, frame]), ...sight, tag}).catch(error => ({error}));
    return () => {
      point(run, answer?.places ?? []);
      const elements = elementsIn(answer?.state ?? []), element = chosenElement(elements);
      fill(figures, answer?.state && stateTable(answer, element, lengthUnit));
      if (!answer) return [];
      const left = answer.state?.find(({name}) => name === "time")?.values[0];
      return [
        make("div.heading", make("h3", `Tracer ${tag}`, named && ` of ${run.id}`),
             element && elementSelect(elements, element),
             make("button", {"aria-label": "Close the tracer", onclick: () => address.set({tag: "", of: ""})}, "×")),
        answer.error ? warning(answer.error.message) : [
          answer.left && warning("This tracer has left the domain. Its state is the last that is known",
                                 left != null && `, at ${duration(left)}`, "."),
          element && ionization(answer.state, element)]];
    };
  });

  const history = outlet(async ask => {
    const {run, frame, tag} = subject;
    if (!tag || !frame) return [];
    if (!run.final) return note("A tracer's history can be drawn once the run has finished.");
    const element = chosenElement(elementsIn(await datasetsOf(ask, run)));
    if (!element) return note("This run has solved no ions.");
    const query = {...naming([run, run.frames.at(-1)]), tag, element}, stem = fileStem(run.id, "tracer", tag);
    const answer = await ask("track", query).catch(error => ({error}));
    if (answer.error) return warning(`No history: ${answer.error.message}.`);
    return [answer.warning && warning(answer.warning),
      historyCharts(answer.datasets, element, soundFrames(run).length > 1 ? [frame.time] : []),
      exportBar(stem, written("track", query, ["png", "csv"]), ["iontrace", "track", ...answer.inputs,
        `--config=${page.pathOf(run)}/config.ini`, `--tags=${tag}`, `--plot=${element}`, `--out=${stem}.png`])];
  });

  const node = make("div.tracer", {hidden: ""}, state.node, history.node, figures);
  return {node, update(given) {
    const {run, frame, ...rest} = given, tag = address.get("tag");
    if (tag !== subject?.tag || run.id !== subject.run.id) fill(history.node); // never beneath another tracer
    subject = {...given, tag};
    node.hidden = !tag;
    const inputs = [run.id, frame, tag, address.get("element"), elementOf(address.get("quantity"))];
    state.refresh(inputs, rest);
    history.refresh(inputs, run.final && run.stamp);
  }};
}
