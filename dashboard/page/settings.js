// The Settings view: all of one run's, or those in which several differ.
import {failure, note, outlet, table} from "./dom.js";
import {csv, exportBar, fileStem} from "./exports.js";

const keysOf = runs => [...new Set(runs.flatMap(run => Object.keys(run.settings ?? {})))];

export const differingKeys = runs => keysOf(runs).filter(key => new Set(runs.map(run => run.settings?.[key])).size > 1);

export function settingsView() {
  let runs;
  const panel = outlet(async () => {
    const sound = runs.filter(run => !run.trouble), keys = sound.length > 1 ? differingKeys(sound) : keysOf(sound);
    const headings = [sound.length > 1 ? "Setting that differs" : "Setting", ...sound.map(run => run.id)];
    const rows = keys.map(key => [key, ...sound.map(run => run.settings?.[key] ?? "–")]);
    return [runs.flatMap(({trouble}) => trouble ? failure(trouble) : []),
      rows.length === 0
        ? note(sound.length > 1 ? "These runs have the same settings." : "This run has left no settings.")
        : [table(headings, rows), exportBar(fileStem(runs[0].id, "settings"), {csv: () => csv([headings, ...rows])})]];
  });
  return {node: panel.node, update(shown) {
    runs = shown;
    panel.refresh(runs.map(({id, settings, trouble}) => [id, settings, trouble]));
  }};
}
