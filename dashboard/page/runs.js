// The tree of runs. Its items are kept between updates, so that the focus stays where it is.
import {fill, make} from "./dom.js";
import {duration} from "./numbers.js";

const MOST_DIFFERENCES = 4;

export const byName = new Intl.Collator("en", {numeric: true}).compare;

export function standing(run) {
  return [
    run.kind,
    run.kind !== "result" && run.step != null && run.step >= 0 && `step ${run.step}`,
    run.time != null && `t = ${duration(run.time)}`,
    run.time_step != null && `Δt = ${duration(run.time_step, 3)}`,
    !["finished", "corrupt"].includes(run.state) && run.progress != null && `${Math.floor(100 * run.progress)}%`,
    run.seconds_left != null && `${duration(Math.ceil(run.seconds_left), 2)} left`,
    run.restart_step >= 0 && `restarted after step ${run.restart_step}`,
  ].filter(Boolean).join(" · ");
}

export const badge = run => make("span.state", {"data-state": run.state}, run.state);

const differences = run => Object.entries(run.differing ?? {})
  .map(([key, value]) => `${key} = ${value || "(none)"}`);

function summarize(run) {
  const all = differences(run), more = all.length - MOST_DIFFERENCES;
  return make("span", make("strong", run.id.split(/(?<=[/,_])/).map(part => [part, make("wbr")])), badge(run),
              make("span.note", standing(run)),
    run.alive && run.message && make("span.note.said", run.message),
    run.progress != null && (run.alive || run.state === "running") &&
      make("progress", {value: run.progress, "aria-hidden": "true"}),
    all.length > 0 && make("span.note", {title: all.join("\n")},
      all.slice(0, MOST_DIFFERENCES).join("; "), more > 0 && `; ${more} more`));
}

/** `link` gives the URL that opens a run, and `tick` hears of the boxes. */
export function runTree(root, {link, tick}) {
  const items = new Map();
  function itemOf(id) {
    if (!items.has(id)) {
      const anchor = make("a", {"data-run": id});
      const box = make("input", {type: "checkbox", title: "Compare", "aria-label": `Compare ${id}`,
                                 onchange: () => tick(id, box.checked)});
      const list = make("ul");
      items.set(id, {anchor, box, list, node: make("li", make("div.run", anchor, box), list)});
    }
    return items.get(id);
  }

  return function show(runs, {run: opened, others}, filter) {
    const shown = runs.filter(run => [run.id, run.state, ...differences(run)].join("\n")
      .toLowerCase().includes(filter.toLowerCase())).sort((a, b) => byName(a.id, b.id));
    const children = new Map(shown.map(run => [run.id, []])), placed = new Set();
    for (const run of shown) children.get(run.parent)?.push(run);
    function place(run) {
      if (placed.has(run)) return [];
      placed.add(run);
      const item = itemOf(run.id), text = JSON.stringify(run);
      if (item.text !== text) item.anchor.replaceChildren(summarize(run));
      item.text = text;
      item.anchor.href = link(run);
      item.anchor.ariaCurrent = run.id === opened;
      item.box.checked = others.includes(run.id);
      item.box.hidden = run.id === opened;
      fill(item.list, children.get(run.id).flatMap(place));
      return [item.node];
    }
    const focused = document.activeElement;
    // Runs that descend from each other in a circle have no root, and come last.
    fill(root, [...shown.filter(run => !children.has(run.parent)), ...shown].flatMap(place));
    if (root.contains(focused)) focused.focus({preventScroll: true});
  };
}
