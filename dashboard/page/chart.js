// Line charts, drawn by dygraphs. It gets numbers only: titles and legends are text of our own.
import {fill, make, note} from "./dom.js";
import {extent, measured, number, ticks, withUnits} from "./numbers.js";

// Colours that most people tell apart (Okabe and Ito 2008), and two more.
const COLOURS = ["#0b7fc4", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c", "#8f6be0"];
const MOST_MARKED = 120, MOST_READ = 8, SETTLE_MS = 250;
const GRID = "rgba(128, 128, 128, 0.25)", AXIS = "rgb(128, 128, 128)";

Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

/** For the nth line. After the colours have run out they return, with dashes. */
export const lineStyle = n => ({colour: COLOURS[n % COLOURS.length], dashed: Math.floor(n / COLOURS.length) % 2 > 0});

function nearestPoint(xs, x) {
  let low = 0, high = xs.length - 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (xs[middle] <= x) low = middle;
    else high = middle;
  }
  return x - xs[low] <= xs[high] - x ? low : high;
}

customElements.define("line-chart", class extends HTMLElement {
  connectedCallback() {
    this.graph = new Dygraph(this, this.rows, this.options(getComputedStyle(this).color));
  }
  disconnectedCallback() {
    this.graph.destroy();
  }
});

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const plot of document.querySelectorAll("line-chart")) plot.replaceWith(plot); // in the new ink
});

/** One row for each x of any line. A line that has no point there has null, and NaN for a gap. */
function rowsOf(lines, across, up) {
  const rows = new Map();
  lines.forEach(({x, y}, l) => x.forEach((value, p) => {
    const at = across(value);
    if (!Number.isFinite(at)) return;
    if (!rows.has(at)) rows.set(at, [at, ...lines.map(() => null)]);
    rows.get(at)[l + 1] = y[p] != null && Number.isFinite(up(y[p])) ? up(y[p]) : NaN;
  }));
  return [...rows.values()].sort((a, b) => a[0] - b[0]);
}

function keysFor([low, high], zoom) {
  const move = (factor, shift) => () =>
    zoom([-1, 1].map(side => (low + high) / 2 + (high - low) * (shift + side * factor / 2)));
  return {"+": move(0.5, 0), "=": move(0.5, 0), "-": move(2, 0), "0": () => zoom(null),
          ArrowLeft: move(1, -0.25), ArrowRight: move(1, 0.25)};
}

/** Run the action of a key, if it has one. */
export function press(keys, event) {
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
}

export function legend(lines) {
  return make("p.legend", lines.map(({name, colour = "currentColor", dashed}) =>
    make("span", {style: {"--line-colour": colour, "--line-style": dashed ? "dashed" : "solid"}}, name)));
}

/** A line is {name, x, y, colour, dashed, steps}; x rises, and is in cgs units. The other members:
 *    title     says what y is, and in which units
 *    across    {name, unit, logarithmic, ends}: the horizontal axis, whose ends are optional
 *    decades   makes y logarithmic, over at most so many
 *    range     the ends of y, which otherwise suit the values
 *    markers   values of x at which to draw vertical lines; the chart's setMarkers changes them
 *    onpick    gets the x of a click
 *    onzoom    gets new ends, or null for the whole; without it, the chart zooms by itself */
export function chart({title, lines, across, decades, range, markers = [], onpick, onzoom, size = ""}) {
  const {unit, logarithmic} = across;
  const toAxis = x => logarithmic ? Math.log10(x / unit.size) : x / unit.size;
  const fromAxis = at => (logarithmic ? 10 ** at : at) * unit.size;
  const toHeight = y => decades ? Math.log10(y) : y;
  const rows = rowsOf(lines, toAxis, toHeight);
  const [lowest, highest] = extent(rows.flatMap(row => row.slice(1)));
  if (lowest > highest)
    return make("figure.chart", make("figcaption", title),
                note(`There is no ${decades ? "positive " : ""}value to draw.`));

  let ends = across.ends?.map(toAxis);
  if (!ends?.every(Number.isFinite)) ends = [rows[0][0], rows.at(-1)[0]];
  const margin = (ends[1] - ends[0]) / 50 || Math.abs(ends[0]) / 10 || 1; // for the first and last points
  ends = [ends[0] - (ends[0] === rows[0][0]) * margin, ends[1] + (ends[1] === rows.at(-1)[0]) * margin];
  let settling;
  function zoom(wanted) {
    clearTimeout(settling);
    if (onzoom) onzoom(wanted && wanted.map(fromAxis));
    else plot.graph.updateOptions({dateWindow: wanted ?? ends});
  }
  const axis = (spacing, log) =>
    ({ticker: (low, high, pixels) => ticks(low, high, Math.max(pixels / spacing, 3), log)});
  const readout = make("div.readout", {hidden: ""});

  function read(event) {
    const {left, width} = plot.getBoundingClientRect(), x = fromAxis(plot.graph.toDataXCoord(event.clientX - left));
    const points = lines.filter(line => line.x.length > 0).map(line => {
      const p = nearestPoint(line.x, x);
      return {...line, x: line.x[p], y: line.y[p]};
    });
    const at = points.reduce((best, {x: own}) => Math.abs(own - x) < Math.abs(best - x) ? own : best, Infinity);
    if (points.length > MOST_READ) points.sort((a, b) => b.y - a.y).length = MOST_READ;
    const words = ({name, x: own, y}) =>
      [name && `${name}:`, number(y, 5), own !== at && `at ${measured(own, unit)}`].filter(Boolean).join(" ");
    fill(readout, make("strong", measured(at, unit, 5)), legend(points.map(each => ({...each, name: words(each)}))));
    readout.classList.toggle("left", event.clientX - left > width / 2);
    readout.hidden = false;
  }

  const plot = make("line-chart", {
    tabindex: 0, role: "application", "aria-label": `Chart of ${title}`, "data-size": size,
    onpointermove: read, onpointerleave: () => readout.hidden = true, ondblclick: () => zoom(null),
    onkeydown: event => press(keysFor(plot.graph.xAxisRange(), zoom), event)});
  plot.rows = rows;
  plot.options = ink => ({
    labels: ["x", ...lines.keys()].map(String), dateWindow: ends, resizable: "passive", connectSeparatedPoints: true,
    valueRange: range?.map(toHeight) ?? [decades && lowest < highest - decades ? highest - decades : null, null],
    xRangePad: 1, yRangePad: 6, gridLineColor: GRID, axisLineColor: AXIS, axisLabelFontSize: 12,
    pointSize: 2.5, highlightCircleSize: 4,
    axes: {x: axis(90, logarithmic), y: {...axis(36, Boolean(decades)), axisLabelWidth: 58}},
    series: Object.fromEntries(lines.map(({x, colour = ink, dashed, steps}, l) => [l, {
      color: colour, strokeWidth: x.length > 1000 ? 1 : 1.6, strokePattern: dashed ? [6, 4] : null,
      stepPlot: Boolean(steps), drawPoints: x.length <= MOST_MARKED && !dashed}])),
    underlayCallback(context, area, graph) {
      context.fillStyle = AXIS;
      for (const x of markers) context.fillRect(graph.toDomXCoord(toAxis(x)), area.y, 1, area.h);
    },
    clickCallback: (_, at) => onpick?.(fromAxis(at)),
    drawCallback(graph) { // after a drag, which zooms or with Shift pans
      clearTimeout(settling);
      if (onzoom && String(graph.xAxisRange()) !== String(ends))
        settling = setTimeout(() => plot.isConnected && zoom(graph.xAxisRange()), SETTLE_MS);
    },
  });
  const node = make("figure.chart", make("figcaption", title), make("div.plot", plot, readout),
                    make("p.axis", withUnits(across.name, unit.name)));
  return Object.assign(node, {setMarkers(wanted) {
    markers = wanted;
    if (plot.isConnected) plot.graph.updateOptions({});
  }});
}

export const chartHelp = () =>
  note("Drag across a chart to zoom, drag with Shift to move, and double-click for the whole. Keys: + − 0 ← →.");
