// Building the page. Text reaches it only as text nodes and attributes.
import {ask, connection, isKept} from "./server.js";

const nodesOf = content => [content].flat(Infinity).filter(each => each != null && each !== false && each !== "");

/** make("p.note", {onclick, title}, "text", node), where the attributes are optional. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object)
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
      else if (value != null && value !== false) node.setAttribute(name, value);
    }
  node.append(...nodesOf(children));
  return node;
}

/** Give a node this content. Nothing is touched if it has it already. */
export function fill(node, ...content) {
  const nodes = nodesOf(content);
  if (nodes.length !== node.childNodes.length || nodes.some((each, n) => node.childNodes[n] !== each))
    node.replaceChildren(...nodes);
}

export const note = (...text) => make("p.note", text);
export const warning = (...text) => make("p.warning", text);
export const failure = (...text) => make("p.failure", {role: "alert", tabindex: -1}, text);
export const labelled = (text, control) => control.type === "checkbox" ? make("label", control, text)
                                                                       : make("label", text, control);
export const checkbox = onchange => make("input", {type: "checkbox", onchange});

/** A select with these values, or [value, label] pairs. */
export function choice(values, onchange) {
  const select = make("select", {onchange});
  offer(select, values);
  return select;
}

export function offer(select, values) {
  if (select.offered !== (select.offered = JSON.stringify(values)))
    select.replaceChildren(...values.map(each => [each].flat()).map(([value, label]) =>
      new Option(label ?? value, value)));
}

export function table(headings, rows) {
  return make("div.scroll", {tabindex: 0}, make("table",
    headings && make("thead", make("tr", headings.map(text => make("th", text)))),
    make("tbody", rows.map(cells => make("tr", cells.map(cell => make("td", cell)))))));
}

/** Replace a node's content, and keep the focus and the places to which its parts were scrolled. */
function renew(node, content) {
  const stops = () => [...node.querySelectorAll("[tabindex], button, input, select, summary")];
  const focused = stops().indexOf(document.activeElement);
  const places = [...node.querySelectorAll(".scroll")].map(each => [each.scrollLeft, each.scrollTop]);
  fill(node, content);
  node.querySelectorAll(".scroll").forEach((each, s) => places[s] && each.scrollTo(...places[s]));
  if (focused >= 0 && !node.contains(document.activeElement))
    (stops()[focused] ?? stops()[0])?.focus({preventScroll: true});
}

/** A place that shows what `draw` gives, or why it failed. `draw` gets its own `ask`. It gives the
 *  content, or a function that gives the content and is called only if that is still wanted.
 *
 *  refresh(...inputs) draws unless the inputs are those of the last call. Kept answers are drawn at
 *  once. Other draws wait for the one before, and only the latest of them goes on, so a dragged slider
 *  does not flood the server. */
export function outlet(draw) {
  const node = make("div");
  let drawnFor, latest = 0, shown = 0, done = Promise.resolve();

  async function attempt(turn, before) {
    let admitted;
    async function patiently(route, query) {
      if (!isKept(route, query) && !await (admitted ??= before.then(() => turn === latest)))
        throw new Error("A later request has taken this one's place.");
      return ask(route, query);
    }
    const content = await draw(patiently).catch(error => failure(error.message));
    while (node.querySelector("line-chart:active")) await new Promise(requestAnimationFrame); // a drag
    if (await admitted !== false && turn > shown) {
      shown = turn;
      renew(node, typeof content === "function" ? content() : content);
    }
    if (turn === latest) node.ariaBusy = "false";
  }

  return {
    node,
    refresh(...inputs) {
      if (drawnFor === (drawnFor = JSON.stringify([connection.recoveries, inputs]))) return;
      node.ariaBusy = "true";
      done = Promise.allSettled([done, attempt(++latest, done).catch(reportError)]);
    },
  };
}
