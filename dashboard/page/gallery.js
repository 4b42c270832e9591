// The maps of one or several runs, on one region and one colour scale. Those with one axis share a
// chart. A panel is {run, frame, caption}, with a `map` or else an `error`.
import {address} from "./address.js";
import {chart, chartHelp, legend, lineStyle} from "./chart.js";
import {failure, fill, make, note} from "./dom.js";
import {extent, withUnits} from "./numbers.js";
import {pixelsOf, planeFigure} from "./plane.js";

const SETTLE_MS = 150, PROFILE_DECADES = 12;
const MOVING_HELP = "Drag to move, and turn the wheel to zoom. Keys: + − 0 zoom, and arrows move.";
const PICKING_HELP = " Click for a tracer; Enter picks the middle.";

/** Many tracers lie along a line of sight, so a projection offers only those that are marked. */
export const canPick = map => Boolean(map) && (!map.projected || map.marks.length > 0);

const union = ranges => extent(ranges.flat());
const regionText = (region, {name, size}) =>
  region.flat().map(end => `${+(end / size).toPrecision(7)}${name}`).join();

function commonScale(maps) {
  const scales = maps.map(({scale}) => scale), model = scales.find(({diverging}) => diverging) ?? scales[0];
  return model && {...model, range: union(scales.map(({range}) => range))};
}

function lineOf({caption, map}, n) {
  const {values, grey} = pixelsOf(map), [low, high] = map.axes[0].ends;
  return {name: caption, ...lineStyle(n),
          x: Array.from(values, (_, p) => low + (high - low) * (p + 0.5) / values.length),
          y: Array.from(values, (value, p) => grey?.[p] ? null : value * map.factor)};
}

function lineChart(panels, scale, range, onpick) {
  const {title, label, units, axes, axis_unit: unit, length_unit: lengthUnit} = panels[0].map;
  const lines = panels.map(lineOf);
  const onzoom = ends => address.set({region: ends && regionText([ends], lengthUnit)}, "zoom");
  const node = chart({
    title: [title, withUnits(label, units)].filter(Boolean).join(" · "), lines, size: "large",
    range, decades: scale.logarithmic && PROFILE_DECADES,
    across: {name: axes[0].name, unit, ends: union(panels.map(({map}) => map.axes[0].ends))},
    onpick, onzoom: lengthUnit.name && onzoom});
  if (panels[0].caption) node.prepend(legend(lines));
  return node;
}

/** `onpick` is given a panel and a place in it. */
export function mapGallery(onpick) {
  const figures = [], grid = make("div.gallery"), below = make("div");
  let planes = [], tracerLine, region, moving;

  function look(wanted) {
    region = wanted;
    if (region) for (const figure of figures) figure.look(region);
  }

  /** The pixels at hand move at once, and new ones are fetched when the hand rests. */
  function move(wanted) {
    clearTimeout(moving);
    moving = null;
    if (!wanted) return address.set({region: ""});
    look(wanted);
    moving = setTimeout(() => {
      moving = null;
      if (grid.isConnected) address.set({region: gallery.regionText()}, "zoom");
    }, SETTLE_MS);
  }

  function showPlanes(askedRegion) {
    const maps = planes.flatMap(({map}) => map ?? []), offTheGas = askedRegion !== "" && maps.length === 0;
    const hover = place => figures.forEach(figure => figure.hover(place));
    figures.length = Math.min(figures.length, planes.length);
    planes.forEach((panel, p) => {
      figures[p] ??= planeFigure({move, hover, pick: place => onpick(planes[p], place)});
      figures[p].show(panel, gallery.scale, offTheGas);
    });
    fill(grid, figures.map(({node}) => node));
    const drawn = maps.length > 0 ? [0, 1].map(a => union(maps.map(({axes}) => axes[a].ends))) : null;
    const movedSince = moving || askedRegion !== address.get("region");
    look(movedSince ? region ?? drawn : drawn ?? region);
    requestAnimationFrame(() => look(region)); // the ticks follow the size that the figures then have
  }

  const gallery = {
    node: make("div", grid, below),
    scale: undefined,
    lengthUnit: undefined,
    regionText: () => region && planes.length > 0 ? regionText(region, gallery.lengthUnit) : "",

    /** `asked` has the options with which the maps were made. */
    show(panels, asked) {
      const drawn = panels.filter(({map}) => map), lines = drawn.filter(({map}) => map.axes.length === 1);
      gallery.scale = commonScale(drawn.map(({map}) => map));
      gallery.lengthUnit = drawn[0]?.map.length_unit ?? gallery.lengthUnit;
      planes = panels.filter(({map}) => map ? map.axes.length === 2 : lines.length === 0);
      showPlanes(asked.region ?? "");
      // The points of a 1D run's own line are tracers, and those of a profile are means.
      const pick = asked.profile ? null : x => onpick(lines[0], [x]);
      const node = lines.length > 0 && lineChart(lines, gallery.scale, asked.range && gallery.scale.range, pick);
      tracerLine = node && pick ? {node, marks: lines[0].map.marks} : null;
      fill(below, node && [node, chartHelp(), panels.map(({error}) => error && failure(error))],
           drawn.length > lines.length && note(MOVING_HELP, planes.some(({map}) => canPick(map)) && PICKING_HELP));
    },

    /** Show where a tracer of this run is. */
    point(run, places) {
      planes.forEach((panel, p) => figures[p].point(panel.run.id === run.id ? places : []));
      tracerLine?.node.setMarkers?.([...places, ...tracerLine.marks].map(([x]) => x));
    },
  };
  return gallery;
}
