// Keeps the list of runs fresh, and shows the view that the address names.
import {address, updateControls} from "./address.js";
import {curvesView} from "./curves.js";
import {failure, fill, make} from "./dom.js";
import {healthView} from "./health.js";
import {ionsView} from "./ions.js";
import {mapView} from "./map.js";
import {badge, runTree, standing} from "./runs.js";
import {ask, connection, watchServer} from "./server.js";
import {settingsView} from "./settings.js";
import {spectrumView} from "./spectrum.js";
import {steeringView} from "./steering.js";
import {sweepView} from "./sweep.js";

const POLL_MS = 2000, SLOWEST_POLL_MS = 15000;

// Each takes `page`, and gives {node, update(runs)}. That is called whenever the address or the list
// of runs may have changed, with the open run first. A ticked run that cannot be read has `trouble`.
const VIEWS = {Map: mapView, Curves: curvesView, Ions: ionsView, Spectrum: spectrumView, Sweep: sweepView,
               Health: healthView, Settings: settingsView, Steer: steeringView};
const USUAL_VIEWS = {FLASH: "Curves", simulation: "Steer"};

const element = id => document.getElementById(id);
const known = new Map(), details = new Map();
let current = {}, turns = 0, listingTrouble = "";

/** An entry of the list, with the run's settings, frames and summary. */
async function detailsOf(id) {
  const entry = known.get(id);
  if (!entry || entry.state === "deleted") throw new Error(`${id} was deleted.`);
  const version = String([entry.stamp, entry.state, entry.provisional, connection.recoveries]);
  if (details.get(id)?.version !== version) details.set(id, {version, asked: ask("run", {run: id})});
  const full = await details.get(id).asked.catch(error => {
    details.delete(id);
    throw error;
  });
  return {...full, ...entry, frames: full.frames, host: entry.relation === "listens to" ? entry.parent : null};
}

const page = {
  options: null, // of maps and spectra, as the program declares them
  directory: "",
  detailsOf,
  pathOf: (run, frame) => [page.directory, run.id, frame?.name].filter(part => part && part !== ".").join("/"),
  /** The results that share a result's input, or that come from a simulation. */
  familyOf(run) {
    const isSibling = each => run.inputs ? each.inputs === run.inputs : each.parent === run.parent;
    const isChild = each => each.source === run.id || each.parent === run.id;
    return [...known.values()].filter(each => each.kind === "result" && each.state !== "deleted")
      .filter(run.kind === "result" ? isSibling : isChild);
  },
};

function place() {
  const run = address.get("run"), view = address.get("view");
  return {run, others: address.all("with").filter(id => id !== run),
          view: Object.hasOwn(VIEWS, view) ? view : USUAL_VIEWS[known.get(run)?.kind] ?? "Map"};
}

const tick = (id, wanted) =>
  address.set({with: [...place().others.filter(other => other !== id), ...wanted ? [id] : []]});

const showTree = runTree(element("tree"), {
  link: run => address.with({run: run.id, ...run.kind !== known.get(place().run)?.kind && {view: ""}}), tick});

const tabs = Object.keys(VIEWS).map((view, v, views) => make("a", {role: "tab", onkeydown(event) {
  const step = {ArrowRight: 1, ArrowLeft: -1}[event.key];
  if (!step || event.altKey) return;
  const next = tabs.at((v + step) % views.length);
  next.focus();
  next.click();
}}, view));
element("tabs").append(...tabs);

function showHeading({run: id, others, view}) {
  const run = known.get(id) ?? {state: "deleted"};
  document.title = `${id} · iontrace`;
  fill(element("name"), id, badge(run));
  const origin = run.parent && `${run.relation} ${run.parent}`;
  element("standing").textContent = [standing(run), origin].filter(Boolean).join(" · ");
  element("message").textContent = run.message ?? "";
  const compared = element("compared");
  if (compared.shown !== (compared.shown = JSON.stringify(others)))
    fill(compared, others.length > 0 && "Compared with ", others.map(other =>
      make("button.tag", {"aria-label": `Stop comparing with ${other}`, onclick: () => tick(other, false)},
           `${other} ×`)));
  for (const tab of tabs) {
    tab.href = address.with({view: tab.textContent});
    tab.ariaSelected = tab.textContent === view;
    tab.tabIndex = tab.textContent === view ? 0 : -1;
  }
}

async function showView({run, others, view}) {
  const turn = ++turns, area = element("view");
  area.ariaBusy = "true";
  const runs = await Promise.all([run, ...others].map(id =>
    detailsOf(id).catch(error =>
      ({id, state: known.get(id)?.state ?? "deleted", frames: [], trouble: error.message}))));
  if (turn !== turns) return;
  area.ariaBusy = "false";
  const name = JSON.stringify([run, view, runs[0].trouble]);
  if (name !== current.name)
    current = {name, ...runs[0].trouble ? {node: failure(runs[0].trouble)} : VIEWS[view](page)};
  fill(area, current.node);
  current.update?.(runs);
  updateControls();
}

function show() {
  if (!page.directory) return;
  const shown = place();
  showTree([...known.values()], shown, element("filter").value);
  document.querySelector("main").hidden = !shown.run;
  if (!shown.run) return;
  showHeading(shown);
  showView(shown);
}

async function list() {
  const [{runs, whole, ...answer}, options] = await Promise.all([ask("runs"), page.options ?? ask("options")]);
  page.options = options;
  for (const [id, {kind, parent, relation}] of known) known.set(id, {id, kind, parent, relation, state: "deleted"});
  for (const run of runs) known.set(run.id, run);
  element("directory").textContent = page.directory = answer.directory;
  element("hint").textContent = !whole ? "The directory has too many folders to list them all." :
    runs.length ? "Tick runs to compare them with the open one." : "No runs yet. They appear here as they start.";
  const opening = runs.find(run => run.frames) ?? runs[0];
  if (!address.get("run") && opening) history.replaceState(null, "", address.with({run: opening.id}));
  show();
}

// A slow file system is asked less often, but a server that has come back is asked at once.
let wake = () => {};
async function poll() {
  for (;;) {
    const start = performance.now(), {recoveries} = connection;
    if (!document.hidden || !page.directory) listingTrouble = await list().catch(error => error.message) ?? "";
    const rest = Math.min(Math.max(POLL_MS, 5 * (performance.now() - start)), SLOWEST_POLL_MS);
    if (recoveries === connection.recoveries) await new Promise(resolve => setTimeout(wake = resolve, rest));
  }
}

addEventListener("hashchange", show);
document.addEventListener("visibilitychange", () => wake());
element("filter").addEventListener("input", show);
element("skip").addEventListener("click", () => element("name").focus());
poll();
watchServer((trouble, recovered) => {
  if (recovered) wake();
  const text = trouble || (recovered ? "" : listingTrouble);
  element("trouble").textContent = text && page.directory ? `${text} What is shown may be out of date.` : text;
});
