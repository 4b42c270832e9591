// The Map view: one run's map, several side by side, or their differences.
import {address, bind, follow} from "./address.js";
import {chart, chartHelp, legend, lineStyle} from "./chart.js";
import {checkbox, choice, failure, fill, labelled, make, note, offer, outlet} from "./dom.js";
import {exportBar, fileStem, written} from "./exports.js";
import {datasetsOf, emptyView, naming, partnerFrame, timeSlider} from "./frames.js";
import {duration, extent, withUnits} from "./numbers.js";
import {optionControls} from "./options.js";
import {pixelsOf, planeFigure} from "./plane.js";
import {quantityPicker} from "./quantities.js";
import {ask} from "./server.js";
import {elementOf, tracerPanel} from "./tracer.js";

const SCREEN_PIXELS = 600, SETTLE_MS = 150, PROFILE_DECADES = 12;

const SIGHTS = [
  ["", "own plane"], ...[..."xyz"].map(axis => [`slice=${axis}`, `slice across ${axis}`]),
  ...[..."xyz"].map(axis => [`project=${axis}`, `seen along ${axis}`]),
  ...[30, 45, 60].map(angle => [`project=${angle}`, `seen from ${angle}°`]), ["profile=yes", "radial profile"]];

// What an option's old value took for granted.
const NEW_SCALE = {range: "", scale: ""}, NEW_SIGHT = {project: "", slice: "", profile: "", region: ""};
const OUTDATED = {project: {slice: "", region: ""}, slice: {project: "", profile: "", weight: ""},
                  profile: {slice: "", region: ""}, centre: {region: ""}};

const regionText = (region, {name, size}) => region.flat().map(end => `${+(end / size).toPrecision(7)}${name}`).join();
const kindOf = scale => scale.logarithmic ? "log" : "linear";
const union = all => extent(all.flat());

function sightSelect() {
  const select = choice(SIGHTS, () => {
    const sight = Object.fromEntries(new URLSearchParams(select.value));
    address.set({...NEW_SIGHT, ...sight, ...!sight.project && !sight.profile && {weight: ""}});
  });
  select.name = "sight";
  return follow(select, () => {
    const given = ["slice", "project", "profile"].filter(address.get).map(key => [key, address.get(key)]);
    const value = String(new URLSearchParams(given));
    offer(select, SIGHTS.some(([known]) => known === value) ? SIGHTS : [...SIGHTS, [value, given.flat().join(" ")]]);
    return value;
  });
}

function usualQuantity(datasets, usual) {
  const names = datasets.map(({name}) => name);
  return names.find(name => name === usual) ?? names.findLast(name => name.startsWith("di/")) ??
    names.find(name => name === "temperature") ?? usual;
}

/** A panel for each run, or for each ticked run minus the open one. A run that fails has an `error`. */
async function fetchPanels(ask, [open, ...others], frame, options, difference) {
  async function panelOf(run, more) {
    const panel = {run, caption: others.length > 0 ? run.id : ""};
    try {
      panel.frame = run === open ? frame : partnerFrame(open, run, frame.time, difference);
      const times = [...new Set([panel.frame, ...difference ? [frame] : []].map(({time}) => duration(time)))];
      if (others.length > 0) panel.caption = `${run.id}${difference ? ` − ${open.id}` : ""} · ${times.join(" − ")}`;
      panel.query = {...naming(...difference ? [[open, frame]] : [], [run, panel.frame]), ...options, ...more};
      panel.map = await ask("map", {pixels: SCREEN_PIXELS, ...panel.query});
    } catch (error) {
      panel.error = error.message;
    }
    return panel;
  }
  if (difference) return Promise.all(others.map(run => panelOf(run)));
  const first = await panelOf(open), {map} = first;
  const alike = map && {scale: kindOf(map.scale),
    ...options.slice && map.depth != null && {slice: `${options.slice.split("=")[0]}=${map.depth}cm`}};
  return [first, ...await Promise.all(others.map(run => panelOf(run, alike)))];
}

function commonScale(maps) {
  const scales = maps.map(({scale}) => scale);
  return scales.length > 0 && {...scales.find(({diverging}) => diverging) ?? scales[0],
                               range: union(scales.map(({range}) => range))};
}

function profileChart(panels, scale, onpick) {
  const [{map: {label, units, axes: [axis], axis_unit: unit, length_unit: lengthUnit}}] = panels;
  const lines = panels.map(({caption, map}, p) => {
    const {values, grey} = pixelsOf(map), [{ends: [low, high], pixels}] = map.axes;
    return {name: caption, ...lineStyle(p), x: Array.from(values, (_, i) => low + (high - low) * (i + 0.5) / pixels),
            y: Array.from(values, (value, i) => grey?.[i] ? null : value * map.factor)};
  });
  const node = chart({
    title: withUnits(label, units), lines, size: "large", decades: scale.logarithmic && PROFILE_DECADES, onpick,
    across: {name: axis.name, unit, ends: union(panels.map(({map}) => map.axes[0].ends))},
    onzoom: lengthUnit.name && (ends => address.set({region: ends && regionText([ends], lengthUnit)}, "zoom"))});
  if (panels[0].caption) node.prepend(legend(lines));
  return node;
}

/** Another view may put something `beside` the map, hear of each frame, and have tracers marked. */
export function mapView(page, {beside, onframe, usual = "di/Fe"} = {}) {
  let runs, frame, mark, panels = [], planes = [], line, drawing = 0, scale, lengthUnit, region, moving;
  const figures = [], gallery = make("div.gallery"), hint = make("p.note", {role: "status"});
  const {help, initial} = page.options.map.pixels;
  const pixels = {...page.options.map.pixels, initial: "", help: `${help} Usually ${SCREEN_PIXELS} here, and ${initial} in a file.`};
  const options = optionControls({...page.options.map, pixels: pixels}, {
    directory: page.directory, prominent: ["where", "scale", "range"], elsewhere: ["quantity"], also: name => OUTDATED[name]});
  const isDifference = () => runs.length > 1 && address.get("show") === "difference";

  function look(wanted) {
    region = wanted;
    for (const figure of region ? figures : []) figure.look(region);
  }
  /** The pixels at hand move at once, and new ones are fetched when the hand rests. */
  function move(wanted) {
    clearTimeout(moving);
    moving = null;
    if (!wanted) return address.set({region: ""});
    look(wanted);
    moving = setTimeout(() => {
      moving = null;
      if (gallery.isConnected) address.set({region: regionText(wanted, lengthUnit)}, "zoom");
    }, SETTLE_MS);
  }
  async function pick({run, frame: own, map}, [right, up]) {
    const marked = map?.marks.length > 0;
    hint.textContent = map?.projected && !marked ? "Many tracers lie along a line of sight. Pick one in a plane or a slice." : "";
    if (!map || hint.textContent) return;
    const {project, slice, centre} = options.given();
    await ask("tracer", {...naming([run, own]), project, slice, centre, right, up, depth: map.depth, mark: marked ? mark : null})
      .then(({tag}) => address.set({tag, of: run.id === runs[0].id ? "" : run.id}), error => hint.textContent = error.message);
  }

  function showPlanes(asked) {
    const maps = planes.flatMap(({map}) => map ?? []);
    figures.length = Math.min(figures.length, planes.length);
    planes.forEach((panel, p) => {
      figures[p] ??= planeFigure({move, pick: place => pick(planes[p], place),
                                  hover: place => figures.forEach(figure => figure.hover(place))});
      figures[p].show(panel, scale, Boolean(asked.region) && maps.length === 0);
    });
    fill(gallery, figures.map(({node}) => node));
    const current = !moving && (asked.region ?? "") === address.get("region") && maps.length > 0;
    const whole = maps.length > 0 ? [0, 1].map(a => union(maps.map(({axes}) => axes[a].ends))) : null;
    requestAnimationFrame(() => look(region)); // the ticks follow the size that the figures then have
    look(current ? whole : region ?? whole);
  }

  function exports({run, frame: own, query}) {
    const stem = fileStem(run.id, query.quantity, isDifference() ? "difference" : []);
    const whole = panels.length > 1 ? {...query, range: scale.range.join(), scale: kindOf(scale)} : query;
    return exportBar(stem, written("map", whole, ["png", "pdf", "fits", "csv"]), !isDifference() &&
      ["iontrace", "map", page.pathOf(run, own), ...options.words(whole), `--out=${stem}.png`]);
  }

  const pictures = outlet(async ask => {
    const shown = runs, shownFrame = frame, given = options.given(), difference = isDifference();
    if (!shownFrame) return () => {
      panels = [];
      showTracer();
      return emptyView(shown[0]);
    };
    const datasets = await datasetsOf(ask, shown[0]);
    const asked = {quantity: usualQuantity(datasets, usual), ...given, mark};
    const fetched = await fetchPanels(ask, shown, shownFrame, asked, difference);
    return () => {
      panels = fetched;
      drawing++;
      const drawn = panels.filter(({map}) => map), profiles = drawn.filter(({map}) => map.axes.length === 1);
      quantity.update(datasets, asked.quantity);
      scale = commonScale(drawn.map(({map}) => map));
      lengthUnit = drawn[0]?.map.length_unit ?? lengthUnit;
      planes = panels.filter(({map}) => map ? map.axes.length === 2 : profiles.length === 0);
      showPlanes(asked);
      // The points of a 1D run's own line are tracers, and those of a profile are means.
      line = profiles.length > 0 && profileChart(profiles, scale, asked.profile ? null : x => pick(profiles[0], [x]));
      showTracer();
      fill(extras, line && [line, chartHelp(), panels.flatMap(({error}) => error ? failure(error) : [])],
        drawn.length > profiles.length && note("Click for a tracer, drag to move, and turn the wheel to zoom. " +
                                               "Keys: + − 0 zoom, arrows move, Enter picks the middle."),
        drawn.length > 0 && exports(drawn[0]));
      return [gallery, hint, extras];
    };
  });
  const extras = make("div");

  const tracer = tracerPanel(page, (run, places) => {
    planes.forEach((panel, p) => figures[p].point(panel.run.id === run.id ? places : []));
    if (line && !address.get("profile")) line.setMarkers?.([...places, ...panels[0]?.map?.marks ?? []].map(([x]) => x));
  });
  function showTracer() {
    const run = runs.find(({id}) => id === address.get("of")) ?? runs[0];
    const panel = panels.find(each => each.run.id === run.id), {project, slice, centre} = options.given();
    tracer.update({run, frame: run === runs[0] ? frame : panel?.frame, sight: {project, slice, centre},
                   named: runs.length > 1, lengthUnit, drawing});
  }

  const slider = timeSlider(pictures.node);
  const quantity = quantityPicker(name => address.set({quantity: name, ...NEW_SCALE, ...elementOf(name) && {element: ""}}));
  const show = bind("show", choice([["", "side by side"], ["difference", "minus the open run"]]), {also: () => NEW_SCALE});
  const showing = labelled("Show", follow(show, () => address.get("show") === "difference" ? "difference" : ""));
  const holdColours = follow(checkbox(() => address.set(holdColours.checked && scale ? {
    range: scale.range.map(end => +end.toPrecision(6)).join(), scale: kindOf(scale)} : NEW_SCALE)),
    () => Boolean(address.get("range")));
  const holdAxes = follow(checkbox(() => address.set({region: holdAxes.checked && region && planes.length > 0
    ? regionText(region, lengthUnit) : ""})), () => Boolean(address.get("region")));
  holdColours.name = "hold";
  const zoomButton = (text, label, key) => make("button", {"aria-label": label, onclick: () =>
    pictures.node.querySelector("[role=application]")?.dispatchEvent(new KeyboardEvent("keydown", {key}))}, text);

  function update(shown) {
    runs = shown;
    showing.hidden = runs.length < 2;
    frame = slider.update(runs, isDifference());
    pictures.refresh(runs.map(run => [run.id, run.trouble, run.alive, run === runs[0] ? frame : run.stamp]),
                     options.given(), isDifference(), mark);
    if (pictures.node.ariaBusy !== "true") showTracer();
    onframe?.(runs[0], frame);
  }
  return {
    node: make("div",
      make("div.controls", quantity.node, labelled("View", sightSelect()), showing, options.prominent),
      options.more,
      make("div.controls", slider.node, labelled("Hold colours", holdColours), labelled("Hold axes", holdAxes),
           make("span.zoom", zoomButton("+", "Zoom in", "+"), zoomButton("−", "Zoom out", "-"),
                make("button", {onclick: () => move(null)}, "Whole")),
           labelled("Tracer", bind("tag", make("input", {size: 6, placeholder: "tag"}), {also: () => ({of: ""})}))),
      make("div.beside", pictures.node, make("aside", tracer.node, beside))),
    update,
    mark(name) {
      if (mark !== (mark = name)) update(runs);
    },
  };
}
