// Numbers, units and the marks along an axis.

const withPower = (value, digits) => value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");

export function number(value, digits = 4) {
  if (value == null || Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e5) return String(value);
  return size >= 1e-3 && size < 1e5 ? String(+value.toPrecision(digits)) : withPower(value, digits);
}

const YEAR_S = 365.25 * 86400;
const TIME_UNITS = [["Myr", 1e6 * YEAR_S], ["yr", YEAR_S], ["d", 86400], ["h", 3600], ["min", 60], ["s", 1]]
  .map(([name, size]) => ({name, size}));

export const timeUnit = seconds => TIME_UNITS.find(({size}) => Math.abs(seconds) >= size) ?? TIME_UNITS.at(-1);
export const measured = (value, unit, digits) => `${number(value / unit.size, digits)} ${unit.name}`;
export const duration = (seconds, digits) => measured(seconds, timeUnit(seconds), digits);

/** "cm^-3" as "cm⁻³". */
export const raised = text => text.replace(/\^(-?\d+\+?)/g, (_, power) =>
  [...power].map(sign => "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"["0123456789-+".indexOf(sign)]).join(""));

export const withUnits = (label, units) => raised(units && units !== "1" ? `${label} (${units})` : label);

/** The least and the greatest of the finite values. Without any, they are infinite and crossed. */
export function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values)
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

function evenTicks(low, high, count) {
  const values = Dygraph.numericLinearTicks(low, high, count, name =>
    ({pixelsPerLabel: 0.75, axisLabelFormatter: String})[name]).map(({v}) => v);
  const step = values[1] - values[0];
  return values.map(value => Math.abs(value) < 1e-6 * step ? 0 : +value.toPrecision(10));
}

/** About `count` marks, and at least two, between two ends, each as {v, label}. On a logarithmic axis,
 *  the ends and `v` are logarithms. */
export function ticks(low, high, count, logarithmic) {
  const decades = high - low;
  if (!(decades > 0 && decades < Infinity)) return [];
  let values;
  if (!logarithmic) values = evenTicks(low, high, count);
  else if (decades < 0.9) values = evenTicks(10 ** low, 10 ** high, count);
  else {
    const stride = Math.ceil(decades / count), room = (count + 1) / decades;
    const factors = room >= 3 ? [1, 2, 5] : room >= 2 ? [1, 3] : [1];
    values = Array.from({length: decades + 2}, (_, n) => Math.floor(low) + n)
      .filter(power => power % stride === 0).flatMap(power => factors.map(factor => +`${factor}e${power}`));
  }
  const wide = values.some(value => number(value).includes("e"));
  const label = value => wide && value ? withPower(value, 10) : number(value, 10);
  const marks = values.map(value => ({v: logarithmic ? Math.log10(value) : value, label: label(value)}))
    .filter(({v}) => v >= low - 1e-9 * decades && v <= high + 1e-9 * decades);
  return marks.length < 2 && count < 10 ? ticks(low, high, count + 1, logarithmic) : marks;
}
