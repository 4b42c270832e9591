// The Sweep view: a row for each run, with the settings that differ and its last state.
import {address} from "./address.js";
import {make, note, outlet} from "./dom.js";
import {csv, exportBar, fileStem} from "./exports.js";
import {naming, soundFrames, whyNoFrames} from "./frames.js";
import {duration, number} from "./numbers.js";
import {badge, byName} from "./runs.js";
import {ask, connection} from "./server.js";
import {differingKeys} from "./settings.js";

const AT_ONCE = 2;

/** A column is {key, heading, value, shown}, whose functions take a row. */
function columnsOf(rows) {
  const names = member => [...new Set(rows.flatMap(({totals}) => Object.keys(totals?.[member] ?? {})))];
  const figure = (member, name, heading, digits) => ({
    key: `${member}.${name}`, heading, value: ({totals}) => totals?.[member][name],
    shown: ({totals, trouble}) => totals || trouble ? number(totals?.[member][name], digits) : "…"});
  return [
    {key: "run", heading: "Run", value: ({id}) => id,
     shown: run => [make("a", {href: address.with({run: run.id, view: "Map", with: []})}, run.id),
                    run.state !== "finished" && badge(run)]},
    ...differingKeys(rows.filter(row => row.settings)).map(key =>
      ({key, heading: key, value: ({settings}) => settings?.[key]})),
    {key: "time", heading: "Time", units: "s", value: ({frame}) => frame?.time, shown: ({frame}) =>
      frame ? duration(frame.time) : "–"},
    ...names("luminosities").map(band => figure("luminosities", band, `L, ${band} keV (erg/s)`, 3)),
    ...names("charges").reverse().map(element => figure("charges", element, `${element} charge`, 4))];
}

/** Numbers by their size, even where they are a setting's text. Missing values come last. */
function compare(one, other, sign) {
  if (one == null || other == null) return (one == null) - (other == null);
  return sign * (one !== "" && other !== "" && !Number.isNaN(one - other)
    ? one - other : byName(String(one), String(other)));
}

function sweepTable(rows) {
  const columns = columnsOf(rows), order = address.get("sort"), sign = order.startsWith("-") ? -1 : 1;
  const sorting = columns.find(({key}) => key === order.replace(/^-/, "")) ?? columns[0];
  rows.sort((a, b) => compare(sorting.value(a), sorting.value(b), sign));
  const heading = column => make("th", {"aria-sort": column === sorting && (sign > 0 ? "ascending" : "descending")},
    make("button", {name: column.key, onclick: () =>
      address.set({sort: column === sorting && sign > 0 ? `-${column.key}` : column.key})},
         column.heading.split(/(?<=\.(?=\D))/).map(part => [part, make("wbr")])));
  const partial = rows.filter(({totals}) => totals?.lacks_elements).map(({id}) => id);
  const content = () => csv([columns.map(({heading, units}) => units ? `${heading} (${units})` : heading),
                             ...rows.map(row => columns.map(({value}) => value(row)))]);
  return [
    make("div.scroll", {tabindex: 0}, make("table.sweep", make("thead", make("tr", columns.map(heading))),
      make("tbody",
           rows.map(row => make("tr", columns.map(({value, shown = value}) => make("td", shown(row) ?? "–"))))))),
    [...new Set(rows.map(row => row.trouble ?? row.totals?.no_light))].map(text => text && note(text)),
    partial.length > 0 && note(`Luminosities lack the light of elements that were not solved, in ${
      partial.length === rows.length ? "every run" : partial.join(", ")}.`),
    exportBar(fileStem(rows[0].id, "sweep"), {csv: content})];
}

export function sweepView(page) {
  const rows = new Map(); // by id
  let ids = [], ticked, loading = 0, loaded = 0;

  const panel = outlet(async () => ids.length === 0 ? note("No result has been made from this simulation yet.") : [
    note(ticked ? "The open run and the ticked ones. " : "The results of one input; tick runs to choose others. ",
         "Charges are means over each element's mass, in each run's last frame. A heading sorts by its column."),
    sweepTable(ids.map(id => rows.get(id)))]);
  const redraw = () => panel.refresh(ids, loaded, address.get("sort"));

  async function load(row) {
    try {
      Object.assign(row, await page.detailsOf(row.id));
      row.frame = soundFrames(row).at(-1);
      if (!row.frame) throw new Error(whyNoFrames(row));
      row.totals = await ask("totals", naming([row, row.frame]));
    } catch (error) {
      row.trouble = error.message;
    }
  }
  async function loadAll() {
    loading++;
    for (let row; node.isConnected && (row = ids.map(id => rows.get(id)).find(({begun}) => !begun));) {
      row.begun = true;
      working.ariaBusy = "true";
      await load(row);
      loaded++;
      redraw();
    }
    if (--loading === 0) working.ariaBusy = "false";
  }

  const working = make("div"), node = make("div", panel.node, working);
  return {node, update(runs) {
    ticked = runs.length > 1;
    const listed = ticked ? runs : page.familyOf(runs[0]);
    ids = listed.map(({id}) => id);
    for (const {id, state, stamp} of listed) {
      const version = String([state, stamp, connection.recoveries]);
      if (rows.get(id)?.version !== version)
        rows.set(id, {...rows.get(id), id, state, version, begun: false, trouble: null});
    }
    redraw();
    for (let n = loading; n < AT_ONCE; n++) loadAll();
  }};
}
