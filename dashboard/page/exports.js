// What a view offers to take away: files, and the command that makes them.
import {failure, fill, make} from "./dom.js";
import {ask, bytesOf} from "./server.js";

const quoted = word => /^[\w@%+=:,./-]+$/.test(word) ? word
  : word.replace(/^(--[\w-]+=)?(.*)$/s, (_, option = "", text) => `${option}'${text.replaceAll("'", "'\\''")}'`);

const quotedWords = words => words.map(word => quoted(String(word)));

/** Its lines break between words, and not at their hyphens. */
export const commandNode = words =>
  make("code", quotedWords(words).map((word, w) => [w > 0 && " ", make("span", word)]));

export const fileStem = (...parts) => parts.flat().join("_").replace(/[^\w.-]+/g, "_").replace(/^[._-]+/, "");

/** A spreadsheet would run text that starts like a formula. */
function cell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? value : "";
  const text = /^[=+@-]/.test(value) && !Number.isFinite(+value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csv = rows => rows.map(cells => `${cells.map(cell).join(",")}\n`).join("");

/** Files that the server writes, as `makers` for exportBar. */
export const written = (route, query, formats) => Object.fromEntries(formats.map(format =>
  [format, async () => bytesOf((await ask(route, {...query, stamp: null, format})).file)]));

/** `makers` has a function for each format, which gives the file's content. `words` are the command's. */
export function exportBar(stem, makers, words) {
  const trouble = make("div");
  async function save(format, button) {
    button.ariaBusy = "true";
    try {
      const href = URL.createObjectURL(new Blob([await makers[format]()]));
      make("a", {href, download: `${stem}.${format}`}).click();
      URL.revokeObjectURL(href);
      fill(trouble);
    } catch (error) {
      fill(trouble, failure(error.message));
    }
    button.ariaBusy = "false";
  }
  const command = words && quotedWords(words).join(" ");
  return make("div.exports",
    make("div.controls", "Save", Object.keys(makers).map(format =>
      make("button", {name: format, onclick: event => save(format, event.target)}, format.toUpperCase())),
      command && make("button", {onclick: () => navigator.clipboard.writeText(command)}, "Copy the command")),
    command && commandNode(words), trouble);
}
