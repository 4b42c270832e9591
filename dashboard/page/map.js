// The Map view: one run's map, several side by side, or their differences.
import {address} from "./address.js";
import {make, outlet} from "./dom.js";
import {exportBar, fileStem, written} from "./exports.js";
import {datasetsOf, emptyView, naming, partnerFrame, timeSlider, versionsOf} from "./frames.js";
import {canPick, mapGallery} from "./gallery.js";
import {mapControls, scaleOptions, SCREEN_PIXELS} from "./map_controls.js";
import {duration} from "./numbers.js";
import {ask} from "./server.js";
import {tracerPanel} from "./tracer.js";

const CANNOT_PICK = "Many tracers lie along a line of sight. Pick one in a plane or a slice.";

/** The options on which a tracer's place in the map depends. */
const sightOf = ({project, slice, centre}) => ({project, slice, centre});

function usualQuantity(datasets, usual) {
  const names = datasets.map(({name}) => name);
  return names.find(name => name === usual) ?? names.findLast(name => name.startsWith("di/")) ??
    names.find(name => name === "temperature") ?? usual;
}

/** A panel for each run, or for each ticked run minus the open one. */
async function fetchPanels(ask, [open, ...others], frame, options, difference) {
  async function panelOf(run, more) {
    const panel = {run, caption: others.length > 0 ? run.id : ""};
    try {
      panel.frame = run === open ? frame : partnerFrame(open, run, frame.time, difference);
      const pairs = difference ? [[run, panel.frame], [open, frame]] : [[run, panel.frame]];
      const times = new Set(pairs.map(([, {time}]) => duration(time)));
      if (others.length > 0) panel.caption = `${pairs.map(([{id}]) => id).join(" − ")} · ${[...times].join(" − ")}`;
      panel.query = {...naming(...pairs.reverse()), ...options, ...more};
      panel.map = await ask("map", {pixels: SCREEN_PIXELS, ...panel.query});
    } catch (error) {
      panel.error = error.message;
    }
    return panel;
  }
  if (difference) return Promise.all(others.map(run => panelOf(run)));
  // The others get the open run's kind of scale, and are cut where it is.
  const first = await panelOf(open), alike = {};
  if (first.map) alike.scale = scaleOptions(first.map.scale).scale;
  if (first.map?.depth != null && options.slice) alike.slice = `${options.slice.split("=")[0]}=${first.map.depth}cm`;
  return [first, ...await Promise.all(others.map(run => panelOf(run, alike)))];
}

/** Another view may put something `beside` the map, hear of each frame, and have tracers marked. */
export function mapView(page, {beside, onframe, usual = "di/Fe"} = {}) {
  let runs, frame, mark, panels = [], drawings = 0;
  const hint = make("p.note", {role: "status"});
  const isDifference = () => runs.length > 1 && address.get("show") === "difference";

  async function pick({run, frame: own, map}, [right, up]) {
    const marked = map?.marks.length > 0;
    hint.textContent = map && !canPick(map) ? CANNOT_PICK : "";
    if (!map || hint.textContent) return;
    const place = {...sightOf(options.given()), right, up, depth: map.depth, mark: marked ? mark : null};
    await ask("tracer", {...naming([run, own]), ...place}).then(
      ({tag}) => address.set({tag, of: run.id === runs[0].id ? "" : run.id}),
      error => hint.textContent = error.message);
  }

  function showTracer() {
    const run = runs.find(({id}) => id === address.get("of")) ?? runs[0];
    tracer.update({run, frame: run === runs[0] ? frame : panels.find(each => each.run.id === run.id)?.frame,
                   sight: sightOf(options.given()), named: runs.length > 1, lengthUnit: gallery.lengthUnit, drawings});
  }

  function exports({run, frame: own, query}, difference) {
    const stem = fileStem(run.id, query.quantity, difference ? "difference" : []);
    const asShown = panels.length > 1 ? {...query, ...scaleOptions(gallery.scale)} : query;
    const command = ["iontrace", "map", page.pathOf(run, own), ...options.words(asShown), `--out=${stem}.png`];
    return exportBar(stem, written("map", asShown, ["png", "pdf", "fits", "csv"]), !difference && command);
  }

  const pictures = outlet(async ask => {
    const shown = runs, shownFrame = frame, given = options.given(), difference = isDifference();
    const datasets = shownFrame ? await datasetsOf(ask, shown[0]) : [];
    const asked = {quantity: usualQuantity(datasets, usual), ...given, mark};
    const fetched = shownFrame ? await fetchPanels(ask, shown, shownFrame, asked, difference) : [];
    return () => {
      const first = (panels = fetched).find(({map}) => map);
      drawings++;
      quantity.update(datasets, asked.quantity);
      gallery.show(panels, asked);
      showTracer();
      return shownFrame ? [gallery.node, hint, first && exports(first, difference)] : emptyView(shown[0]);
    };
  });
  const gallery = mapGallery(pick), slider = timeSlider(pictures.node), tracer = tracerPanel(page, gallery.point);
  const {node: controls, options, quantity, comparison} = mapControls(page, gallery, slider);

  function update(shown) {
    runs = shown;
    comparison.hidden = runs.length < 2;
    frame = slider.update(runs, isDifference());
    pictures.refresh(versionsOf(runs, frame), options.given(), isDifference(), mark);
    if (pictures.node.ariaBusy !== "true") showTracer();
    onframe?.(frame);
  }
  return {
    node: make("div", controls, make("div.beside", pictures.node, make("aside", tracer.node, beside))),
    update,
    mark(name) {
      if (mark !== (mark = name)) update(runs);
    },
  };
}
