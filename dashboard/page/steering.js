// The Steer view. The run declares its parameters and actions, so the page knows none by name.
import {address, bind} from "./address.js";
import {choice, failure, fill, labelled, make, note, outlet, table} from "./dom.js";
import {commandNode} from "./exports.js";
import {capital, controlFor} from "./options.js";
import {ask, connection} from "./server.js";

const CONFIRM_MS = 250;
const ACTIONS = {frame: "Write a frame", map: "Draw a map", checkpoint: "Write a checkpoint"};

// A member of a family, such as trigger.hot, has one form for all its keys. trigger.* makes a new one.
const formOf = ({key}) => key.split(".").slice(0, 2).join(".");

function grouped(items, keyOf) {
  return [...new Set(items.map(keyOf))].map(key => [key, items.filter(item => keyOf(item) === key)]);
}

/** Keeps what has been typed until the run's own value changes. */
function field(parameter, label, ...buttons) {
  const {key, unit, help, range, initial, choices} = parameter;
  const control = controlFor(parameter), about = note(""), since = make("p.note.steered");
  control.id = control.name = key;
  control.required = parameter.number;
  about.id = `about-${key}`;
  control.setAttribute("aria-describedby", about.id);
  about.textContent = [help, range && !choices && `${capital(range)}.`].filter(Boolean).join(" ");
  let last;
  return {
    key, control, edited: () => control.value !== last, reset: () => control.value = last,
    node: [make("div.controls", make("label", {for: key}, label, unit && ` (${unit})`), control, buttons), about,
           since],
    update({value}) {
      if (value !== last) control.value = last = value;
      const began = initial ? `as ${initial}` : "empty";
      since.textContent = value === initial || label !== key ? "" : `Now ${value || "empty"}; it began ${began}.`;
    },
  };
}

function form(fields, submit, ...content) {
  const onsubmit = event => { event.preventDefault(); submit(); };
  return {fields, node: make("form.parameter", {onsubmit}, content)};
}

const orderOf = ({key, control}) => `${key}=${control.value}`;

function parameterForm(parameter, send) {
  const only = field(parameter, parameter.key, make("button", {"aria-label": `Apply ${parameter.key}`}, "Apply"));
  return form([only], () => send(orderOf(only)), only.node);
}

/** `exists` tells whether a member's name is in use. */
function memberForm(id, parameters, send, exists) {
  const [family, member] = id.split(".");
  const fields = parameters.map(each => field(each, capital(each.key.slice(id.length + 1))));
  const name = member === "*" &&
    make("input", {id, name: id, required: "", spellcheck: "false", autocapitalize: "off"});
  fields[0].control.required = true;
  async function add() {
    const key = `${family}.${name.value.trim().toLowerCase()}`;
    if (exists(key) && !confirm(`There is already a ${family} named ${name.value.trim()}. Replace it?`)) return;
    if (!await send(...fields.map(each => key + orderOf(each).slice(id.length)))) return;
    name.value = "";
    for (const each of fields) each.reset();
  }
  function apply() {
    const edited = fields.filter(each => each.edited());
    send(...(edited.length ? edited : fields).map(orderOf));
  }
  const button = (text, more) => make("button", {"aria-label": `${text} ${name ? family : id}`, ...more}, text);
  const mark = make("p.fired");
  const heading = make("h4", name ? `New ${family}` : `${capital(family)} ${member}`);
  return {mark, ...form(fields, name ? add : apply, heading, mark,
    name && make("div.controls", make("label", {for: id}, "Name"), name), fields.map(each => each.node),
    make("div.controls.ending", name ? button("Add") :
      [button("Apply"), button("Remove", {type: "button", onclick: () => send(`${fields[0].key}=`)})]))};
}

function pictureOf({name, png, failure: why}) {
  const picture = png ? make("img", {src: `data:image/png;base64,${png}`, alt: "The run's own map"})
                      : note("It is in the run's folder.");
  return make("figure", make("figcaption", name), why ? failure(`This map could not be drawn: ${why}`) : picture);
}

export function steeringView(page) {
  let run, state, laidOut, logged, latest, asked = 0, forms = new Map();
  const unanswered = new Set();
  const verdict = make("div.verdict", {role: "status", tabindex: -1}), log = make("div"), waits = make("p.warning");
  const groups = make("div.cards"), actions = make("div.controls");
  const grouping = bind("group", choice(["module", "purpose"]), {usual: "module"});
  const pause = make("button", {onclick: () => send(pause.name)});

  async function answerTo(orders) {
    const {ticket} = await ask("steer", {run: run.id}, {orders});
    for (;;) {
      await new Promise(resolve => setTimeout(resolve, CONFIRM_MS));
      const answer = await ask("steering", {run: run.id, ticket}).catch(error => {
        if (!connection.lost) throw error;
        return {verdict: "pending"};
      });
      if (answer.verdict !== "pending" || !panel.node.isConnected) return answer;
    }
  }

  /** Gives whether the run has accepted the orders. Those that await an answer are not sent again. */
  async function send(...orders) {
    if (unanswered.has(String(orders)) || (orders[0] === "stop" && !confirm(`Stop ${run.id}?`))) return false;
    function say(kind, words) {
      verdict.dataset.verdict = kind;
      fill(verdict, `${orders.join(", ")}: ${words}`,
           commandNode(["iontrace", "steer", page.pathOf(run), ...orders]));
    }
    latest = orders;
    say("pending", "waiting for the run…");
    unanswered.add(String(orders));
    const answer = await answerTo(orders).catch(error => ({verdict: "unconfirmed", why: error.message}));
    unanswered.delete(String(orders));
    const accepted = answer.verdict === "accepted";
    const when = answer.after < 0 ? "from the start" : `after ${state.counts} ${answer.after}`;
    if (!accepted) say(answer.verdict, `${answer.verdict}. ${answer.why}`);
    else if (latest === orders) say("accepted", `confirmed. All ranks obey ${when}.`);
    refresh();
    return accepted;
  }

  /** Forms that stay keep their text and the focus. */
  function layOut({parameters, alive, actions: words}) {
    const focused = content.contains(document.activeElement) && document.activeElement;
    const blank = ({key}) => key.includes("*");
    const shown = [...parameters.filter(each => !blank(each)), ...alive ? parameters.filter(blank) : []];
    forms = new Map(grouped(shown, formOf).map(([id, own]) => [id, forms.get(id) ??
      (own[0].key === id ? parameterForm(own[0], send) : memberForm(id, own, send, key => forms.has(key)))]));
    fill(groups, grouped(shown, each => each[grouping.value] || "other").map(([group, own]) =>
      make("fieldset", {disabled: !alive}, make("legend", capital(group)),
        grouped(own, formOf).map(([id]) => forms.get(id).node))));
    fill(actions, !alive ? note("Only a live run can be steered.") :
      words.filter(word => word !== "resume").map(word => word === "pause" ? pause :
        make("button", {name: word, onclick: () => send(word)}, ACTIONS[word] ?? capital(word))));
    if (focused) (focused.isConnected && alive ? focused : verdict).focus({preventScroll: true});
  }

  function showLog({log: entries, counts, alive}) {
    const waiting = alive ? entries.filter(entry => entry.waits) : [];
    waits.textContent = waiting.map(({step, order}) => `${order} waits for ${counts} ${step}.`).join(" ");
    if (logged !== (logged = JSON.stringify(entries)))
      fill(log, make("h3", "Log"), entries.length === 0 ? note("Nothing has been steered.") :
        table([`After ${counts}`, "Order", "Date"],
              entries.map(({step, date, order}) => [step, order, date]).reverse()));
  }

  const pictures = outlet(async ask => {
    const {pictures: drawn} = await ask("pictures", {run: run.id, with_bytes: "yes"});
    return drawn.length > 0 && [make("h3", "The run's latest maps"), make("div.gallery", drawn.map(pictureOf))];
  });

  const content = make("div", actions, verdict, waits, pictures.node,
                       make("div.controls", labelled("Group by", grouping)), groups, log);
  // The second click of a double click would be a second order, or would undo a pause.
  content.addEventListener("click", event => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  }, {capture: true});

  const panel = outlet(async ask => {
    const answer = await ask("steering", {run: run.id}), drawn = await ask("pictures", {run: run.id});
    return () => {
      state = answer;
      const layout = JSON.stringify([state.parameters.map(({key}) => key), state.actions, state.alive, grouping.value]);
      if (laidOut !== (laidOut = layout)) layOut(state);
      pause.name = state.paused ? "resume" : "pause";
      pause.textContent = capital(pause.name);
      for (const parameter of state.parameters)
        forms.get(formOf(parameter))?.fields.find(({key}) => key === parameter.key).update(parameter);
      for (const [id, {mark}] of forms) if (mark) mark.textContent = state.notes[id] ?? "";
      showLog(state);
      pictures.refresh(drawn);
      return content;
    };
  });
  const refresh = () => panel.refresh(asked++);
  // An order from elsewhere changes nothing in the list of runs, so a live run is asked at every update.
  return {node: panel.node, update([shown]) {
    run = shown;
    if (run.alive) refresh();
    else panel.refresh(run.state, run.stamp, address.get("group"));
  }};
}
