// One map on the screen: its pixels, axes and colour bar. A region is [[left, right], [bottom, top]]
// in cm, and a place is [right, up].
import {press} from "./chart.js";
import {fill, make} from "./dom.js";
import {measured, number, raised, ticks, withUnits} from "./numbers.js";
import {bytesOf} from "./server.js";

const LEAST_DRAG_PX = 4, WHEEL_PER_DOUBLING = 300, GREY = 0xffb4b4b4, BAR_PIXELS = 256;

const unpacked = new WeakMap();

/** A map's values, lowest row first, and which of its pixels are grey. */
export function pixelsOf(map) {
  if (!unpacked.has(map))
    unpacked.set(map, {values: new Float32Array(bytesOf(map.values).buffer), grey: map.grey && bytesOf(map.grey)});
  return unpacked.get(map);
}

const coordinate = (scale, value) => scale.logarithmic ? Math.log10(value) : value;

/** From a value to a pixel of a canvas. Each side of a diverging scale has its own slope. */
function colouring(scale) {
  const colours = new Uint32Array(bytesOf(scale.colours).buffer)
    .map(rgb => 0xff000000 | (rgb & 0xff) << 16 | rgb & 0xff00 | rgb >> 16);
  const [low, high] = scale.range, start = coordinate(scale, low), span = coordinate(scale, high) - start;
  return value => {
    const held = Math.min(Math.max(value, low), high);
    const place = !scale.diverging ? (coordinate(scale, held) - start) / span
                                   : 0.5 + (held && 0.5 * held / (held < 0 ? -low : high));
    return colours[Math.round(place * (colours.length - 1))];
  };
}

/** `colourAt` is given a pixel's place, counted from the lowest row. */
function paint(canvas, columns, rows, colourAt) {
  const image = new ImageData(columns, rows), pixels = new Uint32Array(image.data.buffer);
  for (let row = 0, p = 0; row < rows; row++)
    for (let column = 0; column < columns; column++) pixels[(rows - 1 - row) * columns + column] = colourAt(p++);
  Object.assign(canvas, {width: columns, height: rows}).getContext("2d").putImageData(image, 0, 0);
}

const percent = share => `${100 * share}%`;
const shareOf = ([low, high], value) => (value - low) / (high - low);
const scaled = (region, factor, about) =>
  region.map((ends, a) => ends.map(end => about[a] + (end - about[a]) * factor));
const shifted = (region, shares) =>
  region.map(([low, high], a) => [low, high].map(end => end + (high - low) * shares[a]));
const middleOf = region => region.map(([low, high]) => (low + high) / 2);

function tickLabels(node, ends, count, logarithmic) {
  fill(node, ticks(...ends, count, logarithmic).map(({v, label}) =>
    make("span", {style: {"--at": percent(shareOf(ends, v))}}, label)));
}

/** The handlers are `move`, with a region or null for the whole; `hover`, with a place or null; and
 *  `pick`, with a place. The figure changes only when it is told to. */
export function planeFigure(handlers) {
  let map, axes, unit, region, drag;
  const caption = make("figcaption"), message = make("p.failure", {role: "alert"}), key = make("p.note");
  const readout = make("p.value"), rings = make("div"), marks = make("canvas.marks");
  const picture = make("canvas.picture"), bar = make("canvas.bar");
  const [acrossTicks, upTicks, barTicks] = ["across", "up", "scale"].map(side => make(`div.ticks.${side}`));
  const [acrossName, upName, barName] = ["across", "up", "scale"].map(side => make(`span.name.${side}`));

  function placeOf(event) {
    const {left, bottom, width, height} = area.getBoundingClientRect();
    return [(event.clientX - left) / width, (bottom - event.clientY) / height]
      .map((share, a) => region[a][0] + share * (region[a][1] - region[a][0]));
  }
  const zoom = factor => () => handlers.move(scaled(region, factor, middleOf(region)));
  const step = (...shares) => () => handlers.move(shifted(region, shares));
  const keys = {"+": zoom(0.5), "=": zoom(0.5), "-": zoom(2), "0": () => handlers.move(null),
                ArrowLeft: step(-0.25, 0), ArrowRight: step(0.25, 0), ArrowDown: step(0, -0.25), ArrowUp: step(0, 0.25),
                Enter: () => handlers.pick(middleOf(region))};

  const area = make("div.plane", {
    tabindex: 0, role: "application", onkeydown: event => press(keys, event),
    onwheel(event) {
      event.preventDefault();
      const turned = event.deltaY * (event.deltaMode ? 30 : 1); // some browsers count lines
      handlers.move(scaled(region, 2 ** (turned / WHEEL_PER_DOUBLING), placeOf(event)));
    },
    onpointerdown(event) {
      if (event.button !== 0) return;
      drag = {x: event.clientX, y: event.clientY, region};
      area.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      const [right, up] = drag ? [event.clientX - drag.x, drag.y - event.clientY] : [0, 0];
      if (drag) drag.moved ||= Math.hypot(right, up) >= LEAST_DRAG_PX;
      if (drag?.moved) handlers.move(shifted(drag.region, [-right / area.clientWidth, -up / area.clientHeight]));
      handlers.hover(placeOf(event));
    },
    onpointerup: event => drag && !drag.moved && handlers.pick(placeOf(event)),
    onlostpointercapture: () => drag = null,
    onpointerleave: () => handlers.hover(null),
  }, picture, marks, rings);
  const frame = make("div.frame", upName, upTicks, area, bar, barTicks, barName, acrossTicks, acrossName);
  const node = make("figure.map", caption, message, frame, readout, key);

  function draw(scale) {
    const {values, grey} = pixelsOf(map), colourOf = colouring(scale);
    paint(picture, map.axes[0].pixels, map.axes[1].pixels, p =>
      grey?.[p] ? GREY : Number.isNaN(values[p]) ? 0 : colourOf(values[p] * map.factor));
    const ends = scale.range.map(end => coordinate(scale, end));
    const valueAt = share => (at => scale.logarithmic ? 10 ** at : at)(ends[0] + share * (ends[1] - ends[0]));
    paint(bar, 1, BAR_PIXELS, p => colourOf(valueAt((p + 0.5) / BAR_PIXELS)));
    tickLabels(barTicks, ends, 6, scale.logarithmic);
    barName.textContent = area.ariaLabel = withUnits(map.label, map.units);
    [acrossName.textContent, upName.textContent] = axes.map(({name}) => `${name} (${unit.name})`);
    const [lowMeaning, highMeaning] = scale.meanings;
    key.textContent = raised([
      map.depth != null && `Slice at ${map.normal} = ${measured(map.depth, map.length_unit, 3)}`,
      highMeaning && `Red: ${highMeaning}. Blue: ${lowMeaning}`, grey?.includes(1) && `Grey: ${map.grey_meaning}`,
      map.weight && `Weighted by ${map.weight}`,
      map.holds && `It ${map.holds}`].filter(Boolean).map(text => `${text}.`).join(" "));
  }

  function drawMarks() {
    const places = map?.marks ?? [], context = marks.getContext("2d");
    [marks.width, marks.height] = places.length > 0 ? [2 * area.clientWidth, 2 * area.clientHeight] : [0, 0];
    marks.dataset.count = places.length;
    context.fillStyle = getComputedStyle(marks).color;
    for (const [right, up] of places) {
      const [x, y] = [shareOf(region[0], right) * marks.width, (1 - shareOf(region[1], up)) * marks.height];
      context.fillRect(x - 4, y - 4, 8, 8);
      context.strokeRect(x - 4, y - 4, 8, 8);
    }
  }

  function valueAt(place) {
    const [column, row] = map.axes.map(({ends, pixels}, a) => Math.floor(shareOf(ends, place[a]) * pixels));
    if (column < 0 || row < 0 || column >= map.axes[0].pixels || row >= map.axes[1].pixels) return "no tracers";
    const {values, grey} = pixelsOf(map), p = row * map.axes[0].pixels + column;
    if (Number.isNaN(values[p])) return grey?.[p] ? map.grey_meaning : "no tracers";
    return raised(`${number(values[p] * map.factor)} ${map.units === "1" ? "" : map.units}`);
  }

  return {
    node,
    /** A panel has a `caption`, and a `map` or an `error`. With `keepAxes`, an error leaves an empty
     *  plane, in which one can move back. */
    show(panel, scale, keepAxes) {
      map = panel.map;
      caption.textContent = [map?.title, panel.caption].filter(Boolean).join(" · ");
      message.textContent = panel.error ?? "";
      if (map) ({axes, axis_unit: unit} = map);
      else if (!keepAxes) axes = null;
      frame.hidden = readout.hidden = !axes;
      picture.hidden = key.hidden = !map;
      if (map) draw(scale);
    },
    /** Show this region, with the pixels that are there. */
    look(wanted) {
      if (!axes) return;
      region = wanted;
      node.style.setProperty("--aspect", (region[0][1] - region[0][0]) / (region[1][1] - region[1][0]));
      const [[left, right], [bottom, top]] = axes.map(({ends}, a) => ends.map(end => shareOf(region[a], end)));
      Object.assign(picture.style, {left: percent(left), width: percent(right - left),
                                    bottom: percent(bottom), height: percent(top - bottom)});
      const [across, up] = region.map(ends => ends.map(end => end / unit.size));
      tickLabels(acrossTicks, across, Math.max(area.clientWidth / 80, 4));
      tickLabels(upTicks, up, Math.max(area.clientHeight / 70, 4));
      for (const ring of rings.children) ring.place();
      drawMarks();
    },
    hover(place) {
      fill(readout, place && map && [
        place.map((at, a) => `${axes[a].name} = ${measured(at, unit)}`).join(", "), ": ",
        make("strong", valueAt(place))]);
    },
    point(places) {
      fill(rings, places.map(([right, up]) => {
        const ring = make("div.ring");
        ring.place = () => region && Object.assign(ring.style, {
          left: percent(shareOf(region[0], right)), bottom: percent(shareOf(region[1], up))});
        ring.place();
        return ring;
      }));
    },
  };
}
